"""Quantized operators of one element, of two, and of a row, with TFLite Micro's bits."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from opgen.quantization.rounding import Rounding
from opgen.reference import fixed_point
from opgen.reference.fixed_point import ONE, product, shifted_right
from opgen.reference.requantize import quantize_scale
from opgen.reference.requantize import requantize as scaled
from opgen.reference.windows import Array

# How far a sum shifts its inputs left, by their bytes, to keep their fractions.
SUM_SHIFTS = {1: 20, 2: 15}


def quantize(self: Array, scale: float, zero_point: int = 0, output_dtype: str = "int8") -> Array:
    """It divides in float32, and rounds a half away from zero. A NaN gives the zero point."""
    with np.errstate(all="ignore"):
        steps = np.nan_to_num((self / np.float32(scale)).astype(np.float64))
    return _clamped(np.trunc(steps + np.copysign(0.5, steps)) + zero_point, output_dtype)


def quantize_per_tensor(
    self: Array, scale: float, zero_point: int = 0, output_dtype: str = "int8"
) -> Array:
    """As ExecuTorch's Cortex-M backend has it. A NaN gives the zero point."""
    with np.errstate(all="ignore"):
        steps = np.nan_to_num(np.rint(self * (1 / np.float32(scale))).astype(np.float64))
    return _clamped(steps + zero_point, output_dtype)


def look_up(self: Array, table: ArrayLike) -> Array:
    return np.asarray(np.asarray(table, np.int8)[_less(self, -128)])


def quantized_div(
    self: Array,
    other: Array,
    scale: float,
    input_zero_point: int = 0,
    other_zero_point: int = 0,
    output_zero_point: int = 0,
) -> Array:
    """As ExecuTorch's Cortex-M backend has it. A division by zero gives the zero point."""
    x = _less(self, input_zero_point).astype(np.float32)
    y = _less(other, other_zero_point).astype(np.float32)
    steps = (x / np.where(y == 0, np.float32(np.inf), y) * np.float32(scale)).astype(np.float64)
    return _clamped(np.trunc(steps + np.copysign(0.5, steps)) + output_zero_point, self.dtype)


def dequantize(self: Array, scale: float, zero_point: int = 0) -> Array:
    return np.asarray(_less(self, zero_point) * float(np.float32(scale)), np.float32)


def requantize(
    self: Array,
    multiplier: int,
    shift: int,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
    output_dtype: str = "int8",
    rounding: Rounding = "double",
) -> Array:
    result = scaled(_less(self, input_zero_point), multiplier, shift, rounding)
    return _clamped(result + output_zero_point, output_dtype)


def quantized_relu(
    self: Array,
    multiplier: int,
    shift: int,
    negative_multiplier: int = 0,
    negative_shift: int = 0,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
    activation_min: int | None = None,
    activation_max: int | None = None,
    rounding: Rounding = "double",
) -> Array:
    x = _less(self, input_zero_point)
    leak = scaled(x, abs(negative_multiplier), negative_shift, rounding)
    above = scaled(x, multiplier, shift, rounding)
    result = np.where(x >= 0, above, np.sign(negative_multiplier) * leak)
    return _clamped(result + output_zero_point, self.dtype, activation_min, activation_max)


def quantized_prelu(
    self: Array,
    other: Array,
    multiplier: int,
    shift: int,
    negative_multiplier: int,
    negative_shift: int,
    input_zero_point: int = 0,
    other_zero_point: int = 0,
    output_zero_point: int = 0,
    rounding: Rounding = "double",
) -> Array:
    x = _less(self, input_zero_point)
    leak = scaled(x * _less(other, other_zero_point), negative_multiplier, negative_shift, rounding)
    result = np.where(x >= 0, scaled(x, multiplier, shift, rounding), leak)
    return _clamped(result + output_zero_point, self.dtype)


def quantized_mul(
    self: Array,
    other: Array,
    multiplier: int,
    shift: int,
    input_zero_point: int = 0,
    other_zero_point: int = 0,
    output_zero_point: int = 0,
    activation_min: int | None = None,
    activation_max: int | None = None,
    rounding: Rounding = "double",
) -> Array:
    products = _less(self, input_zero_point) * _less(other, other_zero_point)
    result = scaled(products, multiplier, shift, rounding) + output_zero_point
    return _clamped(result, self.dtype, activation_min, activation_max)


def _sum(
    sign: int,
    self: Array,
    other: Array,
    input_multiplier: int,
    input_shift: int,
    other_multiplier: int,
    other_shift: int,
    multiplier: int,
    shift: int,
    input_zero_point: int = 0,
    other_zero_point: int = 0,
    output_zero_point: int = 0,
    activation_min: int | None = None,
    activation_max: int | None = None,
    rounding: Rounding = "double",
) -> Array:
    left = SUM_SHIFTS[self.itemsize]
    first = scaled(_less(self, input_zero_point) << left, input_multiplier, input_shift, rounding)
    second = scaled(_less(other, other_zero_point) << left, other_multiplier, other_shift, rounding)
    result = scaled(first + sign * second, multiplier, shift, rounding) + output_zero_point
    return _clamped(result, self.dtype, activation_min, activation_max)


quantized_add, quantized_sub = partial(_sum, 1), partial(_sum, -1)


def maximum(self: Array, other: Array) -> Array:
    return np.asarray(np.maximum(self, other))


def minimum(self: Array, other: Array) -> Array:
    return np.asarray(np.minimum(self, other))


def quantized_sigmoid(self: Array, input_scale: float, input_zero_point: int = 0) -> Array:
    def curve(x: Array) -> Array:
        upper = np.minimum(2 * fixed_point.reciprocal(fixed_point.exponential(-abs(x), 4)), ONE)
        return shifted_right(np.where(x > 0, upper, ONE - upper), 23) - 128

    return _levelling_off(curve, _less(self, input_zero_point), input_scale)


def quantized_tanh(self: Array, input_scale: float, input_zero_point: int = 0) -> Array:
    def curve(x: Array) -> Array:
        # The same bits are twice as much in Q5.
        upper = 4 * fixed_point.reciprocal(fixed_point.exponential(-abs(x), 5)) - 2**31
        return shifted_right(np.sign(x) * upper, 24)

    return _levelling_off(curve, _less(self, input_zero_point), input_scale)


def quantized_hardswish(
    self: Array,
    input_scale: float,
    output_scale: float,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
) -> Array:
    """x times a ramp from 0 to 1, in 16 bits."""
    x, fine_scale = _less(self, input_zero_point) << 7, float(np.float32(input_scale)) / 128
    multiplier, shift = _short_scale(fine_scale / (3 / 2**15))
    if shift > 0:
        ramp = 2 * product(_less(_clamped(x << shift - 1, np.int16), 0), multiplier, 15)
    else:
        ramp = shifted_right(product(x, multiplier, 15), -shift)
    ramp = (ramp.clip(-(2**15), 2**15 - 1) + 2**15) >> 1
    multiplier, shift = _short_scale(fine_scale / float(np.float32(output_scale)))
    result = np.trunc(ramp * product(x, multiplier, 15) / 2**15).astype(np.int64)
    result = shifted_right(result << max(shift, 0), max(-shift, 0))
    return _clamped(result + output_zero_point, self.dtype)


def quantized_softmax(
    self: Array, multiplier: int, shift: int, output_dtype: str = "int8"
) -> Array:
    below = self.max(-1, keepdims=True).astype(np.int64) - self
    weights = softmax_weights(below, multiplier, shift)
    total = shifted_right(weights, 12).sum(-1, keepdims=True)
    # The total is (1 + fraction) * 2^(length - 20).
    length = np.frexp(total)[1].astype(np.int64)
    inverse = np.minimum(2 * fixed_point.reciprocal((total << 32 - length) - 2**31), ONE)
    limits = np.iinfo(output_dtype)
    shares = shifted_right(product(inverse, weights), length + 11 - limits.bits)
    return _clamped(shares + limits.min, output_dtype)


def softmax_weights(below: Array, multiplier: int, shift: int) -> Array:
    """In Q0, of the inputs that lie this far `below` their row's largest."""
    counts = below <= fixed_point.largest_input(5, shift)
    exponents = product(np.where(counts, -below, 0) << shift, multiplier)
    return np.where(counts, fixed_point.exponential(exponents, 5), 0)


def _levelling_off(curve: Callable[[Array], Array], x: Array, scale: float) -> Array:
    """`curve` takes Q4. Beyond that, the result is an end of int8."""
    multiplier, shift = quantize_scale(float(np.float32(scale)) * 2**27)
    limit = fixed_point.largest_input(4, max(shift, 0))
    within = curve(scaled(np.where(abs(x) < limit, x, 0), multiplier, min(shift, 30)))
    return _clamped(np.select([x <= -limit, x >= limit], [-128, 127], within), np.int8)


def _short_scale(scale: float) -> tuple[int, int]:
    """With a multiplier of 16 bits. Any larger scale would saturate the same results."""
    multiplier, shift = quantize_scale(min(scale, 2.0**30))
    return min((multiplier + 2**15) >> 16, 2**15 - 1), shift


def _less(values: Array, zero_point: int) -> Array:
    return np.asarray(values.astype(np.int64) - zero_point)


def _clamped(
    values: ArrayLike, dtype: DTypeLike, low: int | None = None, high: int | None = None
) -> Array:
    limits = np.iinfo(np.dtype(dtype).name)
    low, high = limits.min if low is None else low, limits.max if high is None else high
    return np.asarray(np.clip(values, low, high)).astype(dtype)
