"""Whole models against the TFLite Micro interpreter."""

import numpy as np
import pytest

import opgen
from opgen.models.compiling import load_project
from opgen.oracle.models import model_runs
from opgen.plan.library import plan_library
from opgen.testing import assert_conforms

from support.networks import Network, micro_outputs, options, random_calls
from support.strict import strict_compiler


def saved(tmp_path, content, name="net"):
    (tmp_path / f"{name}.tflite").write_bytes(content)
    return tmp_path / f"{name}.tflite"


def assert_equals_micro(tmp_path, content, runs=4):
    kernels = opgen.load(saved(tmp_path, content))
    calls = random_calls(kernels.project.models[0].graph, runs)
    with strict_compiler():
        for inputs, expected in zip(calls, micro_outputs(content, calls), strict=True):
            found = kernels.net(*inputs)
            for ours, theirs in zip(found if expected[1:] else [found], expected, strict=True):
                np.testing.assert_array_equal(ours, theirs, strict=True)
    return kernels


def unit(net, shape):
    return net.value(shape, (1.0, 0))


def test_a_convolution_with_same_padding_and_a_stride(tmp_path):
    net = Network()
    weight = net.per_channel(np.ones((1, 3, 3, 2)), [1], 0)
    settings = options("Conv2D", strideH=2, strideW=2)
    x = net.input((1, 5, 4, 2), (1.0, 0))
    content = net.finish(net.node("CONV_2D", [x, weight], [unit(net, (1, 3, 2, 1))], settings))
    found = opgen.load(saved(tmp_path, content)).net(np.ones(x.shape, np.int8))
    assert found.ravel().tolist() == [12, 8, 18, 12, 12, 8]


def test_a_linear_layer_with_a_scale_for_each_channel(tmp_path):
    net = Network()
    inputs = [net.input((1, 2), (1.0, 0)), net.per_channel([[3, 3], [3, 3]], [1, 0.5], 0), None]
    output = net.node("FULLY_CONNECTED", inputs, [unit(net, (1, 2))], options("FullyConnected"))
    found = opgen.load(saved(tmp_path, net.finish(output))).net(np.int8([[10, 10]]))
    assert found.tolist() == [[60, 30]]


def test_one_scale_of_a_linear_layer_is_multiplied_in_float32(tmp_path):
    net = Network()
    scales = np.float32(0.1), np.float32(0.3)
    weight = net.per_channel([[1]], scales[1:], 0)
    output = net.value((1, 1), (1.0, 0))
    inputs = [net.input((1, 1), (scales[0], 0)), weight]
    net.node("FULLY_CONNECTED", inputs, [output], options("FullyConnected"))
    (layer,) = load_project(saved(tmp_path, net.finish(output))).models[0].layers.values()
    in_float32, in_double = float(scales[0] * scales[1]), float(scales[0]) * float(scales[1])
    assert layer.constants["multiplier"][0] == in_float32 * 2**36 != round(in_double * 2**36)


def test_a_state_keeps_its_value_until_a_reset(tmp_path):
    net = Network()
    x = net.input((1, 4))
    net.initialize(old=(x, [1, 2, 3, 4]))
    old = net.read("old", x)
    net.assign("old", x)
    kernels = assert_equals_micro(tmp_path, net.finish(old))
    model, first = kernels.net, np.int8([[5, 6, 7, 8]])
    for reset in (model.reset, kernels.reset):
        reset()
        assert [model(first).tolist(), model(-first).tolist()] == [[[1, 2, 3, 4]], first.tolist()]


def test_a_strided_slice_keeps_the_axes_that_it_has_no_indices_for(tmp_path):
    net = Network()
    x = net.input((2, 5, 3))
    inputs = [x, *map(net.constant, ([1, 4], [2, 0], [1, -2]))]
    settings = options("StridedSlice", shrinkAxisMask=1)
    content = net.finish(net.node("STRIDED_SLICE", inputs, [net.like(x, (2, 3))], settings))
    values = np.arange(30, dtype=np.int8).reshape(x.shape)
    assert opgen.load(saved(tmp_path, content)).net(values).tolist() == values[1, 4:0:-2].tolist()


def test_states_that_swap_and_one_that_nothing_initializes(tmp_path):
    net = Network(1)
    x = net.input((1, 6), (0.05, -27))
    net.initialize(a=(x, range(6)), b=(x, [9] * 6))
    a, b, c = (net.read(name, x) for name in "abc")
    net.assign("a", b)
    net.assign("b", a)
    net.assign("c", x)
    again = net.read("c", x)
    assert_equals_micro(tmp_path, net.finish(net.linear(a, 3), b, c, net.linear(again, 2)))


def test_a_shape_is_folded_and_a_view_has_no_code(tmp_path):
    net = Network()
    x = net.input((1, 2, 3, 1))
    shape = net.node("SHAPE", [x], [net.value([4], None, "int32")], options("Shape", outType=2))
    kernels = assert_equals_micro(tmp_path, net.finish(net.reshape(x, (3, 2)), shape))
    assert not kernels.project.models[0].layers


def test_a_node_of_constants_is_folded_and_one_that_nothing_reads_is_dropped(tmp_path):
    net = Network()
    x = net.input((1, 4))
    net.linear(x, 7)
    fixed = net.linear(net.constant([[1, -2, 3]], (0.5, 0), "int8"), 5)
    kernels = assert_equals_micro(tmp_path, net.finish(net.linear(x, 2), fixed))
    assert len(kernels.project.models[0].layers) == 1


def test_an_elementwise_node_overwrites_only_what_nothing_reads_later(tmp_path):
    net = Network()
    x = net.input((1, 4, 4, 4))
    total = net.fresh("ADD", [net.fresh("RELU", [x]), x], options("Add"))
    (model,) = assert_equals_micro(tmp_path, net.finish(total)).project.models
    assert [node.in_place for node in model.graph.nodes] == [False, True]


def test_a_cheap_node_does_not_enlarge_the_arena_with_its_scratch(tmp_path):
    """Packing its input would take twice that input's bytes."""
    net = Network()
    y = net.depthwise(net.input((1, 16, 16, 1)), kernel=5, multiplier=8)
    path = saved(tmp_path, net.finish(net.linear(y, 2)))
    (plan,) = plan_library(load_project(path, "cortex-m4")).models
    assert plan.arena.bytes <= 16 * 16 * (1 + 8)
    assert_conforms(path, target="cortex-m4", cases=0)


def test_the_references_of_random_graphs(tmp_path):
    """No compiler is needed, so it takes many."""
    for seed in range(100, 160):
        content = Network(seed).at_random(8)
        (model,) = load_project(saved(tmp_path, content)).models
        calls = random_calls(model.graph, 4)
        runs = model_runs(model, calls, "double")
        for values, expected in zip(runs, micro_outputs(content, calls), strict=True):
            for tensor, theirs in zip(model.graph.outputs, expected, strict=True):
                np.testing.assert_array_equal(values[tensor], theirs, f"seed {seed}", strict=True)


@pytest.mark.parametrize(
    ("seed", "target"), list(enumerate(["cortex-m4", "cortex-m55", "cortex-m0", "rv32imc"]))
)
def test_random_graphs(tmp_path, seed, target):
    content = Network(seed).at_random(12)
    assert_equals_micro(tmp_path, content)
    assert_conforms(saved(tmp_path, content), target=target, cases=0)
