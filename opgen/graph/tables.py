"""Elementwise nodes that one byte decides, as tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opgen.graph.graph import Array, Node, Tensor
from opgen.graph.operators import Operators

INT8 = np.arange(-128, 128)[:, None]
# A longer last axis is not told apart, which bounds the size of tables and ranges.
MOST_CHANNELS = 4096
# With either input fixed, their result only rises or only falls with the other.
MONOTONIC_PAIRS = {"quantized_add", "quantized_sub", "quantized_mul", "maximum", "minimum"}
ELEMENTWISE = MONOTONIC_PAIRS | {
    *("quantized_prelu", "quantized_relu", "quantized_sigmoid", "quantized_tanh"),
    *("quantized_hardswish", "requantize", "look_up"),
}


def is_all_int8(node: Node) -> bool:
    return all(tensor.dtype == "int8" for tensor in (*node.inputs, node.output))


def shapes_of(node: Node) -> list[tuple[int, ...]]:
    """The shapes in which a layer without windows sees its inputs."""
    return [(*shape,) for shape in (node.keys["shape"], *node.keys.get("shapes", {}).values())]


def with_inputs(node: Node, inputs: Sequence[Tensor], shapes: Sequence[tuple[int, ...]]) -> Node:
    keys = {**node.keys, "shape": shapes[0]}
    if shapes[1:]:
        keys["shapes"] = dict(zip(node.keys["shapes"], shapes[1:], strict=True))
    return replace(node, inputs=(*inputs,), keys=keys)


def table_of(node: Node, operators: Operators) -> tuple[Tensor, Array] | None:
    """Its one varying input, and its results as [each of INT8, 1 or channels]."""
    varying = {tensor for tensor in node.inputs if tensor.values is None}
    if node.op not in ELEMENTWISE or len(varying) != 1 or not is_all_int8(node):
        return None
    (source,), seen = varying, list(zip(node.inputs, shapes_of(node), strict=True))
    _, *others = {shape for tensor, shape in seen if tensor is source}
    if source.count != node.output.count or others:
        return None
    width = max((tensor.count for tensor in node.inputs if tensor is not source), default=1)
    lasts = {shape[-1:] for shape in (*shapes_of(node), source.shape, node.output.shape)}
    if width > MOST_CHANNELS or (width > 1 and lasts != {(width,)}):
        return None
    grid = INT8.astype(np.int8).repeat(width)
    arrays = [grid if t.values is None else t.values.ravel() for t in node.inputs]
    shapes = [(256, width) if t is source else (t.count,) for t in node.inputs]
    inputs = [Tensor(t.dtype, shape) for t, shape in zip(node.inputs, shapes, strict=True)]
    probe = replace(
        with_inputs(node, inputs, shapes), output=Tensor(node.output.dtype, (256, width))
    )
    return source, operators.output(probe, arrays).astype(np.int64)
