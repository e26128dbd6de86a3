"""A model inside a runtime: what computes each of its nodes."""

from dataclasses import dataclass

from opgen.graph.graph import Origin
from opgen.schema.layer import Layer


@dataclass(frozen=True)
class ServedNode:
    """Without a `layer` it keeps the stock kernel, and is `left` for that reason.

    The figures are estimates. Code that nodes share counts in the `flash` of the first.
    """

    origin: Origin
    layer: Layer | None = None
    left: str | None = None
    stock_instructions: int | None = None
    instructions: int | None = None
    flash: int | None = None

    @property
    def operator(self) -> str:
        """Outside the main graph, an origin goes on to say where the node is."""
        return self.origin.kind.split()[0] if self.origin.index is None else self.origin.kind


@dataclass(frozen=True)
class ServedModel:
    """`flash` is the firmware's estimated growth, with the glue. A budget holds `most_flash`."""

    name: str
    nodes: tuple[ServedNode, ...]
    flash: int
    most_flash: int
    budget: int

    @property
    def layers(self) -> list[Layer]:
        return list(dict.fromkeys(node.layer for node in self.nodes if node.layer))
