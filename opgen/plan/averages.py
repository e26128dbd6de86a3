"""What an average divides its sum by, and how a mean scales its sum."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from opgen.plan.families.window import WindowFunction
from opgen.schema.types import DType
from opgen.symbolic.terms import Term, grouped


class MeanScale(NamedTuple):
    """A mean is `requantize(sum - offset, multiplier, shift)`, plus the output's zero point."""

    offset: int
    multiplier: int
    shift: int


def sum_type(dtype: DType) -> str:
    if dtype.is_float:
        return "double" if dtype.bits == 64 else "float"
    return "int32_t"


def float_divisors(function: WindowFunction, counted: Sequence[Term]) -> list[str]:
    """What a float average divides by, in turn, as C of the sum's type."""
    cast = f"({sum_type(function.dtype)})"
    if function.operator.geometry == "adaptive":
        return [f"{cast}{grouped(count)}" for count in counted if count != 1]
    return [_unless_overridden(function, _float_product(function, counted), "{}")]


def divisor_by_lane(function: WindowFunction, counted: Sequence[Term]) -> str:
    """A sliding window's divisor in each lane. The last of `counted` is a vector already."""
    *outer, last = counted
    rows = f"vec_from(({sum_type(function.dtype)})({math.prod(outer)}))"
    product = f"vec_mul({rows}, {last})" if outer else str(last)
    return _unless_overridden(function, product, "vec_from({})")


def plus_zero(function: WindowFunction) -> Literal["sum", "element"] | None:
    """Where a float average turns -0 into +0: in the sum's type, once rounded to 16 bits, or not.

    PyTorch adds a sliding window's rounded average to +0. It has no 16-bit kernel for three axes,
    so those are its float32 results, rounded.
    """
    if function.operator.geometry != "window":
        return None
    return "element" if function.dtype.bits == 16 and function.operator.rank < 3 else "sum"


def mean_scale(function: WindowFunction) -> MeanScale:
    """A layer's scale. A kernel calls `mean_scale` in <prefix>_average.h."""
    assert function.layer
    count = math.prod(function.layer.geometry.sizes("full"))
    zero_point, multiplier, shift = (
        int(function.layer.scalars[name]) for name in ("input_zero_point", "multiplier", "shift")
    )
    bits = min(count.bit_length() - 1, 31 + shift)
    return MeanScale(count * zero_point, (multiplier << bits) // count, shift - bits)


def _unless_overridden(function: WindowFunction, divisor: str, form: str) -> str:
    if "divisor_override" not in function.scalars:
        return divisor
    override = form.format(f"({sum_type(function.dtype)})({function.scalars['divisor_override']})")
    if function.layer is None:
        return f"has_divisor_override ? {override} : {divisor}"
    return override if function.layer.scalars["has_divisor_override"] else divisor


def _float_product(function: WindowFunction, counts: Sequence[Term]) -> str:
    """With padding, a window's taps can overflow 32 bits on two axes, and 64 bits on three."""
    cast, layer = f"({sum_type(function.dtype)})", function.layer
    product = math.prod(counts)
    most = math.prod(a.kernel for a in layer.geometry.axes) if layer else product
    if len(counts) == 1 or (isinstance(most, int) and most < 2**31):
        return f"{cast}{grouped(product)}"
    wide = "uint64_t" if len(counts) == 2 else "double"
    return f"{cast}({' * '.join(f'({wide}){grouped(count)}' for count in counts)})"
