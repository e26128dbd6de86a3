"""The plainest walk: it finds the bounds of each window, and reduces it."""

from dataclasses import dataclass, replace
from functools import cached_property

from opgen.schedules.axis import AxisShape
from opgen.schedules.rows.runs import Run
from opgen.schedules.rows.walk import RowWalk, RunCall
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import Condition, all_of, choose, flag, negation, unequal
from opgen.symbolic.loops import Loop, needed
from opgen.symbolic.terms import SIZE_MAX, Expr, Local, Term, let


@dataclass(frozen=True)
class Option:
    when: Condition
    run: Run


@dataclass(frozen=True, kw_only=True)
class EachWindow(RowWalk):
    """A window takes the first of the `options` that holds.

    Where a pixel's last vector overhangs it, the last windows of a tensor have no room for that.
    They take `near_end`.
    """

    nest = walk_template = "each_window"
    summary = "finds the bounds of each window, and loops over its taps"

    options: tuple[Option, ...] = ()
    near_end: Run | None = None
    # Where its outputs start, if it does only the last rows of another schedule.
    first_out: Term | None = None

    @property
    def out(self) -> Term:
        """Where the current output lies. With several in an image, the walk counts it up."""
        start = self.image_out if self.first_out is None else self.first_out
        return start if self.shape.pooled_plane == 1 else Local("out", start, "size_t")

    @property
    def counters(self) -> list[Term]:
        return [] if self.shape.pooled_plane == 1 else [self.out]

    @property
    def pins_out(self) -> bool:
        """Whether `out` is counted up as it is written. gcc would add up its parts each time."""
        masked = self.options[-1].run.trims_stores and self.maker.has_wide_vectors
        masked = masked and self.task.target_has(Capability.SMALL_STACK)
        return masked and self.shape.is_fixed and self.shape.width.pooled != 1

    @property
    def count(self) -> Term:
        """The windows of one call."""
        return 1

    def taps(self, axis: AxisShape) -> Term:
        return axis.taps

    @cached_property
    def occupied(self) -> Condition:
        """Whether the window has a tap inside the input."""
        tests = (unequal(self.taps(axis), 0) for axis in self.shape.axes if axis.may_be_empty)
        return flag("occupied", all_of(*tests))

    @cached_property
    def at(self) -> Term:
        first_tap = self.source + self.shape.first_pixel(self.shape.axes) * self.shape.channels
        return let("at", choose(self.occupied, first_tap, 0))

    @property
    def corner(self) -> Term:
        shape = self.shape
        position = shape.first_tap_number if self.task.numbered else shape.first_pixel
        return choose(self.occupied, position(shape.axes), SIZE_MAX)

    @property
    def lacks_room(self) -> Condition:
        return all_of(self.maker.overhangs, negation(self.room_for(1)))

    def room_for(self, count: Term) -> Condition:
        """Whether so many windows from the current one have room for whole vectors."""
        run = self.options[-1].run

        def here(term: Term) -> Term:
            """The value that the walk passes for a parameter of the run."""
            value = term.value if isinstance(term, Local) else term
            assert isinstance(value, int | Expr)
            return value

        extent = sum((here(axis.taps) - 1) * here(axis.step) for axis in run.axes)
        last_tap = self.at + (count - 1) * here(run.advance) + extent
        return self.has_room(last_tap, self.out + (count - 1) * self.shape.channels)

    @cached_property
    def calls(self) -> list[RunCall]:
        options = [Option(self.lacks_room, self.near_end)] if self.near_end else []
        calls: list[RunCall] = []
        for option in (*options, *self.options):
            if option.when is not False:
                where = self.at, self.out, self.source, self.corner
                calls.append(RunCall(option.run, *where, self.count, option.when))
            if option.when is True:
                break
        return calls

    @property
    def column_loop(self) -> Loop:
        loop = self.output_loops[-1]
        return replace(loop, locals=loop.locals + needed([self.occupied, self.at], self.row_terms))
