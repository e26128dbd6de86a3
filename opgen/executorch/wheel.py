"""The installed executorch package, and how C++ builds against it."""

import importlib
from pathlib import Path
from types import ModuleType

from opgen.base.errors import ToolError
from opgen.base.extras import needs_extra

_LIBRARIES = ("executorch", "executorch_threadpool")


def import_executorch(module: str) -> ModuleType:
    with needs_extra("executorch", "opgen.executorch"):
        return importlib.import_module(module)


def wheel_folder() -> Path:
    for folder in map(Path, import_executorch("executorch").__path__):
        if all(any(folder.glob(f"lib/lib{name}.*")) for name in _LIBRARIES):
            return folder
    raise ToolError(
        "the installed executorch has no shared runtime to build against. "
        "Install one that has: pip install --upgrade executorch"
    )


def header_flags() -> list[str]:
    include = wheel_folder() / "include"
    c10 = include / "executorch/runtime/core/portable_type/c10"
    folders = ["-isystem", str(include), "-isystem", str(c10)]
    return ["-std=c++17", "-DC10_USING_CUSTOM_GENERATED_MACROS", *folders]


def compile_flags() -> list[str]:
    """With the features that the wheel's own runtime has."""
    return [*header_flags(), "-DET_EVENT_TRACER_ENABLED", "-DET_USE_THREADPOOL"]


def link_flags() -> list[str]:
    folder = str(wheel_folder() / "lib")
    run_path = ["-Xlinker", "-rpath", "-Xlinker", folder]
    return [f"-L{folder}", *run_path, *(f"-l{name}" for name in _LIBRARIES)]
