"""Chooses how a library's cases run."""

from opgen.harness.cffi_runner import CffiRunner
from opgen.harness.driver import SANITIZER_FLAGS, DriverRunner, build_driver
from opgen.harness.runner import Runner
from opgen.plan.library import Library
from opgen.runtime.compiler import Progress, find_compiler
from opgen.runtime.shared_library import load_shared, require_runnable


def choose_runner(
    library: Library, sanitize: bool = False, progress: Progress | None = None
) -> Runner:
    require_runnable(library.project.target)
    if sanitize:
        program = build_driver(library, find_compiler(), SANITIZER_FLAGS, progress)
        return DriverRunner(library, [str(program)])
    return CffiRunner(load_shared(library, progress))
