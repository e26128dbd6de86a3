"""Judges what a call did."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases.buffers import Buffer, read_tensor
from opgen.harness.cases.case import Case
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.tolerance import errors, tolerance_key, tolerance_of
from opgen.reference.windows import Array
from opgen.schema.memory import bits_of
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType

HUNG = "hung"
# What an adapter returns for a case that its kernel does not claim to handle.
UNSUPPORTED = 100
# What templates/driver/scratch.j2 puts in the place of the call's status.
_OUTSIDE_SCRATCH = 101


@dataclass(frozen=True)
class Outcome:
    """The status and each buffer's image after a call, or the `fault` that ended it.

    `reason` is a refusal in the implementation's own words. An `abandoned` call was never made.
    A call that hung was `waited` for so many seconds.
    """

    status: int = 0
    images: Sequence[bytes] = ()
    fault: str | None = None
    reason: str | None = None
    abandoned: bool = False
    waited: float = 0

    @property
    def ended(self) -> bool:
        """Whether the call took its process with it."""
        return self.fault is not None and not self.images

    def declines(self, case: Case) -> bool:
        return self.status == UNSUPPORTED and case.is_foreign


class Mismatch(NamedTuple):
    """An output, and the first of its elements that is `wrong`.

    `error` is the largest, in the units of a tolerance, where one could apply.
    """

    tensor: Tensor
    at: tuple[int, ...]
    actual: Array
    expected: Array
    wrong: Array
    error: float = math.inf


class Problem(NamedTuple):
    text: str
    kind: str
    mismatch: Mismatch | None = None


class Verdict(NamedTuple):
    """`error` is the largest of a call that was within its tolerance."""

    problem: Problem | None = None
    error: float = 0


def judge(case: Case, buffers: Sequence[Buffer], outcome: Outcome) -> Problem | None:
    """What is wrong, if anything."""
    return assess(case, buffers, outcome).problem


def assess(case: Case, buffers: Sequence[Buffer], outcome: Outcome) -> Verdict:
    if fault := outcome.fault:
        return Verdict(Problem(fault, "hang" if fault.startswith(HUNG) else "fault"))
    if outcome.status == _OUTSIDE_SCRATCH:
        return Verdict(Problem("wrote outside its scratch", "write"))
    if case.function.in_place and case.status == Status.OK and outcome.images:
        outcome = _moved_out_of_input(buffers, outcome)
    if text := _wrong_status(case, outcome):
        return Verdict(Problem(text, "status"))
    if text := _wrong_writes(case, buffers, outcome):
        return Verdict(Problem(text, "write"))
    if case.status != Status.OK:
        return Verdict()
    outputs, error = expected_outputs(case), 0.0
    for buffer, image in zip(buffers, outcome.images, strict=True):
        if (tensor := buffer.tensor).is_output:
            verdict = _compare(case, tensor, read_tensor(case, buffer, image), outputs[tensor.name])
            if verdict.problem:
                return verdict
            error = max(error, verdict.error)
    return Verdict(error=error)


def _compare(case: Case, tensor: Tensor, actual: Array, expected: Array) -> Verdict:
    wrong, error = wrong_elements(case, tensor.name, actual, expected), math.inf
    if not wrong.any():
        return Verdict()
    if tolerance_key(case):
        distances = errors(case, tensor.name, actual, expected)
        error = float(distances[wrong].max())
        if tolerance := tolerance_of(case):
            wrong &= distances > tolerance
    if not wrong.any():
        return Verdict(error=error)
    at = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    text = f"{tensor.name}{list(at)} is {actual[at]!s}, not {expected[at]!s}"
    if (count := np.count_nonzero(wrong)) > 1:
        text += f" ({count} of {wrong.size} elements differ)"
    return Verdict(Problem(text, "value", Mismatch(tensor, at, actual, expected, wrong, error)))


def _moved_out_of_input(buffers: Sequence[Buffer], outcome: Outcome) -> Outcome:
    """Runners pass an in-place layer its input as its output. This is as if they had not."""
    result = next(number for number, buffer in enumerate(buffers) if buffer.tensor.is_output)
    source, output, images = buffers[0], buffers[result], list(outcome.images)
    shared = images[0]
    start, end = source.start, source.start + output.length
    images[0] = shared[:start] + source.image[start:end] + shared[end:]
    images[result] = output.image[: output.start] + shared[start:end] + output.image[output.end :]
    return replace(outcome, images=images)


def _wrong_status(case: Case, outcome: Outcome) -> str | None:
    if case.supports.status_codes and not outcome.reason:
        if outcome.status != case.status:
            return f"returned {_status_name(outcome.status)}, not {case.status.name}"
    elif case.status == Status.OK and outcome.status:
        return f"refused a valid call: {outcome.reason or f'it returned {outcome.status}'}"
    elif case.status != Status.OK and not outcome.status:
        return f"accepted a call in which {case.status.message}"
    return None


def _wrong_writes(case: Case, buffers: Sequence[Buffer], outcome: Outcome) -> str | None:
    for buffer, image in zip(buffers, outcome.images, strict=True):
        name, old = buffer.tensor.c_name, buffer.image
        if image[: buffer.start] != old[: buffer.start] or image[buffer.end :] != old[buffer.end :]:
            return f"wrote outside {name}"
        if image != old and not (case.may_write and buffer.tensor.is_written):
            return f"wrote to {name}" + (" although it refused" if buffer.tensor.is_output else "")
    return None


def wrong_elements(case: Case, name: str, actual: Array, expected: Array) -> Array:
    """Where the bits differ, beyond one NaN for another and a zero's sign where that is free."""
    wrong: Array = bits_of(actual) != bits_of(expected)
    dtype = case.function.dtype_named(name)
    if wrong.any() and dtype.is_float:
        wrong &= ~(_is_nan(actual, dtype) & _is_nan(expected, dtype))
        if wrong.any():
            wrong &= bits_of(actual) != bits_of(other_zeros(case, name, expected))
    return wrong


def other_zeros(case: Case, name: str, expected: Array) -> Array:
    """`expected`, with the other zero wherever either may stand."""
    dtype, other = case.function.dtype, expected.copy()
    if dtype.is_float and case.function.operator.either_zero_ties:
        # A zero may stand if it is the maximum once the zeros of the other sign are gone.
        source = case.inputs["self"]
        for zero in (0, dtype.sign_mask):
            lowered = source.copy()
            lowered[bits_of(source) == zero ^ dtype.sign_mask] = dtype.lowest
            without = expected_outputs(case, {"self": lowered})[name]
            bits_of(other)[(bits_of(without) == zero) & (bits_of(expected) != zero)] = zero
    return other


def _is_nan(array: Array, dtype: DType) -> Array:
    return (bits_of(array) & (dtype.sign_mask - 1)) > dtype.infinity_bits


def _status_name(code: int) -> str:
    return next((status.name for status in Status if status == code), f"status {code}")
