"""A convolution's or a linear layer's constants, in one form for all of them."""

import math
from dataclasses import replace

import numpy as np

from opgen.graph.graph import Node
from opgen.graph.operators import Operators
from opgen.quantization.weighted_sums import WeightedSums


def is_weighted(node: Node) -> bool:
    return "weight" in node.constants


def sums_of(node: Node, operators: Operators) -> WeightedSums:
    """The weight is [taps, the input channels of a group, output channels]."""
    layer = operators.layer(node)
    weight = layer.constants["weight"]
    weight = weight if _is_depthwise(node) else np.moveaxis(weight, 0, -1)
    taps = math.prod(layer.geometry.sizes("window"))
    constants = {**layer.constants, "weight": weight.reshape(taps, -1, weight.shape[-1])}
    return WeightedSums.of(constants, layer.scalars, operators.rounding)


def with_sums(node: Node, sums: WeightedSums) -> Node:
    """The inverse of `sums_of`. The numbers of channels may have changed."""
    stored, scales = node.constants["weight"].shape, sums.requantization
    if _is_depthwise(node):
        weight = sums.weight.reshape(*stored[:-1], -1)
    else:
        weight = np.moveaxis(sums.weight, -1, 0).reshape(len(sums.bias), *stored[1:-1], -1)
    words = {"bias": sums.bias, "multiplier": scales.multiplier, "shift": scales.shift}
    constants = {name: array.astype(np.int32) for name, array in words.items()}
    keys = {"output_zero_point": scales.zero_point, "activation": [scales.low, scales.high]}
    constants["weight"] = np.ascontiguousarray(weight, np.int8)
    return replace(node, keys={**node.keys, **keys}, constants=constants)


def _is_depthwise(node: Node) -> bool:
    return node.op.startswith("quantized_depthwise")
