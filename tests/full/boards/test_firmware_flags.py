"""A firmware compiles the library with its own flags, which are seldom opgen's."""

from dataclasses import replace

import pytest

from opgen.errors import BuildError
from opgen.schema.project import read_project

from support.boards import boot_command
from support.firmware import LAYERS, POOL, SELF_TEST_MAIN, generate_library, read_files, run

VECTOR_LAYERS = [
    POOL | {"name": dtype, "dtype": dtype, "layout": "nhwc", "shape": [1, 19, 6, 7]}
    for dtype in ("int8", "int16", "float32")
]
M4, M55 = "-mcpu=cortex-m4 -mthumb", "-mcpu=cortex-m55 -mthumb"


def boot(folder, target, flags, compiler="gcc"):
    library = generate_library(folder, target=target, layers=LAYERS + VECTOR_LAYERS)
    project = read_project(folder / "opgen.yaml")
    project = replace(project, target=project.target.model_copy(update={"flags": flags.split()}))
    run(*boot_command(project, read_files(library) | {"main.c": SELF_TEST_MAIN}, compiler))


@pytest.mark.parametrize(
    ("target", "compiler", "flags"),
    [
        ("cortex-m0", "gcc", "-mcpu=cortex-m0 -mthumb -O0"),
        ("cortex-m0", "gcc", "-mcpu=cortex-m0 -mthumb -O3 -fno-omit-frame-pointer"),
        ("cortex-m4", "gcc", f"{M4} -O0 -std=gnu17 -mfloat-abi=soft"),
        ("cortex-m4", "gcc", f"{M4} -O3 -mfloat-abi=softfp -mfpu=fpv4-sp-d16 -ffreestanding"),
        ("cortex-m4", "clang", f"{M4} -O0 -mfloat-abi=soft -mno-unaligned-access"),
        ("cortex-m55", "gcc", f"{M55} -Og -mfloat-abi=softfp"),
        ("cortex-m55", "gcc", "-mcpu=cortex-m55+nofp -mthumb -O3 -mfloat-abi=hard"),
        ("rv32imc", "gcc", "-march=rv32im -mabi=ilp32 -Og"),
    ],
)
def test_the_self_test_passes(tmp_path, target, compiler, flags):
    boot(tmp_path, target, flags, compiler)


@pytest.mark.parametrize(
    ("target", "flags"),
    [("cortex-m55", f"{M55} -mfloat-abi=soft"), ("cortex-m4", "-mcpu=cortex-m3 -mthumb")],
)
def test_flags_without_the_instructions_are_explained(tmp_path, target, flags):
    with pytest.raises(BuildError, match=f"was generated for {target}: compile it with"):
        boot(tmp_path, target, flags)
