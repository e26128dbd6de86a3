"""Makes a failed case as small and plain as it can be while it fails in the same way."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.harness.cases.buffers import make_buffers
from opgen.harness.cases.case import Case
from opgen.harness.cases.family import cases_of, kernel_cases_of
from opgen.harness.cases.traits import lacking, traits
from opgen.harness.cases.verdict import Mismatch, Outcome, judge
from opgen.harness.check import Failure
from opgen.harness.failures.meter import MeteredRunner
from opgen.harness.failures.plain_values import oddness, plainer_values, plainer_window
from opgen.harness.runners.runner import Runner, Trial

# Starting a process costs more than a case does.
_AT_ONCE = 24
_READS_AT_ONCE = 2_000_000
_MANY_READS = 500_000
# Each hang costs a whole timeout.
_HANG_SECONDS = 15
# Shrinking one axis at a time brings this trait in, whether or not the fault needs it.
_INCIDENTAL = frozenset({"unequal_axes"})
# A larger input is a fair price for losing one of these.
_WORTH_GROWING = frozenset({"ceil_mode", "padding"})
_CONSTANT_STATUSES = (Status.BAD_MULTIPLIER, Status.BAD_SHIFT)


def shrink(
    failure: Failure,
    runner: MeteredRunner,
    alone: bool = False,
    avoid: Callable[[Case], bool] = lambda _: False,
) -> tuple[Failure, frozenset[str]]:
    """The smallest failure found in time, and the traits that it could not do without.

    With `alone`, each try has a process of its own, which is slower. `avoid` tells the cases
    that are known to fail for another cause.
    """
    patience = runner.spent + (_HANG_SECONDS if failure.kind == "hang" else math.inf)

    def has_time() -> bool:
        return runner.has_time and runner.spent < patience

    def failing(cases: Sequence[Case]) -> Failure | None:
        if not alone:
            return first_failing(cases, failure.kind, runner)
        return next(filter(None, (fails_alone(c, failure.kind, runner) for c in cases)), None)

    first, needed = failure.case, traits(failure.case)
    others = itertools.filterfalse(avoid, candidates(failure.case, failure.mismatch))
    while has_time():
        at_once = min(max(_READS_AT_ONCE // max(failure.case.reads, 1), 1), _AT_ONCE)
        if not (cases := list(itertools.islice(others, at_once))):
            break
        if found := failing(sorted(cases, key=complexity)):
            failure = found
            needed &= traits(failure.case)
            others = itertools.filterfalse(avoid, candidates(failure.case, failure.mismatch))
    if first.function.layer:
        # Every case of a layer has its geometry, and a large plane has ties by chance.
        common = cases_of(first.function).traits_of_extents(first.extents)
        common |= {"ties"} - {first.rule}
        return failure, needed - common
    if needed & _INCIDENTAL and has_time():
        family = kernel_cases_of(first.function)
        squares = (*family.with_equal_axes(failure.case), *family.with_equal_axes(first))
        if failing(list(filter(can_run, squares))):
            needed -= _INCIDENTAL
    return failure, needed


def complexity(case: Case) -> tuple[float, ...]:
    sizes = () if case.function.layer else kernel_cases_of(case.function).size(case.extents)
    found = traits(case)
    return (
        len(found & _WORTH_GROWING),
        *sizes,
        len(found - _incidental(case)),
        case.parts,
        oddness(case),
    )


def _incidental(case: Case) -> frozenset[str]:
    """The zeros that a layer is filled with tie."""
    return _INCIDENTAL | {"ties"} if case.function.layer else _INCIDENTAL


def candidates(case: Case, mismatch: Mismatch | None = None) -> Iterator[Case]:
    """A new trait could wake another fault, so none has one."""
    limit, allowed = complexity(case), traits(case) | _incidental(case)
    calls = (
        replace(case, cleared=True, shift=0, parts=1),
        replace(case, cleared=True),
        replace(case, shift=0),
        replace(case, parts=1),
        replace(case, parts=2),
        replace(case, null=tuple(name for name in case.null if name not in case.absent)),
    )
    sources: list[Iterable[Case]] = [calls]
    if not case.function.layer:
        sources.append(kernel_cases_of(case.function).smaller(case, mismatch))
    elif mismatch:
        sources.append(plainer_window(case, mismatch))
    if case.reads <= _MANY_READS:
        sources.append(plainer_values(case))
    seen = set()
    for other in itertools.chain(*sources):
        if (key := _identity(other)) not in seen:
            seen.add(key)
            if complexity(other) < limit and traits(other) <= allowed and can_run(other):
                yield other


def can_run(case: Case) -> bool:
    """A change may have made good constants bad, or have cut the bad one away."""
    wants_bad = case.function.operator.constants and case.status in _CONSTANT_STATUSES
    try:
        case.function.check_constants(case.operands, case.scalars)
    except ArgumentError as error:
        return error.status == case.status and not lacking(case)
    return not wants_bad and not lacking(case)


def _identity(case: Case) -> int:
    contents = (array.tobytes() for array in case.inputs.values())
    call = case.parts, case.shift, case.cleared, case.null
    return hash((case.extents, call, *case.scalars.values(), *contents))


def fails_alone(case: Case, kind: str, runner: Runner) -> Failure | None:
    """In a fresh process, after only the case's own earlier calls."""
    trials = [Trial(call, make_buffers(call)) for call in case.calls]
    return _failure(trials[-1], runner.run(trials, past_faults=False)[-1], kind)


def first_failing(cases: Sequence[Case], kind: str, runner: Runner) -> Failure | None:
    trials = [Trial(case, make_buffers(case)) for case in cases]
    while trials:
        outcomes = runner.run(trials, past_faults=False)
        for trial, outcome in zip(trials, outcomes, strict=True):
            if failure := _failure(trial, outcome, kind):
                return failure
        trials = [t for t, outcome in zip(trials, outcomes, strict=True) if outcome.abandoned]
    return None


def _failure(trial: Trial, outcome: Outcome, kind: str) -> Failure | None:
    ran = not outcome.abandoned and not outcome.declines(trial.case)
    problem = judge(*trial, outcome) if ran else None
    return Failure(trial.case, *problem) if problem and problem.kind == kind else None
