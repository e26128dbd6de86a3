"""The scratch that an adapter asks for."""

import subprocess

import pytest

from support.foreign import KERNEL, findings_of, linear_project, report_of, run_saved_program
from support.projects import run_cli


@pytest.mark.parametrize("options", [(), ("--sanitize",)], ids=str)
def test_a_kernel_that_keeps_to_it_passes(tmp_path, options):
    report = report_of(linear_project(tmp_path), *options, cases=20)
    assert report["ok"] and report["passed"] > 40


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("WRITES_PAIRS", "wrote outside its scratch"),
        ("READS_BEFORE", "the guard page before the start of its scratch"),
        ("EXPECTS_ZEROS", "output[0, 0] is"),
    ],
)
def test_one_that_does_not_is_caught(tmp_path, fault, words):
    project = linear_project(tmp_path, fault)
    finding = findings_of(report_of(project))[0]
    assert words in finding["problem"] and finding["parameters"]["channels"] == 1
    assert not report_of(project, "--replay", finding["saved"])["ok"]
    assert run_saved_program(finding, "-fsanitize=address").returncode != 0


def test_a_rig_lends_what_the_tensors_leave(tmp_path):
    assert run_cli("export-cases", linear_project(tmp_path), "-o", tmp_path / "c").exit_code == 0
    sources = ["c/main.c", *tmp_path.glob("c/src/*.c"), KERNEL.with_name("foreign_linear.c")]
    for flags, words in (([], " 0 failed"), (["-DWRITES_PAIRS"], "wrote outside its scratch")):
        subprocess.run(["cc", "-Ic/include", *flags, *sources], cwd=tmp_path, check=True)
        done = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True)
        assert words in done.stdout and done.returncode == len(flags)
