"""On 32-bit Arm no compiler vectorises or fuses the library's floats, and only the library's."""

import re
import shutil

import pytest

from opgen.boards.toolchain import find_toolchain
from opgen.schema.catalog import builtin_catalog

from support.firmware import generate_library, run
from support.processes import STRICT_FLAGS
from support.projects import PACKS

HELIUM = "-mcpu=cortex-m55 -mfloat-abi=hard"
NEON = "-march=armv7-a -mfpu=neon-vfpv4 -mfloat-abi=hard"
# Work for each vectoriser, for a scatter, and for a fused sum.
BAIT = """
    float *to = (float *)(void *)grad_input;
    const float *from = (const float *)(const void *)grad_output;
    size_t count = (size_t)from[0];
    const float a = to[0] + from[1], b = to[1] + from[2], c = to[2] + from[3], d = to[3] + from[4];
    to[0] = a; to[1] = b; to[2] = c; to[3] = d;
    for (size_t i = 0; i < count; ++i) { to[i] = from[i] * to[i] + 1.0f; }
    size_t at = 0;
    while (at < count) { to[3 * at] = 2.0f; ++at; }
    do { to[--at] += 1.0f; } while (at != 0);
"""
VECTOR_ARITHMETIC = r"\tv(add|mul|fm[as]|ml[as])\w*\.f32\s+[qd]\d"
FUSED = r"\tvfma"
SCATTER = r"\tvstrw\S*\s+q\d, \[(r\w+, )?q"
LAYER = {"name": "bait", "op": "avg_pool2d_backward", "shape": [1, 2, 8, 8], "kernel_size": 2}
LAYER |= {"arguments": {"count_include_pad": True, "divisor_override": None}}


def assembly(folder, compiler, flags, dtype):
    """Of BAIT in a pack's operator, and of BAIT in the user's function that follows it."""
    pack = shutil.copytree(PACKS["avg_pool"], folder / "pack")
    blocks = '{%% extends "pack/operator.c.j2" %%}{%% block compute %%}%s{%% endblock %%}'
    (pack / "templates/avg_pool_backward.c.j2").write_text(blocks % BAIT)
    operator = pack / "operators/avg_pool2d_backward.yaml"
    operator.write_text(operator.read_text().replace("float64", "int32"))
    keys = {"target": "portable", "packs": str(pack), "self_test": False}
    library = generate_library(folder, layers=[LAYER | {"dtype": dtype}], **keys)
    later = "void later(const float *grad_output, float *grad_input)"
    (library / "unity.c").write_text(f'#include "src/opgen_bait.c"\n{later} {{ {BAIT} }}\n')
    command = find_toolchain(builtin_catalog().target("cortex-m55"), compiler).compiler.command
    flags = [*STRICT_FLAGS, *flags.split(), "-O3", "-Iinclude", "-S", "-o", "-"]
    return run(*command, *flags, "unity.c", cwd=library).split("\nlater:")


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize(
    ("compiler", "flags", "signs"),
    [
        ("gcc", HELIUM, [VECTOR_ARITHMETIC, FUSED]),
        ("gcc", f"{NEON} -ffast-math", [VECTOR_ARITHMETIC, FUSED]),
        ("clang", HELIUM, [VECTOR_ARITHMETIC, FUSED, SCATTER]),
        ("clang", NEON, [VECTOR_ARITHMETIC, FUSED]),
    ],
)
def test_a_packs_code_stays_as_written(tmp_path, compiler, flags, signs, dtype):
    ours, users = assembly(tmp_path, compiler, flags, dtype)
    assert [sign for sign in signs if re.search(sign, ours)] == []
    assert [sign for sign in signs if re.search(sign, users)] == signs


@pytest.mark.parametrize(
    "flag", ["-fno-signed-zeros", "-freciprocal-math", "-funsafe-math-optimizations"]
)
def test_clang_refuses_what_it_cannot_undo(tmp_path, flag):
    with pytest.raises(AssertionError, match="add -fno-fast-math"):
        assembly(tmp_path, "clang", f"{HELIUM} {flag}", "float32")
