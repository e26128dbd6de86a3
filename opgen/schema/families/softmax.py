"""Softmax, along the last axis."""

from collections.abc import Mapping
from typing import Any

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.schema.operators import Variant
from opgen.schema.plain import PlainOperator, sizes_of
from opgen.shapes.extents import Extents, PlainExtents, Sizes

# Each weight is at most 2^19, and their sum has 32 bits.
LONGEST_ROW = 2**13 - 1


class SoftmaxOperator(PlainOperator):
    @property
    def takes_adapter(self) -> bool:
        return True

    def extents(self, variant: Variant, shape: Sizes, arguments: Mapping[str, Any]) -> Extents:
        shape = sizes_of("self", shape)
        if not (shape and 1 <= shape[-1] <= LONGEST_ROW):
            cause = f"the last axis of {list(shape)} must have 1 to {LONGEST_ROW} elements"
            raise ArgumentError(cause, "shape", Status.BAD_SHAPE)
        return PlainExtents({"self": shape, "output": shape}, self.output_arguments)

    def check_in_place(self, variant: Variant, extents: Extents) -> None:
        if variant.dtype_of(self.outputs[0]) != variant.dtype:
            super().check_in_place(variant, extents)
