"""Tuned depthwise convolution on the boards: exact, warning-free, and within its limits."""

import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.harness.runners.board import board_runner
from opgen.plan.stock import stock_instructions

from support.boards import MAIN_TARGETS, strict_toolchain
from support.depthwise_layers import KERNELS, depthwise_layers, stream_layer
from support.projects import assert_matches_reference, library_of

# Each is a target, a compiler, the project's keys, and how many random layers it gets.
OTHER = {"rounding": "single", "parts": True}
BUILDS = [
    *((target, "gcc", {"kernels": KERNELS[1:]}, 5) for target in MAIN_TARGETS),
    *((target, "clang", OTHER, 3) for target in MAIN_TARGETS),
    ("cortex-m3", "gcc", {}, 2),
    ("cortex-m4", "gcc", {"optimize": "size"}, 3),
    ("cortex-m55", "gcc", {"optimize": "size", "rounding": "single"}, 4),
]
# Each has a first channel that one of the shortcuts must allow for.
AWKWARD = {
    "lowest_weights": {"weight": -128, "bias": 2**17},
    "scaled_up": {"weight": 1, "bias": -200, "multiplier": 2**30, "shift": 0},
    "tiny_multiplier": {"weight": 1, "bias": -700, "multiplier": 1, "shift": 29},
}


@pytest.mark.parametrize(("target", "compiler", "keys", "count"), BUILDS)
def test_layers_like_those_of_models(tmp_path, target, compiler, keys, count):
    layers = depthwise_layers(f"{target} {compiler} {count}", count, max_elements=1500)
    layers += [
        stream_layer(name, [1, 8, 2, 2], [2, 2], change=change, output_zero_point=5)
        for name, change in AWKWARD.items()
    ]
    library = library_of(tmp_path, target=target, layers=layers, **keys)
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=3, runner=runner)


@pytest.mark.parametrize(("compiler", "rounding"), [("gcc", "double"), ("clang", "single")])
def test_heliums_small_code_for_one_input_channel(tmp_path, compiler, rounding):
    layers = [
        stream_layer(name, [1, 1, 4, 5], [3, 2], multiplier, AWKWARD.get(name), **keys)
        for name, multiplier, keys in [
            ("relu", 20, {}),
            ("negatives", 9, {"output_zero_point": 5}),
            ("scaled_up", 16, {"output_zero_point": 5}),
        ]
    ]
    keys = {"target": "cortex-m55", "optimize": "size", "rounding": rounding}
    library = library_of(tmp_path, layers=layers, **keys)
    assert {f.schedules[0].code.group.loads for f in library.functions} == {"halves"}
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=3, runner=runner)


@pytest.mark.parametrize(
    ("target", "shape", "window", "copies", "keys"),
    [
        ("cortex-m55", [1, 1, 49, 10], [10, 4], 64, {"stride": 2, "padding": "same"}),
        ("cortex-m55", [1, 40, 30, 1], [3, 1], 1, {"padding": "valid"}),
        ("cortex-m0", [1, 1, 16, 16], [3, 3], 1, {"padding": "same"}),
    ],
)
def test_the_kernel_beats_cmsis_nn_on_odd_shapes(tmp_path, target, shape, window, copies, keys):
    layers = [stream_layer("odd", shape, window, copies) | keys]
    library = library_of(tmp_path, target=target, kernels=KERNELS[1:], layers=layers)
    (cost,) = measure_calls(library, find_toolchain(library.project.target), [library.functions])
    assert cost.instructions < stock_instructions(library.project.layers[0], library.project.target)
    assert cost.stack <= 256


def test_heliums_kernel_keeps_its_stack_with_many_sums_of_one_input(tmp_path):
    layers = [stream_layer("first", [1, 1, 4, 5], [3, 2], 16)]
    library = library_of(tmp_path, target="cortex-m55", kernels=KERNELS[1:], layers=layers)
    (cost,) = measure_calls(library, find_toolchain(library.project.target), [library.functions])
    assert cost.stack <= 256


@pytest.mark.parametrize(
    ("optimize", "code", "each_step", "each_channel"),
    [("speed", 2500, 250, 40), ("size", 600, 170, 24)],
)
def test_the_flash_of_a_3x3_layer(tmp_path, optimize, code, each_step, each_channel):
    shapes = [[1, 8, 25, 5], [1, 72, 25, 5], [1, 12, 9, 14]]
    layers = [
        stream_layer(f"dw{number}", shape, [3, 3], output_zero_point=4)
        for number, shape in enumerate(shapes)
    ]
    two_more_steps = {"change": {"shift": 0}, "activation": [-100, 90], "output_zero_point": 4}
    layers.append(stream_layer("most", [1, 8, 17, 23], [3, 3], stride=2, **two_more_steps))
    codes = [code] * len(shapes) + [code + 2 * each_step]
    library = library_of(tmp_path, target="cortex-m4", optimize=optimize, layers=layers)
    calls = [(function, function) for function in library.functions]
    costs = measure_calls(library, find_toolchain(library.project.target), calls)
    for layer, most_code, cost in zip(layers, codes, costs, strict=True):
        assert cost.flash <= most_code + each_channel * layer["shape"][1]
        assert cost.stack <= 256
