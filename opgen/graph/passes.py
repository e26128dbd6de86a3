"""Functions from a graph to a graph that has the same outputs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from opgen.graph.graph import COPY, Graph, Node, Origin, State, Tensor


def without_unread(graph: Graph) -> Graph:
    """Leaves out the nodes that reach no output and no state."""
    wanted, nodes = set(graph.results), []
    for node in reversed(graph.nodes):
        if node.output in wanted:
            wanted.update(node.inputs)
            nodes.append(node)
    return replace(graph, nodes=(*reversed(nodes),))


def with_own_outputs(graph: Graph) -> Graph:
    """Copies each output that is a constant, or that lies where something else is written."""
    taken = reserved(graph)
    copies = {
        output: copy_of(output, "an output")
        for output in graph.outputs
        if output.values is not None or graph.base(output) in taken
    }
    outputs = (copies[t].output if t in copies else t for t in graph.outputs)
    return replace(graph, nodes=(*graph.nodes, *copies.values()), outputs=(*outputs,))


def with_stored_states(graph: Graph) -> Graph:
    """Ends each state in a copy that may overwrite its old value, as early as that can be."""
    befores = {state.before for state in graph.states}
    changed = [state for state in graph.states if graph.base(state.after) is not state.before]
    # One state may take another's old value, which must be saved before any is overwritten.
    saves = {s: copy_of(s.after, "a state") for s in changed if graph.base(s.after) in befores}
    nodes = (*graph.nodes, *saves.values())
    last_reads = replace(graph, nodes=nodes, states=()).last_reads
    written = {node.output: at for at, node in enumerate(nodes)}
    stores, afters = defaultdict[int, list[Node]](list), {}
    for state in changed:
        value = saves[state].output if state in saves else state.after
        store = copy_of(value, "a state")
        stores[max(written.get(value, -1), last_reads.get(state.before, -1))].append(store)
        afters[state] = store.output
    ordered = (each for at, node in enumerate(nodes) for each in (node, *stores[at]))
    states = (State(s.before, afters.get(s, s.before), s.initial) for s in graph.states)
    return replace(graph, nodes=(*stores[-1], *ordered), states=(*states,))


def in_place(graph: Graph, allows: Callable[[Node], bool]) -> Graph:
    """Lets a node write over a first input of its output's size that nothing reads later."""
    kept = reserved(graph)

    def may_overwrite(at: int, node: Node) -> bool:
        base = graph.base(node.inputs[0])
        sharing = [tensor for tensor in node.inputs if graph.base(tensor) is base]
        return (
            node.is_layer
            and base.values is None
            and base not in kept
            and graph.last_reads[base] == at
            and {(t.bytes, t.count) for t in sharing} == {(base.bytes, node.output.count)}
            and base.bytes == node.output.bytes
        )

    nodes = list(graph.nodes)
    for at, node in enumerate(nodes):
        overwriting = replace(node, keys={**node.keys, "in_place": True})
        if may_overwrite(at, node) and allows(overwriting):
            nodes[at] = overwriting
    return replace(graph, nodes=(*nodes,))


def copy_of(source: Tensor, what: str) -> Node:
    return Node(Origin(None, f"the copy of {what}"), COPY, (source,), replace(source, values=None))


def reserved(graph: Graph) -> set[Tensor]:
    """The tensors in whose place no output may lie."""
    inputs = graph.inputs if graph.keeps_ends_apart else ()
    return {*inputs, *(state.before for state in graph.states)}
