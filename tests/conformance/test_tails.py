"""Tails after whole blocks are covered by design, for every family."""

import itertools

import numpy as np
import pytest

from opgen.harness.cases.family import kernel_cases_of
from opgen.harness.cases.suite import DEFAULT_CASES, Suite
from opgen.plan.library import plan_interface
from opgen.schema.implementation import Supports
from opgen.schema.project import read_project

from support.projects import write_project

BLOCKS = (4, 8, 16, 32, 64)
RULES = ("tails after blocks", "every count", "planes of every count")


def channels(extents):
    return extents.channels


def columns(extents):
    return extents.axes[-1].pooled


def filters(extents):
    return extents.depth_multiplier


def length(extents):
    return extents.shape("output")[-1]


def designed_extents(folder, op, layout, seed, rules):
    kernel = {"op": op, "dtype": "int8", **({"layout": layout} if layout else {})}
    (function,) = plan_interface(read_project(write_project(folder, kernels=[kernel]))).functions
    suite = Suite(function, seed, DEFAULT_CASES, Supports(), designed=True)
    family, rng = kernel_cases_of(function), np.random.default_rng(seed)
    plans = (plan for plan in suite.plans if plan.design.rule in rules)
    choices = (plan.choices(row, rng) for plan in plans for row in range(len(plan.rows)))
    return [family.designed_extents(each, rng) for each in choices]


@pytest.mark.parametrize(
    ("op", "layout", "counts"),
    [
        ("max_pool2d", "nhwc", [channels, columns]),
        ("max_pool2d", "nchw", [channels, columns]),
        ("quantized_avg_pool1d", "nwc", [channels, columns]),
        ("quantized_mean2d", "nhwc", [channels]),
        ("quantized_depthwise_conv2d", "nhwc", [channels, columns]),
        ("quantized_conv2d", "nhwc", [channels, filters, columns]),
        ("quantized_linear", None, [channels, filters, lambda extents: extents.batch]),
        ("quantized_add", None, [length]),
        ("quantized_softmax", None, [length]),
    ],
)
def test_every_tail_follows_two_whole_blocks(tmp_path, op, layout, counts):
    found = designed_extents(tmp_path, op, layout, 0, RULES[1:])
    for count, block in itertools.product(counts, BLOCKS):
        tails = {size % block for size in map(count, found) if size >= 2 * block}
        assert tails == set(range(block))


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    ("op", "counts"), [("max_pool2d", [channels]), ("quantized_conv2d", [channels, filters])]
)
def test_each_fast_window_meets_the_longest_tail_of_each_block(tmp_path, op, counts, seed):
    found = designed_extents(tmp_path, op, "nhwc", seed, RULES[:1])
    windows = {(each.axes[-1].kernel, each.axes[-1].stride) for each in found}
    assert len(windows) >= 3
    for count, block in itertools.product(counts, BLOCKS):
        longest = (each for each in found if count(each) > 2 * block and ~count(each) % block == 0)
        assert {(each.axes[-1].kernel, each.axes[-1].stride) for each in longest} == windows
