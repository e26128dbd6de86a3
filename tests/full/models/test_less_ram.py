"""The passes that move tensors in the arena, against the TFLite Micro interpreter."""

import numpy as np
import pytest

from opgen.cli.model_tables import explain_model
from opgen.graph import residuals, rows, shifting
from opgen.graph.graph import Graph
from opgen.models.compiling import load_project
from opgen.oracle.models import node_output
from opgen.plan.library import plan_library
from opgen.testing import assert_conforms, check

from support.networks import Network, micro_outputs, options, random_calls
from support.projects import write_project


def wide_in_the_middle(seed):
    net = Network(seed)
    x = net.input((1, net.rng.integers(18, 26), net.rng.integers(14, 18), net.pick(3, 8)))
    x = net.convolution(x, 40, net.pick(1, 2, 3), same=net.pick(True, False))
    for _ in range(net.pick(0, 1, 2)):
        y = net.depthwise(x, net.pick(2, 3, 5), same=net.pick(True, True, False))
        x = net.fresh("ADD", [y, x], options("Add")) if y.shape == x.shape else y
    stride = net.pick(2, 3)
    narrower = net.pick(
        lambda: net.convolution(x, 8, net.pick(1, 3), net.pick(1, stride)),
        lambda: net.depthwise(x, net.pick(2, 3), stride),
        lambda: net.pooling(x, net.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), 2, stride, same=False),
    )
    return net.finish(narrower())


def residual(seed):
    """On a core with DSP instructions, its 3x3 layers go two rows at a time if those are even."""
    net = Network(seed)
    x = net.convolution(net.input((1, net.pick(30, 31, 32), 16, 4)), 24, net.pick(1, 3))
    y = net.convolution(net.convolution(x, 24, net.pick(1, 2, 3, 3)), 24)
    x = net.fresh("ADD", net.pick([x, y], [y, x]), options("Add"))
    return net.finish(net.convolution(x, 4, net.pick(1, 3), net.pick(1, 2, 3)))


def streaming(seed):
    net = Network(seed)
    x, outputs = net.input((1, 1, 3, 4)), []
    for _ in range(net.pick(1, 2, 3)):
        joined = net.streamed(net.pick(x, x, net.fresh("RELU", [x])))
        outputs += net.pick([], [], [], [joined], [x])
        joined = net.pick(joined, joined, net.fresh("LOGISTIC", [joined], encoding=(1 / 256, -128)))
        x = net.reshape(net.convolution(joined, 12, same=False), (1, 1, 3, 4))
    return net.finish(x, *outputs)


def skips(seed):
    """Each sum takes a convolution and any earlier tensor, which others may read too."""
    net = Network(seed)
    values = [net.input((1, 1, 5, 4))]
    for _ in range(3):
        x = net.pick(net.depthwise, lambda x: net.tail(net.streamed(x), 1, 1))(values[-1])
        terms, kind = [net.convolution(x, 4), net.pick(*values)], net.pick("Add", "Sub")
        values.append(net.fresh(kind.upper(), terms[:: net.pick(1, -1)], options(kind)))
    return net.finish(values[-1], *net.pick([], [values[1]]))


def pooled(seed):
    net = Network(seed)
    x = net.input((1, net.pick(8, 13), net.pick(8, 12), 1))
    x = net.depthwise(x, net.pick(2, 3), same=net.pick(True, False), multiplier=8)
    return net.finish(net.pooling(x, same=False))


def one_channel(seed):
    net = Network(seed)
    x = net.input((1, net.pick(19, 20), net.pick(12, 20), 1))
    return net.finish(net.depthwise(x, net.pick(4, 5), 2, net.pick(True, False), 64))


def project_of(folder, content, passes=True, target="portable"):
    (folder / "net.tflite").write_bytes(content)
    return write_project(folder, target=target, models=[{"file": "net.tflite", "passes": passes}])


def outputs_in_arena(plan, calls):
    """With each step's reference in place of its C, so that no compiler is needed."""
    arena, graph = np.zeros(plan.arena.bytes, np.int8), plan.graph
    at = {t: arena[o : o + t.bytes].reshape(t.shape) for t, o in plan.arena.tensors.items()}
    for state in graph.states:
        at[state.before][:] = state.initial
    for (values,) in calls:
        at[graph.inputs[0]][:] = values
        for node in (step.node for step in plan.steps):
            inputs = [(at[t] if t.values is None else t.values).copy() for t in node.inputs]
            at[node.output][:] = node_output(node, plan.model.layers.get(node), inputs, "double")
        yield [at[output].tolist() for output in graph.outputs]


def outcome(folder, content, passes=True, target="portable"):
    """Whether it equals TFLite Micro, the passes that changed it, and its arena's bytes."""
    (plan,) = plan_library(load_project(project_of(folder, content, passes, target))).models
    calls = random_calls(plan.graph, 5 if plan.graph.states else 1)
    expected = [[each.tolist() for each in outputs] for outputs in micro_outputs(content, calls)]
    names = {change.name for change in plan.graph.changes}
    return list(outputs_in_arena(plan, calls)) == expected, names, plan.arena.bytes


@pytest.mark.parametrize(
    ("make", "name", "count", "target"),
    [
        (wide_in_the_middle, "rows", 8, "portable"),
        (residual, "rows", 4, "cortex-m4"),
        (streaming, "shifting", 12, "portable"),
        (skips, "residual", 4, "cortex-m4"),
        (pooled, "pooled sums", 2, "cortex-m4"),
        (one_channel, "one channel", 2, "cortex-m4"),
    ],
)
def test_random_graphs_with_and_without(tmp_path, monkeypatch, make, name, count, target):
    monkeypatch.setattr(residuals, "_pays", lambda *_: True)
    changed = 0
    for seed in range(count):
        is_exact, names, size = outcome(tmp_path, make(seed), True, target)
        was_exact, none, before = outcome(tmp_path, make(seed), False, target)
        assert (is_exact, was_exact, none) == (True, True, set()), seed
        assert size <= before * (0.7 if "rows" in names else 1.25), seed
        changed += name in names
    assert changed >= count // 2


@pytest.mark.parametrize(
    ("make", "seed", "target"),
    [
        (residual, 0, "cortex-m4"),
        (wide_in_the_middle, 1, "cortex-m55"),
        (streaming, 1, "portable"),
    ],
)
def test_the_c_within_guards(tmp_path, make, seed, target):
    assert outcome(tmp_path, make(seed), True, target)[1] & {"rows", "shifting"}
    assert_conforms(project_of(tmp_path, make(seed), target=target), cases=0)


def growing():
    """The chain's output is larger than its source, and so needs a long lead."""
    net = Network()
    x = net.convolution(net.input((1, 20, 16, 8)), 64, 1)
    return net.finish(net.convolution(net.depthwise(x), 12, 1))


def test_a_chains_output_trails_its_source(tmp_path, monkeypatch):
    is_exact, names, size = outcome(tmp_path, growing())
    assert (is_exact, "rows" in names) == (True, True)
    assert size < 20 * 16 * (8 + 12) + 4 * 16 * 64
    lead = rows._lead
    monkeypatch.setattr(rows, "_lead", lambda *arguments: lead(*arguments) // 2)
    assert not outcome(tmp_path, growing())[0]


def test_a_chain_may_hold_a_node_of_one_input(tmp_path):
    net = Network()
    x = net.convolution(net.input((1, 20, 16, 8)), 64, 1)
    x = net.fresh("HARD_SWISH", [net.fresh("LOGISTIC", [x], encoding=(1 / 256, -128))])
    is_exact, names, _ = outcome(tmp_path, net.finish(net.convolution(net.depthwise(x), 12, 1)))
    assert (is_exact, "rows" in names) == (True, True)


def test_opgen_test_names_the_chain_whose_padding_is_wrong(tmp_path, monkeypatch):
    row_layer = rows.RowLayer
    monkeypatch.setattr(
        rows, "RowLayer", lambda keys, axis, _, band: row_layer(keys, axis, 99, band)
    )
    report = check(project_of(tmp_path, growing()), cases=0)
    assert "the first to differ is node 2 (CONV_2D)" in report.text()


def test_a_state_that_shifts_before_its_last_read_is_caught(tmp_path, monkeypatch):
    net = Network()
    content = net.finish(net.linear(net.streamed(net.input((1, 1, 3, 4))), 8))
    assert outcome(tmp_path, content)[:2] == (True, {"shifting"})

    class Hasty(Graph):
        last_reads = property(lambda g: {g.base(n.output): at for at, n in enumerate(g.nodes)})

    def faulty(graph, operators):
        hasty = Hasty(graph.inputs, graph.nodes, graph.outputs, graph.states)
        return graph.changed(shifting.with_shifted_states(hasty, operators).nodes, ())

    monkeypatch.setattr("opgen.graph.pipeline.LESS_RAM", (faulty,))
    assert not outcome(tmp_path, content)[0]


def test_explain_has_one_line_for_the_calls_of_a_node(tmp_path):
    (plan,) = plan_library(load_project(project_of(tmp_path, growing(), True, "cortex-m4"))).models
    table = explain_model(plan)
    lines = [line for line in table["nodes"] if line["function"] != "memcpy"]
    assert [(line["node"], line["calls"]) for line in lines] == [(0, 20), (1, 20), (2, 20)]
    total = sum(line["estimated_instructions"] for line in table["nodes"])
    assert total == table["whole"]["estimated_instructions"]


def test_rows_of_padding_take_no_flash(tmp_path):
    project = project_of(tmp_path, residual(0), target="cortex-m4")
    (plan,) = plan_library(load_project(project)).models
    assert "memset" in {step.routine for step in plan.steps if not step.function}
    assert not plan.arrays
