"""Requantizing as one multiplication and one shift, with constants that a search proves exact."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from opgen.quantization.requantization import Integers
from opgen.quantization.weighted_sums import WeightedSums

# An output, shifted so far, leaves room in 32 bits for a product's high word.
_MOST_SHIFT = 22
# The search moves a channel's `start` by up to this.
_NUDGES = 48
# How far below an output of 0 a total may be 0. The further, the more starts suit a channel, but
# the larger its totals are. Each has few bits, so that one instruction makes the offset.
_PIVOT_DEPTHS = (512, 256, 1008, 384, 768, 192, 320, 160, 128)
# The search for lines through a pivot moves a multiplier by up to this.
_CHANGES = 64


@dataclass(frozen=True, eq=False)
class Lines:
    """For each channel, its outputs but for the clamp:

        total = start + scale * sum((input - zero point) * weight)
        output = (high_word(total * multiplier) + offset - (kink if total < 0 else 0)) >> shift

    A kink is how double rounding takes a negative half away from zero. It is at most scale / 2.
    """

    start: Integers
    multiplier: Integers
    offset: Integers
    shift: Integers
    kink: Integers


def largest_shifts(sums: WeightedSums, scale: int) -> Integers:
    """Those with which each channel's multiplier keeps all its bits, or as many as it can."""
    scales, (least, greatest) = sums.requantization, sums.bounds
    spare_bits = (31 - np.frexp(scales.multiplier)[1]) * (scales.shift >= 0)
    exact = scale.bit_length() - 2 - scales.shift
    return np.where(least == greatest, _MOST_SHIFT, np.minimum(exact + spare_bits, _MOST_SHIFT))


def find_lines(
    sums: WeightedSums, scale: int, kinked: bool, shift: int | None, alike: bool = False
) -> Lines | None:
    """With one `shift` for all channels, or else each with its own. `scale` is a power of 2.

    Lines are exact if each output that a channel can give begins at the right sum.
    Channels that are `alike` differ only in their start.
    """
    scales, (least, greatest) = sums.requantization, sums.bounds
    if alike:
        if np.ptp(scales.multiplier) or np.ptp(scales.shift):
            return None
        least, greatest = np.full_like(least, least.min()), np.full_like(least, greatest.max())
    room = (2**31 - _NUDGES) // scale
    # Where a bias is too large for `total`, `offset` takes its place.
    centre = np.where(np.maximum(-least, greatest) < room, 0, (least + greatest) // 2)
    shifts = largest_shifts(sums, scale) if shift is None else np.full_like(least, shift)
    shifts = np.full_like(shifts, shifts.min()) if alike else shifts
    if (greatest - centre >= room).any() or (shifts < 1).any():
        return None
    exponents = shifts - (scale.bit_length() - 2 - scales.shift)
    nearest = np.rint(scales.multiplier * 2.0**exponents * (least < greatest)).astype(np.int64)
    kink = (scale // 2 >> (-exponents).clip(0, 31)) * (kinked & (scales.shift < 0))

    steps, ends = scales.steps, np.stack([least, greatest], axis=1)
    levels = np.arange(scales.low + 1, scales.high + 1) << shifts[:, None]
    reached, passed = steps <= ends[:, 1:], steps > ends[:, :1]
    at, before = (each.clip(ends[:, :1], ends[:, 1:]) for each in (steps, steps - 1))

    def high_words(of: Integers, rows: Integers, multiplier: Integers, nudge: int) -> Integers:
        totals = (of[rows] - centre[rows, None]) * scale + nudge
        return np.asarray((totals * multiplier[:, None] >> 32) - kink[rows, None] * (totals < 0))

    found = np.zeros((3, len(least)), np.int64)
    unsolved = np.ones(len(least), bool)
    for change, nudge in itertools.product((0, 1, -1), range(_NUDGES)):
        if nudge == 0:
            hopeful = unsolved.copy()
        if not len(rows := np.flatnonzero(hopeful & unsolved)):
            continue
        multiplier = (nearest[rows] + change).clip(0, 2**31 - 1)
        limits = high_words(ends, rows, multiplier, nudge)
        # The offsets that put every step in its place, and overflow nothing.
        lowest = (levels[rows] - high_words(at, rows, multiplier, nudge)).max(
            axis=1, where=reached[rows], initial=-(2**30)
        )
        highest = (levels[rows] - 1 - high_words(before, rows, multiplier, nudge)).min(
            axis=1, where=passed[rows], initial=2**31 - 1
        )
        lowest = np.maximum(lowest, scale - 2**31 - limits[:, 0])
        highest = np.minimum(highest, 2**31 - 1 - limits[:, 1])
        solved = lowest <= highest
        found[:, rows] = np.full_like(rows, nudge), multiplier, lowest
        unsolved[rows[solved]] = False
        # A nudge changes either bound by 1 at most, against the other.
        hopeful[rows[lowest > highest + 2]] = False
    if unsolved.any():
        return None
    return Lines((sums.bias - centre) * scale + found[0], found[1], found[2], shifts, kink)


def plain_lines(sums: WeightedSums, scale: int) -> Lines | None:
    """Those that take the rounding's own steps, so that all but the multiplier follows from the
    shift. Every channel must be scaled down, and its totals must fit."""
    scales, (least, greatest) = sums.requantization, sums.bounds
    if (scales.shift >= 0).any() or np.maximum(-least, greatest + 1).max() * scale >= 2**31:
        return None
    shift = scale.bit_length() - 2 - scales.shift
    kink = np.full_like(shift, scale // 2 * (scales.rounding == "double"))
    offset = kink // 2 + ((2 * scales.zero_point + 1) << (shift - 1))
    return Lines(scale * sums.bias, scales.multiplier, offset, shift, kink)


class Pivot(NamedTuple):
    """The shift and the offset of lines that differ only in their start and their multiplier."""

    shift: int
    offset: int


def find_pivot(layers: Sequence[WeightedSums], scale: int) -> Pivot | None:
    """One that serves every channel of these layers, none of which may need a kink."""
    shift = min(int(largest_shifts(sums, scale).min()) for sums in layers)
    # Lower shifts cost the multipliers a bit, and leave the offset more room.
    shift = min(shift, _MOST_SHIFT - 2)
    pivots = (Pivot(shift, ~(depth << shift)) for depth in _PIVOT_DEPTHS if shift > 0)
    return next((p for p in pivots if all(lines_through(s, scale, p) for s in layers)), None)


@lru_cache(maxsize=256)
def lines_through(sums: WeightedSums, scale: int, pivot: Pivot) -> Lines | None:
    """For each multiplier near a channel's own, its steps leave a range of starts, or none."""
    scales, (least, greatest) = sums.requantization, sums.bounds
    steps, ends = scales.steps, np.stack([least, greatest], axis=1)
    reached, passed = steps <= ends[:, 1:], steps > ends[:, :1]
    at, before = (scale * each.clip(ends[:, :1], ends[:, 1:]) for each in (steps, steps - 1))
    levels = (np.arange(scales.low + 1, scales.high + 1) << pivot.shift) - pivot.offset
    exponents = pivot.shift - (scale.bit_length() - 2 - scales.shift)
    nearest = np.rint(scales.multiplier * 2.0**exponents)
    # One step or none allows any slope that is not too steep, and a steep one keeps totals small.
    steepest = 2.0 ** (pivot.shift + 31) / (scale * (greatest - least + 1))
    nearest = np.where((reached & passed).sum(axis=1) > 1, nearest, steepest)
    nearest = nearest.clip(1, 2**31 - 1).astype(np.int64)

    found = np.zeros((2, len(least)), np.int64)
    rows = np.arange(len(least))
    for change in sorted(range(-_CHANGES, _CHANGES + 1), key=abs):
        multiplier = (nearest[rows] + change).clip(1, 2**31 - 1)
        # The least total that gives each output.
        totals = -(-(levels << 32) // multiplier[:, None])
        lowest = (totals - at[rows]).max(axis=1, where=reached[rows], initial=-(2**62))
        highest = (totals - 1 - before[rows]).min(axis=1, where=passed[rows], initial=2**62)
        lowest = np.maximum(lowest, -(2**31) - scale * least[rows])
        solved = lowest <= np.minimum(highest, 2**31 - 1 - scale * greatest[rows])
        found[:, rows] = lowest, multiplier
        if not len(rows := rows[~solved]):
            offset, shift, kink = (np.full_like(least, n) for n in (pivot.offset, pivot.shift, 0))
            return Lines(scale * sums.bias + found[0], found[1], offset, shift, kink)
    return None
