"""The functions of depthwise convolution."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Self

from opgen.plan.families.window import WINDOW_FIELDS, WindowFunction
from opgen.plan.params import Field
from opgen.requantization import Epilogue
from opgen.schedules.lanes import widest_lanes
from opgen.schedules.schedule import Schedule, until_served
from opgen.schedules.shape import param
from opgen.schedules.weighted.choose import Code, Weighted, weighted_schedules
from opgen.schedules.weighted.convolution import Convolution, layer_convolution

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
        return layer_convolution(copies, layer.constants, layer.scalars, rounding)

    @cached_property
    def candidates(self) -> tuple[Schedule, ...]:
        lanes = widest_lanes(self.project.target, self.dtype, indexed=False)
        return until_served(weighted_schedules(self.task, self.convolution, lanes))

    @property
    def code(self) -> Code:
        (schedule,) = self.schedules
        assert isinstance(schedule, Weighted)
        assert schedule.code
        return schedule.code

    @property
    def code_key(self) -> Code:
        return replace(self.code, epilogue=self.code.epilogue.widest())

    def shared_code(self, layers: Sequence[Self]) -> Code:
        """It takes each step of requantizing that any of its layers needs."""
        epilogue = reduce(operator.or_, (layer.code.epilogue for layer in layers))
        return replace(self.code, epilogue=epilogue)
