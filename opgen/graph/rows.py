"""Runs a chain of windows row by row, so that the tensors inside it are never whole.

Each node becomes a layer that gives a band of one or two rows, and is called for each band. Its
input lies in a buffer of a few rows. Those that are still wanted move down, and none is made twice.

    buffer   |r0 r1 r2|   ->   |r2 r3 r4|      r2 is copied; r3 and r4 are written where they lie
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from opgen.graph.graph import COPY, JOIN, VIEW, Node, Tensor
from opgen.graph.operators import Operators
from opgen.graph.ranges import POOLS
from opgen.graph.tables import ELEMENTWISE
from opgen.graph.weighted import is_weighted
from opgen.shapes.axes import Axis

# A buffer, and what to add to a row's number in its tensor to get that in the buffer.
_Place = tuple[Tensor, int]


@dataclass(frozen=True)
class RowLayer:
    """The keys of a node's layer for a band, its windows down the rows, and their padding."""

    keys: Mapping[str, Any]
    axis: Axis
    padding: int = 0
    band: int = 1

    @property
    def span(self) -> int:
        """The rows of the input that a band reads."""
        return (self.band - 1) * self.axis.stride + self.axis.span

    def reads(self, row: int) -> range:
        """Those of the band from that row on."""
        first = row * self.axis.stride - self.axis.before
        return range(first, first + self.span)


def row_layer(node: Node, operators: Operators) -> RowLayer | None:
    """None unless it takes whole rows of one image of int8, in channels-last order."""
    source, output = node.inputs[0], node.output
    tensors = (*node.inputs, output)
    if any(t.dtype != "int8" or t.values is not None or len(t.shape) != 4 for t in tensors):
        return None
    keys = {key: value for key, value in node.keys.items() if key != "in_place"}
    if node.op in ELEMENTWISE and {t.shape for t in tensors} == {(1, *output.shape[1:])}:
        row = _rows_of(output, 1).shape
        keys["shape"] = row
        if "shapes" in keys:
            keys["shapes"] = dict.fromkeys(keys["shapes"], row)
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
    banded = RowLayer(keys, down, padding, math.gcd(operators.rows_together(node), down.pooled))
    keys["shape"] = (1, source.shape[3], banded.span, along.size)
    keys["padding"] = [[0, 0], [along.before, along.after]]
    return banded


def row_by_row(chain: Mapping[Node, RowLayer], source: Tensor) -> list[Node]:
    """The chain reads nothing else, and only its last output is read after it."""
    *_, last = chain
    rows = _Rows({node.output: (node, layer) for node, layer in chain.items()})
    rows.places |= {(source, row): (source, 0) for row in range(source.shape[1])}
    parts = [
        rows.computed(last.output, row) for row in range(0, last.output.shape[1], chain[last].band)
    ]
    keys = {"trails": source, "lead": _lead(rows.nodes, source, parts)}
    return [*rows.nodes, Node(last.origin, JOIN, (*parts,), last.output, keys)]


@dataclass
class _Rows:
    """Adds the nodes of each row when it is first wanted."""

    writers: Mapping[Tensor, tuple[Node, RowLayer]]
    nodes: list[Node] = field(default_factory=list)
    # For each row of a tensor, in the last buffer that has it.
    places: dict[tuple[Tensor, int], _Place] = field(default_factory=dict)
    # The first row of its inputs that each node has yet to read.
    unread: dict[Node, int] = field(default_factory=dict)
    paddings: dict[tuple[Node, int], Tensor] = field(default_factory=dict)

    def computed(self, tensor: Tensor, row: int) -> Tensor:
        """The band from that row on."""
        node, layer = self.writers[tensor]
        # The last written comes first, as making its rows may move those of the others.
        order = [t for t in reversed([*self.writers]) if t in node.inputs]
        found = {t: self._window(node, t, layer.reads(row)) for t in order}
        inputs = [found.get(t) or self._window(node, t, layer.reads(row)) for t in node.inputs]
        self.unread[node] = layer.reads(row + layer.band).start
        output = _rows_of(tensor, layer.band)
        return self._add(replace(node, inputs=(*inputs,), output=output, keys=layer.keys))

    def _window(self, reader: Node, tensor: Tensor, rows: range) -> Tensor:
        places = {self._place(tensor, row) for row in rows}
        if len(places) > 1 or not isinstance(place := places.pop(), tuple):
            kept = self._kept(tensor, rows)
            place = self._buffer(reader, tensor, kept), -kept.start
        return self._view(reader, place, rows)

    def _kept(self, tensor: Tensor, rows: range) -> range:
        """With the rows that other nodes will want, and with whole bands of the new ones."""
        if tensor not in self.writers:
            return rows
        band = self.writers[tensor][1].band
        readers = (node for node, _ in self.writers.values() if tensor in node.inputs)
        start = min(rows.start, *(max(self.unread.get(node, 0), 0) for node in readers))
        new = [row for row in range(start, rows.stop) if self._place(tensor, row) == "new"]
        ends = [new[0] // band * band, (new[-1] // band + 1) * band] if new else []
        return range(min([start, *ends]), max([rows.stop, *ends]))

    def _buffer(self, reader: Node, tensor: Tensor, rows: range) -> Tensor:
        parts: list[Tensor] = []
        runs = [(k, [*run]) for k, run in itertools.groupby(rows, partial(self._place, tensor))]
        for place, run in runs:
            if place == "new":
                parts += (
                    self.computed(tensor, row) for row in run[:: self.writers[tensor][1].band]
                )
                continue
            part = _rows_of(tensor, len(run))
            if isinstance(place, tuple):
                found = self._view(reader, place, run)
            else:
                values = np.full(part.shape, self.writers[reader.output][1].padding, np.int8)
                found = self.paddings.setdefault((reader, len(run)), replace(part, values=values))
            parts.append(self._add(Node(reader.origin, COPY, (found,), part)))
        buffer = self._add(Node(reader.origin, JOIN, (*parts,), _rows_of(tensor, len(rows))))
        for row in rows if tensor in self.writers else ():
            if 0 <= row < tensor.shape[1]:
                self.places[tensor, row] = buffer, -rows.start
        return buffer

    def _place(self, tensor: Tensor, row: int) -> _Place | str:
        return self.places.get((tensor, row), "new" if 0 <= row < tensor.shape[1] else "padding")

    def _view(self, reader: Node, place: _Place, rows: Sequence[int]) -> Tensor:
        buffer, shift = place
        start = {"start": (rows[0] + shift) * _rows_of(buffer, 1).count}
        return self._add(Node(reader.origin, VIEW, (buffer,), _rows_of(buffer, len(rows)), start))

    def _add(self, node: Node) -> Tensor:
        self.nodes.append(node)
        return node.output


def _rows_of(tensor: Tensor, count: int) -> Tensor:
    return Tensor(tensor.dtype, (1, count, *tensor.shape[2:]), tensor.encoding)


def _lead(nodes: Sequence[Node], source: Tensor, parts: Sequence[Tensor]) -> int:
    """Each band of the output ends before whatever of the source is read then or later."""
    starts = {n.output: n.start for n in nodes if n.is_view and n.inputs[0] is source}
    ends = {part: (band + 1) * part.bytes for band, part in enumerate(parts)}
    lead, unread = 0, None
    for node in reversed(nodes):
        read = [starts[tensor] for tensor in node.inputs if tensor in starts]
        unread = min(read if unread is None else [unread, *read], default=None)
        if unread is not None:
            lead = max(lead, ends.get(node.output, 0) - unread)
    return lead
