"""One way to loop over a function's tensors, and what it needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self, TypeVar

from opgen.schedules.accumulator import Accumulator
from opgen.schedules.lanes import Lanes
from opgen.schedules.shape import Shape
from opgen.schedules.task import Task
from opgen.schema.reductions import Law
from opgen.symbolic.conditions import Condition, all_of, at_most

_CACHED_BYTES = 2**18


@dataclass(frozen=True)
class Need:
    """`what` follows "it needs". A `remedy` is a change to the project that would meet it."""

    holds: Condition
    what: str
    remedy: str = ""


class Candidate:
    """What `opgen explain` says of a schedule of any family."""

    # The file under templates/nests/ that writes its loops.
    nest: ClassVar[str]
    summary: ClassVar[str]

    needs: tuple[Need, ...] = ()
    # Tells apart a function's schedules of one nest.
    variety: str = ""

    @property
    def name(self) -> str:
        return "_".join(filter(None, (self.nest, self.variety)))

    @property
    def all_needs(self) -> list[Need]:
        return list(self.needs)

    @cached_property
    def when(self) -> Condition:
        return all_of(*(need.holds for need in self.all_needs))

    @property
    def width(self) -> int:
        """The lanes of its vectors."""
        return 1

    @property
    def at_a_time(self) -> int:
        """The elements that one step of its loops handles."""
        return self.width

    @property
    def advice(self) -> list[str]:
        """What would make this schedule itself faster."""
        return []


C = TypeVar("C", bound=Candidate)


def until_served(candidates: Iterable[C]) -> tuple[C, ...]:
    """Up to the first that serves every call."""
    considered = []
    for candidate in candidates:
        considered.append(candidate)
        if candidate.when is True:
            break
    return tuple(considered)


@dataclass(frozen=True)
class Schedule(Candidate):
    """A static C function on windows, which its nest's `nest` macro writes.

    `shape` is the task's, or in a kernel a copy of it with a common window fixed.
    """

    # The file whose `nest` macro writes its function, if that is another.
    walk_template: ClassVar[str | None] = None
    # What must be true of the reduction.
    laws: ClassVar[tuple[Law, ...]] = ()

    task: Task
    shape: Shape
    lanes: Lanes
    needs: tuple[Need, ...] = ()
    variety: str = ""

    @property
    def entry(self) -> str:
        """The name of the function that does a whole call."""
        return self.name

    @property
    def all_needs(self) -> list[Need]:
        lawful = (Need(law in self.task.reduction.laws, law.meaning) for law in self.laws)
        return [*lawful, *self.needs]

    @property
    def accumulator(self) -> Accumulator:
        return Accumulator(self.task, self.lanes)

    @property
    def width(self) -> int:
        return self.lanes.count

    @property
    def may_miss_cache(self) -> bool:
        """Whether the input may be too large to stay in a core's own caches."""
        cached = _CACHED_BYTES // self.lanes.dtype.bytes
        return at_most(self.shape.count("full"), cached) is not True

    @property
    def narrow(self) -> bool:
        """Whether a row of outputs may be shorter than a vector."""
        return at_most(self.lanes.count, self.shape.width.pooled) is not True

    def needing(self, *needs: Need) -> Self:
        return replace(self, needs=(*self.needs, *needs))
