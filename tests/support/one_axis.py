"""One axis's output size and windows: every small case, and the corners of the 32-bit range.

The C program holds what the reference says, and exits with 0 if the generated code agrees.
"""

import itertools
from functools import cache
from pathlib import Path

from opgen.base.errors import ArgumentError
from opgen.emit.render import render_library
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.geometry import window_geometry

from support.projects import library_of

# The kernel runs only where the input and the output are this small.
MOST = 40


def _small():
    for kernel, dilation in itertools.product(range(1, 5), range(1, 4)):
        pads = range(dilation * (kernel - 1) + 2)
        yield from itertools.product(range(1, 8), [kernel], range(1, 5), [dilation], pads, pads)


def _huge():
    limits = (1, 3, 2**30, INT32_MAX - 1, INT32_MAX)
    for size, kernel, stride, dilation in itertools.product(limits, (2, *limits), limits, limits):
        span = dilation * (kernel - 1) + 1
        edges = (0, span // 2, span - 1, INT32_MAX - size, (INT32_MAX - size + 1) // 2)
        pads = sorted({pad for pad in edges if pad <= INT32_MAX})
        for before, after in itertools.product(pads, pads) if span <= INT32_MAX + 1 else [(0, 0)]:
            yield size, kernel, stride, dilation, before, after


@cache
def rows():
    """The arguments, the status, the output's size, and each window's first and last tap."""
    found = []
    for axis, ceil_mode in itertools.product([*_small(), *_huge()], (0, 1)):
        size, kernel, stride, dilation, before, after = axis
        try:
            geometry = window_geometry(
                [1, 1, size], 1, kernel, stride, [[before, after]], dilation, ceil_mode
            )
        except ArgumentError as error:
            found.append(((*axis, ceil_mode), error.status, 0, []))
            continue
        (pooled,) = geometry.sizes("pooled")
        taps = [geometry.taps(0, o) for o in range(pooled if max(size, pooled) <= MOST else 0)]
        found.append(
            ((*axis, ceil_mode), 0, pooled, [(t[0], t[-1]) if t else (-1, -1) for t in taps])
        )
    return found


def program(folder, target, optimize):
    """The project and its files. `main` is in src/one_axis.c."""
    kernels = [{"op": "max_pool1d_with_indices", "dtype": "int8", "index": "int32"}]
    library = library_of(folder, target=target, optimize=optimize, kernels=kernels)
    lines = []
    for axis, status, pooled, windows in rows():
        digest = 0
        for tap in itertools.chain(*windows):
            digest = (digest * 65599 + tap + 2) % 2**32
        lines.append(f"{{{', '.join(map(str, (*axis, int(status), pooled)))}, {digest}u}},")
    files = {
        "src/one_axis.c": Path(__file__).with_suffix(".c").read_text(),
        "src/rows.h": f"enum {{ MOST = {MOST} }};\nstatic const row_t rows[] = {{\n"
        + "\n".join(lines)
        + "\n};\n",
    }
    return library.project, render_library(library) | files
