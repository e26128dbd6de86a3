"""The run of a whole row of narrow pixels, with a vector's lanes along the row.

Each vector first reduces its columns. Shifts then bring every lane its neighbours, until one lane
of each window, its anchor, holds the result. Only the anchors are stored.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from opgen.schedules.lanes import Lanes
from opgen.schedules.rows.turns import Step, Turns, in_turns
from opgen.schedules.rows.whole_row import WholeRowRun

# The furthest that a shift moves a lane, and the span inside which it can move one down.
WORD_BYTES = 4
# A loop over so few loads would take as long to set up and count as they take.
_LOADS_WITH_NO_LOOP = 6


@dataclass(frozen=True)
class Vector(Step):
    """It starts `at` an element of the row, of which it has `loaded` lanes.

    The lanes `anchors` are stored side by side, from `out`.
    """

    loaded: int
    anchors: tuple[int, ...]


@dataclass(frozen=True)
class LaneRun(WholeRowRun):
    channels: int
    lanes: Lanes
    # How many vectors a turn of the loop should take.
    unroll: int
    # Whether the last vector may go over some of the row again.
    may_overlap: bool
    # Where a vector's columns are loaded, from its start. With several, each lane has the taps
    # at these distances from the outset, and `width` has only those that are left to shifts.
    loads: tuple[int, ...] = (0,)

    template = "along_rows"

    @property
    def pitch(self) -> int:
        """The elements from one window to the next."""
        return self.width.stride * self.channels

    @cached_property
    def anchor(self) -> int:
        """The first tap that has all the later ones in its own word, in every window."""
        width, word = self.width, self._word
        aligned = math.gcd(self.pitch, word)
        for tap in range(width.before, width.kernel):
            offset = (tap - width.before) * self.channels % aligned
            if offset + (width.kernel - tap) * self.channels <= aligned:
                return tap
        return width.kernel - 1

    @property
    def shifts_up(self) -> list[int]:
        """The shifts, in lanes, that bring in the taps before the anchor, even across vectors."""
        return self._doubling(1, self.anchor + 1)

    @property
    def shifts_down(self) -> list[int]:
        return self._doubling(self.anchor + 1, self.width.kernel)

    @property
    def needs_fill(self) -> bool:
        """Whether a window takes in lanes beyond the row."""
        return self._windows_end > self._length

    @cached_property
    def turns(self) -> list[Turns[Vector]]:
        lanes = self.lanes.count
        period = self.pitch // math.gcd(self.pitch, lanes)
        size = period * max(self.unroll // period, 1)
        end = min(self._length, self._origin + self.width.pooled * self.pitch)
        like = range(-(-self._origin // lanes), end // lanes)
        if len(like) * len(self.loads) * self.column.written <= _LOADS_WITH_NO_LOOP:
            like = range(0)
        count = (self._last_anchor + self.channels - 1) // lanes + 1
        return in_turns(self._vector, count, like, size, lanes * size, self.width.stride)

    @property
    def vectors(self) -> list[Vector]:
        return [vector for turns in self.turns for vector in turns.steps]

    @property
    def weight(self) -> int:
        shifts = len(self.shifts_up) + len(self.shifts_down)
        return len(self.vectors) * (len(self.loads) * self.column.written + shifts)

    @property
    def _word(self) -> int:
        return WORD_BYTES // self.lanes.dtype.bytes

    @property
    def _length(self) -> int:
        return self.width.size * self.channels

    @property
    def _origin(self) -> int:
        """Where the first window's anchor lies in the row."""
        return (self.anchor - self.width.before) * self.channels

    @property
    def _last_anchor(self) -> int:
        return self._origin + (self.width.pooled - 1) * self.pitch

    @property
    def _windows_end(self) -> int:
        width = self.width
        return (width.pooled - 1) * self.pitch + (width.kernel - width.before) * self.channels

    def _doubling(self, taps: int, wanted: int) -> list[int]:
        """Each shift adds at most as many taps as a lane has, so some may be taken twice."""
        shifts = []
        while taps < wanted:
            step = min(taps, wanted - taps, self._word // self.channels)
            shifts.append(step * self.channels)
            taps += step
        return shifts

    def _vector(self, number: int) -> Vector:
        lanes = self.lanes.count
        at, first_lane = self._placed(number * lanes)
        places = (divmod(at + lane - self._origin, self.pitch) for lane in range(lanes))
        outputs = {
            lane: window * self.channels + channel
            for lane, (window, channel) in enumerate(places)
            if 0 <= window < self.width.pooled and channel < self.channels and lane >= first_lane
        }
        loaded = min(max(self._length - at, 0), lanes)
        return Vector(at, min(outputs.values(), default=0), loaded, tuple(outputs))

    def _placed(self, at: int) -> tuple[int, int]:
        """Where the vector for the elements from `at` starts, and the first lane that it stores.

        The last one moves back if that spares it masks. Its carries are then of no use.
        """
        lanes = self.lanes.count
        if not self.may_overlap or self.needs_fill:
            return at, 0
        back = self.width.pooled * self.pitch - lanes
        if not self.shifts_up and 0 <= back <= min(at, self._length - lanes):
            return back, 0
        # A shift down stays inside a word, so windows must keep their places in it.
        step = math.gcd(self.pitch, self._word) if self.shifts_down else 1
        back = (self._length - lanes) // step * step
        has_all_taps = (
            back + self.anchor * self.channels <= at and self._windows_end <= back + lanes
        )
        return (back, at - back) if 0 <= back < at and has_all_taps else (at, 0)
