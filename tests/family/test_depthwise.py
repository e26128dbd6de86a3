"""Depthwise convolution, as a reference, a kernel and a layer."""

import numpy as np
import pytest

import opgen
from opgen.harness.cases.case import Case
from opgen.harness.runners.choose import choose_runner
from opgen.reference.requantize import quantize_scale
from opgen.shapes.geometry import depthwise_geometry

from support.calls import assert_same_bits, channels_last, run_cases
from support.constants import constants_file, drawn_constants
from support.layers import random_layers
from support.projects import assert_matches_reference, library_of, write_project

OPERATORS = ["quantized_depthwise_conv1d", "quantized_depthwise_conv2d"]
KERNELS = [{"op": name, "dtype": "int8"} for name in OPERATORS]
HALF, TOP = 2**30, 2**31 - 1


def arrays(weight, bias=None, multiplier=HALF, shift=1):
    """By default the scale is 1."""
    weight = np.array(weight, np.int8)
    vectors = {"bias": bias, "multiplier": multiplier, "shift": shift}
    return {"weight": weight} | {
        name: None if value is None else np.full(weight.shape[-1], value, np.int32)
        for name, value in vectors.items()
    }


@pytest.fixture(scope="module", params=["reference", "native"])
def functions(request):
    return opgen.reference if request.param == "reference" else opgen.load(target=request.param)


@pytest.mark.parametrize(
    ("x", "arguments", "expected"),
    [
        ([[1, 2, 4]], arrays([[1], [10]]), [[21, 42]]),
        ([[1, 2], [3, 4]], arrays([[1, 2, 3, 4]]), [[1, 2], [2, 4], [9, 12], [12, 16]]),
        ([[1, 2, 3, 4, 5, 6]], arrays([[1], [10]]) | {"stride": 2, "dilation": 3}, [[41, 63]]),
        # Padding adds nothing, whatever the zero point, and may be wider than the window.
        ([[7]], arrays([[1], [10]], 3) | {"padding": 2, "input_zero_point": 5}, [[3, 23, 5, 3]]),
        ([[-128, 127]], arrays([[-128]], shift=-8) | {"input_zero_point": 127}, [[64, 0]]),
        (
            [[-9, 0, 9]],
            arrays([[1]]) | {"output_zero_point": 5, "activation_min": 0, "activation_max": 9},
            [[0, 5, 9]],
        ),
        ([[1, -2, -6]], arrays([[1]], shift=-1), [[1, -1, -2]]),
        ([[-100, 0, 100]], arrays([[1]], shift=30), [[-128, 0, 127]]),
        ([[0]], arrays([[0]], TOP, TOP, 0) | {"output_zero_point": 127}, [[127]]),
        ([[0]], arrays([[0]], -TOP - 1, TOP, -31), [[-1]]),
    ],
)
def test_results_worked_out_by_hand(functions, x, arguments, expected):
    y = functions.quantized_depthwise_conv1d(np.array(x, np.int8), **arguments)
    assert (y.dtype, y.tolist()) == (np.int8, expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"weight": np.ones((2, 3), np.int8)}, "a multiple of the input's 2 channels"),
        ({"weight": np.ones((2, 2), np.uint8)}, "weight must be .*int8"),
        ({"weight": None}, "weight must be a NumPy array"),
        ({"bias": np.ones(3, np.int32)}, "bias must have shape"),
        ({"shift": np.ones(2, np.int64)}, "shift must be .*int32"),
        ({"shift": np.full(2, 31, np.int32)}, r"shift\[0\] must be from -31 to 30"),
        ({"multiplier": np.full(2, -1, np.int32)}, r"multiplier\[0\] must be from 0"),
        ({"output_zero_point": -129}, "output_zero_point must be from -128 to 127"),
        ({"activation_min": 1, "activation_max": 0}, "is above|is not a range"),
        ({"stride": 0}, "stride must be at least 1"),
    ],
)
def test_a_bad_call_is_refused_even_after_a_good_one_of_its_shapes(functions, change, cause):
    x, good = np.ones((2, 4), np.int8), arrays([[1, 1], [1, 1]], 0)
    functions.quantized_depthwise_conv1d(x, **good)
    with pytest.raises(opgen.ArgumentError, match=cause):
        functions.quantized_depthwise_conv1d(x, **good | change)


def test_a_kernel_refuses_a_sum_that_could_overflow():
    with pytest.raises(opgen.ArgumentError, match="could overflow"):
        opgen.load().quantized_depthwise_conv1d(np.ones((1, 1), np.int8), **arrays([[1]], TOP))


def test_a_layer_takes_a_dead_channel_whose_sum_would_overflow(tmp_path):
    constants = arrays([[2, 127]]) | {"bias": np.array([0, -TOP], np.int32)}
    constants["multiplier"][1], constants["shift"][1] = quantize_scale(1e-8)
    np.savez(tmp_path / "dead.npz", **constants)
    layer = {"name": "dead", "op": OPERATORS[0], "dtype": "int8", "shape": [1, 2, 1]}
    functions = opgen.load(write_project(tmp_path, layers=[layer | {"constants": "dead.npz"}]))
    x = np.full((1, 2, 1), 3, np.int8)
    assert functions.dead(x).ravel().tolist() == [6, -21]
    assert opgen.reference.quantized_depthwise_conv1d(x, **constants).ravel().tolist() == [6, -21]


@pytest.mark.parametrize("rounding", ["double", "single"])
def test_python_calls_take_any_memory_and_the_projects_rounding(tmp_path, rounding):
    constants = drawn_constants(1, 6, [3, 2]) | {"shift": np.full(6, -7, np.int32)}
    x = np.random.default_rng(0).integers(-128, 128, (2, 2, 3, 20, 9), np.int8)
    layer = KERNELS[1] | {
        "name": "dw",
        "shape": list(x.shape),
        "constants": constants_file(constants),
    }
    net = opgen.load(write_project(tmp_path, rounding=rounding, layers=[layer]))
    expected = opgen.reference.quantized_depthwise_conv2d(x, **constants, rounding=rounding)
    strided = {name: np.repeat(array, 2, -1)[..., ::2] for name, array in constants.items()}
    for source in (x, channels_last(x, 2)):
        assert_same_bits(net.dw(source), expected)
        assert_same_bits(net.quantized_depthwise_conv2d(source, **strided), expected)


@pytest.mark.parametrize("rounding", ["double", "single"])
def test_kernels_and_layers_match_the_reference(tmp_path, rounding):
    keys = {
        "kernels": [KERNELS[rounding == "double"]],
        "layers": random_layers(rounding, 8, OPERATORS, max_elements=2000),
    }
    assert_matches_reference(library_of(tmp_path, rounding=rounding, parts=True, **keys))


def test_a_kernels_sum_wraps_round_without_undefined_behaviour(tmp_path):
    library = library_of(tmp_path, kernels=KERNELS[:1])
    scalars = {"input_zero_point": 0, "output_zero_point": 0}
    scalars |= {"activation_min": -128, "activation_max": 127}
    inputs = {"self": np.array([[[0, 1]]], np.int8)} | arrays([[1]], TOP, TOP, -30)
    case = Case(library.functions[0], "", depthwise_geometry([1, 1, 2], 1, 1), scalars, inputs)
    ((status, (y,)),) = run_cases(choose_runner(library, sanitize=True), [case])
    assert (status, y.tolist()) == (0, [[[2, -2]]])
