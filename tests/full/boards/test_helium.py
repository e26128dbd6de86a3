"""Every nest is exact on Helium, at the levels of optimisation that firmware is built with."""

import itertools
import random
import re
from collections import defaultdict

import pytest

from opgen.emit.render import render_library
from opgen.harness.cases.suite import Suite
from opgen.harness.check import check
from opgen.harness.runners.board import board_runner

from support.boards import runner_with, strict_toolchain, with_flags
from support.golden import CASES, with_constants
from support.helium import AlignmentChecker
from support.layers import random_layers
from support.projects import ROOT, assert_matches_reference, library_of
from support.sum_layers import sum_layers

TARGET = "cortex-m55"
# Their targets have capabilities that no core with Helium has.
ELSEWHERE = {
    *("across_columns", "across_planes", "along_window", "channel_blocks", "folded_rows"),
    *("gather_columns", "interleaved_scatter", "route_channels", "sliding", "spread_channels"),
    *("product_arrays", "winograd_tiles", "write_once"),
}
BACKWARD = {"op": "avg_pool1d_backward", "layout": "channels_last"}
SMALL = {"layout": "channels_last", "shape": [1, 16, 4, 4], "kernel_size": 3, "stride": 1}
ALWAYS = [
    # Vectorised, the first two wrote past their tensor, and the next three flushed subnormals.
    BACKWARD | {"shape": [1, 3, 28], "kernel_size": 7, "padding": 3},
    BACKWARD | {"shape": [1, 3, 49], "kernel_size": 8, "padding": 4},
    BACKWARD | {"shape": [1, 8, 64], "kernel_size": 32},
    SMALL | {"op": "avg_pool2d", "dtype": "bfloat16"},
    SMALL | {"op": "avg_pool2d_backward", "dtype": "float16"},
    # With this many kinds of window, a layer finds its runs as a kernel does.
    SMALL | {"op": "avg_pool2d", "shape": [1, 2, 12, 12], "kernel_size": 11, "padding": 5},
]
KERNELS = [
    {"op": "max_pool1d", "dtype": "int16", "layout": "channels_last"},
    {"op": "avg_pool1d", "layout": "channels_last"},
    {"op": "quantized_depthwise_conv1d", "dtype": "int8"},
]
FLOAT_VECTOR_ARITHMETIC = re.compile(r"\tv(?:add|sub|mul|fm[as])\w*\.f\d+\tq.*")


def named(layers):
    return [layer | {"name": f"layer{number}"} for number, layer in enumerate(layers)]


def sample(folder, seed):
    """A layer of floats and one of integers for each schedule."""
    golden = [with_constants(layer) for case in CASES.values() for layer in case.get("layers", [])]
    drawn = random_layers(seed, 80, max_elements=600) + sum_layers(seed, 10, max_elements=600)
    layers, groups = named(golden + drawn), defaultdict(list)
    functions = library_of(folder, target=TARGET, layers=layers).functions
    for layer, function in zip(layers, functions, strict=True):
        for schedule in function.schedules if not function.is_empty else ():
            groups[schedule.name, function.dtype.is_float].append(layer)
    return list(map(random.Random(seed).choice, groups.values()))


def assert_floats_are_scalar(library, disassembly):
    """But for the nests that are written in such instructions, where no subnormal can matter."""
    files = render_library(library)
    layers = (f for f in library.functions if f.layer)
    meant = {f.layer.name for f in layers if ".f32 q" in files[f"src/{f.symbol}.c"]}
    for function in disassembly.split("\n\n"):
        if not meant.intersection(re.findall(r"layer\d+", function.partition("\n")[0])):
            assert FLOAT_VECTOR_ARITHMETIC.findall(function) == [], function.partition("\n")[0]


@pytest.mark.parametrize("level", ["-O2", "-O3", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_nest(tmp_path, compiler, level):
    layers = named(ALWAYS + sample(tmp_path, compiler + level))
    library = library_of(tmp_path, target=TARGET, layers=layers, kernels=KERNELS)
    nests = {schedule.nest for function in library.functions for schedule in function.schedules}
    assert {path.stem for path in (ROOT / "templates/nests").glob("*.j2")} - nests <= ELSEWHERE

    library = with_flags(library, level)
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_floats_are_scalar(library, AlignmentChecker(runner).disassembly())
    suites = [Suite(function, 0, 0) for function in library.functions]
    cases = (case for case in itertools.chain(*suites) if case.reads < 20_000)
    result = check(library.functions[0], cases, AlignmentChecker(runner))
    assert [(each.case.function.layer, each.problem) for each in result.failures[:3]] == []
    assert result.computed > 4 * len(layers)


def test_a_misaligned_load_is_found(tmp_path):
    library = library_of(
        tmp_path, target=TARGET, layers=named([SMALL | {"op": "max_pool2d", "dtype": "int16"}])
    )
    source = """#include "opgen.h"
        opgen_status opgen_layer0(const int16_t *input, int16_t *output)
        {
            __asm__ volatile("vldrw.u32 q0, [%0]" : : "r"(output) : "q0");
            return input ? OPGEN_OK : OPGEN_NULL_POINTER;
        }"""
    checker = AlignmentChecker(runner_with(library, {"opgen_layer0": source}))
    with pytest.raises(AssertionError, match=r"misaligned .*vldrw.* in opgen_layer0"):
        assert_matches_reference(library, runner=checker)
