"""Faults that need earlier calls."""

import json
import shlex
from pathlib import Path

import pytest

from opgen import reference
from opgen.harness.families.window import levels
from opgen.testing import check

from support.foreign import findings_of, foreign_project, report_of, run_saved_program
from support.projects import run_cli, write_project


def test_the_calls_are_named_shrunk_and_saved(tmp_path):
    project = foreign_project(tmp_path, "REMEMBERS")
    (finding,) = findings_of(report_of(project))
    assert finding["rule"] == "earlier calls" and not finding["supports"]
    assert [call["channels"] for call in finding["earlier"]] == [17]
    assert finding["earlier"][0]["input_size"] == finding["parameters"]["input_size"] == [1, 1]
    assert json.loads(Path(finding["saved"], "case.json").read_text())["version"] == 2

    replay = run_cli(*shlex.split(finding["repeat"])[1:])
    assert replay.exit_code == 1 and "and fails after 1 call:" in replay.stdout
    assert run_saved_program(finding).returncode == 1
    assert run_saved_program(finding, "-UREMEMBERS").returncode == 0


@pytest.mark.parametrize("second", [["--replay", "b/case.json"], ["b/case.json"]])
def test_a_replay_takes_one_case(second):
    result = run_cli("test", "--replay", "a/case.json", *second)
    assert result.exit_code == 2 and "--replay takes one case" in result.stderr


def test_a_table_that_is_kept_for_the_same_shape_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(levels, "DESIGNS", ())
    monkeypatch.setattr("opgen.harness.run._SHRINK_SECONDS", 0)
    kept = {}

    def pool(x, kernel_size, *rest):
        output = reference.max_pool1d(x, kernel_size, *rest)
        if kept.get("key") != (key := (x.shape, output.shape, rest)):
            kept.update(key=key, kernel_size=kernel_size)
        return reference.max_pool1d(x, kept["kernel_size"], *rest)

    project = write_project(tmp_path, kernels=[{"op": "max_pool1d"}])
    (finding,) = findings_of(check(project, python=pool).json())
    assert finding["rule"] == "earlier calls" and len(finding["earlier"]) == 1


@pytest.mark.parametrize("build", [(), ("--cflags", "-O1")], ids=["in process", "in a driver"])
def test_what_is_kept_by_address_is_found_and_replayed(tmp_path, monkeypatch, build):
    monkeypatch.setattr(levels, "DESIGNS", ())
    monkeypatch.setattr("opgen.harness.run._SHRINK_SECONDS", 0)
    project = foreign_project(tmp_path, "KEEPS_BY_ADDRESS")
    (finding,) = findings_of(report_of(project, *build, cases=200))
    assert finding["rule"] == "earlier calls"
    assert run_cli(*shlex.split(finding["repeat"])[1:]).exit_code == 1


def test_a_failure_that_does_not_recur_says_so(tmp_path):
    def once(x, *window):
        if not (mark := tmp_path / "mark").exists():
            mark.touch()
            return None
        return reference.max_pool1d(x, *window)

    layer = {"name": "p", "op": "max_pool1d", "shape": [1, 1, 2], "kernel_size": 2}
    report = check(write_project(tmp_path, layers=[layer]), python=once, cases=0)
    assert [f["rule"] for f in findings_of(report.json())] == ["a failure that does not recur"]
