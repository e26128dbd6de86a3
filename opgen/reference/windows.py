"""Walks every window of a geometry at once. Packs' references can use it too."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.geometry import Geometry, Plane

Array = NDArray[Any]


def planes(tensor: Array, geometry: Geometry, plane: Plane) -> Array:
    """The tensor with one row for each (n, c) plane."""
    return tensor.reshape(geometry.batch * geometry.channels, np.prod(geometry.sizes(plane)))


def each_tap(geometry: Geometry) -> Iterator[Array]:
    """Steps through the windows in row-major order.

    Each step gives, for every output of a plane, the flat position that it reads next, or -1.
    """
    tables = [_coordinates(geometry, number) for number in range(geometry.rank)]
    for columns in itertools.product(*(table.T for table in tables)):
        yield flat_positions(geometry, np.ix_(*columns)).ravel()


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
    table = np.full((len(taps), max(map(len, taps))), -1, np.int64)
    for row, window in zip(table, taps, strict=True):
        row[: len(window)] = window
    return table
