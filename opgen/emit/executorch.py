"""The files that make a library's functions the kernels of an ExecuTorch runtime."""

from opgen.emit.render import Files, render
from opgen.plan.executorch import check_served, plan_kernel_lists, plan_overloads, plan_services
from opgen.plan.library import Library
from opgen.schema.executorch import executorch_facts, further_ints

_SOURCES = ("executorch.h", "call.h", "call.cpp", "operators.cpp", "registry.cpp")


def render_glue(library: Library, on_demand: bool = False) -> Files:
    """With `on_demand` it is a plug-in, which asks its host for each function when first called."""
    project = library.project
    if not on_demand:
        check_served(library)
    services = plan_services(library)
    overloads = list(plan_overloads(services).values())
    context = {
        "library": library,
        "services": services,
        "overloads": overloads,
        "scalar_types": executorch_facts().scalar_types,
        "splits": any(function.part_symbol for function in library.functions),
        "means": [service.operator for service in services if service.mean],
        "further_ints": further_ints,
        # A plug-in's runtime is the wheel's, which has no CMSIS-NN.
        "replace_cmsis_nn": [o for o in overloads if o.rounds_as_cmsis_nn and not on_demand],
        "signs_of_cmsis_nn": executorch_facts().signs_of_cmsis_nn,
        "on_demand": on_demand,
    }
    names = {f"{project.prefix}_{name}": name for name in _SOURCES}
    entry = "plugin.cpp" if on_demand else "CMakeLists.txt"
    names[entry] = entry
    files = {path: render(project, f"executorch/{names[path]}.j2", **context) for path in names}
    if not on_demand:
        for path, listed in plan_kernel_lists(overloads).items():
            files[path] = render(project, "executorch/kernels.yaml.j2", listed=listed)
    return {f"executorch/{path}": text for path, text in files.items()}
