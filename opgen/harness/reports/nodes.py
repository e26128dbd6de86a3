"""What a run showed about each node of the project's models."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from opgen.harness.cases.case import Case, Source
from opgen.harness.cases.nodes import extents_for
from opgen.harness.check import Result
from opgen.harness.failures.findings import Finding
from opgen.plan.function import plan_function
from opgen.plan.library import Library
from opgen.schema.listed import ListedNode, NodeName

_SHOWN_NODES = 12
_NOT_RUN = "its cases did not run"


class NodeVerdict(NamedTuple):
    """`cause` says why it was not tested, or has the rules of its findings."""

    name: NodeName
    status: str
    cause: str | None = None

    def json(self) -> dict[str, Any]:
        return _json(self.name) | {"status": self.status, "cause": self.cause}


def untested_nodes(library: Library) -> dict[NodeName, str]:
    """Every node, with the reason that stands unless a case of it runs."""
    project, functions = library.project, {f.variant: f for f in library.functions if not f.layer}

    def cause(node: ListedNode, steps: Mapping[Any, Any]) -> str:
        if node.left:
            return node.left
        if not (taken := [functions[kernel] for kernel in node.kernels if kernel in functions]):
            return f"the run has no {plan_function(project, node.kernels[0]).symbol}"
        fits = extents_for(taken[0], steps[node.node])
        return _NOT_RUN if fits else "it is too large to test on this target"

    return {n.name: cause(n, model.steps) for model in project.listed for n in model.nodes}


def sources_of(finding: Finding, result: Result) -> list[Source]:
    numbers = set(finding.cases)
    return _in_order(f.case.source for f in result.failures if f.case.number in numbers)


def describe_failed_nodes(result: Result) -> str:
    sources = _in_order(failure.case.source for failure in result.failures)
    places = " and ".join(describe_sources([s for s in sources if not s.is_neighbour]))
    return places and f"it fails {places}"


def node_verdicts(
    untested: Mapping[NodeName, str], functions: Sequence[tuple[Result, Sequence[Finding]]]
) -> list[NodeVerdict]:
    """A neighbour's failure is none of the node's."""
    verdicts = {name: NodeVerdict(name, "not tested", cause) for name, cause in untested.items()}
    outcomes = {outcome for result, _ in functions for outcome in result.nodes}
    # If any of its inputs ran, that counts.
    for name, cause in sorted(outcomes, key=lambda outcome: (not outcome[1], outcome[1])):
        verdicts[name] = NodeVerdict(name, "not tested" if cause else "passed", cause)
    for result, findings in functions:
        for finding in findings:
            for source in (s for s in sources_of(finding, result) if not s.is_neighbour):
                verdicts[source.node] = NodeVerdict(source.node, "failed", finding.rule)
    return [verdicts[name] for name in untested]


def describe_export(library: Library, cases: Iterable[Case]) -> Iterator[str]:
    kept = {case.source for case in cases}
    causes = {
        name: cause.replace(_NOT_RUN, "it is unsupported, or needs a larger --max-bytes")
        for name, cause in untested_nodes(library).items()
    }
    verdicts = [
        NodeVerdict(name, "exported")
        if Source(name, False) in kept
        else NodeVerdict(name, "left out", cause)
        for name, cause in causes.items()
    ]
    return describe_verdicts(verdicts, ("exported", "left out"))


def describe_verdicts(
    verdicts: Sequence[NodeVerdict], kinds: Sequence[str] = ("passed", "failed", "not tested")
) -> Iterator[str]:
    for model, group in itertools.groupby(verdicts, lambda verdict: verdict.name.model):
        nodes = list(group)
        statuses = [node.status for node in nodes]
        counts = (f"{statuses.count(s)} {s}" for s in kinds)
        yield f"nodes of {model}: {', '.join(counts)}"
        alike: dict[str, list[NodeName]] = {}
        for node in sorted((n for n in nodes if n.cause), key=lambda n: n.status):
            alike.setdefault(f"{node.status}: {{}}: {node.cause}", []).append(node.name)
        yield from (f"  {text.replace('{}', _listed(names), 1)}" for text, names in alike.items())


def describe_sources(sources: Sequence[Source]) -> Iterator[str]:
    """A node's neighbours go without saying where it fails itself."""
    failed = {source.node for source in sources if not source.is_neighbour}
    shown = (s for s in sources if not (s.is_neighbour and s.node in failed))
    for key, group in itertools.groupby(shown, lambda s: (s.is_neighbour, s.node.model)):
        place = "in a neighbour of" if key[0] else "in"
        yield f"{place} {key[1]} {_listed((source.node for source in group), _SHOWN_NODES)}"


def sources_json(sources: Sequence[Source]) -> list[dict[str, Any]]:
    return [_json(source.node) | {"neighbour": source.is_neighbour} for source in sources]


def _in_order(sources: Iterable[Source | None]) -> list[Source]:
    found = {source for source in sources if source}
    return sorted(found, key=lambda s: (s.is_neighbour, s.node.model, s.node.origin.index))


def _json(name: NodeName) -> dict[str, Any]:
    return {"model": name.model, "node": name.origin.index, "op": name.origin.kind}


def _listed(names: Iterable[NodeName], most: int | None = None) -> str:
    numbers: dict[str, list[str]] = {}
    for name in names:
        numbers.setdefault(name.origin.kind, []).append(str(name.origin.index))
    parts = []
    for kind, each in numbers.items():
        rest = f" and {len(each) - most} more" if most and len(each) > most else ""
        parts.append(f"node{'s' * (len(each) > 1)} {', '.join(each[:most])}{rest} ({kind})")
    return ", ".join(parts)
