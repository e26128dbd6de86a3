"""The loops that take in evenly spaced taps, several in each turn."""

from dataclasses import dataclass

from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Address, Term

# What counting and branching add to a turn, in instructions.
_TURN_COST = 3


@dataclass(frozen=True)
class Move:
    """The taps at `offsets` from the pointer are added, and it then moves on by `distance`."""

    offsets: list[Term]
    distance: Term


@dataclass(frozen=True)
class Stage:
    """`turns` of the same moves. The very last move is left out, as no tap lies there."""

    turns: Term
    moves: list[Move]


@dataclass(frozen=True)
class Block:
    """Each turn of `loops` adds `count` taps from `start`, in `stages`."""

    loops: list[Loop]
    start: Address
    count: Term
    stages: list[Stage]
    # Whether its loads should count from one pointer, on a core where addresses are costly.
    pins_start: bool
    # Whether each load is of one element, which then fills a vector.
    splats: bool = False


def plan_stages(count: Term, step: Term, most: int, reach: int) -> list[Stage]:
    """For `count` taps, at least one, that lie `step` elements apart.

    The code spells out about `most` of them. A load adds up to `reach` elements to its pointer.
    """
    per_move = reach // max(step, 1) + 1 if isinstance(step, int) else 1

    def stage(turns: Term, taps: int) -> Stage:
        sizes = [min(per_move, taps - first) for first in range(0, taps, per_move)]
        return Stage(turns, [Move([n * step for n in range(size)], size * step) for size in sizes])

    if not isinstance(count, int):
        turn = 1 << (most.bit_length() - 1)
        if turn == 1:
            return [stage(count, 1)]
        return [stage((count - 1) // turn, turn), stage((count - 1) % turn + 1, 1)]
    fitting = (turn for turn in range(1, min(most, count) + 1) if turn + count % turn <= most)
    turn = min(fitting, key=lambda each: count // each * (_TURN_COST + -(-each // per_move)))
    turns, rest = divmod(count, turn)
    if turns == 1:
        return [stage(1, count)]
    return [stage(turns, turn), *([stage(1, rest)] if rest else [])]
