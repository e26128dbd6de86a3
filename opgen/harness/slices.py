"""Checks a suite in slices, which jobs can share out, and puts their results together.

The slices are the same for any number of jobs, and each starts with a fresh process.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.harness.cases.case import Case
from opgen.harness.cases.suite import Suite
from opgen.harness.check import Result, check
from opgen.harness.runners.in_process import forget_hangs
from opgen.harness.runners.runner import Runner
from opgen.reference.windows import Array

_MOST_HANGS = 10


def check_slice(suite: Suite, numbers: range, runner: Runner) -> Result:
    def without_inputs(case: Case) -> Case:
        return replace(case, inputs=_Redrawn(suite, case.number))

    forget_hangs(runner)
    return check(suite.function, map(suite.case, numbers), runner, without_inputs)


def has_hung_too_often(parts: Sequence[Result]) -> bool:
    hangs = sum(failure.kind == "hang" for part in parts for failure in part.failures)
    return hangs >= _MOST_HANGS or any(part.abandoned for part in parts)


def merge(suite: Suite, parts: Sequence[Result], abandoned: int = 0) -> Result:
    return Result(
        suite.function,
        tuple(failure for part in parts for failure in part.failures),
        sum((part.passed_rules for part in parts), Counter[str]()),
        sum((part.unsupported_rules for part in parts), Counter[str]()),
        sum(part.computed for part in parts),
        sum(part.abandoned for part in parts) + abandoned,
        suite.coverage([row for part in parts for row in part.rows]),
        max(part.tolerance for part in parts),
        max(part.largest_error for part in parts),
        nodes=frozenset().union(*(part.nodes for part in parts)),
    )


@dataclass(frozen=True, eq=False)
class _Redrawn(Mapping[str, Array]):
    """A case's inputs, drawn again on use. Of thousands of failures, only a few are looked at."""

    suite: Suite
    number: int

    @cached_property
    def _inputs(self) -> Mapping[str, Array]:
        return self.suite.case(self.number).inputs

    def __getitem__(self, name: str) -> Array:
        return self._inputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._inputs)

    def __len__(self) -> int:
        return len(self._inputs)
