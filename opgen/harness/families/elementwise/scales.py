"""The scalars of a quantized sum or product, and inputs that suit them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from opgen.harness.cases.case import Case, Wishes
from opgen.harness.cases.design import Choices
from opgen.harness.cases.designed_calls import zero_point_of
from opgen.harness.cases.family import Draw
from opgen.plan.function import Function
from opgen.reference.elementwise import SUM_SHIFTS
from opgen.reference.requantize import quantize_scale, requantize
from opgen.reference.windows import Array
from opgen.schema.implementation import Supports
from opgen.schema.scalars import Scalars

FILLINGS = ("values near the zero point", "every pair")
_SIDES = ("input", "other")
_ZERO_POINTS = ("input_zero_point", "other_zero_point", "output_zero_point")


def likely(
    rng: np.random.Generator, function: Function, drawn: Scalars, supports: Supports
) -> Scalars:
    """Most scalars from anywhere in their ranges give only the zero point, or saturate."""
    scalars, dtype = dict(drawn), function.dtype
    if rng.random() < 0.8:
        scalars |= _scales(rng, function, "coarse" if rng.random() < 0.3 else "as in a model")
    if not supports.unusual_quantization:
        for name in _ZERO_POINTS:
            scalars[name] = min(max(scalars[name], -128), 127) * (dtype.bits == 8)
        if _is_sum(function):
            scalars["other_multiplier"] = abs(scalars["other_multiplier"])
    return scalars


def wished(
    rng: np.random.Generator, function: Function, choices: Choices, wishes: Wishes
) -> Wishes:
    """As in TFLite, only 8 bits have zero points."""
    dtype, kind = function.dtype, choices["scale"]
    scalars = {**wishes.scalars, **_scales(rng, function, kind)}
    for name, factor in zip(_ZERO_POINTS[1:], ("other", "output"), strict=True):
        level = choices.get(f"{factor} zero point", "any")
        own = zero_point_of(level, dtype, rng)
        scalars[name] = scalars["input_zero_point"] if level == "the same" else own
    scalars |= dict.fromkeys(_ZERO_POINTS if dtype.bits > 8 else (), 0)
    if wishes.filling == FILLINGS[0] and not _is_sum(function):
        scalars["shift"] = int(rng.integers(-3, 4)) if dtype.bits == 8 else -1
    elif kind == "on a rounding tie":
        return _on_a_tie(rng, function, replace(wishes, scalars=scalars))
    return replace(wishes, scalars=scalars)


def filled(function: Function, draw: Draw) -> dict[str, Array]:
    dtype, inputs = function.dtype, {}
    for tensor, side, step in zip(function.inputs, _SIDES, (1, 256), strict=True):
        shape = draw.extents.shape(tensor.plane)
        if draw.filling == "every pair":
            # An odd stride visits each pair of high bytes, and varies both within a vector.
            places = np.arange(draw.extents.count(tensor.plane)).reshape(shape) * 40_503 // step
            low = draw.rng.integers(2 ** (dtype.bits - 8), size=shape)
            array = (places % 256 - 128 << dtype.bits - 8) + low
        else:
            array = draw.scalars[f"{side}_zero_point"] + draw.rng.integers(-5, 6, shape)
        inputs[tensor.name] = np.asarray(np.clip(array, dtype.lowest, dtype.highest), dtype.numpy)
    return inputs


def traits(case: Case) -> Iterator[str]:
    function, scalars = case.function, case.scalars
    dtype, shift = function.dtype, int(scalars["shift"])
    usual = range(-128, 128) if dtype.bits == 8 else range(1)
    is_unusual = _is_sum(function) and (scalars["other_multiplier"] < 0 or shift > 0)
    if is_unusual or any(scalars[name] not in usual for name in _ZERO_POINTS):
        yield "unusual_quantization"
    points = (scalars[f"{side}_zero_point"] for side in _SIDES)
    spans = [max(dtype.highest - point, point - dtype.lowest) for point in points]
    largest = spans[0] * spans[1]
    if _is_sum(function):
        scales = (abs(scalars[f"{s}_multiplier"]) * 2.0 ** scalars[f"{s}_shift"] for s in _SIDES)
        terms = (span * scale for span, scale in zip(spans, scales, strict=True))
        largest = sum(terms) * 2.0 ** (SUM_SHIFTS[dtype.bytes] - 31)
    # TFLite shifts the result left, and adds the output's zero point, in 32 bits.
    if largest >= (2 ** (30 - shift) if shift >= 0 else 2**31 - 1):
        yield "huge_sums"


def _is_sum(function: Function) -> bool:
    return "input_multiplier" in function.scalars


def _scales(rng: np.random.Generator, function: Function, kind: str) -> dict[str, int]:
    """With these, random inputs give outputs across the type's range."""
    powers = rng.uniform(-2, 2), rng.uniform(0, 1.5)
    if kind == "powers of two":
        powers = int(rng.integers(-2, 3)), int(rng.integers(3))
    elif kind == "equal":
        powers = 0, rng.choice([0, powers[1]])
    elif kind == "far apart":
        powers = rng.choice([-1, 1]) * rng.uniform(3, 24), rng.uniform(-6, 3)
    other, output = (2.0 ** float(power) for power in powers)
    if not _is_sum(function):
        scales = {"": 2.0 ** (1 - function.dtype.bits) * min(other, 4) / output}
    else:
        # As TFLite has it: the larger input is halved, and each keeps a fraction of many bits.
        twice, fraction = 2 * max(other, 1), 2.0 ** SUM_SHIFTS[function.dtype.bytes]
        scales = {"input_": 1 / twice, "other_": other / twice, "": 2 / output / fraction}
        if kind == "coarse":  # With few bits of fraction, the rounding of each term shows.
            lost = fraction / rng.uniform(2.1, 16)
            scales = {key: scale / lost if key else scale * lost for key, scale in scales.items()}
    scalars = {}
    for key, scale in scales.items():
        scalars[f"{key}multiplier"], scalars[f"{key}shift"] = quantize_scale(scale)
    return scalars


def _on_a_tie(rng: np.random.Generator, function: Function, wishes: Wishes) -> Wishes:
    """A pair of inputs, and the multiplier that leaves their result just beside a step."""
    scalars = {name: int(value) for name, value in wishes.scalars.items()}
    dtype, rounding = function.dtype, function.project.rounding
    pair = rng.integers(int(dtype.lowest), int(dtype.highest), 2, dtype.numpy, endpoint=True)
    first, other = (int(x) - scalars[f"{s}_zero_point"] for x, s in zip(pair, _SIDES, strict=True))
    exact = first * other
    if _is_sum(function):
        first, other = (
            int(requantize(x << SUM_SHIFTS[dtype.bytes], *_scale_of(scalars, side), rounding))
            for x, side in zip((first, other), _SIDES, strict=True)
        )
        exact = first - other if function.operator.name.endswith("sub") else first + other
    multiplier = scalars["multiplier"]
    for step in (2**20, 2**10, 1):
        tried = np.minimum(multiplier + step * np.arange(1025), 2**31 - 2)
        results = requantize(exact, tried, scalars["shift"], rounding)
        multiplier = int(tried[np.flatnonzero(results == results[0])[-1]])
    scalars["multiplier"] = multiplier + int(rng.integers(2))
    return replace(wishes, scalars=scalars, constants={"self": pair[0], "other": pair[1]})


def _scale_of(scalars: dict[str, int], side: str) -> tuple[int, int]:
    return scalars[f"{side}_multiplier"], scalars[f"{side}_shift"]
