"""Covering arrays: few rows, in which any `strength` columns show every combination of levels.

The array grows a column at a time (Lei and Tai's in-parameter-order strategy).
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from opgen.reference.windows import Array

_OPEN = -1


class Column(NamedTuple):
    """For each level: how often it is chosen where any would do, and what it multiplies cost by."""

    weights: Array
    costs: Array


@dataclass(frozen=True)
class Covering:
    """No row costs more than `limit`, so a combination that alone costs more is left out.

    Each column has a level that costs 1. The array is smallest if the longest columns come first.
    """

    columns: Sequence[Column]
    strength: int
    limit: float

    def rows(self, rng: np.random.Generator) -> Array:
        """The number of a level, by row and column."""
        first = tuple(range(min(self.strength, len(self.columns))))
        rows = rng.permutation(np.argwhere(self._wanted(first)))
        for column in range(len(first), len(self.columns)):
            rows = self._with_column(rng, np.pad(rows, [(0, 0), (0, 1)], constant_values=_OPEN))
            added = self._packed(self._missing(rows, column), column + 1)
            for open_column in range(column + 1):
                free = self._preferences(rng, added, open_column).argmax(axis=1)
                chosen = added[:, open_column]
                chosen[:] = np.where(chosen == _OPEN, free, chosen)
            rows = np.concatenate([rows, added])
        return rng.permutation(rows)

    def count(self, rows: Array) -> tuple[int, int]:
        """How many of the combinations these rows have, and how many there are."""
        width = len(self.columns)
        groups = list(itertools.combinations(range(width), min(self.strength, width)))
        wanted = sum(int(self._wanted(group).sum()) for group in groups)
        return wanted - sum(int(self._unseen(rows, group).sum()) for group in groups), wanted

    def _wanted(self, group: Sequence[int]) -> Array:
        costs = reduce(np.multiply.outer, (self.columns[column].costs for column in group))
        return np.asarray(costs <= self.limit)

    def _unseen(self, rows: Array, group: Sequence[int]) -> Array:
        unseen = self._wanted(group)
        unseen[tuple(rows[:, group].T)] = False
        return unseen

    def _groups(self, column: int) -> list[tuple[int, ...]]:
        return [(*g, column) for g in itertools.combinations(range(column), self.strength - 1)]

    def _costs(self, rows: Array) -> Array:
        costs = np.ones(len(rows))
        for levels, column in zip(rows.T, self.columns, strict=False):
            costs *= np.where(levels == _OPEN, 1, column.costs[levels])
        return costs

    def _preferences(self, rng: np.random.Generator, rows: Array, column: int) -> Array:
        """Below 1, so that they only break ties. A level is the highest as often as it weighs."""
        weights, costs = self.columns[column]
        chance = rng.random((len(rows), len(weights))) ** (1 / weights)
        return np.where(np.outer(self._costs(rows), costs) <= self.limit, chance, -math.inf)

    def _with_column(self, rng: np.random.Generator, rows: Array) -> Array:
        """Fills the last column: each row takes the level that adds the most combinations."""
        column = rows.shape[1] - 1
        tables, places, start = [], [], 0
        for group in self._groups(column):
            wanted = self._wanted(group)
            tables.append(wanted.reshape(-1, wanted.shape[-1]))
            steps = np.array(wanted.strides[:-1], np.intp) // wanted.shape[-1]
            places.append(start + rows[:, list(group[:-1])] @ steps)
            start += len(tables[-1])
        unseen = np.concatenate(tables).astype(np.float64)
        preferences = self._preferences(rng, rows, column)
        for row, own, preference in zip(rows, np.stack(places, axis=1), preferences, strict=True):
            row[column] = level = (unseen.take(own, axis=0).sum(axis=0) + preference).argmax()
            unseen[own, level] = 0
        return rows

    def _missing(self, rows: Array, column: int) -> Iterator[tuple[list[int], Array]]:
        for group in self._groups(column):
            for levels in np.argwhere(self._unseen(rows, group)):
                yield list(group), levels

    def _packed(self, missing: Iterator[tuple[list[int], Array]], width: int) -> Array:
        """Each combination joins the first new row that has room for it."""
        rows = np.empty((0, width), np.intp)
        for group, levels in missing:
            agree = np.flatnonzero(((rows[:, group] == levels) | (rows[:, group] == _OPEN)).all(1))
            joined = rows[agree]
            joined[:, group] = levels
            if not len(agree := agree[self._costs(joined) <= self.limit]):
                agree, rows = np.array([len(rows)]), np.vstack([rows, np.full(width, _OPEN)])
            rows[agree[0], group] = levels
        return rows
