"""A copy between strided views, in the fewest loops."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from opgen.shapes.extents import Sizes


class Stride(NamedTuple):
    """One loop. Each turn moves on by these many elements of the source and of the output.

    With `places`, turn n reads at `places[n]` such steps.
    """

    turns: int
    source: int
    output: int
    places: tuple[int, ...] = ()


@dataclass(frozen=True)
class Move:
    """In each turn of its loops, it copies `run` neighbouring elements."""

    tensor: str
    source: int
    output: int
    loops: tuple[Stride, ...]
    run: int


def plan_move(tensor: str, strides: Iterable[Stride], source: int = 0, output: int = 0) -> Move:
    """`strides` begin with the outermost. `source` and `output` are the first elements."""
    loops: list[Stride] = []
    for inner in (stride for stride in strides if stride.turns != 1 or stride.places):
        whole = (inner.source * inner.turns, inner.output * inner.turns, ())
        joins = loops and loops[-1][1:] == whole and not inner.places
        loops.append(inner._replace(turns=inner.turns * loops.pop().turns) if joins else inner)
    run = loops.pop().turns if loops and loops[-1][1:] == (1, 1, ()) else 1
    return Move(tensor, source, output, tuple(loops), run)


def steps_of(shape: Sizes) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
