"""Layers that differ only in their constants have one copy of their code."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from opgen.plan.function import Function


@dataclass(frozen=True, eq=False)
class SharedCode:
    code: Any
    layers: tuple[Function, ...]

    @property
    def symbol(self) -> str:
        """Also the name of its files."""
        return f"{self.layers[0].symbol}_shared"


def plan_shared_code(functions: Iterable[Function]) -> list[SharedCode]:
    alike: dict[Hashable, list[Function]] = defaultdict(list)
    for function in (each for each in functions if each.layer and not each.is_empty):
        if (key := function.code_key) is not None:
            alike[function.operator.family, key].append(function)
    shared = (layers for layers in alike.values() if len(layers) > 1)
    codes = [SharedCode(layers[0].shared_code(layers), tuple(layers)) for layers in shared]
    return [each for each in codes if each.code is not None]
