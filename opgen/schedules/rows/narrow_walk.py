"""What the walks for pixels too narrow to fill a vector share: one channel, or a few."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from opgen.schedules.rows.planned_runs import PlannedRuns, RowPlans, whole_row_plans
from opgen.schedules.rows.runs import Run, Window
from opgen.schedules.rows.stretches import FixedAxis, fixed_axes
from opgen.schedules.rows.walk import RunCall
from opgen.schedules.rows.whole_row import WholeRowRun
from opgen.schedules.schedule import Need
from opgen.schema.reductions import Law
from opgen.symbolic.loops import Loop

# Each may take a copy of its run's code.
_MOST_BANDS = 3


@dataclass(frozen=True)
class Band:
    loop: Loop
    calls: list[RunCall]


@dataclass(frozen=True, kw_only=True)
class NarrowWalk(PlannedRuns):
    walk_template = "parts/narrow"
    laws = (Law.REORDERABLE, Law.IDEMPOTENT)

    @abstractmethod
    def row_needs(self, width: FixedAxis) -> list[Need]: ...

    @abstractmethod
    def choices(self, axes: list[FixedAxis]) -> Iterator[RowPlans]:
        """Fastest first, and so largest first."""

    @cached_property
    def bands(self) -> list[Band]:
        """A loop for each stretch of like rows, if those are few. No row then tests its taps."""
        axes = fixed_axes(self.shape)
        by_taps = {plan[0][0].window[0]: plan for _, plan in self.plans}
        if not axes or len(axes) != 2 or len(by_taps) < 2 or None in by_taps or self.task.has_parts:
            return []
        height, width = axes
        if len(height.stretches()) > _MOST_BANDS:
            return []
        bands = []
        for rows in height.stretches():
            loop = Loop("row", 0, rows.count)
            at = (
                self.source + (rows.begin + loop.index * height.stride) * width.size * self.channels
            )
            out = self.image_out + (rows.first + loop.index) * width.pooled * self.channels
            calls = [
                RunCall(run, at + each.begin, out + each.first, 0, 0, each.count)
                for run, each in by_taps[rows.taps]
            ]
            bands.append(Band(loop, calls))
        return bands

    @property
    def row_loops(self) -> list[Loop]:
        return [] if self.bands else super().row_loops

    @property
    def channels(self) -> int:
        assert isinstance(self.shape.channels, int)
        return self.shape.channels

    @property
    def advice(self) -> list[str]:
        return [f"use `layout: channels_last` with a multiple of {self.lanes.count} channels"]


@dataclass(frozen=True, kw_only=True)
class WholeRowWalk(NarrowWalk):
    """Each row is one call of a run."""

    @abstractmethod
    def row_run(self, name: str, column: Run, width: FixedAxis, is_hot: bool) -> WholeRowRun:
        """Only a run that `is_hot` should take code to save turns of its loop."""

    def choices(self, axes: list[FixedAxis]) -> Iterator[RowPlans]:
        usual = tuple(axis.kernel for axis in axes[:-1])

        def run(outer: Window) -> WholeRowRun:
            name = "_".join(["row", *(str(taps or "n") for taps in outer), "in_lanes"])
            column = self.maker.run((*outer, 1), single=True)
            return self.row_run(name, column, axes[-1], outer == usual and not column.looped)

        return whole_row_plans(self.maker, axes, run)
