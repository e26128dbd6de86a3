"""A function's test cases. Each depends only on the function, the seed and its number."""

import itertools
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opgen.harness.cases import scalars
from opgen.harness.cases.case import GENERATED, SHIFTS, Case
from opgen.harness.cases.design import Choices, Coverage, Plan
from opgen.harness.cases.family import Edge, Entry, KernelCases, cases_of, kernel_cases_of
from opgen.harness.cases.filling import Filler
from opgen.harness.cases.refusals import refusals
from opgen.harness.cases.traits import obstacle_of
from opgen.plan.function import Function
from opgen.schema.implementation import Supports
from opgen.shapes.extents import Extents

DEFAULT_CASES = 200

# A large layer gets fewer cases, so that the reference reads about this many elements.
_LAYER_BUDGET = 30_000_000
# A slice is about a second of work, beside which starting a process costs little.
_SLICE_CASES = 500
_SLICE_READS = 4_000_000


@dataclass(frozen=True)
class Suite:
    """Refusals, enumerated edges, the project's layers, and `random_cases` seeded random ones.

    If it is `designed`, a kernel's designed cases follow the first DEFAULT_CASES random ones, so a
    shorter suite is the start of a longer one. Random and designed cases keep to what the
    implementation `supports`, so that it gets as many as any.
    """

    function: Function
    seed: int
    random_cases: int
    supports: Supports = GENERATED
    designed: bool = False
    most_rows: int | None = None  # about, of one design

    def __len__(self) -> int:
        if layer := self.function.layer:
            wanted = min(self.random_cases, _LAYER_BUDGET // max(layer.extents.reads, 1))
            return len(self._refusals) + max(wanted, len(cases_of(self.function).fillings))
        designed = len(self._repeated) + len(self._rows) if self.has_designs else 0
        return self._first_random + self.random_cases + designed

    def __iter__(self) -> Iterator[Case]:
        return map(self.case, range(len(self)))

    def slices(self) -> list[range]:
        """The numbers of the cases, in runs that need no other. Calls in a row stay together."""
        reads = self.function.layer.extents.reads if self.function.layer else 0
        size = min(_SLICE_READS // (reads + 1) + 1, _SLICE_CASES)
        first = self._first_random + DEFAULT_CASES if self.has_designs else 0
        together = range(first + 1, first + len(self._repeated) if self.has_designs else 0)
        starts = [number for number in range(0, len(self), size) if number not in together]
        return [range(*ends) for ends in itertools.pairwise([*starts, len(self)])]

    @property
    def has_designs(self) -> bool:
        return self.designed and self.random_cases >= DEFAULT_CASES and not self.function.layer

    def case(self, number: int) -> Case:
        if number < len(self._refusals):
            return replace(self._refusals[number], number=number)
        filler = self._filler(number)
        if not self.function.layer and (case := self._wished(filler, number)):
            return replace(case, number=number)
        turn = number - len(self._refusals)
        if self.function.layer:
            case = filler.by_chance(self.function.layer.extents, turn, None, {})
        elif turn < len(self._edges):
            rule, extents, fixed = self._edges[turn]
            case = filler.by_chance(extents, turn, rule, fixed)
        else:
            extents = self._family.random_extents(filler.rng, self._takes)
            case = filler.by_chance(extents, turn, None, {})
        return replace(case, number=number, shift=number % SHIFTS)

    def coverage(self, rows: Collection[tuple[str, int]]) -> list[Coverage]:
        """What the cases with these values of `row` cover."""
        return [
            plan.coverage([row for rule, row in rows if rule == plan.design.rule])
            for plan in (self.plans if self.has_designs else ())
        ]

    @cached_property
    def plans(self) -> list[Plan]:
        rng = np.random.default_rng(0)

        def obstacle(choices: Choices) -> str | None:
            extents = self._family.designed_extents(choices, rng)
            return obstacle_of(self.function, extents, self.supports) if extents else None

        return [
            Plan(design, {}, (self.seed, number)).within(self.supports, obstacle)
            for number, design in enumerate(self._family.designs())
        ]

    def _wished(self, filler: Filler, number: int) -> Case | None:
        """None for a number of another kind, and for a row that the operator cannot take."""
        entries, place = self._layers, number - len(self._refusals) - len(self._edges)
        if self.designed and number >= self._first_random + DEFAULT_CASES:
            entries, place = self._repeated, number - self._first_random - DEFAULT_CASES
            if 0 <= place - len(entries) < len(self._rows):
                return self._designed(filler, *self._rows[place - len(entries)])
        if not 0 <= place < len(entries):
            return None
        rule, extents, wishes = entries[place]
        return filler.as_wished(extents, rule, wishes)

    def _designed(self, filler: Filler, plan: Plan, row: int) -> Case | None:
        choices, rule = plan.choices(row, filler.rng), plan.design.rule
        if not (extents := self._family.designed_extents(choices, filler.rng)):
            return None
        wishes = self._family.designed_wishes(choices, filler.rng)
        return replace(filler.as_wished(extents, rule, wishes), row=(rule, row))

    def _takes(self, extents: Extents) -> bool:
        return not obstacle_of(self.function, extents, self.supports)

    def _filler(self, number: int) -> Filler:
        name = self.function.symbol.removeprefix(self.function.project.prefix)
        rng = np.random.default_rng([self.seed, zlib.crc32(name.encode()), number])
        return Filler(self.function, self.supports, rng)

    @cached_property
    def _family(self) -> KernelCases:
        return kernel_cases_of(self.function)

    @cached_property
    def _first_random(self) -> int:
        return len(self._refusals) + len(self._edges) + len(self._layers)

    @cached_property
    def _edges(self) -> list[Edge]:
        edges = self._family.edges()
        plain = next(edge.extents for edge in edges if edge.rule == "ordinary values")
        ends = scalars.edges(self.function.variant)
        return [*(Edge("a scalar at an edge", plain, fixed) for fixed in ends), *edges]

    @cached_property
    def _layers(self) -> list[Entry]:
        """A generated layer is code of its own, so only someone else's kernel stands in for it."""
        return [] if self.supports is GENERATED else list(self._family.layer_entries())

    @cached_property
    def _repeated(self) -> list[Entry]:
        return [entry for entry in self._family.repeated_entries() if self._takes(entry[1])]

    @cached_property
    def _rows(self) -> list[tuple[Plan, int]]:
        """The designs take turns, so that a run which ends early has had some of each."""
        rows = [(plan, row) for plan in self.plans for row in plan.first_rows(self.most_rows)]
        return sorted(rows, key=lambda pair: pair[1] / len(pair[0].rows))

    @cached_property
    def _refusals(self) -> list[Case]:
        if layer := self.function.layer:
            extents = layer.extents
        else:
            extents = next(e.extents for e in self._edges if e.rule == "ordinary values")
        return [] if extents.is_empty else refusals(self._filler(0).by_chance(extents, 0, None, {}))
