"""The self-test's C, with the checksums that the reference gives for its inputs.

The inputs and the checksum here mirror templates/self_test/, step for step.
"""

import math
import zlib

import numpy as np

from opgen.emit.render import Files, render
from opgen.oracle.calls import reference_outputs
from opgen.oracle.models import model_runs, step_output
from opgen.plan.library import Library
from opgen.plan.self_test import ALIGNMENT, ROUNDS, LayerCheck, ModelCheck, Pattern, SelfTest, Slot
from opgen.reference.windows import Array
from opgen.schema.limits import require_checkable
from opgen.schema.memory import bits_of, in_logical_order, in_memory_order, memory_axes
from opgen.schema.types import DType
from opgen.shapes.geometry import geometry_of

_MULTIPLIERS = (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35)


def render_self_test(library: Library) -> Files:
    plan = library.self_test
    for layer in (function.layer for function in library.all_functions if function.layer):
        require_checkable(library.project, layer, "for self_test")
    text = render(
        library.project,
        "self_test/self_test.c.j2",
        plan=plan,
        checksums=[_checksum(check) for check in plan.checks],
        model_checksums=[_model_checksum(plan, check) for check in plan.models],
        rounds=ROUNDS,
        alignment=ALIGNMENT,
        multipliers=_MULTIPLIERS,
    )
    return {f"src/{library.project.prefix}_self_test.c": text}


def _checksum(check: LayerCheck) -> int:
    """The CRC-32 of every round's outputs, as little-endian elements in memory order."""
    function, extents = check.function, check.extents
    assert function.layer
    checksum = 0
    for turn in range(ROUNDS):
        inputs = {slot.tensor.name: _input(check, slot, turn) for slot in check.filled}
        if function.layer.maxima or function.layer.residual:
            layout, rounding = function.variant.layout, function.project.rounding
            stored = [in_memory_order(array, layout, extents.rank) for array in inputs.values()]
            checksum = zlib.crc32(step_output(function.layer, stored, rounding).tobytes(), checksum)
            continue
        inputs |= function.layer.constants
        outputs = reference_outputs(
            function.variant, extents, function.layer.scalars, inputs, function.project.rounding
        )
        for slot in check.outputs:
            bits = _canonical_bits(outputs[slot.tensor.name], slot.dtype, check.ignores_zero_signs)
            ordered = in_memory_order(bits, function.variant.layout, extents.rank)
            checksum = zlib.crc32(ordered.astype(f"<u{slot.dtype.bytes}").tobytes(), checksum)
    return checksum


def _model_checksum(plan: SelfTest, check: ModelCheck) -> int:
    calls: list[list[Array]] = [[] for _ in range(ROUNDS)]
    for end in check.inputs:
        for turn, pattern in enumerate(plan.patterns[end.dtype.suffix].values()):
            bits = _random_bits(
                np.arange(end.tensor.count, dtype=np.uint32) * ROUNDS + turn, pattern
            )
            array = bits.astype(f"u{end.dtype.bytes}").view(end.dtype.numpy)
            calls[turn].append(array.reshape(end.tensor.shape))
    checksum = 0
    for values in model_runs(check.model.model, calls, check.model.project.rounding):
        for end in check.outputs:
            bits = _canonical_bits(values[end.tensor].ravel(), end.dtype, False)
            checksum = zlib.crc32(bits.astype(f"<u{end.dtype.bytes}").tobytes(), checksum)
    return checksum


def _canonical_bits(array: Array, dtype: DType, ignores_zero_signs: bool) -> Array:
    """One NaN for all, and one zero where either may stand."""
    bits = bits_of(array).copy()
    if dtype.is_float:
        bits[(bits & (dtype.sign_mask - 1)) > dtype.infinity_bits] = dtype.sign_mask - 1
        if ignores_zero_signs:
            bits[bits == dtype.sign_mask] = 0
    return bits


def _input(check: LayerCheck, slot: Slot, turn: int) -> Array:
    layout, rank = check.function.variant.layout_of(slot.tensor), check.extents.rank
    shape = check.extents.shape(slot.tensor.plane)
    numbers = np.arange(slot.count, dtype=np.uint32) * ROUNDS + turn
    numbers = numbers.reshape([shape[axis] for axis in memory_axes(layout, rank, len(shape))] or 1)
    numbers = in_logical_order(numbers, layout, rank)
    filling = check.filling(slot)
    if filling == "values":
        bits = _random_bits(numbers, list(check.patterns(slot)[1].values())[turn])
    elif filling == "plane":
        bits = _random_word(numbers * 3) % math.prod(geometry_of(check.extents).sizes("full"))
    else:
        bits = _window_indices(check, _random_word(numbers * 3))
    return bits.astype(f"u{slot.dtype.bytes}").view(slot.dtype.numpy).reshape(shape)


def _window_indices(check: LayerCheck, words: Array) -> Array:
    """A random tap of each window, or no index where that tap is padding."""
    axes, index = geometry_of(check.extents).axes, check.function.index
    assert index
    kernel = [axis.kernel for axis in axes]
    indices = words % math.prod(kernel)
    inside = np.ones(words.shape, bool)
    rest = indices.astype(np.int64)
    outputs = np.ix_(*(np.arange(axis.pooled) for axis in axes))
    for axis, output in zip(reversed(axes), reversed(outputs), strict=True):
        rest, tap = np.divmod(rest, axis.kernel)
        coordinate = output * axis.stride + tap * axis.dilation - axis.before
        inside &= (coordinate >= 0) & (coordinate < axis.size)
    return np.where(inside, indices, index.empty)


def _random_bits(numbers: Array, pattern: Pattern) -> Array:
    high, low = (_random_word(n).astype(np.uint64) for n in (~numbers, numbers))
    return (high << 32 | low) & pattern.varying | pattern.fixed


def _random_word(numbers: Array) -> Array:
    words = numbers + 1
    for multiplier in _MULTIPLIERS:
        words = words * multiplier
        words = words ^ words >> 16
    return words
