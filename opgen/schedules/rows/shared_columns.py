"""The run of a whole row of overlapping windows, which reads each column once.

Each step reads the `stride` columns that complete one window, and stores that window's result.
Those columns also belong to later windows. A window that has some of its columns is *open*, and
keeps its result so far in a register.
"""

import math
from dataclasses import dataclass, replace

from opgen.schedules.delivery import Place
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import Window
from opgen.schedules.rows.stretches import FixedAxis
from opgen.schedules.rows.taps import Read
from opgen.schedules.rows.whole_row import WholeRowRun
from opgen.schedules.schedule import Need
from opgen.schedules.tail import Tail
from opgen.symbolic.terms import Term, Variable

_MOST_OPEN_WINDOWS = 12


@dataclass(frozen=True)
class Intake:
    """`count` like steps from output `first`. Each reads the new `columns` of its window.

    Steps before output 0 only fill the open windows.
    """

    first: int
    count: int
    columns: range


@dataclass(frozen=True)
class ColumnRun(WholeRowRun):
    lanes: int
    # Whether the finish asks how many taps a window has.
    counts_taps: bool
    # Whether it has packed sums, which take all the registers.
    is_packed: bool

    template = "shared_columns"

    @property
    def keeps_frame(self) -> bool:
        return self.column.keeps_frame or self.is_packed

    @property
    def vectors(self) -> Tail:
        return Tail("c", 0, self.column.channels, self.lanes)

    @property
    def open_windows(self) -> int:
        return _open_windows(self.width)

    @property
    def steps(self) -> list[Intake]:
        result: list[Intake] = []
        output = -self.open_windows
        while output < self.width.pooled:
            start = self._first_column(output)
            wanted = self._first_fresh if output == -self.open_windows else 0
            columns = range(max(-start, wanted), min(self.width.stride, self.width.size - start))
            count = 1
            if output >= 0 and len(columns) == self.width.stride and not self._is_apart(output):
                count = min(
                    (self.width.size - start) // self.width.stride, self.width.pooled - output
                )
            # Once a window is open, even a step beyond the row's end must move it up.
            if output >= 0 or columns or result:
                result.append(Intake(output, count, columns))
            output += count
        return result

    def place(self, step: Intake) -> Place:
        rows = math.prod(axis.taps for axis in self.column.axes[:-1])
        return Place(Variable("out"), taps=rows * self._columns(step.first))

    def start(self, step: Intake) -> Term:
        """Where the step's first column would lie in the input."""
        return self.vectors.index + self._first_column(step.first) * self.column.channels

    @property
    def step_size(self) -> Term:
        return self.width.stride * self.column.channels

    def older(self, step: Intake) -> Read | None:
        """The columns that only open windows have."""
        return self._read(step, step.columns.start, min(self._first_fresh, step.columns.stop))

    def fresh(self, step: Intake) -> Read | None:
        """The step's columns that also belong to the window which it opens."""
        return self._read(step, max(self._first_fresh, step.columns.start), step.columns.stop)

    @property
    def weight(self) -> int:
        merges = self.open_windows // 2 + 1
        return sum(len(step.columns) * self.column.written + merges for step in self.steps)

    @property
    def finishes(self) -> int:
        return sum(step.first >= 0 for step in self.steps)

    @property
    def _first_fresh(self) -> int:
        """Among a step's columns, the first of the window that the step opens."""
        return (self.open_windows + 1) * self.width.stride - self.width.kernel

    def _columns(self, output: int) -> int:
        """How many of a window's columns lie in the input."""
        begin = output * self.width.stride - self.width.before
        return min(begin + self.width.kernel, self.width.size) - max(begin, 0)

    def _is_apart(self, output: int) -> bool:
        return self.counts_taps and self._columns(output) != self.width.kernel

    def _first_column(self, output: int) -> int:
        return (output - 1) * self.width.stride + self.width.kernel - self.width.before

    def _read(self, step: Intake, begin: int, end: int) -> Read | None:
        if begin >= end:
            return None
        *outer, width = self.column.axes
        axes = [*outer, replace(width, step=self.column.channels)]
        spans = [*(range(axis.written) for axis in outer), range(end - begin)]
        at = (Variable("at") if step.count > 1 else self.start(step)) + begin * self.column.channels
        return self.addressing.read(at, self.column.looped, self.addressing.groups(axes, spans))


def column_run(maker: RunMaker, outer: Window, width: FixedAxis) -> ColumnRun:
    name = "_".join([f"{maker.stem}row", *(str(taps or "n") for taps in outer), "by_columns"])
    column, counts_taps = maker.run((*outer, 1), single=True), maker.task.reduction.is_quantized
    is_packed = maker.lanes.finish is not None and not maker.has_wide_vectors
    return ColumnRun(name, column, width, maker.lanes.count, counts_taps, is_packed)


def column_needs(maker: RunMaker, width: FixedAxis) -> list[Need]:
    task, lanes, reduction = maker.task, maker.lanes, maker.task.reduction
    registers = _MOST_OPEN_WINDOWS if lanes.dtype.bits <= 32 else _MOST_OPEN_WINDOWS // 3
    if lanes.is_vector and lanes.dtype.is_float:
        # A vector of floats takes several registers.
        registers = 1
    if lanes.finish:
        registers = task.sums.vectors
    slides = width.dilation == 1 and width.stride <= min(maker.unroll_taps, width.size)
    # The last vector goes over some channels again, after the whole row is written.
    rereads = task.in_place and maker.shape.channels % lanes.count != 0
    return [
        Need(not lanes.indexed, "no indices, as it would find another of several equal values"),
        Need(not reduction.finish or task.has_few_taps, "a reduction with no finish of its own"),
        Need(slides and _open_windows(width) > 0 and width.pooled > 2, "windows that overlap"),
        Need(_open_windows(width) <= registers, "a register for each window over a column"),
        Need(maker.overhangs is False and not rereads, "channels that fill their vectors"),
    ]


def _open_windows(width: FixedAxis) -> int:
    return (width.kernel - 1) // width.stride
