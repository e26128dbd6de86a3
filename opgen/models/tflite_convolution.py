"""The constants of a LiteRT convolution, as TFLite Micro works them out."""

import math

import numpy as np

from opgen.base.errors import InputError
from opgen.models.survey import NoOperatorError
from opgen.models.tensors import Array, ModelTensor
from opgen.models.tflite_node import Node
from opgen.reference.requantize import quantize_scale


def filters_each_channel(node: Node) -> bool:
    """Whether a CONV_2D's filters each read one channel, which makes it a depthwise one."""
    return (node.inputs[1].recorded or ())[3:] == (1,)


def convolution_constants(node: Node) -> dict[str, Array]:
    """Of a convolution that filters each channel, with the weight as a depthwise layer has it."""
    # The filters are [1, H, W, output channels], or [output channels, H, W, 1] in a CONV_2D.
    axis, single = (0, 3) if node.kind == "CONV_2D" else (3, 0)
    constants = stored_constants(node, 4, axis)
    if (stored := constants["weight"]).shape[single] != 1:
        raise InputError(f"its weights have the shape {list(stored.shape)}")
    return constants | {"weight": stored.swapaxes(axis, 3)[0]}


def stored_constants(node: Node, axes: int, channel_axis: int = 0) -> dict[str, Array]:
    """The weight is as stored, with that many `axes`."""
    source, filters, bias = (*node.inputs, ModelTensor())[:3]
    for name, tensor in (("input", source), ("weights", filters)):
        if tensor.dtype != "int8":
            verb = "multiplies" if node.kind == "FULLY_CONNECTED" else "convolves"
            raise NoOperatorError(f"it has {tensor.dtype} {name}, and opgen {verb} only int8")
    weight = filters.values("weights")
    if weight.ndim != axes or not weight.size:
        raise InputError(f"its weights have the shape {list(weight.shape)}")
    input_scale, _ = source.encoding("input")
    output_scale, _ = node.output.encoding("output")
    # In double precision and in this order, as TFLite has it, but for one case in float32.
    products = input_scale * np.array(
        _weight_scales(filters, channel_axis, weight.shape[channel_axis])
    )
    if node.kind == "FULLY_CONNECTED" and len(filters.quantization.scales) == 1:
        products = products.clip(max=np.finfo(np.float32).max).astype(np.float32)
    pairs = [quantize_scale(product / output_scale) for product in products.tolist()]
    multiplier, shift = np.array(pairs, np.int32).reshape(-1, 2).T
    constants = {"weight": weight, "multiplier": multiplier, "shift": shift}
    return constants if bias.dtype is None else constants | {"bias": bias.values("bias").ravel()}


def _weight_scales(filters: ModelTensor, axis: int, channels: int) -> tuple[float, ...]:
    quantization = filters.quantization
    scales = quantization.scales
    if len(scales) != 1 and (len(scales), quantization.axis) != (channels, axis):
        raise InputError("its weights need one scale, or one for each output channel")
    if not all(0 <= scale < math.inf for scale in scales):
        raise InputError("a scale of its weights is negative or not finite")
    if any(quantization.zero_points):
        raise InputError("its weights have a zero point other than 0")
    return scales * channels if len(scales) == 1 else scales
