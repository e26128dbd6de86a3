"""Why a function got its schedules, in the words of their needs."""

from dataclasses import dataclass
from itertools import takewhile

from opgen.plan.function import Function
from opgen.schedules.needs import AS_A_LAYER
from opgen.schedules.schedule import Candidate, Need


@dataclass(frozen=True)
class Chosen:
    """`has` are the needs that every call meets. A kernel tests `if_call_has` at run time."""

    schedule: str
    summary: str
    lanes: int
    has: list[str]
    if_call_has: list[str]


@dataclass(frozen=True)
class PassedOver:
    schedule: str
    lacks: list[str]


@dataclass(frozen=True)
class Explanation:
    """With nothing `chosen`, the operator's own template is the whole function."""

    name: str
    operator: str
    dtype: str
    layout: str
    chosen: list[Chosen]
    passed_over: list[PassedOver]
    advice: list[str]


def explain(function: Function) -> Explanation:
    return Explanation(
        function.symbol,
        function.operator.name,
        function.dtype.name,
        function.variant.layout.value,
        [_chosen(schedule, function.at_a_time(schedule)) for schedule in function.schedules],
        _passed_over(function),
        _advice(function),
    )


def _passed_over(function: Function) -> list[PassedOver]:
    """The varieties of a nest mostly fail for one reason, so the nearest miss speaks for them."""
    nearest: dict[tuple[str, int], Candidate] = {}
    for schedule in sorted(function.candidates, key=lambda each: len(_unmet(each))):
        nearest.setdefault((schedule.nest, schedule.width), schedule)
    return [
        PassedOver(schedule.name, _words(_unmet(schedule)))
        for schedule in function.candidates
        if _unmet(schedule) and schedule is nearest[schedule.nest, schedule.width]
    ]


def _advice(function: Function) -> list[str]:
    """A remedy helps only if it opens a better schedule, whose other needs have one too."""
    better = takewhile(lambda each: each.when is False, function.candidates)
    curable = [unmet for unmet in map(_unmet, better) if all(need.remedy for need in unmet)]
    advice = [need.remedy for unmet in curable for need in unmet]
    if function.schedules and not function.layer:
        advice.append(AS_A_LAYER)
    advice += [line for schedule in function.schedules for line in schedule.advice]
    return list(dict.fromkeys(advice))


def _unmet(schedule: Candidate) -> list[Need]:
    return [need for need in schedule.all_needs if need.holds is False]


def _chosen(schedule: Candidate, lanes: int) -> Chosen:
    certain = [need for need in schedule.all_needs if need.holds is True]
    tested = [need for need in schedule.all_needs if need.holds is not True]
    return Chosen(schedule.name, schedule.summary, lanes, _words(certain), _words(tested))


def _words(needs: list[Need]) -> list[str]:
    return list(dict.fromkeys(need.what for need in needs))
