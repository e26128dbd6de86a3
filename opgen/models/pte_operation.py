"""What the reader of one kind of ExecuTorch call is given, to make a graph's nodes from."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.graph.graph import Array, Node, Origin, Tensor
from opgen.models import pte_node
from opgen.models.operation import NodeMaker

_MIXED_UP = (
    "ExecuTorch ignores a dim order here, so the program does not compute what the PyTorch model "
    "does, and nor will the C. Make the tensors contiguous there, and export again."
)


@dataclass
class Operation(pte_node.Node, NodeMaker):
    """`values` has the program's records of its tensors, whose sizes are in PyTorch's order.

    `tables` has each float tensor so far that follows from one of int8: that tensor, and the float
    for each of its values.
    """

    kind: str
    sources: Sequence[Tensor]
    results: Sequence[Tensor]
    tables: dict[Tensor, tuple[Tensor, Array]]

    @property
    def origin(self) -> Origin:
        return Origin(self.place.index, self.kind)

    @property
    def output(self) -> Any:
        return self.method.value(self.slots[-1])


# Gives the nodes that write the call's results. It may give only a table for a float one.
Reader = Callable[[Operation], Sequence[Node]]


def runs(record: Any, order: Sequence[int] | None = None) -> list[tuple[int, int]]:
    """The size and the step in memory of each axis, with neighbours merged where they can be.

    Two tensors with the same runs hold their elements in the same order.
    """
    order, merged = [*(record.dim_order if order is None else order)], list[tuple[int, int]]()
    for axis, size in enumerate(record.sizes):
        step = math.prod(record.sizes[inner] for inner in order[order.index(axis) + 1 :])
        if merged and size != 1 and merged[-1][1] == size * step:
            size *= merged.pop()[0]
        if size != 1:
            merged.append((size, step))
    return merged


def is_contiguous(record: Any) -> bool:
    return len(runs(record)) <= 1


def stored(dtype: str, sizes: Sequence[int], dim_order: Sequence[int]) -> Tensor:
    return Tensor(dtype, (*(sizes[axis] for axis in dim_order),), dim_order=(*dim_order,))


def expect(origin: Origin, follows_dim_orders: bool) -> None:
    """The backend's bits are binding, even where they are not PyTorch's."""
    if not follows_dim_orders:
        logging.getLogger("opgen").warning("%s: %s", origin, _MIXED_UP)
