"""The elementwise operators, softmax and the copies on the boards: exact, and within ceilings."""

import random
from dataclasses import replace

import numpy as np
import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.harness.cases.suite import Suite
from opgen.harness.check import check
from opgen.harness.runners.board import board_runner

from support.boards import strict_toolchain, with_flags
from support.projects import assert_matches_reference, library_of
from support.small_operators import around_halves, layer, named, pair_layers, scale, small_layers

# Each is a target, a compiler, a level, and the project's further keys.
BUILDS = [
    ("cortex-m0", "gcc", "-Os", {"optimize": "size"}),
    ("cortex-m4", "gcc", "-O2", {"rounding": "single"}),
    ("cortex-m55", "gcc", "-O2", {}),
    ("cortex-m55", "clang", "-O0", {"rounding": "single", "parts": True}),
    ("rv32imc", "gcc", "-O2", {}),
]
LONG = {"shape": [4096], "shapes": {}}
NO_LINE, PRODUCT, LINE = (keys | LONG for keys in pair_layers(0, 3))
TO_EVEN = layer("quantize_per_tensor", [4096], "float32", scale=0.02)
# A layer, its nest, and its most instructions for an output and bytes of flash, on M4 and on M55.
CEILINGS = [
    (LINE, "straight_line", (9.1, 90), (2.6, 90)),
    (NO_LINE, "scaled_terms", (22.1, 130), (5.3, 150)),
    (PRODUCT, "scaled_terms", (15.1, 90), (3.6, 100)),
    (layer("quantize", [4096], "float32", scale=0.02), "rounded_quotients", (16.1, 130), (2.3, 80)),
    (TO_EVEN, "rounded_products", (11.1, 130), (2.1, 80)),
    (layer("quantized_softmax", [12], **scale(0.14 * 2**26)), None, (50, 740), (50, 780)),
    (layer("pad", [40, 640], before=[1, 16], after=[1, 16]), None, (0.62, 590), (0.21, 140)),
]


@pytest.mark.parametrize(("target", "compiler", "level", "keys"), BUILDS)
def test_strict_and_exact(tmp_path, request, target, compiler, level, keys):
    layers = small_layers(0)
    if not request.config.getoption("--exhaustive"):
        layers = [layers[0], *random.Random(target + compiler).sample(layers[1:], 18)]
    library = with_flags(library_of(tmp_path, target=target, layers=layers, **keys), level)
    toolchain = strict_toolchain(library.project.target, compiler)
    assert_matches_reference(library, 0, runner=board_runner(library, toolchain))


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "cortex-m55"])
def test_floats_round_every_half(tmp_path, target):
    scales = np.random.default_rng(0).uniform(0.001, 0.1, 4).tolist()
    ops, scales = ["quantize"] * 4 + ["quantize_per_tensor"] * 2, [*scales, scales[0], 1 / 64]
    layers = [
        layer(op, [2600], "float32", scale=s, zero_point=-128)
        for op, s in zip(ops, scales, strict=True)
    ]
    library = library_of(tmp_path, target=target, layers=named(layers))
    cases = [
        replace(next(c for c in Suite(f, 0, 0) if c.rule == "ties"), inputs={"self": x})
        for f, x in zip(library.functions, map(around_halves, scales), strict=True)
    ]
    runner = board_runner(library, find_toolchain(library.project.target))
    result = check(library.functions[0], cases, runner)
    assert (result.computed, result.failures) == (len(scales), ())


@pytest.mark.parametrize(("column", "target"), [(2, "cortex-m4"), (3, "cortex-m55")])
def test_no_count_passes_its_ceiling(tmp_path, column, target):
    library = library_of(tmp_path, target=target, layers=named(row[0] for row in CEILINGS))
    calls = [(f, f) for f in library.functions]
    costs = measure_calls(library, find_toolchain(library.project.target), calls)
    for row, f, cost in zip(CEILINGS, library.functions, costs, strict=True):
        assert next((schedule.nest for schedule in f.schedules), None) == row[1]
        assert cost.instructions <= row[column][0] * f.count(f.tensors[-1]), f.operator.name
        assert cost.flash <= row[column][1], f.operator.name
