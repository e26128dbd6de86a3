"""Someone else's C on other CPUs, and one axis where size_t has 32 bits."""

import subprocess

import pytest

from opgen.boards.firmware import build_firmware
from opgen.boards.toolchain import find_toolchain
from opgen.schema.project import read_project

from support import one_axis
from support.foreign import findings_of, foreign_project, linear_project, report_of
from support.projects import run_cli


@pytest.mark.parametrize(("target", "optimize"), [("cortex-m4", "speed"), ("rv32imc", "size")])
def test_one_axis(tmp_path, target, optimize):
    project, files = one_axis.program(tmp_path, target, optimize)
    firmware = build_firmware(project, find_toolchain(project.target), files)
    assert subprocess.run(firmware.command(), timeout=120, check=False).returncode == 0


@pytest.mark.parametrize("target", ["cortex-m0", "rv32imc", "aarch64-neon"])
def test_a_right_kernel_passes(tmp_path, target):
    supports = {"dilation": False, "alignment": 64}
    project = foreign_project(tmp_path, "NEEDS_ALIGNMENT", supports=supports)
    report = report_of(project, "--target", target)
    assert report["ok"] and report["passed"] > 50 and report["target"] == target


@pytest.mark.parametrize(
    ("fault", "target", "words"),
    [
        ("PADS_WITH_ZERO", "cortex-m4", "is 0, not -1"),
        ("CRASHES", "cortex-m4", "illegal instruction"),
        ("ASSERTS", "cortex-m4", "assertion failed: channels != 17"),
        ("ASSERTS", "rv32imc", "assertion failed: channels != 17"),
        ("OVERWRITES", "cortex-m55", "wrote outside output"),
        ("OVERREADS", "aarch64-neon", "SIGSEGV"),
    ],
)
def test_a_fault_is_found_and_shrunk(tmp_path, fault, target, words):
    report = report_of(foreign_project(tmp_path, fault), "--target", target)
    finding = findings_of(report)[0]
    assert words in finding["problem"]
    assert finding["parameters"]["input_size"] == [1, 1]
    assert report["rules"]["a large window"]["passed"] > 0


def test_a_hang_on_a_board(tmp_path):
    report = report_of(foreign_project(tmp_path, "SPINS"), "--target", "cortex-m4", "--timeout", 2)
    assert [finding["kind"] for finding in findings_of(report)] == ["hang"]
    assert report["rules"]["a large window"]["passed"] > 0


@pytest.mark.parametrize(("flags", "status"), [((), 0), (("-DPADS_WITH_ZERO",), 1)])
def test_exported_cases_run_on_a_board(tmp_path, flags, status):
    run_cli("export-cases", foreign_project(tmp_path), "-o", tmp_path / "cases", "--cases", 20)
    paths = (tmp_path / "cases").glob("*/*")
    files = {str(path.relative_to(tmp_path / "cases")): path.read_text() for path in paths}
    files["pool.c"] = (tmp_path / "pool.c").read_text()
    files["rig.c"] = '#include "opgen_cases.h"\nint main(void) { return !opgen_run_cases(0).ok; }\n'
    project = read_project(tmp_path / "opgen.yaml", "cortex-m0")
    firmware = build_firmware(project, find_toolchain(project.target), files, flags)
    assert subprocess.run(firmware.command(), timeout=120, check=False).returncode == status


def test_a_board_lends_scratch_between_guards(tmp_path):
    assert report_of(linear_project(tmp_path), "--target", "cortex-m4")["ok"]
    report = report_of(linear_project(tmp_path, "WRITES_PAIRS"), "--target", "cortex-m4")
    assert findings_of(report)[0]["problem"] == "wrote outside its scratch"
