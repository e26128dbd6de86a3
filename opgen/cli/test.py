"""`opgen test`."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import click

from opgen.cli.common import (
    compiler_option,
    json_option,
    print_json,
    progress,
    project_argument,
    target_option,
)
from opgen.emit.output import write_whole
from opgen.errors import InputError, unknown
from opgen.harness.cases import Suite
from opgen.harness.check import check
from opgen.harness.report import Report
from opgen.harness.runners import choose_runner
from opgen.plan.library import Library, plan_library
from opgen.schema.project import read_project

DEFAULT_CASES = 200


@click.command("test")
@project_argument
@target_option
@click.option(
    "--cases",
    metavar="N",
    default=DEFAULT_CASES,
    show_default=True,
    type=click.IntRange(0),
    help="Random cases for each function, beside the enumerated edges.",
)
@click.option(
    "--seed", metavar="S", default=0, show_default=True, type=click.IntRange(0), help="Their seed."
)
@click.option("--only", metavar="NAME", help="Test only these functions; * matches any text.")
@click.option("--case", "number", metavar="K", type=click.IntRange(0), help="Run only case K.")
@click.option("--sanitize", is_flag=True, help="Run under the address and undefined sanitizers.")
@click.option("--junit", metavar="FILE", type=click.Path(path_type=Path), help="Write JUnit XML.")
@compiler_option
@json_option
def test_command(
    project: Path | None,
    target: str | None,
    cases: int,
    seed: int,
    only: str | None,
    number: int | None,
    sanitize: bool,
    junit: Path | None,
    compiler: str | None,
    as_json: bool,
) -> None:
    """Compile a project's functions, and compare their bits with the reference.

    PROJECT is ./opgen.yaml by default, or else the built-in project. A failure prints its
    parameters and the command that repeats it.
    """
    library = _select(plan_library(read_project(project, target)), only)
    with progress("compiling") as advance:
        runner = choose_runner(library, sanitize, advance, compiler)
    results = []
    with progress("checking") as advance:
        for function in library.functions:
            suite = Suite(function, seed, cases)
            results.append(
                check(function, suite if number is None else [suite.case(number)], runner)
            )
            advance(len(results), len(library.functions))

    name = library.project.target.name
    command = ["opgen", "test", *([str(project)] if project else []), "--target", name]
    command += ["--seed", str(seed), *(["--sanitize"] if sanitize else [])]
    command += ["--compiler", compiler] if compiler else []
    report = Report(name, seed, command, results)
    if junit:
        write_whole(junit, report.junit())
    if as_json:
        print_json(report.json())
    else:
        click.echo(report.text())
    if not report.ok:
        raise SystemExit(1)


def _select(library: Library, pattern: str | None) -> Library:
    if pattern is None:
        return library
    patterns = (pattern, f"{library.project.prefix}_{pattern}")
    kept = [f for f in library.functions if any(fnmatchcase(f.symbol, p) for p in patterns)]
    if not kept:
        raise InputError(unknown("function", pattern, [f.symbol for f in library.functions]))
    return replace(library, functions=tuple(kept))
