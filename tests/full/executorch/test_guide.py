"""The manual's page, the C++ runner that it builds, and the benchmark that it names."""

import os
import re
import subprocess
import sys

import pytest
import torch
from torch import nn

from opgen.executorch import retarget_pools
from opgen.plan.library import plan_library
from opgen.schema.project import read_project

from support.backend_net import Net
from support.docs import run_page
from support.programs import channels_last, edge_of, export, tied, with_argument
from support.projects import ROOT

EXAMPLE = ROOT / "examples/executorch"

SPY = """
opgen_status __real_{symbol}({parameters});
opgen_status __wrap_{symbol}({parameters})
{{
    printf("{name} %d/%d\\n", (int)part, (int)parts);
    return __real_{symbol}({arguments});
}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The page's runner is linked again, so that each generated function says when it is called."""
    folder = tmp_path_factory.mktemp("guide")
    (folder / "examples").symlink_to(EXAMPLE.parent)
    (folder / "net.pte").write_bytes(Net(only=["conv"]).content)
    run_page("docs/executorch.md", folder)

    functions = plan_library(read_project(EXAMPLE / "opgen.yaml")).functions
    spies = [
        SPY.format(
            name=f.symbol,
            symbol=f.part_symbol,
            parameters=", ".join(map(str, f.part_parameters)),
            arguments=", ".join(parameter.name for parameter in f.part_parameters),
        )
        for f in functions
    ]
    (folder / "build/spy.c").write_text('#include <stdio.h>\n#include "opgen.h"\n' + "".join(spies))
    flags = " ".join(["spy.o", *(f"-Wl,--wrap={f.part_symbol}" for f in functions)])
    for command in (
        ["cc", "-c", "-Ikernels/include", "spy.c"],
        ["cmake", ".", f"-DCMAKE_EXE_LINKER_FLAGS={flags}"],
        ["cmake", "--build", "."],
    ):
        subprocess.run(command, cwd=folder / "build", check=True)
    return folder


def in_memory(tensor):
    return tensor.permute(tensor.dim_order()).numpy().tobytes()


def run(folder, pte, x):
    (folder / "model.pte").write_bytes(pte)
    (folder / "input.bin").write_bytes(in_memory(x))
    command = ["build/runner", "model.pte", "input.bin", "output.bin"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def parts_that_ran(folder, pool, x, pte=None):
    done = run(folder, pte or export(pool, x), x)
    assert done.returncode == 0, done.stderr
    assert (folder / "output.bin").read_bytes() == in_memory(pool(x))
    return sorted(done.stdout.splitlines())


def test_a_layer_serves_the_call_that_matches_it_on_several_threads(folder):
    ran = parts_that_ran(folder, nn.MaxPool2d(3, 2, 1), tied(1, 64, 112, 112))
    assert ran == [f"opgen_resnet_stem {part}/{len(ran)}" for part in range(len(ran))]
    assert len(ran) >= min(os.cpu_count(), 2)


def test_kernels_serve_other_calls(folder):
    pool, x = nn.MaxPool2d(3, 2, 1), tied(2, 5, 9, 8)
    assert parts_that_ran(folder, pool, x) == ["opgen_max_pool2d_with_indices_f32_nchw 0/1"]
    x = channels_last(x)
    pte = retarget_pools(edge_of(pool, x)).to_executorch().buffer
    assert parts_that_ran(folder, pool, x, pte) == ["opgen_max_pool2d_f32_nhwc 0/1"]


def test_the_stock_kernel_keeps_the_types_that_the_project_lacks(folder):
    assert parts_that_ran(folder, nn.MaxPool2d(2), tied(1, 2, 4, 4, dtype=torch.int32)) == []


def test_errors_end_the_runner_with_their_cause(folder):
    x = tied(1, 2, 4, 4, dtype=torch.int32)
    lacking = retarget_pools(edge_of(nn.MaxPool2d(2), x)).to_executorch().buffer
    spoiled = with_argument(export(nn.MaxPool2d(2), x), 2, [0, 0])
    for pte, cause in [(lacking, "no kernel or layer for this"), (spoiled, "stride is below 1")]:
        done = run(folder, pte, x)
        assert done.returncode == 1
        assert cause in done.stderr


def test_the_benchmark_compares_the_stock_kernel_with_ours():
    """It has a process of its own, as it needs the stock kernel. It checks results and callers."""
    command = [sys.executable, EXAMPLE / "resnet18.py", "--blocks=0", "--rounds=1"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output(command, text=True, env=environment)
    rows = re.findall(r"^(\D+?)(?: +\d+\.\d+){3}$", printed.partition("\n")[2], re.MULTILINE)
    assert rows == ["stock", "opgen", "opgen, retargeted"]
