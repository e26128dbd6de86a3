"""Where the inputs of a patch lie, and the loops that take them a unit at a time."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

from opgen.schedules.product.problem import Problem, known
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Term

# Each of them is written out.
_MOST_LEFTOVERS = 24


@dataclass(frozen=True)
class Unit:
    """The inputs that one step takes of one patch. A patch's last may have fewer."""

    offsets: tuple[Term, ...]
    # Whether it has all its inputs, and they lie side by side.
    is_whole: bool = True

    def moved(self, by: Term) -> "Unit":
        return Unit(tuple(at + by for at in self.offsets), self.is_whole)


@dataclass(frozen=True)
class Stretch:
    """Each turn of the loops takes these units."""

    loops: list[Loop]
    units: list[Unit]


@dataclass(frozen=True)
class Patches:
    """They begin `step` bytes apart. Each is runs of `length` bytes that lie side by side.

    `repeats` has the count and the pitch of the runs, for each axis that has several.
    """

    step: Term
    length: Term
    repeats: tuple[tuple[int, int], ...] = ()

    @classmethod
    def in_input(cls, problem: Problem) -> Self:
        """Of the whole windows along a row of a fixed problem."""
        length, repeats = problem.inputs, list[tuple[int, int]]()
        pitches = (problem.columns, problem.input_pixel), (problem.rows, problem.input_row)
        for axis, step in pitches:
            count, pitch = known(axis.kernel), known(step * axis.dilation)
            if pitch == length and not repeats:
                length *= count
            elif count > 1:
                repeats.append((count, pitch))
        return cls(problem.columns.stride * problem.input_pixel, length, tuple(repeats[::-1]))

    def copied(self, step: Term) -> "Patches":
        """The same runs, with no gaps between them."""
        counts = [count for count, _ in self.repeats]
        pitches = (known(self.length) * math.prod(counts[n + 1 :]) for n in range(len(counts)))
        return Patches(step, self.length, tuple(zip(counts, pitches, strict=True)))

    def has_few_leftovers(self, unit: int) -> bool:
        runs = math.prod(count for count, _ in self.repeats)
        return runs * (known(self.length) % unit) <= _MOST_LEFTOVERS

    def order(self, unit: int) -> list[int]:
        """The offsets of a patch's inputs: the runs' whole units, and then what those leave."""
        length = known(self.length)
        parts = range(length - length % unit), range(length - length % unit, length)
        return [start + at for part in parts for start in self._starts for at in part]

    def stretches(self, unit: int, most: int) -> list[Stretch]:
        """They take the inputs in that order, and write out at most `most` whole units."""
        if not isinstance(self.length, int):
            loop = Loop("at", 0, self.length, unit)
            return [Stretch([loop], [Unit(tuple(range(unit))).moved(loop.index)])]
        order, in_run = self.order(unit), self.length // unit
        pieces = (tuple(order[at : at + unit]) for at in range(0, len(order), unit))
        units = [Unit(each, each == tuple(range(each[0], each[0] + unit))) for each in pieces]
        whole = in_run * len(self._starts)
        if whole <= most:
            return [Stretch([], units)]
        together = max(n for n in range(1, most + 1) if in_run % n == 0)
        loops = [*self.loops, Loop("at", 0, in_run * unit, together * unit)]
        start = sum(loop.index for loop in loops)
        turn = [each.moved(start) for each in units[:together]]
        return [Stretch(loops, turn), Stretch([], units[whole:])]

    @property
    def loops(self) -> list[Loop]:
        """Their indices add up to where a run begins."""
        named = zip(("run", "piece"), self.repeats, strict=False)
        return [Loop(name, 0, count * pitch, pitch) for name, (count, pitch) in named]

    @property
    def _starts(self) -> list[int]:
        places = (range(0, count * pitch, pitch) for count, pitch in self.repeats)
        return [sum(each) for each in itertools.product(*places)]
