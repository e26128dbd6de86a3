"""Checks a Python call against its operator, and prepares it for C."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.native.shared_library import SharedLibrary
from opgen.plan.function import SCRATCH_ALIGNMENT, Function
from opgen.schema.arguments import (
    check_tensor,
    choose_dtype,
    choose_index,
    resolve_extents,
    resolve_scalars,
)
from opgen.schema.layer import Layer
from opgen.schema.memory import Array, layout_of, logical_axes, memory_axes
from opgen.schema.operators import Operator, Variant
from opgen.schema.scalars import Scalars
from opgen.shapes.extents import Extents


@dataclass(frozen=True)
class Call:
    variant: Variant
    extents: Extents
    scalars: Scalars

    @property
    def served_by(self) -> Variant | Layer:
        """The kernel, or where its family has none a layer of just these shapes."""
        if self.variant.operator.has_kernel:
            return self.variant
        return Layer("call", self.variant, self.extents, self.scalars)


def resolve_call(operator: Operator, arguments: Mapping[str, Any]) -> Call:
    """What a call with these arguments computes, once every tensor is found to fit."""
    operator = operator.specialized(arguments)
    given = [
        tensor
        for tensor in operator.tensors
        if not tensor.is_output and not (tensor.is_optional and arguments[tensor.name] is None)
    ]
    for tensor in given:
        require_array(tensor.name, arguments[tensor.name])
    source = arguments["self"]
    layout = layout_of(source, operator.rank)
    variant = Variant(
        operator,
        choose_dtype(operator, source.dtype.name),
        layout if layout in operator.layouts else operator.layouts[0],
        choose_index(operator, _index_name(operator, arguments)),
    )
    told = operator.told_by({tensor.name: arguments[tensor.name].shape for tensor in given})
    extents = resolve_extents(variant, source.shape, {**arguments, **told})
    for tensor in given:
        check_tensor(variant, extents, tensor, arguments[tensor.name])
    return Call(variant, extents, resolve_scalars(variant, arguments))


def require_array(name: str, value: object) -> None:
    if not isinstance(value, np.ndarray):
        raise ArgumentError(f"{name} must be a NumPy array, not {type(value).__name__}", name)


def aligned_bytes(size: int) -> Array:
    """Each call has its own scratch, so that two threads may make one at once."""
    room = np.empty(size + SCRATCH_ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % SCRATCH_ALIGNMENT :][:size]


def _index_name(operator: Operator, arguments: Mapping[str, Any]) -> str | None:
    """Indices that go in tell their format by their type."""
    for tensor in operator.inputs:
        if tensor.role == "indices":
            formats = {index.element.name: index.name for index in operator.index_formats}
            dtype = arguments[tensor.name].dtype
            if dtype.name not in formats:
                cause = f"{tensor.name} must be {' or '.join(formats)}, not {dtype}"
                raise ArgumentError(cause, tensor.name)
            return formats[dtype.name]
    return arguments.get("index") if operator.index_formats else None


class PreparedCall:
    """A checked call, to repeat on any inputs of the same shapes and types."""

    def __init__(self, shared: SharedLibrary, function: Function, call: Call) -> None:
        variant, extents, rank = call.variant, call.extents, call.variant.operator.rank
        self._function = shared.function(function.symbol)
        self._from_buffer: Any = shared.ffi.from_buffer
        self._null = shared.ffi.NULL
        self._params: list[Any] = []
        self._scalars = list(call.scalars.values()) if function.takes_scalars else []
        if (params := function.params) and not function.layer:
            self._params.append(shared.ffi.new(f"{params.c_type} *", params.values(extents)))
        self._inputs: list[tuple[Any, np.dtype[Any], tuple[int, ...]]] = []
        self._outputs: list[tuple[Any, np.dtype[Any], tuple[int, ...], tuple[int, ...]]] = []
        for parameter in function.data_parameters:
            if (tensor := parameter.tensor) and tensor in function.tensors:
                c_array = shared.ffi.typeof(parameter.c_type.replace("*", "[]"))
                dtype, shape = variant.dtype_of(tensor).numpy, extents.shape(tensor.plane)
                axes = memory_axes(variant.layout_of(tensor), rank, len(shape))
                if tensor.is_output:
                    back = logical_axes(variant.layout, rank, len(shape))
                    self._outputs.append((c_array, dtype, tuple(shape[n] for n in axes), back))
                else:
                    self._inputs.append((c_array, dtype, axes))
        self._scratch_bytes = function.scratch_bytes
        self._call = call
        self._takes_constants = any(tensor.is_constant for tensor in function.inputs)

    def __call__(self, inputs: Sequence[Array | None]) -> Any:
        if self._takes_constants:
            operator = self._call.variant.operator
            names = (tensor.name for tensor in operator.inputs)
            operator.check_constants(dict(zip(names, inputs, strict=True)), self._call.scalars)
        arguments = self._params.copy()
        for array, (c_array, dtype, axes) in zip(inputs, self._inputs, strict=True):
            if array is None:
                arguments.append(self._null)
                continue
            dense = np.ascontiguousarray(array.transpose(axes), dtype)
            arguments.append(
                self._from_buffer(c_array, dense if dense.flags.aligned else dense.copy())
            )
        arguments += self._scalars
        results = []
        for c_array, dtype, shape, back in self._outputs:
            result = np.empty(shape, dtype)
            arguments.append(self._from_buffer(c_array, result))
            results.append(result.transpose(back))
        if self._scratch_bytes is not None:
            arguments.append(self._from_buffer(aligned_bytes(self._scratch_bytes)))
        if code := self._function(*arguments):
            status = Status(code)
            raise ArgumentError(
                f"{self._call.variant.operator.name}: {status.message}", status=status
            )
        return results[0] if len(results) == 1 else tuple(results)
