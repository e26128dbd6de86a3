"""The Cortex-M backend's convolutions across channels, and its linear layers."""

import numpy as np
import pytest

import opgen

from support.models import Import, assert_equal, random_tensor
from support.pte_models import CHANNELS_LAST, Program

X = random_tensor([2, 4, 5, 4], "int8")
BIAS = np.array([-900, 0, 4000, 17], np.int32)
SCALES = np.full(4, 1_500_000_000, np.int32), np.array([-8, -9, -7, -8], np.int32)
RANGE = {"activation_min": -100, "activation_max": 120}


def convolution(weight, suffix=""):
    net = Program()
    sizes = [X.shape, (2, 4, 3, 2)]
    if suffix:
        sizes = [[each[axis] for axis in CHANNELS_LAST] for each in sizes]
    order = None if suffix else CHANNELS_LAST
    x, y = net.input(sizes[0], order=order), net.tensor(sizes[1], order=order)
    arguments = weight, BIAS, [2, 1], [1, 0], [1, 2], 27, -9, *SCALES, -100, 120, net.tensor([0])
    return net.finish(net.call(f"quantized_conv2d{suffix}", x, *arguments, y))


@pytest.mark.parametrize(("suffix", "depth"), [("", 4), ("_nhwc", 2), ("", 1)])
def test_a_convolution(tmp_path, suffix, depth):
    weight = random_tensor([4, 3, 2, depth], "int8")
    done = Import(tmp_path, ".pte", convolution(weight, suffix), "--strict")
    assert done.messages == ""
    assert done.layers[0]["name"] == "convolution1"
    window = [2, 1], [1, 0], [1, 2]
    expected = opgen.reference.quantized_conv2d(X, weight, BIAS, *SCALES, *window, -27, -9, **RANGE)
    assert_equal(done.run(X)[0], expected)


@pytest.mark.parametrize("depth", [1, 4])
def test_for_a_runtime_it_reads_the_programs_arrays(tmp_path, depth):
    content = convolution(random_tensor([4, 3, 2, depth], "int8"))
    (layer,) = Import(tmp_path, ".pte", content, "--runtime", "cmsis_nn").layers
    assert (layer["kernel_size"], layer.get("groups", 1)) == ([3, 2], 4 // depth)
    assert "constants" not in layer


@pytest.mark.parametrize("for_helium", [False, True])
def test_a_linear_layer(tmp_path, for_helium):
    net, weight, x = Program(), random_tensor([4, 20], "int8"), X.reshape(8, 20)
    kernel_sum = BIAS + 27 * weight.sum(1, np.int32)[None]
    offsets = (None, kernel_sum) if for_helium else (BIAS, None)
    arguments = weight, *offsets, 27, 0, -9, [1_500_000_000], [-8], 120, -100
    y = net.call("quantized_linear", net.input([2, 4, 20]), *arguments, net.tensor([2, 4, 4]))
    done = Import(tmp_path, ".pte", net.finish(y), "--only", "linear")
    scales = SCALES[0], np.full(4, -8, np.int32)
    expected = opgen.reference.quantized_linear(x, weight, BIAS, *scales, -27, -9, **RANGE)
    assert_equal(done.run(x)[0], expected)
