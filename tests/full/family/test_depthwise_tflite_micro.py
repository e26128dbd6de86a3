"""Depthwise convolution has the bits of the TFLite Micro interpreter."""

import numpy as np
import pytest

import opgen
from opgen.harness.families.weights import AIMS, aimed_input, random_constants
from opgen.reference.requantize import quantize_scale
from opgen.shapes.geometry import depthwise_geometry

from support.calls import assert_same_bits
from support.constants import constants_file
from support.depthwise_models import convolution_model, run_micro
from support.projects import write_project

OUTPUT_SCALE = 1 / 16
# Each fused activation's real range.
ACTIVATIONS = {"NONE": (-99, 99), "RELU": (0, 99), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}


def draw(seed):
    """A random layer's shape, constants and arguments, and inputs with the right outputs."""
    rng = np.random.default_rng(seed)
    kernel, stride, dilation = (
        rng.choice(each, 2).tolist() for each in ([1, 2, 3, 3, 3, 5, 8], [1, 1, 2, 3], [1, 1, 1, 2])
    )
    sizes = [(k - 1) * d + int(rng.integers(1, 12)) for k, d in zip(kernel, dilation, strict=True)]
    shape = [int(rng.integers(1, 3)), int(rng.choice([1, 1, 3, 8, 13])), *sizes]
    window = {"stride": stride, "dilation": dilation, "padding": ["same", "valid"][seed % 3 // 2]}
    copies = int(rng.choice([1, 1, 2, 8]))
    geometry = depthwise_geometry(shape, 2, kernel, depth_multiplier=copies, **window)
    input_zero, output_zero = rng.choice([-128, -128, -27, 0, 83, 127], 2).tolist()
    constants = random_constants(rng, geometry.shape("window"), input_zero, extreme=False)

    # The model holds float32 scales, from which the interpreter derives multipliers and shifts.
    input_scale = float(np.float32(rng.choice([0.5, rng.uniform(0.01, 1)])))
    wanted = constants["multiplier"] * 2.0 ** (constants["shift"] - 31)
    weight_scales = (wanted * OUTPUT_SCALE / input_scale).astype(np.float32)
    scales = [input_scale * float(scale) / OUTPUT_SCALE for scale in weight_scales]
    constants["multiplier"], constants["shift"] = np.array(
        list(map(quantize_scale, scales)), np.int32
    ).T
    fused = str(rng.choice(list(ACTIVATIONS)))
    low, high = np.clip(np.array(ACTIVATIONS[fused]) * 16 + output_zero, -128, 127).tolist()
    scalars = {"input_zero_point": input_zero, "output_zero_point": output_zero}
    scalars |= {"activation_min": low, "activation_max": high}

    has_bias = seed % 5 != 0
    constants["bias"] *= has_bias
    inputs = [
        aimed_input(rng, aim, geometry, scalars, constants, "double") for aim in AIMS.values()
    ]
    constants["bias"] = constants["bias"] if has_bias else None
    model = convolution_model(
        *([n, *plane, c] for n, c, *plane in map(geometry.shape, ("full", "pooled"))),
        constants["weight"],
        constants["bias"],
        weight_scales,
        (input_scale, input_zero),
        (OUTPUT_SCALE, output_zero),
        fused=fused,
        depthwise=shape[1] > 1 or seed % 2 == 0,
        **window,
    )
    outputs = run_micro(model, [x.transpose(0, 2, 3, 1) for x in inputs])
    calls = [(x, y.transpose(0, 3, 1, 2)) for x, y in zip(inputs, outputs, strict=True)]
    return shape, constants, window, scalars, calls


@pytest.fixture(scope="module")
def drawn():
    return [draw(seed) for seed in range(200)]


def test_the_models_reach_the_hard_cases(drawn):
    shifts = np.concatenate([constants["shift"] for _, constants, *_ in drawn])
    assert shifts.min() < -9 and shifts.max() > 0
    assert sum((constants["weight"] == -128).any() for _, constants, *_ in drawn) > 20
    single = opgen.reference.quantized_depthwise_conv2d
    differing = [
        (single(x, **constants, **window, **scalars, rounding="single") != y).any()
        for _, constants, window, scalars, (_, (x, y)) in drawn
    ]
    assert sum(differing) > len(drawn) / 2


@pytest.mark.parametrize("target", ["reference", "portable", "native"])
def test_the_operator(drawn, target):
    functions = opgen.reference if target == "reference" else opgen.load(target=target)
    for seed, (_, constants, window, scalars, calls) in enumerate(drawn):
        for x, y in calls:
            actual = functions.quantized_depthwise_conv2d(x, **constants, **window, **scalars)
            assert_same_bits(actual, y, f"seed {seed}")


def test_one_dimension_is_two_with_one_row(drawn):
    convolve = opgen.load(target="native").quantized_depthwise_conv1d
    rows = [each for each in drawn if len(each[1]["weight"]) == 1]
    assert len(rows) > 10
    for _, constants, window, scalars, calls in rows:
        arguments = constants | window | scalars | {"weight": constants["weight"][0]}
        arguments |= {name: window[name][1] for name in ("stride", "dilation")}
        for x, y in calls:
            assert_same_bits(convolve(x[:, :, 0], **arguments), y[:, :, 0])


def test_layers(tmp_path, drawn):
    layers = []
    for shape, constants, window, scalars, _ in drawn[:12]:
        present = {name: array for name, array in constants.items() if array is not None}
        layer = {"name": f"dw{len(layers)}", "op": "quantized_depthwise_conv2d", "dtype": "int8"}
        layer |= {"shape": shape, "constants": constants_file(present), "arguments": scalars}
        layers.append(layer | window)
    net = opgen.load(write_project(tmp_path, layers=layers))
    for function, (*_, calls) in zip(net.layers.values(), drawn, strict=False):
        for x, y in calls:
            assert_same_bits(function(x), y, function.__name__)
