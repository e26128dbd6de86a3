"""Converts between flat int64 positions and the stored index formats."""

import numpy as np

from opgen.base.errors import ArgumentError, unknown
from opgen.base.status import Status
from opgen.reference.windows import Array, flat_positions
from opgen.shapes.geometry import Geometry

_EMPTY_OFFSET = 255
_DTYPES = {"int64": "int64", "int32": "int32", "offset8": "uint8"}


def encode(positions: Array, geometry: Geometry, index: str) -> Array:
    _check_format(geometry, index)
    if index != "offset8":
        return positions.astype(_DTYPES[index])
    coordinates = _unravel(positions, geometry.sizes("full"))
    offsets = np.zeros_like(positions)
    for axis, coordinate, start in zip(geometry.axes, coordinates, _starts(geometry), strict=True):
        offsets = offsets * axis.kernel + (coordinate - start) // axis.dilation
    return np.where(positions == -1, _EMPTY_OFFSET, offsets).astype(np.uint8)


def decode(indices: Array, geometry: Geometry) -> Array:
    """The positions that `indices` name, whose type tells their format. -1 is none."""
    index = next((name for name, dtype in _DTYPES.items() if indices.dtype.name == dtype), None)
    if index is None:
        cause = f"indices must be int64, int32 or uint8 (offset8), not {indices.dtype}"
        raise ArgumentError(cause, "indices")
    _check_format(geometry, index)
    positions = indices.astype(np.int64)
    if index == "offset8":
        kernel = tuple(axis.kernel for axis in geometry.axes)
        taps = zip(geometry.axes, _unravel(positions, kernel), _starts(geometry), strict=True)
        found = flat_positions(geometry, tuple(start + j * a.dilation for a, j, start in taps))
        empty = indices == _EMPTY_OFFSET
        bad = ~empty & ((found == -1) | (positions >= np.prod(kernel)))
        positions = np.where(empty, -1, found)
    else:
        bad = (positions < -1) | (positions >= np.prod(geometry.sizes("full")))
    if bad.any():
        cause = f"index {indices[bad][0]} lies outside its plane"
        raise ArgumentError(cause, "indices", Status.BAD_INDEX)
    return positions


def _check_format(geometry: Geometry, index: str) -> None:
    known = [name for name in _DTYPES if name != "offset8" or geometry.kind != "adaptive"]
    if index not in known:
        raise ArgumentError(unknown("index format", index, known), "index")
    if index == "offset8":
        geometry.check_positions(index, "window", _EMPTY_OFFSET)
    elif index == "int32":
        geometry.check_positions(index, "plane", 2**31)


def _starts(geometry: Geometry) -> tuple[Array, ...]:
    return np.ix_(*(np.arange(a.pooled) * a.stride - a.before for a in geometry.axes))


def _unravel(flat: Array, sizes: tuple[int, ...]) -> list[Array]:
    coordinates: list[Array] = []
    for size in reversed(sizes):
        flat, coordinate = np.divmod(flat, size)
        coordinates.insert(0, coordinate)
    return coordinates
