"""Operators that only move elements."""

from collections.abc import Sequence

import numpy as np

from opgen.reference.windows import Array


def pad(self: Array, before: Sequence[int], after: Sequence[int], value: float = 0) -> Array:
    widths = list(zip(before, after, strict=True))
    return np.pad(self, widths, constant_values=self.dtype.type(value)) if widths else self


def concatenate(self: Array, other: Array, dim: int, **further: Array) -> Array:
    return np.concatenate([self, other, *further.values()], dim)


def strided_slice(
    self: Array, start: Sequence[int], size: Sequence[int], step: Sequence[int]
) -> Array:
    axes = zip(start, size, step, strict=True)
    return np.asarray(self[np.ix_(*(first + by * np.arange(count) for first, count, by in axes))])


def transpose(self: Array, dims: Sequence[int]) -> Array:
    return self.transpose(dims)


def resize_nearest(
    self: Array, size: Sequence[int], align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    for axis, count in enumerate(size, start=1):
        places = nearest_places(self.shape[axis], count, align_corners, half_pixel_centers)
        self = self.take(places, axis)
    return self


def nearest_places(size: int, count: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    """Which of `size` inputs each of `count` outputs takes. TFLite works that out in float32."""
    ends = int(align_corners and count > 1)
    centres = np.arange(count, dtype=np.float32) + np.float32(half_pixel_centers / 2)
    places = centres * (np.float32(size - ends) / np.float32(count - ends))
    return np.minimum((places.astype(np.float64) + align_corners / 2).astype(np.int64), size - 1)
