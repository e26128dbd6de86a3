"""What a pass may ask about a node's operator."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from opgen.graph.graph import Array, Graph, Node
from opgen.quantization.rounding import Rounding
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Geometry


class Resolved(Protocol):
    """A node's keys and constants, with their defaults filled in."""

    @property
    def extents(self) -> Extents: ...
    @property
    def geometry(self) -> Geometry: ...
    @property
    def scalars(self) -> Mapping[str, float]: ...
    @property
    def constants(self) -> Mapping[str, Array]: ...


class Price(NamedTuple):
    instructions: float
    flash: float


class Operators(Protocol):
    @property
    def flash_budget(self) -> int | None: ...
    @property
    def rounding(self) -> Rounding: ...

    def layer(self, node: Node) -> Resolved: ...

    def allows(self, node: Node) -> bool:
        """Whether its operator takes these keys and constants."""

    def rows_together(self, node: Node) -> int:
        """How many rows of outputs its fastest form needs in one call."""

    def price(self, node: Node) -> Price:
        """An estimate for its form "speed". Infinite if that cannot be had, or has no estimate."""

    def total(self, graph: Graph) -> Price:
        """The estimates for a whole model, in the forms that its layers would get."""

    def output(self, node: Node, inputs: Sequence[Array]) -> Array:
        """By the operator's reference."""
