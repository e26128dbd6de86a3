"""Runs cases as another CPU's Linux program, as the target's `emulator` says."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from opgen.base import host
from opgen.base.errors import InputError, ToolError
from opgen.harness.runners.driver import DriverRunner, build_driver
from opgen.native.cache import scratch_folder
from opgen.native.compiler import Compiler, Progress, find_program
from opgen.native.user_build import UserBuild
from opgen.plan.library import Library
from opgen.schema.targets import Target

_EMPTY_PROGRAM = "#include <stdlib.h>\nint main(void) { return EXIT_SUCCESS; }\n"


@dataclass(frozen=True)
class Emulation:
    """`command`, with a program's path added, runs what `compiler` builds."""

    compiler: Compiler
    command: tuple[str, ...]


def find_emulation(
    target: Target, compiler: str | None = None, flags: Sequence[str] = ()
) -> Emulation:
    build = UserBuild(compiler, tuple(flags))
    emulator = target.emulator
    if emulator is None:
        raise InputError(f"target {target.name} has no emulator")
    if not host.LINUX:
        raise ToolError(f"{target.name} is emulated as a Linux program, so it needs a Linux host")
    cross = emulator.compilers.get(build.family() or next(iter(emulator.compilers)))
    if cross is None:
        raise InputError(f"{target.name} builds with {' or '.join(emulator.compilers)} only")
    name, *options = emulator.command
    command = (find_program(emulator.package, name), *options)
    packages = " ".join(cross.packages)
    chosen = Compiler(
        (*(build.command() or [find_program(packages, *cross.programs)]), *cross.flags)
    )
    if problem := _link_problem(chosen, target.flags):
        raise ToolError(
            f"{chosen.command[0]} cannot build a program for {target.name} "
            f"(Debian: `apt install {packages}`): {problem}"
        )
    return Emulation(build.applied(chosen, target.flags), command)


def emulation_obstacle(target: Target) -> str | None:
    """What this machine lacks to emulate `target`, if anything."""
    try:
        find_emulation(target)
    except ToolError as error:
        return str(error)
    return None


def emulated_runner(
    library: Library,
    emulation: Emulation,
    progress: Progress | None = None,
    guard_pages: bool = True,
) -> DriverRunner:
    program = build_driver(library, emulation.compiler, (), progress, guard_pages)
    return DriverRunner(library, [*emulation.command, str(program)])


@cache
def _link_problem(compiler: Compiler, flags: tuple[str, ...]) -> str | None:
    """A cross compiler installs without a linker or a C library."""
    with scratch_folder() as folder:
        done = subprocess.run(
            [*compiler.command, *flags, "-xc", "-"],
            cwd=folder,
            input=_EMPTY_PROGRAM,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode == 0:
        return None
    return done.stderr.strip().partition("\n")[0] or f"exit status {done.returncode}"
