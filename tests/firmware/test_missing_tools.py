"""A machine that lacks a board's tools is told what to install."""

import json

import pytest

from support.projects import run_cli

ARM = ("arm-none-eabi-gcc", "qemu-system-arm")
RISCV = ("riscv64-unknown-elf-gcc", "qemu-system-riscv32")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves nothing on the PATH but stand-ins, which find string.h unless their status is 1."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def install(programs, status=0):
        for name in programs:
            (tmp_path / name).write_text(f"#!/bin/sh\necho '. /libc/string.h' >&2\nexit {status}\n")
            (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize("command", ["test", "bench"])
@pytest.mark.parametrize(
    ("options", "programs", "status", "missing", "package"),
    [
        ("cortex-m4", (), 0, ARM[0], "gcc-arm-none-eabi"),
        ("cortex-m0", ARM, 1, "no C library", "libnewlib-arm-none-eabi"),
        ("cortex-m55", ARM[:1], 0, ARM[1], "qemu-system-arm"),
        ("cortex-m4 --compiler clang", ARM, 0, "clang", "clang-19"),
        ("rv32imc", ARM, 0, RISCV[0], "gcc-riscv64-unknown-elf"),
        ("rv32imc", RISCV, 1, "no C library", "picolibc-riscv64-unknown-elf"),
        ("rv32imc", RISCV[:1], 0, RISCV[1], "qemu-system-misc"),
    ],
)
def test_the_package_is_named(install, command, options, programs, status, missing, package):
    install(programs, status)
    result = run_cli(command, "--target", *options.split())
    assert result.exit_code == 2
    assert missing in result.stderr
    assert f"apt install {package}" in result.stderr


def test_list_says_which_boards_run(install):
    install(ARM)
    targets = {
        each["name"]: each for each in json.loads(run_cli("list", "--json").stdout)["targets"]
    }
    assert targets["cortex-m4"]["runnable"]
    assert not targets["rv32imc"]["runnable"]
    assert "gcc-riscv64-unknown-elf" in targets["rv32imc"]["how"]


def test_generation_needs_no_tools(install, tmp_path):
    assert run_cli("generate", "--target", "cortex-m55").exit_code == 0
    assert "cortex-m55" in (tmp_path / "generated/include/opgen.h").read_text()
