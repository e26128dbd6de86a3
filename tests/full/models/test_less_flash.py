"""The forms in which a model's layers keep their constants and their code short."""

import numpy as np
import pytest

from opgen.emit.render import render_library
from opgen.models.compiling import load_project
from opgen.plan.families.convolution import ConvolutionFunction
from opgen.plan.families.depthwise import DepthwiseFunction
from opgen.plan.library import plan_library
from opgen.plan.loops import Call, Repeat, repeats
from opgen.schedules.product.dsp.packed import Packed
from opgen.testing import assert_conforms

from support.lean_networks import ReluNetwork, every_lean_form, narrow_linear
from support.networks import Network, options
from support.projects import write_project


def planned(tmp_path, content, **settings):
    (tmp_path / "net.tflite").write_bytes(content)
    models = [{"file": "net.tflite", "passes": False}]
    project = write_project(tmp_path, models=models, **{"target": "cortex-m4", **settings})
    return project, plan_library(load_project(project)).models[0]


def assert_exact(project):
    """On the board, and as the plain C that stands in for its assembly."""
    for sanitize in False, True:
        assert_conforms(project, cases=0, sanitize=sanitize)


def depthwise_layers(net, count):
    outputs = []
    for _ in range(count):
        channels, copies = net.pick((1, 8), (2, 6), (8, 1), (5, 1), (17, 1), (20, 1))
        x = net.input((net.pick(1, 1, 2), net.pick(5, 6, 9), net.pick(5, 8, 13), channels))
        window = net.pick(1, 2, 3, 3, 5), net.pick(1, 1, 2), net.pick(True, True, False)
        outputs.append(net.depthwise(x, *window, copies))
    return net.finish(*outputs)


@pytest.mark.parametrize("seed", range(2))
def test_compact_depthwise_tiles(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(DepthwiseFunction, "forms", ("compact",))
    project, plan = planned(tmp_path, depthwise_layers(ReluNetwork(seed), 5))
    assert all(function.code.pivot for function in plan.functions)
    assert_exact(project)


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55", "cortex-m0"])
def test_depthwise_layers_of_any_shape_share_their_code(tmp_path, target):
    content = depthwise_layers(Network(1), 6)
    project, plan = planned(tmp_path, content, target=target, optimize="size")
    assert any(shared.code.is_general for shared in plan.shared_code)
    assert_conforms(project, cases=0)


@pytest.mark.parametrize(("form", "network"), [("size", Network), ("compact", ReluNetwork)])
def test_a_channel_of_a_product_takes_two_words(tmp_path, monkeypatch, form, network):
    monkeypatch.setattr(ConvolutionFunction, "forms", (form,))
    net = network(4)
    net.pick = lambda *choices: choices[-1]
    x = net.convolution(net.convolution(net.input((1, 4, 5, 4)), 24), 7, kernel=1)
    project, plan = planned(tmp_path, net.finish(x))
    for function in plan.functions:
        weight = function.layer.constants["weight"]
        assert function.arrays(function.code)["table"].nbytes <= weight.size + 8 * len(weight) + 8
    assert_exact(project)


@pytest.mark.parametrize(("depth", "per_channel"), [(333, False), (2500, True)])
def test_weights_of_few_bits_are_packed(tmp_path, monkeypatch, depth, per_channel):
    monkeypatch.setattr(Packed, "is_quick", True)
    net = Network(depth)
    x = narrow_linear(net, net.input((1, depth)), net.rng.uniform(0, 6, 96), per_channel)
    content = net.finish(x, narrow_linear(net, net.input((1, 640)), [0, 60, 1, 9, 30]))
    project, plan = planned(tmp_path, content, optimize="size")
    (shared,) = plan.shared_code
    assert (shared.code.tile.name, len(shared.layers)) == ("dsp_packed", 2)
    assert shared.code.tile.is_deep == (depth > 1000)
    assert plan.totals["flash"] < 0.8 * 96 * depth + 5000
    assert_exact(project)
    assert "packed" not in {function.form for function in planned(tmp_path, content)[1].functions}


def uniform_linear(depth, weight, bias):
    """Its channels are alike, so the inputs that drive one to its end drive a whole column."""
    net, scale = Network(), [1 / depth]
    inputs = [
        net.input((1, depth), (1.0, 0)),
        net.per_channel(np.full((8, depth), weight), scale, 0),
        net.per_channel([bias] * 8, scale, 0, "int32"),
    ]
    output = net.value((1, 8), (max(4.0, bias / depth / 100), 0))
    return net.finish(net.node("FULLY_CONNECTED", inputs, [output], options("FullyConnected")))


@pytest.fixture
def packed_if_possible(monkeypatch):
    monkeypatch.setattr(Packed, "is_quick", True)
    monkeypatch.setattr(ConvolutionFunction, "forms", ("packed",))


def test_a_fault_in_the_bound_of_a_packed_column_is_caught(
    tmp_path, monkeypatch, packed_if_possible
):
    project, plan = planned(tmp_path, uniform_linear(1024, -8, 0), optimize="size")
    assert plan.functions[0].code.tile.is_deep
    assert_conforms(project, cases=0)
    monkeypatch.setattr(Packed, "may_overflow", False)
    with pytest.raises(AssertionError, match="do not conform"):
        assert_conforms(project, cases=0)


@pytest.mark.parametrize(("bias", "tile"), [(2**25 - 1, "dsp_packed"), (2**25, "dsp")])
def test_a_packed_start_needs_room_for_its_count(tmp_path, packed_if_possible, bias, tile):
    project, plan = planned(tmp_path, uniform_linear(4096, 1, bias), optimize="size")
    assert plan.functions[0].code.tile.name == tile
    assert_conforms(project, cases=0)


@pytest.mark.parametrize(("length", "shared"), [(2**16 - 1, 2), (2**16, 0)])
def test_only_sizes_of_16_bits_share_code_for_any_shape(tmp_path, monkeypatch, length, shared):
    for family in ConvolutionFunction, DepthwiseFunction:
        monkeypatch.setattr(family, "forms", ("size",))
    net = Network(1)
    inputs = net.input((1, 1, length, 2)), net.input((1, 5, 5, 2))
    content = net.finish(*(net.convolution(net.depthwise(x), 2, 1) for x in inputs))
    assert len(planned(tmp_path, content, optimize="size")[1].shared_code) == shared


@pytest.mark.parametrize(
    ("optimize", "compiler", "flags"),
    [("speed", "gcc", "-O0"), ("size", "clang", "-O2 -ffixed-r9 -fno-omit-frame-pointer")],
)
def test_every_form_builds_with_a_firmwares_flags(tmp_path, optimize, compiler, flags):
    (tmp_path / "net.tflite").write_bytes(every_lean_form(optimize))
    keys = {"target": "cortex-m4", "optimize": optimize, "models": [{"file": "net.tflite"}]}
    project = write_project(tmp_path, **keys)
    code = "".join(render_library(plan_library(load_project(project))).values())
    marks = ["odd_pair", "; mla r"] if optimize == "speed" else ["turn * ", "*params", "fields4"]
    assert [mark for mark in marks if mark not in code] == []
    assert_conforms(project, cases=0, compiler=compiler, cflags=flags)


def test_steps_that_repeat_are_a_loop():
    rows = [Call(kind, (8 * row, 100)) for row in range(4) for kind in "ab"]
    calls = [Call("first", (0,)), *rows, Call("a", (33, 100))]
    assert [*repeats(calls)] == [
        Repeat(0, 1, ((0,),)),
        Repeat(1, 4, ((8, 0), (8, 0))),
        Repeat(9, 1, ((0, 0),)),
    ]
