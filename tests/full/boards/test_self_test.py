"""The generated self-test, on the boards."""

from dataclasses import replace

import pytest

from opgen.schema.project import read_project

from support.boards import MAIN_TARGETS, boot_command
from support.firmware import SELF_TEST_MAIN, after_call, generate_library, read_files, run
from support.layers import random_layers

FLUSH_SUBNORMALS = "__builtin_arm_set_fpscr(__builtin_arm_get_fpscr() | 1u << 24);"


def firmware_files(folder, **keys):
    files = read_files(generate_library(folder, **keys)) | {"main.c": SELF_TEST_MAIN}
    return read_project(folder / "opgen.yaml"), files


@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_it_passes_until_a_layer_breaks(tmp_path, target):
    project, files = firmware_files(tmp_path, target=target)
    run(*boot_command(project, files))
    files["src/opgen_bytes.c"] = after_call(
        files["src/opgen_bytes.c"],
        "opgen_bytes",
        "const int8_t *input, int8_t *output",
        "output[60] ^= 1",
    )
    assert run(*boot_command(project, files), status=1) == ""  # a fault would print its cause


def test_it_fits_a_true_cortex_m0(tmp_path):
    layers = random_layers("micro:bit", 8, max_elements=500)
    project, files = firmware_files(tmp_path, target="cortex-m0", optimize="size", layers=layers)
    project = replace(project, target=project.target.model_copy(update={"board": "microbit"}))
    run(*boot_command(project, files, "clang"))


def test_it_notices_an_fpu_that_flushes_subnormals(tmp_path):
    project, files = firmware_files(tmp_path, target="cortex-m4")
    files["main.c"] = SELF_TEST_MAIN.replace("return", f"{FLUSH_SUBNORMALS} return")
    assert run(*boot_command(project, files), status=1) == ""
