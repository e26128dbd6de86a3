"""Folds an elementwise node into the node before it: into a table, a clamp or a layer's scales."""

from dataclasses import replace

import numpy as np

from opgen.graph.graph import VIEW, Array, Change, Graph, Node, Tensor
from opgen.graph.operators import Operators
from opgen.graph.tables import INT8, table_of
from opgen.graph.weighted import is_weighted, sums_of, with_sums
from opgen.quantization.requantization import BEYOND_SUMS, SHIFTS, Requantization
from opgen.quantization.weighted_sums import WeightedSums

_CLAMPING = ("quantized_add", "quantized_sub", "quantized_mul")


def with_folded_chains(graph: Graph, operators: Operators) -> Graph:
    # By their outputs, in the order in which they run.
    nodes: dict[Tensor, Node] = {}
    changes = []
    for node in graph.nodes:
        nodes[node.output] = node
        if not (found := table_of(node, operators)):
            continue
        source, table = found
        before = nodes.get(source) if graph.uses[source] == node.inputs.count(source) else None
        if before and (both := _joined(before, table, node.output, operators)):
            del nodes[source]
            nodes[node.output] = both
            changes.append(Change("chains", node.origin, f"is part of {before.origin}"))
        elif (table == INT8).all():
            nodes[node.output] = Node(node.origin, VIEW, (source,), node.output, {"start": 0})
            changes.append(Change("chains", node.origin, "changes no value"))
    return graph.changed(nodes.values(), changes)


def _joined(before: Node, table: Array, output: Tensor, operators: Operators) -> Node | None:
    """The node that gives `table` of what `before` gave."""
    both = None
    if is_weighted(before):
        sums = sums_of(before, operators)
        if table.shape[1] in (1, len(sums.bias)) and (scaled := _followed_by(sums, table)):
            both = with_sums(before, scaled)
    elif (first := table_of(before, operators)) and first[1].shape[1] == table.shape[1] == 1:
        source, entries = first[0], table[first[1][:, 0] + 128, 0].tolist()
        keys = {"dtype": source.dtype, "shape": (source.count,), "arguments": {"table": entries}}
        both = Node(before.origin, "look_up", (source,), output, keys)
    elif before.op in _CLAMPING and (table == INT8.clip(table.min(), table.max())).all():
        names, scalars = ("activation_min", "activation_max"), operators.layer(before).scalars
        bounds = {name: int(table[int(scalars[name]) + 128, 0]) for name in names}
        both = replace(before, keys={**before.keys, "arguments": before.keys["arguments"] | bounds})
    both = both and replace(both, output=output)
    return both if both and operators.allows(both) else None


def _followed_by(sums: WeightedSums, table: Array) -> WeightedSums | None:
    """Guesses scales, and takes them if a bias puts each step within reach in its place."""
    old, (least, greatest) = sums.requantization, sums.bounds
    table = np.broadcast_to(table, (256, len(least)))[old.low + 128 : old.high + 129].T
    if (np.diff(table) < 0).any() or not (new := _guessed(old, table)):
        return None
    # For each new output, the first old one that gives at least that, and then the first sum.
    firsts = np.array([row.searchsorted(np.arange(new.low, new.high) + 1) for row in table])
    steps = np.pad(old.steps, ((0, 0), (1, 1)), constant_values=(-BEYOND_SUMS, BEYOND_SUMS))
    wanted = np.take_along_axis(steps, firsts, axis=1)
    # Every sum passes a step at `least` or below, and none passes one above `greatest`.
    gaps = new.steps - wanted.clip(least[:, None], greatest[:, None] + 1)
    lowest = gaps.max(1, where=wanted <= greatest[:, None], initial=-BEYOND_SUMS)
    highest = gaps.min(1, where=wanted > least[:, None], initial=BEYOND_SUMS)
    moved = replace(sums, bias=sums.bias + np.clip(0, lowest, highest), requantization=new)
    return None if (lowest > highest).any() or moved.overflows.any() else moved


def _guessed(old: Requantization, table: Array) -> Requantization | None:
    """Two roundings can equal one only where the table steps at each nth value, for a whole n."""
    rises = np.diff(table[np.ptp(table, axis=1).argmax()], prepend=-129)
    values, outputs = np.flatnonzero(rises), rises.cumsum()[rises > 0] - 129
    # The first rise is only the table's start, and the second may be off its line.
    nth = int(values[-1] - values[-2]) if len(values) > 2 else 1
    zero_point = int(outputs[-1] + (old.zero_point - old.low - values[-1]) // nth)
    bits = (nth - 1).bit_length()
    multiplier = ((old.multiplier << bits) + nth // 2) // nth
    carry = multiplier >> 31
    multiplier, shift = multiplier >> carry, old.shift - bits + carry
    if shift.min() < SHIFTS[0] or not -128 <= zero_point <= 127:
        return None
    low, high = int(table.min()), int(table.max())
    return Requantization(multiplier, shift, zero_point, low, high, old.rounding)
