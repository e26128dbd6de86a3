"""What an operator's file says of a scalar's values. Python, C and the test cases follow it."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictBool, StrictFloat, StrictInt

from opgen.base.errors import ArgumentError, unknown
from opgen.base.status import Status
from opgen.schema.document import Document, Model
from opgen.schema.signature import REQUIRED, Argument
from opgen.schema.types import DType
from opgen.shapes.axes import INT32_MAX

INT32_RANGE = (-INT32_MAX - 1, INT32_MAX)

# Each scalar's value as C takes it.
Scalars = Mapping[str, int | float | bool]
_Number = StrictInt | StrictFloat


def _status(name: object) -> Status:
    if name not in list(Status.__members__):
        raise ValueError(unknown("status", name, Status.__members__))
    return Status[str(name)]


class ScalarRule(Model):
    """A number is valid if it lies in `range` and is not `excludes`. Otherwise C returns `status`.

    `default` is for a layer, where the signature has none.
    """

    range: tuple[_Number, _Number] | Literal["dtype"] | None = None
    excludes: StrictInt | None = None
    status: Annotated[Status, BeforeValidator(_status)] = Status.BAD_ARGUMENT
    default: StrictBool | StrictInt | None = None

    @property
    def restricts(self) -> bool:
        return self.range is not None or self.excludes is not None

    def bounds(self, dtype: DType) -> tuple[Any, Any]:
        return (dtype.lowest, dtype.highest) if self.range == "dtype" else self.range or INT32_RANGE

    def invalid_values(self, dtype: DType) -> list[Any]:
        """The values near valid ones, and the ends of an int32."""
        low, high = self.bounds(dtype)
        values = dict.fromkeys([self.excludes, low - 1, high + 1, *INT32_RANGE])
        fitting = [v for v in values if v is not None and INT32_RANGE[0] <= v <= INT32_RANGE[1]]
        return [value for value in fitting if value == self.excludes or not low <= value <= high]

    def check(self, name: str, value: float, dtype: DType) -> None:
        low, high = self.bounds(dtype)
        if not low <= value <= high:
            cause = f"{name} must be from {low} to {high}, not {value}"
            raise ArgumentError(cause, name, self.status)
        if value == self.excludes:
            raise ArgumentError(f"{name} must not be {value}", name, self.status)


def check_rules(
    rules: Mapping[str, ScalarRule], scalars: Sequence[Argument], document: Document
) -> None:
    types = {scalar.name: scalar.type for scalar in scalars}
    for name, rule in rules.items():
        if name not in types:
            raise document.error(("scalars", name), unknown("scalar", name, types))
        if cause := _fault(rule, types[name].rstrip("?")):
            raise document.error(("scalars", name), f"{name}: {cause}")


def _fault(rule: ScalarRule, kind: str) -> str | None:
    ends = rule.range if isinstance(rule.range, tuple) else ()
    if rule.restricts and kind not in ("int", "float"):
        return "only an int or a float can be restricted"
    if kind == "float" and rule.restricts and not (ends and all(map(math.isfinite, ends))):
        return "a float needs a range of two finite numbers"
    if kind == "int" and not all(type(n) is int and -INT32_MAX - 1 <= n <= INT32_MAX for n in ends):
        return "the range of an int is two integers of 32 bits"
    if ends and (ends[0] > ends[1] or ends[0] == ends[1] == rule.excludes):
        return "its range is empty"
    return None


def default_of(scalar: Argument, rule: ScalarRule | None) -> Any:
    has_default = rule is not None and "default" in rule.model_fields_set
    return rule.default if rule and has_default and scalar.default is REQUIRED else scalar.default


def flag_name(name: str) -> str:
    """The name of the bool that tells C whether an optional scalar is given."""
    return f"has_{name}"
