"""What an operator's reference says about a call."""

import importlib
import runpy
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from opgen.base.errors import FileError
from opgen.quantization.rounding import Rounding
from opgen.reference.windows import Array
from opgen.schema.arguments import python_signature, scalar_arguments
from opgen.schema.operators import Operator, Variant
from opgen.schema.scalars import Scalars
from opgen.shapes.extents import Extents


def reference_arguments(
    variant: Variant, extents: Extents, scalars: Scalars, inputs: Mapping[str, Array | None]
) -> dict[str, Any]:
    """The keywords that make the same call in Python, of a binding or a reference."""
    known: dict[str, Any] = {
        tensor.name: np.zeros(extents.shape(tensor.plane), variant.dtype_of(tensor).numpy)
        for tensor in variant.operator.tensors
        if tensor.role == "shape"
    }
    known |= {**extents.arguments(), **scalar_arguments(variant.operator, scalars), **inputs}
    known.setdefault("index", variant.index and variant.index.name)
    return {name: known[name] for name in python_signature(variant.operator).parameters}


def reference_outputs(
    variant: Variant,
    extents: Extents,
    scalars: Scalars,
    inputs: Mapping[str, Array | None],
    rounding: Rounding = "double",
) -> dict[str, Array]:
    operator = variant.operator
    if operator.unclamped:
        plain = replace(variant, operator=operator.unclamped)
        unclamped = reference_outputs(plain, extents, scalars, inputs, rounding)
        return {name: _clamped(array, scalars) for name, array in unclamped.items()}
    reference = _reference(operator)
    if operator.requantizes:
        reference = partial(reference, rounding=rounding)
    with _pack_faults(operator), np.errstate(all="ignore"):
        result = reference(**reference_arguments(variant, extents, scalars, inputs))
        results = result if isinstance(result, tuple) else (result,)
        outputs = dict(zip(operator.outputs, map(np.asarray, results), strict=True))
        for tensor, array in outputs.items():
            wanted = variant.dtype_of(tensor).numpy, extents.shape(tensor.plane)
            if (array.dtype, array.shape) != wanted:
                raise TypeError(f"{tensor.name} is {array.dtype, array.shape}, not {wanted}")
    return {tensor.name: array for tensor, array in outputs.items()}


def _clamped(array: Array, scalars: Scalars) -> Array:
    """Unlike `clip`, it keeps the sign of a zero that lies on a bound."""
    low, high = np.array([scalars["activation_min"], scalars["activation_max"]], array.dtype)
    with np.errstate(invalid="ignore"):
        return np.where(array < low, low, np.where(array > high, high, array))


@cache
def _reference(operator: Operator) -> Callable[..., Any]:
    """`file.py:function` in the operator's pack, or `module:function`."""
    module, _, name = operator.reference.rpartition(":")
    with _pack_faults(operator):
        if module.endswith(".py"):
            names = runpy.run_path(str(operator.pack / module))
        else:
            names = vars(importlib.import_module(module))
        if name not in names:
            raise NameError(f"{module} has no function {name}")
    return names[name]  # type: ignore[no-any-return]


@contextmanager
def _pack_faults(operator: Operator) -> Iterator[None]:
    """A reference can raise anything. Names the line of it, or else the line that names it."""
    try:
        yield
    except Exception as error:
        cause = f"the reference of {operator.name} failed: {type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename:
            raise FileError(error.filename, error.lineno, cause) from error
        own_file = str(operator.pack / operator.reference.rpartition(":")[0])
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.filename == own_file:
                raise FileError(own_file, frame.lineno, cause) from error
        raise operator.document.error(("reference",), cause) from error
