"""Chooses how a library's cases run."""

import re
from collections.abc import Sequence
from dataclasses import replace

from opgen.base import host
from opgen.base.errors import BuildError, InputError, ToolError
from opgen.boards.toolchain import find_toolchain
from opgen.harness.foreign.implementation import ForeignLibrary
from opgen.harness.foreign.sources import load_foreign
from opgen.harness.runners.board import board_runner
from opgen.harness.runners.driver import SANITIZER_FLAGS, DriverRunner, build_driver
from opgen.harness.runners.emulator import emulated_runner, find_emulation
from opgen.harness.runners.executorch import ExecuTorchRunner
from opgen.harness.runners.python import PythonRunner
from opgen.harness.runners.runner import Runner
from opgen.harness.runners.shared_library import CffiRunner
from opgen.native.compiler import Compiler, Progress
from opgen.native.shared_library import load_shared, require_runnable
from opgen.native.user_build import UserBuild
from opgen.plan.library import Library

_NO_SANITIZERS = re.compile(
    r"asan_interface\.h'?:? (No such file|file not found)|(cannot|could not) (find|open).*asan"
)


def choose_runner(
    library: Library,
    sanitize: bool = False,
    progress: Progress | None = None,
    compiler: str | None = None,
    guard_pages: bool = True,
    timeout_seconds: float | None = None,
    cflags: Sequence[str] = (),
) -> Runner:
    """`compiler` and `cflags` are those of a UserBuild."""
    if cflags and not isinstance(library, ForeignLibrary):
        cflags = ("-std=gnu17", *cflags)  # As in a build that names none. gcc then fuses floats.
    build = UserBuild(compiler, tuple(cflags))
    target = library.project.target
    if isinstance(library, ForeignLibrary) and not library.implementation.sources:
        if sanitize or build:
            option = "--sanitize" if sanitize else "--compiler" if compiler else "--cflags"
            raise InputError(
                f"{option} is for C, and {library.implementation.name} is not compiled"
            )
        if library.implementation.executorch:
            return ExecuTorchRunner(guard_pages, timeout_seconds)
        return PythonRunner(library, timeout_seconds)
    if target.board and sanitize and not build and not isinstance(library, ForeignLibrary):
        # The target's schedules run on this machine, over plain C for its vector instructions.
        plain = {"flags": (f"-D{library.project.prefix.upper()}_PLAIN_VECTORS",)}
        project = replace(library.project, target=target.model_copy(update=plain))
        library = replace(library, project=project)
        return _sanitized_runner(library, build.host_compiler(), progress, timeout_seconds)
    if target.board:
        if sanitize:
            raise InputError(f"{target.name}'s board has no sanitizers")
        runner = board_runner(library, find_toolchain(target, compiler, cflags), progress=progress)
        return replace(runner, timeout_seconds=timeout_seconds)
    if target.emulator and not host.runs(target):
        if sanitize:
            raise InputError(f"{target.name} is emulated here, and so has no sanitizers")
        emulation = find_emulation(target, compiler, cflags)
        emulated = emulated_runner(library, emulation, progress, guard_pages)
        return replace(emulated, timeout_seconds=timeout_seconds)
    require_runnable(target)
    native = build.applied(build.host_compiler(), target.flags)
    if sanitize:
        return _sanitized_runner(library, native, progress, timeout_seconds)
    # Windows has no fork, and on macOS it is not safe. A flag such as -ffast-math could change how
    # this process, which has the reference, computes.
    if library.entries or build or not host.LINUX:
        program = build_driver(library, native, (), progress, guard_pages)
        return DriverRunner(library, [str(program)], timeout_seconds)
    if isinstance(library, ForeignLibrary):
        return CffiRunner(load_foreign(library, progress), guard_pages, timeout_seconds)
    return CffiRunner(load_shared(library, progress), guard_pages, timeout_seconds)


def _sanitized_runner(
    library: Library, compiler: Compiler, progress: Progress | None, timeout_seconds: float | None
) -> Runner:
    try:
        program = build_driver(library, compiler, SANITIZER_FLAGS, progress)
    except BuildError as error:
        if _NO_SANITIZERS.search(str(error)):
            raise ToolError(
                "--sanitize needs the compiler's sanitizer libraries, and this one has none. "
                "MinGW's gcc never has; set CC to a clang that does."
            ) from error
        raise
    return DriverRunner(library, [str(program)], timeout_seconds)
