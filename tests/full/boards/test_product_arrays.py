"""The matrix product and depthwise layers on the caller's arrays, on the boards."""

from dataclasses import replace

import numpy as np
import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.harness.runners.board import board_runner
from opgen.plan.library import plan_library
from opgen.plan.stock import stock_instructions

from support.boards import MAIN_TARGETS, strict_toolchain, with_flags
from support.product_layers import array_layers, open_depthwise_layers, product_layers
from support.projects import assert_matches_reference, library_of


def measured(project, compiler="gcc"):
    library = plan_library(project)
    calls = [(function, function) for function in library.functions]
    costs = measure_calls(library, find_toolchain(project.target, compiler), calls)
    assert [cost for cost in costs if isinstance(cost, str)] == []
    return list(zip(library.functions, costs, strict=True))


@pytest.mark.parametrize(
    ("target", "compiler", "flags", "keys"),
    [
        *((target, "gcc", "-O2", {}) for target in MAIN_TARGETS),
        ("cortex-m7", "clang", "-O3 -fno-omit-frame-pointer -ffixed-r9", {"rounding": "single"}),
        ("cortex-m33", "gcc", "-O0 -ffixed-r9", {"optimize": "size"}),
        ("cortex-m4", "gcc", "-Os -mno-unaligned-access", {}),
        ("cortex-m85", "clang", "-O0 -ffixed-r9", {"rounding": "single"}),
        ("cortex-m55", "gcc", "-O1 -DOPGEN_PLAIN_VECTORS", {"optimize": "size"}),
        ("cortex-m23", "clang", "-O1 -fno-omit-frame-pointer", {"rounding": "single"}),
    ],
)
def test_awkward_shapes(tmp_path, target, compiler, flags, keys):
    layers, depthwise = array_layers(), open_depthwise_layers()
    if flags != "-O2":
        layers = layers[:3] + product_layers(target, 2, open_layers=2)
        depthwise = depthwise[:3]
    layers += depthwise
    library = with_flags(library_of(tmp_path, target=target, layers=layers, **keys), *flags.split())
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=4, runner=runner)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_dead_channels_are_exact_within_1_kb_of_stack(tmp_path, target, compiler):
    layers = array_layers()[:2] + open_depthwise_layers()[:2]
    project = library_of(tmp_path, target=target, layers=layers).project
    samples = {
        "bias": np.array([7, 1 - 2**31, 2**27, -99, 2**31 - 1, 2**27 - 1, 0], np.int32),
        "shift": np.array([-9, -26, -20, -10, -27, -20, 0, -21], np.int32),
    }

    def with_samples(layer):
        own = {k: np.resize(v, layer.geometry.output_channels) for k, v in samples.items()}
        if not layer.variant.operator.adds_bias_last:
            own["bias"] = own["bias"].clip(2**21 - 2**31, 2**31 - 2**21)
        return replace(layer, samples=own)

    layers = tuple(map(with_samples, project.layers))
    for _, cost in measured(replace(project, layers=layers), compiler):
        assert cost.stack <= 1024
        assert cost.flash <= (4352 if compiler == "gcc" else 6144)


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
def test_dead_and_scaled_up_channels_stay_ahead_of_cmsis_nn(tmp_path, target):
    shapes = {"dtype": "int8", "shape": [1, 16, 6, 6], "padding": "same"}
    layers = [
        {"name": "across", "op": "quantized_conv2d", "kernel_size": 1, "out_channels": 16} | shapes,
        {"name": "depthwise", "op": "quantized_depthwise_conv2d", "kernel_size": 3} | shapes,
    ]
    project = library_of(tmp_path, target=target, layers=layers).project
    samples = {
        "bias": np.array([2**30, -(2**30), 5, 0] * 4, np.int32),
        "multiplier": np.array([1441151881, 2**30, 0, 1610612729] * 4, np.int32),
        "shift": np.array([-26, -24, 0, -9, -26, -24, 0, 1] * 2, np.int32),
    }
    layers = tuple(replace(layer, samples=samples) for layer in project.layers)
    for function, cost in measured(replace(project, layers=layers)):
        assert cost.instructions < stock_instructions(function.layer, project.target)


def test_a_tiny_multiplier_is_scaled_up_exactly_on_helium(tmp_path):
    """Its sums would saturate in a vector."""
    layers = array_layers()[:1] + open_depthwise_layers()[:1]
    project = library_of(tmp_path, target="cortex-m55", layers=layers).project

    def with_samples(layer):
        channels = layer.geometry.output_channels
        scales = {"multiplier": [2**30, 9, 2**30], "shift": [-9, 22, -10]}
        return replace(
            layer, samples={k: np.resize(np.int32(v), channels) for k, v in scales.items()}
        )

    assert len(measured(replace(project, layers=tuple(map(with_samples, project.layers))))) == 2


def test_heliums_linear_layer_beats_cmsis_nn_with_its_kernel_sums(tmp_path):
    layer = {"name": "dense", "op": "quantized_linear", "dtype": "int8", "shape": [1, 128]}
    layers = [layer | {"out_channels": 128, "per_tensor": True}]
    project = library_of(tmp_path, target="cortex-m55", layers=layers).project
    ((function, cost),) = measured(project)
    assert function.layer.scalars["input_zero_point"] == 0
    assert cost.instructions < 0.9 * stock_instructions(function.layer, project.target)


@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_estimates_are_near_the_counts(tmp_path, target):
    layers = array_layers()[:1] + open_depthwise_layers()[:2]
    project = library_of(tmp_path, target=target, layers=layers).project
    after_relu = {"input_zero_point": -128, "output_zero_point": -128}
    layers = tuple(replace(each, scalars={**each.scalars, **after_relu}) for each in project.layers)
    for function, cost in measured(replace(project, layers=layers)):
        estimate = function.estimate()
        assert estimate.instructions == pytest.approx(cost.instructions, rel=0.25)
        assert estimate.flash == pytest.approx(cost.flash, rel=0.25)
