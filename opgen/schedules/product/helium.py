"""The tile for Helium, where VMLADAVA adds sixteen products to an even register. There are eight.

Eight channels are finished together, as one store takes them from the low and the high halves of
words. Two pixels need two passes for those: one for the even channels, and one for the odd. The
second pass runs backwards, so each begins with the inputs that the last left in registers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.problem import Problem, known
from opgen.schedules.product.tile import Sizes, Tile, in_words, turns
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.targets import Products
from opgen.symbolic.terms import round_up

# The steps that a pass writes out, in the tile that does most of the work and in any other.
_OFTEN, _SELDOM = 9, 3


@dataclass(frozen=True, kw_only=True)
class HeliumTile(Tile):
    name = "helium"
    template = "primitives/helium/tile.j2"
    need = "sums that may saturate as they are scaled up"
    lanes = 16
    worth_a_call = 65536

    @classmethod
    def suits(cls, core: Products | None) -> bool:
        return core is not None and core.instructions == "helium"

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> "HeliumTile | None":
        if not all(sums.requantization.may_saturate_sums for sums in layers):
            return None
        if not isinstance(problem.pixels, int):
            return SmallHeliumTile(problem=problem, epilogue=epilogue, pixels=1, channels=4)
        return cls(problem=problem, epilogue=epilogue, pixels=min(problem.pixels, 2), channels=8)

    @property
    def steps(self) -> int:
        return -(-known(self.depth) // self.lanes)

    @property
    def tail(self) -> int:
        """The inputs of the last step, if it is short. Its other lanes are loaded as 0."""
        return known(self.depth) % self.lanes

    def quads(self, width: int) -> list[range]:
        """The channels in each vector of sums."""
        return [range(0, width, 2), range(1, width, 2)] if width > 4 else [range(width)]

    def passes(self, width: int) -> list[list[range]]:
        quads = self.quads(width)
        return [quads] if self.pixels == 1 else [[quad] for quad in quads]

    def whole_steps(self, is_main: bool) -> tuple[int, int, int]:
        """Those of a pass after its first, as `turns` gives them."""
        often, seldom = (_SELDOM, 1) if self.problem.is_compact else (_OFTEN, _SELDOM)
        return turns(max(self.steps - 1 - bool(self.tail), 0), often if is_main else seldom)

    def record_bytes(self, width: int) -> int:
        """The weights, biases, any left shifts, multipliers and right shifts of some channels."""
        shifts = (1 + self.epilogue.scales_up) * round_up(width, 4)
        return known(round_up(width * self.depth, 4) + 8 * width + shifts)

    @property
    def group_words(self) -> int:
        return sum(self.record_bytes(width) * known(count) for width, count in self.widths) // 4

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        pixels, channels, count, _, is_main = sizes
        passes, quads = len(self.passes(channels)), len(self.quads(channels))
        before, turn, turn_count = self.whole_steps(is_main)
        step = channels * (pixels + 1) + passes * pixels
        written = min(1 + bool(self.tail) + before + turn, self.steps)
        # Each of these instructions has four bytes.
        steps = Work(
            self.steps * step + 2 * passes * turn_count,
            written * step * 4 / costs.instruction_bytes,
        )
        constants = 3 + self.epilogue.scales_up
        each = constants + 3 + self.epilogue.rounds_away * (1 + self.epilogue.scales_up)
        return (steps + straight(quads * (constants + pixels * each) + 3 * pixels + 4)).times(count)

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        scales, flat = sums.requantization, weight.reshape(-1, weight.shape[-1])
        bias = sums.bias - sums.input_zero_point * flat.sum(axis=1)
        table = []
        for tile in self.channel_tiles(*weight.shape[:2]):
            pieces = []
            for is_back, quads in enumerate(self.passes(len(tile))):
                rows = flat[tile[np.concatenate(quads)]]
                steps = np.split(rows, range(self.lanes, rows.shape[1], self.lanes), axis=1)
                pieces += [step.ravel() for step in (steps[::-1] if is_back else steps)]
            order = tile[np.concatenate(self.quads(len(tile)))]
            table += [in_words(np.concatenate(pieces)), bias[order]]
            table += [in_words(scales.left[order])] * self.epilogue.scales_up
            table += [scales.multiplier[order], in_words(-scales.right[order])]
        # A load takes four multipliers, however few are left.
        table.append(np.zeros(2 if known(self.problem.outputs) % 4 else 0, np.int64))
        return {"table": np.concatenate(table).astype(np.uint32)}


class SmallHeliumTile(HeliumTile):
    """For any geometry. It reads each channel's weights in their own order."""

    template = "primitives/helium/small_tile.j2"

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        step = straight(2 * self.channels + 2).times(-(-sizes.depth // self.lanes))
        return (step + straight(costs.requantize + costs.call)).times(sizes.tiles)

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        scales, (groups, outputs, _) = sums.requantization, weight.shape
        bias = sums.bias - sums.input_zero_point * weight.sum(axis=-1).ravel()
        rows = np.reshape([bias, scales.multiplier, scales.shift], (3, groups, outputs))
        quads = np.pad(rows, ((0, 0), (0, 0), (0, -outputs % 4))).reshape(3, -1, 4)
        return {"weight": weight.astype(np.int8), "scales": quads.swapaxes(0, 1).astype(np.int32)}
