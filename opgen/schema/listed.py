"""A model as a list of calls, on which someone else's kernels are tested."""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.graph.graph import Node, Origin
from opgen.schema.layer import Layer
from opgen.schema.operators import Variant


@dataclass(frozen=True)
class NodeName:
    model: str
    origin: Origin

    def __str__(self) -> str:
        return f"{self.model} {self.origin}"


@dataclass(frozen=True, eq=False)
class ListedNode:
    """An operator of the file. Each of `kernels` could compute it; if none, `left` says why."""

    name: NodeName
    node: Node | None = None
    kernels: tuple[Variant, ...] = ()
    left: str | None = None


@dataclass(frozen=True, eq=False)
class ListedModel:
    """`nodes` are the operators that compute. `steps` are all that opgen can run, in order."""

    name: str
    nodes: tuple[ListedNode, ...]
    steps: Mapping[Node, Layer | None]
