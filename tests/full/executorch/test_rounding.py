"""The glue serves `cortex_m::` convolutions only if it rounds as the firmware's CMSIS-NN does."""

import subprocess

import pytest

import opgen
from opgen.executorch.wheel import header_flags, link_flags

from support.firmware import run
from support.projects import write_project
from support.replaced import PROBED, write_headers

# The glue refuses this call's empty tensors with InvalidArgument, if it takes the call at all.
MAIN = r"""
#include <cstdio>
#include <executorch/runtime/platform/runtime.h>
#include "opgen_call.cpp"
#include "opgen_operators.cpp"
using namespace opgen_executorch;

int main()
{
    executorch::runtime::runtime_init();
    executorch::aten::TensorImpl empty(ScalarType::Char, 0, nullptr);
    Tensor t(&empty);
    KernelRuntimeContext context;
    native::cortex_m_quantized_depthwise_conv2d_out(
        context, t, t, t, {}, {}, {}, 1, 0, 0, t, t, 0, 0, t, t);
    puts(context.failure_state() == Error::NotSupported ? "left" : "taken");
}
"""


@pytest.mark.parametrize(
    ("rounding", "headers", "outcomes"),
    [
        ("double", True, {"twice": None, "once": "put `rounding: single`", "absent": None}),
        ("single", True, {"twice": "put `rounding: double`", "once": None}),
        ("double", False, {"twice": "compile with -DCMSIS_NN", "absent": None}),
    ],
)
def test_another_rounding_keeps_the_backends_kernel(tmp_path, rounding, headers, outcomes):
    kernels = [{"op": "quantized_depthwise_conv2d", "dtype": "int8"}]
    project = write_project(tmp_path, executorch=True, rounding=rounding, kernels=kernels)
    opgen.generate(project, tmp_path)
    if headers:
        write_headers(tmp_path / "include")
    (tmp_path / "main.cpp").write_text(MAIN)
    run("cc", "-Iinclude", "-c", *tmp_path.glob("src/*.c"), cwd=tmp_path)
    run("g++", *header_flags(), "-Iinclude", "-Iexecutorch", "-c", "main.cpp", cwd=tmp_path)
    stock = PROBED + "int arm_depthwise_conv_wrapper_s8(void) { return 0; }"
    libraries = {"twice": stock, "once": stock + "int rounds_once = 1;", "absent": ""}
    for cmsis_nn, said in outcomes.items():
        (tmp_path / "stock.c").write_text(libraries[cmsis_nn])
        objects = tmp_path.glob("*.o")
        run("g++", *objects, "-xc", "stock.c", *link_flags(), "-o", "main", cwd=tmp_path)
        done = subprocess.run([tmp_path / "main"], capture_output=True, text=True, check=True)
        assert done.stdout == ("left\n" if said else "taken\n")
        assert (said or "") in done.stderr
