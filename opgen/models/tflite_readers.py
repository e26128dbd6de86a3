"""One reader for each kind of LiteRT operator that opgen imports."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import tflite

from opgen.base.errors import InputError
from opgen.models.reductions import (
    adjacent_pool,
    global_pool,
    mean_pool,
    reduction_layout,
    without_window,
)
from opgen.models.survey import Candidate, NoOperatorError
from opgen.models.tensors import ModelTensor
from opgen.models.tflite_convolution import (
    convolution_constants,
    filters_each_channel,
    stored_constants,
)
from opgen.models.tflite_node import Node, enum_name
from opgen.reference.requantize import quantize_scale
from opgen.schema.catalog import builtin_catalog
from opgen.schema.types import Layout

CLAMPS = {"RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}
# LiteRT takes two scales this close to be the same.
_SCALE_TOLERANCE = 1e-6


def _max_pool(node: Node) -> Candidate:
    pool = _pool(node, "max_pool2d")
    clamps_integers = "activation" in pool.keys and _holds_integers(node.output)
    return replace(pool, op="quantized_max_pool2d") if clamps_integers else pool


def _average_pool(node: Node) -> Candidate:
    if _holds_integers(node.output):
        return _pool(node, "quantized_avg_pool2d")
    pool = _pool(node, "avg_pool2d")
    is_padded = pool.keys["padding"] == "same"
    return pool.with_keys(count_include_pad=False) if is_padded else pool


def _reduce_max(node: Node) -> Candidate | None:
    """Keras's global max pooling converts to REDUCE_MAX."""
    source, axes, pool = node.inputs[0], _reduced_axes(node), None
    if layout := reduction_layout(source, axes):
        pool = global_pool(node.place, "max_pool", layout, source, node.output)
    elif axes is not None:
        pool = adjacent_pool(node.place, "max_pool", axes, source, node.output)
    if pool:
        _require_same_encoding(node)
    return pool


def _mean(node: Node) -> Candidate | None:
    """TFLite Micro requantizes every mean of integers, even one whose two scales are equal."""
    pool = mean_pool(node.place, _reduced_axes(node), node.inputs[0], node.output)
    if pool is None or not _holds_integers(node.output):
        return pool
    zero_points = _zero_points(node)
    ratio = node.inputs[0].encoding("input")[0] / node.output.encoding("output")[0]
    multiplier, shift = quantize_scale(ratio)
    mean = replace(without_window(pool), op=pool.op.replace("avg_pool", "quantized_mean"))
    return mean.with_keys(**zero_points, multiplier=multiplier, shift=shift)


def _convolution(node: Node) -> Candidate:
    is_depthwise = node.kind != "CONV_2D" or filters_each_channel(node)
    constants = convolution_constants(node) if is_depthwise else stored_constants(node, 4)
    options = node.options("Conv2DOptions" if node.kind == "CONV_2D" else "DepthwiseConv2DOptions")
    dilation = [options.DilationHFactor(), options.DilationWFactor()]
    found = _windowed(node, f"quantized_{'depthwise_' * is_depthwise}conv2d", options)
    found = replace(found, constants=constants).with_keys(dilation=dilation, **_zero_points(node))
    channels = node.stored_shape[-1], len(constants["shift"])
    if node.kind != "CONV_2D" and options.DepthMultiplier() * channels[0] != channels[1]:
        # LiteRT goes by the weights, and TFLite Micro by the option.
        raise InputError(
            f"its depth_multiplier of {options.DepthMultiplier()} does not fit its weights"
        )
    return _with_fused(found, options)


def fully_connected(node: Node) -> Candidate:
    """The input is rows as long as the weights', whatever its own shape."""
    constants, options = stored_constants(node, 2), node.options("FullyConnectedOptions")
    if options.WeightsFormat() != tflite.FullyConnectedOptionsWeightsFormat.DEFAULT:
        raise NoOperatorError("its weights are shuffled")

    def in_rows(tensor: ModelTensor, length: int) -> ModelTensor:
        count = math.prod(size or 1 for size in tensor.recorded or ())
        if count % length:
            raise InputError(f"a tensor of {count} elements has no rows of {length}")
        rows = None if None in (tensor.sizes or ()) else count // length
        return replace(tensor, sizes=(rows, length), recorded=(count // length, length))

    outputs, channels = constants["weight"].shape
    tensors = {"self": in_rows(node.inputs[0], channels), "output": in_rows(node.output, outputs)}
    found = Candidate(
        node.place, "quantized_linear", Layout.CHANNELS_LAST, tensors, _zero_points(node)
    )
    has_one_scale = len(node.inputs[1].quantization.scales) == 1
    return _with_fused(replace(found, constants=constants, has_one_scale=has_one_scale), options)


# A reader gives None for a reduction over other axes than a pool's.
READERS: dict[str, Callable[[Node], Candidate | None]] = {
    "MAX_POOL_2D": _max_pool,
    "AVERAGE_POOL_2D": _average_pool,
    "REDUCE_MAX": _reduce_max,
    "MEAN": _mean,
    "DEPTHWISE_CONV_2D": _convolution,
    "CONV_2D": _convolution,
}


def _pool(node: Node, op: str) -> Candidate:
    _require_same_encoding(node)
    options = node.options("Pool2DOptions")
    kernel = [options.FilterHeight(), options.FilterWidth()]
    return _with_fused(_windowed(node, op, options, kernel_size=kernel), options)


def _reduced_axes(node: Node) -> list[int] | None:
    axes = node.inputs[1].constant()
    return None if axes is None else axes.ravel().tolist()


def _zero_points(node: Node) -> dict[str, int]:
    return {
        "input_zero_point": node.inputs[0].encoding("input")[1],
        "output_zero_point": node.output.encoding("output")[1],
    }


def _windowed(node: Node, op: str, options: Any, **keys: Any) -> Candidate:
    """The options of pools and of convolutions give their stride and padding alike."""
    layout = Layout.CHANNELS_LAST
    source, output = node.inputs[0].with_axes(4).logical(layout), node.output.logical(layout)
    keys["stride"] = [options.StrideH(), options.StrideW()]
    keys["padding"] = enum_name(tflite.Padding, options.Padding()).lower()
    return Candidate(node.place, op, layout, {"self": source, "output": output}, keys)


def _with_fused(candidate: Candidate, options: Any) -> Candidate:
    fused = enum_name(tflite.ActivationFunctionType, options.FusedActivationFunction())
    if fused == "NONE":
        return candidate
    if fused not in CLAMPS:
        raise InputError(
            f"it has a fused {fused} on {candidate.dtype}, and opgen fuses only clamps. Add a "
            f"channels_last {candidate.op} layer with {candidate.describe()}, and apply the "
            "activation to its output"
        )
    output, bounds, units = candidate.tensors["output"], list(CLAMPS[fused]), ""
    if _holds_integers(output):
        bounds, units = [*quantized_bounds(fused, output)], ", in quantized units"
    candidate = candidate.with_keys(activation=bounds)
    return candidate.with_remark(f"activation is the fused {fused}{units}.")


def quantized_bounds(fused: str, output: ModelTensor) -> list[int]:
    if not output.quantization.is_per_tensor:
        raise InputError(f"its fused {fused} needs one positive scale and one zero point")
    (scale,), (zero_point,) = output.quantization.scales, output.quantization.zero_points
    # As in LiteRT: divide in float32, and round halves away from zero.
    with np.errstate(over="ignore"):
        steps = (np.array(CLAMPS[fused], np.float32) / np.float32(scale)).astype(float)
    bounds = zero_point + np.trunc(steps + np.copysign(0.5, steps))
    limits = np.iinfo(str(output.dtype))
    return [int(bound) for bound in bounds.clip(limits.min, limits.max)]


def _require_same_encoding(node: Node) -> None:
    before, after = node.inputs[0].quantization, node.output.quantization
    if _holds_integers(node.output) and not (
        before.zero_points == after.zero_points
        and len(before.scales) == len(after.scales)
        and np.allclose(before.scales, after.scales, rtol=0, atol=_SCALE_TOLERANCE)
    ):
        raise InputError(
            "its input and output differ in scale or zero point, and opgen does not requantize"
        )


def _holds_integers(tensor: ModelTensor) -> bool:
    facts = builtin_catalog().dtypes.get(str(tensor.dtype))
    return facts is not None and not facts.is_float
