"""How the stack is divided, and the tile in plain C."""

from dataclasses import dataclass

from opgen.schedules.product.code import ProductCode
from opgen.schedules.product.patches import Patches
from opgen.schedules.product.problem import known
from opgen.schedules.product.tile import split, turns
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.targets import Products

# The instructions of a tile that are written out: for speed, and otherwise.
_MOST_WRITTEN, _MOST_COMPACT = 340, 110
# The checks of a layer's arguments, which it does not share with others.
_ENTRY_BYTES = 170
_LARGEST_PRODUCT = 255 * 128


def scale_check(core: Products | None) -> float:
    """The instructions that check one channel's multiplier and shift."""
    return 1.5 if core and core.instructions == "helium" else 8


def in_flash(work: Work, size: tuple[float, int], costs: Costs) -> Work:
    """`size` is the bytes of an instruction that `work` counts, and those of all the other code.

    Both were fitted to gcc on random shapes. Most of the latter serve unusual constants.
    """
    each, other = size
    return Work(work.run, (work.written * each + other) / costs.instruction_bytes, _ENTRY_BYTES)


@dataclass(frozen=True)
class ArrayCode(ProductCode):
    """A tile takes a `piece` of its patches at a time, for a `block` of channels."""

    core: Products | None
    piece: int
    block: int

    template = "primitives/common/array_tile.j2"
    # Of its buffers, and if it gathers pieces. With gcc and clang, frames take the rest of 1 KB.
    most_bytes = 768, 720
    size = 3.0, 720

    @property
    def depth(self) -> int:
        return known(self.problem.depth)

    @property
    def pieces(self) -> list[tuple[int, int]]:
        """Their lengths, and how many have each."""
        return [(length, known(count)) for length, count in split(self.depth, self.piece)]

    @property
    def is_deep(self) -> bool:
        return self.piece < self.depth

    @property
    def tiles(self) -> int:
        return -(-known(self.problem.pixels) // self.tile.pixels)

    @property
    def blocks(self) -> int:
        return -(-known(self.problem.outputs) // self.block)

    @property
    def is_thumb1(self) -> bool:
        return self.core is not None and not self.core.high_word

    @property
    def input_bytes(self) -> int:
        """Armv6-M has no signed load of a halfword at a constant offset."""
        return 4 if self.is_thumb1 else 2

    @property
    def packed_inputs(self) -> int:
        return self.tile.pixels * (self.piece + -self.piece % 4)

    @property
    def staged_bytes(self) -> int:
        if not self.is_staged:
            return 0
        return self.piece * (1 if self.is_deep else self.tile.pixels)

    @property
    def buffer_bytes(self) -> int:
        sums = 4 * self.tile.pixels * self.block
        return sums + self.input_bytes * self.packed_inputs + self.staged_bytes

    @property
    def fits_stack(self) -> bool:
        gathers = self.is_staged and self.is_deep
        return self.buffer_bytes <= self.most_bytes[gathers]

    @property
    def has_small_sums(self) -> bool:
        """Whether a sum with a usual bias leaves the room that one high product needs."""
        return self.core is not None and self.depth * _LARGEST_PRODUCT < 2**27 - 2**14

    @property
    def largest_bias(self) -> int:
        """Of those with which no sum passes 32 bits."""
        return max(2**31 - 1 - self.depth * _LARGEST_PRODUCT, 0)

    @property
    def written_steps(self) -> int:
        """Of a loop over a piece."""
        sums = self.tile.pixels * self.tile.channels
        return max((8 if self.problem.is_compact else 64) // sums, 1)

    @property
    def most_written(self) -> int:
        return _MOST_COMPACT if self.problem.is_compact else _MOST_WRITTEN

    def runs(self, length: int, most: int) -> list[tuple[int, int]]:
        """The steps that each loop writes out, and its turns."""
        before, turn, count = turns(length, most if self.core else 1)
        return [each for each in ((before, 1), (turn, count)) if all(each)]

    @property
    def fits(self) -> bool:
        """Whether the core's registers and offsets allow for it."""
        pixels, channels = self.tile.pixels, self.tile.channels
        if not self.core:
            return pixels == 1 and channels <= 4
        return pixels * channels + pixels + 7 <= self.core.registers and self._is_in_reach

    @property
    def _is_in_reach(self) -> bool:
        assert self.core
        return (self.tile.channels - 1) * self.depth + self.piece <= self.core.byte_reach

    def _pack(self, length: int, costs: Costs) -> Work:
        return straight(4).looped(length, costs, 8)

    def _multiply(self, length: int, costs: Costs) -> Work:
        pixels, channels = self.tile.pixels, self.tile.channels
        products = pixels * channels * (1 if self.core and self.core.accumulates else 2)
        step = straight(products + pixels + channels)
        ends = straight(2 * pixels * channels + costs.turn)
        return step.looped(length, costs, self.written_steps) + ends

    def work(self, costs: Costs) -> Work:
        problem, pixels, tiles = self.problem, self.tile.pixels, self.block // self.tile.channels
        call, work = straight(costs.call), Work()
        for length, count in self.pieces:
            pack = (self._pack(length, costs) + straight(costs.turn)).times(pixels) + call
            work += (pack + self._gather(length, costs).times(pixels)).times(
                count * (self.blocks if self.is_deep else 1)
            )
            work += (self._multiply(length, costs).times(tiles) + call).times(count * self.blocks)
        finish = (
            straight((pixels + 2 - problem.has_one_scale) * costs.line).times(self.block) + call
        )
        finish += Work(written=pixels * costs.line * self._finishes)
        work += finish.times(self.blocks) + call
        work = work.times(known(problem.images * problem.groups) * self.tiles)
        return in_flash(work + self._checks(costs), self.size, costs)

    @property
    def _finishes(self) -> int:
        """The further copies of its finish: one for a ReLU, where that pays."""
        return not self.problem.is_compact and self.tile.pixels > 1

    def _checks(self, costs: Costs) -> Work:
        scales = 1 if self.problem.has_one_scale else known(self.problem.output_pixel)
        return straight(scale_check(self.core)).times(scales) + straight(3 * costs.call)

    def _gather(self, length: int, costs: Costs) -> Work:
        """Of one pixel. A piece inside one run of the input is not copied."""
        if not self.is_staged:
            return Work()
        problem, run = self.problem, known(Patches.in_input(self.problem).length)
        copied = 1.0
        if self.is_deep and run % self.piece == 0:
            copied -= known(problem.rows.whole * problem.columns.whole) / known(problem.pixels)
        runs = -(-length // run) + self.is_deep
        lanes = 16 if self.core and self.core.instructions == "helium" else 4
        copy = straight(costs.move * (2 if self.is_deep else 1)).times(length / lanes)
        copy += straight(costs.call if self.is_deep else costs.turn).times(runs)
        work = copy.times(copied) + straight(costs.call * (1 + self.is_deep))
        if self.is_deep:
            return work + Work(written=90)
        # A window that an edge cuts along its rows is copied a tap at a time.
        columns, taps = problem.columns, known(problem.rows.kernel * problem.columns.kernel)
        by_taps = taps * (1 - known(columns.whole) / known(columns.outputs))
        copies = 2 * min(length / lanes, 30) * (1 + problem.is_cut)
        edges = problem.is_cut * (40 + 8 * taps * self.unrolls_taps)
        return work + Work(run=by_taps * 1.5 * costs.turn, written=30 + copies + edges)
