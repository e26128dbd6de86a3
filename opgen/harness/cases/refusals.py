"""Calls that a function must refuse, each one change away from a valid call."""

from collections.abc import Iterator
from dataclasses import replace

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.cases.family import cases_of
from opgen.schema.scalars import flag_name


def refusals(valid: Case) -> list[Case]:
    scalars = _bad_scalars(valid) if valid.function.takes_scalars else ()
    return [*_null_pointers(valid), *cases_of(valid.function).refusals(valid), *scalars]


def _null_pointers(valid: Case) -> Iterator[Case]:
    for name in (tensor.name for tensor in valid.function.buffers if not tensor.is_optional):
        yield replace(valid, rule="a null pointer", null=(name,), status=Status.NULL_POINTER)


def _bad_scalars(valid: Case) -> Iterator[Case]:
    for name in valid.function.operator.ranges:
        scalars = {**valid.scalars, f"{name}_min": 2, f"{name}_max": 1}
        yield replace(valid, rule="a bad parameter", scalars=scalars, status=Status.BAD_RANGE)
    operator = valid.function.operator
    for name, rule in operator.scalar_rules.items():
        flag = {flag_name(name): True} if name in operator.flagged_scalars else {}
        for value in rule.invalid_values(valid.function.dtype):
            value = type(valid.scalars[name])(value)
            scalars = {**valid.scalars, **flag, name: value}
            yield replace(valid, rule="a bad parameter", scalars=scalars, status=rule.status)
