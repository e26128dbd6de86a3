"""In plain C: one channel, and a product at a time."""

from dataclasses import dataclass

from opgen.schedules.weighted.planes.code import PlaneCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs

# Beside the sums and the inputs: a weight, a product, three pointers and two counts.
_OTHER_REGISTERS = 7
# Armv6-M keeps its sums in the high registers, and loads words at offsets up to this.
_THUMB1_SUMS, _THUMB1_REACH = 4, 31


@dataclass(frozen=True)
class WordPlanes(PlaneCode):
    template = "primitives/common/plane_tile.j2"
    lanes = 1
    most_bytes = 760

    @property
    def is_thumb1(self) -> bool:
        return not self.core.high_word

    @property
    def element_bytes(self) -> int:
        """Armv6-M has no signed load of a halfword at a constant offset."""
        return 4 if self.is_thumb1 else 2

    @property
    def size(self) -> tuple[float, int]:
        return (2.0, 270) if self.is_thumb1 else (3.78, 160)

    @property
    def buffer_bytes(self) -> int:
        return 16 + self.element_bytes * (self.problem.taps + self.plane_size)

    def _inputs(self, width: int) -> set[int]:
        """Those of a row that a tile reads."""
        axis = self.columns.axis
        return {
            x * axis.stride + k * axis.dilation for x in range(width) for k in range(axis.kernel)
        }

    def _row(self, width: int) -> int:
        kernel = self.columns.axis.kernel
        if self.is_thumb1:
            return kernel * (1 + 3 * width) + 1
        return kernel * (1 + width * (2 - self.core.accumulates)) + len(self._inputs(width))

    @property
    def loops_over_rows(self) -> bool:
        rows = self.rows.axis.kernel
        return rows > 1 and rows * self._row(self.width) > self.most_written * 0.6

    @property
    def fits(self) -> bool:
        axis, width = self.columns.axis, self.width
        if self.is_thumb1:
            has_room = width <= _THUMB1_SUMS and max(self._inputs(width)) <= _THUMB1_REACH
        else:
            # Those that a later tap reads again stay in registers.
            held = (width - 1) * axis.stride * axis.dilation * (axis.kernel > axis.stride) + 1
            has_room = width + held + _OTHER_REGISTERS <= self.core.registers
        return self.is_staged and has_room and self._row(width) <= 200

    def _prepare(self, costs: Costs) -> Work:
        row = straight((3 + 2 * self.is_thumb1) * self.columns.axis.kernel + costs.turn / 2)
        return row.times(self.rows.axis.kernel) + straight(24)

    def _tile(self, width: int, costs: Costs) -> Work:
        row, rows = straight(self._row(width)), self.rows.axis.kernel
        taps = row.looped(rows, costs, 1 if self.loops_over_rows else rows)
        output = costs.requantize + 12 * self.is_thumb1
        return taps + straight(output * width + 2 * costs.turn)
