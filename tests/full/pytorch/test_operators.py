"""Names, results, errors and threads."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F

import opgen
from opgen.torch import cpu

from support.docs import run_page
from support.projects import ROOT
from support.torch_calls import (
    NAMES,
    assert_same,
    channels_last,
    distinct,
    map_tensors,
    rank_of,
    sample,
)

aten, ops = torch.ops.aten, torch.ops.opgen
IN_ATEN = [name for name in NAMES if hasattr(getattr(aten, name, None), "default")]


def test_the_names_are_stable():
    stems = ["max_pool{}d", "max_pool{}d_backward", "quantized_max_pool{}d", "max_unpool{}d"]
    stems += ["max_pool{}d_with_indices", "max_pool{}d_with_indices_backward"]
    stems += ["adaptive_max_pool{}d", "adaptive_max_pool{}d_backward"]
    stems += ["avg_pool{}d", "avg_pool{}d_backward", "quantized_avg_pool{}d", "quantized_mean{}d"]
    stems += ["adaptive_avg_pool{}d", "adaptive_avg_pool{}d_backward"]
    for name in (stem.format(rank) for stem in stems for rank in (1, 2, 3)):
        assert name in NAMES
        assert set(getattr(ops, name).overloads()) == {"default", "out"}


@pytest.mark.parametrize("name", IN_ATEN)
def test_arguments_have_atens_names_and_defaults(name):
    theirs, ours = (getattr(space, name).default._schema for space in (aten, ops))
    assert len(ours.returns) == len(theirs.returns)
    assert len(ours.arguments) >= len(theirs.arguments)
    for their, our in zip(theirs.arguments, ours.arguments, strict=False):
        assert (our.name, str(our.real_type), our.N) == (their.name, str(their.real_type), their.N)
        if their.has_default_value():
            assert our.default_value == their.default_value
    assert all(extra.has_default_value() for extra in ours.arguments[len(theirs.arguments) :])


@pytest.mark.parametrize("name", NAMES)
def test_results_match_the_reference_and_out_variants_fill_their_tensors(name):
    arguments, op = sample(name), getattr(ops, name)
    expected = getattr(opgen.reference, name)(*map_tensors(torch.Tensor.numpy, arguments))
    expected = [torch.from_numpy(a) for a in (expected if type(expected) is tuple else [expected])]
    results = op(*arguments)
    assert_same(results if type(results) is tuple else [results], expected)
    names = [item.name for item in op.out._schema.arguments if item.is_out]
    outputs = [tensor.new_empty(0) for tensor in expected]
    op(*arguments, **dict(zip(names, outputs, strict=True)))
    assert_same(outputs, expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_values_indices_and_gradients_match_aten_with_ties_and_nans(dtype):
    x = (distinct([2, 3, 9, 8]) % 5).to(dtype)
    x[0, :, ::3, ::2], x[1, 0] = torch.nan, -torch.inf
    results = []
    for space in (aten, ops):
        leaf = x.clone().requires_grad_()
        y, indices = space.max_pool2d_with_indices(leaf, kernel_size=3, stride=[2, 1], padding=1)
        results.append([y, indices, *torch.autograd.grad(y, leaf, distinct(y.shape, dtype) / 7)])
    assert_same(*results)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("avg_pool2d", (3, 2, 1, True)),
        ("avg_pool2d", ([2, 3], 1, 1, False, False)),
        ("avg_pool2d", (3, [], 1, False, True, -7)),
        ("adaptive_avg_pool2d", ([4, 3],)),
    ],
)
def test_averages_and_their_gradients_match_aten(name, arguments):
    results = []
    for space in (aten, ops):
        x = (distinct([2, 3, 9, 8]) / 7).requires_grad_()
        y = getattr(space, name)(x, *arguments)
        results.append([y, *torch.autograd.grad(y, x, distinct(y.shape) / 7)])
    assert_same(*results)


def test_a_convolution_takes_no_bias_and_constants_with_any_strides():
    x, weight, bias, *rest = sample("quantized_depthwise_conv2d")
    expected = ops.quantized_depthwise_conv2d(x, weight, torch.zeros_like(bias), *rest)
    weight = weight.mT.contiguous().mT
    assert_same(ops.quantized_depthwise_conv2d(x, weight, None, *rest), expected)


VIEWS = {
    "channels last": lambda x: channels_last(x, 2),
    "one channel, last": lambda x: x[:, :1].to(memory_format=torch.channels_last),
    "transposed": lambda x: x.mT,
    "sliced": lambda x: x[1:, ::2, 1:, ::2],
    "sliced channels last": lambda x: channels_last(x, 2)[:, 1:, 1:],
    "expanded": lambda x: x[:1, :, :1].expand(3, -1, 4, -1),
    "unbatched": lambda x: x[1],
    "negated lazily": torch._neg_view,
    "no batch": lambda x: x[:0],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides(view):
    x = VIEWS[view](distinct([2, 3, 6, 7]))
    dense = x.flatten().clone().view(x.shape)
    y, indices = ops.max_pool2d_with_indices(x, 2, 1)
    assert_same((y, indices), aten.max_pool2d_with_indices(dense, 2, 1))
    assert y.is_contiguous(
        memory_format=torch.channels_last if "last" in view else torch.contiguous_format
    )
    fake = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")
    assert ops.max_pool2d_with_indices(fake, 2, 1)[0].stride() == y.stride()
    rest = (2, 1, 0, 1, False)
    assert_same(
        ops.max_pool2d_with_indices_backward(y.mT.contiguous().mT, x, *rest, indices),
        aten.max_pool2d_with_indices_backward(y.contiguous(), dense, *rest, indices.contiguous()),
    )


X, INDICES = distinct([1, 1, 4, 4]), torch.zeros(1, 1, 4, 4, dtype=torch.int64)
Q, WEIGHT, BIAS, *SCALE = sample("quantized_depthwise_conv2d")[:5]
REFUSALS = {
    "divisor_override must not be 0": lambda: ops.avg_pool2d(X, 2, divisor_override=0),
    "multiplier must be from 0": lambda: ops.quantized_mean2d(Q, 0, 0, -1, 0),
    "shift must be from -31 to 30": lambda: ops.quantized_mean2d(Q, 0, 0, 1, 31),
    "too large for a sum": lambda: ops.quantized_avg_pool1d(
        torch.zeros(1, 65537, dtype=torch.int16), 65537
    ),
    "bias must be int32": lambda: ops.quantized_depthwise_conv2d(Q, WEIGHT, BIAS.long(), *SCALE),
    "weight must have shape": lambda: ops.quantized_depthwise_conv2d(Q, WEIGHT[0], BIAS, *SCALE),
    "could overflow": lambda: ops.quantized_depthwise_conv2d(
        Q, WEIGHT, torch.full_like(BIAS, 2**31 - 1), *SCALE
    ),
    "stride must be at least 1": lambda: ops.max_pool2d(X, 2, 0),
    "output is empty": lambda: ops.max_pool2d(X, 5),
    "1 or 2 items": lambda: ops.max_pool2d(X, [2, 2, 2]),
    "spatial axes": lambda: ops.max_pool2d(X[0, 0], 2),
    "does not take bool": lambda: ops.max_pool2d(X.bool(), 2),
    "grad_output must be float64": lambda: ops.max_pool2d_backward(X.float(), X, 1),
    "grad_output must have shape": lambda: ops.max_pool2d_backward(X, X, 2),
    "indices must be int64": lambda: ops.max_unpool2d(X, INDICES.int(), [8, 8]),
    "outside": lambda: ops.max_unpool2d(X, INDICES + 64, [8, 8]),
    "one device, not cpu and meta": lambda: ops.max_unpool2d(X, X.long().to("meta"), [9, 9]),
    "from -128 to 127": lambda: ops.quantized_max_pool2d(X.char(), 2, activation_max=200),
    "at least 3 axes": lambda: torch.vmap(lambda x: ops.max_pool2d(x, 2))(X[0]),
    "out must be": lambda: ops.max_pool2d(X, 2, out=torch.empty(0)),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_call_names_its_cause(cause):
    with pytest.raises(ValueError, match=cause):
        REFUSALS[cause]()


@pytest.mark.parametrize("name", [name for name in NAMES if rank_of(name) == 2])
def test_results_do_not_depend_on_the_split(name, monkeypatch):
    monkeypatch.setattr(cpu, "PART_BYTES", 1)
    for arrange in (torch.clone, lambda tensor: channels_last(tensor, 2)):
        arguments, results = map_tensors(arrange, sample(name, leading=(3, 5))), []
        for threads in (1, 2, 7):
            torch.set_num_threads(threads)
            results.append(getattr(ops, name)(*arguments))
        assert_same(results[1:], results[:1] * 2)


def test_only_large_tensors_go_to_pytorchs_pool(monkeypatch):
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3, *[ctypes.c_void_p] * 2)
    real, splits = prototype(cpu._parallel_for()), []
    spy = prototype(lambda begin, end, *rest: splits.append(end) or real(begin, end, *rest))
    monkeypatch.setattr(cpu, "_parallel_for", lambda: ctypes.cast(spy, ctypes.c_void_p).value)
    torch.set_num_threads(3)
    for x in (distinct([1, 2, 8, 8]), distinct([1, 8, 128, 128])):
        assert_same(ops.max_pool2d(x, 3, 2), F.max_pool2d(x, 3, 2))
    assert splits == [3]
    indices = torch.zeros(x.shape, dtype=torch.int64)
    indices[0, -1, -1, -1] = -2
    with pytest.raises(ValueError, match="outside"):
        ops.max_unpool2d(x, indices, [128, 128])


def test_python_threads_may_call_at_once():
    torch.set_num_threads(2)
    inputs = [distinct([1, 4, 90 + seed % 3, 96], seed=seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: ops.max_pool2d(x, 3, 2), inputs))
    assert_same(results, [F.max_pool2d(x, 3, 2) for x in inputs])


def test_the_manuals_examples_run(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run_page("docs/pytorch.md", tmp_path)
