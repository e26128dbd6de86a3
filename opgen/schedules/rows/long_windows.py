"""Windows of one channel with the lanes along their own rows, as in a global pool."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from opgen.schedules.rows.narrow_walk import NarrowWalk
from opgen.schedules.rows.planned_runs import RowPlans, stretch_plans
from opgen.schedules.rows.runs import COUNT, Run, Window
from opgen.schedules.rows.stages import Block, Move, Stage
from opgen.schedules.rows.stretches import FixedAxis
from opgen.schedules.schedule import Need
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Address, Term

_VECTORS_A_TURN = 8
_MOST_WRITTEN_ELEMENTS = 4


@dataclass(frozen=True, kw_only=True)
class LongWindowRun(Run):
    """`vectors` takes the taps of a window before number `rest` of each row."""

    vectors: Block
    rest: Term

    template = "long_windows"
    keeps_frame = False

    @property
    def windows(self) -> Loop:
        return _windows(self)

    @property
    def last_taps(self) -> tuple[list[Loop], Term]:
        """The loops over the taps that are taken one by one, and where the current one lies."""
        columns = Loop("w", self.rest, self.axes[-1].taps)
        loops = [*_row_loops(self), columns]
        return loops if columns.begin != columns.end else [], _row_start(self) + columns.index

    @property
    def weight(self) -> int:
        return sum(len(move.offsets) for stage in self.vectors.stages for move in stage.moves)


@dataclass(frozen=True, kw_only=True)
class LongWindows(NarrowWalk):
    nest = "long_windows"
    summary = "reads each row of a window in vectors, and combines their lanes at the end"

    def row_needs(self, width: FixedAxis) -> list[Need]:
        fills = min(width.kernel, width.size) >= self.lanes.count
        return [
            Need(self.channels == 1, "one channel an image"),
            Need(fills, "windows as wide as a vector"),
            Need(bool(width.stretches()), "few windows that an edge cuts"),
        ]

    def choices(self, axes: list[FixedAxis]) -> Iterator[RowPlans]:
        return stretch_plans(self.shape, axes, self._run)

    def _run(self, window: Window, single: bool) -> LongWindowRun:
        run = replace(self.maker, unroll_taps=0).run(window, single)
        taps, lanes = window[-1], self.lanes.count
        assert taps
        stages = _overlapping(taps, lanes)
        several = len(stages[-1].moves[0].offsets) > 1
        block = Block(
            _row_loops(run), Address("input", _row_start(run)), taps, stages, several, taps < lanes
        )
        return LongWindowRun(**vars(run), vectors=block, rest=taps)


def _overlapping(taps: int, lanes: int) -> list[Stage]:
    """The last vector ends with the row, and so may take some taps again."""
    if taps < lanes:
        turns, rest = (0, taps) if taps <= _MOST_WRITTEN_ELEMENTS else (taps, 0)
        return _stages(turns, 1, 1, range(rest))
    step = _VECTORS_A_TURN * lanes
    # What the loop leaves must fill a vector, or be nothing.
    turns = taps // step - (0 < taps % step < lanes) if taps >= 2 * step else 0
    turns = turns if turns > 1 else 0
    left = taps - turns * step
    return _stages(turns, step, lanes, (min(at, left - lanes) for at in range(0, left, lanes)))


def _stages(turns: int, step: int, apart: int, rest: Iterable[int]) -> list[Stage]:
    last = Stage(1, [Move([*rest], 0)])
    return [Stage(turns, [Move([*range(0, step, apart)], step)]), last] if turns else [last]


def _windows(run: Run) -> Loop:
    return Loop("n", 0, 1 if run.single else COUNT)


def _row_loops(run: Run) -> list[Loop]:
    return [axis.loop for axis in run.axes[:-1] if axis.taps != 1]


def _row_start(run: Run) -> Term:
    rows = sum(axis.loop.index * axis.step for axis in run.axes[:-1] if axis.taps != 1)
    return _windows(run).index * run.advance + rows
