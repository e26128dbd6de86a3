"""The least and greatest value of each channel of each tensor, over every input of the model."""

import itertools
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from opgen.graph.graph import Array, Graph, Node, Tensor
from opgen.graph.operators import Operators
from opgen.graph.tables import INT8, MONOTONIC_PAIRS, MOST_CHANNELS, is_all_int8, table_of
from opgen.graph.weighted import is_weighted, sums_of
from opgen.quantization.weighted_sums import WeightedSums
from opgen.shapes.geometry import Geometry

POOLS = {
    f"{name}{rank}d"
    for name in ("max_pool", "quantized_max_pool", "quantized_avg_pool", "quantized_mean")
    for rank in (1, 2, 3)
}
# No result of these falls as an input rises.
_RISING = POOLS | {"view", "pad", "concatenate", "strided_slice", "transpose", "resize_nearest"}

# A node that reads more elements than this is not run to find its ranges.
_MOST_READS = 2**20


@dataclass(frozen=True, eq=False)
class Ranges:
    """Element i of a tensor is in channel i % `channels`. They say nothing of a type but int8."""

    low: Array
    high: Array

    @property
    def channels(self) -> int:
        return len(self.low)

    def ends(self, count: int) -> tuple[Array, Array]:
        """Of the first `count` elements."""
        return np.tile(self.low, count // self.channels), np.tile(self.high, count // self.channels)


def find_ranges(
    graph: Graph, operators: Operators
) -> tuple[dict[Tensor, Ranges], dict[Node, WeightedSums]]:
    """Also the weighted layers' constants, with a weight of 0 wherever that changes no output."""
    ranges = {t: _any(t) for t in graph.uses if t not in graph.writers}
    layers = {}
    for node in graph.nodes:
        inputs, output = [ranges[tensor] for tensor in node.inputs], node.output
        if is_weighted(node) and fits(node, geometry := operators.layer(node).geometry, inputs[0]):
            layers[node], found = _weighted(sums_of(node, operators), geometry, inputs[0])
        elif keeps_channels(node, inputs[0]):
            found = inputs[0]
        elif not is_all_int8(node):
            found = _any(output)
        elif table := table_of(node, operators):
            found = _looked_up(table[1], ranges[table[0]], output)
        else:
            found = _at_corners(node, inputs, operators)
        ranges[output] = found
    return ranges, layers


def fits(node: Node, geometry: Geometry, source: Ranges) -> bool:
    """Whether a layer with windows sees the channels of its tensors as channels."""
    return (
        node.keys.get("layout") == "channels_last"
        and geometry.channels % source.channels == 0
        and node.output.shape[-1:] == (geometry.output_channels,)
    )


def keeps_channels(node: Node, source: Ranges) -> bool:
    """Whether it is a view of whole pixels. Several may lie in its last axis."""
    sizes = (node.start, *node.output.shape[-1:]) if node.is_view else ()
    return len(sizes) == 2 and source.channels > 1 and not any(n % source.channels for n in sizes)


def is_padded(geometry: Geometry) -> Array:
    """For each tap, whether it lies in the padding in some window."""
    axes = []
    for axis in geometry.axes:
        first = np.arange(axis.kernel) * axis.dilation - axis.before
        axes.append((first < 0) | (first + (axis.pooled - 1) * axis.stride >= axis.size))
    return np.ravel(reduce(np.logical_or.outer, axes, np.array(False)))


def sources_of(geometry: Geometry) -> Array:
    """[a group's input channels, output channels]: the input channel that each weight meets."""
    groups = np.arange(geometry.output_channels) // geometry.depth_multiplier
    return np.arange(geometry.group_channels)[:, None] + groups * geometry.group_channels


def _weighted(
    sums: WeightedSums, geometry: Geometry, source: Ranges
) -> tuple[WeightedSums, Ranges]:
    at, padded = sources_of(geometry), is_padded(geometry)[:, None, None]
    low, high = (end[at] - sums.input_zero_point for end in source.ends(geometry.channels))
    # A tap in the padding adds 0, so there only a constant at the zero point stays constant.
    low, high = np.where(padded, low.clip(max=0), low), np.where(padded, high.clip(min=0), high)
    ends = sums.weight * low, sums.weight * high
    least, greatest = (
        sums.requantization.outputs(sums.bias + pick(*ends).sum((0, 1)))
        for pick in (np.minimum, np.maximum)
    )
    is_fixed = low == high
    bias = sums.bias + (ends[0] * is_fixed).sum((0, 1))
    folded = replace(sums, weight=sums.weight * ~is_fixed, bias=bias)
    return folded.with_fixed_outputs(least == greatest, least), Ranges(least, greatest)


def _looked_up(table: Array, source: Ranges, output: Tensor) -> Ranges:
    if output.shape[-1:] != (source.channels,) or source.channels > MOST_CHANNELS:
        return _any(output)
    occurs = (source.low <= INT8) & (source.high >= INT8)
    return Ranges(np.where(occurs, table, 127).min(0), np.where(occurs, table, -128).max(0))


def _at_corners(node: Node, inputs: list[Ranges], operators: Operators) -> Ranges:
    """A monotonic operator has its extremes where each input has one of its own."""
    is_pair = node.op in MONOTONIC_PAIRS
    reads = max(tensor.count for tensor in (*node.inputs, node.output))
    reads = operators.layer(node).geometry.reads if node.op in POOLS else reads
    if not (is_pair or node.op in _RISING) or reads > _MOST_READS:
        return _any(node.output)
    if all((each.high - each.low == 255).all() for each in inputs):
        return _any(node.output)
    ends = [
        [end.astype(np.int8) for end in each.ends(tensor.count)]
        for each, tensor in zip(inputs, node.inputs, strict=True)
    ]
    corners = itertools.product(*ends) if is_pair else zip(*ends, strict=True)
    results = np.array([operators.output(node, corner) for corner in corners])
    return _of_values(results, node.output)


def _any(tensor: Tensor) -> Ranges:
    if tensor.values is not None and tensor.dtype == "int8":
        return _of_values(tensor.values, tensor)
    return Ranges(np.full(_channels(tensor), -128), np.full(_channels(tensor), 127))


def _of_values(values: Array, tensor: Tensor) -> Ranges:
    pixels = values.reshape(-1, _channels(tensor))
    return Ranges(pixels.min(0).astype(np.int64), pixels.max(0).astype(np.int64))


def _channels(tensor: Tensor) -> int:
    return tensor.shape[-1] if tensor.shape and tensor.shape[-1] <= MOST_CHANNELS else 1
