"""Requantizing, against its formulas in Python's unbounded integers."""

import itertools
import random

import cffi
import numpy as np
import pytest

from opgen.emit.render import render
from opgen.native.shared_library import build_shared
from opgen.quantization.requantization import BEYOND_SUMS, Requantization
from opgen.quantization.weighted_sums import WeightedSums
from opgen.reference.requantize import quantize_scale, requantize
from opgen.schema.project import read_project

from support.projects import write_project

TOP = 2**31 - 1
RNG = random.Random(0)
SUMS = [*range(-9, 10), 2**32 - 1, 1 - 2**32, *(RNG.randint(-(2**31), 2**31) for _ in range(9))]
MULTIPLIERS = [0, 1, 2**30, 2**31 - 1, RNG.getrandbits(31)]
CALLS = list(itertools.product(SUMS, MULTIPLIERS, range(-31, 31)))


def double(x, m, s):
    high, divisor = (x * 2 ** max(s, 0) * m + 2**30) >> 31, 2 ** max(-s, 0)
    return (2 * abs(high) + divisor) // (2 * divisor) * (1 if high > 0 else -1)


def single(x, m, s):
    return (x * m + 2 ** (30 - s)) >> (31 - s)


@pytest.mark.parametrize("formula", [double, single])
def test_the_reference_and_the_c_follow_the_formula(tmp_path, formula):
    expected = list(itertools.starmap(formula, CALLS))
    assert requantize(*zip(*CALLS, strict=True), formula.__name__).tolist() == expected

    project = read_project(write_project(tmp_path, rounding=formula.__name__), may_be_empty=True)
    signature = "int64_t scaled(int64_t x, int32_t m, int32_t s)"
    source = render(project, "library/requantize.h.j2")
    source += f"{signature} {{ return requantize(x, m, s); }}\n"
    ffi = cffi.FFI()
    ffi.cdef(f"{signature};")
    library = ffi.dlopen(str(build_shared(project, {"src/scaled.c": source})))
    assert list(itertools.starmap(library.scaled, CALLS)) == expected


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (0.0, (0, 0)),
        (1.0, (2**30, 1)),
        (0.5 + 2**-32, (2**30 + 1, 0)),
        (1 - 2**-33, (2**30, 1)),
        (2**-32, (2**30, -31)),
        (2**-33, (0, 0)),
    ],
)
def test_a_real_scale(scale, expected):
    assert quantize_scale(scale) == expected


def test_an_unknown_rounding_is_refused():
    with pytest.raises(ValueError, match="unknown rounding 'once'"):
        requantize(1, 1, 1, "once")


@pytest.mark.parametrize("rounding", ["double", "single"])
def test_each_output_begins_at_its_step(rounding):
    multiplier, shift = np.array(list(itertools.product(MULTIPLIERS, range(-31, 31)))).T
    steps = Requantization(multiplier, shift, 5, -128, 127, rounding).steps
    at, before = (
        requantize(sums, multiplier[:, None], shift[:, None], rounding) + 5
        for sums in (steps, steps - 1)
    )
    outputs = np.arange(-127, 128)
    assert ((at >= outputs) | (steps == BEYOND_SUMS)).all()
    assert ((before < outputs) | (steps == -BEYOND_SUMS)).all()


@pytest.mark.parametrize("rounding", ["double", "single"])
def test_taming_a_huge_bias_keeps_every_output(rounding):
    rng, count = np.random.default_rng(0), 200
    multiplier, shift = rng.integers(2**30, 2**31, count), rng.integers(-31, -21, count)
    steps = Requantization(multiplier, shift, -3, -128, 127, rounding).steps
    # Beside the step that is nearest to an end of 32 bits.
    ends = rng.choice([-TOP, TOP], count)
    nearest = steps[np.arange(count), np.abs(steps - ends[:, None]).argmin(axis=1)]
    bias = (nearest + rng.integers(-400, 400, count)).clip(-TOP, TOP)
    constants = {"weight": np.ones((2, count)), "bias": bias, "multiplier": multiplier}
    scalars = {"input_zero_point": 0, "output_zero_point": -3}
    scalars |= {"activation_min": -128, "activation_max": 127}
    tame = WeightedSums.of(constants | {"shift": shift}, scalars, rounding)
    sums, scales = np.arange(-256, 255)[:, None], tame.requantization
    expected = requantize(sums + bias, multiplier, shift, rounding)
    got = requantize(sums * tame.weight[0] + tame.bias, scales.multiplier, scales.shift, rounding)
    assert np.array_equal((got - 3).clip(-128, 127), (expected - 3).clip(-128, 127))
    assert tame.weight.any() and np.abs(tame.bias).max() < 2**24
