"""The files that make a library's functions the kernels of an ExecuTorch runtime."""

from opgen.emit.render import Files, render
from opgen.plan.executorch import Glue, plan_kernel_lists
from opgen.plan.library import Library
from opgen.plan.nodes import TERMS
from opgen.schema.executorch import executorch_facts, further_ints

_GENERAL = ("call.h", "call.cpp", "operators.cpp")


def render_glue(library: Library, on_demand: bool = False) -> Files:
    """With `on_demand` it is a plug-in, which asks its host for each function when first called."""
    project, glue = library.project, Glue(library, on_demand)
    if not on_demand:
        glue.check()
    services, overloads, calls = glue.services, glue.overloads, glue.backend_calls
    parts = ("executorch.h", *_GENERAL * bool(services), "registry.cpp")
    names = {f"{project.prefix}_{name}": name for name in parts}
    context = {
        "library": library,
        "sources": [path for path in names if path.endswith(".cpp")],
        "services": services,
        "overloads": overloads,
        "backend_calls": calls,
        "names": {each.name for each in overloads} | {each.name for each in calls},
        "has_convolutions": glue.has_convolutions,
        "layer_sizes": {call.name: sizes for call in calls if (sizes := glue.layer_sizes(call))},
        "terms": TERMS,
        "scalar_types": executorch_facts().scalar_types,
        "splits": any(function.part_symbol for function in library.functions),
        "means": [service.operator for service in services if service.overloads[-1].is_mean],
        "further_ints": further_ints,
        # A plug-in's runtime is the wheel's, which has no CMSIS-NN.
        "replace_cmsis_nn": [o for o in overloads if o.rounds_as_cmsis_nn and not on_demand],
        "rounding_calls": [call for call in calls if call.op.scaling in ("by_channel", "sum")],
        "signs_of_cmsis_nn": executorch_facts().signs_of_cmsis_nn,
        "on_demand": on_demand,
    }
    entry = "plugin.cpp" if on_demand else "CMakeLists.txt"
    names[entry] = entry
    files = {path: render(project, f"executorch/{names[path]}.j2", **context) for path in names}
    if services and not on_demand:
        for path, listed in plan_kernel_lists(overloads).items():
            files[path] = render(project, "executorch/kernels.yaml.j2", listed=listed)
    return {f"executorch/{path}": text for path, text in files.items()}
