"""A layer's `activation`: the quantized operators take one, and a float32 max pool gains one."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from opgen.errors import ArgumentError
from opgen.resources import YAML_DIR
from opgen.schema.arguments import Variant
from opgen.schema.catalog import builtin_catalog
from opgen.schema.operators import Operator, read_operators

_LARGEST = float(np.finfo(np.float32).max)


def with_activation(variant: Variant, bounds: tuple[object, ...]) -> Variant:
    """`variant`, or its twin that clamps."""
    name = variant.operator.name
    if "activation" in variant.operator.ranges:
        return variant
    twin = _twins().get(name)
    if twin is None or variant.dtype not in twin.dtypes:
        raise ArgumentError(
            f"{name} on {variant.dtype.name} takes no activation; "
            "quantized_max_poolNd does, and max_poolNd on float32",
            "activation",
        )
    for bound in bounds:
        if isinstance(bound, int | float) and not (
            abs(bound) <= _LARGEST or abs(bound) == math.inf
        ):
            raise ArgumentError(
                f"activation must be two float32 numbers, not {bound}", "activation"
            )
    return replace(variant, operator=twin)


@cache
def _twins() -> dict[str, Operator]:
    catalog, path = builtin_catalog(), YAML_DIR / "clamped_max_pool.yaml"
    operators = read_operators(path, YAML_DIR, catalog.dtypes, catalog.index_formats)
    return {operator.name.removeprefix("clamped_"): operator for operator in operators}
