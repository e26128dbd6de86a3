"""The readers of LiteRT's operators of one element, of two, and of a row.

Scales are divided in double, as in TFLite Micro's wheel. Its older sources use float32 for SUB,
RELU, LEAKY_RELU and HARD_SWISH, which moves a rare result by 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tflite

from opgen.base.errors import InputError
from opgen.graph.graph import Node
from opgen.models.tflite_node import enum_name
from opgen.models.tflite_operation import Operation, Reader
from opgen.models.tflite_readers import CLAMPS, quantized_bounds
from opgen.quantization.requantization import SHIFTS
from opgen.reference.requantize import quantize_scale

_NAMES = ("input", "other")
_MOST_SIZES = 1024
_OF_SHAPES: dict[str, Callable[..., Any]] = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}


def _quantize(operation: Operation) -> Node:
    output_dtype = operation.results[0].dtype
    if operation.sources[0].dtype == "float32":
        scale, zero_point = operation.output.encoding("output")
        arguments = {"scale": scale, "zero_point": zero_point, "output_dtype": output_dtype}
        return operation.call("quantize", arguments=arguments)
    (source, output), zero_points = _encodings(operation, 1)
    return _call(operation, "requantize", zero_points, source / output, output_dtype=output_dtype)


def _dequantize(operation: Operation) -> Node:
    scale, zero_point = operation.inputs[0].encoding("input")
    return operation.call("dequantize", arguments={"scale": scale, "zero_point": zero_point})


def _relu(operation: Operation) -> Node:
    (source, output), arguments = _encodings(operation, 1)
    if operation.kind == "LEAKY_RELU":
        slope = source * operation.options("LeakyReluOptions").Alpha() / output
        arguments |= _scale(abs(slope), "negative_")
        arguments["negative_multiplier"] *= -1 if slope < 0 else 1
    return _call(operation, "quantized_relu", arguments, source / output)


def _relu6(operation: Operation) -> Node:
    """TFLite Micro only clamps, whatever the output's scale and zero point are."""
    _encodings(operation, 1)
    zero, six = quantized_bounds("RELU6", operation.inputs[0])
    arguments = {"input_zero_point": zero, "output_zero_point": zero, "activation_max": six}
    return _call(operation, "quantized_relu", arguments, 1)


def _curve(operation: Operation) -> Node:
    (scale, _), zero_points = _encodings(operation, 1)
    is_int8_logistic = (operation.kind, operation.output.dtype) == ("LOGISTIC", "int8")
    if is_int8_logistic and zero_points["output_zero_point"] != -128:
        raise InputError("its output needs a zero point of -128")
    arguments = {"input_scale": scale, "input_zero_point": zero_points["input_zero_point"]}
    op = "quantized_tanh" if operation.kind == "TANH" else "quantized_sigmoid"
    return operation.call(op, arguments=arguments)


def _hard_swish(operation: Operation) -> Node:
    (source, output), zero_points = _encodings(operation, 1)
    arguments = {"input_scale": source, "output_scale": output, **zero_points}
    return operation.call("quantized_hardswish", arguments=arguments)


def _softmax(operation: Operation) -> Node:
    (source, output), zero_points = _encodings(operation, 1)
    dtype = operation.results[0].dtype
    count = 2**16 if dtype == "int16" else 2**8
    if zero_points["output_zero_point"] != -count // 2 or abs(output * count - 1) > 0.001:
        raise InputError(f"its output needs the scale 1/{count} and the zero point {-count // 2}")
    scale = operation.options("SoftmaxOptions").Beta() * source * 2**26
    if not scale >= 1:
        raise InputError("its beta times its input's scale must be at least 2^-26")
    multiplier, shift = quantize_scale(min(scale, 2**31 - 1))
    arguments = {"multiplier": multiplier, "shift": shift, "output_dtype": dtype}
    return operation.call("quantized_softmax", arguments=arguments)


def _arithmetic(operation: Operation) -> Node:
    """Sums and products of int32 constants, as of shapes, are worked out here."""
    result, sources = operation.results[0], operation.sources
    values = [t.values for t in sources if t.values is not None and t.count <= _MOST_SIZES]
    if result.dtype == "int32" and len(values) == len(sources) == 2:
        known = np.asarray(_OF_SHAPES[operation.kind](*values))
        return operation.view(replace(result, shape=known.shape, values=known), result)
    (first, second, output), arguments = _encodings(operation, 2)
    arguments |= _activation(operation)
    if operation.kind == "MUL":
        return _call(operation, "quantized_mul", arguments, first * second / output)
    common, left = 2 * max(first, second), 15 if result.dtype == "int16" else 20
    arguments |= _scale(first / common, "input_") | _scale(second / common, "other_")
    op = f"quantized_{operation.kind.lower()}"
    return _call(operation, op, arguments, common / (output * 2**left))


def _prelu(operation: Operation) -> Node:
    (source, slope, output), arguments = _encodings(operation, 2)
    arguments |= _scale(source * slope / output, "negative_")
    return _call(operation, "quantized_prelu", arguments, source / output)


def _extreme(operation: Operation) -> Node:
    """TFLite Micro compares the stored integers, whatever their scales are."""
    _require_inputs(operation, 2)
    shapes = {"other": operation.sources[1].shape}
    return operation.call(operation.kind.lower(), operation.sources, shapes=shapes)


def _encodings(operation: Operation, inputs: int) -> tuple[Sequence[float], dict[str, int]]:
    """The scales of its inputs and output, and their zero points as arguments."""
    _require_inputs(operation, inputs)
    if (dtype := operation.sources[0].dtype).startswith("float"):
        raise InputError(f"it is {dtype}; quantize the model to int8")
    named = {**dict(zip(_NAMES, operation.inputs, strict=False)), "output": operation.output}
    found = {name: tensor.encoding(name) for name, tensor in named.items()}
    zero_points = {f"{name}_zero_point": zero_point for name, (_, zero_point) in found.items()}
    return [scale for scale, _ in found.values()], zero_points


def _require_inputs(operation: Operation, count: int) -> None:
    if len(operation.sources) != count:
        raise InputError(f"it has {len(operation.sources)} inputs, and takes {count}")


def _scale(scale: float, stem: str = "") -> dict[str, int]:
    if not scale < 2 ** SHIFTS[-1]:
        raise InputError(f"the ratio of its scales is {scale:g}, and must be below 2^{SHIFTS[-1]}")
    multiplier, shift = quantize_scale(scale)
    return {f"{stem}multiplier": multiplier, f"{stem}shift": shift}


def _activation(operation: Operation) -> dict[str, int]:
    if not operation.operator.BuiltinOptions():
        return {}
    code = operation.options(f"{operation.kind.title()}Options").FusedActivationFunction()
    if (fused := enum_name(tflite.ActivationFunctionType, code)) == "NONE":
        return {}
    if fused not in CLAMPS:
        raise InputError(f"it has a fused {fused}, and opgen fuses only clamps")
    low, high = quantized_bounds(fused, operation.output)
    return {"activation_min": low, "activation_max": high}


def _call(operation: Operation, op: str, given: dict[str, int], scale: float, **more: str) -> Node:
    keys: dict[str, Any] = {"arguments": {**given, **_scale(scale), **more}}
    if others := operation.sources[1:]:
        keys["shapes"] = {"other": others[0].shape}
    return operation.call(op, operation.sources, **keys)


def _alone(read: Callable[[Operation], Node]) -> Reader:
    return lambda operation: [read(operation)]


_READERS = {
    "QUANTIZE": _quantize,
    "DEQUANTIZE": _dequantize,
    "RELU": _relu,
    "LEAKY_RELU": _relu,
    "RELU6": _relu6,
    "LOGISTIC": _curve,
    "TANH": _curve,
    "HARD_SWISH": _hard_swish,
    "SOFTMAX": _softmax,
    **dict.fromkeys(_OF_SHAPES, _arithmetic),
    "PRELU": _prelu,
    "MAXIMUM": _extreme,
    "MINIMUM": _extreme,
}
READERS = {kind: _alone(read) for kind, read in _READERS.items()}
