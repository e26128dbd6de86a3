"""A tiled layer's constants, as one record for each turn of a tile's loop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opgen.quantization.lines import Pivot, lines_through
from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.weighted.arithmetic import COMPACT_SCALE
from opgen.schedules.weighted.scaling import folded
from opgen.schedules.weighted.tiling import Tiling

# A vector of sums is two registers: the even channels, then the odd ones.
_EVEN_THEN_ODD = [0, 2, 4, 6, 1, 3, 5, 7]
_TYPE_BYTES = {"int8_t": 1, "uint8_t": 1, "int16_t": 2, "int32_t": 4, "word_scale_t": 8}


@dataclass(frozen=True, eq=False)
class Member:
    """Of a C struct. Its `values` have an axis for the records, and then its own.

    A struct of the weights of one row has `members` in place of values.
    """

    c_type: str
    name: str
    extents: tuple[int, ...]
    values: Sequence[object]
    members: tuple["Member", ...] = ()

    @property
    def bytes(self) -> int:
        each = _struct_bytes(self.members) if self.members else _TYPE_BYTES[self.c_type]
        return each * math.prod(self.extents)

    @property
    def declarator(self) -> str:
        return self.name + "".join(f"[{extent}]" for extent in self.extents)


@dataclass(frozen=True)
class Table:
    members: tuple[Member, ...]

    @property
    def record_bytes(self) -> int:
        return _struct_bytes(self.members)

    @property
    def initializers(self) -> list[str]:
        """One for each record."""
        records = zip(*(member.values for member in self.members), strict=True)
        return [str(list(record)).replace("[", "{").replace("]", "}") for record in records]


def _struct_bytes(members: Sequence[Member]) -> int:
    size = sum(member.bytes for member in members)
    return size + -size % min(max(_TYPE_BYTES.get(member.c_type, 4) for member in members), 4)


def layer_table(
    tiling: Tiling, channels: WeightedSums, epilogue: Epilogue, pivot: Pivot | None
) -> Table:
    if pivot:
        return Table(_compact_members(tiling, channels, pivot))
    if tiling.style.arithmetic.is_vector:
        return Table(_lane_members(tiling, channels, epilogue.scales_up))
    return Table(_word_members(tiling, channels))


def _word_members(tiling: Tiling, channels: WeightedSums) -> tuple[Member, ...]:
    """For sums in general registers. A member has an element for each group of sums."""
    fold = folded(channels, tiling.style.arithmetic.rounds)
    assert fold
    numbers = _channel_numbers(tiling)
    weights, is_narrow = {}, tiling.style.arithmetic.is_narrow
    for name, c_type, taps in (
        ("pair", "int32_t", 2),
        ("weight", "int32_t" if is_narrow else "int16_t", 1),
    ):
        if tiling.style.slots_of[taps]:
            first, *second = _slot_weights(tiling, channels.weight * fold.scale, taps, numbers)
            packed = (first & 0xFFFF) + (second[0] << 16) if second else first
            weights[c_type, name] = packed.reshape(*packed.shape[:2], -1)
    biases = _biases(tiling, channels, numbers) * fold.scale[numbers][:, None]
    bias, shift = (
        _member("int32_t", "bias", biases),
        _member("uint8_t", "shift", fold.shift[numbers]),
    )
    multipliers = channels.requantization.multiplier
    if is_narrow:
        multipliers = np.stack([multipliers & 0xFFFF, multipliers >> 16], axis=-1)
    scales = [
        [[multipliers[n].tolist(), int(fold.offset[n])] for n in record] for record in numbers
    ]
    scale = Member("word_scale_t", "scale", (tiling.unit,), scales)
    if is_narrow:
        # The smaller a load, the shorter its reach.
        return shift, scale, bias, *_weights(tiling, weights)
    return bias, scale, *_weights(tiling, weights), shift


def _compact_members(tiling: Tiling, channels: WeightedSums, pivot: Pivot) -> tuple[Member, ...]:
    """Of every two slots, the first has the odd bytes of a word and the second the even ones."""
    lines = lines_through(channels, COMPACT_SCALE, pivot)
    assert lines
    style, numbers = tiling.style, _channel_numbers(tiling)
    halves: dict[int, Integers] = {}
    for taps, slots in style.slots_of.items():
        if slots:
            first, *second = _slot_weights(tiling, channels.weight & 0xFF, taps, numbers)
            packed = first + (second[0] << 16) if second else first
            halves |= dict(zip(slots, np.moveaxis(packed, 2, 0), strict=True))
    pairs = np.concatenate([halves[slot] for slot in sorted(halves)], axis=-1)
    pairs = np.pad(pairs, ((0, 0), (0, 0), (0, pairs.shape[-1] % 2)))
    words = (pairs[..., 0::2] << 8) + pairs[..., 1::2]
    starts = lines.start - COMPACT_SCALE * channels.bias
    biases = _biases(tiling, channels, numbers) * COMPACT_SCALE + starts[numbers][:, None]
    return (
        _member("int32_t", "bias", biases.astype(np.int32)),
        _member("int32_t", "multiplier", lines.multiplier[numbers]),
        *_weights(tiling, {("int32_t", "bytes"): words.astype(np.int32)}),
    )


def _lane_members(tiling: Tiling, channels: WeightedSums, scales_up: bool) -> tuple[Member, ...]:
    """For sums in vectors. The weights come first, as their loads have the shortest reach."""
    in_turn = _channel_numbers(tiling)
    numbers = in_turn[:, _EVEN_THEN_ODD]
    is_spread = tiling.style.arithmetic.kind == "spread"
    (weight,) = _slot_weights(tiling, channels.weight, 1, numbers if is_spread else in_turn)
    scales = channels.requantization
    return (
        *_weights(tiling, {("int8_t", "weight"): weight.reshape(*weight.shape[:2], -1)}),
        _member("int32_t", "bias", _biases(tiling, channels, numbers)),
        _member("int32_t", "multiplier", scales.multiplier[numbers]),
        _member("int32_t", "shift", -scales.right[numbers]),
        *([_member("int32_t", "left_shift", scales.left[numbers])] if scales_up else []),
    )


def _member(c_type: str, name: str, values: Integers) -> Member:
    return Member(c_type, name, values.shape[1:], values.tolist())


def _weights(tiling: Tiling, weights: dict[tuple[str, str], Integers]) -> list[Member]:
    """Each array is [records, rows, ...]. There is one row unless the tiles loop over them."""
    members = [_member(*key, values[:, 0]) for key, values in weights.items()]
    if not tiling.style.looped:
        return members
    records = zip(*(values.tolist() for values in weights.values()), strict=True)
    rows = [[list(row) for row in zip(*record, strict=True)] for record in records]
    return [Member("weight_row_t", "row", (tiling.problem.rows.kernel,), rows, tuple(members))]


def _channel_numbers(tiling: Tiling) -> Integers:
    """[records, the output channels of each]. Lanes with no channel repeat the last one."""
    lanes = np.minimum(np.arange(tiling.unit), tiling.stretch - 1)
    stretches = np.arange(0, tiling.problem.output_channels, tiling.stretch)
    return np.asarray(np.add.outer(np.add.outer(stretches, tiling.unit_starts).ravel(), lanes))


def _turned(tiling: Tiling, weight: Integers) -> Integers:
    return weight.swapaxes(0, 1) if tiling.problem.is_transposed else weight


def _slot_weights(tiling: Tiling, weight: Integers, taps: int, numbers: Integers) -> Integers:
    """Of the slots with this many taps: [taps, records, looped rows, slots, channels]."""
    rows, columns = np.array([tiling.style.slots[at] for at in tiling.style.slots_of[taps]]).T
    turns = np.arange(tiling.problem.rows.kernel if tiling.style.looped else 1)
    taken = _turned(tiling, weight)[np.add.outer(turns, rows), columns]
    return np.asarray(taken[..., numbers].transpose(1, 3, 0, 2, 4))


def _biases(tiling: Tiling, channels: WeightedSums, numbers: Integers) -> Integers:
    """[records, kinds of rows, channels], less what the input's zero point adds in those rows."""
    by_row = _turned(tiling, channels.weight).sum(axis=1) * channels.input_zero_point
    kinds = [
        channels.bias - by_row[rows.start : rows.stop].sum(axis=0) for rows in tiling.bias_rows
    ]
    return np.asarray(np.stack(kinds)[:, numbers].swapaxes(0, 1))
