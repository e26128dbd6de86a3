"""The designs that suit one function."""

from collections.abc import Collection, Iterable, Iterator

from opgen.harness.cases.design import Design, Level
from opgen.harness.cases.designed_calls import with_call_factors
from opgen.plan.function import Function
from opgen.schema.families.window import windowed

# A third axis multiplies the work of every case.
_LIMIT_SHARE = {0: 1, 1: 1, 2: 1, 3: 0.25}


def designs_for(
    function: Function, fillings: Collection[str], designs: Iterable[Design]
) -> Iterator[Design]:
    operator = windowed(function.operator)
    for design in designs:
        if "depth multiplier" in design.factors and "depth_multiplier" not in operator.shape_fields:
            continue
        factors = with_call_factors(design, function, fillings).factors
        if operator.geometry == "global":
            if "lanes" in factors or "step" in factors:
                continue
            # With no windows to try, there is time to cover the rest more closely.
            design = design._replace(strength=3 if design.strength > 1 else 1)
            factors = {n: f for n, f in factors.items() if n not in ("window", "side", "edge")}
        if operator.rank == 1:
            factors = {n: f for n, f in factors.items() if n not in ("rows", "lower edge")}
        factors = {
            name: tuple(level for level in factor if _exists(function, name, level))
            for name, factor in factors.items()
        }
        if max(operator.rank, 1) >= design.least_rank:
            limit = design.limit * _LIMIT_SHARE[operator.rank]
            yield design._replace(factors=factors, limit=limit)


def _exists(function: Function, name: str, level: Level) -> bool:
    """Whether the operator has the axis or the argument that the level sets."""
    operator, value = windowed(function.operator), level.values[0]
    dilates = "dilation" in operator.shape_fields and not operator.facts.refuses_dilation
    if name == "window":
        return dilates or value.dilation == 1
    if name == "form" and operator.rank == 1:
        return bool(value == ("a row", "a size of 1"))
    if name == "form":
        return dilates or value[1] != "another dilation"
    if name == "step":
        return dilates or value != "dilation"
    if name == "edge":
        return not operator.constants or value in ("exact", "ragged")
    if name == "quantity":
        return operator.rank >= {"height": 2, "plane": 2, "depth": 3}.get(value, 1)
    return True
