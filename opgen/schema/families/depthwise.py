"""Quantized convolutions in which each output channel reads one input channel."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opgen.base.errors import ArgumentError
from opgen.schema.families.convolution import ConvolutionOperator
from opgen.schema.operators import Variant
from opgen.shapes.extents import Sizes
from opgen.shapes.geometry import Geometry, depthwise_geometry, weight_arguments


@dataclass(frozen=True, eq=False)
class DepthwiseOperator(ConvolutionOperator):
    adds_bias_last = False

    @property
    def has_kernel(self) -> bool:
        return True

    @property
    def weight_axes(self) -> int:
        return self.rank + 1

    @property
    def channel_axis(self) -> int:
        return -1

    @cached_property
    def shape_fields(self) -> tuple[str, ...]:
        return ("kernel_size", "depth_multiplier", *self.shape_arguments)

    def told_by(self, shapes: Mapping[str, Sizes]) -> dict[str, Any]:
        return weight_arguments(shapes["self"], self.rank, shapes["weight"])

    def extents(self, variant: Variant, shape: Sizes, arguments: Mapping[str, Any]) -> Geometry:
        given = {name: arguments[name] for name in self.shape_fields if name in arguments}
        if given.get("kernel_size") is None:
            raise ArgumentError(f"{self.name} needs constants, or else kernel_size", "kernel_size")
        return depthwise_geometry(shape, self.rank, **given)
