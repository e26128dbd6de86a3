"""TFLite's exponential and reciprocal, with each of their roundings.

Qn is a number of 32 bits with n of them before the point. The arrays are int64.
"""

import math

import numpy as np

from opgen.reference.windows import Array

# The nearest that Q0 has.
ONE = 2**31 - 1


def product(a: Array | int, b: Array | int, bits: int = 31) -> Array:
    """Without its low `bits`. A half rounds up."""
    return np.asarray((np.asarray(a, np.int64) * b + (1 << bits - 1)) >> bits)


def shifted_right(x: Array, bits: Array | int) -> Array:
    """A half rounds away from zero."""
    return np.asarray(np.sign(x) * ((np.abs(x) + (1 << bits >> 1)) >> bits))


def largest_input(integer_bits: int, shift: int) -> int:
    """The largest integer that is sure to fit Q`integer_bits` after a left shift."""
    return ((1 << integer_bits) - 1) << 31 - integer_bits >> shift


def exponential(x: Array, integer_bits: int) -> Array:
    """In Q0, of an `x` that is at most 0."""
    quarter = 1 << 29 - integer_bits
    rest = x % quarter - quarter
    # Five terms of the Taylor series round -1/8.
    y = (rest << integer_bits) + 2**28
    square = product(y, y)
    higher = shifted_right(product(square, square), 2) + product(square, y)
    higher = shifted_right(product(higher, _fixed(1 / 3)) + square, 1)
    middle = _fixed(math.exp(-1 / 8))
    result = middle + product(middle, y + higher)
    # Then a factor for each bit of the whole quarters.
    for bit in range(integer_bits + 2):
        factor = _fixed(math.exp(-(2**bit) / 4))
        result = np.where((rest - x) & (quarter << bit), product(result, factor), result)
    return np.where(x == 0, ONE, result)


def reciprocal(x: Array) -> Array:
    """1 / (1 + x) in Q1, of an `x` in Q0 that is at least 0: three steps of Newton's method."""
    half = (x + 2**31) >> 1
    result = _fixed(48 / 17, 2) + product(half, _fixed(-32 / 17, 2))
    for _ in range(3):
        result = result + 4 * product(result, 2**29 - product(half, result))
    return np.asarray(result)


def _fixed(value: float, integer_bits: int = 0) -> int:
    return round(value * (1 << 31 - integer_bits))
