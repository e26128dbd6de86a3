"""The run of a microcontroller's smallest kernel: loops that only add and count down."""

from dataclasses import dataclass, replace

from opgen.schedules.delivery import Place
from opgen.schedules.rows.runs import Run
from opgen.schedules.tail import Tail
from opgen.symbolic.conditions import Condition, all_of, unequal
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Term, Variable


@dataclass(frozen=True)
class SmallRun(Run):
    template = "parts/small_run"

    @classmethod
    def like(cls, run: Run) -> "SmallRun":
        return cls(**vars(run))

    @property
    def keeps_frame(self) -> bool:
        """It is never inlined: in its walk, its counters would go to the stack."""
        return True

    @property
    def vector_loop(self) -> Loop:
        if self.trims_loads:
            return Loop("c", 0, 1)
        return Tail("c", 0, self.channels, self.channel_loop.lanes).loop

    @property
    def channel(self) -> Term:
        """Where the current vector starts."""
        loop = self.vector_loop
        return loop.locals[0] if loop.locals else loop.index

    def place(self, channel: Term) -> Place:
        return replace(super().place(channel), room=self.load_room(channel))

    def load_room(self, channel: Term) -> Term | None:
        return Variable("room") if self.trims_loads else None

    @property
    def has_taps(self) -> Condition:
        return all_of(*(unequal(axis.taps, 0) for axis in self.axes))
