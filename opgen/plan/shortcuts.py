"""The quicker schedules that a built-in elementwise layer's `form` and constants allow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from opgen.oracle.calls import reference_outputs
from opgen.plan.function import Function
from opgen.quantization.requantization import Requantization
from opgen.schedules.quantized import (
    RoundedProducts,
    RoundedQuotients,
    ScaledTerms,
    StraightLine,
    Term,
    fit_line,
    split_reciprocal,
)
from opgen.schedules.schedule import Candidate, Need
from opgen.schema.memory import Array

_JOINS = {"sum": "+", "difference": "-", "product": "*"}


def shortcuts(f: Function, form: str, bounds: tuple[int, int]) -> Iterator[Candidate]:
    assert f.layer
    scalars, gives_bytes = f.layer.scalars, f.result_dtype.bits == 8
    if form == "quotient":
        divisor = float(np.float32(scalars["scale"]))
        reach = max(abs(bound - int(scalars["zero_point"])) for bound in bounds)
        yield RoundedQuotients(divisor, split_reciprocal(divisor, reach) if gives_bytes else None)
    elif form == "reciprocal":
        factor = 1 / np.float32(scalars["scale"])
        yield RoundedProducts(float(factor), int(factor.view(np.int32)))
    elif gives_bytes and f.dtype.bits == 8:
        scale, terms = _scale(f, "", int(scalars["output_zero_point"]), bounds), []
        for stem in (f"{tensor.c_name}_" for tensor in f.inputs):
            own = None if form == "product" else _scale(f, stem)
            terms.append(Term(int(scalars[f"{stem}zero_point"]), own))
        exact = ScaledTerms((*terms,), _JOINS[form], scale)
        if slopes := exact.slopes:
            points, results = (array.astype(np.int64) for array in every_result(f))
            line = fit_line(points, results, slopes, *bounds)
            yield StraightLine(line, (Need(line is not None, "a line through all its results"),))
        is_int8 = f.result_dtype.name == "int8" and -128 <= scale.zero_point <= 127
        needs = Need(is_int8, "int8 results"), Need(exact.fits_words, "sums that fit 32 bits")
        yield replace(exact, needs=needs)


def _scale(
    f: Function, stem: str, zero_point: int = 0, bounds: tuple[int, int] = (-128, 127)
) -> Requantization:
    assert f.layer
    multiplier, shift = (np.array([f.layer.scalars[stem + n]]) for n in ("multiplier", "shift"))
    return Requantization(multiplier, shift, zero_point, *bounds, f.project.rounding)


def every_result(f: Function) -> tuple[Array, Array]:
    """Of a layer on bytes: a row for each input, with all their combinations, and the results."""
    assert f.layer
    count = len(f.inputs)
    rows = np.indices((256,) * count, np.uint8).reshape(count, -1).view(f.dtype.numpy)
    inputs = dict(zip((tensor.name for tensor in f.inputs), rows, strict=True))
    extents = f.operator.extents(
        f.variant, rows.shape[1:], {**f.layer.extents.arguments(), "shapes": {}}
    )
    outputs = reference_outputs(f.variant, extents, f.layer.scalars, inputs, f.project.rounding)
    return rows, outputs[f.operator.outputs[0].name]
