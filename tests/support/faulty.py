"""Runs the default suite on a faulty kernel, only as far as its first finding.

A kernel is one C file in tests/conformance/faulty/, which test_faulty_kernels.py finds by itself.
It defines the function as an adapter would, and starts with a comment in this form:

    /* The fast path for 2x2 windows drops the last channel.
     * kernel: {op: max_pool2d, dtype: int8, layout: nhwc}
     * supports: {dilation: false}
     */

`supports` is optional. The fault goes under `#ifdef FAULTY`: without it the kernel must be right.
The headers beside the kernels have the right code that most of them start from.
Kernels that share a `kernel` and `supports` share their cases, and so take far less time.

`pytest tests/conformance/test_faulty_kernels.py --update` notes the number of the case that caught
each kernel. Later runs try that case first, and search the whole suite only if it passes.
"""

import hashlib
import itertools
import re
from functools import lru_cache

import yaml

from opgen.harness.cases.buffers import make_buffers
from opgen.harness.cases.suite import DEFAULT_CASES
from opgen.harness.cases.traits import lacking
from opgen.harness.cases.verdict import judge
from opgen.harness.check import Failure
from opgen.harness.foreign.implementation import Choice, library_under_test
from opgen.harness.run import suites
from opgen.harness.runners.choose import choose_runner
from opgen.harness.runners.runner import Trial
from opgen.schema.project import read_project

from support.projects import write_project

SEEDS = (0, 1, 2)
_AT_ONCE = 128
_KEPT_READS = 20_000
_HANG_SECONDS = 0.5


def header_of(source):
    """The `kernel` and `supports` lines, as one piece of YAML."""
    return "\n".join(re.findall(r"^ \* ((?:kernel|supports): .*)$", source.read_text(), re.M))


def first_findings(source, folder, seeds=SEEDS, flags=("-DFAULTY",), most_cases=None, hints=()):
    """For each seed, a Failure of the default run, or None. `folder` is for a project."""
    header = header_of(source)
    keys = yaml.safe_load(header)
    entry = {"sources": str(source), "flags": list(flags), "supports": keys.get("supports", {})}
    project = write_project(folder, kernels=[keys["kernel"]], implementation=entry)
    library = library_under_test(read_project(project), Choice())
    runner = choose_runner(library, timeout_seconds=_HANG_SECONDS)
    return [
        _shared_run(header, seed).first(library, runner, most_cases, hint)
        for seed, hint in itertools.zip_longest(seeds, hints)
    ]


class _Run:
    """Keeps the small cases, and a digest of each right answer, for the next kernel."""

    def __init__(self, seed):
        self._seed, self._suite, self._trials, self._right = seed, None, {}, {}

    def first(self, library, runner, most_cases, hint):
        if self._suite is None:
            (self._suite,) = suites(library, self._seed, DEFAULT_CASES).values()
        for group in self._groups(most_cases, hint):
            trials = list(filter(None, map(self._trial, group)))
            outcomes = runner.run(trials, past_faults=False)
            for trial, outcome in zip(trials, outcomes, strict=True):
                if problem := self._judge(trial, outcome):
                    return Failure(trial.case, *problem)
        return None

    def _groups(self, most_cases, hint):
        if hint is not None:  # The call before it may be part of the fault.
            yield hint - 1, hint
        numbers = range(len(self._suite) if most_cases is None else most_cases)
        yield from (numbers[start : start + _AT_ONCE] for start in numbers[::_AT_ONCE])

    def _trial(self, number):
        if number in self._trials:
            return self._trials[number]
        case = self._suite.case(number)
        trial = None if lacking(case) else Trial(case, make_buffers(case))
        if case.reads < _KEPT_READS:
            self._trials[number] = trial
        return trial

    def _judge(self, trial, outcome):
        digest = outcome.status, hashlib.sha1(b"".join(outcome.images)).digest()
        if outcome.declines(trial.case) or self._right.get(trial.case.number) == digest:
            return None
        if not (problem := judge(*trial, outcome)):
            self._right[trial.case.number] = digest
        return problem


@lru_cache(maxsize=len(SEEDS))
def _shared_run(header, seed):
    return _Run(seed)
