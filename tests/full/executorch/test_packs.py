"""A pack's operators, exported and run with no glue of the user's."""

import subprocess

import pytest
import torch
from executorch.exir import to_edge
from executorch.extension.training import _load_for_executorch_for_training_from_buffer
from torch import nn
from torch.export.experimental import _export_forward_backward

import opgen
from opgen.executorch.wheel import wheel_folder

from support.programs import Loaded, assert_same, channels_last, export, tied
from support.projects import PACKS, ROOT, write_project

ops = torch.ops.opgen


@pytest.fixture(autouse=True)
def _registered(project):
    opgen.executorch.register(project)


def lerp(x, end, weight=0.5):
    return x + weight * (end - x)


@pytest.mark.parametrize(
    ("x", "end", "weight", "function"),
    [
        (tied(2, 3, 4, 5), tied(3, 1, 1), 0.5, "mixed"),
        (tied(2, 3, 20), tied(3, 1), 0.5, "mixed"),
        (tied(2, 3, 4, 5), tied(3, 1, 1), 0.25, "lerp_f32"),
        (tied(2, 3, 4, 5), tied(2, 1, 1, 1), 0.5, "lerp_f32"),
        (channels_last(tied(2, 3, 4, 5)), tied(3, 1, 1), 0.5, "lerp_f32"),
        (channels_last(tied(2, 3, 4, 5)), tied(3, 4, 5), 0.5, "lerp_f32"),
        (tied(2, 3, 4, 5), channels_last(tied(1, 3, 4, 5)), 0.5, "lerp_f32"),
        (tied(2, 1, 2, 2, 1, 2, 2, 2), tied(2, 2), 0.5, "lerp_f32"),
        (tied(), tied(), 0.5, "lerp_f32"),
        (tied(0, 3), tied(3), 0.5, "lerp_f32"),
    ],
)
def test_broadcasts_layouts_and_layers(project, x, end, weight, function):
    program = Loaded(export(lambda x, end: ops.lerp(x, end, weight), x, end), project)
    assert_same(program.run(x, end, on=[function]), lerp(x, end, weight))


def test_dynamic_shapes_and_a_bad_broadcast(project, capfd):
    rows = torch.export.Dim("rows", max=9)
    pte = export(ops.lerp, tied(3, 2), tied(3, 1), dynamic=({0: rows}, {0: rows}))
    program = Loaded(pte, project)
    for count in (9, 1, 4):
        x, end = tied(count, 2), tied(count, 1, seed=1)
        assert_same(program.run(x, end, on=["lerp_f32"]), lerp(x, end))
    with pytest.raises(RuntimeError, match="0x12"):
        program.run(tied(3, 2), tied(4, 1), on=[])
    assert "end does not broadcast" in capfd.readouterr().err


def test_tensors_of_other_types_and_a_table(project):
    def function(bits, x):
        chosen = ops.select(ops.reversed_bits(bits), x.to(torch.int16), -x.to(torch.int16))
        return chosen, ops.root(x, -3)

    bits = torch.tensor([[0, 1, 2], [3, 0, 0]], dtype=torch.uint8)
    x = torch.tensor([1, 6, 13], dtype=torch.int8)
    program = Loaded(export(function, bits, x), project)
    expected = torch.tensor([[-1, 6, 13], [1, -6, -13]], dtype=torch.int16), torch.arange(2.0, 5.0)
    assert_same(program.run(bits, x, on=["mirrored", "select_i16", "root_i8"]), expected)


def test_a_pack_with_a_built_in_name_means_the_same_in_both(project):
    x = tied(1, 2, 4, 4)
    program = Loaded(export(lambda x: ops.avg_pool2d(x, 2), x), project)
    assert_same(program.run(x, on=["avg_pool2d_f32_nchw"]), ops.avg_pool2d(x, 2))
    with pytest.raises(opgen.ArgumentError, match="does not take float16"):
        ops.avg_pool2d(x.half(), 2)


class Energy(nn.Module):
    def __init__(self, pool):
        super().__init__()
        torch.manual_seed(0)
        self.features, self.pool = nn.Conv2d(1, 2, 3), pool

    def forward(self, x):
        return self.pool(self.features(x)).sum()


def test_lp_pool_trains_as_pytorchs_does():
    x, eager = torch.randn(2, 1, 9, 9), Energy(nn.LPPool2d(2, 3, 2))
    exported = torch.export.export(Energy(lambda x: ops.lp_pool2d(x, 3, 2)), (x,))
    pte = to_edge(_export_forward_backward(exported)).to_executorch().buffer
    module = _load_for_executorch_for_training_from_buffer(pte)
    module.forward_backward("forward", (x,))
    eager(x).backward()
    gradients = {name: parameter.grad for name, parameter in eager.named_parameters()}
    torch.testing.assert_close(module.named_gradients(), gradients)


def test_the_generated_glue_runs_them(tmp_path):
    packs = [str(PACKS[name]) for name in ("hard_swish", "lp_pool")]
    layers = [{"name": "activate", "op": "hard_swish", "shape": [4, 10]}]
    project = write_project(
        tmp_path, executorch=True, packs=packs, kernels=[{"op": "lp_pool2d"}], layers=layers
    )
    opgen.generate(project, tmp_path / "build/kernels")
    opgen.torch.register(project)

    def function(x):
        return ops.hard_swish(ops.lp_pool2d(x, 2))

    x = torch.randn(2, 2, 4, 10)
    (tmp_path / "model.pte").write_bytes(export(function, x))
    x.numpy().tofile(tmp_path / "input.bin")
    source = ROOT / "examples/executorch"
    for command in (
        ["cmake", "-S", source, "-B", "build", f"-DCMAKE_PREFIX_PATH={wheel_folder()}"],
        ["cmake", "--build", "build"],
        ["build/runner", "model.pte", "input.bin", "output.bin"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "output.bin").read_bytes() == function(x).numpy().tobytes()
