"""How far someone else's sum lies from the reference's, and how far it may."""

from dataclasses import replace

import numpy as np

from opgen.harness.cases.case import Case
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.scalars import widest_ranges
from opgen.plan.function import Function
from opgen.reference.windows import Array
from opgen.schema.memory import bits_of


def tolerance_key(case: Case) -> str | None:
    """The key of `supports` that applies. None does to a maximum, or to opgen's own kernels."""
    if not case.is_foreign or case.function.operator.only_selects:
        return None
    return "float_tolerance" if case.function.result_dtype.is_float else "integer_tolerance"


def tolerance_of(case: Case) -> int:
    key = tolerance_key(case)
    return getattr(case.supports, key) if key else 0


def describe_error(function: Function, error: float) -> str:
    return f"{error:.3g}" + " units in the last place" * function.result_dtype.is_float


def errors(case: Case, name: str, actual: Array, expected: Array) -> Array:
    """In the units of the tolerance. A NaN or an infinity that differs is infinitely far."""
    units = _units(case, name)
    with np.errstate(all="ignore"):
        distances = abs(actual.astype(np.float64) - expected.astype(np.float64)) / units
    return np.where(np.isinf(units), 0, np.where(np.isnan(distances), np.inf, distances))


def bounds(case: Case, name: str, expected: Array) -> tuple[Array, Array]:
    """The least and the greatest values within the tolerance. NaNs of both signs admit any."""
    dtype, units = case.function.result_dtype, _units(case, name)
    found = []
    for sign in (-1, 1):
        with np.errstate(all="ignore"):
            exact = expected.astype(np.float64) + sign * tolerance_of(case) * units
            if not dtype.is_float:
                found.append(exact.clip(dtype.lowest, dtype.highest).astype(dtype.numpy))
                continue
            bound = exact.astype(dtype.numpy)
            overshoots = sign * (bound.astype(np.float64) - exact) > 0
            bound = np.where(overshoots, np.nextafter(bound, expected), bound)
        bits_of(bound)[np.isinf(units)] = dtype.sign_mask - 1 | dtype.sign_mask * (sign < 0)
        found.append(bound)
    return found[0], found[1]


def _units(case: Case, name: str) -> Array:
    """For a float, the last place of what the inputs' magnitudes would give.

    Another order of adding errs by that much, however small the result is once terms cancel.
    Where the magnitudes overflow, the order decides everything, and the unit is infinite.
    """
    dtype = case.function.result_dtype
    if not dtype.is_float:
        return np.ones(())
    with np.errstate(all="ignore"):
        magnitudes = {
            key: np.where(np.isfinite(array), abs(array), np.zeros_like(array))
            for key, array in case.inputs.items()
        }
        unclamped = replace(case, scalars={**case.scalars, **widest_ranges(case.function.variant)})
        scale = abs(expected_outputs(unclamped, magnitudes)[name])
    exponents = (bits_of(scale) >> (dtype.bits - 1 - dtype.exponent_bits)).astype(np.int64)
    lowest_place = 2 ** (dtype.exponent_bits - 1) + dtype.bits - dtype.exponent_bits - 2
    units = np.ldexp(1.0, np.maximum(exponents, 1) - lowest_place)
    return np.where(exponents == 2**dtype.exponent_bits - 1, np.inf, units)
