"""The tile for cores without vectors, where three multiplications serve four channels.

A word has a weight of each of four channels, plus 128. Take its three pairs of neighbouring bytes,
multiply each by an input, and add those products up. With the channels' sums A to D, that gives

    A + 256 * B        B + 256 * C        C + 256 * D

The first, less 256 times the second, plus 65536 times the third, is A + 2^24 * D. So if the sums
fit 24 bits, that gives A, and each pair then gives the next. Any three independent views of the
word can do for the pairs, so a core takes those that cost it least.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.lines import Lines, find_lines
from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.problem import Problem, known
from opgen.schedules.product.tile import Sizes, Tile, split, turns
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.targets import Products
from opgen.symbolic.terms import Term, Variable, least, quotient

# So many products fit 24 bits: of the true weights, and of those plus 128.
_SIGNED_STEPS, _UNSIGNED_STEPS = 511, 256
# A total is so many times its sum, which brings the bits that round into a product's high word.
_SCALE = 4
# Products of 16 bits give that word if the total stays below this.
_NARROW_TOTAL = 2**30 - 2**16


@dataclass(frozen=True, kw_only=True)
class ScalarTile(Tile):
    name = "scalar"
    template = "primitives/scalar/tile.j2"
    need = "scales below 1, and sums that leave room in 32 bits"

    is_thumb1: bool

    @classmethod
    def suits(cls, core: Products | None) -> bool:
        return core is not None and core.instructions == "plain"

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> Self | None:
        assert core
        # Each pixel and word of weights takes three registers.
        room = 2 if core.registers < 24 else 4
        pixels = 1
        if isinstance(problem.pixels, int) and core.high_word:
            pixels = min(problem.pixels, room, 3 if problem.pixels in (6, 9) else room)
        tile = cls(
            problem=problem,
            epilogue=epilogue,
            pixels=pixels,
            channels=4 * (room // pixels) if problem.is_fixed else 4,
            unit=1 if problem.is_fixed else 4,
            is_thumb1=not core.high_word,
        )
        return tile if all(map(tile.lines, layers)) else None

    def lines(self, sums: WeightedSums) -> Lines | None:
        lines = find_lines(sums, _SCALE, self.epilogue.rounds_away, None)
        if not (lines and self.is_thumb1):
            return lines
        least, greatest = sums.bounds
        totals = lines.start + _SCALE * (np.array([least, greatest]) - sums.bias)
        is_flat = (lines.multiplier == 0) & (least < greatest)
        return None if is_flat.any() or np.abs(totals).max() >= _NARROW_TOTAL else lines

    @property
    def in_words(self) -> Term:
        """The channels of a group whose weights come in words. The rest have a byte each."""
        return quotient(self.problem.outputs, 4) * 4

    @property
    def has_words(self) -> bool:
        """If not, its weights are stored as they are."""
        return self.in_words != 0

    @property
    def starts_at_zero(self) -> bool:
        """Other sums start from what takes the 128 out of their weights."""
        return self.is_deep or not self.has_words

    @property
    def widths(self) -> list[tuple[int, Term]]:
        if not self.problem.is_fixed:
            return super().widths
        rest = known(self.problem.outputs) % 4
        return split(self.in_words, self.channels) + [(rest, 1)] * bool(rest)

    @property
    def is_deep(self) -> bool:
        """Whether the sums may pass 24 bits, so that they are taken apart after each stretch."""
        return not isinstance(self.depth, int) or (self.has_words and self.depth > _SIGNED_STEPS)

    @property
    def stretches(self) -> list[tuple[Term, Term]]:
        """Of deep sums: the steps of each kind and its count, or the steps that are at `rest`."""
        depth = self.depth
        if not isinstance(depth, int):
            return [(least(Variable("rest"), _UNSIGNED_STEPS), depth)]
        return [*split(depth, depth // -(-depth // _UNSIGNED_STEPS))]

    def written_steps(self, pixels: int, width: int, steps: Term, is_usual: bool) -> int:
        """On Armv6-M a branch reaches back over six."""
        most = 6 if self.is_thumb1 else 4 if pixels * width > 8 else 8
        most = most if is_usual and not self.problem.is_compact else 2
        return min(most, steps if isinstance(steps, int) else self.unit)

    def runs(self, steps: Term, most: int) -> list[tuple[int, Term]]:
        """How many steps are written out, and how often those are done."""
        if not isinstance(steps, int):
            turn = min(most, self.unit)
            return [(turn, quotient(steps, turn))]
        before, turn, count = turns(steps, most)
        return [each for each in ((before, 1), (turn, count)) if all(each)]

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        pixels, channels, count, depth, is_main = sizes
        words, views = (channels // 4, channels // 4 * 3) if channels > 3 else (0, channels)
        step = straight(pixels * (views * costs.product + 1) + (3 * words or channels))
        written = self.written_steps(pixels, channels, self.depth, is_main or channels < 4)
        stretches = -(-depth // _UNSIGNED_STEPS) if self.is_deep else 1
        separate = straight(pixels * (2 * views + channels * (2 + 3 * self.is_deep)) + costs.call)
        each = pixels * (costs.line + 4 * self.epilogue.rounds_away)
        outputs = Work(channels * each, (1 if self.is_deep else min(channels, 4)) * each)
        work = (step.looped(depth, costs, written) + separate.times(stretches) + outputs).times(
            count
        )
        if channels == self.widths[0][0]:
            # The sum of each pixel's inputs.
            together = 16 if self.problem.is_fixed else 4
            work += straight(2 + self.is_thumb1).looped(depth, costs, together).times(pixels)
        return work

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        lines, outputs = self.lines(sums), weight.shape[1]
        assert lines
        starts = lines.start - _SCALE * sums.input_zero_point * weight.sum(axis=-1).ravel()
        shifts = lines.shift + 256 * lines.kink
        stored = (weight + 128).astype(np.uint8) if self.has_words else weight.astype(np.int8)
        whole = outputs - outputs % 4
        cuts = range(self.channels, whole, self.channels)
        words = [tile.T for group in stored for tile in np.split(group[:whole], cuts)]
        rest = stored[:, whole:].swapaxes(1, 2) if self.problem.is_fixed else stored[:, whole:]
        arrays = {
            "words": np.concatenate(words, axis=None).view("<u4").astype(np.uint32),
            "bytes": rest.ravel(),
            "lines": np.c_[starts, lines.multiplier, lines.offset, shifts].astype(np.int32),
        }
        # C has no empty arrays.
        return {name: each if each.size else np.pad(each, (0, 1)) for name, each in arrays.items()}
