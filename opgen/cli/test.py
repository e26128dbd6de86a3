"""`opgen test`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

import opgen
from opgen.base.errors import FileError, InputError
from opgen.base.files import check_writable, real_path, refuse_input, write_whole
from opgen.cli.case_options import cases_option, compiler_option, only_option, seed_option
from opgen.cli.common import (
    PATH,
    json_option,
    print_json,
    progress,
    project_argument,
    target_option,
)
from opgen.cli.inputs import project_inputs
from opgen.cli.process import CHECK_FAILED
from opgen.harness.foreign.implementation import Choice, ForeignLibrary, library_under_test
from opgen.harness.reports.case_file import read_case
from opgen.harness.reports.report import Report
from opgen.harness.run import Work, run, save_findings, select, suites, with_models
from opgen.harness.runners.choose import choose_runner
from opgen.harness.runners.runner import Runner
from opgen.models.compiling import load_project
from opgen.plan.library import Library

# Which headers, modules and data a kernel reads is known only as it is built or run.
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".h", ".hpp", ".inc", ".py", ".npz", ".yaml", ".yml")
_LONGEST_TIMEOUT = 86_400
# The options that say what runs, and so belong in the command that repeats a failure.
_REPEATED = (
    *("sources", "python", "executorch", "register", "generated"),
    *("sanitize", "no_guard_pages", "timeout", "compiler"),
)


@click.command("test")
@project_argument
@target_option
@click.option(
    "--source",
    "sources",
    metavar="FILE",
    multiple=True,
    type=PATH,
    help="Test this C file, object or library, behind an adapter. Repeat it for each file.",
)
@click.option("--python", metavar="FILE[:FUNCTION]", help="Test this file's or module's functions.")
@click.option("--executorch", is_flag=True, help="Test the installed ExecuTorch runtime.")
@click.option("--register", is_flag=True, help="Register opgen's kernels with that runtime first.")
@click.option("--generated", is_flag=True, help="Test opgen's kernels, whatever the project names.")
@cases_option
@seed_option
@only_option
@click.option("--case", "number", metavar="K", type=click.IntRange(0), help="Run only case K.")
@click.option("--replay", metavar="FILE", type=PATH, help="Run only this saved case.")
@click.option("--sanitize", is_flag=True, help="Run under the address and undefined sanitizers.")
@click.option("--no-guard-pages", is_flag=True, help="Allow reads just outside a tensor.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0.001, _LONGEST_TIMEOUT),
    help="How long a small case may take before it has hung.",
)
@click.option(
    "--failures",
    metavar="DIR",
    default="opgen-failures",
    show_default=True,
    type=PATH,
    help="Where to save each failure, once it is shrunk.",
)
@click.option("--junit", metavar="FILE", type=PATH, help="Write JUnit XML.")
@compiler_option
@json_option
def test_command(
    project: Path | None,
    target: str | None,
    sources: tuple[Path, ...],
    python: str | None,
    executorch: bool,
    register: bool,
    generated: bool,
    cases: int,
    seed: int,
    only: str | None,
    number: int | None,
    replay: Path | None,
    sanitize: bool,
    no_guard_pages: bool,
    timeout: float | None,
    failures: Path,
    junit: Path | None,
    compiler: str | None,
    as_json: bool,
) -> None:
    """Compare a project's compiled C with the reference.

    PROJECT is ./opgen.yaml or ./opgen.yml by default, or else the built-in project. It may also be
    a model. The functions are opgen's own, unless an option or the project's `implementation` names
    others. A failure is shrunk, drawn and saved; of a model, the first node that differs is named.
    """
    if replay and number is not None:
        raise InputError("--replay and --case each choose the case; give only one")
    loaded = load_project(project, target)
    # The registered kernels are opgen's own, which never get a tolerance.
    exact = {"float_tolerance": 0, "integer_tolerance": 0}
    supports = exact if register and loaded.implementation else {}
    choice = Choice(sources, python, executorch, generated, supports)
    library = select(library_under_test(loaded, choice), only)
    if replay or number is not None:
        if not library.functions:
            raise InputError("--replay and --case are for kernels and layers, not for a model")
        library = replace(library, models=())
    if junit:
        _check_report_path(junit, library, replay)
    work: Work
    if replay:
        case = read_case(replay, library)
        library, work = replace(library, functions=(case.function,)), {case.function: case.calls}
    else:
        whole = suites(library, seed, cases)
        work = whole if number is None else {f: [s.case(number)] for f, s in whole.items()}
    if register:
        if not (isinstance(library, ForeignLibrary) and library.implementation.executorch):
            raise InputError("--register goes with --executorch")
        opgen.executorch.register(library.project.path, target=library.project.target.name)

    def runner_for(part: Library) -> Runner:
        with progress("compiling") as advance:
            return choose_runner(part, sanitize, advance, compiler, not no_guard_pages, timeout)

    command = ["opgen", "test", *([str(project)] if project else [])]
    command += ["--target", library.project.target.name] if target else []
    command += _repeated_options(click.get_current_context())
    report = Report(library.project.target.name, seed, command, [])
    if library.functions:
        runner = runner_for(replace(library, models=()))
        with progress("checking") as advance:
            report = run(library, runner, work, seed, command, not replay, advance)
    report = with_models(report, library, runner_for, cases)
    if replay:
        report = replace(report, replayed=replay)
    else:
        report = save_findings(report, library, failures)
    try:
        if as_json:
            print_json(report.json())
        else:
            click.echo(report.text())
    finally:
        if junit:
            write_whole(junit, report.junit())
    if not report.ok:
        raise SystemExit(CHECK_FAILED)


def _check_report_path(path: Path, library: Library, replay: Path | None) -> None:
    check_writable(path)
    refuse_input(path, project_inputs(library.project))
    if replay:
        refuse_input(path, [replay, replay / "case.json"])
    if isinstance(library, ForeignLibrary):
        refuse_input(path, library.implementation.sources)
    if path.is_file() and real_path(path).suffix.lower() in _SOURCE_SUFFIXES:
        raise FileError(path, None, "is a source file, and may be an input; choose another output")


def _repeated_options(context: click.Context) -> Iterator[str]:
    for option in context.command.params:
        if option.name in _REPEATED:
            value = context.params[option.name]
            for item in filter(None, value if isinstance(value, tuple) else [value]):
                yield from [option.opts[0]] if item is True else [option.opts[0], str(item)]
