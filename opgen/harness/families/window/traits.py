"""What is special about a call on windows."""

import math
from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.families.window.indices import is_tap
from opgen.reference.windows import Array, planes
from opgen.schema.families.window import windowed
from opgen.schema.types import IndexFormat
from opgen.shapes.geometry import Geometry

_HUGE = 2**15


@lru_cache(maxsize=1024)  # A case asks as it is drawn, and again as it is judged.
def geometry_traits(geometry: Geometry) -> frozenset[str]:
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
            if axis.dilation > axis.size or max(axis.before, axis.after) >= axis.span
            for output in range(axis.pooled)
        ),
    }
    return frozenset(name for name, is_present in present.items() if is_present)


def input_traits(case: Case, wanted: Collection[str]) -> Iterator[str]:
    operator, index = windowed(case.function.operator), case.function.index
    for tensor in operator.inputs:
        if index and tensor.role == "indices":
            yield from _index_traits(case.inputs[tensor.name], index, case.geometry, wanted)
    tells_which = bool(operator.reduction and operator.scatter) or any(
        tensor.role == "indices" for tensor in operator.outputs
    )
    if tells_which and "ties" in wanted and "self" in case.inputs:
        rows = planes(case.inputs["self"], case.geometry, operator.source.plane)
        with np.errstate(invalid="ignore"):
            is_half = case.function.dtype.is_float and case.function.dtype.bits == 16
            ordered = np.sort(rows.astype(np.float32) if is_half else rows)
        if (ordered[:, 1:] == ordered[:, :-1]).any():
            yield "ties"


def call_traits(case: Case) -> Iterator[str]:
    scalars, geometry = case.scalars, case.geometry
    if scalars.get("divisor_override"):
        yield "divisor_override"
    elif "count_include_pad" in scalars and "padding" in geometry_traits(geometry):
        yield "counted_padding" if scalars["count_include_pad"] else "uncounted_padding"
    if case.function.operator.requantizes and "shift" in scalars and case.status == Status.OK:
        # TFLite shifts what its division leaves of the shift into the sum, in 32 bits.
        count, dtype = math.prod(geometry.sizes("full")), case.function.dtype
        zero_point, left = scalars["input_zero_point"], scalars["shift"] - count.bit_length() + 1
        largest = count * max(dtype.highest - zero_point, zero_point - dtype.lowest)
        if largest * 2 ** max(left, 0) >= 2**31 - (2**30 if left >= 0 else 0):
            yield "huge_sums"


def _index_traits(
    array: Array, index: IndexFormat, geometry: Geometry, wanted: Collection[str]
) -> Iterator[str]:
    if (array == index.empty).any():
        yield "empty_windows"
    if index.within == "plane" and "stray_indices" in wanted:
        sizes = geometry.sizes("full")
        inside = (array >= 0) & (array < math.prod(sizes))
        coordinates = np.unravel_index(np.where(inside, array, 0), sizes)
        if any((inside & ~is_tap(geometry, *along)).any() for along in enumerate(coordinates)):
            yield "stray_indices"
