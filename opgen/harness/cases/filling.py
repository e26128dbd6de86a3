"""Makes a call from its extents: its inputs, its scalars and how it is made."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opgen.harness.cases import scalars as scalar_values
from opgen.harness.cases.case import GENERATED, Case, Wishes
from opgen.harness.cases.expected import is_defined
from opgen.harness.cases.family import Cases, Draw, cases_of
from opgen.harness.cases.traits import lacking, obstacle_of
from opgen.plan.function import Function
from opgen.schema.implementation import Supports
from opgen.schema.scalars import Scalars
from opgen.shapes.extents import Extents

# How often a case is drawn again, in search of one that the implementation supports.
_MOST_DRAWS = 40
_MOST_WISHED_DRAWS = 8


@dataclass(frozen=True)
class Filler:
    """Its cases keep to what the implementation `supports`, if a few draws find such a one."""

    function: Function
    supports: Supports
    rng: np.random.Generator

    def by_chance(self, extents: Extents, turn: int, rule: str | None, fixed: Scalars) -> Case:
        """A layer takes each filling in `turn`. With no `rule`, the filling names the case."""
        names = self._family.fillings
        for later in range(self._draws(extents, _MOST_DRAWS)):
            chosen = turn + later if self.function.layer else self.rng.integers(len(names))
            name = rule if rule in names and rule != "ordinary values" else None
            name = name or names[chosen % len(names)]
            if not lacking(case := self._defined(extents, rule or name, name, fixed)):
                break
        return case

    def as_wished(self, extents: Extents, rule: str, wishes: Wishes) -> Case:
        for _ in range(self._draws(extents, _MOST_WISHED_DRAWS)):
            case = self._defined(extents, rule, wishes.filling, wishes.scalars, wishes)
            if not lacking(case):
                break
        return replace(case, shift=wishes.shift, aligned=wishes.aligned, guarded=wishes.guarded)

    @cached_property
    def _family(self) -> Cases:
        return cases_of(self.function)

    def _draws(self, extents: Extents, most: int) -> int:
        return 1 if obstacle_of(self.function, extents, self.supports) else most

    def _defined(
        self, extents: Extents, rule: str, name: str, fixed: Scalars, wishes: Wishes | None = None
    ) -> Case:
        """A pack's reference may refuse some scalars. Each further draw has more small ones."""
        variant, layer = self.function.variant, self.function.layer
        if layer and not layer.is_open:
            return self._fill(
                Draw(self.rng, self.supports, extents, name, layer.scalars, wishes), rule
            )
        for refused in range(_MOST_WISHED_DRAWS + 1):
            scalars = {
                **self._family.scalars(self.rng, self.supports, refused / _MOST_WISHED_DRAWS)
            }
            if wishes and not self.supports.activation:
                scalars |= scalar_values.widest_ranges(variant)
            scalars |= fixed if refused < _MOST_WISHED_DRAWS / 2 else {}
            case = self._fill(Draw(self.rng, self.supports, extents, name, scalars, wishes), rule)
            if variant.operator.is_built_in or not scalars or is_defined(case):
                break
        return case

    def _fill(self, draw: Draw, rule: str) -> Case:
        function, supports, rng = self.function, self.supports, self.rng
        drawn = self._family.inputs(draw)
        null = tuple(name for name, array in drawn.items() if array is None)
        inputs = {name: array for name, array in drawn.items() if array is not None}
        for tensor in (tensor for tensor in function.inputs if tensor.name in null):
            dtype = function.variant.dtype_of(tensor).numpy
            inputs[tensor.name] = np.zeros(draw.extents.shape(tensor.plane), dtype)
        split = function.part_symbol and supports.parts
        if draw.extents.is_empty and supports.null_pointers:
            null = tuple(tensor.name for tensor in function.operator.tensors)
        return Case(
            function,
            rule,
            draw.extents,
            draw.scalars,
            inputs,
            null=null,
            parts=(1, 1, 2, 3, 7)[rng.integers(5)] if split else 1,
            # A missing clear would otherwise hide every other fault of someone else's kernel.
            cleared=supports is not GENERATED
            and (rng.random() < 0.2 or not supports.uncleared_outputs),
            supports=supports,
        )
