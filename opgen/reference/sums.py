"""Adds along windows, in row-major order and one element after another."""

import numpy as np

from opgen.reference.windows import Array, axis_windows, each_block, planes
from opgen.shapes.geometry import Geometry, Plane


def window_sums(tensor: Array, geometry: Geometry) -> Array:
    """Adds up each window in the tensor's own type, starting from +0."""
    return _add_along_taps(tensor, geometry, "full", "pooled")


def spread(shares: Array, geometry: Geometry) -> Array:
    """Adds each output's share to every element of its window, starting from +0."""
    return _add_along_taps(shares, geometry, "pooled", "full")


def inside_taps(geometry: Geometry) -> tuple[Array, ...]:
    """For each axis, each window's number of taps in the input, to broadcast over a plane."""
    return np.ix_(*(axis_windows(geometry, a, np.arange(a.pooled))[1] for a in geometry.axes))


def padded_taps(geometry: Geometry) -> tuple[Array, ...]:
    """For each axis, each undilated window's number of taps in the input and its padding."""
    return np.ix_(
        *(
            np.minimum(a.kernel, a.before + a.size + a.after - np.arange(a.pooled) * a.stride)
            for a in geometry.axes
        )
    )


def _add_along_taps(tensor: Array, geometry: Geometry, source: Plane, target: Plane) -> Array:
    result = np.zeros(geometry.shape(target), tensor.dtype)
    addends = np.ascontiguousarray(planes(tensor, geometry, source))
    for rows, outputs, positions in each_block(geometry):
        inside = positions != -1
        places = {"pooled": outputs.start + np.nonzero(inside)[0], "full": positions[inside]}
        sums = planes(result, geometry, target)[rows]
        flat = np.arange(0, sums.size, sums.shape[1])[:, None] + places[target]
        # `at` adds one element after another, and rounds to the type each time.
        with np.errstate(all="ignore"):
            np.add.at(sums.reshape(-1), flat.ravel(), addends[rows].take(places[source], 1).ravel())
    return result
