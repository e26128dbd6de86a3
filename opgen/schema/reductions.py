"""A reduction's YAML file: how the taps of a window become one value."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import Field, StrictFloat, StrictInt, field_validator, model_validator

from opgen.schema.document import Document, FileModel

# What every target can combine with, in its own fastest way.
# Beside each is the same in C, where a NaN wins.
PRIMITIVES = {"max": "b > a || b != b ? b : a", "min": "b < a || b != b ? b : a"}
# A sum is held in its accumulator's type, so it is no primitive of the elements.
_OPERATIONS = PRIMITIVES | {"add": "a + b"}
QUANTIZED_TYPES = ("int8", "uint8", "int16")


class Finish(StrEnum):
    """The finishes that have a name. Each is written in templates/finishes/."""

    AVERAGE = "average"
    ROUNDED_AVERAGE = "rounded_average"
    REQUANTIZED_MEAN = "requantized_mean"

    @property
    def headers(self) -> tuple[str, ...]:
        if self is Finish.AVERAGE:
            return ()
        return ("mean" if self is Finish.REQUANTIZED_MEAN else "average", "sum")

    @property
    def dtypes(self) -> tuple[str, ...]:
        if self is Finish.AVERAGE:
            return ("float16", "bfloat16", "float32", "float64")
        return ("int8", "int16") if self is Finish.REQUANTIZED_MEAN else QUANTIZED_TYPES

    @property
    def scalars(self) -> tuple[str, ...]:
        """The scalars that an operator with this finish must have."""
        scale = ("input_zero_point", "output_zero_point", "multiplier", "shift")
        return scale if self is Finish.REQUANTIZED_MEAN else ()


class Law(StrEnum):
    REORDERABLE = "reorderable"
    IDEMPOTENT = "idempotent"

    @property
    def meaning(self) -> str:
        if self is Law.REORDERABLE:
            return "a reduction that may take its taps in any order"
        return "a reduction that may take a tap twice"


class Reduction(FileModel):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    accumulator: str = Field("element", description="The type of the running result.")
    identity: Literal["lowest", "highest"] | StrictInt | StrictFloat
    combine: str = Field(description="max, min, add, or C in the result `a` and the next tap `b`.")
    finish: str | None = Field(None, description="A name, or C in `total`, `taps` and the scalars.")
    laws: frozenset[Law] = frozenset()
    _document: Document

    @classmethod
    def read(cls, document: Document) -> Self:
        reduction = document.parse(cls)
        reduction._document = document
        return reduction

    @property
    def document(self) -> Document:
        return self._document

    @field_validator("identity", mode="before")
    @classmethod
    def _check_identity(cls, value: object) -> object:
        if type(value) not in (int, float) and value not in ("lowest", "highest"):
            raise ValueError(f"expected lowest, highest or a number, not {value!r}")
        return value

    @model_validator(mode="after")
    def _check_named_finish(self) -> Self:
        accumulator = "int32" if self.is_quantized else "element"
        if self.named_finish and not (self.is_sum and self.accumulator == accumulator):
            wanted = f"`combine: add`, `identity: 0` and `accumulator: {accumulator}`"
            raise ValueError(f"the finish {self.finish} needs {wanted}")
        return self

    @property
    def is_primitive(self) -> bool:
        """Whether it needs no C of its own."""
        return self.combine in PRIMITIVES and self.accumulator == "element" and not self.finish

    @property
    def has_own_c(self) -> bool:
        return self.combine not in _OPERATIONS or bool(self.finish and not self.named_finish)

    @property
    def is_sum(self) -> bool:
        return self.combine == "add" and self.identity == 0

    @property
    def is_float_average(self) -> bool:
        """Whether summed lanes can do it."""
        return self.named_finish is Finish.AVERAGE

    @property
    def named_finish(self) -> Finish | None:
        return next((finish for finish in Finish if finish == self.finish), None)

    @property
    def is_quantized(self) -> bool:
        """Whether it is a sum of small integers, which schedules may pack into lanes."""
        return self.named_finish in (Finish.ROUNDED_AVERAGE, Finish.REQUANTIZED_MEAN)

    @property
    def expression(self) -> str:
        return _OPERATIONS.get(self.combine, self.combine)
