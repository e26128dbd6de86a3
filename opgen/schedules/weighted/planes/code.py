"""The blocks of outputs, and the plane that holds the inputs of one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from opgen.schedules.product.arrays.code import in_flash, scale_check
from opgen.schedules.weighted.problem import Direction, Problem
from opgen.schedules.work import Work, straight, total
from opgen.schema.costs import Costs
from opgen.schema.targets import Products

# The instructions of a tile that are written out: for speed, and otherwise.
_MOST_WRITTEN, _MOST_COMPACT = 260, 60
# The inputs of a row that are copied without a loop, and those of a loop's turn.
_MOST_COPIED, _COPIED_TOGETHER = 16, 8


class Access(NamedTuple):
    """A load at `offset` from a pointer, which first moves on so that this is in reach."""

    move: int
    offset: int


@dataclass(frozen=True)
class Side:
    """An axis, of which a `block` has so many outputs. A last one starts earlier."""

    axis: Direction
    weight_step: int
    block: int

    @property
    def region(self) -> int:
        """The inputs of a block, with their padding."""
        axis = self.axis
        return (self.block - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1

    @property
    def blocks(self) -> int:
        return -(-self.axis.pooled // self.block)

    def inside(self, output: int) -> int:
        """How many inputs are not padding, in the block that starts there."""
        first = self.axis.position(output, 0)
        return len(range(max(first, 0), min(first + self.region, self.axis.size)))

    @property
    def fewest(self) -> int:
        """Of any block. One at an end has the most padding."""
        return min(self.inside(0), self.inside(self.axis.pooled - self.block))

    @property
    def is_cut(self) -> bool:
        return self.fewest != self.region

    @property
    def varies(self) -> bool:
        """Whether blocks may differ in their padding."""
        return self.is_cut and self.blocks > 1


@dataclass(frozen=True)
class PlaneCode(ABC):
    """A tile has `width` outputs along a row. A plane has `lanes` channels."""

    nest: ClassVar[str] = "weighted_planes"
    template: ClassVar[str]
    lanes: ClassVar[int]
    # Of its buffers. With gcc and clang, frames take the rest of 1 KB.
    most_bytes: ClassVar[int]

    core: Products
    problem: Problem
    rows: Side
    columns: Side
    width: int
    is_compact: bool
    is_staged: bool = True

    @property
    @abstractmethod
    def fits(self) -> bool:
        """Whether the core's registers allow for its tile."""

    @property
    @abstractmethod
    def element_bytes(self) -> int:
        """Of one channel's input in the plane."""

    @property
    @abstractmethod
    def size(self) -> tuple[float, int]:
        """The bytes of an instruction that `work` counts, and those of all its other code."""

    @property
    @abstractmethod
    def buffer_bytes(self) -> int: ...

    @abstractmethod
    def _prepare(self, costs: Costs) -> Work:
        """Of one plane's weights and scales."""

    @abstractmethod
    def _tile(self, width: int, costs: Costs) -> Work: ...

    @property
    def element(self) -> str:
        return f"int{8 * self.element_bytes}_t"

    @property
    def reach(self) -> int:
        """The greatest offset of a load from the caller's arrays."""
        return self.core.byte_reach

    @property
    def pitch(self) -> int:
        """The elements of a row of the plane."""
        return self.columns.region

    @property
    def plane_size(self) -> int:
        """It is filled two elements at a time."""
        elements = self.rows.region * self.pitch * self.is_staged
        return (elements + elements % 2) * self.lanes

    @property
    def steps(self) -> tuple[int, int]:
        """From one row and one column of what a tile reads to the next."""
        if self.is_staged:
            return self.pitch * self.lanes, self.lanes
        return self.rows.axis.input_step, self.columns.axis.input_step

    @property
    def tiles(self) -> list[tuple[int, int]]:
        """Their widths along a block's row, and how many have each."""
        whole, rest = divmod(self.columns.block, self.width)
        return [(self.width, whole), *[(rest, 1)] * bool(rest)]

    @property
    def most_written(self) -> int:
        return _MOST_COMPACT if self.is_compact else _MOST_WRITTEN

    @property
    def copies(self) -> list[tuple[int, int]]:
        """The inputs of a row that every block has: those of each loop's turn, and its turns."""
        count = self.columns.fewest
        if count <= (_COPIED_TOGETHER if self.is_compact else _MOST_COPIED):
            return [(count, 1)] * bool(count)
        turns, rest = divmod(count, _COPIED_TOGETHER)
        return [(_COPIED_TOGETHER, turns), *[(rest, 1)] * bool(rest)]

    def accesses(self, offsets: Iterable[int]) -> list[Access]:
        # A pointer moves past a load, so that those after it may be in reach too.
        found, at, lead = list[Access](), 0, self.reach * (self.lanes > 1)
        for offset in offsets:
            move = 0 if abs(offset - at) <= self.reach else offset - at + lead * (offset > at)
            at += move
            found.append(Access(move, offset - at))
        return found

    def copied(self, count: int) -> list[Access]:
        return self.accesses(k * self.columns.axis.input_step for k in range(count))

    def _stage(self, costs: Costs) -> Work:
        if not self.is_staged:
            return Work()
        row = straight(4)
        for count, turns in self.copies:
            moves = sum(each.move != 0 for each in self.copied(count))
            row += straight(2 * count + moves + 4 * (turns > 1)).times(turns)
        if self.columns.varies:
            row += straight(2) + straight(5).times(self.columns.region - self.columns.fewest - 0.5)
        rows = self.rows.region if self.rows.blocks > 2 else self.rows.inside(0)
        return row.times(rows) + straight(8)

    def work(self, costs: Costs) -> Work:
        problem, rows = self.problem, self.rows
        row = total(self._tile(width, costs).times(count) for width, count in self.tiles)
        unit = self._prepare(costs) + (row + straight(4)).times(rows.block) + straight(costs.call)
        if problem.multiplier == 1:
            block = (self._stage(costs) + unit).times(-(-problem.channels // self.lanes))
        else:
            units = unit.times(-(-problem.multiplier // self.lanes))
            block = (self._stage(costs) + units).times(problem.channels)
        if rows.is_cut or self.columns.is_cut:
            block += straight(4).times(self.plane_size / (2 if self.lanes == 1 else 16))
        block += straight(25 * (1 + rows.varies + self.columns.varies))
        checks = straight(scale_check(self.core)).times(problem.output_channels)
        work = block.times(problem.images * rows.blocks * self.columns.blocks) + checks
        return in_flash(work + Work(run=3 * costs.call), self.size, costs)
