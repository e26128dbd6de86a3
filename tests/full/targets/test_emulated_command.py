"""`opgen test` for another CPU."""

import json
import shutil

import pytest

from opgen.base import host
from opgen.harness.runners import driver

from support.docs import run_page
from support.emulation import assert_exact_when_emulated
from support.firmware import after_call
from support.projects import library_of, run_cli, write_project

LAYER = {
    "name": "pool",
    "op": "max_pool2d",
    "layout": "channels_last",
    "shape": [1, 3, 4, 4],
    "kernel_size": 2,
}


@pytest.fixture(autouse=True)
def _another_cpu(monkeypatch):
    monkeypatch.setattr(host, "architecture", lambda: "x86_64")


def test_the_manual(tmp_path):
    run_page("docs/targets.md", tmp_path)


@pytest.mark.parametrize(
    ("target", "present", "package"),
    [
        ("aarch64-neon", [], "apt install qemu-user"),
        ("aarch64-neon", ["qemu-aarch64"], "apt install gcc-aarch64-linux-gnu"),
        ("rv64gcv", ["qemu-riscv64"], "apt install clang-19 lld-19"),
    ],
)
def test_a_missing_tool_is_named_with_its_package(tmp_path, monkeypatch, target, present, package):
    for name in present:
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run_cli("test", "--target", target)
    assert result.exit_code == 2
    assert package in result.stderr
    targets = json.loads(run_cli("list", "--json").stdout)["targets"]
    listed = {each["name"]: each for each in targets}
    assert not listed[target]["runnable"]
    assert package in listed[target]["how"]


def test_a_compiler_without_its_c_library_is_named_with_the_package(tmp_path, monkeypatch):
    compiler = tmp_path / "aarch64-linux-gnu-gcc"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which(compiler.name)} -nostdinc "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    result = run_cli("test", "--target", "aarch64-neon")
    assert result.exit_code == 2
    assert "libc6-dev-arm64-cross" in result.stderr
    assert "stdlib.h" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--compiler", "gcc"], "builds with clang only"), (["--sanitize"], "has no sanitizers")],
)
def test_options_that_cannot_apply_are_refused(options, cause):
    result = run_cli("test", "--target", "rv64gcv", *options)
    assert result.exit_code == 2
    assert cause in result.stderr


def add_unused_read(monkeypatch, offset):
    """Makes the layer read one element outside its input, and discard it."""
    library_code = driver.library_code

    def faulty(*arguments):
        files, linked = library_code(*arguments)
        read = f"if (input) (void)((const volatile float *)input)[{offset}];"
        parameters = "const float *input, float *output"
        source = files["src/opgen_pool.c"]
        files["src/opgen_pool.c"] = after_call(source, "opgen_pool", parameters, read)
        return files, linked

    monkeypatch.setattr(driver, "library_code", faulty)


@pytest.mark.parametrize(
    ("target", "offset"), [("aarch64-neon", "OPGEN_POOL_INPUT_COUNT"), ("rv64gcv", -1)]
)
def test_qemu_catches_an_unused_overread(tmp_path, monkeypatch, target, offset):
    add_unused_read(monkeypatch, offset)
    result = run_cli("test", write_project(tmp_path, target=target, layers=[LAYER]), "--cases", 0)
    assert result.exit_code == 1
    assert "SIGSEGV" in result.stdout


def test_bochs_catches_an_unused_overread(tmp_path, monkeypatch):
    add_unused_read(monkeypatch, "OPGEN_POOL_INPUT_COUNT")
    library = library_of(tmp_path, target="x86-avx512", layers=[LAYER])
    with pytest.raises(AssertionError, match="exit status 139"):
        assert_exact_when_emulated(library, "gcc")
