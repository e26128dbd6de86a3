"""The walk of narrow pixels that serves most windows: its lanes follow the input's row."""

from dataclasses import dataclass, replace

from opgen.schedules.rows.lane_run import WORD_BYTES, LaneRun
from opgen.schedules.rows.narrow_walk import WholeRowWalk
from opgen.schedules.rows.runs import Run
from opgen.schedules.rows.stretches import FixedAxis
from opgen.schedules.schedule import Need

# Each shift from the vector before keeps a register.
_MOST_CARRIES = 6
# The taps that a turn of a row's loop should load, to spread the cost of the turn.
_LOADS_A_TURN = 8


@dataclass(frozen=True, kw_only=True)
class AlongRows(WholeRowWalk):
    nest = "along_rows"
    summary = "puts the lanes along each row, and shifts neighbours into a window's lane"

    @property
    def lane_runs(self) -> list[LaneRun]:
        return [run for run in self.runs if isinstance(run, LaneRun)]

    @property
    def shifts_up(self) -> list[int]:
        return sorted({count for run in self.lane_runs for count in run.shifts_up})

    @property
    def shifts_down(self) -> list[int]:
        return sorted({count for run in self.lane_runs for count in run.shifts_down})

    @property
    def stores(self) -> list["Store"]:
        """Each way in which a vector's anchors are stored."""
        run = self.lane_runs[0]
        picks = (vector.anchors for each in self.lane_runs for vector in each.vectors)
        return [Store(lanes, run) for lanes in dict.fromkeys(picks) if lanes]

    @property
    def fills(self) -> list[int]:
        """How many lanes lie in the row, in each vector that has the identity in its others."""
        loaded = {v.loaded for run in self.lane_runs if run.needs_fill for v in run.vectors}
        return sorted(loaded - {0, self.lanes.count})

    def store(self, anchors: tuple[int, ...]) -> "Store":
        return Store(anchors, self.lane_runs[0])

    def row_needs(self, width: FixedAxis) -> list[Need]:
        lanes, channels = self.lanes, self.channels
        # With a stride of 1, every lane has a result.
        narrow = 2 * channels <= lanes.count or width.stride == 1
        narrow = narrow and channels * lanes.dtype.bytes <= WORD_BYTES
        # Few lanes would be anchors, and each would take many shifts.
        sparse = width.kernel >= lanes.count and width.stride * lanes.dtype.bytes > WORD_BYTES
        needs = [
            Need(narrow, "pixels that leave half of a vector empty"),
            Need(width.stride * channels <= lanes.count, "a window in every vector"),
        ]
        if all(need.holds for need in needs):
            # No shift passes a word, so a window of more taps than this takes too many.
            fits = width.kernel <= (_MOST_CARRIES + 1) * WORD_BYTES and not (
                sparse and channels == 1
            )
            run = LaneRun("", self.maker.any_window(), width, channels, lanes, 1, False)
            needs.append(Need(fits and len(run.shifts_up) <= _MOST_CARRIES, "a narrow window"))
        return needs

    def row_run(self, name: str, column: Run, width: FixedAxis, is_hot: bool) -> LaneRun:
        wide = self.maker.has_wide_vectors
        # Wide vectors come with loops that cost nothing.
        unroll = _LOADS_A_TURN // column.written if is_hot and not wide else 1
        may_overlap = wide and not self.task.in_place
        run = LaneRun(name, column, width, self.channels, self.lanes, unroll, may_overlap)
        return _with_loads_for_shifts(run) if wide else run


@dataclass(frozen=True)
class Store:
    """Puts these `lanes` of a vector side by side in memory."""

    lanes: tuple[int, ...]
    run: LaneRun

    @property
    def is_whole(self) -> bool:
        return len(self.lanes) == self.run.lanes.count

    @property
    def name(self) -> str:
        return f"store_lanes_{sum(2**lane for lane in self.lanes):x}"

    @property
    def spacing(self) -> int | None:
        """From each lane to the next, if that is the same all along."""
        if self.lanes[-1] - self.lanes[0] < len(self.lanes):
            return 1
        return self.run.pitch if self.run.channels == 1 else None

    @property
    def places(self) -> list[int]:
        """Where each of the vector's lanes goes. 0 for those that are left out."""
        return [self.lanes.index(n) if n in self.lanes else 0 for n in range(self.run.lanes.count)]

    def byte_mask(self, lanes_each: int = 1) -> int:
        """A bit for each byte of the groups of `lanes_each` lanes that have one to store."""
        size = lanes_each * self.run.lanes.dtype.bytes
        return sum((2**size - 1) << (lane // lanes_each * size) for lane in self.lanes)


def _with_loads_for_shifts(run: LaneRun) -> LaneRun:
    """Loads that overlap can leave each window with only a stride of taps, and so no carries."""
    width = run.width
    beyond = width.kernel - width.stride
    if beyond <= 0 or width.cut_windows or run.column.looped:
        return run
    loads = tuple(tap * run.channels for tap in (*range(0, beyond, width.stride), beyond))
    tiling = replace(width, size=width.size - beyond, kernel=width.stride)
    return min(run, replace(run, width=tiling, loads=loads), key=_instructions_a_vector)


def _instructions_a_vector(run: LaneRun) -> int:
    """A shift up has a copy, and a carry to set up. Each tap or shift is then combined."""
    taps = len(run.loads) * run.column.written
    return 2 * taps + 4 * len(run.shifts_up) + 2 * len(run.shifts_down)
