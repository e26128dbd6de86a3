"""A sample call of each of `torch.ops.opgen`'s operators."""

import math
import re

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import opgen.torch  # noqa: F401
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators

from support.constants import drawn_constants

NAMES = [operator.name for operator in window_operators(builtin_catalog().operators)]
DIFFERENTIABLE = [name for name in NAMES if builtin_catalog().operators[name].derivative]


class Calls(TorchDispatchMode):
    """Lists the calls of opgen's operators that reach a kernel."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.namespace == "opgen":
            self.names.append(op._opname)
        return op(*args, **kwargs or {})


def rank_of(name):
    return int(re.search(r"(\d)d", name)[1])


def distinct(shape, dtype=torch.float64, seed=0):
    """No two elements are close, so that a small step changes no window's maximum."""
    order = torch.randperm(math.prod(shape), generator=torch.Generator().manual_seed(seed))
    return (order - len(order) // 2).reshape(shape).to(dtype)


def channels_last(tensor, rank):
    if tensor.ndim <= rank:
        return tensor
    return tensor.movedim(-rank - 1, -1).contiguous().movedim(-1, -rank - 1)


def sample(name, seed=0, leading=(2, 2)):
    """The arguments. Indices come from ATen; unpooling gets windows that do not overlap."""
    rank = rank_of(name)
    shape = (*leading, *[3, 4, 5][-rank:])
    x = distinct(shape, seed=seed)
    window = ([2, 2, 3][-rank:], [2, 1, 2][-rank:], [0, 1, 1][-rank:], [1, 2, 1][-rank:], True)
    if "depthwise" in name:
        return _depthwise_sample(distinct(shape, torch.int8, seed), window, seed)
    if "mean" in name:
        return (distinct(shape, torch.int8, seed), 3, -2, 1_500_000_000, 1)
    if "avg" in name:
        return _average_sample(name, x, window, seed)
    if "quantized" in name:
        return (distinct(shape, torch.int8, seed), *window, -3, 4)
    if "adaptive" in name:
        window = ([2, 3, 2][-rank:],)
        y, indices = getattr(torch.ops.aten, f"adaptive_max_pool{rank}d")(x, *window)
    else:
        window = ([2] * rank,) if "unpool" in name else window
        y, indices = getattr(torch.ops.aten, f"max_pool{rank}d_with_indices")(x, *window)
    if "unpool" in name:
        return (y, indices, list(shape[-rank:]))
    if "backward" not in name:
        return (x, *window)
    gradient = distinct(y.shape, seed=seed) / 8
    if "adaptive" in name:
        return (gradient, x, indices)
    return (gradient, x, *window, indices) if "indices" in name else (gradient, x, *window)


def _average_sample(name, x, max_window, seed):
    window = (*max_window[:3], True)
    if "quantized" in name:
        return (x.to(torch.int8), *window, -3, 4)
    window = ([2, 3, 2][-rank_of(name) :],) if "adaptive" in name else (*window, False, None)
    if "backward" not in name:
        return (x, *window)
    pooled = getattr(torch.ops.opgen, name.removesuffix("_backward"))(x.to("meta"), *window)
    gradient = distinct(pooled.shape, seed=seed) / 8
    return (gradient, x) if "adaptive" in name else (gradient, x, *window)


def _depthwise_sample(x, max_window, seed):
    """Two output channels for each of the input's."""
    kernel_size, *window, _ = max_window
    constants = drawn_constants(seed, 2 * x.shape[-len(kernel_size) - 1], kernel_size, 3)
    names = ("weight", "bias", "multiplier", "shift")
    return (x, *(torch.tensor(constants[name]) for name in names), *window, 3, -2, -100, 120)


def map_tensors(function, arguments):
    return tuple(function(item) if torch.is_tensor(item) else item for item in arguments)


def with_gradients(arguments):
    return map_tensors(lambda t: t.clone().requires_grad_(t.is_floating_point()), arguments)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
