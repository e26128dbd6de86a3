"""Compiling and running from Windows. The host's C is MinGW's, in Windows programs and DLLs."""

import json

import pytest

from opgen.harness.foreign.adapter import adapter_headers
from opgen.plan.library import plan_library
from opgen.schema.project import read_project

from support.firmware import AVERAGES, LAYERS
from support.foreign import findings_of, foreign_project
from support.processes import run
from support.projects import run_cli, write_project
from support.wine import windows_path

LOAD = """
import numpy, opgen
x = numpy.random.default_rng(0).standard_normal((2, 3, 40), "float32")
for _ in range(2):  # The second time, the cached DLL is in use.
    assert (opgen.load().max_pool1d(x, 3, 2) == opgen.reference.max_pool1d(x, 3, 2)).all()
"""
# This QEMU is a Linux program, so its version says nothing of how it treats Windows's files.
ON_A_BOARD = """
import opgen.boards.toolchain, opgen.cli
opgen.boards.toolchain._require_binary_files = lambda _: None
opgen.cli.main()
"""


def report_of(done, status):
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def test_load_with_backslashes_and_a_space_in_cc(wine, tmp_path):
    done = wine.python(LOAD, cwd=tmp_path, CC=f'"{windows_path(wine.tools / "gcc")}" -Wall')
    assert done.returncode == 0, done.stderr


def test_generated_kernels_pass(wine, tmp_path):
    write_project(tmp_path, target="native", layers=[*LAYERS[:2], *AVERAGES])
    strict = "gcc -pedantic -Wall -Wextra -Wconversion -Werror"
    assert report_of(wine.opgen("test", "--json", "--cases", 8, cwd=tmp_path, CC=strict), 0)["ok"]


def test_an_overread_is_found_and_its_program_builds(wine, tmp_path):
    folder = tmp_path / "R&D 100%"
    folder.mkdir()
    foreign_project(folder, "OVERREADS")
    (finding,) = findings_of(report_of(wine.opgen("test", "--json", "--cases", 0, cwd=folder), 1))
    assert finding["problem"] == "crashed with an access violation"
    assert finding["parameters"]["input_size"] == [1, 1]
    assert finding["repeat"].startswith("opgen test --replay opgen-failures\\")

    (saved,) = folder.glob("opgen-failures/*")
    saved = saved.rename(tmp_path / "saved")
    assert wine.run("cmd", "/c", "build.bat", cwd=saved).returncode == 0
    assert wine.run(saved / "main.exe", cwd=saved).returncode == 0


def test_a_dll_chosen_by_a_pattern(wine, tmp_path):
    project = foreign_project(tmp_path, sources="opgen_pool.dll")
    for path, text in adapter_headers(plan_library(read_project(project))).items():
        (tmp_path / path.removeprefix("include/")).write_text(text)
    run("x86_64-w64-mingw32-gcc", "-shared", "pool.c", "-o", "opgen_pool.dll", cwd=tmp_path)
    options = ["--only", "opgen*", "--case", 17, "--junit", "NUL", "--json"]
    assert report_of(wine.opgen("test", *options, cwd=tmp_path), 0)["passed"] == 1


def test_jobs_give_the_same_report(wine, tmp_path):
    project, options = write_project(tmp_path, layers=LAYERS[:2]), ["--json", "--cases", 0]
    windows = report_of(wine.opgen("test", *options, "--jobs", 2, cwd=tmp_path), 0)
    assert windows == json.loads(run_cli("test", project, *options).stdout)


def test_what_cannot_work_is_said(wine, tmp_path):
    write_project(tmp_path, layers=LAYERS[:1])
    done = wine.opgen("test", "--python", "opgen.reference", "--json", "--cases", 0, cwd=tmp_path)
    assert report_of(done, 0)["ok"] and b"without guard pages or a timeout" in done.stderr
    done = wine.opgen("test", "--sanitize", cwd=tmp_path)
    assert done.returncode == 2 and b"sanitizer libraries" in done.stderr


@pytest.mark.parametrize("command", [["test", "--cases", "2"], ["bench"]], ids=lambda c: c[0])
def test_a_board_gives_the_same_report(wine, tmp_path, command):
    project = write_project(tmp_path, target="cortex-m4", layers=LAYERS[:1])
    windows = report_of(wine.python(ON_A_BOARD, *command, "--json", cwd=tmp_path), 0)
    assert windows == json.loads(run_cli(*command, project, "--json").stdout)
