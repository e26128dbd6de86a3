"""One run of the harness, from a library to its report."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from opgen.base.errors import FileError, InputError, unknown
from opgen.harness.cases.case import Case
from opgen.harness.cases.suite import Suite
from opgen.harness.check import check
from opgen.harness.failures.findings import Finding, find_causes
from opgen.harness.failures.shrink import cpu_seconds
from opgen.harness.foreign.implementation import ForeignLibrary, supports_of
from opgen.harness.model_check import check_model
from opgen.harness.reports.report import Report
from opgen.harness.reports.saving import save_finding
from opgen.harness.runners.arena import ArenaRunner
from opgen.harness.runners.runner import Runner
from opgen.native.compiler import Progress
from opgen.plan.function import Function
from opgen.plan.library import Library, probed_library
from opgen.schema.limits import require_checkable

# Of a whole run. Failures that are met later are reported as they came.
_SHRINK_SECONDS = 60.0
# A run of a model is a case for every node.
_CASES_FOR_A_RUN = 25

Work = Mapping[Function, Iterable[Case]]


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


def suites(library: Library, seed: int, cases: int) -> dict[Function, Suite]:
    for function in library.functions:
        if function.layer:
            require_checkable(library.project, function.layer)
    return {
        f: Suite(f, seed, cases, supports_of(library), designed=True) for f in library.functions
    }


def run(
    library: Library,
    runner: Runner,
    work: Work,
    seed: int,
    command: Sequence[str] = (),
    shrink: bool = True,
    progress: Progress | None = None,
) -> Report:
    results, findings = [], []
    spare_seconds = _SHRINK_SECONDS
    for function, cases in work.items():
        results.append(check(function, cases, runner))
        deadline = cpu_seconds() + spare_seconds
        findings.append(find_causes(results[-1].failures, runner if shrink else None, deadline))
        spare_seconds = deadline - cpu_seconds()
        if progress:
            progress(len(results), len(work))
    name, target = None, library.project.target.name
    if isinstance(library, ForeignLibrary):
        name = library.implementation.name
        target = target if library.implementation.sources else "host"
    return Report(target, seed, command, results, name, findings)


def with_models(
    report: Report, library: Library, runner_for: Callable[[Library], Runner], cases: int
) -> Report:
    """Adds the results of the library's models, each of which runs in a program of its own."""
    runners = (ArenaRunner(model, runner_for(probed_library(model))) for model in library.models)
    runs = max(cases // _CASES_FOR_A_RUN, 2)
    return replace(report, models=[check_model(each, runs, report.seed) for each in runners])


def save_findings(report: Report, library: Library, folder: Path) -> Report:
    """A folder that cannot be written must not cost the report."""
    try:
        saved: list[Sequence[Finding]] = [
            [save_finding(finding, library, folder) for finding in findings]
            for findings in report.findings
        ]
    except FileError as error:
        logging.getLogger("opgen").warning("the failures are not saved: %s", error)
        return report
    return replace(report, findings=saved)
