"""No order of archives leaves CMSIS-NN's function in place unnoticed."""

import itertools
import signal

import pytest

from support.firmware import run
from support.nodes import DEPTHWISE, MAX_POOL, generate_for
from support.projects import ROOT
from support.replaced import ARCHIVES, PROBED, write_stand_ins


def make(folder, link, status=0, flags=""):
    (folder / "Makefile").write_text(
        "include generated/opgen.mk\n"
        f"CFLAGS = -ffunction-sections -fdata-sections -I. $(OPGEN_INCLUDES) {flags}\n"
        "LDFLAGS = -Wl,--gc-sections\n"
        "OURS = $(OPGEN_SOURCES:.c=.o)\n"
        "program: main.o libopgen.a libruntime.a libstock.a\n"
        f"\t$(CC) $(CFLAGS) -Wl,--gc-sections main.o {link} -o $@\n"
        "libopgen.a: $(OURS)\n\t$(AR) rcs $@ $^\n"
        "lib%.a: %.o\n\t$(AR) rcs $@ $^\n"
        ".SECONDARY:\n.PHONY: program\n"
    )
    return run("make", cwd=folder, status=status)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linking")
    generate_for(folder, [MAX_POOL], cmsis_nn=True)
    write_stand_ins(folder)
    return folder


@pytest.mark.parametrize(
    "inputs",
    [
        *(" ".join(f"lib{name}.a" for name in order) for order in itertools.permutations(ARCHIVES)),
        "$(OURS) runtime.o stock.o",
        "libruntime.a -Wl,--whole-archive libstock.a -Wl,--no-whole-archive libopgen.a",
    ],
)
def test_including_the_fragment_is_enough(folder, inputs):
    make(folder, f"$(LDFLAGS) {inputs}")
    assert run(folder / "program") == "own: opgen, other: stock\n"


def test_a_link_without_the_options_fails(folder):
    printed = make(folder, "$(OURS) libruntime.a libstock.a", status=2)
    assert "undefined reference to `opgen_needs_its_link_options'" in printed


@pytest.mark.parametrize(
    "compiler",
    [
        "arm-none-eabi-gcc",
        "arm-none-eabi-gcc -O2 -flto",
        "arm-none-eabi-gcc -U__GNUC__ -D__GNUC__=10",
        "clang-19 --target=arm-none-eabi -isystem /usr/lib/arm-none-eabi/include -fuse-ld=lld",
    ],
)
def test_the_guard_holds_under_a_script_that_keeps_no_constructor(folder, compiler):
    script = ROOT / "examples/firmware/board.ld"
    (folder / "start.c").write_text("void _start(void) {}")
    command = [*compiler.split(), "-mcpu=cortex-m4", "-nostdlib", f"-T{script}", "-o", "firmware"]
    command += ["-ffunction-sections", "-Wl,--gc-sections", "-I.", "-Igenerated/include"]
    command += ["start.c", "generated/src/opgen_cmsis_nn.c"]
    assert "opgen_needs_its_link_options" in run(*command, cwd=folder, status=1)
    wrap = "-Wl,--wrap=opgen_needs_its_link_options"
    if "-flto" in compiler:
        assert "opgen_needs_its_link_options" in run(*command, wrap, cwd=folder, status=1)
    else:
        run(*command, wrap, cwd=folder)


def test_link_time_optimization_fails_until_it_leaves_out_both_sides(tmp_path):
    """With it, gcc would join the runtime to the stock function before the linker sees either."""
    generate_for(tmp_path, [MAX_POOL], cmsis_nn=True)
    write_stand_ins(tmp_path)
    link = "$(LDFLAGS) $(OURS) runtime.o stock.o"
    assert "opgen_needs_its_link_options'" in make(tmp_path, link, status=2, flags="-O2 -flto")
    for name in ("stock", "generated/src/opgen_cmsis_nn"):
        run("cc", "-I.", "-Igenerated/include", "-c", f"{name}.c", "-o", f"{name}.o", cwd=tmp_path)
    make(tmp_path, link, flags="-O2 -flto")
    assert run(tmp_path / "program") == "own: opgen, other: stock\n"


def test_strict_links_no_stock_function_and_traps(tmp_path):
    generate_for(tmp_path, [MAX_POOL, DEPTHWISE], cmsis_nn=True, strict=True)
    write_stand_ins(tmp_path)
    (tmp_path / "probed.c").write_text(PROBED)
    run("cc", "-c", "probed.c", cwd=tmp_path)
    run("ar", "rcs", "libprobed.a", "probed.o", cwd=tmp_path)
    make(tmp_path, "$(LDFLAGS) libruntime.a libstock.a libprobed.a libopgen.a")
    assert " arm_max_pool_s8" not in run("nm", tmp_path / "program")
    assert run(tmp_path / "program", status=-signal.SIGILL) == "own: opgen, "
