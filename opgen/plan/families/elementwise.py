"""The functions of elementwise operators."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.graph.overlap import Overlap
from opgen.plan.function import Function
from opgen.plan.params import Field, Params
from opgen.plan.shortcuts import every_result, shortcuts
from opgen.schedules.broadcast import EachElement, LookUp, MergedAxis, merged_axes
from opgen.schedules.lanes import Lanes, widest_lanes
from opgen.schedules.needs import AS_A_LAYER
from opgen.schedules.quantized import RoundedQuotients, ScaledTerms, StraightLine
from opgen.schedules.schedule import Candidate, Need, until_served
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.families.elementwise import ElementwiseOperator
from opgen.schema.memory import bits_of
from opgen.shapes.extents import Extents, PlainExtents

MOST_AXES = 6
_TABLE_ENTRIES = 256


@dataclass(frozen=True)
class ShapeParams(Params):
    def known(self, extents: Extents) -> dict[str, Any]:
        """A shape with more axes than the struct has is given with its axes merged."""
        assert isinstance(extents, PlainExtents)
        *inputs, result = extents.shapes.values()
        if len(result) > MOST_AXES:
            axes = merged_axes(result, inputs)
            if extents.is_empty:
                axes = [MergedAxis(0, (1,) * len(inputs))]
            result = tuple(axis.size for axis in axes)
            inputs = [tuple(a.size if a.steps[n] else 1 for a in axes) for n in range(len(inputs))]
        if len(result) > MOST_AXES:
            cause = f"the broadcast needs {len(result)} axes, and a kernel has {MOST_AXES}"
            raise ArgumentError(cause, "shapes", Status.TOO_LARGE)
        unused = [0] * (MOST_AXES - len(result))
        shapes = ([*[1] * (len(result) - len(shape)), *shape, *unused] for shape in inputs)
        return dict(zip((field.name for field in self.fields), (len(result), *shapes), strict=True))


class ElementwiseFunction(Function):
    has_parts = True

    @property
    def operator(self) -> ElementwiseOperator:
        assert isinstance(self.variant.operator, ElementwiseOperator)
        return self.variant.operator

    @cached_property
    def params(self) -> Params | None:
        if self.layer:
            return None
        rank = Field("rank", False, comment=f"from 0 to {MOST_AXES}: the axes of each shape")
        stretches = "a size of 1 stretches" if self.operator.others else ""
        shapes = (Field(f"{tensor.c_name}_shape", comment=stretches) for tensor in self.inputs)
        return ShapeParams(
            f"{self.project.prefix}_{self.operator.name}", MOST_AXES, (rank, *shapes)
        )

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        return until_served(self._candidates())

    def _candidates(self) -> Iterator[Candidate]:
        if self.layer and (form := self.operator.facts.form):
            yield from shortcuts(self, form, self.bounds)
        if self.operator.is_table(self.variant):
            known = self.layer is not None
            needs = [Need(known, "scalars that are known at generation", AS_A_LAYER)]
            if self.operator.facts.expression:
                is_long = not known or self.count(self.inputs[0]) >= _TABLE_ENTRIES
                needs.append(Need(is_long, "as many elements as the table has"))
                needs.append(Need(self.project.optimize == "speed", "flash to spend"))
                if self.operator.is_built_in and self.result_dtype.is_float:
                    has_fpu = "float32" in self.project.target.native_floats
                    needs.append(Need(not has_fpu, "a core that is slow with floats"))
            yield LookUp(tuple(needs))
        yield EachElement()

    @property
    def overlap(self) -> Overlap:
        """Between types of two widths, where C lets the bytes of one stand for the other."""
        source, result = self.bytes_of(self.tensors[0]), self.bytes_of(self.tensors[-1])
        converts = len(self.inputs) == 1 and source != result
        has_bytes = min(source, result) == self.count(self.tensors[0])
        return Overlap(max(result - source, 0) if converts and has_bytes else None)

    @property
    def looks_up(self) -> bool:
        return isinstance(self.schedules[0], LookUp)

    @property
    def has_helium_rows(self) -> bool:
        """Whether its nest takes the last axis in Helium's vectors."""
        core, schedule = self.project.target.products, self.schedules[0]
        if isinstance(schedule, RoundedQuotients) and not schedule.reciprocal:
            return False
        is_bytes = self.result_dtype.bits == 8 and not isinstance(schedule, EachElement)
        return is_bytes and core is not None and core.instructions == "helium"

    def at_a_time(self, schedule: Candidate) -> int:
        return (16 if self.looks_up else 4) if self.has_helium_rows else 1

    @property
    def uses_epilogue(self) -> bool:
        """Whether its results take the last steps of a convolution's."""
        schedule = self.schedules[0]
        saturates = isinstance(schedule, StraightLine | RoundedQuotients)
        is_tuned = self.project.target.products is not None and self.result_dtype.name == "int8"
        return isinstance(schedule, ScaledTerms) or (saturates and is_tuned)

    @property
    def includes(self) -> tuple[str, ...]:
        wanted = {
            "broadcast": not self.layer,
            "products": self.uses_epilogue,
            "requantize": self.operator.requantizes or self.uses_epilogue,
        }
        return tuple(filter(wanted.get, wanted))

    @property
    def vector_lanes(self) -> list[Lanes]:
        target = self.project.target
        if self.uses_epilogue and target.products and target.products.instructions != "plain":
            return [widest_lanes(target, self.result_dtype, indexed=False)]
        return []

    @property
    def bounds(self) -> tuple[int, int]:
        """Of a layer's integer results."""
        scalars, dtype = self._layer.scalars, self.result_dtype
        low, high = scalars.get("activation_min", dtype.lowest), scalars.get("activation_max")
        return int(low), int(dtype.highest if high is None else high)

    @property
    def has_floats(self) -> bool:
        return super().has_floats or "(float)" in (self.operator.facts.expression or "")

    @property
    def uses_math_library(self) -> bool:
        """A built-in expression on integers calls only the library's own functions."""
        calls = self.has_floats and re.search(r"\w\(", self.operator.facts.expression or "")
        return not self.looks_up and (bool(calls) or not self.operator.is_built_in)

    @property
    def axes(self) -> list[MergedAxis]:
        assert self.layer
        *inputs, result = (self.layer.extents.shape(tensor.plane) for tensor in self.tensors)
        return merged_axes(result, inputs)

    @property
    def offsets(self) -> list[list[tuple[int, int]]]:
        """For each tensor, the number of each loop that moves it, and by how many elements."""
        sizes = [axis.size for axis in self.axes]
        steps = [(*axis.steps, math.prod(sizes[n + 1 :])) for n, axis in enumerate(self.axes)]
        return [[(n, s) for n, s in enumerate(along) if s] for along in zip(*steps, strict=True)]

    def work(self, costs: Costs, shared: Any = None) -> Work:
        inputs, tables = len(self.inputs), 0
        each = straight(costs.element * (inputs + 1))
        if self.looks_up:
            each, tables = straight(costs.element), _TABLE_ENTRIES * self.result_dtype.bytes
        elif any(dtype.is_float for dtype in self.dtypes):
            # A product takes half the time and the code of a quotient.
            share = 1 if self.dtype.is_float else 0.5
            each, tables = each + Work(share * costs.float_step), round(share * costs.library_bytes)
        elif isinstance(self.schedules[0], ScaledTerms):
            each += straight(costs.requantize + inputs * costs.wide_product)
        lanes = (16 if self.looks_up else 4) if self.has_helium_rows else 1
        together = 4 if lanes == 1 and self.project.optimize == "speed" else 1
        *outer, last = self.axes
        work = each.looped(-(-last.size // lanes), costs, together)
        for axis in outer:
            work = (work + straight(costs.turn)).looped(axis.size, costs)
        return work + Work(table_bytes=tables)

    @property
    def unused_names(self) -> list[str]:
        """The tensors and scalars that the expression does without."""
        words = re.findall(r"\w+", self.operator.facts.expression or "")
        return [
            name for name in (*(t.name for t in self.inputs), *self.scalars) if name not in words
        ]

    @property
    def table(self) -> list[int]:
        """The result for each byte. A float is its bits."""
        _, results = every_result(self)
        return list((bits_of(results) if self.result_dtype.is_float else results).tolist())
