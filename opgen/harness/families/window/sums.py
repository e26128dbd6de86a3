"""Inputs that drive the sums of a quantized average or mean to where faults show."""

import math
from collections.abc import Callable

import numpy as np

from opgen.plan.function import Function
from opgen.reference.averages import means_of_sums
from opgen.reference.windows import Array
from opgen.schema.scalars import Scalars
from opgen.shapes.geometry import Geometry

# Chooses a sum for each plane. The ints are the number of planes, and of elements in each.
Aim = Callable[[np.random.Generator, Function, Scalars, int, int], Array]


def _extremes(
    rng: np.random.Generator, function: Function, scalars: Scalars, planes: int, size: int
) -> Array:
    low, high = function.dtype.lowest * size, function.dtype.highest * size
    return rng.choice([low, low, low + 1, high - 1, high, high], planes)


def _ties(
    rng: np.random.Generator, function: Function, scalars: Scalars, planes: int, size: int
) -> Array:
    """Sums on either side of a step of the output. A smaller window's then lies near a half."""
    low, high = int(function.dtype.lowest), int(function.dtype.highest)
    levels = rng.integers(low, high, planes)
    # Rounding turns at zero, and a division by multiplying errs first at the largest sums.
    special = rng.choice([low, max(low, -1), 0, high - 1], planes)
    levels = np.where(rng.random(planes) < 0.5, levels, special)
    sides = rng.choice([-1, 0, 0, 1, 1], planes)
    if planes > 6:  # Enough to leave neither end of the range to chance.
        levels[:6], sides[:6] = np.repeat([low, high - 1], 3), np.tile([-1, 0, 1], 2)
    sums = levels * size + size // 2
    if function.operator.requantizes:
        sums = _last_before_a_step(function, scalars, sums, size)
    return np.asarray((sums + sides).clip(low * size, high * size))


def _last_before_a_step(function: Function, scalars: Scalars, sums: Array, size: int) -> Array:
    """A binary search for the last sums whose means are below those of `sums`."""
    names = ("input_zero_point", "output_zero_point", "multiplier", "shift")
    given = {name: int(scalars[name]) for name in names}

    def means(sums: Array) -> Array:
        return means_of_sums(sums, size, function.project.rounding, **given)

    low, high = int(function.dtype.lowest), int(function.dtype.highest)
    level, found = means(sums).clip(low + 1, high), np.full(sums.shape, low * size)
    for bit in reversed(range(32)):
        further = np.minimum(found + 2**bit, high * size)
        found = np.where(means(further) < level, further, found)
    return found


AIMS: dict[str, Aim] = {"sums at their extremes": _extremes, "sums on rounding ties": _ties}


def aimed_input(
    rng: np.random.Generator, aim: Aim, function: Function, geometry: Geometry, scalars: Scalars
) -> Array:
    """Each plane has the sum that `aim` chooses, from two neighbouring values in random places."""
    planes, size = geometry.batch * geometry.channels, math.prod(geometry.sizes("full"))
    level, higher = np.divmod(aim(rng, function, scalars, planes, size)[:, None], size)
    values = level + rng.permuted(np.arange(size) < higher, axis=1)
    return np.asarray(values, function.dtype.numpy).reshape(geometry.shape("full"))
