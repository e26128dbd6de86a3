from functools import partial

import numpy as np

from opgen.pack import adaptive_geometry, window_geometry


def windows(geometry):
    for out in np.ndindex(geometry.sizes("pooled")):
        taps = [np.array(geometry.taps(axis, at), int) for axis, at in enumerate(out)]
        yield (..., *out), np.ix_(*taps)


def argmin(rank, self, output_size, index):
    geometry = adaptive_geometry(self.shape, rank, output_size)
    indices = np.zeros(geometry.shape("pooled"), index)
    for out, taps in windows(geometry):
        positions = np.ravel_multi_index(taps, geometry.sizes("full")).ravel()[::-1]
        planes = self.reshape(*self.shape[:-rank], np.prod(geometry.sizes("full")))
        indices[out] = positions[planes[..., positions].argmin(-1)]
    return indices


def coverage(rank, self, scale, bias, **window):
    geometry = window_geometry(self.shape, rank, **window)
    counts, marks = np.zeros(geometry.shape("pooled"), "f4"), np.zeros(self.shape, "f4")
    for out, taps in windows(geometry):
        counts[out] = np.float32(np.prod([t.size for t in taps]) * scale) + np.float32(bias)
        marks[(..., *taps)] = -np.inf
    return counts, marks


argmin1d, argmin3d = partial(argmin, 1), partial(argmin, 3)
coverage1d, coverage2d = partial(coverage, 1), partial(coverage, 2)
