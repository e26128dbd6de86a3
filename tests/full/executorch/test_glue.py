"""The generated glue, under ExecuTorch's own generator and a cross compiler."""

import re
import subprocess
from functools import reduce
from pathlib import Path

import pytest
import torchgen
import yaml
from executorch.codegen import gen
from torchgen.selective_build.selector import SelectiveBuilder

import opgen
from opgen.executorch.wheel import header_flags, wheel_folder
from opgen.schema.catalog import Catalog, builtin_catalog

from support.constants import constants_file
from support.programs import DEPTHWISE
from support.projects import PACKS, write_project

ATEN = Path(torchgen.__file__).parent / "packaged/ATen/native"
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wvla", "-Werror"]

# What ExecuTorch's templates, which the wheel lacks, put around the kernels.
REGISTRATION = """
#include <executorch/runtime/kernel/kernel_includes.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <executorch/runtime/platform/profiler.h>
#include "opgen_executorch.h"
using namespace executorch::runtime;
Kernel kernels[] = {%s};
"""


@pytest.fixture(scope="module")
def glue(tmp_path_factory):
    """Of every operator, a pack's among them."""
    folder = tmp_path_factory.mktemp("glue")
    packs = [PACKS["avg_pool"], PACKS["elementwise"]]
    operators = reduce(Catalog.with_pack, packs, builtin_catalog()).operators.values()
    kernels = [{"op": op.name, "dtype": op.dtypes[0].name} for op in operators if op.has_kernel]
    layer = {"op": "max_pool2d", "shape": [1, 2, 8, 8], "kernel_size": 2}
    layers = [{"name": "plain", **layer}, {"name": "in_place", **layer, "in_place": True}]
    layers.append({"name": "mirrored", "op": "reversed_bits", "dtype": "uint8", "shape": [5]})
    project = write_project(
        folder,
        executorch=True,
        parts=True,
        packs=list(map(str, packs)),
        kernels=kernels,
        layers=layers,
    )
    opgen.generate(project, folder / "out")
    return folder / "out/executorch"


def unboxing_code(functions, custom_ops):
    """The code that ExecuTorch generates for each operator in the two files."""
    selector = SelectiveBuilder.get_nop_selector()
    paths = ATEN / "tags.yaml", ATEN / "native_functions.yaml", functions, custom_ops
    (parsed, index), _ = gen.parse_yaml_files(*(p and str(p) for p in paths), selector, False)
    compute = gen.ComputeCodegenUnboxedKernels(selector, False, False)
    return {
        f"{f.namespace}::{f.func.name}": compute((f, kernel))
        for f in parsed
        for kernel in index.get_kernels(f).items()
    }


def test_executorchs_generator_calls_the_kernels_that_the_yaml_files_name(glue):
    code = unboxing_code(glue / "functions.yaml", glue / "custom_ops.yaml")
    code |= unboxing_code(None, glue / "cortex_m_ops.yaml")
    assert code.keys() >= {
        "aten::max_pool2d_with_indices.out",
        "aten::max_pool3d_with_indices_backward.grad_input",
        "aten::adaptive_max_pool2d.out",
        "aten::max_unpool2d.out",
        "opgen::max_pool2d.out",
        "opgen::quantized_max_pool2d.out",
        "opgen::avg_pool2d.out",
        "opgen::lerp.out",
        "aten::avg_pool3d.out",
        "aten::_adaptive_avg_pool2d_backward.out",
        "opgen::quantized_depthwise_conv2d.out",
        "cortex_m::quantized_avg_pool2d.out",
        "cortex_m::quantized_depthwise_conv2d.out",
        "cortex_m::quantized_max_pool2d.out",
    }
    # The pack's avg_pool2d is not ATen's, and this way has no kernel for the other means.
    assert not code.keys() & {"aten::avg_pool2d.out", "aten::mean.out"}
    for name, text in code.items():
        assert f"::native::{re.sub(r'::_?|[.]', '_', name)}(" in text
    source = REGISTRATION % "".join(code.values())
    command = ["g++", *header_flags(), "-fsyntax-only", f"-I{glue}", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_cortex_m_schemas_are_the_backends(glue, cortex_m_schemas):
    entries = yaml.safe_load((glue / "cortex_m_ops.yaml").read_text())
    assert {entry["func"] for entry in entries} == {f"cortex_m::{s}" for s in cortex_m_schemas}


@pytest.mark.parametrize(
    ("compiler", "feature"), [("g++", "-DET_USE_THREADPOOL"), ("clang++-19", "-DET_LOG_ENABLED=0")]
)
def test_the_glue_has_no_warnings(glue, compiler, feature):
    includes = "".join(f'#include "{path.name}"\n' for path in glue.glob("*.cpp"))
    flags = [*header_flags(), *WARNINGS, feature, "-fsyntax-only", "-I../include"]
    subprocess.run(
        [compiler, *flags, "-xc++", "-"], input=includes, cwd=glue, text=True, check=True
    )


def test_it_builds_for_cortex_m_without_heap_exceptions_or_rtti(tmp_path):
    quantized = {"op": "quantized_max_pool2d", "dtype": "int8", "layout": "channels_last"}
    layer = {"name": "pool", **quantized, "shape": [1, 8, 8, 8], "kernel_size": 2}
    depthwise = {"name": "depthwise", "op": "quantized_depthwise_conv2d", "dtype": "int8"}
    depthwise |= {"shape": [1, 9, 4, 4], "constants": constants_file(DEPTHWISE)}
    project = write_project(
        tmp_path,
        target="cortex-m4",
        executorch=True,
        kernels=[quantized],
        layers=[layer, depthwise],
    )
    opgen.generate(project, tmp_path / "out")
    include = wheel_folder() / "include"
    settings = {
        "CMAKE_SYSTEM_NAME": "Generic",
        "CMAKE_TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "CMAKE_C_COMPILER": "arm-none-eabi-gcc",
        "CMAKE_CXX_COMPILER": "arm-none-eabi-g++",
        "CMAKE_CXX_FLAGS": " ".join(["-fno-exceptions", "-fno-rtti", *WARNINGS]),
        "EXECUTORCH_INCLUDE_DIRS": f"{include};{include}/executorch/runtime/core/portable_type/c10",
    }

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run("cmake", "-S", "out", "-B", ".", *(f"-D{key}={value}" for key, value in settings.items()))
    run("cmake", "--build", ".")
    archives = "executorch/libopgen_executorch.a", "libopgen.a"
    run("arm-none-eabi-ld", "-r", "--whole-archive", *archives, "-o", "all.o")
    assert "Tag_CPU_arch: v7E-M" in run("arm-none-eabi-readelf", "-A", "all.o")
    assert b"cortex_m::quantized_max_pool2d.out" in (tmp_path / "all.o").read_bytes()
    needed = re.findall(r" U (.*)", run("arm-none-eabi-nm", "-uC", "all.o"))
    allowed = ("executorch::", "memcpy", "memset", "memmove", "strcmp", "setjmp", "longjmp")
    assert needed
    assert [symbol for symbol in needed if not symbol.startswith(allowed)] == []
