"""One call of a function under test."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opgen.base.status import Status
from opgen.plan.function import Function
from opgen.reference.windows import Array
from opgen.schema.implementation import Supports
from opgen.schema.listed import NodeName
from opgen.schema.scalars import Scalars
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Geometry, geometry_of

SHIFTS = 8

# Generated kernels have this very object; someone else's never do, whatever they declare.
GENERATED = Supports.everything()


@dataclass(frozen=True)
class Wishes:
    """What a case does not leave to chance. The last three are those of the Case."""

    filling: str = "ordinary values"
    scalars: Scalars = field(default_factory=dict)
    constants: Mapping[str, Array] = field(default_factory=dict)
    has_bias: bool = True
    shift: int = 0
    aligned: tuple[str, ...] = ()
    guarded: bool = True


@dataclass(frozen=True)
class Source:
    """The node of a model that a case stands for, or differs from by one step."""

    node: NodeName
    is_neighbour: bool

    def __str__(self) -> str:
        return f"{'a neighbour of ' * self.is_neighbour}{self.node}"


@dataclass(frozen=True, eq=False)
class Case:
    """One call. `inputs` are in N, C, spatial order.

    `bad_params` replace the params' own fields, and `null` names the tensors passed as NULL.
    With `parts` above 1, the call goes through the _part entry point, last part first.
    Outputs start as zeros if `cleared`, and else as poison. `shift` picks how far each tensor
    lies from an aligned address, but for those named `aligned`. The `earlier` calls come first,
    in the same process. A call that is `guarded` is repeated at guard pages, where there are any.
    `row` is a design's rule, and the row of it that the case stands for.
    """

    function: Function
    rule: str
    extents: Extents
    scalars: Scalars
    inputs: Mapping[str, Array]
    status: Status = Status.OK
    bad_params: Mapping[str, Any] = field(default_factory=dict)
    null: tuple[str, ...] = ()
    parts: int = 1
    number: int = 0
    shift: int = 0
    cleared: bool = False
    supports: Supports = GENERATED
    aligned: tuple[str, ...] = ()
    guarded: bool = True
    earlier: tuple["Case", ...] = ()
    row: tuple[str, int] | None = None
    source: Source | None = None

    @property
    def calls(self) -> tuple["Case", ...]:
        return (*self.earlier, self)

    @property
    def geometry(self) -> Geometry:
        return geometry_of(self.extents)

    @property
    def is_foreign(self) -> bool:
        return self.supports is not GENERATED

    @property
    def absent(self) -> tuple[str, ...]:
        """The optional tensors that the call does without."""
        return tuple(t.name for t in self.function.inputs if t.is_optional and t.name in self.null)

    @property
    def operands(self) -> dict[str, Any]:
        """What the operator computes from: the inputs, None if absent, and a layer's constants."""
        constants = self.function.layer.constants if self.function.layer else {}
        return {**constants, **self.inputs, **dict.fromkeys(self.absent)}

    @property
    def may_write(self) -> bool:
        """To the outputs. A bad index is found only on the way, when they are partly written."""
        return self.status in (Status.OK, Status.BAD_INDEX) or not self.supports.status_codes

    @property
    def reads(self) -> int:
        return self.extents.reads

    @property
    def params(self) -> dict[str, Any]:
        """Where its family has no params, the arguments that settle its shapes."""
        if params := self.function.params:
            return params.values(self.extents) | dict(self.bad_params)
        known = self.extents.arguments()
        return {name: known[name] for name in self.function.operator.shape_fields}
