"""A row of overlapping windows, pooled so that each column is read once.

Each step takes in the `stride` columns that complete one window. Later windows that have
begun keep their maxima so far in registers. Columns come before rows here, which would
change the order of ties, so there are no indices.
"""

from dataclasses import dataclass, replace

from opgen.plan.runs import Run
from opgen.plan.stretches import FixedAxis
from opgen.plan.taps import Group
from opgen.plan.terms import Term


@dataclass(frozen=True)
class Steps:
    """`count` steps, from output `first`, whose new `columns` lie in the input.

    Steps before output 0 only fill the open windows.
    """

    first: int
    count: int
    columns: range


@dataclass(frozen=True)
class Carry:
    """`column` is the run of one column, and so has the taps of the axes before the width."""

    name: str
    column: Run
    width: FixedAxis

    single = True

    @property
    def arguments(self) -> dict[str, Term]:
        return self.column.arguments

    @property
    def offsets(self) -> tuple[int, ...]:
        return self.column.offsets

    @property
    def open_windows(self) -> int:
        return open_windows(self.width)

    @property
    def first_fresh(self) -> int:
        """Among a step's columns, the first of the window that the step opens."""
        return (self.open_windows + 1) * self.width.stride - self.width.kernel

    def first_column(self, output: int) -> int:
        return (output - 1) * self.width.stride + self.width.kernel - self.width.before

    @property
    def steps(self) -> list[Steps]:
        result = []
        output = -self.open_windows
        while output < self.width.pooled:
            start = self.first_column(output)
            wanted = self.first_fresh if output == -self.open_windows else 0
            columns = range(max(-start, wanted), min(self.width.stride, self.width.size - start))
            count = 1
            if output >= 0 and len(columns) == self.width.stride:
                count = min(
                    (self.width.size - start) // self.width.stride, self.width.pooled - output
                )
            if output >= 0 or columns:
                result.append(Steps(output, count, columns))
            output += count
        return result

    def groups(self, columns: range) -> list[Group]:
        """The taps of some of a step's columns, from the first of those."""
        *outer, width = self.column.axes
        axes = [*outer, replace(width, step=self.column.channels)]
        spans = [*(range(axis.written) for axis in outer), range(len(columns))]
        return self.column.addressing.groups(axes, spans)

    def split(self, steps: Steps) -> tuple[range, range]:
        """The columns that only open windows have, and those that the new window has too."""
        start, stop = steps.columns.start, steps.columns.stop
        return range(start, min(self.first_fresh, stop)), range(max(self.first_fresh, start), stop)

    @property
    def weight(self) -> int:
        maxima = self.open_windows // 2 + 1
        return sum(len(steps.columns) * self.column.written + maxima for steps in self.steps)


def open_windows(width: FixedAxis) -> int:
    return (width.kernel - 1) // width.stride
