"""Adds up the instructions of a plan's loops, for an estimate that needs no compiler."""

from collections.abc import Iterable
from dataclasses import dataclass

from opgen.schema.costs import Costs


@dataclass(frozen=True)
class Work:
    """The instructions that `run` in a call and that are `written` in flash, and its constants."""

    run: float = 0
    written: float = 0
    table_bytes: int = 0

    def __add__(self, other: "Work") -> "Work":
        tables = self.table_bytes + other.table_bytes
        return Work(self.run + other.run, self.written + other.written, tables)

    def times(self, count: float) -> "Work":
        """The same code, run so often."""
        return Work(self.run * count, self.written, self.table_bytes)

    def looped(self, count: float, costs: Costs, together: float = 1) -> "Work":
        """In a loop that writes it out for so many steps `together`."""
        if count <= together:
            return Work(self.run * count, self.written * count)
        turn = Work(self.run * together, self.written * together) + straight(costs.turn)
        return turn.times(count / together) + straight(1)


def straight(instructions: float) -> Work:
    """Code that runs once."""
    return Work(instructions, instructions)


def total(works: Iterable[Work]) -> Work:
    return sum(works, Work())


def copy_instructions(size: int, costs: Costs) -> float:
    """Those of memcpy, which a compiler writes out for a few bytes.

    Runs that are not whole words are seldom aligned, and then go byte by byte.
    """
    return (5 if size % 4 else costs.memcpy) * size + (costs.call if size > 8 else 1)
