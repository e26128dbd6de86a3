"""A kernel's walk: it finds runs as it goes, and has the common windows written out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.schedules.axis import AxisShape
from opgen.schedules.divisor import counts_inside, counts_padding
from opgen.schedules.rows.each_window import Option
from opgen.schedules.rows.found_runs import FoundRuns
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import RECORD, Window
from opgen.schedules.rows.walk import fits
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import Condition, IsTrue, all_of, choose, equal, flag, negation
from opgen.symbolic.loops import Loop
from opgen.symbolic.private import OwnCall
from opgen.symbolic.terms import Local, Node, Part, Term, Variable

# By rank.
_COMMON_WINDOWS: dict[int, tuple[Window, ...]] = {
    1: ((2,), (3,), (4,)),
    2: ((2, 2), (3, 3)),
    3: ((2, 2, 2), (None, 3, 3)),
}
# Vectors and in-order cores cannot hide the cost of a loop's turn, and so get more.
_FURTHER_WINDOWS: dict[int, tuple[Window, ...]] = {
    1: ((5,),),
    2: ((1, 2), (2, 1), (None, 2), (None, 3), (None, 4), (None, 5), (None, 1)),
    3: ((1, 2, 2),),
}


@dataclass(frozen=True, kw_only=True)
class CommonWindows(FoundRuns):
    """It tells its runs their numbers in a struct, the record."""

    nest = walk_template = "common_windows"
    summary = "splits each row into runs of like windows, with code for the common small ones"

    def taps(self, axis: AxisShape) -> Term:
        return _recorded_taps(axis)

    @property
    def count(self) -> Term:
        return _field("count", self.like_windows)

    @property
    def corner(self) -> Term:
        return _field("corner", super().corner)

    @cached_property
    def constants(self) -> dict[str, Local]:
        """The fields that are the same for every run."""
        varying = {each.name for axis in self.shape.axes for each in self._varying(axis)}
        arguments = (each for run in self.runs for each in run.arguments)
        return {a.name: _field(a.name, a.value) for a in arguments if a.name not in varying}

    @property
    def fields(self) -> list[str]:
        taps = (each.name for axis in self.shape.axes for each in self._varying(axis))
        return [*["corner"] * self.lanes.indexed, "count", *taps, *self.constants]

    @property
    def runs_down(self) -> Condition:
        """With one output in a row, a run goes down the rows."""
        return self.shape.height is not None and equal(self.shape.width.pooled, 1)

    @property
    def downward_steps(self) -> list[Local]:
        assert self.shape.height
        pixels = self.shape.height.stride * self.shape.height.pitch
        steps = {"advance": pixels * self.shape.channels, "shift": pixels}
        return [_field(name, step) for name, step in steps.items() if name in self.constants]

    @property
    def row_terms(self) -> list[Node | int]:
        return [self.at, *(t for axis in self.shape.axes for t in (axis.begin, axis.end))]

    @cached_property
    def output_loops(self) -> list[Loop]:
        loops = zip(super().output_loops, self.shape.axes, strict=True)
        return [replace(loop, locals=(*loop.locals, *self._varying(a))) for loop, a in loops]

    @cached_property
    def lacks_room(self) -> Condition:
        rooms = self.shape.count("full") - self.at, self.out_end - self.out
        shortened = OwnCall(f"{self.name}_fit", (Part(RECORD, "&{}"), *rooms))
        return flag("near_end", all_of(self.maker.overhangs, negation(IsTrue(shortened))))

    @property
    def record_has_room(self) -> Condition:
        """The test for room, as the function that shortens a run reads it from the record."""

        def read(term: Term) -> Term:
            return Part(RECORD, f"{{}}->{term}") if isinstance(term, Variable) else term

        run, further = self.options[-1].run, read(Variable("count")) - 1
        extent = sum((read(axis.taps) - 1) * read(axis.step) for axis in run.axes)
        covered = self.maker.covered(Variable("channels"))
        return all_of(
            fits(further * read(run.advance) + extent, covered, Variable("input_room")),
            fits(further * Variable("channels"), covered, Variable("output_room")),
        )

    def _varying(self, axis: AxisShape) -> list[Local]:
        """The fields that change along `axis`."""
        taps = _recorded_taps(axis)
        if counts_inside(self.task, axis):
            return [taps]
        counted = choose(counts_padding(self.task), axis.padded_taps, taps)
        return [taps, _field(f"{axis.letter}_counted", counted)]


def common_options(maker: RunMaker) -> Iterator[Option]:
    shape, rank = maker.shape, len(maker.shape.axes)
    # Taps that are neighbours in memory need no register for their step.
    known = shape.fixing(dilation=(1,)) if shape.channels == 1 else shape
    wants_more = maker.lanes.is_vector or maker.task.target_has(Capability.COSTLY_LOOPS)
    for window in _COMMON_WINDOWS[rank] + (_FURTHER_WINDOWS[rank] if wants_more else ()):
        run = replace(maker, shape=known).run(window)
        if run.written <= maker.unroll_taps and not run.axes[-1].rest:
            pairs = zip(shape.axes, window, strict=True)
            tests = (equal(_recorded_taps(axis), taps) for axis, taps in pairs if taps)
            yield Option(all_of(*tests, shape.matches(known)), run)
    yield Option(True, maker.any_window())


def _field(name: str, value: Node | int) -> Local:
    return Local(name, value, record=RECORD.name)


def _recorded_taps(axis: AxisShape) -> Local:
    assert isinstance(axis.taps, Local)
    return _field(axis.taps.name, axis.taps.value)
