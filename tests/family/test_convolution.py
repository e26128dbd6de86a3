"""What convolutions and linear layers accept, and the results that others got wrong."""

import numpy as np
import pytest

import opgen
from opgen import reference

from support.constants import constants_file
from support.projects import library_of, run_cli, write_project

ONE, HALF = (2**30, 1), (2**30, 0)
LAYER = {"name": "a", "op": "quantized_conv2d", "dtype": "int8", "shape": [1, 4, 5, 5]}
WEIGHT = np.ones((6, 3, 3, 2), np.int8)
CONSTANTS = {"weight": WEIGHT, "multiplier": np.array(2**30), "shift": np.array(-3)}


def scales(*pairs):
    return tuple(np.int32(column) for column in zip(*pairs, strict=True))


@pytest.fixture(scope="module", params=["reference", "compiled"])
def operators(request):
    return reference if request.param == "reference" else opgen.load()


def test_same_padding_with_a_stride(operators):
    x, weight = np.ones((1, 2, 5, 4), np.int8), np.ones((1, 3, 3, 2), np.int8)
    y = operators.quantized_conv2d(x, weight, None, *scales(ONE), stride=2, padding="same")
    assert y.ravel().tolist() == [12, 8, 18, 12, 12, 8]


def test_a_linear_layer_scales_each_channel(operators):
    x, weight = np.int8([[10, 20, 30]]), np.ones((2, 3), np.int8)
    assert operators.quantized_linear(x, weight, None, *scales(ONE, HALF)).tolist() == [[60, 30]]


def test_a_group_reads_only_its_channels(operators):
    x, weight = np.int8([1, 2, 30, 40]).reshape(1, 4, 1), np.int8([[[1, 1]], [[1, -1]]])
    y = operators.quantized_conv1d(x, weight, np.int32([100, 0]), *scales(ONE, ONE))
    assert y.ravel().tolist() == [103, -10]


def test_a_dead_channel_may_pass_32_bits(operators):
    x, weight, bias = np.int8([[-128]]), np.int8([[127]]), np.int32([-(2**31) + 1])
    y = operators.quantized_linear(x, weight, bias, *scales((1441151881, -26)))
    assert y.tolist() == [[-21]]


def test_a_layer_without_constants_takes_the_callers(tmp_path):
    layer = LAYER | {"out_channels": 6, "kernel_size": 3, "groups": 2}
    project = write_project(tmp_path, layers=[layer])
    x = np.arange(100, dtype=np.int8).reshape(LAYER["shape"])
    arrays = (x, WEIGHT, None, *scales(*[(2**30, -3)] * 6))
    expected = reference.quantized_conv2d(*arrays, input_zero_point=3, activation_max=50)
    assert np.array_equal(opgen.load(project).a(*arrays, 3, activation_max=50), expected)
    (function,) = library_of(tmp_path, layers=[layer]).functions
    assert ", ".join(map(str, function.parameters)) == (
        "const int8_t *input, const int8_t *weight, const int32_t *bias, "
        "const int32_t *multiplier, const int32_t *shift, int32_t input_zero_point, "
        "int32_t output_zero_point, int8_t activation_min, int8_t activation_max, int8_t *output"
    )


def test_one_scale_for_all_channels(tmp_path, operators):
    x, weight = np.full((1, 2), 30, np.int8), np.int8([[1, 1], [1, 2]])
    assert operators.quantized_linear(x, weight, None, *scales(HALF)).tolist() == [[30, 45]]
    layer = {"op": "quantized_linear", "shape": [1, 2], "out_channels": 2, "per_tensor": True}
    layers = opgen.load(write_project(tmp_path, layers=[LAYER | layer]))
    assert layers.a(x, weight, None, *scales(HALF)).tolist() == [[30, 45]]
    with pytest.raises(opgen.ArgumentError, match=r"multiplier must have shape \(1,\)"):
        layers.a(x, weight, None, *scales(HALF, HALF))


def test_a_depthwise_layer_on_the_callers_arrays(tmp_path):
    layer = {"op": "quantized_depthwise_conv1d", "shape": [1, 1, 3]}
    project = write_project(
        tmp_path, layers=[LAYER | layer | {"kernel_size": 2, "depth_multiplier": 2}]
    )
    x, weight = np.int8([[[2, 3, 5]]]), np.int8([[1, 4], [1, 0]])
    y = opgen.load(project).a(x, weight, np.int32([10, 0]), *scales(ONE, HALF), 1)
    assert y.tolist() == [[[13, 16], [2, 4]]]


@pytest.mark.parametrize(
    ("keys", "arrays", "cause"),
    [
        ({}, {"weight": WEIGHT[..., :1].repeat(3, -1)}, "[output channels, height, width, 4 / g"),
        ({}, {"weight": WEIGHT[:5]}, "the groups divide both numbers of channels"),
        ({}, {"weight": WEIGHT.astype(np.float32)}, "weight must be int8"),
        ({}, {"bias": np.zeros(5, np.int32)}, "bias must have shape (6,)"),
        ({}, {"shift": np.array(31)}, "shift[0] must be from -31 to 30"),
        ({}, {"multiplier": np.array(-1)}, "multiplier[0] must be from 0"),
        ({"kernel_size": 3}, {}, "its weight gives that"),
        ({"in_place": True}, {}, "cannot run in place"),
        ({"op": "quantized_linear"}, {}, "weight must have shape [output channels, 5]"),
        ({"kernel_size": 3}, None, "needs constants, or else out_channels"),
        ({"kernel_size": 3, "out_channels": 3, "groups": 2}, None, "2 groups must divide"),
        ({"kernel_size": 1, "out_channels": 1, "input_zero_point": 1}, None, "from its caller"),
    ],
)
def test_a_bad_layer_writes_nothing(tmp_path, keys, arrays, cause):
    if arrays is not None:
        keys = keys | {"constants": constants_file(CONSTANTS | arrays)}
    project = write_project(tmp_path, layers=[LAYER | keys])
    result = run_cli("generate", project, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_there_is_no_kernel(tmp_path):
    project = write_project(tmp_path, kernels=[{"op": "quantized_linear", "dtype": "int8"}])
    assert "describe it under layers" in run_cli("explain", project).stderr
