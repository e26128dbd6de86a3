"""The published tables follow from docs/results/*.csv, and those from the baseline."""

from importlib import import_module
from statistics import geometric_mean

import pytest

from opgen.base.resources import BUILTIN_PROJECT
from opgen.bench.baseline import find_baseline
from opgen.schema.project import read_project

from support.projects import ROOT


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return import_module


def test_the_tables_are_those_of_the_csv_files(tool):
    for path, text in tool("results_page").pages().items():
        assert path.read_text() == text, "run `python tools/results_page.py`"


@pytest.mark.parametrize("work", ["int8", "average"])
@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "cortex-m55", "rv32imc"])
def test_the_means_are_against_the_stated_baseline(tool, target, work):
    def figures(**keys):
        keys |= {"work": work, "function": "layer", "optimize": "speed"}
        rows = tool("tables").read_rows("boards", **keys)
        return {row["layer"]: float(row[target]) for row in rows}

    baseline = find_baseline(read_project(BUILTIN_PROJECT, target), work)
    ours = figures(figure="instructions")
    for peer, counts in {baseline.peer: baseline.instructions, **baseline.rivals}.items():
        mean = geometric_mean(counts[layer] / ours[layer] for layer in counts)
        assert figures(figure="speedup", peer=peer)["all"] == pytest.approx(mean, abs=0.05)


def test_cmsis_nn_has_its_better_compiler():
    """With gcc alone it takes 138,663."""
    baseline = find_baseline(read_project(BUILTIN_PROJECT, "cortex-m0"), "int8")
    assert baseline.instructions["lenet-pool1"] == 84328
