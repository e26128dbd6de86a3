"""The tile for Arm's DSP instructions, where SMLAD adds the products of two pairs of halfwords.

Unpacking a word of weights usually takes two SXTB16. Here two weights are stored as the halfword
h = w1 - 256 * w0, whose low byte is w1, and two inputs are packed so that

    h * (127 - x0) + w1 * (256 * x1 + x0 + 128) = 256 * (w0 * x0 + w1 * x1) + a constant

So the word is used as it is, and then once more after a single SXTB16.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from opgen.convolution import WeightedSums
from opgen.requantization import Epilogue, Integers
from opgen.schedules.product.code import ProductCode, Rank
from opgen.schedules.product.dsp_assembly import Assembly
from opgen.schedules.product.lines import Lines, find_lines, largest_shifts
from opgen.schedules.product.problem import Problem, known
from opgen.schedules.product.tile import Tile
from opgen.schema.targets import Products
from opgen.symbolic.terms import Term

# paired: as above, with 256 times each sum in its register.
# split:  the same, for sums that pass 2^23. Each turn of the loop adds its part to a total.
# apart:  each weight is unpacked. It serves a weight of -128, which may not fit h.
Form = Literal["paired", "split", "apart"]

# As many channels as leave registers for a word of weights each, and two or three of inputs.
_CHANNELS = {1: 5, 2: 3, 3: 2}
# The most steps in a turn of a split loop. Their part of a sum cannot pass 2^23.
_SPLIT_STEPS = 24
# With its calls and finishes, these keep a geometry within 4 KB of code. The second is for a loop.
_CODE_BYTES, _LOOP_BYTES = 3650, 2450


@dataclass(frozen=True, kw_only=True)
class DspTile(Tile):
    name = "dsp"
    template = "primitives/dsp/tile.j2"
    need = "scales below 1/2, and sums that leave room in 32 bits"
    lanes = 2
    packs = 2
    packed_type = "uint32_t"

    form: Form
    # One for all channels, which then costs no instruction.
    shift: int | None = None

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
        pixels = min(problem.pixels, 3) if isinstance(problem.pixels, int) else 3
        channels = _CHANNELS[pixels]
        if (
            channels == 5
            and known(problem.outputs) % 5 in (1, 2)
            and known(problem.outputs) % 4 == 0
        ):
            channels = 4
        # Two words at a time take fewer cycles to pack.
        unit = 8 if pixels == 1 and problem.inputs % 8 == 0 else 4
        shape = {"pixels": pixels, "channels": channels, "unit": unit}
        apart = cls(problem=problem, epilogue=epilogue, form="apart", **shape)
        tiles = [apart]
        if all(sums.weight.min() > -128 for sums in layers):
            paired = replace(apart, form="paired")
            may_split = problem.is_fixed and (pixels == problem.pixels or apart.block == 1)
            tiles = [paired, *[replace(apart, form="split")] * may_split, apart]
        for tile in tiles:
            if all(tile.lines(sums) for sums in layers):
                shift = min(int(largest_shifts(sums, tile.scale).min()) for sums in layers)
                faster = replace(tile, shift=shift)
                may_serve = problem.is_fixed and not epilogue.rounds_away
                return faster if may_serve and all(map(faster.lines, layers)) else tile
        return None

    @property
    def scale(self) -> int:
        """How many times its sum a register has in the end."""
        return 256 if self.form == "paired" else 4

    def lines(self, sums: WeightedSums) -> Lines | None:
        return find_lines(sums, self.scale, self.epilogue.rounds_away, self.shift)

    @property
    def steps(self) -> Term:
        return self.depth // 4

    @property
    def turn(self) -> int:
        """The steps in each turn of a split loop. What they leave comes first."""
        steps = known(self.steps)
        return max(n for n in range(1, _SPLIT_STEPS + 1) if n + steps % n <= _SPLIT_STEPS)

    @property
    def group_words(self) -> Term:
        """Of the table. Each tile's channels have their starts, weights, lines and any shifts."""
        outputs = self.problem.outputs
        shifts = 0 if self.shift else sum(-(-width // 4) * count for width, count in self.widths)
        return outputs * (self.steps + 3) + shifts

    @property
    def is_far(self) -> bool:
        """Whether a store cannot reach all of a tile's outputs from its first."""
        pitch = self.problem.output_pixel
        return not isinstance(pitch, int) or self.pixels * pitch > 4095

    @property
    def block(self) -> int:
        return 1 if self.is_far else super().block

    def assembly(self, code: ProductCode, rank: Rank) -> Assembly:
        """The tile that does most of the work gets the flash that the rest leave."""
        other_tiles = len(code.ranks) * len(self.widths) - 1
        rest = 12 * code.written_loads + 700 * code.is_staged + 420 * other_tiles
        room = min(_CODE_BYTES - rest, _LOOP_BYTES) if rank.is_main else 0
        return Assembly(self, rank.pixels, rank.block > 1, room)

    def packed_places(self, pixels: int) -> list[tuple[int, int]]:
        """For each word of inputs that `put` takes, where its two halves of a step go."""
        if self.unit == 8:
            return [(0, 1), (2, 3)]
        return [(pixel, pixels + pixel) for pixel in range(pixels)]

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        groups, weight = len(weight), weight.reshape(-1, weight.shape[-1])
        lines, zero = self.lines(sums), sums.input_zero_point
        assert lines
        # What each step adds where all its inputs are the zero point, and so must add nothing.
        if self.form == "apart":
            halves = (weight[:, 0::2] & 0xFF) + (weight[:, 1::2] << 8)
            idle = 4 * (zero + 128) * weight
        else:
            halves = weight[:, 1::2] - 256 * weight[:, 0::2]
            idle = halves * (127 - zero) + weight[:, 1::2] * (257 * zero + 128)
        if self.form == "split":
            ends = np.arange(idle.shape[1], 0, -2 * self.turn)[::-1]
            idle = np.add.reduceat(idle, [0, *ends[:-1]], axis=1) >> 6
        starts = lines.start - idle.sum(axis=1)
        words = (halves[:, 0::2] & 0xFFFF) + (halves[:, 1::2] << 16)
        scales = np.stack([lines.multiplier, lines.offset], axis=1)
        table = []
        for group in np.arange(len(weight)).reshape(groups, -1):
            for tile in np.split(group, range(self.channels, len(group), self.channels)):
                table += [starts[tile], words[tile].T.ravel(), scales[tile].ravel()]
                if not self.shift:
                    shifts = np.pad(lines.shift[tile], (0, -len(tile) % 4))
                    table.append(shifts.astype(np.uint8).view("<u4"))
        return {"table": np.concatenate(table).astype(np.uint32)}
