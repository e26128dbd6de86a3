"""Calls a model's entries on images of its arena, in a program of their own."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opgen.harness.cases.buffers import POISON
from opgen.harness.cases.verdict import Outcome
from opgen.harness.runners.board import BoardRunner
from opgen.harness.runners.driver import DriverRunner
from opgen.harness.runners.runner import Runner
from opgen.plan.model import ModelPlan

# Round the arena. It is aligned to 16, and to no more.
GUARD = bytes([POISON]) * 144


class ArenaCall(NamedTuple):
    """`entry` is a position among the plan's entries."""

    entry: int
    arena: bytes


@dataclass(frozen=True)
class ArenaRunner:
    """`program` is built from the model's probed library."""

    plan: ModelPlan
    program: Runner

    def run(self, calls: Sequence[ArenaCall]) -> list[Outcome]:
        """An image has the guards too. The outcomes end with any call that ends the program."""
        program = self.program.driver if isinstance(self.program, BoardRunner) else self.program
        assert isinstance(program, DriverRunner)
        size = self.plan.arena.bytes + 2 * len(GUARD)
        sizes = struct.pack("<3I", size, len(GUARD), self.plan.arena.bytes)
        requests = (struct.pack("<I", c.entry) + sizes + GUARD + c.arena + GUARD for c in calls)
        reads = sum(layer.extents.reads for layer in self.plan.model.layers.values())
        responses, fault = program.exchange(b"".join(requests), reads)
        outcomes: list[Outcome] = []
        for _ in calls:
            status, image = responses.read(4), responses.read(size)
            if len(image) < size:
                return [*outcomes, Outcome(fault=fault)]
            outcomes.append(Outcome(int.from_bytes(status, "little"), [image]))
        return outcomes
