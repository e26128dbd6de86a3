"""Checks a call, and gives its results their shapes and strides, for real tensors and fake ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from opgen.base.errors import ArgumentError
from opgen.native.calls import Call, resolve_call
from opgen.schema.arguments import choose_dtype, choose_index
from opgen.schema.memory import memory_axes
from opgen.schema.operators import Operator, Variant
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType, Layout
from opgen.torch.schemas import Arguments, bind


def check_call(operator: Operator, arguments: Arguments) -> Call:
    """What a call computes, by the rules of the NumPy binding. Its sizes are numbers."""
    stand_ins = {
        name: np.broadcast_to(np.zeros((), dtype.numpy), arguments[name].shape)
        for name, dtype in _check_types(operator, arguments).items()
    }
    call = resolve_call(operator, arguments | stand_ins)
    variant = replace(call.variant, layout=layout_of(operator, arguments["self"]))
    if not operator.broadcasts:
        return replace(call, variant=variant)
    # C gets the shapes as they lie in memory.
    ndim = len(call.extents.shape(operator.outputs[0].plane))
    axes = memory_order(variant, operator.outputs[0], ndim, arguments)
    padded = {name: (1,) * (ndim - a.ndim) + a.shape for name, a in stand_ins.items()}
    shapes = {name: tuple(shape[axis] for axis in axes) for name, shape in padded.items()}
    return replace(
        call, extents=operator.extents(variant, shapes["self"], operator.told_by(shapes))
    )


def layout_of(operator: Operator, tensor: torch.Tensor) -> Layout:
    if len(operator.layouts) == 1:
        return operator.layouts[0]
    is_last = _is_channels_last(tensor, operator.rank)
    return Layout.CHANNELS_LAST if is_last else Layout.CHANNELS_FIRST


def memory_order(variant: Variant, tensor: Tensor, ndim: int, arguments: Arguments) -> list[int]:
    """A tensor's axes as C takes them, the outermost first. Broadcasts follow `self`'s layout."""
    operator, source = variant.operator, arguments["self"]
    if operator.broadcasts and source.ndim in (4, 5) and _is_channels_last(source, source.ndim - 2):
        lacking = source.ndim - ndim
        if all(arguments[each.name].ndim <= source.ndim for each in operator.inputs):
            axes = memory_axes(Layout.CHANNELS_LAST, source.ndim - 2, source.ndim)
            return [axis - lacking for axis in axes if axis >= lacking]
    return list(memory_axes(variant.layout_of(tensor), operator.rank, ndim))


def result_forms(variant: Variant, arguments: Arguments) -> list[tuple[Any, Any, torch.dtype]]:
    """The shape, the strides and the type of each result."""
    operator, forms = variant.operator, []
    shapes = {
        t.name: tuple(map(_known, arguments[t.name].shape)) for t in _given(operator, arguments)
    }
    for tensor in operator.outputs:
        shape = operator.result_shape(tensor, shapes, arguments)
        strides, step = [0] * len(shape), 1
        for axis in reversed(memory_order(variant, tensor, len(shape), arguments)):
            strides[axis] = step
            step = step * shape[axis]
        forms.append((tuple(shape), tuple(strides), getattr(torch, variant.dtype_of(tensor).name)))
    return forms


def fake_results(operator: Operator, *args: Any) -> Any:
    """Checks all that it can without a guard on a dynamic size. The real call checks the rest."""
    arguments = bind(operator, args)
    source = arguments["self"]
    given = [arguments[tensor.name] for tensor in _given(operator, arguments)]
    # One tensor on the meta device brings a call here, where real ones would get unset results.
    if any(tensor.device != source.device for tensor in given):
        devices = " and ".join(dict.fromkeys(str(tensor.device) for tensor in given))
        raise ArgumentError(f"{operator.name} needs its tensors on one device, not {devices}")
    sizes = [
        *(size for tensor in given for size in tensor.shape),
        *(arguments["output_size"] if "output_size" in operator.shape_arguments else ()),
    ]
    if all(isinstance(size, int) for size in sizes):
        check_call(operator, arguments)
    else:
        _check_types(operator, arguments)
        check_rank(operator, source.ndim)
    layout = layout_of(operator, source)
    values = choose_dtype(operator, _type_name(source))
    variant = Variant(operator, values, layout, choose_index(operator, None))
    results = [
        source.new_empty_strided(shape, strides, dtype=dtype)
        for shape, strides, dtype in result_forms(variant, arguments)
    ]
    return results[0] if len(results) == 1 else tuple(results)


def check_rank(operator: Operator, ndim: int) -> None:
    if operator.rank and ndim <= operator.rank:
        cause = f"{operator.name} needs a shape of at least {operator.rank + 1} axes, not {ndim}"
        raise ArgumentError(cause, "shape")


def _check_types(operator: Operator, arguments: Arguments) -> dict[str, DType]:
    """The type of each tensor that goes in. Indices are int64, as in ATen."""
    values = choose_dtype(operator, _type_name(arguments["self"]))
    variant = Variant(operator, values, operator.layouts[0], choose_index(operator, None))
    dtypes = {}
    for tensor in _given(operator, arguments):
        dtype = variant.dtype_of(tensor)
        if (name := _type_name(arguments[tensor.name])) != dtype.name:
            raise ArgumentError(f"{tensor.name} must be {dtype.name}, not {name}", tensor.name)
        dtypes[tensor.name] = dtype
    return dtypes


def _given(operator: Operator, arguments: Arguments) -> list[Tensor]:
    inputs = [tensor for tensor in operator.tensors if not tensor.is_output]
    return [t for t in inputs if not (t.is_optional and arguments[t.name] is None)]


def _type_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def _is_channels_last(tensor: torch.Tensor, rank: int) -> bool:
    """Ignores the stride of an axis of one element, which a compiler is free to change."""
    spatial = zip(tensor.shape[-rank:], tensor.stride()[-rank:], strict=True)
    return (
        _is_one(tensor.stride(-rank - 1))
        and not _is_one(tensor.shape[-rank - 1])
        and any(not _is_one(size) and not _is_one(stride) for size, stride in spatial)
    )


def _known(number: Any) -> Any:
    """An int, if the symbol can have only one value."""
    known = number if isinstance(number, int) else number.node.maybe_as_int()
    return number if known is None else known


def _is_one(number: Any) -> bool:
    """A symbol is taken not to be 1: a test of it would narrow the shapes that a graph takes."""
    return isinstance(known := _known(number), int) and known == 1
