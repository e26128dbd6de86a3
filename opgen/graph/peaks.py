"""Chooses the chains that run row by row: the shortest that lower the arena's peak enough."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opgen.graph.arena import Demand, Lifetimes
from opgen.graph.graph import Change, Graph, Node
from opgen.graph.operators import Operators
from opgen.graph.overlap import Overlap
from opgen.graph.rows import RowLayer, row_by_row, row_layer

_MOST_NODES, _MOST_CALLS = 8, 512
# Rows must save this share of the peak, and for each call about twice the flash that it takes.
_LEAST_SAVING, _BYTES_FOR_A_CALL = 1 / 8, 32
# A chain may need this much more than the best, if it is shorter.
_SLACK = 17 / 16


class _Chain(NamedTuple):
    """The positions of its nodes, and about how many bytes it needs."""

    nodes: range
    bytes: int
    calls: int


def with_chains_in_rows(graph: Graph, operators: Operators) -> Graph:
    lifetimes, layers = Lifetimes(graph), [row_layer(node, operators) for node in graph.nodes]
    # No schedule is chosen yet, so this takes every output to trail its input.
    needs = [lifetimes.needed(at, Demand(0, Overlap(0))) for at in range(len(graph.nodes))]
    covering: list[list[_Chain]] = [[] for _ in needs]
    for first in range(len(needs)):
        for chain in _chains(lifetimes, layers, first):
            for at in chain.nodes:
                covering[at].append(chain)
    least = (min([need, *(c.bytes for c in covering[at])]) for at, need in enumerate(needs))
    limit, peak = max(least, default=0) * _SLACK, max(needs, default=0)
    chosen: list[_Chain] = []
    for at, need in enumerate(needs):
        free = chosen[-1].nodes.stop if chosen else 0
        if need > limit and at >= free:
            fitting = [c for c in covering[at] if c.bytes <= limit and c.nodes.start >= free]
            if not fitting:
                return graph
            chosen.append(min(fitting, key=lambda c: _rank(c, needs, limit)))
    calls = sum(chain.calls for chain in chosen)
    if peak - limit < max(peak * _LEAST_SAVING, calls * _BYTES_FOR_A_CALL) or calls > _MOST_CALLS:
        return graph
    nodes, changes = list(graph.nodes), []
    for positions in (chain.nodes for chain in reversed(chosen)):
        rows = {nodes[at]: layer for at in positions if (layer := layers[at])}
        text = f"runs row by row, up to {nodes[positions[-1]].origin}"
        changes.append(Change("rows", nodes[positions[0]].origin, text))
        nodes[positions.start : positions.stop] = row_by_row(rows, nodes[positions[0]].inputs[0])
    return graph.changed(nodes, reversed(changes))


def _rank(chain: _Chain, needs: Sequence[int], limit: float) -> tuple[int, int]:
    return -sum(needs[at] > limit for at in chain.nodes), chain.calls


def _chains(
    lifetimes: Lifetimes, layers: Sequence[RowLayer | None], first: int
) -> Iterator[_Chain]:
    """Those from that node on, which read one tensor and leave one."""
    graph = lifetimes.graph
    head: Node = graph.nodes[first]
    source = head.inputs[0]
    # The reads still to come of each tensor, and the rows of it that are kept.
    unread, kept, calls = Counter({source: 0}), Counter({source: 0}), 0
    for at in range(first, min(first + _MOST_NODES, len(layers))):
        node, layer = graph.nodes[at], layers[at]
        if layer is None or not all(tensor in unread for tensor in node.inputs):
            return
        for tensor in node.inputs:
            unread[tensor] -= 1
            kept[tensor] += layer.span
        calls += layer.axis.pooled // layer.band * (2 if layer.axis.span > layer.axis.stride else 1)
        if at > first and max(unread.values()) <= 0:
            block, output = lifetimes.places[source][0], node.output.bytes
            others = lifetimes.live[first] - (0 if head.in_place else head.output.bytes)
            shared = 0 if at + 1 in block.moments else min(source.bytes, output)
            buffers = sum(rows * t.bytes // t.shape[1] for t, rows in kept.items())
            yield _Chain(range(first, at + 1), others + output - shared + buffers, calls)
        unread[node.output], kept[node.output] = graph.uses[node.output], layer.band - 1
