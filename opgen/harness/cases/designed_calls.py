"""What a row of a design asks of a call, beside its extents."""

from collections.abc import Collection

import numpy as np

from opgen.harness.cases import levels
from opgen.harness.cases.case import Wishes
from opgen.harness.cases.design import Choices, Design, Factor
from opgen.harness.cases.values import PEAKS
from opgen.plan.function import Function
from opgen.schema.scalars import flag_name
from opgen.schema.types import DType


def with_call_factors(design: Design, function: Function, fillings: Collection[str]) -> Design:
    joined = _call_factors(function, fillings, is_large="size" in design.factors)
    return design._replace(factors={**design.factors, **joined, **design.factors})


def _call_factors(
    function: Function, fillings: Collection[str], is_large: bool
) -> dict[str, Factor]:
    operator = function.operator
    scalars = {scalar.name for scalar in operator.scalars}
    names = {*fillings, PEAKS}
    names &= set(levels.LARGE_VALUES) if is_large else names
    has = {
        "activation": "activation" in operator.ranges and not function.dtype.is_float,
        "divisor": {"count_include_pad", "divisor_override"} <= scalars,
        "zero point": "input_zero_point" in scalars,
        "scale": {"input_zero_point", "output_zero_point", "multiplier", "shift"} <= scalars,
        "depth multiplier": "depth_multiplier" in operator.shape_fields,
        "bias": any(tensor.is_optional for tensor in operator.inputs),
    }
    factors = {
        "values": tuple(level for level in levels.VALUES if names.issuperset(level.values)),
        "alignment": levels.ALIGNMENTS,
        "activation": levels.ACTIVATIONS,
        "divisor": levels.DIVISORS,
        "zero point": levels.ZERO_POINTS,
        "scale": levels.SCALES,
        "depth multiplier": levels.DEPTH_MULTIPLIERS,
        "bias": levels.BIASES,
    }
    if operator.constants:
        factors["values"] = levels.LARGE_WEIGHTED_VALUES if is_large else levels.WEIGHTED_VALUES
    if is_large:  # The first levels are enough to choose between a fast path and the general one.
        factors = {name: f if name == "values" else f[:2] for name, f in factors.items()}
    return {name: factor for name, factor in factors.items() if has.get(name, True)}


def wishes_of(function: Function, choices: Choices, rng: np.random.Generator) -> Wishes:
    scalars: dict[str, int | float | bool] = {}
    if "activation" in choices:
        scalars |= _activation(choices["activation"], function.dtype, rng)
    if (divisor := choices.get("divisor")) == "given":
        given = int(rng.integers(1, 10))
        scalars |= {flag_name("divisor_override"): True, "divisor_override": given}
    elif "divisor" in choices:
        scalars |= {flag_name("divisor_override"): False, "divisor_override": 0}
        scalars["count_include_pad"] = divisor == "padding counts"
    if "zero point" in choices:
        scalars |= _quantization(choices, function.dtype, rng)
    shift, kept = choices["alignment"]
    aligned = _aligned(function, kept)
    return Wishes(choices["values"], scalars, {}, choices.get("bias", True), shift, aligned)


def _aligned(function: Function, kept: str | int) -> tuple[str, ...]:
    names = [tensor.name for tensor in function.inputs]
    if isinstance(kept, str):
        return tuple(names) if kept else ()
    del names[kept % len(names)]
    return (*names, *(tensor.name for tensor in function.operator.outputs))


def _activation(kind: str, dtype: DType, rng: np.random.Generator) -> dict[str, int]:
    """Bounds that cut off some maxima and some averages, and leave others."""
    lowest, highest = int(dtype.lowest), int(dtype.highest)
    shares = sorted([rng.uniform(0.3, 0.6), rng.uniform(0.5, 0.95)])
    low, high = (lowest + int(share * (highest - lowest)) for share in shares)
    low, high = {
        "none": (lowest, highest),
        "from zero": (0, highest),
        "a lower bound": (low, highest),
        "an upper bound": (lowest, high),
        "both bounds": (low, high),
    }[kind]
    return {"activation_min": low, "activation_max": high}


def zero_point_of(level: str, dtype: DType, rng: np.random.Generator) -> int:
    points = {"lowest": int(dtype.lowest), "0": 0, "highest": int(dtype.highest)}
    return points.get(level, int(rng.integers(points["lowest"], points["highest"])))


def _quantization(choices: Choices, dtype: DType, rng: np.random.Generator) -> dict[str, int]:
    lowest, highest = int(dtype.lowest), int(dtype.highest)
    zero_point = zero_point_of(choices["zero point"], dtype, rng)
    scalars = {"input_zero_point": zero_point}
    if choices.get("scale", "any") != "any":
        multiplier, shift = 2**30, 1
        if choices["scale"] == "near 1":
            multiplier, shift = int(rng.integers(2**30, 2**31)), int(rng.integers(-1, 2))
        # This keeps the outputs of random inputs from saturating.
        centred = min(max(zero_point * multiplier >> (31 - shift), lowest), highest)
        scalars |= {"multiplier": multiplier, "shift": shift, "output_zero_point": centred}
    return scalars
