"""Winograd's F(2x2, 3x3) in integers: 16 products give four outputs, in place of 36.

Along one axis, four inputs d and three weights g give twice each of two outputs:

    value     d0 - d2    d2 - d1         d1 + d2         d3 - d1
    weight    2 g0       g0 - g1 + g2    g0 + g1 + g2    2 g2
    product   m0         m1              m2              m3         m0 + m1 + m2,  m2 - m1 + m3

A tile does that along both axes. Its values are within 512 and its weights within 9 * 128, so
both fit halfwords. Sums may wrap on the way: only the total must fit, which `find_lines` proves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.lines import Lines, find_lines, largest_shifts
from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.code import ProductCode
from opgen.schedules.product.problem import Problem, X, Y, known
from opgen.schedules.product.tile import Tile, in_words
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.targets import Products
from opgen.symbolic.conditions import Condition, all_of, below
from opgen.symbolic.terms import Term

_WEIGHTS = np.array([[2, 0, 0], [1, -1, 1], [1, 1, 1], [0, 0, 2]])
# Down the columns it is the sums that are doubled, which costs no instruction.
_ROW_WEIGHTS = _WEIGHTS // [[2], [1], [1], [2]]
# The products of a row are written out, and so many input channels make that 2.4 KB.
_MOST_INPUTS = 64
# Weights in bytes are spread once for a block: from 2 to 4 pairs of tiles, as this much scratch
# holds them. With more input channels than these, even two would take far more.
_BLOCK_BYTES, _MOST_BYTE_INPUTS = 6144, 32


@dataclass(frozen=True, kw_only=True)
class WinogradTile(Tile):
    """Two tiles of 2x2 pixels. What an odd size leaves over is done with some of the last again."""

    name = "winograd"
    lanes = 2
    # How many times its sum a total is. The method gives 4, and `find_lines` gains from the rest.
    scale: ClassVar[int] = 64

    # Whether its weights take a byte each in flash, and are spread as it runs.
    has_bytes: bool
    # One for all channels, which then costs no instruction.
    shift: int | None = None

    @classmethod
    def suits(cls, core: Products | None) -> bool:
        return core is not None and core.instructions == "dsp"

    @classmethod
    def serves(cls, problem: Problem, core: Products | None) -> bool:
        """Whatever the constants are. Sizes must hold one piece, which a last may overlap."""
        axes = problem.rows, problem.columns
        return (
            cls.suits(core)
            and problem.is_fixed
            and all((a.kernel, a.stride, a.dilation) == (3, 1, 1) for a in axes)
            and all(known(each.outputs) >= 2 for each in (*axes, problem))
            and problem.groups == 1
            and 4 <= known(problem.inputs) <= _MOST_INPUTS
        )

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> Self | None:
        if not cls.serves(problem, core):
            return None
        has_bytes = not problem.spends_flash
        tile = cls(problem=problem, epilogue=epilogue, pixels=8, channels=2, has_bytes=has_bytes)
        if has_bytes and (problem.saves_scratch or problem.is_compact or not tile.pays):
            return None
        shift = min(int(largest_shifts(sums, cls.scale).min()) for sums in layers)
        tiles = replace(tile, shift=shift), tile
        return next((each for each in tiles if all(map(each.lines, layers))), None)

    def lines(self, sums: WeightedSums) -> Lines | None:
        return find_lines(sums, self.scale, self.epilogue.rounds_away, self.shift)

    @property
    def steps(self) -> int:
        """Each takes four input channels."""
        return -(-known(self.problem.inputs) // 4)

    @property
    def pays(self) -> bool:
        """Whether bytes take no more flash than the usual tile, and clearly fewer cycles."""
        problem = self.problem
        inputs, pixels, outputs = map(known, (problem.inputs, problem.pixels, problem.outputs))
        if inputs > _MOST_BYTE_INPUTS or inputs % 4 or outputs % 2:
            return False
        # On a Cortex-M4 for two output channels: products, finishing, and spreading the weights.
        cycles = self.pairs * (288 * self.steps + 430) + self.blocks * 280 * self.steps
        return cycles < 0.9 * pixels * (18.4 * inputs + 11)

    @property
    def block(self) -> int:
        """In pairs of tiles."""
        fitting = (_BLOCK_BYTES // 4 - 64 * self.steps) // self.pair_words
        return min(max(fitting, 2), 4, self.pairs) if self.has_bytes else 1

    @property
    def weight_words(self) -> int:
        """Of two channels, in flash."""
        return self.steps * (18 if self.has_bytes else 64)

    @property
    def pair_words(self) -> int:
        return 16 * self.value_words

    @property
    def value_words(self) -> int:
        """In scratch, each of the 16 values has four words for each step, and then four sums."""
        return 4 * self.steps + 4

    @property
    def line_words(self) -> int:
        """A channel's start, multiplier and offset, and any shift with its kink above it."""
        return 3 + (not self.shift or self.epilogue.rounds_away)

    @property
    def across(self) -> int:
        return (known(self.problem.columns.outputs) + 1) // 2

    @property
    def count(self) -> int:
        """The tiles of an image."""
        return self.across * ((known(self.problem.rows.outputs) + 1) // 2)

    @property
    def pairs(self) -> int:
        return (self.count + 1) // 2

    @property
    def blocks(self) -> int:
        return -(-self.pairs // self.block)

    @property
    def is_whole(self) -> Condition:
        """Whether no edge cuts the inputs of the tile from `y`, `x` on."""
        axes = (self.problem.rows, Y), (self.problem.columns, X)
        return all_of(
            *(
                known(axis.whole) > 1 and below(at - axis.first_whole, axis.whole - 1)
                for axis, at in axes
                if axis.is_cut
            )
        )

    @property
    def first_output(self) -> Term:
        problem = self.problem
        return problem.first_output + (Y * problem.columns.outputs + X) * problem.outputs

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        """Every two channels have their weights, in the order of the values, and their lines."""
        lines = self.lines(sums)
        assert lines
        taps = weight.reshape(len(sums.bias), 3, 3, -1)
        # The last step takes the last four channels, and gives 0 to those that it repeats.
        inputs = taps.shape[-1]
        taps = np.insert(taps, [inputs - inputs % 4] * (-inputs % 4), 0, axis=-1)
        if self.has_bytes:
            steps = taps.reshape(len(taps), 9, -1, 4).swapaxes(1, 2)
            words = in_words(steps.ravel()).reshape(len(taps), -1, 9)
        else:
            spread = np.einsum("ry,cx,oyxi->orci", _ROW_WEIGHTS, _WEIGHTS, taps)
            halves = spread.reshape(len(taps), -1, 2, 2)
            words = (halves[:, :, 0] & 0xFFFF) + (halves[:, :, 1] << 16)
        start = lines.start - self.scale * sums.input_zero_point * taps.sum(axis=(1, 2, 3))
        ends = np.stack([start, lines.multiplier, lines.offset, lines.shift + (lines.kink << 8)], 1)
        pairs = np.minimum(np.arange(0, len(taps), 2), len(taps) - 2)[:, None] + [0, 1]
        parts = words[pairs].swapaxes(1, 2), ends[pairs, : self.line_words]
        table = np.hstack([part.reshape(len(pairs), -1) for part in parts])
        return {"table": table.ravel().astype(np.uint32)}


@dataclass(frozen=True)
class WinogradCode(ProductCode):
    """It walks over the pixels by tiles, a row of those at a time."""

    tile: WinogradTile

    @property
    def pixels_ahead(self) -> int:
        """The tiles before one reach into its second row."""
        return known(self.problem.columns.outputs) + 1

    def stage_bytes(self, layer: Problem) -> int:
        return 16 * known(layer.inputs) * layer.is_cut

    def scratch_bytes(self, layer: Problem) -> int:
        """The values come first. The stage is used before any spread weights take its place."""
        tile = self.tile
        weights = 256 * tile.steps * tile.has_bytes
        return 4 * tile.block * tile.pair_words + max(self.stage_bytes(layer), weights)

    def arrays(self, sums: WeightedSums, groups: int) -> dict[str, NDArray[Any]]:
        return self.tile.arrays(sums.taps.T, sums)

    def work(self, costs: Costs) -> Work:
        """The numbers are the instructions of each part, as gcc writes them."""
        tile, problem = self.tile, self.problem
        spread = straight(168).looped(tile.steps, costs) + straight(costs.call)
        whole = math.prod(known(a.whole) // 2 for a in (problem.rows, problem.columns))
        stage = Work(16 * (2 * tile.steps + 8), 4 * tile.steps + 30) if problem.is_cut else Work()
        # Its instructions are longer than most.
        multiply = Work(16 * (10 * tile.steps + 2), 52 * tile.steps) + straight(costs.call)
        finish = straight(16 * (14 + 2 * tile.epilogue.rounds_away + (not tile.shift)))
        work = (spread + Work(2 * costs.call, 70)).times(2 * tile.pairs)
        work += stage.times(max(tile.count - whole, 0))
        weights = straight(120).looped(2 * tile.steps, costs) if tile.has_bytes else Work()
        channels = (multiply + finish).times(tile.pairs) + weights.times(tile.blocks)
        work += channels.times((known(problem.outputs) + 1) // 2)
        if tile.epilogue.narrow_range:
            work += straight(2 * costs.move).looped(
                known(problem.pixels * problem.outputs) / 4, costs
            )
        return work.times(known(problem.images))
