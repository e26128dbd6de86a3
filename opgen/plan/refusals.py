"""The scalars that a function refuses, as its operator declares."""

from collections.abc import Iterator
from typing import NamedTuple

from opgen.base.status import Status
from opgen.schema.operators import Variant
from opgen.schema.scalars import INT32_RANGE, flag_name


class Refusal(NamedTuple):
    """`condition` is C, for a kernel whose `params` have passed their own checks."""

    condition: str
    status: Status


def scalar_refusals(variant: Variant) -> Iterator[Refusal]:
    operator = variant.operator
    for name in operator.ranges:
        ends = (operator.variable(f"{name}_{end}") for end in ("min", "max"))
        yield Refusal(" > ".join(ends), Status.BAD_RANGE)
    floats = {scalar.name for scalar in operator.scalars if scalar.type.startswith("float")}
    for name, rule in operator.scalar_rules.items():
        low, high = rule.bounds(variant.dtype)
        is_float = name in floats and rule.restricts
        value = operator.variable(name)
        tests = {
            f"!({value} >= {low})" if is_float else f"{value} < {low}": (
                is_float or low > INT32_RANGE[0]
            ),
            f"{value} > {high}": is_float or high < INT32_RANGE[1],
            f"{value} == {rule.excludes}": rule.excludes is not None,
        }
        if condition := any_of([test for test, is_needed in tests.items() if is_needed]):
            if name in operator.flagged_scalars:
                condition = f"{operator.variable(flag_name(name))} && ({condition})"
            yield Refusal(condition, rule.status)


def any_of(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else " || ".join(f"({test})" for test in tests)
