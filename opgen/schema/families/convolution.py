"""Quantized convolutions across channels. A linear layer is one with no spatial axis."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from opgen.base.errors import ArgumentError
from opgen.quantization.weighted_sums import check_compiled_in, check_convolution
from opgen.schema.families.window import WindowFile, WindowOperator
from opgen.schema.operators import Arrays, Variant
from opgen.schema.scalars import Scalars
from opgen.schema.tensors import Tensor
from opgen.shapes.extents import Sizes
from opgen.shapes.geometry import (
    Geometry,
    Kind,
    convolution_geometry,
    filter_arguments,
    symbolic_sizes,
)


class ConvolutionFile(WindowFile):
    ranks: tuple[Literal[0, 1, 2], ...] = Field(min_length=1)  # type: ignore[assignment]
    geometry: Kind = "window"


@dataclass(frozen=True, eq=False)
class ConvolutionOperator(WindowOperator):
    file_model = ConvolutionFile
    is_open_to_packs = False
    constants_are_optional = True
    # Whether the caller's bias is added in 64 bits, and so may have any value.
    adds_bias_last: ClassVar[bool] = True

    @property
    def has_kernel(self) -> bool:
        return False

    @property
    def takes_adapter(self) -> bool:
        return True

    @property
    def template(self) -> str:
        return f"operators/{self.family}.c.j2"

    @property
    def weight_axes(self) -> int:
        return self.rank + 2

    @property
    def channel_axis(self) -> int:
        """The weight's axis of output channels."""
        return 0

    @cached_property
    def shape_fields(self) -> tuple[str, ...]:
        told = ("kernel_size", "groups") if self.rank else ()
        return ("out_channels", *told, *self.shape_arguments, "per_tensor")

    def told_by(self, shapes: Mapping[str, Sizes]) -> dict[str, Any]:
        weight = shapes.get("weight")
        if weight is None:
            return {}
        one_scale = weight[:1] != (1,) and shapes.get("multiplier") == (1,)
        return filter_arguments(shapes["self"], self.rank, weight) | {"per_tensor": one_scale}

    def extents(self, variant: Variant, shape: Sizes, arguments: Mapping[str, Any]) -> Geometry:
        given = {name: arguments[name] for name in self.shape_fields if name in arguments}
        for name in ("out_channels", "kernel_size"):
            if name in self.shape_fields and given.get(name) is None:
                raise ArgumentError(f"{self.name} needs constants, or else {name}", name)
        return convolution_geometry(shape, self.rank, **given)

    def result_shape(
        self, tensor: Tensor, shapes: Mapping[str, Any], arguments: Mapping[str, Any]
    ) -> list[Any]:
        first = len(shapes["self"]) - self.rank
        *leading, channels = shapes["self"][:first]
        weight = tuple(map(int, shapes["weight"]))
        told = self.told_by({"self": (int(channels), *[1] * self.rank), "weight": weight})
        window = {name: arguments[name] for name in self.shape_arguments} | told
        sizes = shapes["self"][first:]
        pooled = symbolic_sizes("window", sizes, is_weighted=True, **window) if sizes else []
        return [*leading, weight[self.channel_axis], *pooled]

    def tidy_constants(self, saved: Arrays) -> Arrays:
        """TFLite has leading axes of 1, and may have one scale for all channels."""
        arrays = {}
        for name, array in saved.items():
            while array.ndim > (self.weight_axes if name == "weight" else 1) and len(array) == 1:
                array = array[0]
            arrays[name] = array
        if arrays["weight"].ndim:
            channels = arrays["weight"].shape[self.channel_axis]
            for name in (name for name in ("multiplier", "shift") if arrays[name].size == 1):
                arrays[name] = np.broadcast_to(arrays[name].reshape(()), channels)
        return arrays

    def check_constants(
        self, tensors: Mapping[str, Any], scalars: Scalars, compiled_in: bool = False
    ) -> None:
        weight = self.channels_last(tensors["weight"])
        if compiled_in:
            check_compiled_in({**tensors, "weight": weight}, scalars)
        else:
            bias = None if self.adds_bias_last else tensors["bias"]
            scales = tensors["multiplier"], tensors["shift"]
            check_convolution(int(scalars["input_zero_point"]), weight, bias, *scales)

    def channels_last(self, weight: Any) -> Any:
        """The weight, with its output channels as the last axis."""
        return np.moveaxis(weight, self.channel_axis, -1)

    def check(self) -> None:
        """Only opgen's own files have this family."""
