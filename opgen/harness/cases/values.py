"""The contents of test tensors."""

import math
from collections.abc import Callable, Collection, Sequence

import numpy as np

from opgen.reference.windows import Array
from opgen.schema.memory import bits_of
from opgen.schema.types import DType

# The name of a pattern that only designed cases have.
PEAKS = "peaks"

Shape = tuple[int, ...]
Pattern = Callable[[np.random.Generator, DType, Shape], Array]


def _any_bits(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    return rng.integers(0, 2**dtype.bits, shape, f"u{dtype.bytes}").view(dtype.numpy)


def _ordinary(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    if dtype.is_float:
        return rng.standard_normal(shape).astype(dtype.numpy)
    return _any_bits(rng, dtype, shape)


def _ties(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    return rng.integers(-1, 2, shape).astype(dtype.numpy)


def _negative(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    """Below a maximum that starts at zero, and below padding that is read as zero."""
    return (bits_of(_ordinary(rng, dtype, shape)) | dtype.sign_mask).view(dtype.numpy)


def _slope(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    """Puts each maximum on its window's rim, where even a large window shows a missed tap."""
    steps = [np.arange(size)[:: int(rng.choice([-1, 1]))] + rng.integers(3) for size in shape[::-1]]
    total = sum(np.ix_(*steps[::-1]), np.zeros((), np.int64))
    # An 8-bit slope wraps, and so starts again.
    return np.asarray(total - int(rng.integers(100))).astype(dtype.numpy)


def _peaks(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    """Rare high values. In 8 bits, a large window of random ones would hide a missed tap."""
    middle = 128 if dtype.kind == "unsigned" else 0
    values = rng.integers(middle - 100, middle + 20, shape, np.int16)
    planes = values.reshape(math.prod(shape[:2]), math.prod(shape[2:]))
    size = planes.shape[1]
    rare = rng.random(planes.shape, np.float32) < max(rng.choice([0.002, 0.02, 0.1]), 1 / size)
    planes[rare] = rng.integers(middle + 20, middle + 126, np.count_nonzero(rare))
    planes[::3, -1], planes[1::3, 0] = middle + 127, middle + 126
    return values.astype(dtype.numpy)


def _from_bits(*choose: Callable[[DType], list[int]], share: float = 1.0) -> Pattern:
    """Ordinary values, with a share replaced by these bit patterns: a float's, an integer's."""

    def pattern(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
        choices = np.array(choose[not dtype.is_float](dtype), f"u{dtype.bytes}")
        special = choices[rng.integers(len(choices), size=shape)].view(dtype.numpy)
        return np.where(rng.random(shape) < share, special, _ordinary(rng, dtype, shape))

    return pattern


def _signed(dtype: DType, *magnitudes: int) -> list[int]:
    return [*magnitudes, *(bits | dtype.sign_mask for bits in magnitudes)]


def _nans(dtype: DType) -> list[int]:
    return _signed(dtype, dtype.infinity_bits + 1, dtype.sign_mask - 1)


def _float_extremes(dtype: DType) -> list[int]:
    return _signed(dtype, 0, 1, dtype.infinity_bits - 1, dtype.infinity_bits)


def _integer_extremes(dtype: DType) -> list[int]:
    return _signed(dtype, 0, 1, dtype.sign_mask - 2, dtype.sign_mask - 1)


def _lowest(dtype: DType) -> list[int]:
    if dtype.kind == "unsigned":
        return [0]
    return [dtype.sign_mask | (dtype.infinity_bits if dtype.is_float else 0)]


_PATTERNS: dict[str, Pattern] = {
    "ordinary values": _ordinary,
    "ties": _ties,
    "negative values": _negative,
    "a slope": _slope,
    "type extremes": _from_bits(_float_extremes, _integer_extremes, share=0.6),
    "the lowest value": _from_bits(_lowest, _lowest, share=0.97),
}
_FLOAT_PATTERNS: dict[str, Pattern] = _PATTERNS | {
    "NaN": _from_bits(_nans, share=0.15),
    "signed zeros": _from_bits(lambda dtype: _signed(dtype, 0), share=0.9),
    "subnormals": _from_bits(lambda dtype: _signed(dtype, 0, 1, 2, 3, 77)),
    "any bits": _any_bits,
}


def patterns(dtype: DType) -> dict[str, Pattern]:
    return _FLOAT_PATTERNS if dtype.is_float else _PATTERNS


def filled(name: str, rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    """A type that lacks the pattern gets ordinary values."""
    pattern = _peaks if name == PEAKS else patterns(dtype).get(name, _ordinary)
    return pattern(rng, dtype, shape or (1,)).reshape(shape)


def without(array: Array, dtype: DType, classes: Collection[str]) -> Array:
    """With the nearest plain value for each float of these classes."""
    if not (dtype.is_float and classes):
        return array
    bits, found = bits_of(array).copy(), float_classes(array, dtype)
    largest, smallest = dtype.infinity_bits - 1, dtype.sign_mask >> dtype.exponent_bits
    for name, magnitude in (("nan", largest), ("infinities", largest), ("subnormals", smallest)):
        if name in classes:
            bits[found[name]] = bits[found[name]] & dtype.sign_mask | magnitude
    if "signed_zeros" in classes:
        bits[found["signed_zeros"]] = 0
    return bits.view(dtype.numpy)


def float_classes(array: Array, dtype: DType) -> dict[str, Array]:
    """Where each kind of special value lies."""
    bits = bits_of(array)
    magnitude = bits & (dtype.sign_mask - 1)
    smallest_normal = dtype.sign_mask >> dtype.exponent_bits
    return {
        "nan": magnitude > dtype.infinity_bits,
        "infinities": magnitude == dtype.infinity_bits,
        "subnormals": (magnitude > 0) & (magnitude < smallest_normal),
        "signed_zeros": bits == dtype.sign_mask,
    }


def every_place(coordinates: Sequence[Sequence[int]]) -> tuple[Array, ...]:
    return np.ix_(*(np.array(along, np.intp) for along in coordinates))
