"""Cases and reports that each release wrote, for the kernel in support/foreign_pool.c."""

import json
from pathlib import Path

import pytest

from opgen.harness.check import check
from opgen.harness.foreign.implementation import Choice, library_under_test
from opgen.harness.reports.case_file import encode_case, read_case
from opgen.harness.runners.choose import choose_runner
from opgen.schema.project import read_project

from support.foreign import findings_of, foreign_project, report_of

RELEASED = Path(__file__).with_name("released")
each_release = pytest.mark.parametrize(
    ("release", "fault"), [("33efa9b", "PADS_WITH_ZERO"), ("220512a", "REMEMBERS")]
)


def assert_has_the_fields_of(new, old):
    assert type(new) is type(old) or old is None
    if isinstance(old, dict):
        for key, value in old.items():
            assert_has_the_fields_of(new[key], value)
    elif isinstance(old, list) and old:
        assert_has_the_fields_of(new[0], old[0])


@each_release
def test_the_case_replays_and_is_written_as_it_was(tmp_path, release, fault):
    project, path = foreign_project(tmp_path, fault), RELEASED / release / "case.json"
    problem = json.loads(path.read_text())["problem"]
    (finding,) = findings_of(report_of(project, "--replay", path))
    assert finding["problem"] == problem
    assert report_of(project, "--replay", path, "--generated")["ok"]
    case = read_case(path, library_under_test(read_project(project), Choice()))
    assert encode_case(case, problem) == path.read_text()


@each_release
def test_a_report_has_every_field_that_it_had(tmp_path, release, fault):
    old = json.loads((RELEASED / release / "report.json").read_text())
    report = report_of(foreign_project(tmp_path, fault))
    assert_has_the_fields_of(report, old)
    assert report["version"] == old["version"]
    assert findings_of(report)[0]["rule"] == findings_of(old)[0]["rule"]


def test_each_kind_of_case_replays(tmp_path):
    """Indices, constants, a float's bits, parts, alignment and refusals. A line is a case.json."""
    library = library_under_test(read_project(RELEASED / "220512a/kinds.yaml"), Choice())
    runner, path = choose_runner(library), tmp_path / "case.json"
    for line in (RELEASED / "220512a/kinds.jsonl").read_text().splitlines():
        path.write_text(line)
        case = read_case(path, library)
        assert json.loads(encode_case(case, "")) == json.loads(line)
        assert check(case.function, [case], runner).passed == 1
