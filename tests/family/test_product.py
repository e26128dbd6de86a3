"""The matrix product behind convolutions and linear layers, on this machine."""

import json

import numpy as np
import pytest

import opgen
from opgen.emit.render import render_library
from opgen.harness.runners.choose import choose_runner
from opgen.quantization.lines import (
    find_lines,
    find_pivot,
    largest_shifts,
    lines_through,
    plain_lines,
)
from opgen.reference.requantize import requantize

from support.constants import constants_file
from support.processes import build_program, run
from support.product_layers import awkward_layers, product_layer, product_layers
from support.projects import assert_matches_reference, library_of, run_cli, write_project
from support.strict import strict_compiler


def assert_exact_inside_its_arrays(library):
    with strict_compiler():
        runner = choose_runner(library, sanitize=True)
    assert_matches_reference(library, cases=2, runner=runner)


@pytest.mark.parametrize(
    ("target", "optimize", "rounding", "count"),
    [
        ("portable", "speed", "double", 6),
        ("portable", "size", "single", 3),
        ("cortex-m4", "speed", "single", 4),
        ("cortex-m4", "size", "double", 3),
    ],
)
def test_any_geometry(tmp_path, target, optimize, rounding, count):
    layers = product_layers(f"{target} {optimize}", count, open_layers=2 * (target == "portable"))
    keys = {"target": target, "optimize": optimize, "rounding": rounding}
    assert_exact_inside_its_arrays(library_of(tmp_path, layers=layers, **keys))


def test_each_shortcut_of_the_dsp_tile_allows_for_its_constants(tmp_path):
    library = library_of(tmp_path, target="cortex-m4", layers=awkward_layers())
    tiles = {f.layer.name: f.code.tile for f in library.functions}
    assert {name: tile.name for name, tile in tiles.items() if tile.name != "dsp"} == {
        "shallow": "dsp_shallow",
        "huge_scale": "plain",
    }
    assert tiles["long_sums"].is_long and tiles["long_line"].is_long
    assert tiles["lowest_weight"].mends and not tiles["large_bias"].is_long
    assert_exact_inside_its_arrays(library)


def test_padding_adds_nothing(tmp_path):
    scale = {"multiplier": np.array([2**30], np.int32), "shift": np.array([1], np.int32)}
    constants = constants_file({"weight": np.ones((1, 3, 3, 2), np.int8), **scale})
    layer = {"name": "ones", "op": "quantized_conv2d", "dtype": "int8", "shape": [1, 2, 5, 4]}
    layer |= {"stride": 2, "padding": "same", "input_zero_point": -7, "constants": constants}
    y = opgen.load(write_project(tmp_path, layers=[layer])).ones(np.full((1, 2, 5, 4), -6, np.int8))
    assert y.ravel().tolist() == [12, 8, 18, 12, 12, 8]


@pytest.mark.parametrize("rounding", ["double", "single"])
@pytest.mark.parametrize("zero_point", [-128, 9])
def test_lines_give_the_output_of_every_sum(tmp_path, rounding, zero_point):
    huge_bias = {"bias": 2**25, "shift": -18}
    layer = product_layer("a", [1, 12], 6, change=huge_bias, output_zero_point=zero_point)
    (function,) = library_of(tmp_path, rounding=rounding, layers=[layer]).functions
    sums = function.sums
    kink = sums.requantization.epilogue.rounds_away
    shifts = [None, int(largest_shifts(sums, 256).min())]
    for shift in shifts:
        assert_gives_every_output(find_lines(sums, 256, kink, shift), sums)


@pytest.mark.parametrize("rounding", ["double", "single"])
@pytest.mark.parametrize("change", [{}, {"bias": 2**19, "shift": -14}, {"weight": 0}])
def test_lines_of_two_words_give_the_output_of_every_sum(tmp_path, rounding, change):
    layers = [
        product_layer(f"a{-z}", [1, 12], 6, change=change, output_zero_point=z) for z in (-128, -9)
    ]
    relu, signed = (
        f.sums for f in library_of(tmp_path, rounding=rounding, layers=layers).functions
    )
    assert_gives_every_output(lines_through(relu, 256, find_pivot([relu], 256)), relu)
    assert_gives_every_output(plain_lines(signed, 256), signed)


def assert_gives_every_output(lines, sums):
    scales = sums.requantization
    for n, (least, greatest) in enumerate(zip(*sums.bounds, strict=True)):
        every = np.arange(least, greatest + 1)
        totals = lines.start[n] + 256 * (every - sums.bias[n])
        assert np.array_equal(totals, totals.astype(np.int32))
        offsets = lines.offset[n] - lines.kink[n] * (totals < 0)
        got = ((totals * lines.multiplier[n] >> 32) + offsets) >> lines.shift[n]
        right = requantize(every, scales.multiplier[n], scales.shift[n], scales.rounding)
        assert np.array_equal(got.clip(-128, 127), (right + scales.zero_point).clip(-128, 127))


@pytest.mark.parametrize(("optimize", "sharing"), [("speed", 3), ("size", 4)])
def test_layers_share_code_that_serves_each(tmp_path, optimize, sharing):
    shape, window = [1, 4, 3, 4], [2, 3]
    layers = [
        product_layer("relu", shape, 5, window),
        product_layer("other", [2, 9], 3),
        product_layer("signed", shape, 5, window, output_zero_point=9, activation=[-20, 90]),
        product_layer("lowest", shape, 5, window, change={"weight": -128}, input_zero_point=7),
    ]
    library = library_of(tmp_path, target="cortex-m4", optimize=optimize, layers=layers)
    assert [len(shared.layers) for shared in library.shared_code] == [sharing]
    assert sum("smlad r" in text for text in render_library(library).values()) == 5 - sharing
    assert_exact_inside_its_arrays(library)


def test_explain_says_why_a_layer_has_the_plain_tile(tmp_path):
    layers = [layer for layer in awkward_layers() if layer["name"] == "huge_scale"]
    project = write_project(tmp_path, target="cortex-m4", layers=layers)
    (function,) = json.loads(run_cli("explain", project, "--json").stdout)["functions"]
    assert [each["schedule"] for each in function["chosen"]] == ["product_tiles_plain"]
    assert "leave room in 32 bits" in " ".join(run_cli("explain", project).stdout.split())


def test_the_callers_arrays_may_have_a_dead_channel(tmp_path):
    layer = {"name": "open", "op": "quantized_linear", "dtype": "int8", "shape": [1, 1]}
    library = tmp_path / "out"
    opgen.generate(write_project(tmp_path, layers=[layer | {"out_channels": 2}]), library)
    # The second scale is 1e-8, and its sum passes 32 bits.
    source = """#include "opgen.h"
    int main(void) {
        const int8_t x[] = {-3}, weight[] = {2, 127};
        const int32_t bias[] = {0, -2147483647}, multiplier[] = {1 << 30, 1441151881};
        const int32_t shift[] = {1, -26};
        int8_t y[2];
        opgen_open(x, weight, bias, multiplier, shift, 0, 0, -128, 127, y);
        return y[0] != -6 || y[1] != -21;
    }
    """
    run(build_program(tmp_path, source, library))
