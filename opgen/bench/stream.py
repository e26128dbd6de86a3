"""The input with which the peers' instructions were counted."""

import math

import numpy as np

from opgen.reference.windows import Array
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.convolution import ConvolutionOperator
from opgen.schema.memory import in_logical_order, memory_axes
from opgen.schema.operators import Variant

MULTIPLIER, INCREMENT = 1664525, 1013904223
# Of the input and the output of a convolution.
STREAM_ZERO_POINT = -128
# The words at which its constants start.
_FIRST_WEIGHTS = {"depthwise": 80_000, "convolution": 100_000}
_BIASES, _MULTIPLIERS = 88_000, 89_000


def stream_words(count: int) -> Array:
    """x = x * MULTIPLIER + INCREMENT in 32 bits, from 1, stepped before each word."""
    powers = np.cumprod(np.full(count, MULTIPLIER, np.uint32), dtype=np.uint32)
    sums = np.cumsum(powers, dtype=np.uint32) - powers + np.uint32(1)
    return powers + sums * np.uint32(INCREMENT)


def stream_tensor(variant: Variant, shape: tuple[int, ...]) -> Array:
    """In memory order, integers take each word's high bits, and floats a fraction of 2**31."""
    dtype, rank = variant.dtype, variant.operator.rank
    words = stream_words(math.prod(shape)).view(np.int32)
    values = words / 2**31 if dtype.is_float else words >> max(32 - dtype.bits, 0)
    ordered = [shape[axis] for axis in memory_axes(variant.layout, rank, len(shape))]
    return in_logical_order(values.astype(dtype.numpy).reshape(ordered), variant.layout, rank)


def stream_constants(op: str, shape: tuple[int, ...]) -> dict[str, Array]:
    """For a weight of this shape. Larger sums get larger shifts, and a linear layer one scale."""
    operator = builtin_catalog().operators[op]
    assert isinstance(operator, ConvolutionOperator)
    weights, channels = math.prod(shape), shape[operator.channel_axis]
    first, shift = _FIRST_WEIGHTS[operator.family], -7
    if operator.family == "convolution":
        shift = -6 - ((weights // channels).bit_length() - 1) // 2
    words = stream_words(max(first + weights, _MULTIPLIERS + channels)).view(np.int32)
    scales = np.arange(channels) * bool(operator.rank)
    fractions = words[_MULTIPLIERS + scales].view(np.uint32) >> 2
    return {
        "weight": np.maximum(words[first:][:weights] >> 24, -127).astype(np.int8).reshape(shape),
        "bias": words[_BIASES:][:channels] >> 20,
        "multiplier": (2**30 + fractions).astype(np.int32),
        "shift": (shift - scales % 3).astype(np.int32),
    }
