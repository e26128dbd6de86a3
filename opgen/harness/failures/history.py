"""Failures that need earlier calls, which a kernel with a table or a buffer of its own can have."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from opgen.harness.cases.case import Case
from opgen.harness.check import Failure
from opgen.harness.failures.meter import MeteredRunner
from opgen.harness.failures.shrink import candidates, fails_alone, shrink

# Each try takes a process, so only the calls of a short sequence are made smaller.
_MOST_SHRUNK_CALLS = 3
_MOST_TRIES = 150


def with_history(failure: Failure, runner: MeteredRunner) -> Failure | None:
    """The failure after as few of the calls before it as it needs. None if it does not recur."""

    def after(earlier: Sequence[Case]) -> Failure | None:
        return fails_alone(replace(failure.case, earlier=tuple(earlier)), failure.kind, runner)

    before = failure.process[: failure.position]
    counts = [2**n for n in range(0, len(before).bit_length(), 3)] + [len(before)]
    found = next(filter(None, (after(before[-count:]) for count in counts if count)), None)
    if not found:
        return None
    found = _reduced(found, _shorter, after, runner)
    if len(found.case.earlier) > _MOST_SHRUNK_CALLS:
        return found
    # The last call can often be small only once the others are, and the other way round.
    for _ in range(2):
        failure = shrink(found, runner, alone=True)[0]
        found = _reduced(failure, _smaller, after, runner)
    return found


def _reduced(
    failure: Failure,
    changes: Callable[[Sequence[Case]], Iterator[Sequence[Case]]],
    after: Callable[[Sequence[Case]], Failure | None],
    runner: MeteredRunner,
) -> Failure:
    options = changes(failure.case.earlier)
    for _ in range(_MOST_TRIES):
        if not runner.has_time or (earlier := next(options, None)) is None:
            break
        if found := after(earlier):
            failure, options = found, changes(earlier)
    return failure


def _shorter(calls: Sequence[Case]) -> Iterator[Sequence[Case]]:
    """Without a half, then without a quarter, and so on down to one call."""
    length = len(calls)
    while length > 1:
        length = -(-length // 2)
        for start in range(0, len(calls), length):
            yield [*calls[:start], *calls[start + length :]]


def _smaller(calls: Sequence[Case]) -> Iterator[Sequence[Case]]:
    for place, call in enumerate(calls):
        for smaller in candidates(call):
            yield [*calls[:place], smaller, *calls[place + 1 :]]
