"""Layers of few channels, or channels-first, keep their vectors full."""

import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.emit.render import render_library
from opgen.harness.runners.board import board_runner

from support.boards import strict_toolchain
from support.layers import random_layers
from support.model_layers import narrow_layers
from support.projects import assert_matches_reference, library_of

# How many times the instructions of channels-last, with 16 channels, a narrow layer may take.
FACTORS = {"cortex-m4": 2, "cortex-m55": 3}
NESTS = {
    "cortex-m4": {"folded_rows", "along_rows", "long_windows"},
    "cortex-m55": {"strided_windows", "along_rows", "long_windows"},
}
# Channels-first, each with an edge or a rest that its nest treats apart.
EDGES = [
    {"shape": [1, 2, 211], "kernel_size": 2, "ceil_mode": True},
    {"shape": [1, 2, 5, 27], "kernel_size": 3, "stride": 2, "padding": 1, "in_place": True},
    {"shape": [1, 2, 3, 24], "kernel_size": 3, "stride": 2, "dtype": "uint8"},
    {"shape": [1, 1, 203], "kernel_size": 5, "stride": 2, "padding": 2},
    {"shape": [1, 2, 22], "kernel_size": 4, "stride": 2, "dtype": "int16"},
    {"shape": [1, 2, 23], "kernel_size": 5, "stride": 2, "padding": 2, "dtype": "int16"},
    {"shape": [1, 2, 30], "kernel_size": 6, "stride": 2, "padding": 2, "layout": "channels_last"},
    {"shape": [1, 2, 45], "kernel_size": 4, "stride": 2, "padding": 1, "layout": "channels_last"},
    {"shape": [2, 3, 57], "kernel_size": 3, "in_place": True},
    {"shape": [1, 2, 166], "kernel_size": 3, "padding": 1},
    {"shape": [1, 2, 41], "kernel_size": 7, "stride": 5, "padding": 3, "dtype": "int16"},
    {"shape": [1, 2, 300], "kernel_size": 297, "ceil_mode": True},
    {"shape": [1, 2, 7, 60], "kernel_size": [3, 20], "stride": 9, "padding": [1, 9]},
    {"shape": [1, 3, 17, 17], "kernel_size": 17},
    {"shape": [1, 2, 3, 43], "kernel_size": [2, 20], "ceil_mode": True, "dtype": "uint8"},
    {"shape": [1, 2, 9, 30], "kernel_size": 3, "stride": [1, 2], "padding": [1, 0]},
    {"shape": [1, 3, 4, 9], "kernel_size": 3, "stride": 1, "padding": 1, "layout": "channels_last"},
    # After their loops, these look back from pointers that have moved on.
    {"shape": [1, 1, 230], "kernel_size": 2, "stride": 1, "dtype": "int16"},
    {"shape": [1, 1, 193], "kernel_size": 3, "stride": 2, "padding": 1},
    {"shape": [1, 1, 150], "kernel_size": 3},
    # gcc 12 took this one's body for shorter than it is, and made a branch that could not reach.
    {"shape": [1, 32, 49], "kernel_size": 8},
]
AVERAGES = [
    {"shape": [1, 2, 4, 31], "kernel_size": 2},
    {"shape": [1, 2, 5, 33], "kernel_size": 3, "stride": 2, "padding": 1, "dtype": "uint8"},
    {"shape": [1, 2, 37], "kernel_size": 3, "stride": 2, "dtype": "int16"},
    {"shape": [1, 2, 6, 31], "kernel_size": 3},
    {"shape": [1, 2, 4, 24], "kernel_size": 4},
    {"shape": [1, 2, 7, 100], "kernel_size": 3, "padding": 1, "dtype": "uint8"},
    {"shape": [1, 2, 9, 43], "kernel_size": [5, 4], "stride": 3, "padding": 2, "dtype": "int16"},
    {"shape": [1, 3, 4, 9], "kernel_size": 3, "stride": 1, "padding": 1, "layout": "channels_last"},
]


def named(operator, layers):
    common = {"dtype": "int8", "layout": "channels_first"}
    return [
        common | {"name": f"layer{n}", "op": f"{operator}{len(each['shape']) - 2}d"} | each
        for n, each in enumerate(layers)
    ]


def instructions(folder, target, *layers):
    common = {"dtype": "int8", "layout": "channels_last"}
    entries = [
        common | {"name": f"layer{n}", "op": f"max_pool{len(each['shape']) - 2}d"} | each
        for n, each in enumerate(layers)
    ]
    library = library_of(folder, target=target, layers=entries)
    calls = [(function, function) for function in library.functions]
    costs = measure_calls(library, find_toolchain(library.project.target), calls)
    return [cost.instructions for cost in costs]


@pytest.mark.parametrize("target", FACTORS)
@pytest.mark.parametrize(
    ("compiler", "in_place", "count"), [("gcc", False, 24), ("gcc", True, 8), ("clang", False, 8)]
)
def test_they_are_exact(tmp_path, target, compiler, in_place, count):
    layers = narrow_layers(f"{target} {compiler} {in_place}", count, in_place=in_place)
    library = library_of(tmp_path, target=target, layers=layers)
    assert {function.schedules[0].nest for function in library.functions} & NESTS[target]
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=0, runner=runner)


@pytest.mark.parametrize("target", FACTORS)
def test_each_nest_is_exact_at_the_ends_of_its_rows(tmp_path, target):
    library = library_of(tmp_path, target=target, layers=named("max_pool", EDGES))
    assert {function.schedules[0].nest for function in library.functions} == NESTS[target]
    runner = board_runner(library, strict_toolchain(library.project.target))
    assert_matches_reference(library, cases=0, runner=runner)


@pytest.mark.parametrize("target", FACTORS)
def test_a_pointer_looks_back_by_a_signed_offset(tmp_path, target):
    files = render_library(library_of(tmp_path, target=target, layers=named("max_pool", EDGES)))
    text = "".join(files.values())
    assert "&input[-" in text
    assert "[((size_t)0u - " not in text


def test_stores_with_the_same_first_and_last_lane_are_told_apart(tmp_path):
    window = {"shape": [1, 3, 200], "kernel_size": 5, "padding": 2, "layout": "channels_last"}
    library = library_of(tmp_path, target="cortex-m55", layers=named("max_pool", [window]))
    runner = board_runner(library, strict_toolchain(library.project.target))
    assert_matches_reference(library, cases=0, runner=runner)


@pytest.mark.parametrize(("target", "in_lanes"), [("cortex-m4", 4), ("cortex-m55", 8)])
def test_averages_in_lanes_are_exact(tmp_path, target, in_lanes):
    library = library_of(tmp_path, target=target, layers=named("quantized_avg_pool", AVERAGES))
    assert [f.schedules[0].nest for f in library.functions].count("strided_windows") == in_lanes
    runner = board_runner(library, strict_toolchain(library.project.target))
    assert_matches_reference(library, cases=0, runner=runner)


@pytest.mark.parametrize("operator", ["max_pool", "quantized_avg_pool"])
def test_shared_columns_are_exact_in_a_row_shorter_than_its_window(tmp_path, operator):
    window = {"shape": [1, 2, 6], "kernel_size": 8, "stride": 1, "padding": [[0, 4]]}
    library = library_of(tmp_path, target="cortex-m0", layers=named(operator, [window]))
    assert library.functions[0].schedules[0].nest == "shared_columns"
    runner = board_runner(library, strict_toolchain(library.project.target))
    assert_matches_reference(library, cases=0, runner=runner)


@pytest.mark.parametrize("target", FACTORS)
def test_they_stay_near_channels_last(tmp_path, target):
    plane = {"shape": [1, 16, 24, 24]}
    wide = [
        plane | {"kernel_size": 2},
        plane | {"kernel_size": 3, "stride": 2, "padding": 1},
        plane | {"kernel_size": 3, "stride": 1, "padding": 1},
        plane | {"kernel_size": 3},
        plane | {"kernel_size": 13, "stride": 1, "padding": 6},
        {"shape": [1, 16, 25, 25], "kernel_size": 2, "ceil_mode": True},
        {"shape": [1, 32, 7, 7], "kernel_size": 7},
        {"shape": [1, 32, 125], "kernel_size": 2},
        {"shape": [1, 32, 49], "kernel_size": 3, "stride": 2},
        {"shape": [1, 32, 258], "kernel_size": 3},
        {"shape": [1, 32, 256], "kernel_size": 4},
        {"shape": [1, 32, 250], "kernel_size": 16},
    ]
    narrow = [each | {"layout": "channels_first"} for each in wide]
    narrow.append({"shape": [1, 1, 96, 96], "kernel_size": 2})
    counts = instructions(tmp_path, target, *narrow, *wide)
    ratios = [counts[n] / counts[len(narrow) + n % len(wide)] for n in range(len(narrow))]
    assert max(ratios) <= FACTORS[target], ratios


def test_a_large_padded_window_shares_its_columns(tmp_path):
    windows = [{"kernel_size": k, "stride": 1, "padding": k // 2} for k in (11, 9)]
    layers = ({"shape": [1, 16, 20, 20]} | window for window in windows)
    larger, smaller = instructions(tmp_path, "cortex-m4", *layers)
    assert larger <= 1.5 * smaller


@pytest.mark.parametrize(("compiler", "count"), [("gcc", 16), ("clang", 6)])
def test_planes_in_lanes_are_exact(tmp_path, compiler, count):
    operators = ["max_pool1d_with_indices", "max_pool2d_with_indices", "adaptive_max_pool2d"]
    layers = random_layers(compiler, count * 3, operators, ["float32"])
    functions = library_of(tmp_path, target="cortex-m55", layers=layers).functions
    pairs = zip(layers, functions, strict=True)
    layers = [layer for layer, f in pairs if f.schedules[0].nest == "gathered_planes"]
    assert len(layers) >= 2
    library = library_of(tmp_path, target="cortex-m55", layers=layers)
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=0, runner=runner)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4"])
def test_short_rows_are_exact(tmp_path, target):
    """A row of one window joins the next, and a row of a few is written out."""
    windows = [
        {"shape": [2, 8, 14, 3], "kernel_size": 3},
        {"shape": [1, 5, 9, 4], "kernel_size": [3, 4], "stride": [2, 1], "dtype": "uint8"},
        {"shape": [1, 3, 9, 2], "kernel_size": 2, "ceil_mode": True, "layout": "channels_first"},
        {"shape": [1, 4, 7, 9], "kernel_size": 2, "in_place": True},
        {"shape": [2, 13, 5, 6], "kernel_size": 2, "activation": [0, 90]},
        {"shape": [1, 2, 6, 9], "kernel_size": 3, "dtype": "int16"},
    ]
    common = {"op": "quantized_max_pool2d", "dtype": "int8", "layout": "channels_last"}
    layers = [common | {"name": f"layer{n}"} | each for n, each in enumerate(windows)]
    library = library_of(tmp_path, target=target, layers=layers)
    runner = board_runner(library, strict_toolchain(library.project.target))
    assert_matches_reference(library, cases=0, runner=runner)
