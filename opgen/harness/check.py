"""Runs a function's cases, and collects what failed."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opgen.harness.buffers import make_buffers
from opgen.harness.cases import Case
from opgen.harness.runner import Runner, Trial
from opgen.harness.verdict import judge
from opgen.plan.function import Function

_BATCH_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class Failure:
    case: Case
    problem: str


@dataclass(frozen=True)
class Result:
    function: Function
    passed: int
    failures: tuple[Failure, ...]
    seconds: float


def check(function: Function, cases: Iterable[Case], runner: Runner) -> Result:
    started = time.perf_counter()
    passed = 0
    failures = []
    for trials in _batches(cases):
        for trial, outcome in zip(trials, runner.run(trials), strict=True):
            if problem := judge(trial.case, trial.buffers, outcome):
                failures.append(Failure(trial.case, problem))
            else:
                passed += 1
    return Result(function, passed, tuple(failures), time.perf_counter() - started)


def _batches(cases: Iterable[Case]) -> Iterator[list[Trial]]:
    """Many at a time, as starting an emulator costs more than a case does."""
    batch: list[Trial] = []
    size = 0
    for case in cases:
        batch.append(Trial(case, make_buffers(case)))
        size += sum(len(buffer.image) for buffer in batch[-1].buffers)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
