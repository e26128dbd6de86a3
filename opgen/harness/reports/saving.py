"""Saves a finding as a folder: the case to replay, and a C program that needs no opgen."""

import hashlib
import itertools
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from opgen.base import host
from opgen.base.errors import FileError
from opgen.base.files import write_together
from opgen.emit.render import Files, render_library
from opgen.harness.failures.findings import Finding
from opgen.harness.foreign.adapter import adapter_headers
from opgen.harness.foreign.implementation import ForeignLibrary
from opgen.harness.foreign.sources import compile_flags, link_arguments, link_flags
from opgen.harness.reports.c_cases import render_cases
from opgen.harness.reports.case_file import encode_case
from opgen.native.shell import batch_arguments
from opgen.native.user_build import UserBuild
from opgen.plan.function import Function
from opgen.plan.library import Library


def save_finding(finding: Finding, library: Library, parent: Path, build: UserBuild) -> Finding:
    """The folder is named after the case, so that a run never replaces another's findings."""
    case = replace(finding.smallest.case, rule=finding.rule)
    if not case.earlier:  # Alone, a call loses nothing by its repeats.
        case = replace(case, guarded=True)
    digest = hashlib.sha256(encode_case(case, "").encode()).hexdigest()[:8]
    files, arguments = _kernel(library, case.function)
    calls = (
        [replace(call, number=n) for n, call in enumerate(case.calls)] if case.earlier else [case]
    )
    files["main.c"] = render_cases(case.function, calls, stand_alone=True)
    is_native = host.runs(target := library.project.target) and not target.board
    compiler = build.host_compiler().command if build.compiler and is_native else ()
    flags = (*build.flags, "-w") if build.flags else ()
    files |= _build_scripts(compiler, ["-Iinclude", "main.c", *arguments, *flags, "-o"])
    source = f"; from {case.source}" if case.source else ""
    files["case.json"] = encode_case(case, finding.smallest.problem + source)
    contents = {name: text.encode(errors="surrogateescape") for name, text in files.items()}
    folder = _folder_for(contents, parent, f"{case.function.symbol}-{digest}")
    write_together({folder / name: content for name, content in contents.items()})
    return replace(finding, folder=folder)


def note_unfinished(parent: Path, target: str, unfinished: Mapping[str, str]) -> None:
    """Says which functions the folders do not speak for, until a run for `target` has ended."""
    path = parent / f"not-run-{target}.txt"
    with suppress(OSError, FileError):  # The report says it too.
        if unfinished:
            lines = (f"{name}: {text}\n" for name, text in unfinished.items())
            write_together({path: "".join(lines).encode()})
        else:
            path.unlink()


def _folder_for(contents: dict[str, bytes], parent: Path, name: str) -> Path:
    """The first in which no file would change: the user may have edited a saved case."""

    def would_change(path: Path, content: bytes) -> bool:
        try:
            return path.is_file() and path.read_bytes() != content
        except OSError:  # Writing it will report the cause.
            return False

    folders = (parent / (f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))
    return next(f for f in folders if not any(would_change(f / n, c) for n, c in contents.items()))


def _build_scripts(compiler: Sequence[str], arguments: list[str]) -> Files:
    command = f'{shlex.join(compiler) or "${CC:-cc}"} {shlex.join(arguments)} main "$@"'
    scripts = {"build.sh": f'#!/bin/sh\ncd "$(dirname "$0")" && {command}\n'}
    if host.WINDOWS:
        lines = [
            "@echo off",
            "setlocal",
            "chcp 65001 >nul",  # The file is UTF-8.
            'cd /d "%~dp0"',
            "if not defined CC set CC=gcc",
            f"{batch_arguments(compiler) or '%CC%'} {batch_arguments(arguments)} main.exe %*",
        ]
        scripts["build.bat"] = "".join(f"{line}\r\n" for line in lines)
    return scripts


def _kernel(library: Library, function: Function) -> tuple[Files, list[str]]:
    """The files that the program needs, and the arguments that build the kernel into it."""
    if isinstance(library, ForeignLibrary) and (sources := library.implementation.sources):
        linked = [argument for source in sources for argument in link_arguments(source)]
        arguments = [*compile_flags(library), *linked, *link_flags(library)]
        return adapter_headers(library.whole), arguments
    if not (function.layer or function.operator.has_kernel):  # Its user adds an adapter.
        return adapter_headers(Library(library.project, (function,))), ["-lm"]
    # Python and ExecuTorch have no C to link, so their program shows what the right answer is.
    files = render_library(Library(library.project, (function,)))
    files = {name: text for name, text in files.items() if name.endswith((".c", ".h"))}
    return files, [
        "-O2",
        *library.project.target.flags,
        *(n for n in files if n.endswith(".c")),
        "-lm",
    ]
