"""`opgen.generate` and `opgen.load`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from opgen.emit import output
from opgen.emit.builds import render_build_files
from opgen.emit.executorch import render_glue
from opgen.emit.render import render_library
from opgen.emit.runtimes import render_runtime_glue
from opgen.emit.self_test import render_self_test
from opgen.models.compiling import load_project
from opgen.plan.library import Library, plan_library
from opgen.plan.runtimes import Serving
from opgen.schema.catalog import NATIVE, builtin_catalog
from opgen.schema.project import Project
from opgen.schema.project_path import ProjectPath

if TYPE_CHECKING:
    from opgen.native.binding import Kernels


def generate(
    project: ProjectPath = None,
    output_dir: str | os.PathLike[str] = "generated",
    *,
    target: str | None = None,
    check: bool = False,
    force: bool = False,
) -> output.Changes:
    """Writes the project's C library to `output_dir`, and returns what changed.

    Without `project` it takes ./opgen.yaml or ./opgen.yml, or else the built-in project. With
    `check` it writes nothing, and the result's `stale` tells whether the folder is out of date.
    Only with `force` does it replace an edited file, or another project's library.
    """
    return write_library(plan_library(load_project(project, target)), output_dir, check, force)


def write_library(
    library: Library, output_dir: str | os.PathLike[str], check: bool, force: bool
) -> output.Changes:
    serving = Serving(library.project, library.functions)
    serving.check()
    files = render_library(library) | render_runtime_glue(serving)
    if library.project.self_test:
        files |= render_self_test(library)
    files |= render_build_files(library, files, serving.link_options)
    if library.project.executorch:
        files |= render_glue(library)
    if check:
        return output.compare(files, Path(output_dir))
    return output.write(files, Path(output_dir), library.project.path, force)


def load(project: ProjectPath = None, *, target: str | None = None) -> "Kernels":
    """Every operator as a function on NumPy arrays, compiled on first use and then cached.

    A `project` adds its layers, its models and its packs' operators. `target` is the project's
    by default, and "native" without one.
    """
    # Generation needs neither cffi nor a compiler.
    from opgen.native.binding import Kernels
    from opgen.native.shared_library import require_runnable

    if project is None:
        catalog = builtin_catalog()
        loaded = Project(catalog, catalog.target(target or NATIVE))
    else:
        loaded = load_project(project, target, may_be_empty=True)
    require_runnable(loaded.target)
    return Kernels(loaded)
