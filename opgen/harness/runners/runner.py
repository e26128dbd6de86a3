"""What the harness needs from anything that runs cases."""

import re
import signal
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from opgen.harness.cases.buffers import Buffer
from opgen.harness.cases.case import Case
from opgen.harness.cases.verdict import HUNG, Outcome

_SHOWN_LINES = 12
_SHOWN_CHARACTERS = 2000
# A sanitizer's process id and addresses would make each report, and each saved case, another.
_CHANGING = re.compile(rb"(?<===)\d+(?===)|(?<=0x)[0-9a-f]{12,}")

# On Windows a crashed process exits with its exception's NTSTATUS.
_FIRST_EXCEPTION = 0x80000000
_EXCEPTIONS = {
    0xC0000005: "an access violation",
    0xC000001D: "an illegal instruction",
    0xC0000094: "a division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
}


class Trial(NamedTuple):
    case: Case
    buffers: Sequence[Buffer]


class Runner(Protocol):
    def run(self, trials: Sequence[Trial], past_faults: bool = True) -> Sequence[Outcome]:
        """One outcome for each trial, in order. Without `past_faults`, a crash or hang ends it."""


def run_past_faults(
    trials: Sequence[Trial],
    run_until_fault: Callable[[Sequence[Trial]], list[Outcome]],
    most_hangs: int,
    past_faults: bool,
) -> list[Outcome]:
    """Starts again after each trial that ends its process, until hangs have cost too much time."""
    outcomes: list[Outcome] = []
    hangs = 0
    while len(outcomes) < len(trials) and hangs < most_hangs:
        outcomes += run_until_fault(trials[len(outcomes) :])
        hangs += (outcomes[-1].fault or "").startswith(HUNG)
        if not past_faults:
            break
    return outcomes + [Outcome(abandoned=True)] * (len(trials) - len(outcomes))


def describe_end(exit_code: int) -> str:
    """`exit_code` is negative for a signal, as in subprocess."""
    if exit_code >= _FIRST_EXCEPTION:
        return f"crashed with {_EXCEPTIONS.get(exit_code, f'exception 0x{exit_code:X}')}"
    if exit_code >= 0:
        return f"crashed with exit status {exit_code}"
    name = next((s.name for s in signal.Signals if s == -exit_code), f"signal {-exit_code}")
    return f"crashed with {name}"


def with_output(fault: str, output: bytes) -> str:
    """The fault, and below it the start of what the process printed."""
    output = _CHANGING.sub(b"...", output)
    lines = output[:_SHOWN_CHARACTERS].decode(errors="replace").strip().splitlines()
    return "\n".join([fault, *lines[:_SHOWN_LINES]])
