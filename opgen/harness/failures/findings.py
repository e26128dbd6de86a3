"""Groups a function's failures by their likely cause."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.cases.traits import RULES
from opgen.harness.check import Failure
from opgen.harness.failures.history import with_history
from opgen.harness.failures.meter import MeteredRunner
from opgen.harness.failures.remedies import Remedies, remedies
from opgen.harness.failures.shrink import fails_alone, shrink
from opgen.harness.failures.suspects import ONE_CHANNEL, Suspect, culprit
from opgen.harness.runners.runner import Runner

_MOST_SHRUNK = 8
_PLAIN_RULE = "ordinary values"
_LAYER_RULE = "this layer's shape"
_OTHER_RULE = "other failures"
_STOPPED_RULE = "not yet shrunk"
_HISTORY_RULE = "earlier calls"
_UNSTEADY_RULE = "a failure that does not recur"


@dataclass(frozen=True)
class Finding:
    """The `smallest` failure of some cause, and the numbers of the `cases` that may share it.

    Any one of `remedies`, added to `supports`, would rule those cases out.
    """

    rule: str
    smallest: Failure
    cases: tuple[int, ...]
    folder: Path | None = None
    remedies: Remedies = field(default_factory=dict)


def find_causes(failures: Sequence[Failure], runner: Runner, seconds: float) -> list[Finding]:
    """Shrinks the smallest failure, sets aside all that have the traits it needed, and repeats.

    After about `seconds`, failures are grouped only by their kind.
    """
    metered, left = MeteredRunner(runner, seconds), _smallest_first(failures)
    findings: dict[tuple[str, str], Finding] = {}
    groups: dict[tuple[str, str], list[Failure]] = {}
    culprits: dict[str, list[Suspect]] = {}
    rounds = 0
    while left:
        first, rounds = left[0], rounds + 1
        may_shrink = rounds <= _MOST_SHRUNK and metered.has_time
        avoided = [each for each in culprits.get(first.kind, ()) if not each.holds(first.case)]
        smallest, needed, rule = _cause(first, metered, may_shrink, avoided)
        # Another fault, with one channel, may be all that kept several.
        others = needed - {"channels"}
        kin = (f for f in left if _kind(f) == _kind(first) and others <= f.traits)
        if others and others != needed and any("channels" not in f.traits for f in kin):
            needed, rule = others, _rule(others)
        is_steady = rule not in (_HISTORY_RULE, _UNSTEADY_RULE)
        if first.case.status and is_steady:
            rule, needed = first.case.rule, frozenset()
        alike = [f for f in left if _kind(f) == _kind(first) and needed <= f.traits]
        if may_shrink and is_steady and not first.case.status:
            if found := culprit(smallest, alike, bool(needed), runner):
                rule = f"{rule}, {found.rule}" if needed else found.rule
                alike = [failure for failure in alike if found.holds(failure.case)]
                culprits.setdefault(first.kind, []).append(found)
            elif first.case.function.layer and first.kind == "status" and not needed:
                rule = _LAYER_RULE
        settled = set(map(id, alike))
        left = [failure for failure in left if id(failure) not in settled]
        if (rule, first.kind) in groups:
            smallest = findings[rule, first.kind].smallest
        alike = groups[rule, first.kind] = [*groups.get((rule, first.kind), ()), *alike]
        keys = remedies(smallest, needed, alike, runner) if may_shrink and is_steady else {}
        findings[rule, first.kind] = _finding(rule, smallest, alike, keys)
    return list(findings.values())


def unshrunk(failures: Sequence[Failure], is_stopped: bool = False) -> list[Finding]:
    """A finding for each kind of failure. What a case set out to test need not be its cause."""
    groups: dict[tuple[str, Status], list[Failure]] = {}
    for failure in _smallest_first(failures):
        groups.setdefault(_kind(failure), []).append(failure)
    return [
        _finding(_STOPPED_RULE if is_stopped else alike[0].case.rule, alike[0], alike, {})
        for alike in groups.values()
    ]


def _cause(
    failure: Failure, runner: MeteredRunner, may_shrink: bool, avoided: Sequence[Suspect]
) -> tuple[Failure, frozenset[str], str]:
    """The shrunk failure, the traits that it needs, and its rule. It recurs in a fresh process."""
    if not (again := fails_alone(failure.case, failure.kind, runner)):
        # With no time to shrink it, it still gets the calls that its replay needs.
        found = with_history(failure, runner)
        return found or failure, frozenset(), _HISTORY_RULE if found else _UNSTEADY_RULE
    if not may_shrink:
        return again, frozenset(), _OTHER_RULE

    def avoid(case: Case) -> bool:
        return any(suspect.holds(case) for suspect in avoided)

    smallest, needed = shrink(again, runner, avoid=avoid)
    # Tries share a process, so one may have failed only because of another.
    if smallest is not again and not fails_alone(smallest.case, failure.kind, runner):
        smallest, needed = shrink(again, runner, alone=True, avoid=avoid)
    if any(suspect is ONE_CHANNEL for suspect in avoided):
        needed -= {"channels"}
    return smallest, needed, _rule(needed)


def _rule(needed: frozenset[str]) -> str:
    return ", ".join(text for name, text in RULES.items() if name in needed) or _PLAIN_RULE


def _finding(rule: str, smallest: Failure, alike: Sequence[Failure], keys: Remedies) -> Finding:
    numbers = tuple(sorted(failure.case.number for failure in alike))
    return Finding(rule, replace(smallest, process=()), numbers, remedies=keys)


def _smallest_first(failures: Sequence[Failure]) -> list[Failure]:
    return sorted(failures, key=lambda failure: failure.case.reads or math.inf)  # empty ones last


def _kind(failure: Failure) -> tuple[str, Status]:
    return failure.kind, failure.case.status
