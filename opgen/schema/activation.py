"""A layer's `activation`: the quantized operators take one, and some float operators gain one."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.schema.operators import Operator, Variant
from opgen.schema.signature import parse_signature

_LARGEST = float(np.finfo(np.float32).max)
_BOUNDS = "Scalar? activation_min=None, Scalar? activation_max=None"


def with_activation(variant: Variant, bounds: tuple[object, ...]) -> Variant:
    """`variant`, or its twin that clamps."""
    operator = variant.operator
    if "activation" in operator.ranges:
        return variant
    if variant.dtype.name not in operator.facts.activation_dtypes:
        raise ArgumentError(
            f"{operator.name} on {variant.dtype.name} takes no activation; the quantized pools "
            "do, and on float32 max_poolNd, avg_poolNd and adaptive_avg_poolNd",
            "activation",
        )
    for bound in bounds:
        if isinstance(bound, int | float) and not (
            abs(bound) <= _LARGEST or abs(bound) == math.inf
        ):
            raise ArgumentError(
                f"activation must be two float32 numbers, not {bound}", "activation"
            )
    return replace(variant, operator=_clamped(operator))


@cache
def _clamped(operator: Operator) -> Operator:
    """The operator with a range's two bounds as its last arguments. A project cannot name it."""
    arguments, _, results = operator.signature.text.partition(") ->")
    summary = operator.summary.removesuffix(".")
    return replace(
        operator,
        signature=parse_signature(f"clamped_{arguments}, {_BOUNDS}) ->{results}"),
        summary=f"{summary}, clamped to the activation range. A NaN stays a NaN.",
        dtypes=tuple(t for t in operator.dtypes if t.name in operator.facts.activation_dtypes),
        unclamped=operator,
    )
