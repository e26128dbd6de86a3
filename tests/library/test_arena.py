"""The passes and the arena, on random graphs whose nodes only label their bytes."""

import numpy as np
import pytest

from opgen.graph import passes
from opgen.graph.arena import Demand, plan_arena
from opgen.graph.graph import VIEW, Graph, Node, Origin, State, Tensor
from opgen.graph.overlap import Overlap
from opgen.graph.placing import ALIGNMENT


def tensor(count):
    return Tensor("int8", (int(count),))


def layer(*inputs, count):
    return Node(Origin(0, "MIX"), "mix", inputs, tensor(count))


def random_graph(rng):
    inputs = [tensor(rng.choice([8, 40])) for _ in range(rng.integers(1, 3))]
    befores = [tensor(8) for _ in range(rng.integers(3))]
    known, nodes = inputs + befores, []
    for _ in range(rng.integers(1, 14)):
        sources = [known[-1 - at] for at in rng.integers(min(len(known), 5), size=2)]
        if rng.random() < 0.3:
            count = rng.choice([8, sources[0].count])
            start = {"start": rng.integers(sources[0].count - count + 1)}
            nodes.append(Node(Origin(0, "VIEW"), VIEW, (sources[0],), tensor(count), start))
        else:
            nodes.append(layer(*sources[: rng.integers(1, 3)], count=rng.choice([8, 8, 40, 100])))
        known.append(nodes[-1].output)
    small = [each for each in known if each.count == 8]
    states = (State(before, rng.choice(small), rng.integers(99, size=8)) for before in befores)
    return Graph((*inputs,), (*nodes,), (known[-1], rng.choice(known)), (*states,))


def result(node, operands):
    if not node.is_layer:
        return operands[0][node.start if node.is_view else 0 :][: node.output.count]
    return sum(np.resize(a, node.output.count) * (3 + n) for n, a in enumerate(operands)) % 9973


def run_apart(graph, calls):
    kept = {state.before: state.initial for state in graph.states}
    for inputs in calls:
        values = kept | dict(zip(graph.inputs, inputs, strict=True))
        for node in graph.nodes:
            values[node.output] = result(node, [values[t] for t in node.inputs])
        kept = {state.before: values[state.after] for state in graph.states}
        yield [values[output].tolist() for output in graph.outputs]


def is_allowed(overlap, distance):
    return distance == overlap.exact or (overlap.lead is not None and distance >= overlap.lead)


def random_demand(rng):
    overlaps = (Overlap(rng.choice([None, 0, 20, 70]), rng.choice([None, 16])) for _ in "ab")
    return Demand(rng.choice([0, 30]), *overlaps)


def run_in_arena(graph, demands, calls, trailing):
    """A node reads its first input before it writes only where its demand allows."""
    arena = plan_arena(graph, demands)
    assert all(offset % ALIGNMENT == 0 for offset in arena.scratch.values())
    memory = np.zeros(arena.bytes, int)
    at = {t: memory[offset : offset + t.count] for t, offset in arena.tensors.items()}
    for state in graph.states:
        at[state.before][:] = state.initial
    for inputs in calls:
        for source, values in zip(graph.inputs, inputs, strict=True):
            at[source][:] = values
        for node in (node for node in graph.nodes if not node.is_view):
            demand, operands = demands.get(node, Demand()), [at[t] for t in node.inputs]
            own = memory[arena.scratch.get(node, 0) :][: demand.scratch]
            assert len(own) == demand.scratch
            assert not np.shares_memory(own, at[node.output])
            source = arena.tensors[node.inputs[0]]
            if not is_allowed(demand.scratch_overlap, source - arena.scratch.get(node, 0)):
                own[:] = -1
            if is_allowed(demand.output_overlap, source - arena.tensors[node.output]):
                trailing.append(
                    not node.in_place and np.shares_memory(operands[0], at[node.output])
                )
            elif not node.in_place:
                at[node.output][:] = -1
            operands[0] = operands[0].copy()
            own[:] = -1
            if not node.in_place:
                at[node.output][:] = -1
            at[node.output][:] = result(node, operands)
        for source in graph.inputs if graph.keeps_ends_apart else ():
            at[source][:] = -1
        yield [at[output].tolist() for output in graph.outputs]


def test_a_graph_gives_the_same_in_its_arena():
    overwritten, trailing = 0, []
    for seed in range(400):
        rng = np.random.default_rng(seed)
        graph = random_graph(rng)
        calls = [[rng.integers(9973, size=t.count) for t in graph.inputs] for _ in range(3)]
        ready = passes.with_stored_states(passes.with_own_outputs(passes.without_unread(graph)))
        ready = passes.in_place(ready, lambda node: True)
        demands = {node: random_demand(rng) for node in ready.nodes if node.is_layer}
        found = run_in_arena(ready, demands, calls, trailing)
        assert list(found) == list(run_apart(graph, calls)), seed
        overwritten += any(node.in_place for node in ready.nodes)
    assert overwritten > 50
    assert sum(trailing) > 100


@pytest.mark.parametrize("seed", range(5))
def test_a_chain_takes_no_more_than_its_largest_node(seed):
    rng, nodes = np.random.default_rng(seed), []
    source = last = tensor(160)
    for count in rng.integers(1, 100, 30) * ALIGNMENT:
        nodes.append(layer(last, count=count))
        last = nodes[-1].output
    scratch = {node: rng.integers(4) * ALIGNMENT for node in nodes}
    arena = plan_arena(Graph((source,), (*nodes,), (last,)), {n: Demand(scratch[n]) for n in nodes})
    assert arena.bytes == max(n.inputs[0].bytes + n.output.bytes + scratch[n] for n in nodes)


def test_outputs_that_trail_start_high_enough_for_the_whole_chain():
    nodes = [layer(source := tensor(1600), count=1600)]
    for _ in range(4):
        nodes.append(layer(nodes[-1].output, count=1600))
    demands = dict.fromkeys(nodes, Demand(48, Overlap(20)))
    arena = plan_arena(Graph((source,), (*nodes,), (nodes[-1].output,)), demands)
    # The last ones have room for their scratch above them.
    assert arena.bytes == 1600 + 5 * 32
