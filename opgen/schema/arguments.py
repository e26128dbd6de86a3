"""Checks an operator's arguments, wherever they come from: a project file or a Python call."""

import inspect
import numbers
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from numpy.typing import NDArray

from opgen.base.errors import ArgumentError, unknown
from opgen.base.status import Status
from opgen.schema.operators import Operator, Variant
from opgen.schema.scalars import INT32_RANGE, Scalars, default_of, flag_name
from opgen.schema.signature import REQUIRED, Argument
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType, IndexFormat
from opgen.shapes.axes import as_bool, as_int
from opgen.shapes.extents import Extents


def choose_dtype(operator: Operator, name: str) -> DType:
    for dtype in operator.dtypes:
        if dtype.name == name:
            return dtype
    names = ", ".join(dtype.name for dtype in operator.dtypes)
    raise ArgumentError(f"{operator.name} does not take {name}; it takes {names}", "dtype")


def choose_index(operator: Operator, name: str | None) -> IndexFormat | None:
    formats = {index.name: index for index in operator.index_formats}
    if name is None:
        return next(iter(formats.values()), None)
    if not formats:
        raise ArgumentError(f"{operator.name} has no indices, so it takes no index", "index")
    if not isinstance(name, str) or name not in formats:
        raise ArgumentError(f"{operator.name}: {unknown('index format', name, formats)}", "index")
    return formats[name]


def check_tensor(variant: Variant, extents: Extents, tensor: Tensor, array: NDArray[Any]) -> None:
    dtype, shape = variant.dtype_of(tensor), extents.shape(tensor.plane)
    if array.dtype.name != dtype.name:
        raise ArgumentError(f"{tensor.name} must be {dtype.name}, not {array.dtype}", tensor.name)
    if array.shape != shape:
        cause = f"{tensor.name} must have shape {shape}, not {array.shape}"
        raise ArgumentError(cause, tensor.name, Status.BAD_SHAPE)


def resolve_extents(
    variant: Variant, shape: Sequence[int], arguments: Mapping[str, Any], pointer_bits: int = 64
) -> Extents:
    """The extents of a call whose `self` has `shape`."""
    extents = variant.operator.extents(variant, tuple(shape), arguments)
    for tensor in variant.operator.tensors:
        size = extents.count(tensor.plane) * variant.dtype_of(tensor).bytes
        if size >= 2 ** (pointer_bits - 1):
            raise ArgumentError(
                f"{tensor.c_name} is too large: {size} bytes do not fit a "
                f"{pointer_bits}-bit ptrdiff_t",
                "shape",
                Status.TOO_LARGE,
            )
    return extents


def resolve_scalars(variant: Variant, arguments: Mapping[str, Any]) -> Scalars:
    """Each scalar's value as C takes it."""
    operator, dtype = variant.operator, variant.dtype
    scalars: dict[str, int | float | bool] = {}
    for scalar in operator.scalars:
        name, rule = scalar.name, operator.scalar_rules.get(scalar.name)
        value = arguments.get(name, default_of(scalar, rule))
        if value is REQUIRED:
            raise ArgumentError(f"{operator.name} needs {name}", name)
        is_given = value is not None or not scalar.type.endswith("?")
        if name in operator.flagged_scalars:
            scalars[flag_name(name)] = is_given
        if is_given and rule and rule.restricts:
            is_int = scalar.type.startswith("int")
            rule.check(name, as_int(name, value) if is_int else _as_float(name, value), dtype)
        value = value if is_given else absent_scalar(variant, name)
        scalars[name] = _scalar_value(scalar, value, dtype)
    for name in operator.ranges:
        low, high = scalars[f"{name}_min"], scalars[f"{name}_max"]
        if low > high:
            cause = f"{name}_min ({low}) is above {name}_max ({high})"
            raise ArgumentError(cause, name, Status.BAD_RANGE)
    return scalars


def scalar_arguments(operator: Operator, scalars: Scalars) -> dict[str, Any]:
    """The arguments from which `resolve_scalars` would make `scalars`."""
    absent = [name for name in operator.flagged_scalars if not scalars[flag_name(name)]]
    return {s.name: None if s.name in absent else scalars[s.name] for s in operator.scalars}


def absent_scalar(variant: Variant, name: str) -> int | float:
    """What None stands for: a range's widest bound, and elsewhere 0."""
    ranges, dtype = variant.operator.ranges, variant.dtype
    widest = {f"{stem}_min": dtype.lowest for stem in ranges}
    widest |= {f"{stem}_max": dtype.highest for stem in ranges}
    return widest.get(name, 0)


def _scalar_value(scalar: Argument, value: object, dtype: DType) -> int | float | bool:
    kind = scalar.type.rstrip("?")
    if kind == "bool":
        return as_bool(scalar.name, value)
    if kind == "float" or (kind == "Scalar" and dtype.is_float):
        return _as_float(scalar.name, value)
    number = as_int(scalar.name, value)
    low, high = (dtype.lowest, dtype.highest) if kind == "Scalar" else INT32_RANGE
    if not low <= number <= high:
        cause = f"{scalar.name} must be from {low} to {high}, not {number}"
        raise ArgumentError(cause, scalar.name)
    return number


def _as_float(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ArgumentError(f"{name} must be a number, not {value!r}", name)
    return float(value)


@cache
def python_signature(operator: Operator) -> inspect.Signature:
    """ATen's arguments, and `index` where the operator makes indices."""
    kind = inspect.Parameter
    parameters = [
        kind(argument.name, kind.POSITIONAL_OR_KEYWORD, default=argument.default)
        for argument in operator.signature.arguments
    ]
    if any(tensor.role == "indices" for tensor in operator.outputs):
        parameters.append(kind("index", kind.KEYWORD_ONLY, default=operator.index_formats[0].name))
    return inspect.Signature(parameters)
