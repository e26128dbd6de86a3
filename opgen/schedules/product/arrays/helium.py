"""The tiles in Helium's assembly. They leave r9 alone, and save any frame pointer themselves."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opgen.quantization.requantization import TINY_MULTIPLIER
from opgen.schedules.product.arrays.arm import added, loaded_into
from opgen.schedules.product.arrays.code import ArrayCode, in_flash
from opgen.schedules.product.problem import known
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs

# Helium adds products only to an even register, so the pointers take the odd ones.
_EVEN, _ODD = ("r0", "r2", "r4", "r6", "r8", "r10"), ("r1", "r3", "r5", "r7", "r11")
_LANES, _HELIUM_REACH = 16, 128


@dataclass(frozen=True)
class _Registers:
    """Row 0 of the sums is the totals, and each further one a pixel. A row has `pitch` words."""

    channels: int
    pixels: int
    has_totals: bool
    pitch: int

    @property
    def weights(self) -> Sequence[str]:
        return _ODD[: self.channels]

    @property
    def inputs(self) -> Sequence[str]:
        return _ODD[self.channels : self.channels + self.pixels]

    @property
    def sums(self) -> dict[int, Sequence[str]]:
        rows = [0] * self.has_totals + list(range(1, self.pixels + 1))
        return {row: _EVEN[n * self.channels :][: self.channels] for n, row in enumerate(rows)}

    def start(self, depth: int, length: int, spare: str) -> Iterator[str]:
        """Points to each channel's weights, and sets the predicate of a last vector."""
        yield "push {r7, r8, r10, r11}"
        for earlier, pointer in itertools.pairwise(self.weights):
            yield f"mov {pointer}, {earlier}; {added(pointer, depth, spare)}"
        yield f"mov {spare}, #{length % _LANES}; vctp.8 {spare}" * bool(length % _LANES)

    def each_sum(self, verb: str) -> str:
        pairs = (
            (sums[at : at + 2], 4 * (row * self.pitch + at))
            for row, sums in self.sums.items()
            for at in range(0, self.channels, 2)
        )
        return "; ".join(
            f"{verb}{'d' * (len(pair) - 1)} {', '.join(pair)}, [r12, #{at}]" for pair, at in pairs
        )

    def products(self, length: int, adds: bool, moves: bool) -> Iterator[str]:
        """The pointers move on by `length`, or else they stay."""

        def loads(pointers: Sequence[str], first: int, at: int) -> list[str]:
            is_part = at + _LANES > length
            place = f"], #{min(length - at, _LANES)}" if moves else f", #{at}]"
            return ["vps" + "t" * len(pointers)] * (is_part and bool(pointers)) + [
                f"vldrb{'t' * is_part}.u8 q{n}, [{each}{place}"
                for n, each in enumerate(pointers, first)
            ]

        for at in range(0, length, _LANES):
            line = loads(self.inputs, 0, at)
            for channel, pointer in enumerate(self.weights):
                line += loads([pointer], 3, at)
                for row, each in self.sums.items():
                    verb, factor = ("vmladav", f"q{row - 1}, ") if row else ("vaddv", "")
                    line.append(f"{verb}{'a' * bool(adds or at)}.s8 {each[channel]}, {factor}q3")
            yield "; ".join(line)

    def instructions(self, length: int) -> int:
        """Of those products."""
        step = self.pixels + self.channels * (1 + len(self.sums))
        return step * -(-length // _LANES) + (self.channels + 1) * bool(length % _LANES)

    @property
    def stores(self) -> int:
        return len(self.sums) * -(-self.channels // 2)


@dataclass(frozen=True)
class HeliumArrayCode(ArrayCode):
    """It multiplies bytes as they are, so each channel's total of weights takes the zero point out.

    A block of channels keeps those totals for all pixels. Its sums have a row for each pixel.
    """

    most_bytes = 784, 640
    size = 4.0, 800
    lists_runs = False
    tiny_multiplier = TINY_MULTIPLIER

    @property
    def row(self) -> int:
        return self.block + -self.block % 4

    @property
    def totals_on_the_way(self) -> bool:
        """With one pixel, a pass of their own would load every weight twice."""
        return self.problem.pixels == 1

    def _registers(self, pixels: int, has_totals: bool) -> _Registers:
        """Totals beside the sums may leave registers for only half of the channels."""
        channels = self.tile.channels
        channels //= 2 if (pixels + has_totals) * channels > len(_EVEN) else 1
        return _Registers(channels, pixels, has_totals, self.row)

    @property
    def _has_registers(self) -> bool:
        pixels, channels = self.tile.pixels, self.tile.channels
        return pixels <= 3 and pixels * channels <= len(_EVEN) and pixels + channels <= len(_ODD)

    @property
    def staged_bytes(self) -> int:
        return self.is_staged * self.piece * self.tile.pixels

    @property
    def buffer_bytes(self) -> int:
        return 4 * (self.tile.pixels + 1) * self.row + self.staged_bytes

    @property
    def fits(self) -> bool:
        tile = self._registers(self.tile.pixels, False)
        is_short = tile.instructions(self.piece) <= self.most_written
        if self.totals_on_the_way:
            tiles = tile, self._registers(1, has_totals=True)
            written = sum(each.instructions(size) for each in tiles for size, _ in self.pieces)
            is_short = is_short and written <= 1.5 * self.most_written
        return self._has_registers and is_short and not (self.is_deep and self.piece % _LANES)

    def assembly(self, length: int, pixels: int, has_totals: bool) -> Iterator[str]:
        """r12 is the totals, before the sums. r1 is the weights, and r0 lists the patches."""
        tile, moved = self._registers(pixels, has_totals), length * (length > _HELIUM_REACH)
        yield from tile.start(self.depth, length, "r2")
        yield loaded_into("r0", tile.inputs) if pixels else ""
        yield f"mov lr, #{self.block // tile.channels}; 1: {tile.each_sum('ldr') * self.is_deep}"
        yield from tile.products(length, self.is_deep, moves=bool(moved))
        yield f"{tile.each_sum('str')}; add r12, #{4 * tile.channels}"
        yield "; ".join(f"subw {each}, {each}, #{moved}" for each in tile.inputs if moved)
        if step := tile.channels * self.depth - moved:
            yield "; ".join(added(pointer, step, "r0") for pointer in tile.weights)
        yield "le lr, 1b; pop {r7, r8, r10, r11}"

    def _products(self, length: int, pixels: int, has_totals: bool) -> Work:
        tile = self._registers(pixels, has_totals)
        ends = tile.stores * (1 + self.is_deep) + tile.channels + 2
        turn = straight(tile.instructions(length) + ends + pixels * (length > _HELIUM_REACH))
        return turn.times(self.block // tile.channels) + straight(12)

    def work(self, costs: Costs) -> Work:
        problem, pixels = self.problem, self.tile.pixels
        tile = straight(6 + pixels * (9 + self.is_deep)).times(self.row / 4) + straight(costs.call)
        block = straight(10).times(self.row / 4) + straight(costs.call)
        for length, count in self.pieces:
            tile += self._gather(length, costs).times(pixels * count)
            # A runtime has a linear layer's totals, and passes them in the bias.
            totals = count * (not problem.is_linear)
            alone = count - totals * self.totals_on_the_way
            tile += self._products(length, pixels, False).times(alone)
            block += self._products(length, int(self.totals_on_the_way), True).times(totals)
        block += tile.times(self.tiles)
        block += Work(written=(6 + 9 * pixels) * (self._finishes + bool(self.block % 4)))
        work = block.times(known(problem.images * problem.groups) * self.blocks)
        return in_flash(work + self._checks(costs), self.size, costs)


@dataclass(frozen=True)
class HeliumRunsCode(HeliumArrayCode):
    """It copies no patch. A list points to each run of inputs where that lies, or to padding.

    A run is a tap, or a row of the window where no edge cuts that. Its `piece` is the whole depth.
    """

    lists_runs = True

    @property
    def has_rows(self) -> bool:
        return self.problem.window.is_run is True

    @property
    def run_length(self) -> int:
        return known(self.problem.window.run_length if self.has_rows else self.problem.inputs)

    @property
    def run_count(self) -> int:
        return self.depth // self.run_length

    @property
    def staged_bytes(self) -> int:
        """The padding."""
        return self.problem.is_cut * (self.run_length + -self.run_length % _LANES)

    @property
    def buffer_bytes(self) -> int:
        return super().buffer_bytes + 4 * self.tile.pixels * self.run_count

    @property
    def fits(self) -> bool:
        tile = self._registers(self.tile.pixels, False)
        is_short = tile.instructions(self.run_length) <= self.most_written
        return self._has_registers and is_short and self.is_staged and self.problem.pixels != 1

    def _together(self, tile: _Registers) -> int:
        """The runs that a loop's turn writes out."""
        most = self.most_written // 2 // tile.instructions(self.run_length) if tile.pixels else 1
        return max(n for n in range(1, max(most, 1) + 1) if self.run_count % n == 0)

    def assembly(self, length: int, pixels: int, has_totals: bool) -> Iterator[str]:
        """Meanwhile the list, a count of tiles and the pointer to the sums wait on the stack."""
        tile = self._registers(pixels, has_totals)
        turns = self.run_count // self._together(tile)
        yield from tile.start(length, self.run_length, "r2")
        yield f"mov r2, #{self.block // tile.channels}; 1: push {{r0, r2, r12}}; mov r12, r0"
        if turns > 1:
            yield "; ".join(f"mov {each}, #0" for sums in tile.sums.values() for each in sums)
            yield f"movw lr, #{turns}; 2:"
        for run in range(self._together(tile)):
            yield loaded_into("r12", tile.inputs, moves=True) if pixels else ""
            yield from tile.products(self.run_length, turns > 1 or run > 0, moves=True)
        yield "le lr, 2b; " * (turns > 1) + f"ldr r12, [sp, #8]; {tile.each_sum('str')}"
        if step := (tile.channels - 1) * length:
            yield "; ".join(added(pointer, step, "r0") for pointer in tile.weights)
        yield f"pop {{r0, r2, r12}}; add r12, #{4 * tile.channels}; subs r2, #1; bne 1b"
        yield "pop {r7, r8, r10, r11}"

    def _products(self, length: int, pixels: int, has_totals: bool) -> Work:
        tile = self._registers(pixels, has_totals)
        together = self._together(tile)
        turn = straight((tile.instructions(self.run_length) + 1) * together + 1)
        ends = tile.stores + tile.channels * (1 + len(tile.sums) * (together < self.run_count)) + 8
        whole = turn.times(self.run_count // together) + straight(ends)
        return whole.times(self.block // tile.channels) + straight(12)

    def _gather(self, length: int, costs: Costs) -> Work:
        problem = self.problem
        cut = 1 - known(problem.rows.whole * problem.columns.whole) / known(problem.pixels)
        written = 40 + 3 * min(self.run_count, 12) + 40 * problem.is_cut
        return Work(self.run_count * (2 + 10 * cut) + 18, written)
