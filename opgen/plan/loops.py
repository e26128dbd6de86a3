"""Finds the loops in a model's steps. A chain that runs row by row repeats its calls."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_MOST_PERIOD = 64
# A loop must leave out so many steps, to be shorter than they are.
_LEAST_SAVED = 4


class Call(NamedTuple):
    """Steps of one `kind` differ only in their operands' offsets."""

    kind: Hashable
    offsets: tuple[int, ...]


class Repeat(NamedTuple):
    """The steps from `first` on, so many `turns`. Each has its operands' moves in one turn."""

    first: int
    turns: int
    moves: tuple[tuple[int, ...], ...]


def repeats(calls: Sequence[Call]) -> Iterator[Repeat]:
    """All the steps in order. One that is in no loop has one turn."""
    first = 0
    while first < len(calls):
        periods = range(1, min(_MOST_PERIOD, (len(calls) - first) // 2) + 1)
        found = (
            _repeat(calls, first, p) for p in periods if calls[first + p].kind == calls[first].kind
        )
        best = max(found, key=_saved, default=None)
        if best is None or _saved(best) < _LEAST_SAVED:
            best = Repeat(first, 1, ((0,) * len(calls[first].offsets),))
        yield best
        first += best.turns * len(best.moves)


def _repeat(calls: Sequence[Call], first: int, period: int) -> Repeat:
    def move(at: int) -> tuple[int, ...] | None:
        earlier, later = calls[at - period], calls[at]
        if earlier.kind != later.kind:
            return None
        return tuple(b - a for a, b in zip(earlier.offsets, later.offsets, strict=True))

    moves: list[tuple[int, ...]] = []
    end = first + period
    while end < len(calls) and (moved := move(end)) is not None:
        if len(moves) < period:
            moves.append(moved)
        elif moved != moves[(end - first) % period]:
            break
        end += 1
    return Repeat(first, (end - first) // period, (*moves,))


def _saved(repeat: Repeat) -> int:
    return (repeat.turns - 1) * len(repeat.moves)
