"""`opgen test` as functions, for pytest and other callers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from opgen.base.errors import ArgumentError
from opgen.harness.cases.suite import DEFAULT_CASES
from opgen.harness.foreign.implementation import Choice, library_under_test
from opgen.harness.output_folder import output_notes
from opgen.harness.reports.report import Report
from opgen.harness.run import Run, blank_report, known_entries, read_known, select, suites
from opgen.harness.runners.choose import choose_runner
from opgen.models.compiling import with_models
from opgen.models.listing import with_nodes
from opgen.native.user_build import UserBuild
from opgen.plan.library import plan_interface
from opgen.schema.project import read_project
from opgen.schema.project_path import ProjectPath
from opgen.shapes.axes import as_int

__all__ = ["Report", "assert_conforms", "check", "function_names"]


def check(
    project: ProjectPath = None,
    *,
    sources: Sequence[str | os.PathLike[str]] = (),
    python: object = None,
    executorch: bool = False,
    supports: Mapping[str, bool | int] | None = None,
    target: str | None = None,
    only: str | None = None,
    nodes_only: bool = False,
    cases: int = DEFAULT_CASES,
    seed: int = 0,
    sanitize: bool = False,
    guard_pages: bool = True,
    timeout: float | None = None,
    failures: str | os.PathLike[str] | None = None,
    known: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    compiler: str | None = None,
    cflags: str | Sequence[str] = (),
    output: str | os.PathLike[str] | None = None,
) -> Report:
    """Tests the project's functions. The keywords are the options of `opgen test`.

    `python` may also be a function, or a module, object or dict with one for each operator.
    `supports` adds to the project's. Failures are saved only if `failures` names a folder.
    """
    for name, number in (("cases", cases), ("seed", seed)):
        if as_int(name, number) < 0:
            raise ArgumentError(f"{name} must be at least 0, not {number}", name)
    if jobs is not None and as_int("jobs", jobs) < 1:
        raise ArgumentError(f"jobs must be at least 1, not {jobs}", "jobs")
    if timeout is not None and not timeout > 0:
        raise ArgumentError(f"timeout must be above 0, not {timeout}", "timeout")
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources or ())
    loaded = read_project(project, target)
    if sources not in ((), None) and not (paths or python or executorch or loaded.implementation):
        # A pattern that matched no file must not pass on opgen's own kernels.
        raise ArgumentError("sources is empty, so it names no implementation to test", "sources")
    choice = Choice(paths, python, executorch, supports=supports or {})
    library = select(whole := library_under_test(loaded, choice), only)
    build = UserBuild.parse(compiler, [cflags] if isinstance(cflags, str) else cflags)
    runner_for = partial(
        choose_runner,
        sanitize=sanitize,
        guard_pages=guard_pages,
        timeout_seconds=timeout,
        compiler=build.compiler,
        cflags=build.flags,
    )
    notes = output_notes(whole, None if output is None else Path(output))
    blank = replace(blank_report(library, seed), notes=notes)
    if known is not None:
        blank = replace(blank, known=known_entries(read_known(Path(known), library), library, only))
    folder = None if failures is None else Path(failures)
    run = Run(library, suites(library, seed, cases, nodes_only), blank, cases, folder, build=build)
    return run.execute(runner_for, jobs)


def assert_conforms(project: ProjectPath = None, **options: Any) -> Report:
    """Takes `check`'s arguments, and raises AssertionError with the report unless it is ok."""
    __tracebackhide__ = True
    report = check(project, **options)
    if not report.ok:
        raise AssertionError(f"the kernels do not conform\n{report.text()}")
    return report


def function_names(project: ProjectPath = None) -> list[str]:
    """The values that `only` can take, to parametrize a test with."""
    loaded = read_project(project)
    library = plan_interface(with_nodes(loaded) if loaded.implementation else with_models(loaded))
    return [f.symbol for f in library.functions] + [model.symbol for model in library.models]
