"""Fits a model's layers to the runtime that they are for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from opgen.models.kinds import Kind
from opgen.models.survey import Candidate
from opgen.plan.function import plan_function
from opgen.plan.nodes import layer_ops, possible_ops
from opgen.plan.runtimes import Serving, reaches
from opgen.plan.served import Prices
from opgen.schema.layer import Layer
from opgen.schema.project import Project
from opgen.schema.runtimes import NODE_FACTS

_CALLERS_KEYS = ("input_zero_point", "output_zero_point", "activation")


def on_the_models_arrays(project: Project, node: Candidate) -> Candidate:
    """A convolution or linear node as an open layer. Any other stays as it is."""
    if (weight := node.constants.get("weight")) is None:
        return node
    op, shape = node.op, weight.shape
    if node.place.tflite_op == "CONV_2D" and node.place.kind is Kind.DEPTHWISE:
        op, shape = "quantized_conv2d", (shape[-1], *shape[:-1], 1)
    operator = project.catalog.operators[op]
    told = operator.told_by({"self": tuple(size or 1 for size in node.shape), "weight": shape})
    told["per_tensor"] = node.has_one_scale
    keys = {key: value for key, value in node.keys.items() if key not in _CALLERS_KEYS}
    keys |= {key: np.array(value).tolist() for key, value in told.items() if value}
    return replace(node, op=op, keys=keys, constants={}, remarks=())


def gains_nothing(project: Project, layer: Layer) -> bool:
    """Of an open layer in a runtime. With `strict` the stock kernel is no choice."""
    if not (project.routes and layer.is_open) or project.strict:
        return False
    prices = Prices(project)
    return not prices.gains(layer, prices.options([layer])[0][-1])


def with_fallback(project: Project) -> Project:
    """Adds the kernel of each served layer that holds constants, for a retrained model."""
    functions = (plan_function(project, x.variant, x) for x in project.layers if x.constants)
    served = Serving(project, () if project.strict else (*functions,)).layers
    kernels = (function.variant for function, node in served if node.op.takes_kernels)
    return replace(project, kernels=(*dict.fromkeys([*project.kernels, *kernels]),))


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


def where_no_gain(project: Project) -> Iterator[str]:
    """No target tells the ESP32s apart, and the default one is for no core in particular."""
    if project.tflite_micro and project.target.name in NODE_FACTS.esp32_targets:
        yield "opgen is no gain on an ESP32-S3 or P4, where it displaces esp-nn's vector kernels"
    if project.runtimes and project.target.name == "portable":
        yield "on a Cortex-M, make its core the target: portable C can be slower than CMSIS-NN"
