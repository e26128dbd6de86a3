"""How C spells element types, scalars and their values."""

import math

from opgen.schema.signature import Argument
from opgen.schema.types import DType

_FLOATS = {16: "uint16_t", 32: "float", 64: "double"}
_SCALARS = {"bool": "bool", "int": "int32_t", "float": "double"}


def element_type(dtype: DType) -> str:
    if dtype.is_float:
        return _FLOATS[dtype.bits]
    return f"{'u' if dtype.kind == 'unsigned' else ''}int{dtype.bits}_t"


def scalar_type(scalar: Argument, dtype: DType) -> str:
    kind = scalar.type.rstrip("?")
    if kind == "Scalar":
        return "double" if dtype.is_float else element_type(dtype)
    return _SCALARS[kind]


def literal(value: int | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not math.isfinite(value):
        return "(0.0 / 0.0)" if math.isnan(value) else f"({math.copysign(1, value)} / 0.0)"
    # C has no negative literals, and the magnitude of a type's minimum does not fit the type.
    if isinstance(value, int) and value in (-(2**31), -(2**63)):
        return f"INT{value.bit_length()}_MIN"
    return repr(value)
