"""Scales integers by `multiplier * 2**(shift - 31)`, and rounds as TFLite does."""

import math
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from opgen.base.errors import ArgumentError, unknown
from opgen.quantization.rounding import Rounding
from opgen.reference.windows import Array


def requantize(
    x: ArrayLike, multiplier: ArrayLike, shift: ArrayLike, rounding: Rounding = "double"
) -> Array:
    """Exact, in int64, for `abs(x) < 2**32`, `0 <= multiplier < 2**31` and `-31 <= shift <= 30`.

    The three broadcast against each other.
    """
    if rounding not in get_args(Rounding):
        raise ArgumentError(unknown("rounding", rounding, get_args(Rounding)), "rounding")
    product = np.asarray(x, np.int64) * np.asarray(multiplier, np.int64)
    shift = np.asarray(shift, np.int64)
    if rounding == "single":
        return _shift_half_up(product, 31 - shift)
    high, bits = _shift_half_up(product, 31 - np.maximum(shift, 0)), np.maximum(-shift, 0)
    return np.asarray(np.sign(high) * ((np.abs(high) + (1 << bits >> 1)) >> bits))


def quantize_scale(scale: float) -> tuple[int, int]:
    """The multiplier and the shift that stand for a real scale."""
    fraction, shift = math.frexp(scale)
    # Python's `round` would take a tie to the even side.
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, shift = 2**30, shift + 1
    return (multiplier, shift) if shift >= -31 else (0, 0)


def _shift_half_up(value: Array, bits: Array) -> Array:
    """`(value + 2**(bits - 1)) >> bits`, in a form that cannot overflow."""
    return np.asarray(((value >> (bits - 1)) + 1) >> 1)
