"""Quantized depthwise convolution, for any rank."""

import math

import numpy as np

from opgen.convolution import check_convolution
from opgen.geometry import Geometry, depthwise_geometry, weight_arguments
from opgen.reference.checks import activation_range, check_tensor, int_within
from opgen.reference.requantize import requantize
from opgen.reference.windows import Array, Block, each_block, planes
from opgen.requantization import BEYOND_SUMS
from opgen.rounding import Rounding
from opgen.status import Status


def quantized_depthwise_conv(
    rank: int,
    self: Array,
    weight: Array,
    bias: Array | None,
    multiplier: Array,
    shift: Array,
    stride: object = 1,
    padding: object = 0,
    dilation: object = 1,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
    activation_min: int | None = None,
    activation_max: int | None = None,
    *,
    rounding: Rounding = "double",
) -> Array:
    check_tensor("self", self, ("int8",))
    check_tensor("weight", weight, ("int8",))
    window = weight_arguments(self.shape, rank, weight.shape)
    geometry = depthwise_geometry(
        self.shape, rank, stride=stride, padding=padding, dilation=dilation, **window
    )
    bias = np.zeros(geometry.output_channels, np.int32) if bias is None else bias
    for name, array in (("bias", bias), ("multiplier", multiplier), ("shift", shift)):
        check_tensor(name, array, ("int32",), geometry.shape("single"))
    input_zero = int_within("input_zero_point", input_zero_point, -128, 127, Status.BAD_ZERO_POINT)
    output_zero = int_within(
        "output_zero_point", output_zero_point, -128, 127, Status.BAD_ZERO_POINT
    )
    low, high = activation_range(self, activation_min, activation_max)
    check_convolution(input_zero, weight, bias, multiplier, shift, BEYOND_SUMS)

    sums = _window_sums(self.astype(np.int64) - input_zero, weight, geometry) + bias[:, None]
    scaled = requantize(sums, multiplier[:, None], shift[:, None], rounding) + output_zero
    return scaled.clip(low, high).astype(np.int8).reshape(geometry.shape("pooled"))


def _window_sums(values: Array, weight: Array, geometry: Geometry) -> Array:
    """By image, output channel and output."""
    rows, copies = planes(values, geometry, "full"), geometry.depth_multiplier
    weights = weight.reshape(-1, geometry.channels, copies)
    channels = np.arange(len(rows)) % geometry.channels
    outputs = math.prod(geometry.sizes("pooled"))
    sums = np.zeros((len(rows), copies, outputs), np.int64)
    for block in each_block(geometry):
        taken = rows[block.planes][:, block.positions] * (block.positions >= 0)
        places = _tap_numbers(geometry, block), channels[block.planes, None, None]
        for copy in range(copies):
            sums[block.planes, copy, block.outputs] += (taken * weights[*places, copy]).sum(-1)
    return sums.reshape(geometry.batch, geometry.output_channels, outputs)


def _tap_numbers(geometry: Geometry, block: Block) -> Array:
    """For each position, its row-major place in its window, counting the taps in the padding."""
    outputs = np.arange(block.outputs.start, block.outputs.stop)
    windows = np.unravel_index(outputs, geometry.sizes("pooled"))
    numbers, rest, pitch = np.zeros_like(block.positions), block.positions, 1
    for axis, window in zip(geometry.axes[::-1], windows[::-1], strict=True):
        rest, coordinate = np.divmod(rest, axis.size)
        start = window[:, None] * axis.stride - axis.before
        numbers += (coordinate - start) // axis.dilation * pitch
        pitch *= axis.kernel
    return np.where(block.positions >= 0, numbers, 0)
