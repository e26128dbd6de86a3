"""A layer's walk, in which every call of a run is planned now."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.schedules.rows.each_window import EachWindow
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import Run, Window
from opgen.schedules.rows.shared_columns import column_run
from opgen.schedules.rows.stretches import FixedAxis, Stretch
from opgen.schedules.rows.walk import AnyRun, RowWalk, RunCall
from opgen.schedules.shape import Shape
from opgen.schema.reductions import Law
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import Condition, all_of, equal
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Local, Node, Term

_MOST_TAPS_IN_A_ROW = 64

# The run that serves each stretch of a row.
RowPlan = tuple[tuple[AnyRun, Stretch], ...]
# A row takes the first plan whose condition holds.
RowPlans = tuple[tuple[Condition, RowPlan], ...]


@dataclass(frozen=True)
class Row:
    when: Condition
    calls: list[RunCall]


@dataclass(frozen=True, kw_only=True)
class PlannedRuns(RowWalk):
    """Where a pixel's last vector overhangs it, the rows that lack room for that are left to
    the walk `near_end`."""

    nest = walk_template = "planned_runs"
    summary = "writes out the taps of each kind of window, and calls those in a fixed order"

    plans: RowPlans = ()
    near_end: EachWindow | None = None

    @property
    def out(self) -> Term:
        """Where the current row's outputs start. With several rows, the walk counts it up."""
        return Local("row_out", self.image_out, "size_t") if self.counts_rows else self.image_out

    @property
    def counts_rows(self) -> bool:
        return any(axis.pooled != 1 for axis in self.shape.axes[:-1])

    @property
    def loops_in_image(self) -> bool:
        return self.counts_rows

    @property
    def counters(self) -> list[Term]:
        return [self.out] if self.counts_rows else []

    @property
    def row_loops(self) -> list[Loop]:
        # Floats without an FPU leave no register for what gcc derives from a row's number.
        crowded = self.lanes.indexed and self.maker.is_soft and len(self.plans) > 2
        crowded = crowded and self.task.target_has(Capability.SMALL_STACK)
        crowded = crowded or any(isinstance(run, Run) and run.is_crowded for run in self.runs)
        return [replace(each, spares_stack=crowded) for each in super().row_loops]

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(when, [self._call(*each) for each in plan]) for when, plan in self.plans]

    @cached_property
    def last_rows(self) -> EachWindow | None:
        return replace(self.near_end, first_out=self.out) if self.near_end else None

    @property
    def row_has_room(self) -> Condition:
        shape = self.shape
        last_row = sum((axis.end - 1) * axis.pitch for axis in shape.axes[:-1])
        last_tap = self.source + (last_row + shape.width.size - 1) * shape.channels
        last_output = self.out + (shape.width.pooled - 1) * shape.channels
        return self.near_end is None or self.has_room(last_tap, last_output)

    @property
    def calls(self) -> list[RunCall]:
        planned = [call for row in self.rows for call in row.calls]
        return planned + (self.last_rows.calls if self.last_rows else [])

    @property
    def row_terms(self) -> list[Node | int]:
        tests = [self.row_has_room, *(row.when for row in self.rows)]
        return [*tests, *super().row_terms, *(self.last_rows.row_terms if self.last_rows else [])]

    def _call(self, run: AnyRun, stretch: Stretch) -> RunCall:
        shape, outer = self.shape, self.shape.axes[:-1]
        pixel = shape.first_pixel(outer) + stretch.begin
        corner = shape.first_tap_number(outer) + stretch.skipped if self.task.numbered else pixel
        at, out = self.source + pixel * shape.channels, self.out + stretch.first * shape.channels
        return RunCall(run, at, out, self.source, corner, stretch.count)


@dataclass(frozen=True, kw_only=True)
class SharedColumns(PlannedRuns):
    nest = "shared_columns"
    summary = "reads each column of a row once, for all the windows that overlap on it"
    laws = (Law.REORDERABLE,)


def has_taps(shape: Shape, window: Window) -> Condition:
    """Whether the current output has these taps. It may have any other number for None."""
    pairs = zip(shape.axes, window, strict=False)
    return all_of(*(equal(axis.taps, taps) for axis, taps in pairs if taps))


def column_plans(maker: RunMaker, axes: list[FixedAxis]) -> Iterator[RowPlans]:
    """Fastest first, and so largest first."""
    return whole_row_plans(maker, axes, lambda outer: column_run(maker, outer, axes[-1]))


def whole_row_plans(
    maker: RunMaker, axes: list[FixedAxis], run: Callable[[Window], AnyRun]
) -> Iterator[RowPlans]:
    """`run` gives the function of a whole row, whose windows have these taps in a column."""
    every, loose = _kinds_of_row(axes)
    whole_row = Stretch(0, axes[-1].pooled, 0, 0, axes[-1].kernel)
    # Each step of a quantized average has its own divisor, which has to be known.
    for windows in [every] if maker.task.reduction.is_quantized else [every, [loose]]:
        plans: list[RowPlan] = [((run(window), whole_row),) for window in windows]
        yield _with_tests(maker.shape, windows, plans)


def run_plans(maker: RunMaker, axes: list[FixedAxis]) -> Iterator[RowPlans]:
    """Fastest first, and so largest first."""
    every, across = _kinds_of_row(axes)[0], axes[-1].stretches()
    hottest = (*every[0], max(across, key=lambda stretch: stretch.count).taps)

    def run(window: Window, single: bool) -> Run:
        made = maker.written_out(window, single, hot=window == hottest)
        alone = len(every) == len(across) == 1 and maker.packs_words
        return _whole_row(made, across[0].count) if alone and maker.overhangs is False else made

    return stretch_plans(maker.shape, axes, run)


def stretch_plans(
    shape: Shape, axes: list[FixedAxis], run: Callable[[Window, bool], Run]
) -> Iterator[RowPlans]:
    """`run` gives the function of windows with these taps, and is told if each call has one."""
    every, loose = _kinds_of_row(axes)
    across = axes[-1].stretches()
    repeated = {stretch.taps for stretch in across if stretch.count > 1}
    for windows in (every, [every[0], loose], [loose]):
        plans: list[RowPlan] = [
            tuple((run((*taps, each.taps), each.taps not in repeated), each) for each in across)
            for taps in windows
        ]
        yield _with_tests(shape, windows, plans)


def _whole_row(run: Run, windows: int) -> Run:
    """A row of a few small windows needs no loop."""
    loops = run.looped or run.channel_loop.looped
    if run.single or loops or windows * run.weight > _MOST_TAPS_IN_A_ROW:
        return run
    return replace(run, single=True, repeats=windows)


def _kinds_of_row(axes: list[FixedAxis]) -> tuple[list[Window], Window]:
    """The taps that a row's windows have along the other axes: each case, and one for them all."""
    counts = [axis.tap_counts for axis in axes[:-1]]
    loose = tuple(None if len(taps) > 1 else taps[0] for taps in counts)
    return list(itertools.product(*counts)), loose


def _with_tests(shape: Shape, windows: list[Window], plans: list[RowPlan]) -> RowPlans:
    # Rows that share their plan are neighbours, and the last serves all the rest.
    pairs = zip(windows, plans, strict=True)
    tested = ((has_taps(shape, window), plan) for window, plan in pairs if plan != plans[-1])
    return (*tested, (True, plans[-1]))
