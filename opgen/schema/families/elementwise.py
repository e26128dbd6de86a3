"""Operators whose every result is an expression in one element of each input."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.schema.operators import Variant
from opgen.schema.plain import PlainFile, PlainOperator
from opgen.schema.tensors import Tensor
from opgen.shapes.axes import as_int
from opgen.shapes.extents import Extents, PlainExtents, Sizes

_BUILT_IN_KEYS = {"saturates", "form", "output_dtypes"}


class ElementwiseFile(PlainFile):
    # C, in the names of the signature's tensors and scalars.
    expression: str | None = None
    # Whether its integer is then clamped to any activation range, and to the output's type.
    saturates: bool = False
    # The arithmetic of a built-in operator that has quicker nests than its expression.
    form: Literal["sum", "difference", "product", "quotient", "reciprocal"] | None = None


@dataclass(frozen=True, eq=False)
class ElementwiseOperator(PlainOperator):
    file_model = ElementwiseFile
    is_open_to_packs = True
    broadcasts = True

    facts: ElementwiseFile

    @property
    def has_kernel(self) -> bool:
        return self.facts.expression is not None and not self.is_built_in

    @property
    def takes_adapter(self) -> bool:
        return self.has_kernel or self.facts.form in ("sum", "difference", "product")

    @property
    def has_executorch_glue(self) -> bool:
        return self.is_in_pytorch

    def extents(self, variant: Variant, shape: Sizes, arguments: Mapping[str, Any]) -> Extents:
        shapes = self.input_shapes(shape, arguments)
        result = {self.outputs[0].name: (*self.result_shape(self.outputs[0], shapes, arguments),)}
        given = self.told_by(shapes) | self.output_arguments
        if "table" in self.shape_arguments:
            given["table"] = _table(arguments.get("table"))
        return PlainExtents(shapes | result, given)

    def result_shape(
        self, tensor: Tensor, shapes: Mapping[str, Any], arguments: Mapping[str, Any]
    ) -> list[Any]:
        """NumPy's rule: shapes meet at their last axes, and a size of 1 stretches."""
        result = []
        for sizes in itertools.zip_longest(*(s[::-1] for s in shapes.values()), fillvalue=1):
            longer = [size for size in sizes if not (isinstance(size, int) and size == 1)]
            if any(size != longer[0] for size in longer[1:]):
                listed = " and ".join(f"{name} {list(shape)}" for name, shape in shapes.items())
                raise ArgumentError(f"{listed} do not broadcast", "shapes", Status.BAD_SHAPE)
            result.append(longer[0] if longer else 1)
        return result[::-1]

    def check_in_place(self, variant: Variant, extents: Extents) -> None:
        first, (result,) = self.inputs[0], self.outputs
        types = variant.dtype_of(first), variant.dtype_of(result)
        # C lets bytes stand for other bytes, but no wider type for another.
        is_alike = types[0] == types[1] or types[0].bits == types[1].bits == 8
        if first is not self.source or not is_alike:
            cause = f"{self.name} cannot run in place: its output has another type than its input"
            raise ArgumentError(cause, "in_place")
        if extents.count(first.plane) != extents.count(result.plane):
            raise ArgumentError("this layer cannot run in place: it broadcasts self", "in_place")

    def is_table(self, variant: Variant) -> bool:
        """Whether the 256 values of one input give all its results."""
        return len(self.inputs) == 1 and variant.dtype.bits == 8

    def check(self) -> None:
        for key, cause in self._faults():
            raise self.document.error((key,), f"{key}: {cause}")

    def _faults(self) -> Iterator[tuple[str, str]]:
        facts = self.facts
        for key in facts.model_fields_set & {"ranks", "layouts"}:
            yield key, "an elementwise operator takes any shape, in row-major order"
        if len(self.outputs) != 1:
            yield "signature", "an elementwise operator has one result"
        for key in () if self.is_built_in else facts.model_fields_set & _BUILT_IN_KEYS:
            yield key, "only a built-in operator has this"
        if self.shape_arguments and not self.is_built_in:
            yield "signature", f"{self.shape_arguments[0]} is not a scalar"
        for tensor in (t for t in self.tensors if (t.plane, t.role) != (t.name, "values")):
            yield "tensors", f"{tensor.name} takes only a dtype"
        has_table = len(self.inputs) == 1 and all(dtype.bits == 8 for dtype in self.dtypes)
        if not (facts.expression or facts.template or facts.form or has_table):
            yield "expression", "it is missing, and only one 8-bit input can do without"


def _table(given: Any) -> list[int]:
    is_list = isinstance(given, Sequence | np.ndarray)
    table = [as_int("table", item) for item in given] if is_list else []
    if len(table) != 256 or not -128 <= min(table) <= max(table) <= 127:
        raise ArgumentError("table must list 256 numbers from -128 to 127", "table")
    return table
