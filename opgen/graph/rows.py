"""Runs a chain of windows row by row, so that the tensors inside it are never whole.

Each node becomes a layer with one row of outputs, called once for each row. Its input is a buffer
with the rows of one window. Rows that the next window shares move down, and none is made twice.

    buffer   |r0 r1 r2|   ->   |r2 r3 r4|      r2 is copied; r3 and r4 are written where they lie
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opgen.geometry import Axis
from opgen.graph.graph import COPY, JOIN, VIEW, Node, Tensor
from opgen.graph.operators import Operators
from opgen.graph.ranges import POOLS
from opgen.graph.tables import ELEMENTWISE
from opgen.graph.weighted import is_weighted


@dataclass(frozen=True)
class RowLayer:
    """The keys of a node's layer for one row, its windows down the rows, and their padding."""

    keys: Mapping[str, Any]
    axis: Axis
    padding: int = 0


def row_layer(node: Node, operators: Operators) -> RowLayer | None:
    """None unless it takes whole rows of one image of int8, in channels-last order."""
    source, output = node.inputs[0], node.output
    tensors = (*node.inputs, output)
    if any(t.dtype != "int8" or t.values is not None or len(t.shape) != 4 for t in tensors):
        return None
    keys = {key: value for key, value in node.keys.items() if key != "in_place"}
    if node.op in ELEMENTWISE and {t.shape for t in tensors} == {(1, *output.shape[1:])}:
        row = _rows_of(output, 1).shape
        keys |= {"shape": row, "shapes": dict.fromkeys(keys.get("shapes", ()), row)}
        return RowLayer(keys, Axis(output.shape[1], output.shape[1]))
    if not (is_weighted(node) or node.op in POOLS) or keys.get("layout") != "channels_last":
        return None
    layer = operators.layer(node)
    geometry, padding = layer.geometry, int(layer.scalars.get("input_zero_point", 0))
    seen = [(1, *geometry.sizes("full"), geometry.channels)] * len(node.inputs)
    seen.append((1, *geometry.sizes("pooled"), geometry.output_channels))
    if geometry.kind != "window" or seen != [tensor.shape for tensor in tensors]:
        return None
    down, along = geometry.axes
    is_cut = down.before or (down.pooled - 1) * down.stride + down.span > down.size
    if is_cut and not is_weighted(node):
        return None
    keys["shape"] = (1, source.shape[3], down.span, along.size)
    keys["padding"] = [[0, 0], [along.before, along.after]]
    return RowLayer(keys, down, padding)


def row_by_row(chain: Mapping[Node, RowLayer], source: Tensor) -> list[Node]:
    """The chain reads nothing else, and only its last output is read after it."""
    *_, last = chain
    rows = _Rows({node.output: (node, layer) for node, layer in chain.items()})
    rows.holders |= {(source, row): (source, row) for row in range(source.shape[1])}
    parts = [rows.computed(last.output, row) for row in range(last.output.shape[1])]
    keys = {"trails": source, "lead": _lead(rows.nodes, source, parts)}
    return [*rows.nodes, Node(last.origin, JOIN, (*parts,), last.output, keys)]


@dataclass
class _Rows:
    """Adds the nodes of each row when it is first wanted."""

    writers: Mapping[Tensor, tuple[Node, RowLayer]]
    nodes: list[Node] = field(default_factory=list)
    # For a row of a tensor, the last buffer that has it, and which of its rows it is.
    holders: dict[tuple[Tensor, int], tuple[Tensor, int]] = field(default_factory=dict)
    paddings: dict[tuple[Node, int], Tensor] = field(default_factory=dict)

    def computed(self, tensor: Tensor, row: int) -> Tensor:
        node, layer = self.writers[tensor]
        first = row * layer.axis.stride - layer.axis.before
        inputs = [self._window(node, t, range(first, first + layer.axis.span)) for t in node.inputs]
        output = _rows_of(tensor, 1)
        return self._add(replace(node, inputs=(*inputs,), output=output, keys=layer.keys))

    def _window(self, reader: Node, tensor: Tensor, rows: range) -> Tensor:
        def origin(row: int) -> tuple[Tensor, int] | str:
            """Alike for rows that lie side by side."""
            if held := self.holders.get((tensor, row)):
                return held[0], held[1] - row
            return "new" if 0 <= row < tensor.shape[1] else "padding"

        runs = [(kind, [*run]) for kind, run in itertools.groupby(rows, origin)]
        parts: list[Tensor] = []
        for kind, run in runs:
            part = _rows_of(tensor, len(run))
            if kind == "new":
                parts += (self.computed(tensor, row) for row in run)
                continue
            if isinstance(kind, tuple):
                start = {"start": (kind[1] + run[0]) * part.count // len(run)}
                found = self._add(Node(reader.origin, VIEW, (kind[0],), replace(part), start))
                if len(runs) == 1:
                    return found
            else:
                values = np.full(part.shape, self.writers[reader.output][1].padding, np.int8)
                found = self.paddings.setdefault((reader, len(run)), replace(part, values=values))
            parts.append(self._add(Node(reader.origin, COPY, (found,), part)))
        window = self._add(Node(reader.origin, JOIN, (*parts,), _rows_of(tensor, len(rows))))
        for at, row in enumerate(rows if tensor in self.writers else ()):
            self.holders[tensor, row] = window, at
        return window

    def _add(self, node: Node) -> Tensor:
        self.nodes.append(node)
        return node.output


def _rows_of(tensor: Tensor, count: int) -> Tensor:
    return Tensor(tensor.dtype, (1, count, *tensor.shape[2:]), tensor.encoding)


def _lead(nodes: Sequence[Node], source: Tensor, parts: Sequence[Tensor]) -> int:
    """Each row of the output ends before whatever of the source is read then or later."""
    starts = {n.output: n.start for n in nodes if n.is_view and n.inputs[0] is source}
    ends = {part: (row + 1) * part.bytes for row, part in enumerate(parts)}
    lead, unread = 0, None
    for node in reversed(nodes):
        read = [starts[tensor] for tensor in node.inputs if tensor in starts]
        unread = min(read if unread is None else [unread, *read], default=None)
        if unread is not None:
            lead = max(lead, ends.get(node.output, 0) - unread)
    return lead
