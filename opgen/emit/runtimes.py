"""The files that put a library's functions to work in TFLite Micro, or in CMSIS-NN's place."""

import re

from opgen.emit.render import Files, render
from opgen.plan.nodes import TERMS
from opgen.plan.runtimes import Serving
from opgen.schema.runtimes import NODE_DTYPES, NODE_FACTS


def render_runtime_glue(serving: Serving) -> Files:
    project = serving.project
    if not (project.runtimes or serving.served_ops):
        return {}
    context = {"serving": serving, "facts": NODE_FACTS, "node_dtypes": NODE_DTYPES}
    context |= {"terms": TERMS, "serves_calls": project.cmsis_nn or project.executorch}
    context["words"] = re.compile(r"\w+").findall
    files = {}
    for name in ["nodes", "tflite_micro"] if project.tflite_micro else ["nodes"]:
        header = render(project, f"runtimes/{name}.h.j2", **context)
        files[f"include/{project.prefix}_{name}.h"] = header
    for name in ["nodes", *project.runtimes]:
        source = render(project, f"runtimes/{name}.c.j2", **context)
        files[f"src/{project.prefix}_{name}.c"] = source
    return files
