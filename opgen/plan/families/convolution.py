"""The functions of convolutions and linear layers."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opgen.graph.overlap import Overlap, window_lead
from opgen.plan.families.window import WINDOW_FIELDS, WindowParams
from opgen.plan.function import Function, plan_function
from opgen.plan.params import Field
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.lanes import Lanes, widest_lanes
from opgen.schedules.product.arrays.choose import array_code
from opgen.schedules.product.arrays.code import ArrayCode
from opgen.schedules.product.arrays.helium import HeliumArrayCode
from opgen.schedules.product.choose import (
    ProductArrays,
    ProductTiles,
    ProductVectors,
    packed_schedules,
    product_schedules,
)
from opgen.schedules.product.code import ProductCode
from opgen.schedules.product.dsp.packed import PackedTile, packed
from opgen.schedules.product.dsp.winograd import WinogradCode, WinogradTile
from opgen.schedules.product.estimate import product_work
from opgen.schedules.product.problem import Problem, any_problem, known, layer_problem
from opgen.schedules.quantized import Line, StraightLine
from opgen.schedules.schedule import Candidate, until_served
from opgen.schedules.work import Work
from opgen.schema.costs import Costs
from opgen.schema.layer import Layer

_OUTPUTS = Field("out_channels", per_axis=False)
_GROUPS = Field("groups", per_axis=False, comment="it divides both numbers of channels")


class ConvolutionFunction(Function):
    @cached_property
    def params(self) -> WindowParams | None:
        """Only someone else's kernel has them."""
        if self.layer:
            return None
        prefix, rank = self.project.prefix, self.operator.rank
        if not rank:
            return WindowParams(f"{prefix}_linear", 0, (*WINDOW_FIELDS[:2], _OUTPUTS), "global")
        fields = (*WINDOW_FIELDS, _OUTPUTS, _GROUPS)
        return WindowParams(f"{prefix}_conv{rank}d", rank, fields, "window")

    @property
    def forms(self) -> tuple[str, ...]:
        has_winograd = WinogradTile.serves(self.problem, self.project.target.products)
        if self.takes_scalars:
            return ("size", "speed")
        if self._layer.residual:
            return ("compact", "speed")
        is_one_sum = self.problem.pixels == self.problem.groups == 1
        packs = (
            self._layer.is_step and is_one_sum and PackedTile.suits(self.project.target.products)
        )
        return ("size", "compact", "speed", *["winograd"] * has_winograd, *["packed"] * packs)

    @property
    def shared_template(self) -> str:
        return f"nests/{self.schedules[0].nest}.j2"

    @property
    def includes(self) -> tuple[str, ...]:
        return ("products", "requantize") if self.takes_scalars else ("products",)

    @property
    def vector_lanes(self) -> list[Lanes]:
        target = self.project.target
        has_vectors = target.products and target.products.instructions != "plain"
        return [widest_lanes(target, self.dtype, indexed=False)] if has_vectors else []

    @cached_property
    def problem(self) -> Problem:
        return replace(
            layer_problem(self._layer.geometry),
            saves_scratch=self._layer.saves_scratch,
            is_compact=self.form == "compact",
            spends_flash=self.form == "winograd",
            saves_flash=self._layer.is_step,
            residual_shift=self.residual and self.residual.shift,
            has_one_scale=self._layer.geometry.per_tensor,
            is_linear=self.takes_scalars and not self.operator.rank,
        )

    @cached_property
    def residual(self) -> Line | None:
        """The line of its sum, if that has one and no clamp. Its own weight comes first."""
        if not self._layer.residual:
            return None
        layer, position = self._layer.residual
        total = plan_function(self.project, layer.variant, layer)
        schedule = total.schedules[0]
        is_clamped = total.limits("activation_min") or total.limits("activation_max")
        if is_clamped or not isinstance(schedule, StraightLine) or not schedule.line:
            return None
        return schedule.line._replace(weights=schedule.line.weights[:: 1 - 2 * position])

    @cached_property
    def sums(self) -> WeightedSums:
        layer = self._layer
        constants = {**layer.constants, "weight": np.moveaxis(layer.constants["weight"], 0, -1)}
        return WeightedSums.of(constants, layer.scalars, self.project.rounding)

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        if not self.takes_scalars:
            return () if self._layer.residual and not self.residual else self._tiles([self])
        target, problem = (
            self.project.target,
            replace(self.problem, is_compact=self.form != "speed"),
        )
        code = array_code(problem, target.products, target.costs)
        kind = ProductVectors if isinstance(code, HeliumArrayCode) else ProductArrays
        return (kind(needs=(), variety="", lanes=1, code=code),)

    def _tiles(self, layers: Sequence[Self]) -> tuple[ProductTiles, ...]:
        problem = any_problem(self.problem) if self.form in ("size", "packed") else self.problem
        sums = [layer.sums for layer in layers]
        schedules = packed_schedules if self.form == "packed" else product_schedules
        found = schedules(problem, self.project.target.products, sums)
        if self.problem.saves_scratch and self.problem.pixels == 1:
            # One pixel's patch often lies in the input, where a tile that does not pack reads it.
            found = (each for each in found if not (each.code and each.code.tile.packs))
        return until_served(found)

    @property
    def code(self) -> ProductCode:
        (schedule,) = self.schedules
        assert isinstance(schedule, ProductTiles)
        assert schedule.code
        return schedule.code

    @property
    def code_key(self) -> Hashable | None:
        """Such layers have the same kind of tile, and so need the same scratch."""
        return self.code if self.takes_scalars else (self.code.problem, self.code.tile.name)

    def shared_code(self, layers: Sequence[Self]) -> ProductCode | None:
        """None if no tile of their kind serves them all."""
        if self.takes_scalars:
            return self.code
        best = tiles[-1].code if (tiles := self._tiles(layers)) else None
        return best if best and best.tile.name == self.code.tile.name else None

    def arrays(self, code: ProductCode) -> dict[str, NDArray[Any]]:
        arrays = code.arrays(self.sums, self._layer.geometry.groups)
        if line := self.residual:
            words = np.array([*line.weights, line.offset]).astype(np.uint32)
            arrays["table"] = np.concatenate([words, arrays["table"]])
        return arrays

    def work(self, costs: Costs, shared: ProductCode | None = None) -> Work:
        if isinstance(self.code, ArrayCode):
            return self.code.work(costs)
        code, copied = shared or self.code, self.vector_lanes[0].count if self.vector_lanes else 1
        tables = [array.nbytes + 4 for array in self.arrays(code).values()]
        fields = map(code.field_bytes, code.fields(self.problem))
        constants = Work(table_bytes=sum(tables) + sum(fields))
        if isinstance(code, WinogradCode):
            return code.work(costs) + constants
        if isinstance(code.tile, PackedTile):
            constants += Work(packed(self.sums).instructions * known(self.problem.images))
        return product_work(code, self.problem, costs, copied) + constants

    @property
    def scratch_bytes(self) -> int | None:
        if self.takes_scalars:
            return None
        return 0 if self.is_empty else self.code.scratch_bytes(self.problem)

    @property
    def overlap(self) -> Overlap:
        """Each group walks over all the pixels."""
        geometry = self._layer.geometry
        if self.takes_scalars or geometry.groups > 1:
            return Overlap()
        return Overlap(window_lead(geometry, self.code.pixels_ahead))

    @property
    def lean_layer(self) -> Layer:
        """Only a tile that packs can add a residual."""
        return self._layer if self.residual and self.problem.pixels == 1 else super().lean_layer

    @property
    def rows_together(self) -> int:
        return 2 if "winograd" in self.forms and self.project.optimize == "speed" else 1

    @property
    def scratch_overlap(self) -> Overlap:
        """An input that is one patch is packed from its first byte to its last, and only once."""
        problem, size = self.problem, self.count(self.inputs[0])
        is_one_patch = problem.pixels == 1 and problem.depth == size and not problem.is_cut
        if self.takes_scalars or not is_one_patch or self.code.stage_bytes(problem):
            return Overlap()
        return Overlap(self.code.scratch_bytes(problem) - size if self.code.tile.packs else None)

    @property
    def cost_of_saving(self) -> float:
        """A plain tile for one that packs, the usual one for Winograd's, or only more calls."""
        is_winograd = not self.takes_scalars and isinstance(self.code, WinogradCode)
        return 3 if self.problem.pixels == 1 else 0.3 if is_winograd else 0.1

    def sample_constants(self) -> Mapping[str, tuple[int, int]]:
        return samples_for(math.prod(self._layer.extents.shape("filter")[1:]))


def samples_for(taps: int) -> Mapping[str, tuple[int, int]]:
    """Random inputs then give outputs across the int8 range."""
    shift = -8 - taps.bit_length() // 2
    return {"bias": (0, 12), "multiplier": (2**30, 30), "shift": (shift & ~1, 1)}
