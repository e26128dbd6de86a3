"""What is special about a case: it decides who supports the case, and names its failure."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from opgen.geometry import Geometry
from opgen.harness.values import bits_of
from opgen.reference.windows import Array, planes
from opgen.schema.implementation import Supports
from opgen.schema.types import DType
from opgen.status import Status

if TYPE_CHECKING:
    from opgen.harness.cases import Case

# The traits that an implementation can declare, and then those that only describe.
RULES = Supports.features() | {"channels": "several channels", "negatives": "negative values"}

_HUGE = 2**15
_REFUSALS = {Status.NULL_POINTER: "null_pointers", Status.BAD_INDEX: "bad_indices"}
# PyTorch refuses these too. The rest are about opgen's own struct and limits.
_COMMON_REFUSALS = {"kernel_size", "stride", "padding", "dilation"}


def traits(case: "Case") -> frozenset[str]:
    found = {*geometry_traits(case.geometry), *_call_traits(case)}
    for tensor in case.function.operator.inputs:
        array = case.inputs[tensor.name]
        if tensor.holds == "values":
            found.update(_value_traits(array, case.function.dtype))
        elif (index := case.function.index) and (array == index.empty).any():
            found.add("empty_windows")
    return frozenset(found)


def lacking(case: "Case") -> str | None:
    """The rule of a trait of the case that its implementation does not support."""
    missing = missing_features(case.supports)
    found = traits(case) if missing else frozenset()
    return next((RULES[name] for name in missing if name in found), None)


@cache
def missing_features(supports: Supports) -> tuple[str, ...]:
    return tuple(name for name in Supports.features() if not getattr(supports, name))


def geometry_traits(geometry: Geometry) -> set[str]:
    axes = geometry.axes
    windows = {(axis.kernel, axis.stride, axis.before, axis.dilation) for axis in axes}
    present = {
        "batches": geometry.batch > 1,
        "empty_batch": geometry.batch == 0,
        "channels": geometry.channels > 1,
        "unequal_axes": len(windows) > 1,
        "padding": any(axis.before or axis.after for axis in axes),
        "asymmetric_padding": any(axis.before != axis.after for axis in axes),
        "wide_padding": any(max(axis.before, axis.after) > axis.kernel // 2 for axis in axes),
        "dilation": any(axis.dilation > 1 for axis in axes),
        "ceil_mode": geometry.ceil_mode,
        "huge_windows": any(max(axis.span, axis.stride) >= _HUGE for axis in axes),
        "empty_windows": any(
            not geometry.taps(number, output)
            for number, axis in enumerate(axes)
            if axis.dilation > axis.size
            for output in range(axis.pooled)
        ),
    }
    return {name for name, is_present in present.items() if is_present}


def _call_traits(case: "Case") -> Iterator[str]:
    operator, dtype = case.function.operator, case.function.dtype
    if case.status != Status.OK:
        yield _REFUSALS.get(case.status, "bad_parameters")
    if case.bad_params and (
        case.status == Status.TOO_LARGE
        or operator.geometry != "window"
        or not _COMMON_REFUSALS.issuperset(case.bad_params)
    ):
        yield "status_codes"
    if case.parts > 1:
        yield "parts"
    if not case.cleared:
        yield "uncleared_outputs"
    for name in operator.ranges:
        bounds = case.scalars[f"{name}_min"], case.scalars[f"{name}_max"]
        if bounds != (dtype.lowest, dtype.highest):
            yield "activation"
    tells_which = operator.schedule == "route" or any(
        tensor.holds == "indices" for tensor in operator.outputs
    )
    if tells_which and "self" in case.inputs:
        rows = planes(case.inputs["self"], case.geometry, operator.source.plane)
        with np.errstate(invalid="ignore"):
            ordered = np.sort(rows.astype(np.float64) if dtype.is_float else rows)
        if (ordered[:, 1:] == ordered[:, :-1]).any():
            yield "ties"


def _value_traits(array: Array, dtype: DType) -> Iterator[str]:
    if not dtype.is_float:
        yield from ["negatives"] if (array < 0).any() else []
        return
    bits = bits_of(array)
    magnitude = bits & (dtype.sign_mask - 1)
    smallest_normal = dtype.sign_mask >> dtype.exponent_bits
    places = {
        "nan": magnitude > dtype.infinity_bits,
        "infinities": magnitude == dtype.infinity_bits,
        "subnormals": (magnitude > 0) & (magnitude < smallest_normal),
        "signed_zeros": bits == dtype.sign_mask,
        "negatives": (bits > dtype.sign_mask) & (magnitude < dtype.infinity_bits),
    }
    yield from (name for name, where in places.items() if where.any())
