"""A generated library, compiled and loaded into this process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cffi

from opgen.base import host
from opgen.base.errors import ToolError
from opgen.emit.render import Files, render, render_declarations, render_library
from opgen.native.blame import blaming_packs
from opgen.native.cache import cached_build
from opgen.native.compiler import Progress, find_compiler, library_flags
from opgen.plan.library import Library
from opgen.schema.project import Project
from opgen.schema.targets import Target

_NAME = "kernels.dll" if host.WINDOWS else "kernels.so"


@dataclass(frozen=True)
class SharedLibrary:
    path: Path
    ffi: cffi.FFI
    symbols: Any

    def function(self, symbol: str) -> Any:
        return getattr(self.symbols, symbol)


def require_runnable(target: Target) -> None:
    if obstacle := host.obstacle(target):
        emulated = target.emulator or target.board
        hint = "; `opgen test` can check it under an emulator" if emulated else ""
        raise ToolError(f"target {target.name} cannot run here: {obstacle}{hint}")


def build_shared(
    project: Project, files: Files, progress: Progress | None = None, exports: Sequence[str] = ()
) -> Path:
    """Microsoft's linker exports only `exports`. The others export every function."""
    compiler, flags = find_compiler(), library_flags(project)
    if host.WINDOWS:
        files = {**files, "src/exports.c": render(project, "driver/exports.c.j2", names=exports)}
    else:
        flags.append("-fPIC")

    def build(folder: Path) -> None:
        sources = [path for path in files if path.startswith("src/") and path.endswith(".c")]
        objects = compiler.compile_each(sources, flags, folder, progress)
        compiler.run(["-shared", *objects, "-lm", "-o", _NAME], folder)

    return cached_build(_NAME, files, [compiler.identity, flags], build)


def load_shared(library: Library, progress: Progress | None = None) -> SharedLibrary:
    require_runnable(library.project.target)
    files = render_library(library)
    with blaming_packs(library):
        path = build_shared(library.project, files, progress, library.exports)
    return open_shared(path, render_declarations(library))


def open_shared(path: Path, declarations: str) -> SharedLibrary:
    ffi = cffi.FFI()
    ffi.cdef(declarations)
    try:
        return SharedLibrary(path, ffi, ffi.dlopen(str(path)))
    except OSError as error:
        raise ToolError(f"cannot load {path}: {error}") from None
