"""The values of a kernel's scalars: the edges of each one's range, and anywhere in it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opgen.harness.cases import values
from opgen.schema.arguments import absent_scalar, resolve_scalars
from opgen.schema.operators import Variant
from opgen.schema.scalars import ScalarRule, Scalars, flag_name
from opgen.schema.signature import Argument

_FLOAT32 = np.finfo(np.float32)


def edges(variant: Variant) -> Iterator[Scalars]:
    """One scalar at a time, at each end of its range and where its sign turns."""
    operator = variant.operator
    bounds = widest_ranges(variant)
    for scalar in (s for s in operator.scalars if s.type != "bool" and s.name not in bounds):
        flag = {flag_name(scalar.name): True} if scalar.name in operator.flagged_scalars else {}
        yield from ({**flag, scalar.name: value} for value in _edges(variant, scalar))


def draw(rng: np.random.Generator, variant: Variant, tame: float = 0) -> dict[str, Any]:
    """With the chance `tame`, a scalar that has no stated range is small and positive."""
    operator = variant.operator
    given: dict[str, Any] = {}
    for scalar in operator.scalars:
        omitted = scalar.type.endswith("?") and rng.random() < 0.4
        given[scalar.name] = None if omitted else _value(rng, variant, scalar, tame)
    is_scaled = (
        operator.is_built_in and operator.requantizes and {"multiplier", "shift"} <= given.keys()
    )
    if is_scaled and rng.random() < 0.7:
        # A scale near 1, as in a model. Most others give only the zero point, or saturate.
        given["multiplier"] = 2**30 + int(rng.integers(2) * rng.integers(2**30))
        given["shift"] = int(rng.integers(-2, 4))
    for name in operator.ranges:
        bounds = [given[f"{name}_min"], given[f"{name}_max"]]
        if None not in bounds:
            given[f"{name}_min"], given[f"{name}_max"] = sorted(bounds)
    return dict(resolve_scalars(variant, given))


def widest_ranges(variant: Variant) -> Scalars:
    bounds = (f"{name}_{end}" for name in variant.operator.ranges for end in ("min", "max"))
    return {bound: absent_scalar(variant, bound) for bound in bounds}


def _value(rng: np.random.Generator, variant: Variant, scalar: Argument, tame: float) -> Any:
    """Often small, as divisors, shifts and zero points are; else at an edge, or anywhere."""
    if scalar.type == "bool":
        return bool(rng.integers(2))
    if scalar.name in widest_ranges(variant):
        return values.filled("ordinary values", rng, variant.dtype, (1,)).item()
    rule, (low, high) = _rule(variant, scalar), _range(variant, scalar)
    kind = type(low)
    if tame and not rule.restricts and rng.random() < tame:
        return kind(rng.integers(1, 8))
    small: Any
    anywhere: Any
    while True:
        if kind is int:
            small, anywhere = rng.integers(-4, 9), rng.integers(low, high, endpoint=True)
            # With fewer bits, so that each magnitude is as likely as the largest.
            lesser = anywhere >> rng.integers(int(high).bit_length() + 1)
        else:
            small, anywhere = rng.standard_normal(), rng.uniform(low / 2, high / 2) * 2
            lesser = small * 2.0 ** rng.integers(-126, 127)
        at_edge = _edges(variant, scalar)
        choices = [small, small, small, anywhere, lesser, at_edge[rng.integers(len(at_edge))]]
        value = kind(choices[rng.integers(len(choices))])
        if low <= value <= high and value != rule.excludes:
            return value


def _edges(variant: Variant, scalar: Argument) -> list[Any]:
    low, high = _range(variant, scalar)
    near = [0, -1, 1] if isinstance(low, int) else [0.0, -1.0, 1.0, float(_FLOAT32.tiny)]
    excluded = _rule(variant, scalar).excludes
    return [n for n in dict.fromkeys([low, high, *near]) if low <= n <= high and n != excluded]


def _rule(variant: Variant, scalar: Argument) -> ScalarRule:
    return variant.operator.scalar_rules.get(scalar.name) or ScalarRule()


def _range(variant: Variant, scalar: Argument) -> tuple[Any, Any]:
    rule, dtype, kind = _rule(variant, scalar), variant.dtype, scalar.type.rstrip("?")
    if kind == "int":
        return rule.bounds(dtype)
    if kind == "Scalar" and not dtype.is_float:
        return dtype.lowest, dtype.highest
    low, high = rule.bounds(dtype) if rule.restricts else (_FLOAT32.min, _FLOAT32.max)
    return float(low), float(high)
