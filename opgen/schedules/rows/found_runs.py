"""A walk that splits each row into runs as it goes."""

from dataclasses import dataclass

from opgen.schedules.axis import AxisShape
from opgen.schedules.rows.each_window import EachWindow
from opgen.schedules.rows.runs import COUNT
from opgen.symbolic.conditions import Condition, all_of, below, choose, equal, negation, unequal
from opgen.symbolic.terms import Node, Term, least, quotient


@dataclass(frozen=True, kw_only=True)
class FoundRuns(EachWindow):
    nest = walk_template = "found_runs"
    summary = "splits each row at run time into runs of like windows, which need no bounds tests"

    @property
    def setup(self) -> list[Term]:
        """What it works out before the first image."""
        return []

    @property
    def count(self) -> Term:
        return COUNT

    @property
    def like_windows(self) -> Term:
        return self.like_windows_along(self.shape.width)

    def like_windows_along(self, axis: AxisShape) -> Term:
        """How many outputs, from the current one, are sure to have its taps."""
        end = axis.whole_end
        if axis is self.shape.axes[0] and self.share.begin != 0:
            end = least(end, self.share.end)
        if end == axis.pooled and not axis.clips:
            return choose(self.occupied, end - axis.output, 1)
        whole = all_of(below(axis.output, end), axis.starts_inside, self.occupied)
        return choose(whole, end - axis.output, 1)

    @property
    def too_many(self) -> Condition:
        """Whether the run's last window lacks room."""
        return all_of(unequal(COUNT, 0), negation(self.room_for(COUNT)))

    @property
    def lacks_room(self) -> Condition:
        return equal(COUNT, 0)

    @property
    def row_terms(self) -> list[Node | int]:
        return [*super().row_terms, self.like_windows, self.near_end is not None and self.too_many]


@dataclass(frozen=True, kw_only=True)
class SmallRuns(FoundRuns):
    """A kernel's runs in the least code: one loop serves every window."""

    summary = "splits each row into runs of like windows, and has one small loop for them all"

    @property
    def like_windows(self) -> Term:
        width = self.shape.width
        fitting = quotient(width.size - width.end, width.stride) + 1
        if len(self.shape.axes) == 1 and self.task.has_parts:
            fitting = least(fitting, self.share.end - width.output)
        return choose(equal(width.taps, width.kernel), fitting, 1)
