"""Runs a function's cases, and collects what failed."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from opgen.base.status import Status
from opgen.harness.cases.buffers import make_buffers
from opgen.harness.cases.case import Case
from opgen.harness.cases.design import Coverage
from opgen.harness.cases.suite import Suite
from opgen.harness.cases.tolerance import tolerance_of
from opgen.harness.cases.traits import RULES, lacking, traits
from opgen.harness.cases.verdict import Mismatch, assess
from opgen.harness.runners.runner import Runner, Trial
from opgen.plan.function import Function
from opgen.schema.listed import NodeName

_BATCH_BYTES = 64 * 1024 * 1024
# A larger mismatch is not kept. Shrinking meets it again.
_KEPT_ELEMENTS = 1024
_KEYS = {rule: f"{key}: true" for key, rule in RULES.items()}


@dataclass(frozen=True)
class Failure:
    """Failures of one `kind` may have one cause; those of different kinds are kept apart.

    `process` has the calls of the process that it happened in, where it is at `position`.
    `traits` are those of the case, and `error` is the mismatch's.
    """

    case: Case
    problem: str
    kind: str
    mismatch: Mismatch | None = None
    process: Sequence[Case] = ()
    position: int = 0
    traits: frozenset[str] = frozenset()
    error: float = math.inf


@dataclass(frozen=True)
class Result:
    """`abandoned` cases never ran, because too many before them hung."""

    function: Function
    failures: tuple[Failure, ...]
    passed_rules: Counter[str] = field(default_factory=Counter)
    unsupported_rules: Counter[str] = field(default_factory=Counter)
    computed: int = 0  # the passed cases that had results to compare
    abandoned: int = 0
    coverage: Sequence[Coverage] = ()
    tolerance: int = 0
    largest_error: float = 0  # in the units of the tolerance, where there is one
    rows: Sequence[tuple[str, int]] = ()  # of the designed cases that ran
    # A model's nodes, each with why a case of it was unsupported, or with None if one ran.
    nodes: frozenset[tuple[NodeName, str | None]] = frozenset()

    @property
    def passed(self) -> int:
        return self.passed_rules.total()

    @property
    def unsupported(self) -> int:
        return self.unsupported_rules.total()

    @property
    def cases(self) -> int:
        return self.passed + len(self.failures) + self.unsupported + self.abandoned


def check(
    function: Function,
    cases: Iterable[Case],
    runner: Runner,
    lighten: Callable[[Case], Case] | None = None,
) -> Result:
    """With `lighten`, a failure keeps what that makes of its cases, and no large arrays."""
    passed: Counter[str] = Counter()
    unsupported: Counter[str] = Counter()
    failures = []
    computed = abandoned = tolerance = 0
    largest_error, rows = 0.0, []
    nodes: set[tuple[NodeName, str | None]] = set()

    def note(case: Case, cause: str | None) -> None:
        if case.source and not case.source.is_neighbour:
            nodes.add((case.source.node, cause))

    def is_supported(case: Case) -> bool:
        if rule := lacking(case):
            unsupported[rule] += 1
            note(case, f"it needs {_KEYS.get(rule, 'a larger max_size')} in supports")
        return not rule

    for trials in _batches(filter(is_supported, cases)):
        if abandoned:
            abandoned += len(trials)
            continue
        process: list[Case] = []
        tolerance = tolerance_of(trials[0].case)
        for (case, buffers), outcome in zip(trials, runner.run(trials), strict=True):
            process.append(lighten(case) if lighten else case)
            if outcome.abandoned:
                abandoned += 1
                continue
            if outcome.declines(case):
                unsupported[case.rule] += 1
                note(case, "the implementation declines it")
                continue
            note(case, None)
            problem, error = assess(case, buffers, outcome)
            if problem:
                text, kind, mismatch = problem
                error = mismatch.error if mismatch else 0
                known = process, len(process) - 1, traits(case), error if mismatch else math.inf
                if lighten and mismatch and mismatch.actual.size > _KEPT_ELEMENTS:
                    mismatch = None
                failures.append(Failure(process[-1], text, kind, mismatch, *known))
                process = [] if outcome.ended else process
            else:
                passed[case.rule] += 1
                computed += case.status == Status.OK and not case.extents.is_empty
            largest_error = max(largest_error, error)
            rows += [case.row] if case.row else []
    return Result(
        function,
        tuple(failures),
        passed,
        unsupported,
        computed,
        abandoned,
        cases.coverage(rows) if isinstance(cases, Suite) else (),
        tolerance,
        largest_error,
        rows,
        frozenset(nodes),
    )


def _batches(cases: Iterable[Case]) -> Iterator[list[Trial]]:
    """Many at a time, as starting a process or an emulator costs more than a case does."""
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
