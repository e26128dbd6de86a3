"""A window of the row in each lane, with a gather for each tap."""

from dataclasses import dataclass
from functools import cached_property

from opgen.schedules.rows.lane_run import WORD_BYTES
from opgen.schedules.rows.narrow_walk import WholeRowWalk
from opgen.schedules.rows.runs import Run
from opgen.schedules.rows.stretches import FixedAxis
from opgen.schedules.rows.turns import Step, Turns, in_turns
from opgen.schedules.rows.whole_row import WholeRowRun
from opgen.schedules.schedule import Need
from opgen.symbolic.terms import Address, Term

# Each vector of offsets keeps a register, or else 16 bytes of stack.
_MOST_PATTERNS = 10


@dataclass(frozen=True)
class Gather:
    """Each lane gets the element at its place among the `offsets`, from `start`."""

    start: int
    offsets: tuple[int, ...]


@dataclass(frozen=True)
class GatherStep(Step):
    taps: list[Gather]


@dataclass(frozen=True)
class GatheredRun(WholeRowRun):
    lanes: int
    # Whether the last vector may go over some of the row again.
    may_overlap: bool

    template = "strided_windows"
    gathers = True

    @cached_property
    def turns(self) -> list[Turns[GatherStep]]:
        width, lanes = self.width, self.lanes
        like = range(-(-width.whole.start // lanes), width.whole.stop // lanes)
        steps = -(-width.pooled // lanes)
        return in_turns(self._step, steps, like, 1, lanes * width.stride, width.stride)

    @property
    def all_taps(self) -> list[Gather]:
        return [tap for turns in self.turns for step in turns.steps for tap in step.taps]

    @property
    def patterns(self) -> dict[tuple[int, ...], str]:
        """The name of the function that gathers at each set of offsets."""
        offsets = dict.fromkeys(gather.offsets for gather in self.all_taps)
        return {each: f"{self.name}_gather{number}" for number, each in enumerate(offsets)}

    @property
    def taps(self) -> Term:
        return self.column.place(0).taps * self.width.kernel

    def loads(self, step: GatherStep) -> list[tuple[tuple[int, ...], Address]]:
        """The offsets and the start of each gather, in the rows that are written out."""
        starts = (step.at + row for row in self.column.row_offsets)
        return [(t.offsets, Address("input", at + t.start)) for at in starts for t in step.taps]

    @property
    def weight(self) -> int:
        return len(self.all_taps) * self.column.written

    def _step(self, number: int) -> GatherStep:
        width, first = self.width, number * self.lanes
        if self.may_overlap:
            first = max(min(first, width.pooled - self.lanes), 0)
        windows = [min(first + lane, width.pooled - 1) for lane in range(self.lanes)]
        at, taps = first * width.stride, []
        for tap in range(-width.before, width.kernel - width.before):
            # In place of the padding, a window takes the row's nearest element again.
            places = [min(max(n * width.stride + tap, 0), width.size - 1) for n in windows]
            taps.append(Gather(places[0] - at, tuple(place - places[0] for place in places)))
        left = width.pooled - first
        return GatherStep(at, first, taps, room=left if left < self.lanes else None)


@dataclass(frozen=True, kw_only=True)
class StridedWindows(WholeRowWalk):
    nest = "strided_windows"
    summary = "gives each lane a window of the row"

    def row_needs(self, width: FixedAxis) -> list[Need]:
        lanes = self.lanes
        # A gather is slow on a chip, so it only takes the place of scatters and scalar code.
        is_narrowed = WORD_BYTES % (width.stride * lanes.dtype.bytes) == 0
        reaches = (lanes.count - 1) * width.stride < min(2**lanes.dtype.bits, 2**31)
        needs = [
            Need(self.channels == 1 and len(self.shape.axes) == 1, "one channel, and one axis"),
            Need(not is_narrowed, "a stride whose results no narrowing store can pick"),
            Need(width.kernel < lanes.count, "a window shorter than a vector"),
            Need(reaches, "windows near enough for a lane to hold their distance"),
        ]
        if all(need.holds for need in needs):
            run = self.row_run("", self.maker.run((1,), single=True), width, is_hot=True)
            needs.append(Need(len(run.patterns) <= _MOST_PATTERNS, "few taps in the padding"))
        return needs

    def row_run(self, name: str, column: Run, width: FixedAxis, is_hot: bool) -> GatheredRun:
        return GatheredRun(name, column, width, self.lanes.count, not self.task.in_place)
