"""The files that make a library's functions the kernels of an ExecuTorch runtime."""

from opgen.emit.render import Files, render
from opgen.plan.executorch import plan_services
from opgen.plan.library import Library
from opgen.schema.executorch import executorch_facts

_SOURCES = ("executorch.h", "call.h", "call.cpp", "operators.cpp", "registry.cpp")
_BUILD_FILES = ("CMakeLists.txt", "functions.yaml", "custom_ops.yaml")


def render_glue(library: Library, on_demand: bool = False) -> Files:
    """With `on_demand` it is a plug-in, which asks its host for each function when first called."""
    project = library.project
    services = plan_services(library)
    context = {
        "library": library,
        "services": services,
        "overloads": [overload for service in services for overload in service.overloads],
        "scalar_types": executorch_facts().scalar_types,
        "splits": any(function.part_symbol for function in library.functions),
        "on_demand": on_demand,
    }
    names = {name: f"{project.prefix}_{name}" for name in _SOURCES}
    names |= {name: name for name in (["plugin.cpp"] if on_demand else _BUILD_FILES)}
    return {
        f"executorch/{path}": render(project, f"executorch/{name}.j2", **context)
        for name, path in names.items()
    }
