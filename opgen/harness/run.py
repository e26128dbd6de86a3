"""One run of the harness, from a library to its report."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from opgen.base import host
from opgen.base.errors import FileError, InputError, unknown
from opgen.base.files import uninterrupted
from opgen.harness.cases.case import Case
from opgen.harness.cases.nodes import suites_of
from opgen.harness.cases.suite import Suite
from opgen.harness.check import Result, check
from opgen.harness.failures.findings import Finding, find_causes, unshrunk
from opgen.harness.foreign.implementation import ForeignLibrary, supports_of
from opgen.harness.jobs import Jobs, Task, default_jobs
from opgen.harness.model_check import ModelResult, check_model
from opgen.harness.reports.known import Entry, KnownFile
from opgen.harness.reports.nodes import untested_nodes
from opgen.harness.reports.report import Report
from opgen.harness.reports.saving import note_unfinished, save_finding
from opgen.harness.runners.arena import ArenaRunner
from opgen.harness.runners.in_process import InProcessRunner
from opgen.harness.runners.runner import Runner
from opgen.harness.slices import check_slice, has_hung_too_often, merge
from opgen.native.compiler import Progress, compiling_at_once
from opgen.native.user_build import UserBuild
from opgen.plan.function import Function
from opgen.plan.library import Library, probed_library
from opgen.schema.limits import require_checkable

# For each function, as `MeteredRunner` estimates them. Later failures are reported as they came.
_SHRINK_SECONDS = 60.0
# A run of a model is a case for every node.
_CASES_FOR_A_RUN = 25
# A case costs more there. This cuts only the two longest designs, and leaves them every pair.
_EXECUTORCH_ROWS = 1200

Work = Mapping[Function, Suite | Sequence[Case]]


def select(library: Library, pattern: str | None) -> Library:
    if pattern is None:
        return library
    patterns = (pattern, f"{library.project.prefix}_{pattern}")
    symbols = [f.symbol for f in library.functions] + [model.symbol for model in library.models]
    kept = {symbol for symbol in symbols if any(fnmatchcase(symbol, p) for p in patterns)}
    if not kept:
        raise InputError(unknown("function", pattern, symbols))
    functions = tuple(function for function in library.functions if function.symbol in kept)
    return replace(
        library, functions=functions, models=(*(m for m in library.models if m.symbol in kept),)
    )


def suites(
    library: Library, seed: int, cases: int, nodes_only: bool = False
) -> dict[Function, Suite]:
    for function in library.functions:
        if function.layer:
            require_checkable(library.project, function.layer)
    found = suites_of(library, seed, cases, supports_of(library), True, nodes_only)
    if isinstance(library, ForeignLibrary) and library.implementation.executorch:
        return {f: replace(suite, most_rows=_EXECUTORCH_ROWS) for f, suite in found.items()}
    return found


def blank_report(library: Library, seed: int) -> Report:
    name, target = None, library.project.target.name
    if isinstance(library, ForeignLibrary):
        name = library.implementation.name
        target = target if library.implementation.sources else "host"
    return Report(target, seed, (), [], name, untested=untested_nodes(library))


def read_known(path: Path, library: Library, may_be_missing: bool = False) -> KnownFile:
    targets = [*library.project.catalog.targets, "host"]
    return KnownFile.read(path, blank_report(library, 0).target, targets, may_be_missing)


def known_entries(file: KnownFile, library: Library, only: str | None) -> frozenset[Entry]:
    """Without `only`, a run answers for the functions that the project no longer has too."""
    names = {f.symbol for f in library.functions} | {model.symbol for model in library.models}
    return frozenset(entry for entry in file.entries if only is None or entry[0] in names)


@dataclass
class _Checking:
    """How far a function is. `parts` has a result, or None so far, for each task of its cases."""

    cases: Suite | Sequence[Case]
    parts: dict[Task, Result | None] = field(default_factory=dict)
    result: Result | None = None
    findings: Sequence[Finding] | None = None

    def so_far(self, parts: Sequence[Result], is_abandoned: bool = False) -> Result:
        if not isinstance(self.cases, Suite):
            return parts[0]
        rest = len(self.cases) - sum(part.cases for part in parts)
        return merge(self.cases, parts, rest if is_abandoned else 0)


class Run:
    """`report` is whole at any time: it is `blank` with what has been found, and what has not run.

    Findings are saved in the folder `failures`. `changed` gets the report after each function.
    """

    def __init__(
        self,
        library: Library,
        work: Work,
        blank: Report,
        cases: int,
        failures: Path | None = None,
        changed: Callable[[Report], None] = lambda _: None,
        build: UserBuild | None = None,
    ) -> None:
        self._build = build or UserBuild()
        self._library, self._blank, self._changed = library, blank, changed
        self._failures, self._has_saved = failures, False
        self._model_runs = max(cases // _CASES_FOR_A_RUN, 2)
        self._functions = {function: _Checking(each) for function, each in work.items()}
        self._models: dict[str, ModelResult | None] = {m.symbol: None for m in library.models}
        self._tasks: deque[Task] = deque()
        self._receivers: dict[Task, Callable[[Any], None]] = {}

    @property
    def report(self) -> Report:
        started = [each for each in self._functions.values() if each.findings is not None]
        left = {f.symbol: _what_is_left(each) for f, each in self._functions.items()}
        left |= {name: "not run" for name, result in self._models.items() if not result}
        return replace(
            self._blank,
            results=[each.result for each in started if each.result],
            findings=[each.findings or () for each in started],
            models=list(filter(None, self._models.values())),
            unfinished={name: text for name, text in left.items() if text},
        )

    def execute(
        self,
        runner_for: Callable[[Library], Runner],
        jobs: int | None = None,
        progress: AbstractContextManager[Progress | None] | None = None,
    ) -> Report:
        try:
            count = jobs or default_jobs()
            with compiling_at_once(jobs):
                shared = self._plan(runner_for)
            # Such a runner holds what this process has loaded, which only a fork passes on.
            if not host.LINUX and any(isinstance(each, InProcessRunner) for each in shared):
                count = 1
            self._publish()
            with (
                Jobs(min(count, len(self._tasks)), shared) as pool,
                progress or nullcontext() as advance,
            ):
                for done, (task, result) in enumerate(pool.results(self._tasks), start=1):
                    self._receivers[task](result)
                    if advance:
                        advance(done, len(self._receivers))
        except (KeyboardInterrupt, SystemExit):
            with uninterrupted():
                self._keep_unfinished()
            raise
        return self.report

    def _plan(self, runner_for: Callable[[Library], Runner]) -> list[object]:
        """Builds the programs and lists the tasks. Returns what all jobs need."""
        shared: list[object] = [supports_of(self._library)]
        if self._functions:
            shared.append(runner := runner_for(replace(self._library, models=())))
        for function, checking in self._functions.items():
            shared += [function, cases := checking.cases]
            tasks: list[Task] = (
                [partial(check_slice, cases, numbers, runner) for numbers in cases.slices()]
                if isinstance(cases, Suite)
                else [partial(check, function, cases, runner)]
            )
            checking.parts = dict.fromkeys(tasks)
            for task in tasks:
                self._add(task, partial(self._receive_part, checking, task, runner))
        for model in self._library.models:  # Each runs in a program of its own.
            shared.append(arena := ArenaRunner(model, runner_for(probed_library(model))))
            task = partial(check_model, arena, self._model_runs, self._blank.seed)
            self._add(task, self._receive_model)
        return shared

    def _add(self, task: Task, receiver: Callable[[Any], None], first: bool = False) -> None:
        self._receivers[task] = receiver
        self._tasks.insert(0 if first else len(self._tasks), task)

    def _receive_part(self, checking: _Checking, task: Task, runner: Runner, part: Result) -> None:
        """Parts count in their order, whichever job was the quickest."""
        if checking.result:
            return
        checking.parts[task] = part
        ready = list(filter(None, itertools.takewhile(bool, checking.parts.values())))
        ends = (n for n in range(1, len(ready) + 1) if has_hung_too_often(ready[:n]))
        if (end := next(ends, len(checking.parts))) > len(ready):
            return
        checking.result = checking.so_far(ready[:end], is_abandoned=True)
        for needless in checking.parts.keys() & self._tasks:
            self._tasks.remove(needless)
            del self._receivers[needless]
        failures = checking.result.failures
        if failures and not self._blank.replayed:
            task = partial(find_causes, failures, runner, _SHRINK_SECONDS)
            self._add(task, partial(self._receive_findings, checking), first=True)
        else:
            self._receive_findings(checking, unshrunk(failures))

    def _receive_findings(self, checking: _Checking, findings: Sequence[Finding]) -> None:
        with uninterrupted():
            checking.findings, checking.parts = self._saved(findings), {}
            self._publish()

    def _receive_model(self, result: ModelResult) -> None:
        self._models[result.name] = result
        self._publish()

    def _keep_unfinished(self) -> None:
        for checking in self._functions.values():
            if parts := list(filter(None, checking.parts.values())):
                checking.result = checking.result or checking.so_far(parts)
                checking.findings = self._saved(unshrunk(checking.result.failures, True))
        self._publish(is_stopped=True)

    def _saved(self, findings: Sequence[Finding]) -> Sequence[Finding]:
        """A folder that cannot be written must not cost the report."""
        if not (self._failures and findings):
            return findings
        try:
            findings = [
                save_finding(each, self._library, self._failures, self._build) for each in findings
            ]
            self._has_saved = True
        except FileError as error:
            logging.getLogger("opgen").warning("the failures are not saved: %s", error)
            self._failures = None
        return findings

    def _publish(self, is_stopped: bool = False) -> None:
        report = self.report
        # A run that passes makes no folder.
        if self._failures and (is_stopped or self._has_saved or not report.unfinished):
            note_unfinished(self._failures, report.target, report.unfinished)
        self._changed(report)


def _what_is_left(checking: _Checking) -> str | None:
    if checking.findings is None or not checking.result:
        return "not run"
    if rest := len(checking.cases) - checking.result.cases:
        return f"{rest} of {len(checking.cases)} cases not run"
    return "its failures are not shrunk" if checking.parts else None
