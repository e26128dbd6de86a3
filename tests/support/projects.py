"""Small projects, and the command line, for tests."""

from dataclasses import replace
from pathlib import Path

import yaml
from click.testing import CliRunner

from opgen.cli import main
from opgen.harness.cases.suite import Suite
from opgen.harness.check import check
from opgen.harness.reports.report import Report
from opgen.harness.runners.choose import choose_runner
from opgen.plan.library import plan_library
from opgen.schema.project import read_project

ROOT = Path(__file__).resolve().parents[2]
# avg_pool is the example of the first release, and so has the name of a built-in operator.
PACKS = {
    "avg_pool": ROOT / "tests" / "packs" / "avg_pool",
    "elementwise": ROOT / "tests" / "packs" / "elementwise",
    "hard_swish": ROOT / "examples" / "hard_swish",
    "lp_pool": ROOT / "examples" / "lp_pool",
    "min_pool": ROOT / "examples" / "min_pool",
    "vector_target": ROOT / "examples" / "vector_target",
}


def write_project(folder, **keys):
    path = folder / "opgen.yaml"
    path.write_text(yaml.safe_dump(keys, sort_keys=False))
    return path


def library_of(folder, form=None, **keys):
    """With a `form` every layer takes that, as if a model's flash budget had chosen it."""
    project = read_project(write_project(folder, **keys))
    if form:
        project = replace(project, layers=tuple(replace(a, form=form) for a in project.layers))
    return plan_library(project)


def run_cli(*arguments):
    """An unexpected exception fails the test, where a user would see a traceback."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def assert_matches_reference(library, cases=20, seed=0, runner=None):
    runner = runner or choose_runner(library)
    results = [check(f, Suite(f, seed, cases), runner) for f in library.functions]
    report = Report(library.project.target.name, seed, ["opgen", "test"], results)
    assert report.ok, report.text()
