"""Quantized convolutions, depthwise or across channels, and linear layers."""

import itertools
import math
from typing import Any

import numpy as np

from opgen.base.status import Status
from opgen.quantization.requantization import BEYOND_SUMS
from opgen.quantization.rounding import Rounding
from opgen.quantization.weighted_sums import check_convolution
from opgen.reference.checks import activation_range, check_tensor, int_within
from opgen.reference.requantize import requantize
from opgen.reference.windows import Array
from opgen.shapes.geometry import (
    Geometry,
    convolution_geometry,
    depthwise_geometry,
    filter_arguments,
    weight_arguments,
)


def quantized_conv(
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
    window = {"stride": stride, "padding": padding, "dilation": dilation}
    told = filter_arguments(self.shape, rank, weight.shape)
    one_scale = np.shape(multiplier) == (1,)
    geometry = convolution_geometry(self.shape, rank, **told, **window, per_tensor=one_scale)
    scalars = input_zero_point, output_zero_point, activation_min, activation_max
    return _weighted(geometry, self, weight, bias, multiplier, shift, scalars, rounding)


def quantized_linear(
    self: Array,
    weight: Array,
    bias: Array | None,
    multiplier: Array,
    shift: Array,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
    activation_min: int | None = None,
    activation_max: int | None = None,
    *,
    rounding: Rounding = "double",
) -> Array:
    arrays = self, weight, bias, multiplier, shift
    scalars = input_zero_point, output_zero_point, activation_min, activation_max
    return quantized_conv(0, *arrays, 1, 0, 1, *scalars, rounding=rounding)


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
    scalars = input_zero_point, output_zero_point, activation_min, activation_max
    filters = np.moveaxis(weight, -1, 0)[..., None]
    return _weighted(geometry, self, filters, bias, multiplier, shift, scalars, rounding)


def _weighted(
    geometry: Geometry,
    values: Array,
    filters: Array,
    bias: Array | None,
    multiplier: Array,
    shift: Array,
    scalars: tuple[int, int, int | None, int | None],
    rounding: Rounding,
) -> Array:
    """`scalars` are the two zero points and the activation range."""
    bias = np.zeros(geometry.output_channels, np.int32) if bias is None else bias
    check_tensor("bias", bias, ("int32",), geometry.shape("single"))
    for name, array in (("multiplier", multiplier), ("shift", shift)):
        check_tensor(name, array, ("int32",), geometry.shape("scale"))
    input_zero, output_zero = (
        int_within(f"{side}_zero_point", point, -128, 127, Status.BAD_ZERO_POINT)
        for side, point in zip(("input", "output"), scalars, strict=False)
    )
    low, high = activation_range(values, *scalars[2:])
    check_convolution(input_zero, np.moveaxis(filters, 0, -1), bias, multiplier, shift, BEYOND_SUMS)

    sums = _sums(geometry, values.astype(np.float64) - input_zero, filters) + bias[:, None]
    scaled = requantize(sums, multiplier[:, None], shift[:, None], rounding) + output_zero
    return scaled.clip(low, high).astype(np.int8).reshape(geometry.shape("pooled"))


def _sums(geometry: Geometry, values: Array, filters: Array) -> Array:
    """By image, output channel and output. Doubles hold them exactly, and multiply quickly."""
    groups, copies, kernel = geometry.groups, geometry.depth_multiplier, geometry.sizes("filter")
    images = values.reshape(
        geometry.batch, groups, geometry.group_channels, *geometry.sizes("full")
    )
    weights = filters.astype(np.float64).reshape(groups, copies, *kernel, geometry.group_channels)
    sums = np.zeros((geometry.batch, groups, copies, *geometry.sizes("pooled")))
    has_few_windows = math.prod(geometry.sizes("pooled")) < math.prod(kernel)
    (_add_windows if has_few_windows else _add_taps)(sums, geometry, images, weights)
    pixels = math.prod(geometry.sizes("pooled"))
    return sums.astype(np.int64).reshape(geometry.batch, geometry.output_channels, pixels)


def _add_taps(sums: Array, geometry: Geometry, images: Any, weights: Any) -> None:
    # A product of matrices with one column is slow.
    multiply = np.matmul if geometry.group_channels > 1 else np.multiply
    for tap in itertools.product(*map(range, geometry.sizes("filter"))):
        outputs: list[Any] = [...]
        inputs: list[Any] = [...]
        for axis, number in zip(geometry.axes, tap, strict=True):
            # The outputs whose windows have this tap inside the input.
            start = number * axis.dilation - axis.before
            first = max(-(start // axis.stride), 0)
            end = max(min((axis.size - 1 - start) // axis.stride + 1, axis.pooled), first)
            outputs.append(slice(first, end))
            begin = start + first * axis.stride
            inputs.append(slice(begin, begin + (end - first) * axis.stride, axis.stride))
        taken, added = images[*inputs], sums[*outputs]
        if added.size:
            flat = taken.reshape(*taken.shape[:3], -1)
            added += multiply(weights[:, :, *tap], flat).reshape(added.shape)


def _add_windows(sums: Array, geometry: Geometry, images: Any, weights: Any) -> None:
    for output in np.ndindex(geometry.sizes("pooled")):
        inputs, taps = [], []
        for number, (axis, at) in enumerate(zip(geometry.axes, output, strict=True)):
            inside = geometry.taps(number, at)
            first = (inside.start + axis.before - at * axis.stride) // axis.dilation
            inputs.append(
                slice(inside.start, inside.start + len(inside) * inside.step, inside.step)
            )
            taps.append(slice(first, first + len(inside)))
        window, used = np.moveaxis(images[..., *inputs], 2, -1), weights[:, :, *taps]
        depth = math.prod(used.shape[2:])
        column = window.reshape(*window.shape[:2], depth, 1)
        sums[..., *output] += (used.reshape(*used.shape[:2], depth) @ column)[..., 0]
