"""Builds the glue as a plug-in, and loads it into this process's ExecuTorch runtime."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cffi

from opgen.api import load
from opgen.base import host
from opgen.base.errors import OpgenError, ToolError
from opgen.emit.executorch import render_glue
from opgen.emit.render import render_shared
from opgen.executorch import wheel
from opgen.native.binding import Kernels
from opgen.native.cache import cached_build
from opgen.native.compiler import find_compiler, library_flags
from opgen.plan.library import Library, plan_library
from opgen.schema.operators import Variant
from opgen.schema.project import Project
from opgen.schema.project_path import ProjectPath

_NAME = "plugin.so"
_DECLARATIONS = "int plugin_register(void *(*builder)(int)); uint64_t plugin_calls(int number);"

_lock = threading.Lock()
# The registry points into every plug-in for as long as the process lives.
_plugins: dict[Hashable, "Plugin"] = {}


def register(project: ProjectPath = None, *, target: str | None = None) -> "Plugin":
    """Runs the pools of every method that is loaded from now on with opgen's kernels.

    Each kernel is compiled on its first call, and then cached. A `project` adds its layers and
    its packs' operators, which also join `torch.ops.opgen`. `target` is the project's by default,
    and "native" without one. Of calls with different arguments, the latest decides.
    """
    host.refuse_windows("opgen.executorch.register")
    kernels = load(project, target=target)
    key = _identity(kernels.project)
    with _lock:
        # The stock kernels must be registered first: their library aborts on a taken name.
        wheel.import_executorch("executorch.runtime")
        from opgen.torch.library import define_operators

        define_operators(kernels.project)
        if key not in _plugins:
            _plugins[key] = Plugin(kernels)
        _plugins[key]._install()
        return _plugins[key]


class Plugin:
    """What `register` has loaded."""

    def __init__(self, kernels: Kernels) -> None:
        self._kernels = kernels
        self._library = plan_library(_with_every_kernel(kernels.project))
        self._build_lock = threading.Lock()
        self._ffi = cffi.FFI()
        self._ffi.cdef(_DECLARATIONS)
        self._builder = self._ffi.callback("void *(int)", self._build_function)
        path = _build_plugin(self._library)
        try:
            self._symbols: Any = self._ffi.dlopen(str(path), os.RTLD_NOW | os.RTLD_NODELETE)
        except OSError as error:
            cause = f"cannot load {path}; delete it to have it built again: {error}"
            raise ToolError(cause) from None

    def _install(self) -> None:
        if code := self._symbols.plugin_register(self._builder):
            raise ToolError(f"the ExecuTorch runtime refused the kernels, with error {code:#x}")

    def calls(self) -> Counter[str]:
        """How often the runtime has called each kernel and layer, by its C name."""
        functions = enumerate(self._library.functions)
        return +Counter({f.symbol: self._symbols.plugin_calls(number) for number, f in functions})

    def _build_function(self, number: int) -> Any:
        """The runtime calls this, and turns a null address into an error of its own."""
        wanted = self._library.functions[number]
        try:
            with self._build_lock:
                shared, function = self._kernels.compiled(wanted.layer or wanted.variant)
        except OpgenError as error:
            logging.getLogger("opgen").error("%s: %s", wanted.symbol, error)
            return self._ffi.NULL
        return shared.ffi.cast("void *", shared.function(function.part_symbol or function.symbol))


def _identity(project: Project) -> Hashable:
    """It changes with any edit of the project, or of a pack's YAML or templates."""
    file, packs = project.document, (folder.parent for folder in project.catalog.template_dirs[1:])
    parts = ("operators", "reductions", "targets", "templates")
    paths = sorted(path for pack in packs for part in parts for path in (pack / part).rglob("*"))
    contents = tuple(path.read_bytes() for path in paths if path.is_file())
    return project.target.name, file and (file.path.resolve(), repr(file.data)), contents


def _with_every_kernel(project: Project) -> Project:
    """Programs hold indices in an operator's first format, which is ATen's."""
    kernels = [
        Variant(operator, dtype, layout, next(iter(operator.index_formats), None))
        for operator in project.catalog.operators.values()
        if operator.has_kernel and operator.has_executorch_glue
        for dtype in operator.dtypes
        for layout in operator.layouts
    ]
    return replace(project, kernels=tuple(dict.fromkeys([*kernels, *project.kernels])))


def _build_plugin(library: Library) -> Path:
    c, cxx = find_compiler(), find_compiler("CXX", ("c++", "g++", "clang++"))
    files = render_shared(library) | render_glue(library, on_demand=True)
    private = ["-fPIC", "-fvisibility=hidden"]
    c_flags = [*library_flags(library.project), *private]
    cxx_flags = [*wheel.compile_flags(), "-O1", "-fno-exceptions", "-Iinclude", *private]
    link_flags = ["-shared", *wheel.link_flags()]

    def build(folder: Path) -> None:
        objects = c.compile_each([path for path in files if path.endswith(".c")], c_flags, folder)
        cxx.run([*cxx_flags, "executorch/plugin.cpp", *objects, *link_flags, "-o", _NAME], folder)

    version = wheel.import_executorch("executorch.version").__version__
    recipe = [c.identity, cxx.identity, c_flags, cxx_flags, link_flags, version]
    return cached_build(_NAME, files, recipe, build)
