"""Keeps a streaming model's state at the start of the tensor that it is concatenated into.

buffer   |a b c|d|   ->   |b c d| |        the new value is written behind the state,
          state                            and after the last read all moves down
"""

import math
from collections import defaultdict
from dataclasses import replace

from opgen.graph.graph import JOIN, Change, Graph, Node
from opgen.graph.operators import Operators
from opgen.graph.passes import copy_of


def with_shifted_states(graph: Graph, _operators: Operators) -> Graph:
    stores = {s.before: graph.writers.get(s.after) for s in graph.states}
    overwritten = {graph.base(node.overwritten) for node in graph.nodes if node.overwritten}
    shifts: dict[Node, Node] = {}
    for node in (node for node in graph.nodes if node.op == "concatenate"):
        state = graph.base(node.inputs[0])
        store, outer = stores.get(state), node.keys["shape"][: node.keys["arguments"]["dim"]]
        if (
            store
            and graph.base(store.inputs[0]) is node.output
            and node.inputs[0].count == state.count
            and math.prod(outer) == 1
            and node.output not in overwritten
            and graph.last_reads[node.output] < len(graph.nodes)
        ):
            shifts[node] = store
    # The room behind each state is taken for good, and a concatenation's only for a while.
    room = sum(node.output.bytes - node.inputs[0].bytes for node in shifts)
    if room > max((node.output.bytes for node in shifts), default=0):
        return graph
    steps = defaultdict[int, list[Node]](list)
    moved = set(shifts.values())
    for at, node in enumerate(graph.nodes):
        if node in shifts:
            steps[at][:0] = _joined(graph, node)
            steps[graph.last_reads[node.output]].append(shifts[node])
        elif node not in moved:
            steps[at].insert(0, node)
    changes = (Change("shifting", node.origin, "lies where its state does") for node in shifts)
    return graph.changed((node for at in sorted(steps) for node in steps[at]), changes)


def _joined(graph: Graph, node: Node) -> list[Node]:
    """A layer can write its output behind the state at once. Anything else is copied there."""
    state, *others = node.inputs
    copies = {}
    for number, tensor in enumerate(others):
        writer = graph.writers.get(tensor)
        if not (writer and writer.is_layer and not writer.overwritten and graph.uses[tensor] == 1):
            copies[number] = replace(copy_of(tensor, "a new value"), origin=node.origin)
    parts = (copies[n].output if n in copies else tensor for n, tensor in enumerate(others))
    return [*copies.values(), Node(node.origin, JOIN, (state, *parts), node.output)]
