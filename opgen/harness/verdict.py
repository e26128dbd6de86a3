"""Judges what a call did."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opgen.harness.buffers import Buffer, read_tensor
from opgen.harness.cases import Case
from opgen.harness.oracle import expected_outputs
from opgen.reference.windows import Array
from opgen.schema.types import DType
from opgen.status import Status


@dataclass(frozen=True)
class Outcome:
    """The status and each buffer's image after a call, or the `fault` that ended it."""

    status: int = 0
    images: Sequence[bytes] = ()
    fault: str | None = None


def judge(case: Case, buffers: Sequence[Buffer], outcome: Outcome) -> str | None:
    """What is wrong, if anything."""
    if outcome.fault:
        return outcome.fault
    if outcome.status != case.status:
        return f"returned {_status_name(outcome.status)}, not {case.status.name}"
    # A bad index is found only on the way, when the output is already partly written.
    may_write = case.status in (Status.OK, Status.BAD_INDEX)
    for buffer, image in zip(buffers, outcome.images, strict=True):
        name, old = buffer.tensor.c_name, buffer.image
        if image[: buffer.start] != old[: buffer.start] or image[buffer.end :] != old[buffer.end :]:
            return f"wrote outside {name}"
        if image != old and not (may_write and buffer.tensor.is_output):
            return f"wrote to {name}" + (" although it refused" if buffer.tensor.is_output else "")
    if case.status != Status.OK:
        return None
    expected = expected_outputs(case)
    for buffer, image in zip(buffers, outcome.images, strict=True):
        if (tensor := buffer.tensor).is_output:
            actual = read_tensor(case, buffer, image)
            wrong = wrong_elements(case, tensor.name, actual, expected[tensor.name])
            if wrong.any():
                at = tuple(np.argwhere(wrong)[0].tolist())
                return (
                    f"{tensor.name}{list(at)} is {actual[at]}, not {expected[tensor.name][at]} "
                    f"({wrong.sum()} of {wrong.size} elements differ)"
                )
    return None


def wrong_elements(case: Case, name: str, actual: Array, expected: Array) -> Array:
    """Where the bits differ, beyond one NaN for another and a zero's sign where that is free."""
    wrong: Array = _bits(actual) != _bits(expected)
    dtype = case.function.dtype
    if wrong.any() and dtype.is_float and expected.dtype == dtype.numpy:
        wrong &= ~(_is_nan(actual, dtype) & _is_nan(expected, dtype))
        if wrong.any() and case.function.operator.zero_ties == "either":
            # A zero may stand if it is the maximum once the zeros of the other sign are gone.
            source = case.inputs["self"]
            for zero in (0, dtype.sign_mask):
                lowered = source.copy()
                lowered[_bits(source) == zero ^ dtype.sign_mask] = dtype.lowest
                other = expected_outputs(case, {"self": lowered})[name]
                wrong &= ~((_bits(actual) == zero) & (_bits(other) == zero))
    return wrong


def _bits(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def _is_nan(array: Array, dtype: DType) -> Array:
    return (_bits(array) & (dtype.sign_mask - 1)) > dtype.infinity_bits


def _status_name(code: int) -> str:
    return next((status.name for status in Status if status == code), f"status {code}")
