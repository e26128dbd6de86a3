"""What opgen does differently on Windows and macOS, as far as Linux can run it."""

import pytest

from opgen import ToolError, reference
from opgen.base import host
from opgen.boards.toolchain import emulator_version, find_toolchain
from opgen.native.compiler import find_compiler
from opgen.native.shell import split_command
from opgen.schema.catalog import builtin_catalog
from opgen.testing import check

from support.foreign import SYMBOL, findings_of, foreign_project, report_of
from support.projects import run_cli, write_project


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(host, "WINDOWS", True)


@pytest.fixture
def no_fork(monkeypatch):
    monkeypatch.setattr(host, "LINUX", False)
    monkeypatch.delattr("os.fork")


def stand_in(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"C:\mingw\bin\gcc.exe -O1", [r"C:\mingw\bin\gcc.exe", "-O1"]),
        (r'"C:\Program Files\cc" -I"D:\a b\"', [r"C:\Program Files\cc", "-ID:\\a b\\"]),
        (r"\\server\O'Neil\#1\gcc", [r"\\server\O'Neil\#1\gcc"]),
    ],
)
def test_a_windows_command_keeps_its_backslashes(windows, text, words):
    assert split_command(text) == words


@pytest.mark.parametrize(("status", "flags"), [(0, ["-Wa,-muse-unaligned-vector-move"]), (1, [])])
def test_avx_spills_are_unaligned_if_the_assembler_can(
    windows, tmp_path, monkeypatch, status, flags
):
    program = stand_in(tmp_path / "my cc.exe", f"exit {status}")
    monkeypatch.setenv("CC", program.removesuffix(".exe"))
    assert find_compiler().command == (program, *flags)


def test_a_qemu_that_opens_files_as_text_is_refused(windows, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    stand_in(tmp_path / "arm-none-eabi-gcc", "echo '. /libc/string.h' >&2")
    target = builtin_catalog().target("cortex-m4")
    stand_in(tmp_path / "qemu-system-arm", "echo QEMU emulator version 7.2.0")
    with pytest.raises(ToolError, match=r"8\.0 or later"):
        find_toolchain(target)
    stand_in(tmp_path / "qemu-system-arm", "echo QEMU emulator version 8.0.0")
    emulator_version.cache_clear()
    assert find_toolchain(target).target == target


def test_a_python_kernel_that_exits_fails_without_a_worker(windows, no_fork, tmp_path):
    def leaves(x, *window):
        if x.shape[1] == 1030:
            raise SystemExit(0)
        return reference.max_pool1d(x, *window)

    report = check(write_project(tmp_path, kernels=[{"op": "max_pool1d"}]), python=leaves, cases=0)
    assert report.passed > 50 and "crashed with SystemExit" in report.text()


def test_c_has_guard_pages_without_a_fork(no_fork, tmp_path):
    project = foreign_project(tmp_path, "UNDERREADS")
    (finding,) = findings_of(report_of(project))
    assert finding["problem"].startswith("crashed with SIG")
    assert report_of(project, "--no-guard-pages")["ok"]


def test_the_linker_names_a_missing_function(no_fork, tmp_path):
    result = run_cli("test", foreign_project(tmp_path, f"{SYMBOL}=other"))
    assert result.exit_code == 2
    assert f"does not define {SYMBOL}; `opgen adapter`" in result.stderr
