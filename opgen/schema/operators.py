"""What every operator has, and what shared code may ask of its family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from numpy.typing import NDArray
from pydantic import Field

from opgen.base.errors import ArgumentError, unknown
from opgen.base.resources import YAML_DIR
from opgen.schema.derivative import Derivative, DerivativeFacts
from opgen.schema.document import Document, FileModel
from opgen.schema.family import family_class, family_names
from opgen.schema.reductions import Reduction
from opgen.schema.scalars import ScalarRule, Scalars, check_rules, flag_name
from opgen.schema.signature import Argument, Signature, parse_signature
from opgen.schema.tensors import Tensor, TensorFacts, read_tensors
from opgen.schema.types import DType, IndexFormat, Layout
from opgen.shapes.extents import Extents, Sizes

Arrays = Mapping[str, NDArray[Any]]


class Vocabulary(NamedTuple):
    """What an operator's file may name."""

    dtypes: Mapping[str, DType]
    index_formats: Mapping[str, IndexFormat]
    reductions: Mapping[str, Reduction]


class OperatorFile(FileModel):
    """The keys of every family. `{N}` in a text stands for each of the `ranks`."""

    family: str
    signature: str
    summary: str
    dtypes: tuple[str, ...] = Field(min_length=1)
    reference: str
    ranks: tuple[Literal[0, 1, 2, 3], ...] = (0,)
    layouts: tuple[Layout, ...] = Field((Layout.CHANNELS_FIRST,), min_length=1)
    tensors: Mapping[str, TensorFacts] = Field({})
    scalars: dict[str, ScalarRule] = Field({})
    template: str | None = None
    # Whether its C includes <prefix>_requantize.h, and its reference takes `rounding`.
    requantizes: bool = False
    # The types on which a layer may add an `activation`. It then gets a twin that clamps.
    activation_dtypes: tuple[str, ...] = ()
    derivative: DerivativeFacts | None = None


@dataclass(frozen=True, eq=False)
class Operator(ABC):
    """One rank of an operator's file. Each family has a subclass in schema/families/."""

    file_model: ClassVar[type[OperatorFile]] = OperatorFile
    is_open_to_packs: ClassVar[bool] = False
    # Whether a layer may do without a file of constants, and then takes them from its caller.
    constants_are_optional: ClassVar[bool] = False
    # Whether its inputs stretch to one shape, and all the axes are alike.
    broadcasts: ClassVar[bool] = False

    facts: OperatorFile
    rank: int
    signature: Signature
    summary: str
    dtypes: tuple[DType, ...]
    tensors: tuple[Tensor, ...]
    vocabulary: Vocabulary
    pack: Path
    document: Document
    unclamped: "Operator | None" = None

    # What a family answers.

    @abstractmethod
    def extents(self, variant: "Variant", shape: Sizes, arguments: Mapping[str, Any]) -> Extents:
        """Of a call whose `self` has `shape`. It raises ArgumentError for one that is not valid."""

    def check(self) -> None:  # noqa: B027
        """Refuses a file that the family cannot generate, with `document.error`."""

    @property
    def template(self) -> str:
        return self.facts.template or f"operators/{self.family}.c.j2"

    @property
    def has_kernel(self) -> bool:
        """Whether a function can take its shapes at run time."""
        return False

    @property
    def takes_adapter(self) -> bool:
        """Whether someone else's kernel can be tested for it, be there one of opgen's or not."""
        return self.has_kernel

    @property
    def has_executorch_glue(self) -> bool:
        """Whether templates/executorch/families/<family>.j2 can serve it."""
        return False

    @cached_property
    def shape_arguments(self) -> tuple[str, ...]:
        """The signature's arguments that settle shapes. Its others are tensors and scalars."""
        return tuple(a.name for a in self.signature.arguments if a.type.startswith("int["))

    @cached_property
    def shape_fields(self) -> tuple[str, ...]:
        """All that `extents` reads: those arguments, and the ones that other tensors stand for."""
        return self.shape_arguments

    def told_by(self, shapes: Mapping[str, Sizes]) -> dict[str, Any]:
        """The fields that follow from the shapes of `self` and of whatever others are given."""
        return {}

    def specialized(self, arguments: Mapping[str, Any]) -> "Operator":
        """The operator whose tensors are those of a call, where its arguments choose them."""
        return self

    def result_shape(
        self, tensor: Tensor, shapes: Mapping[str, Any], arguments: Mapping[str, Any]
    ) -> list[Any]:
        """For PyTorch's fake tensors. A family that takes symbolic sizes keeps them symbolic."""
        known = {name: tuple(map(int, shape)) for name, shape in shapes.items()}
        variant = Variant(self, self.dtypes[0], self.layouts[0], None)
        extents = self.extents(variant, known["self"], {**arguments, **self.told_by(known)})
        return list(extents.shape(tensor.plane))

    def tidy_constants(self, saved: Arrays) -> Arrays:
        """A file's arrays in the operator's own shapes, where that changes no value."""
        return saved

    def check_constants(  # noqa: B027
        self, tensors: Mapping[str, Any], scalars: Scalars, compiled_in: bool = False
    ) -> None:
        """Refuses values that the operator is not defined for. It ignores other tensors."""

    def check_in_place(self, variant: "Variant", extents: Extents) -> None:
        """Refuses a layer whose output cannot be written over its input."""
        raise ArgumentError(f"{self.name} cannot run in place", "in_place")

    @property
    def index_formats(self) -> tuple[IndexFormat, ...]:
        return ()

    @property
    def only_selects(self) -> bool:
        """Whether each result is one of the inputs, so that no order of work can change it."""
        return False

    @property
    def either_zero_ties(self) -> bool:
        """Whether +0 and -0 may stand for each other where they tie."""
        return False

    # What follows from the file.

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def family(self) -> str:
        return self.facts.family

    @property
    def is_built_in(self) -> bool:
        return self.pack == YAML_DIR

    @property
    def is_in_pytorch(self) -> bool:
        return self.has_kernel or not self.is_built_in

    @property
    def layouts(self) -> tuple[Layout, ...]:
        """The first is the default."""
        return self.facts.layouts

    @property
    def reference(self) -> str:
        return self.facts.reference.replace("{N}", str(self.rank))

    @property
    def requantizes(self) -> bool:
        return self.facts.requantizes

    @property
    def scalar_rules(self) -> Mapping[str, ScalarRule]:
        return self.facts.scalars

    @cached_property
    def derivative(self) -> Derivative | None:
        facts, unread = self.facts.derivative, (t.name for t in self.tensors if t.role == "shape")
        return (
            facts.resolve(self.rank, (*self.inputs, self.source)[0].name, unread) if facts else None
        )

    @cached_property
    def source(self) -> Tensor:
        """`self`: the tensor that gives a call its shape, type and layout."""
        return next(tensor for tensor in self.tensors if tensor.name == "self")

    @cached_property
    def inputs(self) -> tuple[Tensor, ...]:
        """The tensors that a kernel reads."""
        return tuple(t for t in self.tensors if not t.is_output and t.role != "shape")

    @cached_property
    def constants(self) -> tuple[Tensor, ...]:
        """The inputs that can be compiled into a layer."""
        return tuple(tensor for tensor in self.tensors if tensor.is_constant)

    @cached_property
    def data_inputs(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.inputs if not tensor.is_constant)

    @cached_property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if tensor.is_output)

    @cached_property
    def scalars(self) -> tuple[Argument, ...]:
        return tuple(
            argument
            for argument in self.signature.arguments
            if not argument.is_tensor and argument.name not in self.shape_arguments
        )

    def variable(self, name: str) -> str:
        """An argument in C. A pack's has an ending, so that no loop's variable can hide it."""
        is_known = self.is_built_in or name in ("self", *self.shape_arguments)
        return name if is_known else f"{name}_arg"

    @cached_property
    def flagged_scalars(self) -> tuple[str, ...]:
        """The optional scalars for which C has no value that could stand for None."""
        rules = self.scalar_rules
        optional = (scalar.name for scalar in self.scalars if scalar.type.endswith("?"))
        return tuple(name for name in optional if name in rules and rules[name].restricts)

    @cached_property
    def c_scalars(self) -> tuple[Argument, ...]:
        """The scalars as a kernel takes them: a bool before a flagged one says if it is given."""
        taken = []
        for scalar in self.scalars:
            if scalar.name in self.flagged_scalars:
                taken.append(Argument("bool", flag_name(scalar.name)))
            taken.append(scalar)
        return tuple(taken)

    @cached_property
    def ranges(self) -> tuple[str, ...]:
        """Each `x` for which the Scalars `x_min` and `x_max` bound a range."""
        names = [scalar.name for scalar in self.scalars if scalar.type.startswith("Scalar")]
        stems = [name.removesuffix("_min") for name in names if name.endswith("_min")]
        return tuple(stem for stem in stems if f"{stem}_max" in names)


@dataclass(frozen=True)
class Variant:
    """An operator for one type, layout and index format: what one C function computes."""

    operator: Operator
    dtype: DType
    layout: Layout
    index: IndexFormat | None

    @property
    def result_dtype(self) -> DType:
        return self.dtype_of(self.operator.outputs[0])

    def dtype_of(self, tensor: Tensor) -> DType:
        if self.index and tensor.role == "indices":
            return self.index.element
        return tensor.own_dtype or self.dtype

    def layout_of(self, tensor: Tensor) -> Layout:
        """A constant lies in memory in the order of its shape, as channels-first tensors do."""
        return Layout.CHANNELS_FIRST if tensor.is_constant else self.layout


def read_operators(document: Document, pack: Path, vocabulary: Vocabulary) -> list[Operator]:
    kind = _family_of(document, pack)
    facts = document.parse(kind.file_model)
    require_known(document, "dtypes", "dtype", facts.dtypes, vocabulary.dtypes)
    require_known(document, "activation_dtypes", "dtype", facts.activation_dtypes, facts.dtypes)
    if not all(facts.reference.rpartition(":")):
        raise document.error(("reference",), "reference: expected 'file.py:function'")
    if pack != YAML_DIR and any(tensor.role == "constant" for tensor in facts.tensors.values()):
        raise document.error(("tensors",), "a pack's operator cannot have constants")
    dtypes = tuple(vocabulary.dtypes[name] for name in facts.dtypes)
    operators = []
    for rank in facts.ranks:
        try:
            signature = parse_signature(facts.signature.replace("{N}", str(rank)))
            if Argument("Tensor", "self") not in signature.arguments:
                raise ValueError("it needs a 'Tensor self', which gives the shape")
        except ValueError as error:
            raise document.error(("signature",), f"signature: {error}") from None
        tensors = read_tensors(signature, facts.tensors, vocabulary.dtypes, document)
        operator = kind(
            facts, rank, signature, facts.summary, dtypes, tensors, vocabulary, pack, document
        )
        operator.check()
        check_rules(facts.scalars, operator.scalars, document)
        operators.append(operator)
    return operators


def require_known(document: Document, key: str, kind: str, names: Any, known: Any) -> None:
    for number, name in enumerate(names):
        if name not in known:
            raise document.error((key, number), unknown(kind, name, known))


def _family_of(document: Document, pack: Path) -> type[Operator]:
    name = document.data["family"]
    known = family_names()
    if pack != YAML_DIR:
        known = [each for each in known if family_class("schema", each).is_open_to_packs]
    if name not in known:
        raise document.error(("family",), unknown("family", name, known))
    kind: type[Operator] = family_class("schema", name)
    return kind
