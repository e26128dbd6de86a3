"""`opgen test`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

import opgen
from opgen.base.errors import FileError, InputError
from opgen.base.files import (
    check_writable,
    is_same_file,
    is_stream,
    real_path,
    refuse_input,
    write_whole,
)
from opgen.cli.case_options import (
    cases_option,
    nodes_option,
    only_option,
    seed_option,
)
from opgen.cli.common import (
    PATH,
    json_option,
    print_json,
    progress,
    project_argument,
    runtime_option,
    target_option,
)
from opgen.cli.inputs import project_inputs
from opgen.cli.process import CHECK_FAILED
from opgen.harness.foreign.implementation import Choice, ForeignLibrary, library_under_test
from opgen.harness.output_folder import output_notes
from opgen.harness.reports.case_file import read_case
from opgen.harness.reports.known import KnownFile
from opgen.harness.reports.report import Report
from opgen.harness.run import Run, Work, blank_report, known_entries, read_known, select, suites
from opgen.harness.runners.choose import choose_runner
from opgen.harness.runners.runner import Runner
from opgen.native.user_build import UserBuild
from opgen.plan.library import Library
from opgen.schema.project import read_project
from opgen.schema.runtimes import Route

# Which headers, modules and data a kernel reads is known only as it is built or run.
_CODE_SUFFIXES = (".c", ".cc", ".cpp", ".h", ".hpp", ".inc", ".py")
_SOURCE_SUFFIXES = (*_CODE_SUFFIXES, ".npz", ".yaml", ".yml")
_LONGEST_TIMEOUT = 86_400
# The options that say what runs, and so belong in the command that repeats a failure.
_REPEATED = (
    *("sources", "python", "executorch", "register", "generated"),
    *("sanitize", "no_guard_pages", "timeout", "compiler", "cflags", "runtime"),
)


@click.command("test")
@project_argument
@target_option
@runtime_option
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
@nodes_option
@click.option("--case", "number", metavar="K", type=click.IntRange(0), help="Run only case K.")
@click.option(
    "--replay",
    "replays",
    metavar="FILE",
    multiple=True,
    type=PATH,
    help="Run only this saved case.",
)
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
@click.option("--known", metavar="FILE", type=PATH, help="Accept the findings that FILE lists.")
@click.option("--update-known", is_flag=True, help="Make that file list what this run finds.")
@click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 1024),
    help="How many processes share the work.  [default: OPGEN_JOBS, or the usable cores]",
)
@click.option(
    "--compiler",
    metavar="CC",
    help="gcc or clang, which stand for the target's, or the path of your firmware's compiler.",
)
@click.option(
    "--cflags",
    metavar="FLAGS",
    multiple=True,
    help="Your build's flags, in quotes. They follow the target's, and so win.",
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=PATH,
    help="Say if this library is not the one tested.  [default: generated, if it is there]",
)
@json_option
def test_command(
    project: Path | None,
    target: str | None,
    runtime: Route | None,
    sources: tuple[Path, ...],
    python: str | None,
    executorch: bool,
    register: bool,
    generated: bool,
    cases: int,
    seed: int,
    only: str | None,
    nodes_only: bool,
    number: int | None,
    replays: tuple[Path, ...],
    sanitize: bool,
    no_guard_pages: bool,
    timeout: float | None,
    failures: Path,
    junit: Path | None,
    known: Path | None,
    update_known: bool,
    jobs: int | None,
    compiler: str | None,
    cflags: tuple[str, ...],
    output: Path | None,
    as_json: bool,
) -> None:
    """Compare a project's compiled C with the reference.

    PROJECT is ./opgen.yaml or ./opgen.yml by default, or else the built-in project. It may also be
    a model. The functions are opgen's own, unless an option or the project's `implementation` names
    others. A failure is shrunk, drawn and saved; of a model, the first node that differs is named.
    Others' kernels are tested on the nodes of the project's models too.
    """
    # The shell's second match of `--replay */case.json` lands in PROJECT.
    is_case = project and (project.name == "case.json" or (project / "case.json").is_file())
    if len(replays) > 1 or (replays and is_case):
        raise InputError("--replay takes one case; run it once for each")
    replay = replays[0] if replays else None
    if replay and number is not None:
        raise InputError("--replay and --case each choose the case; give only one")
    if known and (replay or number is not None):
        raise InputError("--known is for a whole run, and not for --replay or --case")
    if update_known and not known:
        raise InputError("--update-known goes with --known FILE")
    loaded = read_project(project, target, runtime=runtime)
    # The registered kernels are opgen's own, which never get a tolerance.
    exact = {"float_tolerance": 0, "integer_tolerance": 0}
    supports = exact if register and loaded.implementation else {}
    choice = Choice(sources, python, executorch, generated, supports, register)
    build = UserBuild.parse(compiler, cflags)
    planned = library_under_test(loaded, choice, bool(replay))
    library, notes = select(planned, only), output_notes(planned, output)
    if replay or number is not None:
        if not library.functions:
            raise InputError("--replay and --case are for kernels and layers, not for a model")
        library = replace(library, models=())
    if junit:
        _check_output(junit, library, replay, _SOURCE_SUFFIXES)
    if known and update_known:  # Only C and Python could be all comments, and so pass for one.
        _check_output(known, library, replay, _CODE_SUFFIXES)
    if junit and known and (is_same_file(junit, known) or real_path(junit) == real_path(known)):
        raise FileError(junit, None, "is the file of --known; choose another output")
    known_file = read_known(known, library, update_known) if known else None
    work: Work
    if replay:
        case = read_case(replay, library)
        library, work = replace(library, functions=(case.function,)), {case.function: case.calls}
    else:
        whole = suites(library, seed, cases, nodes_only and number is None)
        work = whole if number is None else {f: [s.case(number)] for f, s in whole.items()}
    if register:
        if not (isinstance(library, ForeignLibrary) and library.implementation.executorch):
            raise InputError("--register goes with --executorch")
        opgen.executorch.register(library.project.path, target=library.project.target.name)

    def runner_for(part: Library) -> Runner:
        with progress("compiling") as advance:
            return choose_runner(
                part, sanitize, advance, compiler, not no_guard_pages, timeout, build.flags
            )

    command = ["opgen", "test", *([str(project)] if project else [])]
    command += ["--target", library.project.target.name] if target else []
    command += _repeated_options(click.get_current_context())
    blank = replace(blank_report(library, seed), command=command, replayed=replay, notes=notes)
    if number is not None:
        blank = replace(blank, untested={})
    if known_file:
        blank = replace(blank, known=known_entries(known_file, library, only))

    def keep(report: Report) -> None:
        if junit and not is_stream(junit):
            with suppress(FileError):  # The last write reports it, after the report.
                write_whole(junit, report.junit())

    run = Run(library, work, blank, cases, None if replay else failures, keep, build)
    try:
        report = run.execute(runner_for, jobs, progress("checking"))
    except (KeyboardInterrupt, SystemExit):
        with suppress(OSError, FileError):
            _show(run.report, as_json, junit)
        raise
    try:
        if known_file and update_known and report.checked:
            report = _updated(known_file, report)
    finally:
        _show(report, as_json, junit)
    if not report.ok:
        raise SystemExit(CHECK_FAILED)


def _updated(file: KnownFile, report: Report) -> Report:
    file.update(report.new, report.gone)
    note = f"{file.path}: {len(report.new)} added, {len(report.gone)} removed"
    known = report.known.union(report.new).difference(report.gone)
    return replace(report, known=known, notes=[*report.notes, note])


def _show(report: Report, as_json: bool, junit: Path | None) -> None:
    try:
        if as_json:
            print_json(report.json())
        else:
            click.echo(report.text())
    finally:
        if junit:
            write_whole(junit, report.junit())


def _check_output(
    path: Path, library: Library, replay: Path | None, suffixes: Sequence[str]
) -> None:
    check_writable(path)
    refuse_input(path, project_inputs(library.project))
    if replay:
        refuse_input(path, [replay, replay / "case.json"])
    if isinstance(library, ForeignLibrary):
        refuse_input(path, library.implementation.sources)
    if path.is_file() and real_path(path).suffix.lower() in suffixes:
        raise FileError(path, None, "is a source file, and may be an input; choose another output")


def _repeated_options(context: click.Context) -> Iterator[str]:
    for option in context.command.params:
        if option.name in _REPEATED:
            value = context.params[option.name]
            for item in filter(None, value if isinstance(value, tuple) else [value]):
                yield from [option.opts[0]] if item is True else [option.opts[0], str(item)]
