"""The DSP tile for weights of few bits, as a layer with one scale for all channels often has.

Each channel gives its weights only as many bits as most of them need, and lists the few others as
mends. For each input, those bits of all channels lie in a row, which is cut into halfwords:

    channel   |   a   |   b   |    c    |  d  |  e ...
    halfword  |      a column        |      the next ...

A column has the halfwords of all inputs. It is multiplied as it is, and again with each higher
field masked off. The differences of those sums are the fields' own, so nothing is unpacked.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.problem import Problem
from opgen.schedules.product.tile import Sizes, Tile, in_words
from opgen.schedules.work import Work
from opgen.schema.costs import Costs
from opgen.schema.targets import Products

_UNIT = 16
# Registers hold the sums and the masks of so many.
_MOST_FIELDS = 4
# A channel's start has the count of its mends in its low bits.
_COUNT_BITS = 6
# In a column's word of ends, it marks a field whose channel has more bits in the next column.
_GOES_ON = 0x80


class Field(NamedTuple):
    """Bits `low` to `high` of a column are those of a channel from bit `first` on."""

    channel: int
    first: int
    low: int
    high: int


@dataclass(frozen=True, eq=False)
class Packed:
    """Of a layer. `digits` are the weights, plus half their range, within their channel's bits."""

    columns: list[list[Field]]
    bits: Integers
    digits: Integers
    # For each channel, rows of how far an input lies behind the last, and the rest of its weight.
    mends: list[Integers]

    @cached_property
    def halves(self) -> list[Integers]:
        """Of each column. The top bit is turned over, so that it can be read as a sign."""

        def placed(field: Field) -> Integers:
            digits = self.digits[field.channel] >> field.first
            return np.asarray(digits % (1 << field.high - field.low) << field.low)

        return [np.sum([*map(placed, column)], axis=0) - 2**15 for column in self.columns]

    @property
    def may_overflow(self) -> bool:
        """Whether the sum of a column could, with its last field or with all the others."""
        for column, halves in zip(self.columns, self.halves, strict=True):
            lower = halves % (1 << column[-1].low)
            if 128 * max(np.abs(each).sum() for each in (halves, lower, halves - lower)) >= 2**31:
                return True
        return False

    @property
    def words(self) -> Integers:
        """Each column has a word with the ends of its fields, and then its halfwords."""
        parts = []
        for column, halves in zip(self.columns, self.halves, strict=True):
            ends = [
                f.high + _GOES_ON * (f.first + f.high - f.low < self.bits[f.channel])
                for f in column
            ]
            parts += [in_words(np.array(ends)), halves[0::2] % 2**16 + (halves[1::2] << 16)]
        return np.concatenate(parts)

    @property
    def is_quick(self) -> bool:
        """Whether it takes at most about as long as CMSIS-NN does on the same weights."""
        return self.instructions <= 1.9 * self.digits.size + 55 * len(self.bits) + 500

    @property
    def instructions(self) -> float:
        """Of one pixel, as gcc writes its loops."""
        steps: float = self.digits.shape[1] / 2
        fields: int = sum(map(len, self.columns))
        products = steps * (2 * fields + 1.3 * len(self.columns))
        mends: int = sum(map(len, self.mends))
        return products + 30 * len(self.columns) + 22 * fields + 24 * len(self.bits) + 8 * mends


@dataclass(frozen=True, kw_only=True)
class PackedTile(Tile):
    name = "dsp_packed"
    template = "primitives/dsp/packed_tile.j2"
    lanes = 2
    packs = 2
    packed_type = "uint32_t"

    most_fields: ClassVar[int] = _MOST_FIELDS
    count_bits: ClassVar[int] = _COUNT_BITS
    goes_on: ClassVar[int] = _GOES_ON
    # So many pairs of inputs, times halfwords, cannot overflow a sum.
    safe_steps: ClassVar[int] = 248

    has_one_scale: bool
    # Whether a longer column could, so that its sums are taken apart after each so many.
    is_deep: bool

    @classmethod
    def suits(cls, core: Products | None) -> bool:
        return core is not None and core.instructions == "dsp"

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> Self | None:
        if any(np.abs(_starts(sums)).max() >> (31 - _COUNT_BITS) for sums in layers):
            return None
        if not all(packed(sums).is_quick for sums in layers):
            return None
        scales = [sums.requantization for sums in layers]
        is_alike = not any(np.ptp(each.multiplier) or np.ptp(each.shift) for each in scales)
        return cls(
            problem=problem,
            epilogue=epilogue,
            pixels=1,
            channels=1,
            unit=_UNIT,
            has_one_scale=is_alike,
            is_deep=any(packed(sums).may_overflow for sums in layers),
        )

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        """What runs depends on the weights, and `Packed` has it."""
        return Work(2 * sizes.depth, 400)

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        layer, scales = packed(sums), sums.requantization
        counts = np.array([*map(len, layer.mends)])
        kept = slice(1 if self.has_one_scale else None)
        return {
            "columns": layer.words.astype(np.uint32),
            "starts": ((_starts(sums) << _COUNT_BITS) + counts).astype(np.int32),
            # C has no empty arrays.
            "mends": np.concatenate([*layer.mends, [0]], axis=None).astype(np.int8),
            "multiplier": scales.multiplier[kept].astype(np.int32),
            "shift": scales.shift[kept].astype(np.int8),
        }


@lru_cache(maxsize=64)
def packed(sums: WeightedSums) -> Packed:
    weight = np.pad(sums.taps.T, ((0, 0), (0, -len(sums.taps) % _UNIT)))
    # A packed word has inputs 0 and 2 of four, and the next one has 1 and 3.
    weight = weight.reshape(len(weight), -1, 2, 2).swapaxes(2, 3).reshape(weight.shape)
    columns = [*_columns([*map(_best_bits, weight)])]
    bits = np.zeros(len(weight), np.int64)
    for field in (field for column in columns for field in column):
        bits[field.channel] += field.high - field.low
    rest, digits = np.divmod(weight + (1 << bits[:, None] - 1), 1 << bits[:, None])
    return Packed(columns, bits, digits, [*map(_mends, rest)])


def _starts(sums: WeightedSums) -> Integers:
    return np.asarray(sums.bias - sums.input_zero_point * sums.taps.sum(axis=0))


def _best_bits(weights: Integers) -> int:
    def size(bits: int) -> float:
        mends = _mends((weights + (1 << bits - 1)) >> bits)
        return np.inf if len(mends) >> _COUNT_BITS else bits * len(weights) / 8 + mends.size

    return min(range(2, 9), key=size)


def _mends(rest: Integers) -> Integers:
    """A step has at most 255 inputs, so a longer way has mends that add nothing."""
    places = np.flatnonzero(rest)
    starts = np.r_[0, places][:-1]
    stops = [
        at
        for start, end in zip(starts, places, strict=True)
        for at in (*range(start + 255, end, 255), end)
    ]
    return np.stack([np.diff([0, *stops]), rest[stops]], axis=1).astype(np.int64)


def _columns(bits: Sequence[int]) -> Iterator[list[Field]]:
    """A column's last field takes all the bits that are left."""
    column: list[Field] = []
    for channel, wanted in enumerate(bits):
        first = 0
        while first < wanted:
            low = column[-1].high if column else 0
            is_last = len(column) == _MOST_FIELDS - 1 or channel == len(bits) - 1
            high = 16 if is_last and column else min(low + wanted - first, 16)
            column.append(Field(channel, first, low, high))
            first += high - low
            if high == 16:
                yield column
                column = []
    if column:
        # No code serves a column of one field.
        channel, first, low, high = column[0]
        yield [*column, Field(channel, first + high - low, high, 16)]
