"""The clock of shrinking. It counts work, so any machine, however busy, shrinks as far."""

from collections.abc import Sequence

from opgen.harness.cases.verdict import Outcome
from opgen.harness.runners.in_process import InProcessRunner, forget_hangs
from opgen.harness.runners.runner import Runner, Trial

# Rough seconds of CPU.
_FORK = 0.02
_PROGRAM = 0.04
_TRIAL = 0.002
_READ = 5e-8


class MeteredRunner:
    """`spent` estimates the seconds that its runs took."""

    def __init__(self, runner: Runner, seconds: float) -> None:
        self._runner, self._seconds = runner, seconds
        self.spent = 0.0
        forget_hangs(runner)

    @property
    def has_time(self) -> bool:
        return self.spent < self._seconds

    def run(self, trials: Sequence[Trial], past_faults: bool = True) -> Sequence[Outcome]:
        outcomes = self._runner.run(trials, past_faults)
        self.spent += _FORK if isinstance(self._runner, InProcessRunner) else _PROGRAM
        self.spent += sum(_TRIAL + trial.case.reads * _READ for trial in trials)
        self.spent += sum(outcome.waited for outcome in outcomes)
        return outcomes
