"""Chooses how a library's cases run."""

from opgen import host
from opgen.boards.runner import board_runner
from opgen.boards.toolchain import find_toolchain, refuse_compiler
from opgen.errors import InputError
from opgen.harness.cffi_runner import CffiRunner
from opgen.harness.driver import SANITIZER_FLAGS, DriverRunner, build_driver
from opgen.harness.emulator import emulated_runner, find_emulation
from opgen.harness.runner import Runner
from opgen.plan.library import Library
from opgen.runtime.compiler import Progress, find_compiler
from opgen.runtime.shared_library import load_shared, require_runnable


def choose_runner(
    library: Library,
    sanitize: bool = False,
    progress: Progress | None = None,
    compiler: str | None = None,
) -> Runner:
    target = library.project.target
    if target.board:
        if sanitize:
            raise InputError(f"{target.name} has no sanitizers; use --target portable for those")
        return board_runner(library, find_toolchain(target, compiler), progress=progress)
    if target.emulator and not host.runs(target):
        if sanitize:
            raise InputError(f"{target.name} is emulated here, and so has no sanitizers")
        return emulated_runner(library, find_emulation(target, compiler), progress)
    refuse_compiler(target, compiler)
    require_runnable(library.project.target)
    if sanitize:
        program = build_driver(library, find_compiler(), SANITIZER_FLAGS, progress)
        return DriverRunner(library, [str(program)])
    return CffiRunner(load_shared(library, progress))
