"""A row of a layer as steps: those at its start, a loop over like ones, and those that are left."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

from opgen.schedules.delivery import Place
from opgen.symbolic.terms import Term


@dataclass(frozen=True)
class Step:
    """Its loads count from `at` in the input, and its stores from `out`.

    It stores only `room` lanes, where a whole vector would be too many.
    """

    at: int
    out: int
    room: int | None = field(default=None, kw_only=True)

    def destination(self, taps: Term = 0) -> Place:
        return Place(self.out, room=self.room, taps=taps)

    def counted_from(self, at: int, out: int) -> Self:
        return replace(self, at=self.at - at, out=self.out - out)


StepT = TypeVar("StepT", bound=Step)


@dataclass(frozen=True)
class Turns(Generic[StepT]):
    """`count` times these steps. After each time, the pointers move on."""

    steps: list[StepT]
    count: int = 1
    input_step: int = 0
    output_step: int = 0


def in_turns(
    step: Callable[[int], StepT], steps: int, like: range, size: int, input_step: int, stride: int
) -> list[Turns[StepT]]:
    """`step` makes each of the `steps` from its number. A turn takes `size` of the `like` ones."""
    count = len(like) // size
    if count < 2:
        return [Turns([step(number) for number in range(steps)])]
    output_step = input_step // stride
    rest = map(step, range(like.start + count * size, steps))
    parts = [
        Turns([step(number) for number in range(like.start)]),
        Turns([step(number) for number in like[:size]], count, input_step, output_step),
        Turns([each.counted_from(count * input_step, count * output_step) for each in rest]),
    ]
    return [part for part in parts if part.steps]
