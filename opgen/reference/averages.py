"""Averages and means, for any rank. The arguments after `rank` are those of the kernels."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.quantization.rounding import Rounding
from opgen.reference.checks import FLOATS, QUANTIZED, activation_range, check_tensor, int_within
from opgen.reference.requantize import requantize
from opgen.reference.sums import inside_taps, padded_taps, spread, window_sums
from opgen.reference.windows import Array
from opgen.shapes.axes import INT32_MAX, as_bool
from opgen.shapes.geometry import Geometry, adaptive_geometry, window_geometry

# For each size of element in bytes, the most taps whose sum fits 32 bits.
_MAX_TAPS = {1: 2**23, 2: 2**16}


def avg_pool(
    rank: int,
    self: Array,
    kernel_size: object,
    stride: object = (),
    padding: object = 0,
    ceil_mode: object = False,
    count_include_pad: object = True,
    divisor_override: object = None,
) -> Array:
    check_tensor("self", self, FLOATS)
    geometry = window_geometry(self.shape, rank, kernel_size, stride, padding, 1, ceil_mode)
    output = _average(self, geometry, [_divisor(geometry, count_include_pad, divisor_override)])
    # PyTorch adds the rounded average to +0, which turns -0 into +0. It has no 16-bit kernel for
    # three axes, so those are its float32 results, rounded.
    if rank < 3:
        output = _rounded(output, self)
    return _rounded(np.where(output == 0, np.zeros_like(output), output), self)


def avg_pool_backward(
    rank: int,
    grad_output: Array,
    self: Array,
    kernel_size: object,
    stride: object,
    padding: object,
    ceil_mode: object,
    count_include_pad: object,
    divisor_override: object,
) -> Array:
    check_tensor("self", self, FLOATS)
    geometry = window_geometry(self.shape, rank, kernel_size, stride, padding, 1, ceil_mode)
    divisor = _divisor(geometry, count_include_pad, divisor_override)
    return _share_out(grad_output, self, geometry, [divisor])


def adaptive_avg_pool(rank: int, self: Array, output_size: object) -> Array:
    check_tensor("self", self, FLOATS)
    geometry = adaptive_geometry(self.shape, rank, output_size)
    return _rounded(_average(self, geometry, inside_taps(geometry)), self)


def adaptive_avg_pool_backward(rank: int, grad_output: Array, self: Array) -> Array:
    check_tensor("self", self, FLOATS)
    check_tensor("grad_output", grad_output)
    geometry = adaptive_geometry(self.shape, rank, grad_output.shape[-rank:])
    return _share_out(grad_output, self, geometry, inside_taps(geometry))


def quantized_avg_pool(
    rank: int,
    self: Array,
    kernel_size: object,
    stride: object = (),
    padding: object = 0,
    ceil_mode: object = False,
    activation_min: int | None = None,
    activation_max: int | None = None,
) -> Array:
    check_tensor("self", self, QUANTIZED)
    low, high = activation_range(self, activation_min, activation_max)
    geometry = window_geometry(self.shape, rank, kernel_size, stride, padding, 1, ceil_mode)
    geometry.check_taps(self.dtype.name, _MAX_TAPS[self.itemsize])
    sums = window_sums(self.astype(np.int64), geometry)
    counts = reduce(np.multiply, inside_taps(geometry))
    rounded = np.sign(sums) * ((np.abs(sums) + counts // 2) // counts)
    return np.asarray(rounded.clip(low, high), self.dtype)


def quantized_mean(
    rank: int,
    self: Array,
    input_zero_point: object,
    output_zero_point: object,
    multiplier: object,
    shift: object,
    *,
    rounding: Rounding = "double",
) -> Array:
    check_tensor("self", self, ("int8", "int16"))
    geometry = adaptive_geometry(self.shape, rank, 1)
    geometry.check_taps(self.dtype.name, _MAX_TAPS[self.itemsize])
    limits = np.iinfo(self.dtype).min, np.iinfo(self.dtype).max
    means = means_of_sums(
        self.sum(tuple(range(-rank, 0)), np.int64, keepdims=True),
        math.prod(geometry.sizes("full")),
        rounding,
        int_within("input_zero_point", input_zero_point, *limits, Status.BAD_ZERO_POINT),
        int_within("output_zero_point", output_zero_point, *limits, Status.BAD_ZERO_POINT),
        int_within("multiplier", multiplier, 0, INT32_MAX, Status.BAD_MULTIPLIER),
        int_within("shift", shift, -31, 30, Status.BAD_SHIFT),
    )
    return np.asarray(means.clip(*limits), self.dtype)


def means_of_sums(
    sums: Array,
    count: int,
    rounding: Rounding,
    input_zero_point: int,
    output_zero_point: int,
    multiplier: int,
    shift: int,
) -> Array:
    """The quantized means of `count` elements, before they are saturated."""
    bits = min(count.bit_length() - 1, 32, 31 + shift)
    centred = sums - count * input_zero_point
    scaled = requantize(centred, (multiplier << bits) // count, shift - bits, rounding)
    return scaled + output_zero_point


def _divisor(geometry: Geometry, count_include_pad: object, divisor_override: object) -> Array:
    is_padded = as_bool("count_include_pad", count_include_pad)
    if divisor_override is not None:
        limits = -INT32_MAX - 1, INT32_MAX
        divisor = int_within("divisor_override", divisor_override, *limits, Status.BAD_DIVISOR)
        if divisor == 0:
            cause = "divisor_override must not be 0"
            raise ArgumentError(cause, "divisor_override", Status.BAD_DIVISOR)
        return np.array(divisor)
    first, *others = padded_taps(geometry) if is_padded else inside_taps(geometry)
    # Three axes of padding can overflow every integer.
    return reduce(np.multiply, others, first.astype(np.float64 if geometry.rank == 3 else np.int64))


def _sum_type(tensor: Array) -> type:
    return np.float64 if tensor.itemsize == 8 else np.float32


def _average(tensor: Array, geometry: Geometry, divisors: Sequence[Array]) -> Array:
    with np.errstate(all="ignore"):
        sums = window_sums(tensor.astype(_sum_type(tensor)), geometry)
        for divisor in divisors:
            sums /= divisor.astype(sums.dtype)
    return sums


def _rounded(values: Array, like: Array) -> Array:
    with np.errstate(all="ignore"):
        return values.astype(like.dtype)


def _share_out(
    gradient: Array, like: Array, geometry: Geometry, divisors: Sequence[Array]
) -> Array:
    """As in PyTorch, each divisor, quotient and sum is rounded to the tensor's own type."""
    check_tensor("grad_output", gradient, (like.dtype.name,), geometry.shape("pooled"))
    with np.errstate(all="ignore"):
        for divisor in divisors:
            gradient = gradient / divisor.astype(_sum_type(like)).astype(like.dtype)
    return spread(gradient, geometry)
