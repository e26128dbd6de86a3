"""The export pass."""

import executorch.kernels.quantized  # noqa: F401
import pytest
import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge
from torch import nn
from torch.export import Dim
from torch.nn import functional as F
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from opgen.executorch import retarget_pools

from support.programs import Loaded, assert_same, channels_last, edge_of, operators_of, tied

QUANTIZED = torch.ops.quantized_decomposed


def retargeted(function, *inputs, **options):
    return retarget_pools(edge_of(function, *inputs, **options)).to_executorch().buffer


def requantized(pool, before=(0.1, 3, -128, 127), after=None, dtype=torch.int8):
    def function(x):
        pooled = pool(QUANTIZED.dequantize_per_tensor.default(x, *before, dtype))
        return QUANTIZED.quantize_per_tensor.default(pooled, *(after or before), dtype)

    return function


@pytest.mark.parametrize(
    ("pool", "x", "kernel"),
    [
        (nn.MaxPool1d(3, 2, 1), tied(2, 3, 11), "max_pool2d_f32_nchw"),
        (nn.MaxPool2d(3, 2, 1, ceil_mode=True), tied(2, 3, 10, 9), "max_pool2d_f32_nchw"),
        (nn.MaxPool2d(2, dilation=2), tied(3, 10, 9), "max_pool2d_f32_nchw"),
        (nn.MaxPool2d(2), channels_last(tied(2, 3, 10, 9)), "max_pool2d_f32_nhwc"),
        (nn.MaxPool3d(2), tied(1, 2, 4, 5, 6), "max_pool3d_f32_ncdhw"),
        (nn.AdaptiveMaxPool2d((1, 3)), tied(2, 3, 4, 9), "max_pool2d_f32_nchw"),
        (nn.AdaptiveMaxPool2d(3), tied(2, 3, 4, 9), "adaptive_max_pool2d_f32_nchw"),
    ],
)
def test_unused_indices_are_dropped(pool, x, kernel):
    assert_same(Loaded(retargeted(pool, x)).run(x, on=[kernel]), pool(x))


def test_used_indices_stay():
    def function(x):
        values, indices = F.max_pool2d_with_indices(x, 2)
        return F.max_pool2d(values, 2), indices

    x = tied(1, 2, 8, 8)
    names = ["max_pool2d_with_indices_f32_nchw", "max_pool2d_f32_nchw"]
    assert_same(Loaded(retargeted(function, x)).run(x, on=names), function(x))


def test_shapes_stay_dynamic():
    pool = nn.MaxPool2d(3, 2, 1)
    axes = {0: Dim("n", max=4), 2: Dim("h", min=4, max=20)}
    program = Loaded(retargeted(pool, tied(2, 3, 9, 10), dynamic=(axes,)))
    for x in (tied(4, 3, 20, 10), tied(1, 3, 5, 10)):
        assert_same(program.run(x, on=["max_pool2d_f32_nchw"]), pool(x))


def test_pools_in_branches():
    def corner(x):
        return (x[..., :4, :4].clone(),)

    def function(flag, x):
        return torch.ops.higher_order.cond(flag, lambda x: (F.max_pool2d(x, 2),), corner, (x,))

    x, flag = tied(1, 2, 8, 8), torch.tensor(True)
    outputs = Loaded(retargeted(function, flag, x)).run(flag, x, on=["max_pool2d_f32_nchw"])
    assert_same(outputs, F.max_pool2d(x, 2))


def test_the_given_program_is_left_alone():
    edge = edge_of(nn.MaxPool2d(2), tied(1, 2, 8, 8))
    retarget_pools(edge)
    assert operators_of(edge.to_executorch().buffer) == ["aten::max_pool2d_with_indices.out"]


@pytest.mark.parametrize(
    ("pool", "shape", "parameters", "dtype", "suffix"),
    [
        (nn.MaxPool2d(3, 2, 1), (1, 4, 9, 9), (0.1, 3, -128, 127), torch.int8, "i8"),
        (nn.MaxPool2d(2), (1, 4, 9, 9), (0.1, 0, -20, 40), torch.int8, "i8"),
        (nn.MaxPool1d(2), (2, 4, 9), (0.37, 128, 0, 255), torch.uint8, "u8"),
    ],
)
def test_equal_parameters_give_the_integer_kernel(pool, shape, parameters, dtype, suffix):
    function, x = requantized(pool, parameters, dtype=dtype), tied(*shape, dtype=dtype)
    pte = retargeted(function, x)
    assert not [name for name in operators_of(pte) if name.startswith("quantized_decomposed")]
    assert_same(Loaded(pte).run(x, on=[f"quantized_max_pool2d_{suffix}_nchw"]), function(x))


@pytest.mark.parametrize("after", [(0.2, 3, -128, 127), (0.1, 4, -128, 127)])
def test_other_parameters_keep_the_floats(after):
    function = requantized(nn.MaxPool2d(2), after=after)
    x = tied(1, 4, 8, 8, dtype=torch.int8) * 2 + 1
    assert_same(Loaded(retargeted(function, x)).run(x, on=["max_pool2d_f32_nchw"]), function(x))


def test_floats_that_are_also_used_stay():
    def function(x):
        parameters = 0.1, 3, -128, 127, torch.int8
        pooled = F.max_pool2d(QUANTIZED.dequantize_per_tensor.default(x, *parameters), 2)
        return QUANTIZED.quantize_per_tensor.default(pooled, *parameters), pooled

    x = tied(1, 4, 8, 8, dtype=torch.int8)
    assert_same(Loaded(retargeted(function, x)).run(x, on=["max_pool2d_f32_nchw"]), function(x))


def test_a_model_from_the_quantizer():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1), nn.Conv2d(8, 4, 1))
    x = torch.randn(1, 3, 16, 16)
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config())
    observed = prepare_pt2e(torch.export.export(model.eval(), (x,)).module(), quantizer)
    observed(x)
    edge = to_edge(torch.export.export(convert_pt2e(observed), (x,)))
    after = retarget_pools(edge).to_executorch().buffer
    before = edge.to_executorch().buffer
    assert_same(
        Loaded(after).run(x, on=["quantized_max_pool2d_i8_nchw"]),
        Loaded(before).run(x, on=["max_pool2d_with_indices_f32_nchw"]),
    )
