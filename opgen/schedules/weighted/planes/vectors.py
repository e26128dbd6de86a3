"""On Helium: two products of eight channels are added in 16 bits, and then widened."""

from dataclasses import dataclass
from typing import NamedTuple

from opgen.quantization.requantization import TINY_MULTIPLIER
from opgen.schedules.weighted.planes.code import Access, PlaneCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs

# More weights than these are read where they lie. The total of more might not fit 16 bits.
_MOST_COPIED_TAPS, _MOST_TAPS = 16, 255


class Step(NamedTuple):
    """One tap or two: their weights, and their inputs for each output."""

    weights: list[Access]
    inputs: list[list[Access]]


@dataclass(frozen=True)
class LanePlanes(PlaneCode):
    template = "primitives/helium/plane_tile.j2"
    lanes = 8
    element_bytes = 1
    size = 4.08, 520
    reach = 127
    tiny_multiplier = TINY_MULTIPLIER
    most_bytes = 668

    @property
    def copied_weights(self) -> int:
        taps = self.problem.taps
        return self.lanes * taps if taps <= _MOST_COPIED_TAPS and not self.loops_over_rows else 0

    @property
    def buffer_bytes(self) -> int:
        return 3 * 4 * self.lanes + 12 + self.copied_weights + self.plane_size

    @property
    def loops_over_rows(self) -> bool:
        return self.rows.axis.kernel > 1 and 10 * self.problem.taps > self.most_written

    @property
    def fits(self) -> bool:
        return self.width <= 2 and self.problem.taps <= _MOST_TAPS and len(self._taps) <= 32

    @property
    def _taps(self) -> list[tuple[int, int]]:
        """Those that are written out, in the order of the weights."""
        rows = range(1 if self.loops_over_rows else self.rows.axis.kernel)
        taps = [(row, column) for row in rows for column in range(self.columns.axis.kernel)]
        return sorted(taps, key=self._weight)

    def _weight(self, tap: tuple[int, int]) -> int:
        return tap[0] * self.rows.weight_step + tap[1] * self.columns.weight_step

    @property
    def given_weights(self) -> list[Access]:
        """In the caller's array."""
        return self.accesses(map(self._weight, self._taps))

    def tile_steps(self, width: int) -> list[Step]:
        (down, along), rows, columns = self.steps, self.rows.axis, self.columns.axis
        starts = range(0, len(self._taps), 2)
        places = (
            row * rows.dilation * down + (output * columns.stride + tap * columns.dilation) * along
            for at in starts
            for output in range(width)
            for row, tap in self._taps[at : at + 2]
        )
        inputs, weights = iter(self.accesses(places)), self.given_weights
        if self.copied_weights:
            weights = self.accesses(range(0, self.copied_weights, self.lanes))
        pairs = (weights[at : at + 2] for at in starts)
        return [Step(pair, [[next(inputs) for _ in pair] for _ in range(width)]) for pair in pairs]

    def _over_rows(self, instructions: float) -> Work:
        if self.loops_over_rows:
            return straight(instructions + 4).times(self.rows.axis.kernel)
        return straight(instructions)

    def _prepare(self, costs: Costs) -> Work:
        each = 2.5 + bool(self.copied_weights)
        return self._over_rows(sum(each + bool(w.move) for w in self.given_weights)) + straight(58)

    def _tile(self, width: int, costs: Costs) -> Work:
        count = 0
        for weights, inputs in self.tile_steps(width):
            loads = [*weights, *(each for output in inputs for each in output)]
            count += sum(1 + bool(each.move) for each in loads) + width * (2 * len(weights) + 2)
        return self._over_rows(count) + straight(13 * width + 13) + Work(written=14 * width)
