"""Checks of a reference's arguments."""

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.reference.windows import Array
from opgen.shapes.axes import as_int

FLOATS = ("float16", "bfloat16", "float32", "float64")
QUANTIZED = ("int8", "uint8", "int16")
ALL_TYPES = (*FLOATS, *QUANTIZED, "int32", "int64")


def check_tensor(
    name: str,
    tensor: Array,
    dtypes: tuple[str, ...] = ALL_TYPES,
    shape: tuple[int, ...] | None = None,
) -> None:
    if not isinstance(tensor, np.ndarray):
        raise ArgumentError(f"{name} must be a NumPy array, not {type(tensor).__name__}", name)
    if tensor.dtype.name not in dtypes:
        raise ArgumentError(f"{name} must be {' or '.join(dtypes)}, not {tensor.dtype}", name)
    if shape is not None and tensor.shape != shape:
        raise ArgumentError(f"{name} must have shape {shape}, not {tensor.shape}", name)


def activation_range(tensor: Array, lowest: object, highest: object) -> tuple[int, int]:
    """The bounds of a quantized operator's result. None stands for the type's limit."""
    limits = np.iinfo(tensor.dtype)
    low = limits.min if lowest is None else as_int("activation_min", lowest)
    high = limits.max if highest is None else as_int("activation_max", highest)
    if not limits.min <= low <= high <= limits.max:
        cause = f"activation [{low}, {high}] is not a range of {tensor.dtype}"
        raise ArgumentError(cause, "activation", Status.BAD_RANGE)
    return low, high


def int_within(name: str, value: object, low: int, high: int, status: Status) -> int:
    if not low <= (number := as_int(name, value)) <= high:
        raise ArgumentError(f"{name} must be from {low} to {high}, not {number}", name, status)
    return number
