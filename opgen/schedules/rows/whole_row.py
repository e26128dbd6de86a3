"""What the runs that serve a whole row of a layer in one call have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from opgen.schedules.rows.runs import Run, Window
from opgen.schedules.rows.stretches import FixedAxis
from opgen.schedules.rows.taps import Addressing, Read
from opgen.symbolic.terms import Local, Variable


@dataclass(frozen=True)
class WholeRowRun(ABC):
    """`column` is the run of one column, and so has the taps of the axes before the width."""

    name: str
    column: Run
    width: FixedAxis

    in_record = False

    @property
    @abstractmethod
    def weight(self) -> int:
        """The taps that its code spells out: a measure of its size."""

    @property
    def window(self) -> Window:
        return self.column.window

    @property
    def in_words(self) -> str:
        taps = " by ".join(str(axis.taps) for axis in self.column.axes[:-1]) or 1
        return f"a row, whose windows have {taps} taps in a column"

    @property
    def finishes(self) -> int:
        """How often its code finishes a sum."""
        return 0

    @property
    def keeps_frame(self) -> bool:
        return False

    @property
    def arguments(self) -> tuple[Local, ...]:
        return self.column.arguments

    @property
    def parameters(self) -> list[Variable]:
        return list(self.arguments)

    @property
    def addressing(self) -> Addressing:
        return self.column.addressing

    def columns_at(self, at: int, offsets: Sequence[int]) -> Read:
        """The columns at these rising offsets from `at`."""
        spans = (range(axis.written) for axis in self.column.axes)
        groups = []
        for group in self.addressing.groups(self.column.axes, spans):
            shifted = [group.shifted(offset - offsets[0]).taps for offset in offsets]
            groups.append(replace(group, taps=[tap for taps in shifted for tap in taps]))
        return self.addressing.read(at + offsets[0], self.column.looped, groups)
