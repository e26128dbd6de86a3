"""What a run found: in numbers, as text, as JSON and as JUnit XML."""

import json
import math
import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from opgen.harness.cases.case import Case, Source
from opgen.harness.cases.nodes import NODE_RULE
from opgen.harness.cases.tolerance import describe_error
from opgen.harness.check import Result
from opgen.harness.failures.findings import Finding, unshrunk
from opgen.harness.model_check import ModelResult
from opgen.harness.reports.coverage import describe_coverage
from opgen.harness.reports.grid import describe_call, draw
from opgen.harness.reports.junit import Remark, Suites, encode_junit
from opgen.harness.reports.known import Entry, entry_of
from opgen.harness.reports.nodes import (
    NodeVerdict,
    describe_failed_nodes,
    describe_sources,
    describe_verdicts,
    node_verdicts,
    sources_json,
    sources_of,
)
from opgen.native.shell import join_command
from opgen.schema.listed import NodeName

JSON_VERSION = 1

_SHOWN_CALLS = 4
_MODEL_RULE = "model"
_GONE = "is known, but no longer occurs: remove its line, or run --update-known"
_NOTHING_CHECKED = "nothing was checked: no supported case had an output to compare"
# Neither XML nor a terminal takes these, and a kernel can print anything.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Tally(NamedTuple):
    passed: int
    failed: int
    unsupported: int


@dataclass(frozen=True)
class Report:
    """`command` runs the same cases again. `findings` has a list for each result.

    `unfinished` says, by a function's name, what the run has not done. `notes` fail nothing.
    `untested` has each node of the project's models, with what to say if no case of it runs.
    """

    target: str
    seed: int
    command: Sequence[str]
    results: Sequence[Result]
    implementation: str | None = None
    findings: Sequence[Sequence[Finding]] = ()
    replayed: Path | None = None
    models: Sequence[ModelResult] = ()
    unfinished: Mapping[str, str] = field(default_factory=dict)
    known: frozenset[Entry] = frozenset()
    notes: Sequence[str] = ()
    untested: Mapping[NodeName, str] = field(default_factory=dict)

    @property
    def passed(self) -> int:
        return sum(result.passed for result in self.results) + sum(m.passed for m in self.models)

    @property
    def failed(self) -> int:
        of_models = sum(model.failed for model in self.models)
        return sum(len(result.failures) for result in self.results) + of_models

    @property
    def unsupported(self) -> int:
        return sum(result.unsupported for result in self.results)

    @property
    def checked(self) -> bool:
        """Refusals and empty batches alone prove nothing, unless they were all that was asked."""
        computed = any(result.computed for result in self.results)
        return computed or self.failed > 0 or (self.passed > 0 and not self.unsupported)

    @property
    def ok(self) -> bool:
        return self.checked and not (self.new or self.gone or self.unfinished)

    @cached_property
    def new(self) -> list[Entry]:
        return sorted(self._found - self.known)

    @cached_property
    def gone(self) -> list[Entry]:
        """Known findings that did not occur, although all of their function's cases ran."""
        open_ = {*self.unfinished, *(r.function.symbol for r in self.results if r.abandoned)}
        return sorted(entry for entry in self.known - self._found if entry[0] not in open_)

    @cached_property
    def _found(self) -> set[Entry]:
        found = {entry_of(finding) for _, findings in self._functions for finding in findings}
        found |= {(symbol, NODE_RULE) for symbol in self._failed_nodes}
        return found | {(model.name, _MODEL_RULE) for model in self.models if model.failed}

    @cached_property
    def _failed_nodes(self) -> dict[str, str]:
        """By function. It is news when a known fault reaches a model, so this is a finding too."""
        texts = {r.function.symbol: describe_failed_nodes(r) for r in self.results}
        return {symbol: text for symbol, text in texts.items() if text}

    def _is_known(self, finding: Finding) -> bool:
        return entry_of(finding) in self.known

    def _verdict(self, name: str) -> str | None:
        if any(function == name for function, _ in self.new):
            return "FAIL"
        if name in self.unfinished:
            return "STOP"
        return "known" if any(function == name for function, _ in self._found) else None

    @property
    def rules(self) -> dict[str, Tally]:
        return _by_rule(self._functions)

    @cached_property
    def _functions(self) -> list[tuple[Result, Sequence[Finding]]]:
        findings = self.findings or [unshrunk(result.failures) for result in self.results]
        return list(zip(self.results, findings, strict=True))

    @cached_property
    def nodes(self) -> list[NodeVerdict]:
        return node_verdicts(self.untested, self._functions)

    def _sources(self, finding: Finding) -> list[Source]:
        function = finding.smallest.case.function
        return [s for r in self.results if r.function is function for s in sources_of(finding, r)]

    def text(self) -> str:
        lines = []
        for result, findings in self._functions:
            total = result.passed + len(result.failures)
            idle = result.unsupported and not result.computed
            symbol = result.function.symbol
            verdict = self._verdict(symbol) or ("skip" if idle else "ok")
            line = f"{verdict:4}  {symbol}  {result.passed}/{total}"
            line += f", {result.unsupported} unsupported" if result.unsupported else ""
            line += f", {result.abandoned} not run after too many hangs" if result.abandoned else ""
            if result.tolerance:
                error = describe_error(result.function, result.largest_error)
                line += f", largest error {error} (tolerance {result.tolerance})"
            lines += [line, *(f"      {text}" for text in describe_coverage(result.coverage))]
            lines += (f"\n{textwrap.indent(self._explain(f), ' ' * 6)}\n" for f in findings)
        for model in self.models:
            verdict = self._verdict(model.name) or "ok"
            lines.append(f"{verdict:4}  {model.name}  {model.passed}/{model.passed + model.failed}")
            lines += [textwrap.indent(model.explanation, " " * 6)] if model.failed else []
        # For opgen's own kernels, the table says nothing new while every case passes.
        if self.results and (self.implementation or not self.ok):
            width = max(map(len, ["rule", *self.rules]))
            lines.append(f"\n{'rule':{width}}  passed  failed  unsupported")
            for rule, (passed, failed, unsupported) in self.rules.items():
                lines.append(f"{rule:{width}}  {passed:6}  {failed:6}  {unsupported:11}")
        lines += ["", *describe_verdicts(self.nodes)]
        for symbol in (name for name, rule in self.new if rule == NODE_RULE and self.known):
            lines.append(f"FAIL  {symbol}: it is not known that {self._failed_nodes[symbol]}")
        lines += (f"FAIL  {name}: '{rule}' {_GONE}" for name, rule in self.gone)
        lines += (f"STOP  {name}: {text}" for name, text in self.unfinished.items())
        lines += [] if self.checked or self.unfinished else [f"FAIL  {_NOTHING_CHECKED}"]
        lines += (f"note: {note}" for note in self.notes)
        subject = " on ".join(filter(None, [self.implementation, self.target]))
        rest = f", {self.unsupported} unsupported" if self.implementation else ""
        if self.known:
            counts = len(self._found & self.known), len(self.new), len(self.gone)
            rest += "; findings: {} known, {} new, {} gone".format(*counts)
        lines.append(f"{subject}: {self.passed} passed, {self.failed} failed{rest}")
        return _printable("\n".join(lines).replace("\n\n\n", "\n\n"))

    def json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "ok": self.ok,
            "implementation": self.implementation or "generated",
            "target": self.target,
            "seed": self.seed,
            **Tally(self.passed, self.failed, self.unsupported)._asdict(),
            "rules": {rule: tally._asdict() for rule, tally in self.rules.items()},
            "functions": [
                {
                    "name": result.function.symbol,
                    **Tally(result.passed, len(result.failures), result.unsupported)._asdict(),
                    "not_run": result.abandoned,
                    "tolerance": result.tolerance,
                    "largest_error": _largest_error(result),
                    "coverage": list(map(asdict, result.coverage)),
                    "failures": list(map(self._details, findings)),
                }
                for result, findings in self._functions
            ],
            "models": [
                asdict(model) | {"known": self._verdict(model.name) == "known"}
                for model in self.models
            ],
            "nodes": [node.json() for node in self.nodes],
            "gone": [{"function": name, "rule": rule} for name, rule in self.gone],
            "unfinished": dict(self.unfinished),
            "notes": list(self.notes),
        }

    def junit(self) -> bytes:
        """A suite for each function, with a test for each rule."""
        suites: Suites = {}

        def fail(entry: Entry, message: str, text: str) -> Remark:
            tag, start = ("skipped", "known: ") if entry in self.known else ("failure", "")
            headline = _printable(start + message.partition("\n")[0])
            return Remark(tag, headline, _printable(text))

        for result, findings in self._functions:
            tests = suites[result.function.symbol] = {}
            for rule, tally in _by_rule([(result, findings)]).items():
                tests[rule] = None if tally.passed else Remark("skipped", "unsupported")
                if found := [finding for finding in findings if finding.rule == rule]:
                    text = "\n\n".join(map(self._explain, found))
                    first = min(found, key=self._is_known)  # A new one, if there is any.
                    tests[rule] = fail(entry_of(first), first.smallest.problem, text)
        for model in self.models:
            entry, text = (model.name, _MODEL_RULE), model.explanation
            suites[model.name] = {_MODEL_RULE: fail(entry, text, text) if model.failed else None}
        for symbol, text in self._failed_nodes.items():
            suites[symbol][NODE_RULE] = fail((symbol, NODE_RULE), text, text)
        for node in self.nodes:  # A failure counts under its function.
            if node.status != "failed":
                remark = Remark("skipped", _printable(node.cause)) if node.cause else None
                suites.setdefault(node.name.model, {})[_printable(str(node.name.origin))] = remark
        for name, rule in self.gone:
            tests = suites.setdefault(_printable(name), {})
            tests[_printable(rule)] = Remark("failure", f"this finding {_GONE}")
        for name, text in self.unfinished.items():
            suites.setdefault(name, {})["the run"] = Remark("error", f"stopped: {text}")
        if not (self.checked or self.unfinished):
            suites["opgen"] = {"the run": Remark("failure", _NOTHING_CHECKED)}
        return encode_junit(f"opgen.{self.target}", suites, list(map(_printable, self.notes)))

    def _repeat(self, finding: Finding) -> str:
        if saved := self.replayed or finding.folder:
            return join_command([*self.command, "--replay", str(saved)])
        case = finding.smallest.case
        selection = ["--only", case.function.symbol, "--case", str(case.number)]
        return join_command([*self.command, "--seed", str(self.seed), *selection])

    def _details(self, finding: Finding) -> dict[str, Any]:
        case = finding.smallest.case
        return {
            "rule": finding.rule,
            "known": self._is_known(finding),
            "kind": finding.smallest.kind,
            "problem": finding.smallest.problem,
            "case": case.number,
            "cases": finding.cases,
            "nodes": sources_json(self._sources(finding)),
            "parameters": _parameters(case),
            "earlier": list(map(_parameters, case.earlier)),
            "supports": finding.remedies,
            "grid": draw(finding.smallest),
            "saved": finding.folder and str(finding.folder),
            "repeat": self._repeat(finding),
        }

    def _explain(self, finding: Finding) -> str:
        failure, count = finding.smallest, len(finding.cases)
        lines = [*describe_sources(self._sources(finding))]
        lines += [*_earlier_calls(failure.case), describe_call(failure.case), *draw(failure)]
        if keys := [f"{key}: {json.dumps(value)}" for key, value in finding.remedies.items()]:
            lines.append(f"to rule it out, add to supports: {' or '.join(keys)}")
        lines += [f"repeat: {self._repeat(finding)}"] if self.command else []
        lines += [f"in C: {finding.folder / 'main.c'}"] if finding.folder else []
        headline, *output = failure.problem.splitlines()
        body = textwrap.indent("\n".join([*(f"| {line}" for line in output), *lines]), "  ")
        known = ", known" * self._is_known(finding)
        return f"{finding.rule} ({count} case{'s' * (count > 1)}{known}): {headline}\n{body}"


def _parameters(case: Case) -> dict[str, Any]:
    return case.params | dict(case.scalars) | {"parts": case.parts}


def _largest_error(result: Result) -> float | None:
    """JSON has no infinity."""
    return result.largest_error if result.tolerance and result.largest_error < math.inf else None


def _earlier_calls(case: Case) -> list[str]:
    if not (count := len(case.earlier)):
        return []
    lines = [f"it passes in a fresh process, and fails after {count} call{'s' * (count > 1)}:"]
    lines += ["  ..."] * (count > _SHOWN_CALLS)
    return lines + [f"  {describe_call(call)}" for call in case.earlier[-_SHOWN_CALLS:]]


def _by_rule(functions: Sequence[tuple[Result, Sequence[Finding]]]) -> dict[str, Tally]:
    """A failed case counts under its cause, and any other under what it set out to test."""
    passed, failed, unsupported = Counter[str](), Counter[str](), Counter[str]()
    for result, findings in functions:
        passed += result.passed_rules
        unsupported += result.unsupported_rules
        for finding in findings:
            failed[finding.rule] += len(finding.cases)
    rules = sorted({*passed, *failed, *unsupported}, key=lambda r: (not failed[r], r.lower()))
    return {rule: Tally(passed[rule], failed[rule], unsupported[rule]) for rule in rules}


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)
