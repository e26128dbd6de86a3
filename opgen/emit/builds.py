"""The files that let a build system compile a library."""

from collections.abc import Collection, Sequence

from opgen.emit.render import Files, render
from opgen.plan.library import Library
from opgen.schema.project_file import BuildSystem

# Each file's path, and its template in builds/.
_ALWAYS = {"CMakeLists.txt": "CMakeLists.txt", "{prefix}.mk": "fragment.mk"}
_ON_REQUEST: dict[BuildSystem, dict[str, str]] = {
    "arduino": {"library.properties": "library.properties"},
    "esp-idf": {},  # It reads CMakeLists.txt.
    "platformio": {"library.json": "library.json"},
    "zephyr": {name: name for name in ("zephyr/module.yml", "zephyr/CMakeLists.txt")},
}


def render_build_files(
    library: Library, c_files: Collection[str], link_options: Sequence[str] = ()
) -> Files:
    project = library.project
    context = {
        "sources": sorted(path for path in c_files if path.endswith(".c")),
        "headers": sorted(path for path in c_files if path.endswith(".h")),
        "link_options": link_options,
        "uses_math_library": library.uses_math_library,
    }
    wanted = [_ALWAYS, *(_ON_REQUEST[name] for name in sorted(project.build_systems))]
    built = {
        path.format(prefix=project.prefix): render(project, f"builds/{template}.j2", **context)
        for files in wanted
        for path, template in files.items()
    }
    if "arduino" in project.build_systems:
        for name in (p.removeprefix("include/") for p in c_files if p.startswith("include/")):
            built[f"src/{name}"] = render(project, "builds/arduino.h.j2", header=name)
    return built
