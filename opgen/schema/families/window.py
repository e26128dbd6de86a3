"""Operators that work on the windows of each channel: pools, means and their backwards."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import Field, PositiveInt

from opgen.base.errors import ArgumentError, unknown
from opgen.schema.in_place import check_order_of_writes
from opgen.schema.operators import Operator, OperatorFile, Variant, require_known
from opgen.schema.reductions import Reduction
from opgen.schema.tensors import Tensor, TensorFacts
from opgen.schema.types import IndexFormat, Layout
from opgen.shapes import geometry as geometries
from opgen.shapes.axes import is_absent
from opgen.shapes.extents import Extents, Sizes
from opgen.shapes.geometry import Geometry, Kind, Plane

GEOMETRY_ARGUMENTS: dict[Kind, tuple[str, ...]] = {
    "window": ("kernel_size", "stride", "padding", "dilation", "ceil_mode"),
    "adaptive": ("output_size",),
    "unpool": ("output_size", "kernel_size", "stride", "padding", "dilation"),
    "global": (),
}

# What happens at the position that an index holds, or that a reduction finds. With "spread" there
# is no position: each element is divided as an average is, and added all over its window.
Scatter = Literal["add", "replace", "spread"]


class WindowTensor(TensorFacts):
    plane: Plane


class WindowFile(OperatorFile):
    ranks: tuple[Literal[1, 2, 3], ...] = Field(min_length=1)
    layouts: tuple[Layout, ...] = Field(tuple(Layout), min_length=1)
    tensors: Mapping[str, WindowTensor]
    geometry: Kind
    index_formats: tuple[str, ...] = ()
    zero_ties: Literal["first", "either"] = "first"
    reduction: str | None = None
    scatter: Scatter | None = None
    # For each type's name, how many elements of the input a window may cover.
    max_taps: dict[str, PositiveInt] = Field({})
    # Whether a kernel refuses a `dilation` other than 1 in its params.
    refuses_dilation: bool = False
    # The class in torch.nn that computes the same, from attributes named as its arguments are.
    torch_module: str | None = None
    # Where that class gives the same bits and strides for a channels-last tensor too.
    torch_channels_last_ranks: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class WindowOperator(Operator):
    file_model: ClassVar[type[WindowFile]] = WindowFile
    is_open_to_packs = True

    facts: WindowFile

    @property
    def geometry(self) -> Kind:
        return self.facts.geometry

    @property
    def scatter(self) -> Scatter | None:
        return self.facts.scatter

    @cached_property
    def reduction(self) -> Reduction | None:
        return self.vocabulary.reductions[self.facts.reduction] if self.facts.reduction else None

    @property
    def torch_module(self) -> str | None:
        return self.facts.torch_module and self.facts.torch_module.replace("{N}", str(self.rank))

    @property
    def has_kernel(self) -> bool:
        return True

    @property
    def has_executorch_glue(self) -> bool:
        return self.has_kernel

    @cached_property
    def index_formats(self) -> tuple[IndexFormat, ...]:
        return tuple(self.vocabulary.index_formats[name] for name in self.facts.index_formats)

    @property
    def only_selects(self) -> bool:
        return bool(self.index_formats or (self.reduction and self.reduction.is_primitive))

    @property
    def either_zero_ties(self) -> bool:
        return self.facts.zero_ties == "either"

    @property
    def template(self) -> str:
        if self.facts.template:
            return self.facts.template
        if self.scatter == "spread":
            return "operators/spread.c.j2"
        return "operators/reduce.c.j2" if self.reduction else "operators/scatter.c.j2"

    @cached_property
    def shape_arguments(self) -> tuple[str, ...]:
        known = GEOMETRY_ARGUMENTS[self.geometry]
        return tuple(item.name for item in self.signature.arguments if item.name in known)

    @cached_property
    def shape_fields(self) -> tuple[str, ...]:
        return ("output_size",) if self.geometry == "adaptive" else self.shape_arguments

    def told_by(self, shapes: Mapping[str, Sizes]) -> dict[str, Any]:
        """An adaptive backward learns output_size from a tensor, so its signature lacks it."""
        pooled = [shapes[t.name] for t in self.inputs if t.plane == "pooled" and t.name in shapes]
        is_told = pooled and self.shape_fields != self.shape_arguments
        return {"output_size": pooled[0][-self.rank :]} if is_told else {}

    def extents(self, variant: Variant, shape: Sizes, arguments: Mapping[str, Any]) -> Geometry:
        given = {k: v for k, v in arguments.items() if k in GEOMETRY_ARGUMENTS[self.geometry]}
        index = variant.index
        needed = "output_size" if self.geometry == "adaptive" else "kernel_size"
        is_needed = self.geometry in ("window", "adaptive") or (index and index.within == "window")
        if is_needed and is_absent(given.get(needed)):
            raise ArgumentError(f"{self.name} needs {needed}, which is missing or empty", needed)
        if self.geometry == "window":
            geometry = geometries.window_geometry(shape, self.rank, **given)
        elif self.geometry == "unpool":
            geometry = geometries.unpool_geometry(shape, self.rank, **given)
        else:
            geometry = geometries.adaptive_geometry(shape, self.rank, given.get("output_size", 1))
        if limit := self.facts.max_taps.get(variant.dtype.name):
            geometry.check_taps(variant.dtype.name, limit)
        if index:
            geometry.check_positions(index.name, index.within, index.capacity)
        return geometry

    def result_shape(
        self, tensor: Tensor, shapes: Mapping[str, Any], arguments: Mapping[str, Any]
    ) -> list[Any]:
        shape = list(shapes["self"])
        if tensor.plane != self.source.plane:
            window = {name: arguments[name] for name in self.shape_arguments}
            sizes = shape[-self.rank :]
            shape[-self.rank :] = geometries.symbolic_sizes(self.geometry, sizes, **window)
        return shape

    def check_in_place(self, variant: Variant, extents: Extents) -> None:
        """It must only reduce the windows of `self`. Of a pack's own loop that is not known."""
        reduces = self.inputs == (self.source,) and self.source.plane == "full"
        if not (reduces and self.reduction and {t.plane for t in self.outputs} == {"pooled"}):
            cause = f"{self.name} cannot run in place: only the forward pools and means can"
            raise ArgumentError(cause, "in_place")
        check_order_of_writes(geometries.geometry_of(extents))

    def check(self) -> None:
        facts, document = self.facts, self.document
        formats = self.vocabulary.index_formats
        require_known(document, "index_formats", "index_format", facts.index_formats, formats)
        require_known(document, "max_taps", "dtype", facts.max_taps, facts.dtypes)
        for key, cause in self._faults():
            raise document.error(key, cause)

    def _faults(self) -> Iterator[tuple[tuple[str, ...], str]]:
        facts, lists = self.facts, GEOMETRY_ARGUMENTS[self.geometry]
        if facts.tensors.keys() != (names := {t.name: t for t in self.tensors}).keys():
            yield ("tensors",), f"tensors must describe exactly: {', '.join(names)}"
        for name, tensor in names.items():
            if tensor.is_constant != (tensor.plane not in ("full", "pooled")):
                yield ("tensors", name), f"{name}: only a constant has the plane {tensor.plane}"
            if tensor.own_dtype and not tensor.is_constant:
                yield ("tensors", name), f"{name}: only a constant has a dtype of its own"
        if bool(facts.index_formats) != any(tensor.role == "indices" for tensor in self.tensors):
            yield ("tensors",), "index_formats goes with a tensor that holds indices"
        if self.geometry == "window" and "kernel_size" not in self.shape_fields:
            yield ("signature",), "signature: a window operator needs kernel_size"
        for item in self.signature.arguments:
            if item.type.startswith("int[") and item.name not in lists:
                yield ("signature",), f"signature: {unknown('list argument', item.name, lists)}"
        if self.scatter == "spread" and not self.is_built_in:
            yield ("scatter",), "a pack's operator can scatter by add or replace"
        if facts.reduction:
            yield from ((("reduction",), cause) for cause in self._reduction_faults())
        elif not (self.scatter or facts.template):
            yield (), "an operator needs a template, or a reduction"

    def _reduction_faults(self) -> Iterator[str]:
        facts, known = self.facts, self.vocabulary.reductions
        if facts.reduction not in known:
            yield unknown("reduction", facts.reduction, known)
        reduction = self.reduction
        assert reduction
        planes = [t.plane for t in self.tensors if t.name != "self" and t.role == "values"]
        if self.geometry == "unpool" or (not self.scatter and planes != ["pooled"]):
            yield "a reduction goes from a full self to one pooled result, and maybe its indices"
        finds_positions = reduction.is_primitive and reduction.combine == "max"
        if (facts.index_formats or self.scatter) and not finds_positions:
            yield "only the reduction max gives positions"
        if (finish := reduction.named_finish) is None:
            return
        needs = f"the finish {finish} needs"
        if not set(facts.dtypes) <= set(finish.dtypes):
            yield f"{needs} dtypes among {', '.join(finish.dtypes)}"
        if self.geometry == "window" and not facts.refuses_dilation:
            yield f"{needs} `refuses_dilation: true`, as a dilated window may have no taps"
        if finish.scalars and not (self.geometry == "global" and facts.requantizes):
            yield f"{needs} `geometry: global` and `requantizes: true`"
        for name in (name for name in finish.scalars if name not in facts.scalars):
            yield f"{needs} a rule for the int {name}"


def windowed(operator: Operator) -> WindowOperator:
    """For code that serves only the families that have windows."""
    assert isinstance(operator, WindowOperator)
    return operator


def window_operators(operators: Mapping[str, Operator]) -> list[WindowOperator]:
    """Those that have a kernel for any windows."""
    return [op for op in operators.values() if isinstance(op, WindowOperator) and op.has_kernel]
