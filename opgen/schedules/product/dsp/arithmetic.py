"""How the DSP tiles multiply, and the table of a layer's constants.

SMLAD adds the products of two pairs of halfwords, and unpacking a word of weights for it usually
takes two SXTB16. Here two weights are stored as the halfword h = w1 - 256 * w0, whose low byte is
w1, and two inputs are packed so that

    h * (127 - x0) + w1 * (256 * x1 + x0 + 128) = 256 * (w0 * x0 + w1 * x1) + a constant

So a step takes four inputs in two halves: with the word as it is, and after a single SXTB16.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.lines import Lines, Pivot, find_lines, lines_through, plain_lines
from opgen.quantization.requantization import Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.code import Rank
from opgen.schedules.product.tile import Tile
from opgen.schema.targets import Products
from opgen.symbolic.terms import Term

# So many steps, and mends, cannot overflow a register between them.
SAFE_STEPS, SAFE_MENDS = 64, 1024


@dataclass(frozen=True, kw_only=True)
class PairedTile(Tile):
    template = "primitives/dsp/tile.j2"
    lanes = 2
    packs = 2
    packed_type = "uint32_t"

    # Whether a sum may pass 2^23. Its high bits then move to a total from time to time.
    is_long: bool = False
    # Whether a weight is -128. As w0 that may not fit h, and one more half step adds the rest.
    mends: bool = False
    # One for all channels, which then costs no instruction.
    shift: int | None = None
    # Whether all channels have one scale, as per-tensor layers do. It then precedes their records.
    has_one_line: bool = False
    # One for all channels, beside their one `shift`. Each then has only a start and a multiplier.
    offset: int | None = None
    # Whether they have only those two because their lines are the plain ones. The low bits of a
    # start then hold the shift less 1, and twice the zero point plus 1 precedes the records.
    has_plain_lines: bool = False

    @classmethod
    def suits(cls, core: Products | None) -> bool:
        return core is not None and core.instructions == "dsp"

    @property
    def scale(self) -> int:
        """How many times its sum a register has in the end."""
        return 4 if self.is_long else 256

    def lines(self, sums: WeightedSums) -> Lines | None:
        if self.has_plain_lines:
            return plain_lines(sums, self.scale)
        if self.shift and self.offset is not None:
            return lines_through(sums, self.scale, Pivot(self.shift, self.offset))
        return find_lines(
            sums, self.scale, self.epilogue.rounds_away, self.shift, self.has_one_line
        )

    @property
    def has_halfwords(self) -> bool:
        """Whether each channel has one, with its shift in the low byte and its kink in the high."""
        return not self.has_plain_lines and (not self.shift or self.epilogue.rounds_away)

    @property
    def has_offsets(self) -> bool:
        return self.offset is None and not self.has_plain_lines

    @property
    def adds_residual(self) -> bool:
        """The two weights and the offset of its line then precede the table."""
        return self.problem.residual_shift is not None

    @property
    def head_words(self) -> int:
        """Those before a group's first record."""
        return 3 if self.has_one_line else int(self.has_plain_lines)

    @property
    def steps(self) -> Term:
        return self.depth // 4

    @property
    def is_far(self) -> bool:
        """Whether a store cannot reach all of a tile's outputs from its first."""
        pitch = self.problem.output_pixel
        return not isinstance(pitch, int) or self.pixels * pitch > 4095

    def interleaved(self, pixels: int) -> int:
        """How many of a tile's pixels lie side by side in each half step."""
        return pixels

    def interleavings(self, ranks: Sequence[Rank]) -> list[int]:
        return sorted({self.interleaved(rank.pixels) for rank in ranks})

    def packed_places(self, pixels: int) -> list[tuple[int, int]]:
        """For each word of inputs that is packed together, where its two halves of a step go."""
        if self.unit == 8:
            return [(0, 1), (2, 3)]
        return [(pixel, pixels + pixel) for pixel in range(pixels)]

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        """With several groups, the table begins with the place of each."""
        lines = self.lines(sums)
        assert lines
        numbers = np.arange(len(sums.bias)).reshape(len(weight), -1)
        flat = weight.reshape(-1, weight.shape[-1])
        groups = [np.concatenate([*self._records(flat, sums, lines, group)]) for group in numbers]
        if self.problem.groups != 1:
            groups.insert(0, np.cumsum([len(groups), *map(len, groups[:-1])]))
        return {"table": np.concatenate(groups).astype(np.uint32)}

    def _records(
        self, weight: Integers, sums: WeightedSums, lines: Lines, group: Integers
    ) -> Iterator[NDArray[Any]]:
        """Each tile's channels have their starts, weights, any mends, and their lines by twos."""
        zero, halfwords = sums.input_zero_point, lines.shift + (lines.kink << 8)
        starts = lines.start + (lines.shift - 1) * self.has_plain_lines
        if self.has_plain_lines:
            yield np.array([2 * sums.requantization.zero_point + 1])
        if self.has_one_line:
            yield np.array([lines.multiplier[0], lines.offset[0], halfwords[0]])
        for tile in np.split(group, range(self.channels, len(group), self.channels)):
            first, second = weight[tile, 0::2], weight[tile, 1::2]
            halves = second - 256 * first
            # What the steps add where every input is the zero point, and so must add nothing.
            idle = (halves * (127 - zero) + second * (257 * zero + 128)).sum(axis=1)
            yield starts[tile] - idle // (256 // self.scale)
            excess = 256 * (halves > 32767)
            yield _words(halves - excess).ravel()
            if self.mends:
                # Each says how many steps it lies before the end, and a 0 ends them.
                mends = _words(excess)
                for step in np.flatnonzero(mends.any(axis=1)):
                    yield np.append(len(mends) - step, mends[step])
                yield np.zeros(1, np.int64)
            for two in np.split(tile, range(2, len(tile), 2)) * (not self.has_one_line):
                parts = [lines.multiplier[two], *[lines.offset[two]] * self.has_offsets]
                yield np.stack(parts, axis=1).ravel()
                if self.has_halfwords:
                    yield (halfwords[two] << 16 * np.arange(len(two))).sum(keepdims=True)


def _words(halves: Integers) -> Integers:
    """[channels, halfwords] as [steps, channels]."""
    return np.asarray((halves[:, 0::2] & 0xFFFF) + (halves[:, 1::2] << 16)).T
