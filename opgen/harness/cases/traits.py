"""What is special about a case: it decides who supports the case, and names its failure."""

from collections.abc import Collection, Iterator

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.cases.family import cases_of
from opgen.harness.cases.values import float_classes
from opgen.plan.function import Function
from opgen.reference.windows import Array
from opgen.schema.implementation import Supports
from opgen.schema.types import DType
from opgen.shapes.extents import Extents

# The traits that an implementation can declare, and then those that only describe.
RULES = Supports.features() | {
    "channels": "several channels",
    "negatives": "negative values",
    "unaligned": "unaligned tensors",
    "large": "a large tensor",
}

_LARGE = 2**15
_OF_VALUES = ("nan", "infinities", "subnormals", "signed_zeros", "negatives")
_REFUSALS = {Status.NULL_POINTER: "null_pointers", Status.BAD_INDEX: "bad_indices"}
_COMMON_REFUSALS = {"kernel_size", "stride", "padding", "dilation"}


def traits(case: Case, wanted: Collection[str] = RULES) -> frozenset[str]:
    """One that takes a look at every element may be left out, unless it is `wanted`."""
    function, family = case.function, cases_of(case.function)
    found = {*family.traits_of_extents(case.extents), *family.traits(case), *_call_traits(case)}
    found.update(family.traits_of_inputs(case, wanted))
    if "large" in wanted and not function.layer:
        most = max(case.extents.count(tensor.plane) for tensor in function.tensors)
        found.update(["large"] * (most >= _LARGE))
    if any(name in wanted for name in _OF_VALUES):
        for tensor in (t for t in function.operator.inputs if t.role == "values"):
            dtype = function.variant.dtype_of(tensor)
            found.update(_value_traits(case.inputs[tensor.name], dtype))
    return frozenset(found)


def lacking(case: Case) -> str | None:
    """The rule of a trait of the case that its implementation does not support."""
    missing = case.supports.missing
    found = traits(case, missing) if missing else frozenset()
    if _is_too_large(case.extents, case.supports):
        return "a size past max_size"
    return next((RULES[name] for name in missing if name in found), None)


def obstacle_of(function: Function, extents: Extents, supports: Supports) -> str | None:
    """A key of `supports` that rules the extents out."""
    found = cases_of(function).traits_of_extents(extents) if supports.missing else ()
    too_large = "max_size" if _is_too_large(extents, supports) else None
    return next((name for name in supports.missing if name in found), too_large)


def _is_too_large(extents: Extents, supports: Supports) -> bool:
    return supports.max_size is not None and extents.largest_size > supports.max_size


def _call_traits(case: Case) -> Iterator[str]:
    operator, dtype = case.function.operator, case.function.dtype
    if case.status != Status.OK:
        yield _REFUSALS.get(case.status, "bad_parameters")
    if case.bad_params and not _is_common_refusal(case):
        yield "status_codes"
    if case.parts > 1:
        yield "parts"
    if case.shift:
        yield "unaligned"
    if not case.cleared:
        yield "uncleared_outputs"
    for name in operator.ranges:
        bounds = case.scalars[f"{name}_min"], case.scalars[f"{name}_max"]
        if bounds != (dtype.lowest, dtype.highest):
            yield "activation"


def _is_common_refusal(case: Case) -> bool:
    """Whether PyTorch refuses it too. Other refusals are about opgen's own struct and limits."""
    named = _COMMON_REFUSALS.intersection(case.function.operator.shape_arguments)
    is_window = "output_size" not in case.params
    return is_window and case.status != Status.TOO_LARGE and named >= set(case.bad_params)


def _value_traits(array: Array, dtype: DType) -> Iterator[str]:
    if dtype.is_float:
        yield from (name for name, where in float_classes(array, dtype).items() if where.any())
    with np.errstate(invalid="ignore"):
        if (array < 0).any():
            yield "negatives"
