"""The schedules of an elementwise operator, and the fewest loops that its broadcasts need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opgen.schedules.schedule import Candidate, Need
from opgen.shapes.extents import Sizes


class MergedAxis(NamedTuple):
    """`steps` has how far each input moves along it, which is 0 where that input is stretched."""

    size: int
    steps: tuple[int, ...]

    @property
    def moving(self) -> int:
        """Bit n is set if input n moves."""
        return sum(1 << number for number, step in enumerate(self.steps) if step)


def merged_axes(result: Sizes, inputs: Sequence[Sizes]) -> list[MergedAxis]:
    """At least one, the outermost first. Neighbours that stretch the same inputs become one."""
    padded = [(1,) * (len(result) - len(shape)) + shape for shape in inputs]
    axes: list[MergedAxis] = []
    for number, size in enumerate(result):
        if size == 1:
            continue
        steps = tuple(math.prod(shape[number + 1 :]) * (shape[number] != 1) for shape in padded)
        joins = axes and axes[-1].steps == tuple(step * size for step in steps)
        axes.append(MergedAxis(size * (axes.pop().size if joins else 1), steps))
    return axes or [MergedAxis(1, (1,) * len(inputs))]


@dataclass(frozen=True)
class LookUp(Candidate):
    nest = "look_up"
    summary = "reads each result from a table that the reference filled"

    needs: tuple[Need, ...] = ()


class EachElement(Candidate):
    nest = "each_element"
    summary = "works out the expression for each element"
