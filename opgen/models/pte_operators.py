"""The reader of each ExecuTorch operator that a compiled model may have."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.base.errors import InputError
from opgen.graph.graph import Array, Node, Tensor
from opgen.models import pte_copies
from opgen.models.pte_operation import Operation, Reader, expect, is_contiguous, runs
from opgen.models.pte_readers import reader_of
from opgen.reference import elementwise
from opgen.reference.fixed_point import largest_input

NOT_QUANTIZED = "it is not quantized by the Cortex-M backend"
_ARITHMETIC = {"aten::add": np.add, "aten::sub": np.subtract, "aten::mul": np.multiply}
_BYTES = np.arange(-128, 128).astype(np.int8)
_WINDOWS = ("conv2d", "depthwise_conv2d", "avg_pool2d", "max_pool2d")
# The arguments of an operator of two tensors, in the backend's order and by opgen's names.
_PAIRS = {
    "quantized_add": "input_zero_point input_multiplier input_shift other_zero_point "
    "other_multiplier other_shift output_zero_point multiplier shift activation_min activation_max",
    "quantized_mul": "input_zero_point other_zero_point output_zero_point multiplier shift",
    "quantized_div": "input_zero_point other_zero_point output_zero_point scale",
}


def _as_imported(operation: Operation) -> list[Node]:
    """As `opgen import` reads it. The backend leaves some max pools to ATen's, with indices."""
    reader = reader_of(operation.kind)
    assert reader
    found = reader(operation)
    assert found
    if found.warnings:
        raise InputError("its tensors differ in dim order, or are not channels-last")
    if operation.results[1:] and operation.method.uses[operation.slots[-2]] > 1:
        raise InputError("something reads its indices")
    op, constants = found.op.removesuffix("_with_indices"), dict(found.constants)
    if op == "quantized_conv2d" and constants["weight"].shape[3:] == (1,):
        # The backend exports a depthwise convolution like this if the batch is above 1.
        op = "quantized_depthwise_conv2d"
        constants["weight"] = constants["weight"].swapaxes(0, 3)[0]
    keys = {"layout": found.layout.value, "shape": found.shape, **found.keys}
    return [operation.call(op, constants=constants, **keys)]


def _quantize(operation: Operation) -> list[Node]:
    _, scale, zero_point, low, high, *_ = _elementwise_arguments(operation)
    source, result = operation.sources[0], operation.results[0]
    arguments = {"scale": scale, "zero_point": zero_point, "output_dtype": result.dtype}
    if source in operation.tables and result.dtype == "int8":
        # One table does all the steps since a dequantize, with no floats in between.
        quantized, floats = operation.tables[source]
        table = elementwise.quantize_per_tensor(floats, **arguments).clip(low, high)
        return [_look_up(operation, quantized, table)]
    node, limits = (
        operation.call("quantize_per_tensor", arguments=arguments),
        np.iinfo(result.dtype),
    )
    if (low, high) == (limits.min, limits.max):
        return [node]
    node = replace(node, output=replace(result))
    return [node, _look_up(operation, node.output, _BYTES.clip(low, high))]


def _dequantize(operation: Operation) -> list[Node]:
    _, scale, zero_point, *_ = _elementwise_arguments(operation)
    if (source := operation.sources[0]).dtype == "int8":
        floats = elementwise.dequantize(_BYTES, scale, zero_point)
        operation.tables[operation.results[0]] = source, floats
    return [operation.call("dequantize", arguments={"scale": scale, "zero_point": zero_point})]


def _activation(operation: Operation) -> list[Node]:
    table = operation.method.tensor(_elementwise_arguments(operation)[1]).values("table")
    return [_look_up(operation, operation.sources[0], table.ravel())]


def _clamp(operation: Operation) -> list[Node]:
    """A ReLU that the backend cannot fuse stays ATen's, on int8 or on floats."""
    low, high = _elementwise_arguments(operation)[1:-1] or (0, None)
    if operation.sources[0].dtype == "float32":
        return _in_table(operation, lambda floats: floats.clip(low, high))
    if not all(isinstance(bound, int | None) for bound in (low, high)):
        raise InputError("its bounds must be integers")
    return [_look_up(operation, operation.sources[0], _BYTES.astype(int).clip(low, high))]


def _with_number(operation: Operation) -> list[Node]:
    """The backend leaves a float's sum or product with one number to ATen."""
    _, _, *alpha, _ = _elementwise_arguments(operation)
    number = operation.sources[-1].values
    if (
        number is None
        or (number.size, number.dtype.name) != (1, "float32")
        or alpha not in ([], [1])
    ):
        raise InputError(NOT_QUANTIZED)
    return _in_table(operation, lambda floats: _ARITHMETIC[operation.kind](floats, number.ravel()))


def _in_table(operation: Operation, change: Callable[[Array], Array]) -> list[Node]:
    if (found := operation.tables.get(operation.sources[0])) is None:
        raise InputError(NOT_QUANTIZED)
    operation.tables[operation.results[0]] = found[0], change(found[1])
    return []


def _look_up(operation: Operation, source: Tensor, table: Array) -> Node:
    if source.dtype == "int8" and np.array_equal(table, _BYTES):
        return operation.view(source, operation.results[0])
    return operation.call("look_up", [source], arguments={"table": table.tolist()})


def _pair(operation: Operation) -> list[Node]:
    """The smaller tensor, of one pixel, repeats through the memory of the other."""
    op, (*given, output) = operation.kind.partition("::")[2], operation.values
    records = [value for value in given if not isinstance(value, int | float)]
    numbers = [value for value in given if isinstance(value, int | float)]
    arguments = dict(zip(_PAIRS[op].split(), numbers, strict=False))
    row = min(source.count for source in operation.sources)
    shape, other = ([source.count // max(row, 1), row] for source in operation.sources)
    expect(operation.origin, all(_repeats_in(record, output) for record in records))
    keys: dict[str, Any] = {"shape": shape, "shapes": {"other": other}, "arguments": arguments}
    return [operation.call(op, operation.sources, **keys)]


def _repeats_in(record: Any, output: Any) -> bool:
    """Whether PyTorch's broadcast of `record` is its memory, over and over."""
    sizes = [1] * (len(output.sizes) - len(record.sizes)) + record.sizes
    if sizes == output.sizes:
        return runs(record) == runs(output)
    stretched = [sizes[axis] == 1 for axis in output.dim_order if output.sizes[axis] != 1]
    return is_contiguous(record) and stretched == sorted(stretched, reverse=True)


def _extreme(operation: Operation) -> list[Node]:
    """The backend broadcasts as if each tensor were contiguous."""
    first, second, output = operation.values
    whole = [record for record in (first, second) if runs(record)]
    is_alike = all(runs(record) == runs(output) for record in whole)
    expect(operation.origin, is_alike or all(map(is_contiguous, operation.values)))
    keys: dict[str, Any] = {"shape": first.sizes, "shapes": {"other": second.sizes}}
    return [operation.call(operation.kind.partition("::")[2], operation.sources, **keys)]


def _softmax(operation: Operation) -> list[Node]:
    source, dim, _, zero_point, multiplier, shift, least, _ = _elementwise_arguments(operation)
    if dim not in (-1, len(source.sizes) - 1) or zero_point != -128:
        raise InputError("it must be over the last axis, to a zero point of -128")
    if shift not in range(32) or min(-least, 255) != min(largest_input(5, shift), 255):
        raise InputError("its diff_min does not fit its shift")
    last = [axis for axis in source.dim_order if source.sizes[axis] != 1][-1:]
    expect(operation.origin, source.sizes[-1] == 1 or last == [len(source.sizes) - 1])
    arguments = {"multiplier": multiplier, "shift": shift}
    return [operation.call("quantized_softmax", shape=source.sizes, arguments=arguments)]


def _elementwise_arguments(operation: Operation) -> Sequence[Any]:
    """The arguments of a call that puts each result where its input lies in memory."""
    expect(operation.origin, runs(operation.values[0]) == runs(operation.output))
    return operation.values


_BACKEND: dict[str, Reader] = {
    **{f"quantized_{name}{twin}": _as_imported for name in _WINDOWS for twin in ("", "_nhwc")},
    "quantized_linear": _as_imported,
    "quantize_per_tensor": _quantize,
    "dequantize_per_tensor": _dequantize,
    "quantized_activation": _activation,
    **dict.fromkeys(_PAIRS, _pair),
    **dict.fromkeys(("minimum", "maximum"), _extreme),
    "softmax": _softmax,
}
READERS: dict[str, Reader] = {
    **{f"cortex_m::{name}": reader for name, reader in _BACKEND.items()},
    "aten::max_pool2d_with_indices": _as_imported,
    **dict.fromkeys(("aten::clamp", "aten::hardtanh", "aten::relu"), _clamp),
    **dict.fromkeys(_ARITHMETIC, _with_number),
    **pte_copies.READERS,
}
