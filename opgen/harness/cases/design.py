"""Designs of cases: their factors, the rows that cover them, and what a run has covered."""

import itertools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from opgen.harness.cases.covering import Column, Covering
from opgen.reference.windows import Array
from opgen.schema.implementation import Supports

# A value for each factor, by the factor's name.
Choices = Mapping[str, Any]
# The weight and the cost of each level of each factor.
_Columns = tuple[tuple[tuple[float, float], ...], ...]


class Level(NamedTuple):
    """A case takes any one of `values`. `needs` is a key of `supports` that its shape cannot tell.

    The work of a case grows with the product of its levels' `cost`.
    """

    label: str
    values: tuple[Any, ...]
    weight: float = 1
    cost: float = 1
    needs: str | None = None


Factor = tuple[Level, ...]


class Design(NamedTuple):
    """Any `strength` of the factors meet in every combination that costs at most `limit`."""

    rule: str
    strength: int
    limit: float
    factors: Mapping[str, Factor]
    least_rank: int = 1


@dataclass(frozen=True)
class Coverage:
    """`ruled_out` has the levels, or else the whole design, that each key of `supports` removed."""

    rule: str
    strength: int
    cases: int
    covered: int
    combinations: int
    factors: Mapping[str, list[str]]
    ruled_out: Mapping[str, list[str]]


@dataclass(frozen=True)
class Plan:
    """One design, less the levels that were `ruled_out`. With none left, it has no factors."""

    design: Design
    ruled_out: Mapping[str, list[str]]
    seed: tuple[int, ...]

    @cached_property
    def rows(self) -> Array:
        if not self.design.factors:
            return np.empty((0, 0), np.intp)
        return _rows(self._columns, self.design.strength, self.design.limit, self.seed)

    def first_rows(self, most: int | None) -> list[int]:
        """Those cover the most. After `most`, only the rows that have a new pair of levels."""
        if most is None or len(self.rows) <= most:
            return list(range(len(self.rows)))
        seen: set[object] = set()
        kept = []
        for number, row in enumerate(self.rows.tolist()):
            pairs = set(itertools.combinations(enumerate(row), 2))
            kept += [number] * (number < most or not pairs <= seen)
            seen |= pairs
        return kept

    def choices(self, row: int, rng: np.random.Generator) -> Choices:
        levels = zip(self.design.factors.items(), self.rows[row].tolist(), strict=True)
        draws = rng.random(len(self.design.factors)).tolist()
        return {
            name: factor[level].values[int(draw * len(factor[level].values))]
            for ((name, factor), level), draw in zip(levels, draws, strict=True)
        }

    def coverage(self, rows: Collection[int]) -> Coverage:
        """Of the rows that really ran."""
        rule, strength, factors = self.design.rule, self.design.strength, self.design.factors
        covering = _covering(self._columns, strength, self.design.limit)
        counts = covering.count(self.rows[list(rows)]) if factors else (0, 0)
        labels = {name: [level.label for level in factor] for name, factor in factors.items()}
        return Coverage(rule, strength, len(rows), *counts, labels, self.ruled_out)

    def within(self, supports: Supports, obstacle: Callable[[Choices], str | None]) -> "Plan":
        """Tries each level among the plainest of the other factors."""
        design = self.design
        plain = {name: factor[0].values[0] for name, factor in design.factors.items()}
        if key := obstacle(plain):
            return replace(self, design=design._replace(factors={}), ruled_out={key: ["all"]})
        ruled_out: dict[str, list[str]] = {}
        factors: dict[str, Factor] = {}
        for name, factor in design.factors.items():
            for level in factor:
                lacks = level.needs and not getattr(supports, level.needs)
                if key := level.needs if lacks else obstacle({**plain, name: level.values[0]}):
                    ruled_out.setdefault(key, []).append(f"{name}: {level.label}")
                else:
                    factors[name] = (*factors.get(name, ()), level)
        longest_first = dict(sorted(factors.items(), key=lambda item: -len(item[1])))
        return replace(self, design=design._replace(factors=longest_first), ruled_out=ruled_out)

    @property
    def _columns(self) -> _Columns:
        factors = self.design.factors.values()
        return tuple(tuple((level.weight, level.cost) for level in factor) for factor in factors)


def _covering(columns: _Columns, strength: int, limit: float) -> Covering:
    arrays = (np.array(column, np.float64).T for column in columns)
    return Covering([Column(weights, c / c.min()) for weights, c in arrays], strength, limit)


@lru_cache(maxsize=256)
def _rows(columns: _Columns, strength: int, limit: float, seed: tuple[int, ...]) -> Array:
    """Functions of one kind have the same rows."""
    return _covering(columns, strength, limit).rows(np.random.default_rng(seed))
