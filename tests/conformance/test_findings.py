"""Shrinking, the grid, what is saved, and the reports."""

import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from opgen.harness.cases.suite import Suite
from opgen.harness.reports.case_file import encode_case, read_case
from opgen.testing import check

from support.foreign import SYMBOL, findings_of, foreign_project, report_of, run_saved_program
from support.projects import library_of, run_cli, write_project

RULE = "padding, negative values"


@pytest.fixture(scope="module")
def zero_padding(tmp_path_factory):
    project = foreign_project(tmp_path_factory.mktemp("it's $a folder"), "PADS_WITH_ZERO")
    report = report_of(project, "--junit", project.with_name("junit.xml"), cases=20)
    return project, report, min(findings_of(report), key=lambda f: f["rule"] != RULE)


def test_a_failure_shrinks_to_one_element(zero_padding):
    _, report, finding = zero_padding
    assert finding["rule"] == RULE
    assert finding["parameters"]["input_size"] == [1, 1]
    assert " ".join(" ".join(finding["grid"]).replace("><", "> <").split()) == (
        "input[0, 0] [-1] expected output[0, 0] <-1> <-1> actual output[0, 0] <0> <0>"
    )
    assert report["rules"][RULE]["failed"] == len(finding["cases"]) > 5
    for key in ("passed", "failed", "unsupported"):
        assert report[key] == sum(rule[key] for rule in report["rules"].values())


def test_the_printed_command_replays_it(zero_padding):
    _, _, finding = zero_padding
    result = run_cli(*shlex.split(finding["repeat"])[1:])
    assert result.exit_code == 1
    assert finding["problem"] in result.stdout and "0 passed, 1 failed" in result.stdout
    assert run_cli(*shlex.split(finding["repeat"])[1:], "--generated").exit_code == 0


def test_the_c_program_fails_until_the_kernel_is_mended(zero_padding):
    _, _, finding = zero_padding
    done = run_saved_program(finding)
    assert done.returncode == 1
    assert "a wrong value in output[0]: bits 0x0, not 0xFF" in done.stdout
    assert run_saved_program(finding, "-UPADS_WITH_ZERO").returncode == 0


def test_the_c_program_shows_an_overread_under_the_sanitizer(tmp_path):
    (finding,) = findings_of(report_of(foreign_project(tmp_path, "OVERREADS")))
    assert "AddressSanitizer" in run_saved_program(finding, "-fsanitize=address").stderr


def test_a_later_run_keeps_an_edited_case(tmp_path):
    project = foreign_project(tmp_path, "PADS_WITH_ZERO")

    def saved_case():
        return Path(findings_of(report_of(project))[0]["saved"], "case.json")

    first = saved_case()
    assert saved_case() == first
    original = first.read_text()
    first.write_text("edited")
    assert saved_case().read_text() == original
    assert first.read_text() == "edited"


def test_junit_has_a_test_for_each_rule(zero_padding):
    project, report, finding = zero_padding
    root = ElementTree.parse(project.with_name("junit.xml")).getroot()
    tests = {test.get("name"): test for test in root.iter("testcase")}
    assert tests.keys() == report["rules"].keys()
    assert tests[RULE].find("failure").get("message") == finding["problem"]
    assert tests["dilation"].find("skipped") is not None
    assert len(tests["channel tails"]) == 0
    assert root.get("failures") == str(len(findings_of(report)))


def test_a_kernels_output_stays_text_and_an_unwritable_folder_costs_no_report(tmp_path, caplog):
    project, junit = foreign_project(tmp_path, "SHOUTS"), tmp_path / "junit.xml"
    result = run_cli("test", project, "--cases", 0, "--junit", junit, "--failures", project)
    assert result.exit_code == 1
    assert "<oops &" in ElementTree.parse(junit).find(".//failure").text
    assert f"--only {SYMBOL} --case" in result.stdout
    assert "not saved" in caplog.text


def test_a_layer_is_cropped_round_its_window(tmp_path):
    def shifted(x, *window):
        output = np.maximum.reduce([x[..., h::2, w::2] for h in (0, 1) for w in (0, 1)])
        output[0, 3, 9, 12] = x[0, 3, 18, 24]
        return output

    layer = {"name": "p", "op": "max_pool2d", "dtype": "int16", "shape": [1, 4, 32, 32]}
    project = write_project(tmp_path, layers=[layer | {"kernel_size": 2}])
    (finding,) = findings_of(check(project, python=shifted, cases=0).json())
    grid = "\n".join(finding["grid"])
    assert "input[0, 3, 16:23, 21:30]" in grid and len(finding["grid"]) == 3 * 7
    assert finding["grid"][0].split()[-9:] == ["0"] * 9
    assert grid.count("<") == 2 and grid.count("[") == 3 + 4


def test_every_kind_of_case_survives_its_file(tmp_path):
    kernels = [
        {"op": "max_pool1d_with_indices_backward", "dtype": "bfloat16", "index": "offset8"},
        {"op": "quantized_max_pool1d", "dtype": "uint8"},
        {"op": "adaptive_max_pool1d_backward", "dtype": "float64"},
        {"op": "max_unpool1d", "dtype": "float16", "layout": "nwc"},
    ]
    library, path = library_of(tmp_path, kernels=kernels, parts=True), tmp_path / "case.json"
    for function in library.functions:
        for case in (case for case in Suite(function, 0, 5) if case.reads < 300):
            path.write_text(encode_case(case, ""))
            again = read_case(path, library)
            for name in ("geometry", "scalars", "status", "params", "null", "parts", "shift"):
                assert getattr(again, name) == getattr(case, name)
            for name, array in case.inputs.items():
                assert again.inputs[name].tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 4, "new": 1}, "version 4 is newer"),
        ({"format": "other"}, "format"),
        ({"function": "opgen_max_pool2d_i8_nchw"}, f"did you mean '{SYMBOL}'"),
        ({"inputs": {"input": "1 2"}}, "needs 1 values, not 2"),
        ({"inputs": {"input": "300"}}, "not int8"),
        ({"arguments": {"kernel_size": 0}}, "kernel_size must be at least 1"),
        ({"bad_params": {"stride": 0}}, "stride cannot be 0"),
        ({"status": "FINE"}, "unknown status"),
        ({"null": ["input"]}, "null"),
        ("{", "case.json:1: not JSON"),
    ],
)
def test_a_bad_case_file(zero_padding, tmp_path, change, words):
    project, _, finding = zero_padding
    saved = json.loads((Path(finding["saved"]) / "case.json").read_text())
    (tmp_path / "case.json").write_text(change if change == "{" else json.dumps(saved | change))
    result = run_cli("test", project, "--replay", tmp_path / "case.json")
    assert result.exit_code == 2
    assert words in result.stderr
