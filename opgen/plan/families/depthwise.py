"""The functions of depthwise convolution."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Self

from opgen.graph.overlap import Overlap, window_lead
from opgen.graph.placing import ALIGNMENT
from opgen.plan.families.convolution import samples_for
from opgen.plan.families.window import WINDOW_FIELDS, WindowFunction
from opgen.plan.params import Field
from opgen.quantization.lines import find_pivot
from opgen.quantization.requantization import Epilogue
from opgen.schedules.lanes import widest_lanes
from opgen.schedules.schedule import Schedule, until_served
from opgen.schedules.shape import param
from opgen.schedules.weighted.arithmetic import COMPACT_SCALE
from opgen.schedules.weighted.choose import Code, Weighted, open_schedules, weighted_schedules
from opgen.schedules.weighted.convolution import Convolution, layer_convolution
from opgen.schedules.weighted.estimate import tiles_work, windows_work
from opgen.schedules.weighted.planes.code import PlaneCode
from opgen.schedules.weighted.tiles import TiledCode
from opgen.schedules.weighted.windows import WindowCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.layer import Layer
from opgen.schema.tensors import Tensor
from opgen.shapes.extents import Extents

# Those that only unusual constants reach, in a layer on the caller's arrays.
_RARE_INSTRUCTIONS = 140
_COPIES = Field("depth_multiplier", False, comment="output channels for each input channel")


class DepthwiseFunction(WindowFunction):
    shared_template = "nests/parts/weighted.j2"

    @property
    def struct(self) -> tuple[str, tuple[Field, ...]]:
        return "depthwise", (*WINDOW_FIELDS, _COPIES)

    @property
    def includes(self) -> tuple[str, ...]:
        return ("products",)

    @cached_property
    def convolution(self) -> Convolution:
        layer, rounding = self.layer, self.project.rounding
        if layer is None:
            return Convolution(param("depth_multiplier"), Epilogue(rounding))
        copies = layer.geometry.depth_multiplier
        if layer.is_open:
            return Convolution(copies, Epilogue(rounding))
        convolution = layer_convolution(copies, layer.constants, layer.scalars, rounding)
        return replace(convolution, is_compact=self.form == "compact")

    @cached_property
    def candidates(self) -> tuple[Schedule, ...]:
        lanes = widest_lanes(self.project.target, self.dtype, indexed=False)
        if self.layer and self.layer.is_open:
            geometry = self.layer.geometry
            return until_served(open_schedules(self.task, self.convolution, lanes, geometry))
        in_order = self.layer is not None and self.layer.saves_scratch
        found = weighted_schedules(self.task, self.convolution, lanes, in_order, self._maxima)
        return until_served(found)

    @property
    def _maxima(self) -> tuple[int, ...]:
        return self.layer.maxima if self.layer else ()

    @property
    def forms(self) -> tuple[str, ...]:
        core = self.project.target.products
        is_compact = core is not None and core.instructions == "dsp" and not self.takes_scalars
        return () if self._maxima else ("size", *["compact"] * is_compact, "speed")

    @cached_property
    def memory_shapes(self) -> dict[str, list[int]]:
        shapes = super().memory_shapes
        for axis, run in enumerate(self._maxima, 1):
            shapes["output"][axis] //= run
        return shapes

    def count(self, tensor: Tensor, extents: Extents | None = None) -> int:
        is_pooled = self._maxima and tensor.is_output
        return (
            math.prod(self.memory_shapes["output"]) if is_pooled else super().count(tensor, extents)
        )

    @property
    def code(self) -> Code:
        schedule = self.schedules[0]
        assert isinstance(schedule, Weighted)
        assert schedule.code
        return schedule.code

    @property
    def code_key(self) -> Code:
        if isinstance(self.code, PlaneCode):
            return self.code
        code = replace(self.code, epilogue=self.code.epilogue.widest())
        if isinstance(code, TiledCode):
            return replace(code, pivot=None)
        return (self._layer.is_step and code.general()) or code

    def shared_code(self, layers: Sequence[Self]) -> Code | None:
        """It takes each step of requantizing that any of its layers needs."""
        if isinstance(self.code, PlaneCode):
            return self.code
        epilogue = reduce(operator.or_, (layer.convolution.epilogue for layer in layers))
        code = replace(self.code, epilogue=epilogue)
        if isinstance(code, WindowCode):
            shapes = {layer.shape for layer in layers}
            copies = {layer.convolution.multiplier for layer in layers}
            return code if len(shapes) == len(copies) == 1 else code.general()
        if not code.pivot:
            return code
        channels = [sums for layer in layers if (sums := layer.convolution.channels)]
        pivot = find_pivot(channels, COMPACT_SCALE)
        return pivot and replace(code, pivot=pivot)

    @property
    def overlap(self) -> Overlap:
        geometry, code = self._layer.geometry, self.code
        if self.takes_scalars:
            return Overlap()
        if not isinstance(code, TiledCode):
            return Overlap(window_lead(geometry, 1))
        tiling = code.tiling
        if not tiling.problem.is_in_order:
            return Overlap()
        lead = window_lead(geometry, max(span.width for span in tiling.spans))
        if self._maxima or not tiling.takes_channels_once:
            return Overlap(lead)
        # Whole pixels apart, a channel overwrites only itself, and after its tile has read it.
        step = math.lcm(geometry.channels, ALIGNMENT)
        return Overlap(lead, exact=-(-window_lead(geometry, 0) // step) * step)

    @property
    def lean_layer(self) -> Layer:
        return replace(self._layer, saves_scratch=self.overlap == Overlap() and not self._maxima)

    @property
    def cost_of_saving(self) -> float:
        """Tiles along the rows, where tiles down the columns were better."""
        return 0.1

    def work(self, costs: Costs, shared: Code | None = None) -> Work:
        code, channels = shared or self.code, self.convolution.channels
        if isinstance(code, PlaneCode):
            return code.work(costs)
        if isinstance(code, TiledCode):
            assert channels
            tables = code.table(channels).record_bytes * code.tiling.units
            return tiles_work(code.tiling, costs) + Work(table_bytes=tables)
        assert isinstance(self.code, WindowCode)
        work = windows_work(self.code, self._layer.geometry, costs, code.is_general)
        if channels is None:
            checks = straight(8).times(self._layer.geometry.output_channels)
            return work + checks + Work(written=_RARE_INSTRUCTIONS + 4 * costs.requantize)
        tables = channels.weight.size + (8 + code.shift_bytes) * len(channels.bias)
        return work + Work(table_bytes=tables)

    def sample_constants(self) -> Mapping[str, tuple[int, int]]:
        return samples_for(math.prod(self.layer.geometry.sizes("window"))) if self.layer else {}
