"""Walks every window of a geometry at once. Packs' references can use it too."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.geometry import Geometry, Plane

Array = NDArray[Any]


def planes(tensor: Array, geometry: Geometry, plane: Plane) -> Array:
    """The tensor with one row for each (n, c) plane."""
    return tensor.reshape(geometry.batch * geometry.channels, math.prod(geometry.sizes(plane)))


def each_tap(geometry: Geometry) -> Iterator[Array]:
    """Steps through the windows in row-major order.

    Each step gives, for every output of a plane, the flat position that it reads next, or -1.
    """
    sizes = geometry.sizes("pooled")
    *outer, last = (_coordinates(geometry, number).T for number in range(geometry.rank))
    # The taps of one row of the window are worked out together, along a leading axis.
    row = last.reshape(len(last), *[1] * len(outer), last.shape[1])
    for columns in itertools.product(*outer):
        coordinates = (*np.ix_(*columns, [0])[:-1], row)
        yield from flat_positions(geometry, coordinates).reshape(len(last), math.prod(sizes))


def flat_positions(geometry: Geometry, coordinates: tuple[Array, ...]) -> Array:
    """Row-major positions in a plane, and -1 where a coordinate lies outside it."""
    position, inside = np.zeros((), np.int64), np.ones((), bool)
    for axis, coordinate in zip(geometry.axes, coordinates, strict=True):
        position = position * axis.size + coordinate
        inside = inside & (coordinate >= 0) & (coordinate < axis.size)
    return np.where(inside, position, -1)


def _coordinates(geometry: Geometry, number: int) -> Array:
    """One row of input coordinates for each output coordinate, filled up with -1."""
    taps = [geometry.taps(number, output) for output in range(geometry.axes[number].pooled)]
    first, count = np.array([(window.start, len(window)) for window in taps]).T[:, :, None]
    steps = np.arange(count.max())
    return np.where(steps < count, first + steps * geometry.axes[number].dilation, -1)
