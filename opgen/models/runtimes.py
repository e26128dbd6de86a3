"""What an import says of its layers' use in TFLite Micro, and in CMSIS-NN's place."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from opgen.models.survey import Candidate
from opgen.plan.function import plan_function
from opgen.plan.nodes import layer_ops, possible_ops
from opgen.plan.runtimes import Serving, reaches
from opgen.schema.layer import Layer
from opgen.schema.project import Project
from opgen.schema.runtimes import NODE_FACTS


def with_serving(project: Project, node: Candidate, layer: Layer) -> tuple[Candidate, Layer]:
    """Adds `node_op` where the layer's other keys do not settle it, and warns of an idle layer."""
    known = [op for op in possible_ops(layer) if op.name == node.place.tflite_op]
    if known and known != layer_ops(layer):
        node, layer = node.with_keys(node_op=known[0].name), replace(layer, node_op=known[0].name)
    dtype, runtimes = layer.variant.dtype, project.runtimes
    if runtimes and not any(reaches(r, op, dtype) for r in runtimes for op in layer_ops(layer)):
        node = node.with_warning(
            f"With {' or '.join(runtimes)} this node does not come to opgen, so it keeps its "
            "stock kernel. Only your own code can call the layer."
        )
    return node, layer


def idle_runtimes(
    project: Project, layers: Sequence[Layer], kernels: Collection[object]
) -> list[str]:
    """Where there are kernels, `opgen generate` has the last word."""
    functions = tuple(plan_function(project, layer.variant, layer) for layer in layers)
    return [] if kernels else [*Serving(project, functions).idle_runtimes]


def where_no_gain(project: Project) -> str | None:
    """No target tells the ESP32s apart."""
    if not project.tflite_micro or project.target.name not in NODE_FACTS.esp32_targets:
        return None
    return "opgen is no gain on an ESP32-S3 or P4, where it displaces esp-nn's vector kernels"
