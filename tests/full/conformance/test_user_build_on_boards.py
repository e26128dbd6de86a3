"""--compiler and --cflags for emulated targets."""

import shutil

import pytest

from opgen.testing import check

from support.projects import write_project

LAYER = {"name": "p", "op": "avg_pool1d", "shape": [1, 2, 9], "kernel_size": 3}
SOFT = "-mfloat-abi=soft -Wall -Wconversion -Werror"


@pytest.mark.parametrize(
    ("target", "compiler", "flags"),
    [
        ("cortex-m4", None, f"-O3 -flto {SOFT}"),
        ("cortex-m4", "clang-19", f"-Oz -fno-vectorize {SOFT}"),
        ("rv32imc", "riscv64-unknown-elf-gcc", "-Og -march=rv32im"),
        ("aarch64-neon", "clang-19", "-O1"),
    ],
)
def test_the_build_is_the_users(tmp_path, target, compiler, flags):
    project = write_project(tmp_path, target=target, layers=[LAYER])
    compiler = compiler and shutil.which(compiler)
    assert check(project, compiler=compiler, cflags=flags, cases=0).ok


def test_a_flag_that_breaks_a_kernel_is_found(tmp_path):
    layer = LAYER | {"op": "max_pool1d", "dtype": "int16"}
    project = write_project(tmp_path, target="rv32imc", layers=[layer])
    (tmp_path / "bad.h").write_text("#include <stdint.h>\n#define int16_t uint16_t\n")
    report = check(project, cflags=f"-include {tmp_path}/bad.h", cases=0)
    assert [rule for _, rule in report.new] == ["negative values"]
