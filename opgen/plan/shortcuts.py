"""Shortcuts for a scatter: a backward with stored indices, or an unpooling.

Each does the first images of a call, and leaves the rest to the plain scatter. That one alone
knows about empty windows and bad indices.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from opgen.plan.lanes import Lanes
from opgen.plan.schedule import Schedule
from opgen.plan.shape import Shape
from opgen.plan.terms import Condition, all_of, at_most, equal

# The window widths that zipping vectors can make, and the windows that a kernel has code for.
_ZIPPED_WIDTHS = (1, 2, 4)
_COMMON_TILES = ((2, 2), (2,), (4,))
_MOST_WRITTEN_TAPS = 4


@dataclass(frozen=True)
class Spread(Schedule):
    """Windows tile the input, so each element is written once, with no clearing."""

    nest = "spread"

    most_written_taps = _MOST_WRITTEN_TAPS


@dataclass(frozen=True)
class Braid(Schedule):
    """Scatters into several planes in turn, so that a sum never waits for the one before."""

    nest = "braid"

    planes = 4


def braid_schedule(shape: Shape, lanes: Lanes) -> Braid:
    enough = at_most(Braid.planes, shape.images) is not False
    return Braid("scatter_planes", enough, shape, lanes)


def spread_schedules(shape: Shape, lanes: Lanes) -> Iterator[Spread]:
    rank = len(shape.axes)
    if shape.channels != 1:
        wide = at_most(lanes.count, shape.channels)
        yield Spread("spread_channels", all_of(wide, _tiles(shape)), shape, lanes)
        return
    fixed = isinstance(shape.width.kernel, int)
    for tile in [()] if fixed else _COMMON_TILES:
        if len(tile) > rank:
            continue
        special = shape.fixing(kernel=tile, stride=tile)
        # What a narrow row spills must land where nothing is written yet.
        least_width = lanes.count if rank == 3 else max(lanes.count // 4, 2)
        if special.width.kernel in _ZIPPED_WIDTHS:
            wide = at_most(least_width, shape.width.pooled)
            when = all_of(shape.matches(special), _tiles(special), wide)
            name = "x".join(map(str, tile)) or "rows"
            yield Spread(f"spread_{name}", when, special, lanes)


def _tiles(shape: Shape) -> Condition:
    return all_of(
        *(
            all_of(
                equal(axis.kernel, axis.stride),
                equal(axis.dilation, 1),
                equal(axis.before, 0),
                at_most(axis.pooled * axis.stride, axis.size),
            )
            for axis in shape.axes
        )
    )
