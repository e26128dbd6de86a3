"""Generated C has nothing that a reader would have to puzzle over."""

import re

import pytest

from opgen.emit.render import render_library
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators

from support.layers import random_layers
from support.processes import STRICT_C99, run
from support.projects import library_of

TARGETS = ["portable", "cortex-m0", "cortex-m4", "cortex-m55", "x86-avx2"]
COUNTED_LOOP = re.compile(
    r"for \(size_t (\w+) = (\d+)u?; \1 (?:<|!=) (\d+)u?; (?:\+\+\1|\1 \+= (\d+)u?)\)"
)
WRAPPER = re.compile(r"\)\n\{\n    \w+\(input, output\);\n\}")
LAYER = {"name": "pool", "op": "max_pool2d", "shape": [2, 16, 24, 20], "kernel_size": 2}


@pytest.mark.parametrize("target", TARGETS)
def test_no_loop_turns_once_and_no_function_only_passes_on(tmp_path, target):
    files = render_library(library_of(tmp_path, target=target, layers=random_layers(target, 80)))
    loops = [(name, loop) for name, text in files.items() for loop in COUNTED_LOOP.finditer(text)]
    assert len(loops) > 50
    short = [
        (n, loop[0]) for n, loop in loops if 0 < int(loop[3]) - int(loop[2]) <= int(loop[4] or 1)
    ]
    assert short == []
    wrappers = [name for name, text in files.items() if WRAPPER.search(text)]
    assert wrappers == []


@pytest.mark.parametrize("target", ["portable", "native"])
def test_a_library_is_one_translation_unit(tmp_path, target):
    operators = [each for each in window_operators(builtin_catalog().operators) if each.rank == 1]
    kernels = [{"op": each.name, "dtype": each.dtypes[0].name} for each in operators]
    keys = {"kernels": kernels, "layers": random_layers("unity", 40), "self_test": True}
    library = library_of(tmp_path, target=target, **keys)
    files = render_library(library)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "all.c").write_text("".join(f'#include "{n}"\n' for n in files if n.endswith(".c")))
    flags = [*STRICT_C99, *library.project.target.flags, "-Iinclude", "-fsyntax-only"]
    run("cc", *flags, "all.c", cwd=tmp_path)


@pytest.mark.parametrize(
    ("layout", "axes", "full", "pooled"),
    [
        ("channels_first", "channels, height, width", "2, 16, 24, 20", "2, 16, 12, 10"),
        ("channels_last", "height, width, channels", "2, 24, 20, 16", "2, 12, 10, 16"),
    ],
)
def test_the_header_gives_shapes_in_memory_order(tmp_path, layout, axes, full, pooled):
    files = render_library(library_of(tmp_path, layers=[LAYER | {"layout": layout}]))
    header = " ".join(files["include/opgen.h"].replace("\n * ", " ").split())
    assert f"#define OPGEN_POOL_INPUT_SHAPE {{{full}}}" in header
    assert f"#define OPGEN_POOL_OUTPUT_SHAPE {{{pooled}}}" in header
    assert f"as [batch, {axes}]: input [{full}], output [{pooled}]" in header
