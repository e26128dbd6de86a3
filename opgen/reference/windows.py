"""Walks the windows of a geometry. Packs' references can use it too."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opgen.shapes.axes import Axis
from opgen.shapes.geometry import Geometry

Array = NDArray[Any]

# Enough to hide the cost of a call to NumPy, and few enough to stay in a cache.
_BLOCK_READS = 2**16


class Block(NamedTuple):
    """Some taps of some windows, in some rows of `planes`.

    `positions[output, tap]` is a flat position in a plane, or -1 for no element.
    """

    planes: slice
    outputs: slice
    positions: Array


def planes(tensor: Array, geometry: Geometry, plane: str) -> Array:
    """The tensor with one row for each (n, c) plane."""
    return tensor.reshape(geometry.batch * geometry.channels, math.prod(geometry.sizes(plane)))


def each_block(geometry: Geometry) -> Iterator[Block]:
    """Covers every tap of every window once, in blocks of a bounded size whatever the shape.

    A window's taps come in row-major order, and those of a large one in several blocks.
    """
    plane_count = geometry.batch * geometry.channels
    if not plane_count:
        return
    tap_count, output_count = most_taps(geometry), math.prod(geometry.sizes("pooled"))
    for outputs in _pieces(output_count, _BLOCK_READS // tap_count):
        for taps in _pieces(tap_count, _BLOCK_READS):
            positions = _positions(geometry, outputs, taps)
            for some in _pieces(plane_count, _BLOCK_READS // positions.size):
                yield Block(some, outputs, positions)


def each_tap(geometry: Geometry) -> Iterator[Array]:
    """Steps through all windows at once, in row-major order. `each_block` suits large ones better.

    Each step gives, for every output of a plane, the flat position that it reads next, or -1.
    """
    output_count = math.prod(geometry.sizes("pooled"))
    for taps in _pieces(most_taps(geometry), _BLOCK_READS // output_count):
        yield from _positions(geometry, slice(0, output_count), taps).T


def most_taps(geometry: Geometry) -> int:
    """No window has more elements than this."""
    return math.prod(_most_taps_along(geometry, axis) for axis in geometry.axes)


def axis_windows(geometry: Geometry, axis: Axis, outputs: Array) -> tuple[Array, Array]:
    """For each of these output coordinates, its first input coordinate and how many it reads."""
    if geometry.kind == "adaptive":
        first = outputs * axis.size // axis.pooled
        return first, -(-(outputs + 1) * axis.size // axis.pooled) - first
    start = outputs * axis.stride - axis.before
    first = np.where(start >= 0, start, start % axis.dilation)
    end = np.minimum(start + axis.span, axis.size)
    return first, np.maximum(-((first - end) // axis.dilation), 0)


def flat_positions(geometry: Geometry, coordinates: tuple[Array, ...]) -> Array:
    """Row-major positions in a plane, and -1 where a coordinate lies outside it."""
    position, inside = np.zeros((), np.int64), np.ones((), bool)
    for axis, coordinate in zip(geometry.axes, coordinates, strict=True):
        position = position * axis.size + coordinate
        inside = inside & (coordinate >= 0) & (coordinate < axis.size)
    return np.where(inside, position, -1)


def _most_taps_along(geometry: Geometry, axis: Axis) -> int:
    if geometry.kind == "adaptive":
        # A window starts up to `late` / pooled of the way into its first element.
        late = axis.pooled - math.gcd(axis.size, axis.pooled)
        return -(-(axis.size + late) // axis.pooled)
    return min(axis.kernel, -(-axis.size // axis.dilation))


def _positions(geometry: Geometry, outputs: slice, taps: slice) -> Array:
    """Taps count from a window's first element, so padding costs nothing however wide it is."""
    grid = [_most_taps_along(geometry, axis) for axis in geometry.axes]
    windows = np.unravel_index(np.arange(outputs.start, outputs.stop), geometry.sizes("pooled"))
    steps = np.unravel_index(np.arange(taps.start, taps.stop), grid)
    starts = offsets = np.zeros(1, np.int64)
    inside = np.ones((1, 1), bool)
    for axis, window, step in zip(geometry.axes, windows, steps, strict=True):
        first, count = axis_windows(geometry, axis, window)
        starts, offsets = starts * axis.size + first, offsets * axis.size + step * axis.dilation
        inside = inside & (step < count[:, None])
    return np.where(inside, starts[:, None] + offsets, -1)


def _pieces(count: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
