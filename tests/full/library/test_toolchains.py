"""The generated library under a second compiler, from C++, and through CMake."""

import re
import shutil

import pytest

import opgen
from opgen.schema.catalog import builtin_catalog

from support.firmware import POOL, generate_library
from support.layers import random_layers
from support.processes import STRICT_C99, run
from support.projects import PACKS, library_of, write_project
from support.strict import assert_strict_and_exact

KERNELS = [
    {"op": "max_pool2d_with_indices", "layout": ["nchw", "nhwc"]},
    {"op": "max_pool2d_with_indices_backward", "dtype": "float16", "index": "offset8"},
    {"op": "max_pool1d_backward", "dtype": "bfloat16", "layout": "nwc"},
    {"op": "quantized_max_pool1d", "dtype": "uint8"},
    {"op": "adaptive_max_pool3d", "dtype": "float64", "index": "int32"},
    {"op": "max_unpool3d", "dtype": "int64", "index": "offset8"},
]
LAYER = {"name": "pool", "op": "max_pool1d", "shape": [1, 1, 40], "kernel_size": 2}
CPP = """
#include "net.h"
int main()
{
    float input[NET_POOL_INPUT_COUNT] = {1, 5}, output[NET_POOL_OUTPUT_COUNT];
    return net_pool(input, output) != NET_OK || output[0] < 5;
}
"""


@pytest.mark.parametrize(("target", "layers"), [("portable", 16), ("native", 6)])
def test_clang_is_warning_free_and_exact(tmp_path, target, layers):
    entries = random_layers(f"clang {target}", layers)
    library = library_of(tmp_path, target=target, kernels=KERNELS, layers=entries)
    assert_strict_and_exact(library, cases=5, command=["clang-19"])


@pytest.mark.parametrize("example", PACKS)
def test_clang_takes_the_example_packs(tmp_path, example):
    opgen.generate(PACKS[example] / "opgen.yaml", tmp_path)
    run(
        "clang-19",
        *STRICT_C99,
        "-Iinclude",
        "-fsyntax-only",
        *tmp_path.glob("src/*.c"),
        cwd=tmp_path,
    )


def test_clang_takes_a_reduction_in_c_on_windows_of_one_tap(tmp_path):
    pack = shutil.copytree(PACKS["min_pool"], tmp_path / "pack")
    (pack / "reductions" / "min.yaml").write_text(
        "{name: min, identity: highest, combine: 'b < a ? b : a', laws: [reorderable]}"
    )
    layer = LAYER | {"op": "min_pool1d", "dtype": "int8", "kernel_size": 1, "stride": 2}
    library = library_of(tmp_path, packs="pack", layers=[layer])
    assert_strict_and_exact(library, command=["clang-19"])


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_the_header_is_cpp(tmp_path, compiler, standard):
    project = write_project(tmp_path, prefix="net", parts=True, kernels=KERNELS, layers=[LAYER])
    opgen.generate(project, tmp_path)
    (tmp_path / "main.cpp").write_text(CPP)
    flags = [*STRICT_C99[1:], f"-std={standard}", "-Iinclude", "-fsyntax-only"]
    run(compiler, *flags, "main.cpp", cwd=tmp_path)


def test_cmake_builds_it_into_a_cpp_program(tmp_path):
    project = write_project(tmp_path, prefix="net", target="native", layers=[LAYER])
    opgen.generate(project, tmp_path / "my kernels")
    (tmp_path / "main.cpp").write_text(CPP)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(app CXX)\n"
        'add_subdirectory("my kernels")\nadd_executable(app main.cpp)\n'
        "target_link_libraries(app net::net)\n"
    )
    run("cmake", "-B", "build", cwd=tmp_path)
    assert " -O2 " in run("cmake", "--build", "build", "--verbose", cwd=tmp_path)
    run(tmp_path / "build" / "app")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("target", ["x86-avx2", "x86-avx512"])
def test_mingw_assumes_no_alignment_of_the_stack(tmp_path, target, level):
    layer = POOL | {"name": "pool", "op": "max_pool2d_with_indices", "shape": [1, 2, 20, 40]}
    layers = [layer, layer | {"name": "twin"}]
    library = generate_library(tmp_path, target=target, layers=layers, self_test=False)
    (library / "all.c").write_text('#include "src/opgen_pool.c"\n#include "src/opgen_twin.c"\n')
    flags = [*builtin_catalog().target(target).flags, level, "-Iinclude"]
    run("x86_64-w64-mingw32-gcc", *flags, "-c", "all.c", cwd=library)
    code = run("x86_64-w64-mingw32-objdump", "-d", "all.o", cwd=library)
    assert "vmovups" in code
    assert re.findall(r"vmov(?:ap[sd]|dqa).*", code) == []
