"""What the harness needs from anything that runs cases."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from opgen.harness.buffers import Buffer
from opgen.harness.cases import Case
from opgen.harness.verdict import Outcome


class Trial(NamedTuple):
    case: Case
    buffers: Sequence[Buffer]


class Runner(Protocol):
    def run(self, trials: Sequence[Trial]) -> Sequence[Outcome]:
        """One outcome for each trial, in order."""
