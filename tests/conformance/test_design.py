"""Covering arrays, the designed cases, and the cases from a project's layers."""

import itertools
import math

import numpy as np
import pytest

from opgen import reference
from opgen.harness.cases.covering import Column, Covering
from opgen.harness.cases.suite import DEFAULT_CASES, Suite
from opgen.harness.cases.traits import lacking
from opgen.harness.families.window import levels
from opgen.schema.implementation import Supports
from opgen.testing import check

from support.foreign import findings_of, foreign_project, report_of
from support.projects import library_of, run_cli, write_project

KERNEL = {"op": "max_pool2d", "dtype": "int8", "layout": "nhwc"}


def only_design(monkeypatch, rule):
    monkeypatch.setattr(levels, "DESIGNS", [d for d in levels.DESIGNS if d.rule == rule])


def designed_cases(folder, supports, kernel=KERNEL):
    (function,) = library_of(folder, kernels=[kernel]).functions
    suite = Suite(function, 0, DEFAULT_CASES, Supports(**supports), designed=True)
    cases = map(suite.case, reversed(range(len(suite))))
    return list(itertools.takewhile(lambda case: case.rule != "calls in a row", cases))


@pytest.mark.parametrize("strength", [2, 3, 4])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_an_array_has_every_combination_that_is_cheap_enough(strength, seed):
    costs, limit = [[1, 1, 2, 4, 8], [1, 3, 9], [1, 1, 1], [1, 5], [1, 1], [1, 2], [1]], 40
    columns = [Column(np.ones(len(each)), np.array(each, float)) for each in costs]
    covering = Covering(columns, strength, limit)
    rows = covering.rows(np.random.default_rng(seed))

    def cost(group, levels):
        return math.prod(costs[column][level] for column, level in zip(group, levels, strict=True))

    total = 0
    for group in itertools.combinations(range(len(costs)), strength):
        levels = itertools.product(*(range(len(costs[column])) for column in group))
        wanted = {each for each in levels if cost(group, each) <= limit}
        assert set(map(tuple, rows[:, group].tolist())) == wanted
        total += len(wanted)
    assert max(cost(range(len(costs)), row) for row in rows) <= limit
    assert covering.count(rows) == (total, total) and covering.count(rows[:3])[0] < total


def test_a_quick_suite_is_the_start_of_the_default_one(tmp_path):
    (function,) = library_of(tmp_path, kernels=[{"op": "max_pool1d"}]).functions
    quick, whole = (Suite(function, 3, count, designed=True) for count in (20, DEFAULT_CASES))
    assert len(quick) == len(Suite(function, 3, 20)) and not quick.has_designs
    one, other = quick.case(len(quick) - 1), whole.case(len(quick) - 1)
    assert one.geometry == other.geometry
    assert one.inputs["self"].tobytes() == other.inputs["self"].tobytes()


def test_each_axis_passes_each_power_of_two(tmp_path, monkeypatch):
    only_design(monkeypatch, "long axes")
    shapes = [case.geometry.shape("pooled") for case in designed_cases(tmp_path, {})]
    for axis, bits in itertools.product((0, 2, 3), (7, 8, 15, 16)):
        assert any(2**bits < shape[axis] < 2**bits + 16 for shape in shapes), (axis, bits)


def test_designed_cases_keep_to_what_is_supported(tmp_path, monkeypatch):
    only_design(monkeypatch, "long windows")
    supports = dict.fromkeys(("padding", "batches", "ceil_mode", "nan", "infinities"), False)
    cases = designed_cases(tmp_path, supports, {"op": "max_pool1d"})
    assert len(cases) > 80 and not any(map(lacking, cases))


def test_the_report_says_what_was_covered_and_ruled_out(tmp_path, monkeypatch):
    only_design(monkeypatch, "long windows")
    whole = report_of(foreign_project(tmp_path), cases=DEFAULT_CASES)
    (design,) = whole["functions"][0]["coverage"]
    assert whole["ok"] and design["covered"] == design["combinations"] > 1000
    assert "window: kernel 2 stride 2 dilation 259" in design["ruled_out"]["dilation"]
    assert "kernel 16 stride 16" in design["factors"]["window"]

    text = run_cli("test", foreign_project(tmp_path, "DECLINES_CEIL")).stdout
    assert f" of {design['combinations']:,} pairs" in text and "2 by dilation" in text
    assert f"{design['covered']:,} of" not in text


LAYER = {"name": "p", "op": "max_pool1d", "shape": [1, 43, 211], "kernel_size": 11, "stride": 7}


@pytest.mark.parametrize("shape", [(1, 43, 211), (1, 44, 211), (1, 43, 210), (2, 43, 211)], ids=str)
def test_a_kernel_meets_the_projects_layers_and_their_neighbours(tmp_path, monkeypatch, shape):
    monkeypatch.setattr("opgen.harness.run._SHRINK_SECONDS", 0)

    def pool(x, *window):
        if x.shape[1] not in (43, 44):
            raise NotImplementedError
        return reference.max_pool1d(x, *window) + np.float32(x.shape == shape)

    project = write_project(tmp_path, kernels=[{"op": "max_pool1d"}], layers=[LAYER])
    report = check(project, python=pool, only="max_pool1d*", cases=0)
    assert len(findings_of(report.json())) == 1 and report.rules["a layer's neighbour"].passed
