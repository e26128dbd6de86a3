"""A pack's operators in `torch.ops.opgen`."""

import itertools
import runpy
import shutil

import pytest
import torch
import torch.nn.functional as F
import yaml
from torch import func, nn

import opgen.torch
from opgen.schema.aten import functional_schema, out_schema
from opgen.schema.signature import parse_signature

from support.projects import PACKS, write_project
from support.torch_calls import Calls, assert_same, channels_last, distinct

ops = torch.ops.opgen

# scale * self * exp(rate) has every order in `self`, and only the first in `rate`.
GROWN = "Tensor self, Tensor rate, float scale"
BY_BOTH = {"self": "grown", "rate": "grown_by_rate"}
OPERATORS = {
    f"grown({GROWN}=1.0)": ("scale * self * exp(rate)", {"reverse": BY_BOTH, "forward": BY_BOTH}),
    "grown_by_rate(Tensor self, Tensor output)": ("self * output", None),
}


def write_pack(folder, operators):
    (folder / "operators").mkdir(exist_ok=True)
    for number, (head, (expression, derivative)) in enumerate(operators.items()):
        result = "grad_rate" if "output" in head else "output"
        keys = {"signature": f"{head} -> (Tensor {result})", "summary": "A test."}
        keys |= {"family": "elementwise", "dtypes": ["float64"], "reference": "unused.py:unused"}
        keys |= {"expression": expression, "derivative": derivative}
        (folder / f"operators/{number}.yaml").write_text(yaml.safe_dump(keys))
    return write_project(folder, packs=".")


@pytest.fixture(autouse=True)
def _packs(tmp_path_factory):
    opgen.torch.register(PACKS["elementwise"] / "opgen.yaml")
    opgen.torch.register(write_pack(tmp_path_factory.mktemp("pack"), OPERATORS))
    yield
    opgen.torch.register()


def lerp(x, end, weight=0.5):
    return x + weight * (end - x)


def floats(*shape, dtype=torch.float32):
    return distinct(shape, dtype) / 8


@pytest.mark.parametrize("layout", [torch.clone, lambda x: channels_last(x, 2)])
@pytest.mark.parametrize("other", [(), (5,), (3, 1, 1), (3, 4, 5), (2, 1, 4, 1), (2, 1, 1, 1, 1)])
def test_inputs_broadcast_in_either_layout(layout, other):
    x, end = layout(floats(2, 3, 4, 5)), floats(*other)
    result = ops.lerp(x, end, 0.25)
    assert_same(result, lerp(x, end, 0.25))
    assert result.stride() == x.stride() or end.ndim == 5
    assert_same(ops.lerp(end, x), lerp(end, x))
    assert ops.lerp(x.to("meta"), end.to("meta")).stride() == result.stride()


def test_types_tables_and_refusals():
    assert_same(ops.root(torch.tensor([[1, 6]], dtype=torch.int8), -3), torch.tensor([[2.0, 3.0]]))
    assert ops.reversed_bits(torch.tensor([1, 6], dtype=torch.uint8)).tolist() == [128, 96]
    assert ops.lerp(floats(0, 3), floats(3)).shape == (0, 3)
    with pytest.raises(opgen.ArgumentError, match="do not broadcast"):
        ops.lerp(floats(3), floats(2))
    with pytest.raises(opgen.ArgumentError, match="mask must be uint8"):
        ops.select(*[torch.ones(2, dtype=torch.int16)] * 3)


def test_schemas_fake_kernel_and_autograd_agree():
    x, rate = (floats(*shape, dtype=torch.float64).requires_grad_() for shape in [(2, 1), (3,)])
    torch.library.opcheck(ops.grown.default, (x, rate, 2.0))


@pytest.mark.parametrize("in_dims", list(itertools.product([0, -1, None], repeat=2))[:-1])
def test_vmap_keeps_the_batch_apart_from_the_broadcast(in_dims):
    inputs = floats(3, 3, 3), floats(3)
    with Calls() as calls:
        result = torch.vmap(ops.lerp, in_dims)(*inputs)
    assert calls.names == ["lerp"]
    assert_same(result, torch.vmap(lerp, in_dims)(*inputs))


def test_export_keeps_shapes_dynamic():
    class Mixed(nn.Module):
        def forward(self, x, end):
            return ops.lerp(x, end).flatten()

    rows, columns = torch.export.dims("rows", "columns")
    dynamic = [{0: rows}, {0: columns}]
    program = torch.export.export(Mixed(), (floats(3, 1), floats(4)), dynamic_shapes=dynamic)
    assert "opgen.lerp" in str(program.graph)
    assert_same(program.module()(floats(7, 1), floats(2)), lerp(floats(7, 1), floats(2)).flatten())


def test_gradients_of_inputs_that_broadcast():
    x, rate = (floats(*shape, dtype=torch.float64).requires_grad_() for shape in [(2, 1), (3,)])
    checks = {"check_forward_ad": True, "check_batched_grad": True}
    assert torch.autograd.gradcheck(ops.grown, (x, rate, 1.5), **checks)


@pytest.mark.parametrize(
    ("outer", "inner"), list(itertools.product([func.jacrev, func.jacfwd], repeat=2))
)
def test_a_second_order_is_right_or_raises(outer, inner):
    inputs = floats(2, 1, dtype=torch.float64), floats(3, dtype=torch.float64)
    expected = outer(inner(lambda x, rate: x * rate.exp(), 0), 1)(*inputs)
    torch.testing.assert_close(outer(inner(ops.grown, 0), 1)(*inputs), expected)
    with pytest.raises(NotImplementedError, match="grown_by_rate has no derivative for output"):
        outer(inner(ops.grown, 1), 1)(*inputs)


def test_an_operator_with_no_derivative_runs_but_does_not_train():
    x = floats(3).requires_grad_()
    loss = (ops.lerp(x, floats(3)) + x).sum()
    with pytest.raises(NotImplementedError, match=r"lerp\.yaml declares none"):
        loss.backward()


def test_the_example_trains_in_step_with_pytorch():
    losses = runpy.run_path(str(PACKS["lp_pool"] / "train.py"), run_name="__main__")["ours"]
    assert losses[-1] < losses[0] / 2
    x = floats(1, 2, 4, 4).relu().requires_grad_()
    with torch.no_grad():
        x[..., :2, :2] = 0
    (ours,) = torch.autograd.grad(ops.lp_pool2d(x, 2, 1).sum(), x, create_graph=True)
    torch.testing.assert_close(ours, torch.autograd.grad(F.lp_pool2d(x, 2, 2, 1).sum(), x)[0])
    with pytest.raises(NotImplementedError, match="lp_pool2d_backward has no derivative"):
        (ours + x).sum().backward()


def test_a_program_keeps_the_operator_that_it_defines_itself(tmp_path):
    name = "by_hand"
    signature = parse_signature(f"{name}(Tensor self) -> (Tensor output)")
    project = write_pack(tmp_path, {f"{name}(Tensor self)": ("self", None)})
    with torch.library._scoped_library("opgen", "FRAGMENT") as library:
        library.define(functional_schema(signature))
        library.define(out_schema(signature))
        library.impl(name, torch.neg, "CPU")
        torch.library.register_fake(f"opgen::{name}", torch.empty_like, lib=library)
        opgen.torch.register(project)
        assert_same(getattr(ops, name)(floats(3)), -floats(3))


def test_a_pack_may_take_a_built_in_name(tmp_path):
    x = floats(1, 2, 4, 4, dtype=torch.float64).requires_grad_()
    converted = opgen.torch.convert(nn.Sequential(nn.AvgPool2d(2), nn.MaxPool2d(2)))
    taken = {
        f"{name}(Tensor self)": ("-self", None) for name in ("avg_pool2d", "max_pool2d_backward")
    }
    opgen.torch.register(write_pack(tmp_path, taken))
    assert_same(ops.avg_pool2d(x), -x)
    expected = F.max_pool2d(F.avg_pool2d(x, 2), 2)
    assert_same(*(torch.autograd.grad(y.sum(), x) for y in (converted(x), expected)))
    with pytest.raises(opgen.OpgenError, match="a derivative needs max_pool2d_backward"):
        ops.max_pool2d(x, 2).sum().backward()
    opgen.torch.register()
    with Calls() as calls:
        assert_same(converted(x), expected)
    assert calls.names == ["avg_pool2d", "max_pool2d"]


def test_an_edited_pack_is_read_again(tmp_path):
    shutil.copytree(PACKS["hard_swish"], tmp_path, dirs_exist_ok=True)
    file, x = tmp_path / "operators/hard_swish.yaml", torch.tensor(3.0)
    opgen.torch.register(tmp_path / "opgen.yaml")
    op = ops.hard_swish.default
    assert op(x) == 3
    file.write_text(file.read_text().replace("/ 6.0f", "/ 3.0f"))
    opgen.torch.register(tmp_path / "opgen.yaml")
    assert op(x) == 6
