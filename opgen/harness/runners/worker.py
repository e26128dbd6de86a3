"""Makes calls in a forked process, so that a crash or a hang is one failed case."""

import faulthandler
import gc
import itertools
import mmap
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from typing import IO, NoReturn

from opgen.harness.cases.verdict import HUNG, Outcome
from opgen.harness.runners.runner import Trial, describe_end, run_past_faults, with_output

_MOST_HANGS = 10
_NOTE_BYTES = 256
_CHANGED = b"changed"
# A call that waits uses no CPU time, so the clock limits it too, with room for a busy machine.
_CLOCK_FACTOR = 5
_LEAST_CLOCK_SECONDS = 3


class Worker:
    """A call may take `seconds` of CPU time, and `seconds_per_read` more for each element read."""

    def __init__(
        self, call: Callable[[Trial], Outcome], seconds: float, seconds_per_read: float
    ) -> None:
        self._call = call
        self._seconds = seconds
        self._seconds_per_read = seconds_per_read
        self.has_hung = False

    def run(self, trials: Sequence[Trial], past_faults: bool = True) -> list[Outcome]:
        return run_past_faults(trials, self._run_until_fault, _MOST_HANGS, past_faults)

    def note(self, meaning: str) -> None:
        """Says what a crash would mean, from now until the end of the call."""
        self._note[:] = meaning.encode()[:_NOTE_BYTES].ljust(_NOTE_BYTES)

    def _limit(self, trial: Trial) -> float:
        # Once one call has hung the run has failed, and a quick answer matters more.
        base = self._seconds / 10 if self.has_hung else self._seconds
        return base + trial.case.reads * self._seconds_per_read

    def _run_until_fault(self, trials: Sequence[Trial]) -> list[Outcome]:
        # Mapped any earlier, it would be shared with the workers of other jobs.
        self._note = mmap.mmap(-1, _NOTE_BYTES)
        receiver, sender = Pipe(duplex=False)
        with (
            tempfile.TemporaryFile(buffering=0) as log,
            tempfile.TemporaryFile() as spool,
            receiver,
        ):
            with sender:
                sys.stdout.flush()
                sys.stderr.flush()
                if (child := os.fork()) == 0:
                    receiver.close()
                    self._serve(trials, sender, spool, log.fileno())
            outcomes: list[Outcome] = []
            try:
                for trial in trials:
                    patience = max(self._limit(trial) * _CLOCK_FACTOR, _LEAST_CLOCK_SECONDS)
                    if not receiver.poll(patience):
                        break
                    outcomes.append(receiver.recv())
                waited = True
            except (EOFError, OSError):
                waited = False
            finally:
                os.kill(child, signal.SIGKILL)
                exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            spool.seek(0)
            outcomes = [_unspooled(*pair, spool) for pair in zip(trials, outcomes, strict=False)]
            if len(outcomes) == len(trials):
                return outcomes
            limit = 0.0
            if waited or exit_code == -signal.SIGPROF:
                limit = patience if waited else self._limit(trial)
                fault = f"{HUNG}: no result within {limit:.2g} seconds"
                self.has_hung = True
            else:
                fault = describe_end(exit_code)
                if meaning := self._note[:].decode(errors="replace").strip():
                    fault = f"{fault}: {meaning}"
            log.seek(0)
            return [*outcomes, Outcome(fault=with_output(fault, log.read(1 << 16)), waited=limit)]

    def _serve(
        self, trials: Sequence[Trial], sender: Connection, spool: IO[bytes], log: int
    ) -> NoReturn:
        try:
            _detach(log)
            for trial in trials:
                self.note("")
                os.ftruncate(log, 0)
                os.lseek(log, 0, os.SEEK_SET)
                signal.setitimer(signal.ITIMER_PROF, self._limit(trial))
                outcome = self._call(trial)
                signal.setitimer(signal.ITIMER_PROF, 0)
                sender.send(_spooled(trial, outcome, spool))
        except BaseException as error:
            print(f"{type(error).__name__}: {error}", flush=True)
        finally:
            os._exit(1)


def _spooled(trial: Trial, outcome: Outcome, spool: IO[bytes]) -> Outcome:
    """A pipe is slow for large images. Those that changed go to a file, and leave only a mark."""
    pairs = list(zip(outcome.images, trial.buffers, strict=False))
    marks = [_CHANGED if image != buffer.image else b"" for image, buffer in pairs]
    spool.writelines(itertools.compress(outcome.images, marks))
    spool.flush()
    return replace(outcome, images=marks)


def _unspooled(trial: Trial, outcome: Outcome, spool: IO[bytes]) -> Outcome:
    pairs = zip(outcome.images, trial.buffers, strict=False)
    return replace(outcome, images=[spool.read(len(b.image)) if m else b.image for m, b in pairs])


def _detach(log: int) -> None:
    """Leaves behind the parent's output, its handling of crashes, and its threads."""
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.stdout = sys.stderr = os.fdopen(1, "w", buffering=1, errors="replace", closefd=False)
    faulthandler.disable()
    gc.freeze()  # A collection would touch, and so copy, every page of the parent's objects.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    import resource  # Windows has none, and imports this file all the same.

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
