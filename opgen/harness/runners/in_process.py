"""Runs cases as calls in a worker process, on memory between guard pages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from opgen.base import host
from opgen.harness.cases.buffers import ALIGNMENT, Buffer
from opgen.harness.cases.case import Case
from opgen.harness.cases.verdict import Outcome
from opgen.harness.runners.guard_pages import GuardedMemory
from opgen.harness.runners.runner import Runner, Trial
from opgen.harness.runners.unprotected import UnprotectedCalls
from opgen.harness.runners.worker import Worker
from opgen.plan.function import SCRATCH_ALIGNMENT
from opgen.reference.windows import Array

# A case's call, given the bytes of each tensor that is not NULL, by the tensor's name.
Call = Callable[[Mapping[str, Array]], Outcome]

_FEW_READS = 5_000
# As many as shrinking tries at once. A report tells only of calls that it made.
_FEW_TRIALS = 24
_LEAST_BYTES = 1 << 24  # Only the pages that are touched cost anything.
_SLACK_BYTES = 1 << 16
_SIDES = ((True, "past the end"), (False, "before the start"))


class InProcessRunner(ABC):
    """With `guard_pages`, each call is repeated with each end of each tensor against one."""

    # The CPU time after which a call has hung.
    seconds = 2.0
    seconds_per_read = 2e-7

    def __init__(self, guard_pages: bool = True, timeout_seconds: float | None = None) -> None:
        self._guard_pages = guard_pages and not host.WINDOWS
        self._has_few_trials = True
        self._memories: dict[tuple[str, bool], GuardedMemory] = {}
        self._worker = (
            UnprotectedCalls(self._run_one)
            if host.WINDOWS
            else Worker(self._run_one, timeout_seconds or self.seconds, self.seconds_per_read)
        )

    @abstractmethod
    def bind(self, case: Case) -> Call: ...

    def scratch_at_guards(self) -> Iterator[str]:
        """If the last call asked for scratch, puts the next one's at each side in turn."""
        return iter(())

    def run(self, trials: Sequence[Trial], past_faults: bool = True) -> list[Outcome]:
        self._has_few_trials = len(trials) <= _FEW_TRIALS
        return self._worker.run(trials, past_faults)

    def _run_one(self, trial: Trial) -> Outcome:
        case, buffers = trial
        call = self.bind(case)
        is_guarded = self._guard_pages and case.guarded and case.null == case.absent
        # Among many, the first call can start at a guard page too, but for its tensors' shifts.
        saves_a_call = is_guarded and not (self._has_few_trials or case.status)
        saves_a_call &= case.reads >= _FEW_READS or not case.shift
        cuts = [b.start // ALIGNMENT * ALIGNMENT * saves_a_call for b in buffers]
        # Off the heap, a stray write cannot make a later case crash.
        images = [
            self._memory(b, False).place(memoryview(b.image)[cut:], 0 if cut else _SLACK_BYTES)
            for b, cut in zip(buffers, cuts, strict=True)
        ]
        placed = list(zip(buffers, images, cuts, strict=True))
        tensors = {
            b.tensor.name: image[b.start - cut : b.end - cut]
            for b, image, cut in placed
            if not b.is_null
        }
        outcome = replace(call(tensors), images=[b.image[:cut] + i.data for b, i, cut in placed])
        if is_guarded and not outcome.reason:
            buffers = [buffer for buffer in buffers if not buffer.is_null]
            # Moving one tensor at a time tells which it was, and moving all is quicker.
            is_little = self._has_few_trials and case.reads < _FEW_READS
            for moved in [[b] for b in buffers] if is_little else [buffers]:
                name = moved[0].tensor.c_name if len(moved) == 1 else "a tensor"
                for at_end, side in _SIDES[:1] if saves_a_call else _SIDES:
                    self._worker.note(f"it touched the guard page {side} of {name}")
                    call(tensors | {b.tensor.name: self._at_guard(case, b, at_end) for b in moved})
            for side in self.scratch_at_guards():
                self._worker.note(f"it touched the guard page {side} of its scratch")
                call(tensors)
        return outcome

    def _at_guard(self, case: Case, buffer: Buffer, at_end: bool) -> Array:
        memory = self._memory(buffer, True)
        alignment = (
            SCRATCH_ALIGNMENT if buffer.tensor.role == "scratch" else case.supports.alignment
        )
        start = (memory.size - buffer.length) // alignment * alignment if at_end else 0
        return memory.place(memoryview(buffer.image)[buffer.start : buffer.end], start)

    def _memory(self, buffer: Buffer, at_guard: bool) -> GuardedMemory:
        key, size = (buffer.tensor.name, at_guard), len(buffer.image) + 2 * _SLACK_BYTES
        if key not in self._memories or self._memories[key].size < size:
            self._memories[key] = GuardedMemory(max(size, _LEAST_BYTES))
        return self._memories[key]


def forget_hangs(runner: Runner) -> None:
    """A worker is less patient after a hang. A task must not depend on those before it."""
    if isinstance(runner, InProcessRunner) and isinstance(runner._worker, Worker):
        runner._worker.has_hung = False
