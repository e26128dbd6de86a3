"""The references of L2 pooling. They add in the order of the C, so that each rounds alike."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from opgen.pack import Array, Geometry, window_geometry


def _taps(geometry: Geometry) -> Iterator[tuple[Any, ...]]:
    """For each tap, in row-major order, an index of the elements that it reads in all windows."""
    for tap in itertools.product(*(range(axis.kernel) for axis in geometry.axes)):
        pairs = zip(tap, geometry.axes, strict=True)
        yield ..., *(slice(at, at + axis.pooled * axis.stride, axis.stride) for at, axis in pairs)


def lp_pool2d(self: Array, **window: Any) -> Array:
    taps = _taps(window_geometry(self.shape, 2, **window))
    return np.sqrt(sum(self[tap] * self[tap] for tap in taps))


def lp_pool2d_backward(grad_output: Array, self: Array, output: Array, **window: Any) -> Array:
    scale = np.divide(grad_output, output, out=np.zeros_like(output), where=output != 0)
    grad_input = np.zeros_like(self)
    # An element is a later tap of an earlier window.
    for tap in reversed(list(_taps(window_geometry(self.shape, 2, **window)))):
        grad_input[tap] += scale * self[tap]
    return grad_input
