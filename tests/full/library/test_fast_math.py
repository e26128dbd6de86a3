"""Floats stay exact when the user's flags allow the compiler to break them."""

import pytest

from opgen.harness.runners.emulator import Emulation, emulated_runner
from opgen.native.compiler import Compiler

from support.boards import boot_with_flags, with_flags
from support.firmware import POOL, generate_library, run
from support.processes import STRICT_FLAGS
from support.projects import PACKS, ROOT, assert_matches_reference, library_of

WIDE = POOL | {"shape": [1, 9, 5, 21]}
# The pack's averages have sums in order and true divisions, one of them by a power of two.
PACK = {"packs": str(PACKS["avg_pool"])}
COUNTING = {"arguments": {"count_include_pad": True, "divisor_override": None}}
LAYERS = [
    WIDE | {"name": "clamped", "layout": "nhwc", "activation": [0, 6]},
    WIDE | {"name": "indexed", "op": "max_pool2d_with_indices"},
    WIDE | {"name": "halves", "op": "max_pool2d_with_indices_backward", "dtype": "float16"},
    WIDE | {"name": "recomputed", "op": "max_pool2d_backward", "layout": "nhwc"},
    WIDE | {"name": "ninths", "op": "avg_pool2d", "layout": "nhwc"},
    WIDE
    | {"name": "quarters", "op": "avg_pool2d_backward", "kernel_size": 2, "stride": 1}
    | COUNTING,
]
# It flushes subnormals, as the start-up code of a program that is linked with -Ofast does.
FLUSHING_MAIN = """
#include "opgen.h"
static unsigned char workspace[OPGEN_SELF_TEST_BYTES];
int main(void)
{
    uint32_t mode;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode));
    __asm__ volatile("vmsr fpscr, %0" : : "r"(mode | FLUSH) : "memory");
    const char *const fault = opgen_self_test(workspace, sizeof workspace);
    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode) : : "memory");
    return fault != NULL || (mode & FLUSH) != FLUSH;
}
"""


@pytest.mark.parametrize(
    ("target", "compiler", "flags"),
    [
        ("portable", "gcc", "-Ofast"),
        ("portable", "clang-19", "-Ofast -Wno-deprecated"),
        ("portable", "clang-19", "-funsafe-math-optimizations"),
        ("x86-avx2", "gcc", "-ffast-math -mfma"),
        ("x86-avx2", "clang-19", "-ffast-math -mfma"),
    ],
)
def test_on_the_host(tmp_path, target, compiler, flags):
    kernels = [{"op": "max_pool1d_with_indices", "layout": "nwc"}]
    library = library_of(tmp_path, target=target, kernels=kernels, layers=LAYERS, **PACK)
    library = with_flags(library, *flags.split())
    emulation = Emulation(Compiler((compiler, *STRICT_FLAGS, *flags.split())), ())
    assert_matches_reference(library, cases=5, runner=emulated_runner(library, emulation))


@pytest.mark.parametrize(
    ("target", "compiler", "flags", "flush"),
    [
        ("cortex-m4", "gcc", "-Ofast -std=gnu11", 1 << 24),
        ("cortex-m4", "gcc", "-std=gnu11", 0),
        ("cortex-m4", "gcc", "-ffp-contract=fast", 0),
        ("cortex-m4", "clang", "", 0),
        ("cortex-m4", "clang", "-DOPGEN_KEEP_SUBNORMALS", 1 << 24),
        ("cortex-m4", "clang", "-ffast-math", 1 << 24),
        ("cortex-m55", "gcc", "-Ofast", 1 << 24),
        ("cortex-m55", "clang", "-ffast-math", 1 << 24),
    ],
)
def test_on_a_board(tmp_path, target, compiler, flags, flush):
    generate_library(tmp_path, target=target, layers=LAYERS, **PACK)
    main = FLUSHING_MAIN.replace("FLUSH", f"{flush}u")
    boot_with_flags(tmp_path, more=flags, compiler=compiler, main=main)


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_the_code_after_a_layer_keeps_its_fast_math(tmp_path, compiler):
    library = generate_library(tmp_path, layers=LAYERS[:1])
    unity = '#include "src/opgen_clamped.c"\nfloat later(float x) { return x / 5; }\n'
    (library / "unity.c").write_text(unity)
    run(compiler, "-O2", "-ffast-math", "-Iinclude", "-S", "unity.c", cwd=library)
    body = (library / "unity.s").read_text().partition("\nlater:")[2].partition("ret")[0]
    assert "mul" in body


def test_clang_refuses_the_one_flag_that_it_hides_and_cannot_undo():
    source = "src/opgen_max_pool2d_with_indices_backward_f32_nchw.c"
    command = ["clang-19", "-Iinclude", "-fsyntax-only", "-fno-honor-nans", source]
    assert "add -fno-fast-math" in run(*command, cwd=ROOT / "generated", status=1)
