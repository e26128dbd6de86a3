"""The indices that a backward or an unpooling is given."""

import math
from functools import lru_cache

import numpy as np

from opgen.reference.indices import encode
from opgen.reference.windows import Array, axis_windows, flat_positions
from opgen.schema.types import IndexFormat
from opgen.shapes.geometry import Geometry


@lru_cache(maxsize=4)  # One case asks several times.
def window_bounds(geometry: Geometry, number: int) -> Array:
    """Each window's first tap and its number of taps along an axis, to broadcast over a plane."""
    axis = geometry.axes[number]
    along = (2, -1, *[1] * (geometry.rank - 1 - number))
    return np.reshape(axis_windows(geometry, axis, np.arange(axis.pooled)), along)


def is_tap(geometry: Geometry, number: int, coordinates: Array) -> Array:
    """Whether each output's window has its entry of `coordinates`, along one axis."""
    first, count = window_bounds(geometry, number)
    offset, dilation = coordinates - first, geometry.axes[number].dilation
    is_within = np.asarray((offset >= 0) & (offset < count * dilation))
    return is_within if dilation == 1 else is_within & (offset // dilation * dilation == offset)


def random_indices(rng: np.random.Generator, geometry: Geometry, index: IndexFormat) -> Array:
    """Mostly taps of each output's own window, as a forward gives; else any valid index."""
    shape, plane = geometry.shape("pooled"), math.prod(geometry.sizes("full"))
    coordinates = []
    for number, axis in enumerate(geometry.axes):
        first, count = window_bounds(geometry, number)
        chosen = first + (rng.random(shape) * count).astype(np.int64) * axis.dilation
        coordinates.append(np.where(count > 0, chosen, -1))
    positions = flat_positions(geometry, tuple(coordinates))
    if rng.random() < 0.3:
        strays = rng.integers(-1, plane if index.within == "plane" else 0, positions.shape)
        positions = np.where(rng.random(positions.shape) < rng.random() ** 3, strays, positions)
    return encode(positions, geometry, index.name)


def bad_indices(geometry: Geometry, index: IndexFormat) -> list[int]:
    """Indices that no plane has, some of which look valid once cut to 32 bits."""
    if index.within == "window":
        taps = int(np.prod([axis.kernel for axis in geometry.axes]))
        return [taps, index.empty - 1] if taps < index.empty else []
    plane = math.prod(geometry.sizes("full"))
    wrapped = [2**32, -(2**32), 2**32 - 1] if index.element.bits > 32 else []
    return [plane, -2, int(index.element.highest), int(index.element.lowest), *wrapped]
