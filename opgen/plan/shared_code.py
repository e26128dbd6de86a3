"""Depthwise layers of one geometry have one copy of their code, and each its own constants."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

from opgen.plan.function import Function
from opgen.schedules.weighted.choose import Code, Weighted


@dataclass(frozen=True, eq=False)
class SharedCode:
    code: Code
    layers: tuple[Function, ...]

    @property
    def symbol(self) -> str:
        """Also the name of its files."""
        return f"{self.layers[0].symbol}_shared"


def plan_shared_code(functions: Iterable[Function]) -> list[SharedCode]:
    """The shared code takes each step of requantizing that any of its layers needs."""
    alike: dict[Code, dict[Function, Code]] = defaultdict(dict)
    for function in functions:
        if function.layer and function.operator.weight and function.shape.images:
            (schedule,) = function.schedules
            assert isinstance(schedule, Weighted)
            assert schedule.code
            key = replace(schedule.code, epilogue=schedule.code.epilogue.widest())
            alike[key][function] = schedule.code
    return [
        SharedCode(
            replace(key, epilogue=reduce(operator.or_, (code.epilogue for code in codes.values()))),
            tuple(codes),
        )
        for key, codes in alike.items()
        if len(codes) > 1
    ]
