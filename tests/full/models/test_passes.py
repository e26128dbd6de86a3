"""The passes that save work, against the TFLite Micro interpreter."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import opgen
from opgen.cli import main
from opgen.cli.model_tables import explain_model
from opgen.graph import chains, dead_channels, one_channel, padding, pooled_sums, ranges, residuals
from opgen.graph.graph import Residual
from opgen.models.compiling import load_project
from opgen.oracle.models import model_runs
from opgen.plan.library import plan_library
from opgen.testing import assert_conforms

from support.boards import boot_with_flags
from support.networks import Network, micro_outputs, options, random_calls
from support.wasteful_networks import WastefulNetwork

UNIT = 1.0, 0
M4 = "target: cortex-m4"


def project_of(tmp_path, content, passes=True, settings=""):
    (tmp_path / "net.tflite").write_bytes(content)
    models = f"models: [{{file: net.tflite, passes: {passes}}}]"
    (tmp_path / "opgen.yaml").write_text(f"{settings}\n{models}")
    return tmp_path / "opgen.yaml"


def checked(tmp_path, content, calls=None, passes=True, settings=""):
    """Runs the graph that the passes leave, with no help from the file's own."""
    (model,) = load_project(project_of(tmp_path, content, passes, settings)).models
    alone = replace(model, stored=None, graph=replace(model.graph, excerpts={}))
    calls = calls or random_calls(model.graph, 3)
    runs = model_runs(alone, calls, "double")
    for values, expected in zip(runs, micro_outputs(content, calls), strict=True):
        for tensor, theirs in zip(model.graph.outputs, expected, strict=True):
            np.testing.assert_array_equal(values[tensor], theirs, strict=True)
    return model.graph


def convolution(net, x, weight, bias, scale=1.0, same=True):
    weight = np.array(weight)
    fields, shape = net.window(x, weight.shape[1], 1, same)
    inputs = [x, net.per_channel(weight, [scale], 0), net.per_channel(bias, [scale], 0, "int32")]
    output = net.value((*shape, len(bias)), UNIT)
    return net.node("CONV_2D", inputs, [output], options("Conv2D", **fields))


def four_of_twelve(net, constant=9):
    """Only the first four channels vary."""
    weight = np.zeros((12, 1, 1, 2))
    weight[:4, 0, 0] = [[1, 0], [0, 1], [1, 1], [-1, 1]]
    bias = [0] * 4 + [constant] * 8
    return convolution(net, net.input((1, 4, 4, 2), UNIT), weight, bias)


def summed(net, x, same):
    return convolution(net, x, np.ones((2, 3, 3, x.shape[3])), [0, 5], 1 / 16, same)


def padded_sums(net, value):
    x, pads = net.input((1, 4, 4, 2), UNIT), net.constant([[0, 0], [2, 0], [0, 1], [0, 0]])
    inputs = [x, pads, net.constant([value], UNIT, "int8")]
    return summed(net, net.node("PADV2", inputs, [net.like(x, (1, 6, 5, 2))]), same=True)


def every_pair(net, scale):
    """A layer of two inputs, and the one call that has all their values."""
    x = net.input((1, 256, 256, 2), UNIT)
    calls = [[(np.indices((256, 256)).T[None] - 128).astype(np.int8, order="C")]]
    return convolution(net, x, [[[[3, 1]]], [[[-7, 2]]]], [4000, -3900], scale), calls


def channels(graph):
    return [node.output.shape[-1] for node in graph.nodes]


def test_random_graphs(tmp_path, monkeypatch):
    """With single channels, more of them go."""
    monkeypatch.setattr(dead_channels, "_CHANNELS_TOGETHER", 1)
    graphs = (checked(tmp_path, WastefulNetwork(seed).at_random(8)) for seed in range(50))
    counts = Counter(change.name for graph in graphs for change in graph.changes)
    assert min(counts[name] for name in ("dead channels", "padding", "chains")) >= 10


@pytest.mark.parametrize("passes", [True, False])
def test_a_random_graph_with_guards_round_its_arena(tmp_path, passes):
    content = WastefulNetwork(122).at_random(8)
    names = {change.name for change in checked(tmp_path, content, passes=passes).changes}
    assert names >= {"dead channels", "padding", "chains"} if passes else not names
    assert_conforms(tmp_path / "opgen.yaml", target="cortex-m4", cases=0)


@pytest.mark.parametrize(("constant", "same", "kept"), [(9, False, 4), (9, True, 12), (0, True, 4)])
def test_a_constant_channel_stays_where_padding_can_tell(tmp_path, constant, same, kept):
    net = Network()
    content = net.finish(summed(net, four_of_twelve(net, constant), same))
    assert channels(checked(tmp_path, content)) == [kept, 2]


def test_channels_go_through_every_kind_of_node(tmp_path):
    net = Network(3)
    first = four_of_twelve(net)
    x = net.fresh("ADD", [net.fresh("HARD_SWISH", [first], encoding=UNIT), first], None, (2.0, 0))
    slopes = net.constant(range(-6, 6), (0.25, 0), "int8")
    x = net.fresh("MUL", [net.depthwise(x, 2, same=False), slopes], options("Mul"))
    x = net.pooling(net.pooling(x, stride=1), "AVERAGE_POOL_2D")
    outputs = net.linear(net.reshape(x, (1, 48)), 3), net.linear(net.mean(x), 5)
    assert channels(checked(tmp_path, net.finish(*outputs))) == [*[4] * 7, 16, 3, 4, 5]


def test_channels_that_nothing_reads_go_in_fours(tmp_path):
    net = Network()
    x = convolution(net, net.input((1, 2, 2, 2), UNIT), np.ones((12, 1, 1, 2)), range(12))
    content = net.finish(convolution(net, x, [[[[0, 1] * 5 + [0, 0]]]], [0], 0.2))
    assert channels(checked(tmp_path, content)) == [8, 1]


@pytest.mark.parametrize(("bias", "kept"), [(-381, 8), (-382, 4)])
def test_a_channel_that_only_one_input_changes_stays(tmp_path, bias, kept):
    net = Network()
    x = convolution(net, net.input((1, 1, 1, 2), UNIT), np.ones((8, 1, 1, 2)), [bias] * 8)
    content = net.finish(convolution(net, x, np.ones((1, 1, 1, 8)), [1024]))
    assert channels(checked(tmp_path, content, [[np.full((1, 1, 1, 2), 127, np.int8)]]))[0] == kept


@pytest.mark.parametrize(("value", "nodes"), [(0, 1), (1, 2)])
def test_only_the_zero_point_is_a_convolutions_padding(tmp_path, value, nodes):
    net = Network()
    assert len(checked(tmp_path, net.finish(padded_sums(net, value))).nodes) == nodes


@pytest.mark.parametrize(
    ("kind", "zero_point", "nodes"), [("MAX", -128, 1), ("MAX", 0, 2), ("AVERAGE", -128, 2)]
)
def test_only_the_least_value_is_a_max_pools_padding(tmp_path, kind, zero_point, nodes):
    net = Network()
    x = net.padded(net.input((1, 4, 4, 2), (1.0, zero_point)))
    content = net.finish(net.pooling(x, f"{kind}_POOL_2D", 3, 1, same=False))
    assert len(checked(tmp_path, content).nodes) == nodes


def test_layers_that_share_their_weights_stay_alike(tmp_path):
    net = Network()
    padded = summed(net, net.padded(net.input((1, 4, 4, 2), UNIT)), same=False)
    content = net.finish(padded, summed(net, net.input((1, 5, 7, 2), UNIT), same=False))
    _, first, second = checked(tmp_path, content).nodes
    assert first.fingerprint == second.fingerprint


@pytest.mark.parametrize(
    ("scale", "kind", "other", "encoding", "nodes"),
    [
        (0.017, "RELU", None, (1.0, -20), 1),
        (0.017, "QUANTIZE", None, (1.3, 0), 2),
        (1 / 8, "QUANTIZE", None, (3.0, 5), 1),
        (1 / 16, "ADD", [0, 0], (1.0, 7), 1),
        (1.0, "ADD", [11, -30], UNIT, 1),
        (0.017, "ADD", [11, -30], UNIT, 2),
        (0.017, "MUL", [1, -1], UNIT, 2),
    ],
)
def test_a_layer_takes_a_node_only_if_all_steps_agree(
    tmp_path, scale, kind, other, encoding, nodes
):
    net = Network()
    x, calls = every_pair(net, scale)
    inputs = [x, net.constant(other, UNIT, "int8")] if other else [x]
    content = net.finish(net.fresh(kind, inputs, other and options(kind.title()), encoding))
    assert len(checked(tmp_path, content, calls).nodes) == nodes


def test_a_chain_is_one_table_up_to_a_tensor_that_is_read_again(tmp_path):
    net = Network()
    x = net.fresh("HARD_SWISH", [net.fresh("QUANTIZE", [net.input((1, 256))])])
    y = net.fresh("ADD", [net.fresh("RELU", [x]), net.constant([5], UNIT, "int8")], None, UNIT)
    graph = checked(tmp_path, net.finish(x, y), [[np.arange(-128, 128, dtype=np.int8)[None]]])
    assert [node.op for node in graph.nodes] == ["look_up"] * 2


def test_a_clamp_is_part_of_a_sum_and_an_idle_node_has_no_code(tmp_path):
    net = Network()
    x = net.fresh("QUANTIZE", [net.input((1, 64), UNIT)], encoding=UNIT)
    total = net.fresh("ADD", [x, net.input((1, 64), UNIT)], None, UNIT)
    graph = checked(tmp_path, net.finish(net.fresh("RELU6", [total], encoding=UNIT)))
    assert [node.op for node in graph.nodes] == ["view", "quantized_add"]


def without_proof(sums, table):
    return replace(sums, requantization=chains._guessed(sums.requantization, table.T))


@pytest.mark.parametrize(
    ("fault", "build"),
    [
        (
            (ranges, "is_padded", lambda geometry: np.zeros(1, bool)),
            lambda net: summed(net, four_of_twelve(net), same=True),
        ),
        ((padding, "_ignored_value", lambda *_: 40), lambda net: padded_sums(net, 40)),
        (
            (chains, "_followed_by", without_proof),
            lambda net: net.fresh("QUANTIZE", [padded_sums(net, 0)], encoding=(1.3, 0)),
        ),
    ],
)
def test_a_fault_in_a_proof_is_caught_at_its_node(tmp_path, monkeypatch, fault, build):
    monkeypatch.setattr(*fault)
    net = Network()
    with pytest.raises(AssertionError, match=r"the first to differ is node 1 \(CONV_2D\)"):
        assert_conforms(project_of(tmp_path, net.finish(build(net))), cases=0)


def pooled_branches(seed, count):
    """Depthwise layers, each with a max pool that mostly has its windows side by side."""
    net, outputs = Network(seed), []
    for _ in range(count):
        channels, copies = net.pick((1, 8), (1, 5), (2, 3), (8, 1), (3, 1))
        x = net.input((net.pick(1, 1, 2), net.pick(8, 9, 13), net.pick(8, 11, 14), channels))
        x = net.depthwise(x, net.pick(1, 2, 3), net.pick(1, 1, 2), net.pick(True, False), copies)
        run = net.pick(2, 2, 3)
        pool = net.pooling(x, kernel=run, stride=net.pick(run, run, 2), same=net.pick(True, False))
        outputs.append(pool)
    return net.finish(*outputs)


def pooled_count(graph):
    return sum(change.name == "pooled sums" for change in graph.changes)


@pytest.mark.parametrize(
    ("seed", "target"), [(0, "cortex-m4"), (1, "cortex-m55"), (2, "cortex-m0")]
)
def test_random_layers_pool_their_sums(tmp_path, seed, target):
    graph = checked(tmp_path, pooled_branches(seed, 5), settings=f"target: {target}")
    assert pooled_count(graph) >= 2
    assert_conforms(tmp_path / "opgen.yaml", cases=0)


def pooled_column(clamp):
    net = Network(1)
    x = net.depthwise(net.input((1, 24, 1, 1)), multiplier=8)
    fields = {"filterHeight": 2, "filterWidth": 1, "strideH": 2, "strideW": 1}
    pool = options("Pool2D", **fields, padding=1, fusedActivationFunction=clamp)
    x = net.node("MAX_POOL_2D", [x], [net.like(x, (1, 12, 1, 8))], pool)
    return net.finish(net.linear(x, 4))


@pytest.mark.parametrize(
    ("passes", "settings", "clamp", "pooled", "pools"),
    [
        (True, M4, 0, 1, 0),
        (True, M4, 3, 1, 1),
        (False, M4, 0, 0, 1),
        (True, f"{M4}\noptimize: size", 0, 0, 1),
        (True, f"{M4}\nflash_budget: 0", 0, 0, 1),
        (True, f"{M4}\nflash_budget: 9000", 0, 1, 0),
    ],
)
def test_a_pool_goes_if_nothing_is_left_of_it(tmp_path, passes, settings, clamp, pooled, pools):
    graph = checked(tmp_path, pooled_column(clamp), passes=passes, settings=settings)
    assert (pooled_count(graph), sum("pool" in n.op for n in graph.nodes)) == (pooled, pools)


def test_explain_gives_the_form_of_pooled_sums(tmp_path):
    project = project_of(tmp_path, pooled_column(0), settings=M4)
    (plan,) = plan_library(load_project(project)).models
    assert explain_model(plan)["nodes"][0]["form"] == "speed"


def test_pooled_sums_count_against_the_budget(tmp_path):
    def flash(budget):
        settings = f"{M4}\nflash_budget: {budget}"
        project = load_project(project_of(tmp_path, pooled_branches(0, 2), settings=settings))
        return plan_library(project).models[0].totals["flash"]

    smallest = flash(0)
    assert all(smallest < flash(budget) <= smallest + budget for budget in (2000, 4000))


def filters(copies):
    net = Network(2)
    return net.finish(net.depthwise(net.input((1, 20, 20, 1)), 4, 2, multiplier=copies))


@pytest.mark.parametrize(("copies", "op"), [(64, "conv2d"), (1, "depthwise_conv2d")])
def test_many_filters_of_one_channel_are_a_product(tmp_path, copies, op):
    graph = checked(tmp_path, filters(copies), settings=M4)
    assert [node.op for node in graph.nodes] == [f"quantized_{op}"]
    assert_conforms(tmp_path / "opgen.yaml", cases=0)


def test_a_fault_in_one_channel_is_caught(tmp_path, monkeypatch):
    def transposed(node):
        product = right(node)
        weight = product.constants["weight"].swapaxes(1, 2).copy()
        return replace(product, constants={**product.constants, "weight": weight})

    right = one_channel._product
    monkeypatch.setattr(one_channel, "_product", transposed)
    with pytest.raises(AssertionError, match="the first to differ is node 0"):
        assert_conforms(project_of(tmp_path, filters(64), settings=M4), cases=0)


def test_a_fault_in_pooled_sums_is_caught(tmp_path, monkeypatch):
    """A window and a stride that differ give as many outputs here, but not the same."""
    net = Network(1)
    x = net.depthwise(net.input((1, 5, 5, 1)), multiplier=8)
    content = net.finish(net.pooling(x, kernel=2, stride=3, same=False))
    assert not pooled_count(checked(tmp_path, content, settings=M4))
    monkeypatch.setattr(pooled_sums, "_is_in_runs", lambda axis: True)
    with pytest.raises(AssertionError, match=r"the first to differ is node 1 \(MAX_POOL_2D\)"):
        assert_conforms(tmp_path / "opgen.yaml", cases=0)


def residual_blocks(net, count, spent=True):
    """Each adds a convolution's result and a tensor that it does not read, in either order."""
    outputs = []
    for _ in range(count):
        x = net.input((net.pick(1, 1, 2), net.pick(1, 4, 7), net.pick(5, 8), net.pick(3, 8)))
        channels = net.pick(5, 8, 16)
        other = net.convolution(x, channels, 1)
        terms = [net.convolution(net.depthwise(other), channels, net.pick(1, 3)), other]
        kind = net.pick("Add", "Add", "Sub")
        outputs.append(net.fresh(kind.upper(), terms[:: net.pick(1, -1)], options(kind)))
        outputs += [] if spent else [net.mean(other)]
    return net.finish(*outputs)


def residual_count(graph):
    return sum(change.name == "residual" for change in graph.changes)


@pytest.fixture
def any_gain_pays(monkeypatch):
    monkeypatch.setattr(residuals, "_pays", lambda *_: True)


@pytest.mark.parametrize(("seed", "sanitize"), [(2, False), (3, True)])
def test_random_convolutions_add_their_residuals(tmp_path, any_gain_pays, seed, sanitize):
    assert residual_count(checked(tmp_path, residual_blocks(Network(seed), 4), settings=M4)) >= 2
    assert_conforms(tmp_path / "opgen.yaml", cases=0, sanitize=sanitize)


@pytest.mark.parametrize(
    ("settings", "spent", "count"),
    [
        (M4, True, 1),
        (M4, False, 0),
        (f"{M4}\noptimize: size", True, 0),
        (f"{M4}\nflash_budget: 0", True, 0),
        ("target: cortex-m55", True, 0),
    ],
)
def test_where_a_residual_is_added(tmp_path, any_gain_pays, settings, spent, count):
    content = residual_blocks(Network(2), 1, spent)
    assert residual_count(checked(tmp_path, content, settings=settings)) == count


@pytest.mark.parametrize("name", ["residual", "pooled sums"])
def test_the_self_test_knows_what_a_pass_added_to_a_layer(tmp_path, any_gain_pays, name):
    content = residual_blocks(Network(2), 1) if name == "residual" else pooled_column(0)
    graph = checked(tmp_path, content, settings=f"{M4}\nself_test: true")
    assert name in {change.name for change in graph.changes}
    opgen.generate(tmp_path / "opgen.yaml", tmp_path / "generated")
    boot_with_flags(tmp_path)


def test_a_fault_in_residuals_is_caught(tmp_path, any_gain_pays, monkeypatch):
    monkeypatch.setattr(residuals, "_is_spent", lambda *_: True)
    project = project_of(tmp_path, residual_blocks(Network(2), 1, spent=False), settings=M4)
    with pytest.raises(AssertionError, match="output 1"):
        assert_conforms(project, cases=0)


def difference(layer_clamp=0, sum_clamp=0):
    """Of two layers, the later of which is taken away. A clamp of 1 is a ReLU."""
    net = Network(1)
    net.encoding = lambda: (net.rng.uniform(0.02, 0.08), 0)
    x = net.input((1, 4, 5, 8))
    terms = [net.convolution(x, 8, 1), net.convolution(x, 8, 1)]
    net.graph.operators[-1].builtinOptions.fusedActivationFunction = layer_clamp
    return net.finish(net.fresh("SUB", terms, options("Sub", fusedActivationFunction=sum_clamp)))


@pytest.mark.parametrize(("clamps", "count"), [((0, 0), 1), ((1, 0), 0), ((0, 1), 0)])
def test_a_clamp_keeps_a_residual_apart(tmp_path, any_gain_pays, clamps, count):
    assert residual_count(checked(tmp_path, difference(*clamps), settings=M4)) == count


def test_a_residual_with_its_operands_swapped_is_caught(tmp_path, any_gain_pays, monkeypatch):
    monkeypatch.setattr(residuals, "Residual", lambda node, position: Residual(node, 1 - position))
    with pytest.raises(AssertionError, match=r"the first to differ is node 1 \(CONV_2D\)"):
        assert_conforms(project_of(tmp_path, difference(), settings=M4), cases=0)


def test_explain_names_each_change(tmp_path):
    net = Network()
    path = str(project_of(tmp_path, net.finish(summed(net, four_of_twelve(net), same=False))))
    assert "keeps 4 of 12 channels" in CliRunner().invoke(main, ["explain", path]).output
    (model,) = json.loads(CliRunner().invoke(main, ["explain", path, "--json"]).output)["models"]
    assert [(row["pass"], row["node"]) for row in model["passes"]] == [("dead channels", 0)]
