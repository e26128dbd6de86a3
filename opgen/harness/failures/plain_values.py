"""Plainer values for a case: small whole numbers in the same order, and fewer special ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from opgen.harness.cases.case import Case
from opgen.harness.cases.family import cases_of
from opgen.harness.cases.values import every_place, float_classes
from opgen.harness.cases.verdict import Mismatch
from opgen.reference.windows import Array
from opgen.schema.memory import bits_of
from opgen.schema.scalars import flag_name
from opgen.schema.types import DType

_FEW = 16
_PLAIN_LIMIT = 1e6
_SIGN_COST = 1e3
# With these, a convolution only adds up its window, and a mean is not scaled.
_PLAIN_CONSTANTS = {
    "weight": 1,
    "bias": 0,
    "multiplier": 2**30,
    "shift": 1,
    "input_zero_point": 0,
    "other_zero_point": 0,
    "output_zero_point": 0,
}


def plainer_values(case: Case) -> Iterator[Case]:
    dtype = case.function.dtype
    # A layer's arguments are compiled in, and those of a call to refuse must stay bad.
    if case.function.takes_scalars and not case.status:
        yield from _plainer_constants(case)
        for name in case.function.operator.flagged_scalars:
            yield replace(case, scalars={**case.scalars, flag_name(name): False, name: 0})
        for name in case.function.operator.ranges:
            for bound, widest in ((f"{name}_min", dtype.lowest), (f"{name}_max", dtype.highest)):
                yield replace(case, scalars={**case.scalars, bound: widest})
    for name, array in _value_inputs(case).items():
        for plainer in _plainer(array, case.function.dtype_named(name)) if array.size else ():
            yield replace(case, inputs={**case.inputs, name: plainer})


def plainer_window(case: Case, mismatch: Mismatch) -> Iterator[Case]:
    """Zeros outside the wrong element's window: how a layer, whose shape is fixed, gets small."""
    function = case.function
    for tensor in (t for t in function.operator.inputs if t.role == "values"):
        name, array = tensor.name, case.inputs[tensor.name]
        places = every_place(cases_of(function).blamed(case.extents, mismatch, tensor))
        window, dtype = np.asarray(array[places]), function.dtype_named(name)
        for values in (window, *(_plainer(window, dtype) if window.size else ())):
            alone = np.zeros_like(array)
            alone[places] = values
            yield replace(case, inputs={**case.inputs, name: alone})


def oddness(case: Case) -> float:
    """Falls as the values get plainer."""
    total = 0.0
    for name, array in _value_inputs(case).items():
        numbers, dtype = _as_doubles(array), case.function.dtype_named(name)
        with np.errstate(invalid="ignore"):
            is_plain = (numbers == np.round(numbers)) & (abs(numbers) < _PLAIN_LIMIT)
            total += np.where(
                is_plain, abs(numbers) + np.signbit(numbers) * _SIGN_COST, _PLAIN_LIMIT
            ).sum()
        if dtype.is_float:
            total += (np.isnan(numbers) & (bits_of(array) != _quiet_nan(dtype))).sum()
    bounds = (case.function.dtype.lowest, case.function.dtype.highest)
    return (
        total + sum(value not in bounds for value in case.scalars.values()) + _odd_constants(case)
    )


def _plainer_constants(case: Case) -> Iterator[Case]:
    if "weight" in case.inputs:
        yield replace(case, inputs={**case.inputs, "weight": case.inputs["weight"].clip(-127)})
        scales = {name: case.inputs[name] for name in ("multiplier", "shift")}
        for channel in (0, -1):
            shared = {name: np.full_like(array, array[channel]) for name, array in scales.items()}
            yield replace(case, inputs={**case.inputs, **shared})
    for name, plain in _PLAIN_CONSTANTS.items() if case.function.operator.requantizes else ():
        if name in case.scalars:
            yield replace(case, scalars={**case.scalars, name: plain})
        elif name in case.inputs:
            array = np.full_like(case.inputs[name], plain)
            yield replace(case, inputs={**case.inputs, name: array})


def _odd_constants(case: Case) -> float:
    given = {**case.scalars, **case.inputs} if case.function.operator.requantizes else {}
    odd = (
        np.any(given[name] != plain) for name, plain in _PLAIN_CONSTANTS.items() if name in given
    )
    return 2.0 * sum(map(bool, odd))


def _value_inputs(case: Case) -> dict[str, Array]:
    inputs = case.function.operator.inputs
    return {t.name: case.inputs[t.name] for t in inputs if t.role == "values"}


def _plainer(array: Array, dtype: DType) -> Iterator[Array]:
    numbers, count = _as_doubles(array).ravel(), np.arange(array.size)
    classes = [m.ravel() for m in float_classes(array, dtype).values()] if dtype.is_float else []
    nothing = np.zeros(array.size, bool)
    special = np.logical_or.reduce([nothing, *classes])
    if dtype.is_float and classes[-1].any():
        special |= numbers == 0

    def ranked(keys: Array, kept: Array, signed: bool = False) -> Iterator[Array]:
        levels, ranks = np.unique(keys[~kept], return_inverse=True)
        negatives = int((levels < 0).sum()) if signed else 0
        ranks += (ranks >= negatives) - negatives
        if ranks.max(initial=0) <= (2**dtype.bits // 256 if dtype.is_float else dtype.highest):
            result = array.flatten()
            result[~kept] = ranks.astype(dtype.numpy)
            yield result.reshape(array.shape)

    yield from ranked(count, nothing)
    yield from ranked(-count, nothing)
    places = np.flatnonzero(special)
    groups = np.array_split(places, min(len(places), _FEW)) if len(places) else []
    for dropped in (nothing, special, *classes, *(np.isin(count, group) for group in groups)):
        kept = special & ~dropped
        for fill in (-1, 1) if dropped.any() else (1,):
            keys = np.where(dropped, fill * 1e300 * (1 + count / array.size), numbers)
            yield from ranked(np.argsort(np.argsort(keys, kind="stable")), kept)
            yield from ranked(keys, kept)
            yield from ranked(keys, kept, signed=True)
    if dtype.is_float:
        quiet = array.copy()
        bits_of(quiet)[float_classes(array, dtype)["nan"]] = _quiet_nan(dtype)
        yield quiet
    else:  # There may be too many values to rank.
        yield from (np.ones_like(array), np.asarray(array & dtype.highest))


def _quiet_nan(dtype: DType) -> int:
    return dtype.infinity_bits | (dtype.sign_mask >> dtype.exponent_bits + 1)


def _as_doubles(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)
