"""The entries of a project file, as checked layers and the variants of kernels."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from opgen.base.errors import ArgumentError, unknown
from opgen.schema.activation import with_activation
from opgen.schema.arguments import choose_dtype, choose_index, resolve_extents, resolve_scalars
from opgen.schema.catalog import Catalog
from opgen.schema.constants import (
    Constants,
    read_constants,
    resolve_constants,
    tidy_constants,
)
from opgen.schema.operators import Operator, Variant
from opgen.schema.project_file import (
    SCALAR_KEYS,
    SHAPE_KEYS,
    KernelEntry,
    LayerEntry,
)
from opgen.schema.runtimes import NodeOpName
from opgen.schema.scalars import Scalars
from opgen.schema.targets import Target
from opgen.schema.types import LAYOUT_NAMES
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Geometry, geometry_of


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    variant: Variant
    extents: Extents
    scalars: Scalars
    line: int | None = None
    in_place: bool = False
    # By the tensor's name. An absent bias is all zeros.
    constants: Constants = field(default_factory=dict)
    node: int | None = None
    constants_file: Path | None = None
    node_op: NodeOpName | None = None
    # Set for a model's node whose scratch, or whose order of outputs, would enlarge the arena.
    saves_scratch: bool = False
    # One of its function's `forms`, in place of the project's `optimize`.
    form: str | None = None
    # Whether only a model's function calls it, with pointers that need no check.
    is_step: bool = False
    # What a benchmark passes to a layer that `is_open`, in place of random constants.
    samples: Constants = field(default_factory=dict)
    # For a model's depthwise node: along each axis, it keeps the greatest of every so many outputs.
    maxima: tuple[int, ...] = ()
    # For a model's product: the layer of a sum, and which of its inputs this one's result is.
    # The other is what the output holds before the call.
    residual: "tuple[Layer, int] | None" = None

    @property
    def geometry(self) -> Geometry:
        return geometry_of(self.extents)

    @property
    def is_open(self) -> bool:
        """Whether its caller passes the constants and the scalars. `scalars` are then samples."""
        return bool(self.variant.operator.constants) and not self.constants


def resolve_layer(
    catalog: Catalog,
    target: Target,
    entry: LayerEntry,
    line: int | None = None,
    folder: Path = Path(),
    constants: Constants | None = None,
) -> Layer:
    """The entry's file of constants lies in `folder`. `constants` take the place of that file."""
    operator = _operator(catalog, entry.op)
    layout = entry.layout if "layout" in entry.model_fields_set else operator.layouts[0]
    variant = _variant(catalog, operator, entry.dtype, layout, entry.index)
    if operator.rank and len(entry.shape) <= operator.rank:
        cause = f"shape {list(entry.shape)} has the wrong rank: {operator.name} takes [N, C"
        raise ArgumentError(f"{cause}, {', '.join('DHW'[-operator.rank :])}]", "shape")
    arguments = _layer_arguments(operator, entry)
    variant = Variant(operator.specialized(arguments), variant.dtype, variant.layout, variant.index)
    if entry.activation:
        variant = with_activation(variant, entry.activation)
    constants = _layer_constants(variant, entry, folder) if constants is None else constants
    arguments |= _told_by_constants(operator, entry, constants, arguments)
    extents = resolve_extents(variant, entry.shape, arguments, target.pointer_bits)
    if entry.in_place:
        variant.operator.check_in_place(variant, extents)
    scalars = resolve_scalars(variant, arguments)
    if constants:
        with _blame_constants(entry):
            constants = resolve_constants(variant, extents, scalars, constants)
    file = None if entry.constants is None else folder / entry.constants
    return Layer(
        entry.name,
        variant,
        extents,
        scalars,
        line,
        entry.in_place,
        constants,
        entry.node,
        file,
        entry.node_op,
    )


def _layer_constants(variant: Variant, entry: LayerEntry, folder: Path) -> Constants:
    operator = variant.operator
    if entry.constants is None:
        if operator.constants and not operator.constants_are_optional:
            names = ", ".join(tensor.name for tensor in operator.constants)
            raise ArgumentError(f"{operator.name} needs constants: an .npz file with {names}")
        return {}
    if not operator.constants:
        raise ArgumentError(f"{operator.name} takes no constants", "constants")
    with _blame_constants(entry):
        return tidy_constants(variant, read_constants(folder / entry.constants))


def _told_by_constants(
    operator: Operator, entry: LayerEntry, constants: Constants, given: Collection[str]
) -> dict[str, object]:
    """What the constants say of the shapes. No key may say what they, or else the caller, will."""
    if not constants:
        for name in (s.name for s in operator.scalars if s.name in given and operator.constants):
            cause = f"without constants, {operator.name} takes {name} from its caller"
            raise ArgumentError(cause, name)
        return {}
    with _blame_constants(entry):
        told = operator.told_by({"self": entry.shape} | {k: a.shape for k, a in constants.items()})
    for key in (key for key in told if key in given):
        raise ArgumentError(f"{operator.name} takes no {key}: its weight gives that", key)
    return told


@contextmanager
def _blame_constants(entry: LayerEntry) -> Iterator[None]:
    try:
        yield
    except ArgumentError as error:
        if entry.constants is None or error.argument == "shape":
            raise
        cause = f"constants {entry.constants!r}: {error}"
        raise ArgumentError(cause, "constants", error.status) from None


def _operator(catalog: Catalog, name: str) -> Operator:
    if name not in catalog.operators:
        raise ArgumentError(unknown("operator", name, catalog.operators), "op")
    return catalog.operators[name]


def _variant(
    catalog: Catalog, operator: Operator, dtype: str, layout: str, index: str | None
) -> Variant:
    if dtype not in catalog.dtypes:
        raise ArgumentError(unknown("dtype", dtype, catalog.dtypes), "dtype")
    if layout not in LAYOUT_NAMES:
        raise ArgumentError(unknown("layout", layout, LAYOUT_NAMES), "layout")
    if LAYOUT_NAMES[layout] not in operator.layouts:
        cause = f"{operator.name} does not take the layout {layout}; it takes"
        raise ArgumentError(f"{cause} {' or '.join(operator.layouts)}", "layout")
    return Variant(
        operator, choose_dtype(operator, dtype), LAYOUT_NAMES[layout], choose_index(operator, index)
    )


def kernel_variants(catalog: Catalog, entry: KernelEntry) -> list[Variant]:
    operator = _operator(catalog, entry.op)
    if not operator.takes_adapter:
        cause = f"{operator.name} has no kernel that takes its shape at run time"
        raise ArgumentError(f"{cause}; describe it under layers", "op")
    layouts = entry.layout if "layout" in entry.model_fields_set else operator.layouts[:1]
    lists = (entry.dtype, layouts, entry.index or (None,))
    choices = itertools.product(*(dict.fromkeys(names) for names in lists))
    operator = operator.specialized({})
    return [_variant(catalog, operator, *choice) for choice in choices]  # type: ignore[arg-type]


def _layer_arguments(operator: Operator, entry: LayerEntry) -> dict[str, object]:
    taken = [*operator.shape_fields, *(scalar.name for scalar in operator.scalars)]
    arguments: dict[str, object] = dict(entry.arguments)
    for key in (key for key in arguments if key not in taken):
        further = [name for name in taken if name not in SHAPE_KEYS]
        cause = unknown("argument", key, further) if further else "it has no further arguments"
        raise ArgumentError(f"{operator.name}: {cause}", "arguments")
    for key in filter(entry.model_fields_set.__contains__, SHAPE_KEYS + SCALAR_KEYS):
        if key not in taken:
            raise ArgumentError(f"{operator.name} takes no {key}", key)
        if key in arguments:
            raise ArgumentError(f"{key} is given twice: as a key, and under arguments", key)
        arguments[key] = getattr(entry, key)
    if entry.activation:
        arguments["activation_min"], arguments["activation_max"] = entry.activation
    return arguments
