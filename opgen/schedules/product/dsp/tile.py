"""Which DSP tile a layer takes, and in what shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from opgen.quantization.lines import find_pivot, largest_shifts
from opgen.quantization.requantization import Epilogue
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.code import ProductCode, Rank
from opgen.schedules.product.dsp.arithmetic import SAFE_MENDS, SAFE_STEPS, PairedTile
from opgen.schedules.product.dsp.assembly import Assembly, Registers
from opgen.schedules.product.dsp.shallow import ShallowAssembly
from opgen.schedules.product.problem import Problem, known
from opgen.schedules.product.tile import Sizes
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.targets import Products

# This keeps a geometry within 4 KB of code. The steps of a tile get between the other two.
_CODE_BYTES, _LEAST_BYTES, _LOOP_BYTES = 4000, 270, 2450
# The steps of the main tile in compact code. A layer with few products writes out the least.
_COMPACT_BYTES, _FEW_PRODUCTS = 530, 8192
_SHALLOW_PIXELS = 32
# From this depth on, the instruction that gives a tile its one offset hardly counts.
_PIVOT_DEPTH = 24

T = TypeVar("T", bound=PairedTile)


@dataclass(frozen=True, kw_only=True)
class DspTile(PairedTile):
    """Its sums stay in registers, and inputs and weights stream past."""

    name = "dsp"
    need = "scales and sums that leave room in 32 bits"

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> Self | None:
        pixels = min(problem.pixels, 3) if isinstance(problem.pixels, int) else 3
        lowest = max(int((sums.taps == -128).sum(axis=0).max()) for sums in layers)
        tile = cls(
            problem=problem,
            epilogue=epilogue,
            pixels=pixels,
            channels=_channels(problem, pixels),
            # Two words at a time take fewer cycles to pack.
            unit=8 if pixels == 1 and problem.inputs % 8 == 0 else 4,
            mends=lowest > 0,
        )
        for each in [tile, *[replace(tile, is_long=True)] * (lowest <= SAFE_MENDS)]:
            if all(map(each.lines, layers)):
                found = _with_one_shift(each, layers) or each
                alike = replace(found, has_one_line=True)
                if all(map(alike.lines, layers)):
                    return alike
                return (problem.saves_flash and _with_two_words(found, layers)) or found
        return None

    @property
    def block(self) -> int:
        return 1 if self.is_far else super().block

    def assembly(self, code: ProductCode, rank: Rank) -> Assembly:
        """The tile that does most of the work gets the flash that the rest leave."""
        if self.problem.is_compact:
            products = known(self.problem.pixels * self.problem.depth * self.problem.outputs)
            room = _COMPACT_BYTES if products > _FEW_PRODUCTS else 0
            return Assembly(self, rank.pixels, rank.block > 1, rank.is_main, room, 0)
        other_tiles = len(code.ranks) * len(self.widths) - 1
        finish = 150 + 60 * self.mends + 240 * self.is_long + 40 * self.epilogue.rounds_away
        finish += 110 * self.adds_residual
        stage = (1200 if self.problem.window.is_small else 700) * code.is_staged
        left = _CODE_BYTES - 12 * code.written_loads - stage - finish * (other_tiles + 1)
        other = max((left - _LOOP_BYTES) // max(other_tiles, 1), _LEAST_BYTES)
        main = max(min(left - other * other_tiles, _LOOP_BYTES), _LEAST_BYTES)
        return Assembly(self, rank.pixels, rank.block > 1, rank.is_main, main, other)

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        pixels, channels, count, depth, is_main = sizes
        code, sums, is_fixed = ProductCode(self), pixels * channels, self.problem.is_fixed
        assembly = self.assembly(code, next(r for r in code.ranks if r.pixels == pixels))
        own = Registers(pixels, channels, has_r9=is_main and is_fixed)
        room = (assembly.main_room if is_main else assembly.other_room) // own.step_bytes
        step = straight(2 * sums + channels + 1 + 2 * pixels / len(own.inputs))
        together = max(min(room, SAFE_STEPS), own.period) if is_fixed else 1
        # A turn of its loop compares and branches. With several pixels it first loads its end.
        tight = costs.model_copy(update={"turn": 2 + (pixels > 1)})
        work = step.looped(depth // 4, tight, together) + Work(0, step.written * own.period)
        each = 3 + (not self.shift) + 2 * self.epilogue.rounds_away + (not is_fixed)
        each += 2 * self.has_plain_lines
        lines = 2 if self.has_one_line else channels * (0.5 + self.has_halfwords)
        lines += channels + 3 if self.has_plain_lines else self.offset is not None
        work += straight(sums * each + lines + 4)
        if self.adds_residual:
            work += straight(4 * sums + 3)
        if self.mends:
            work += straight(sums + 8)
        if self.is_long:
            work += straight(4 * sums).times(depth / 4 / (together if is_fixed else SAFE_STEPS) + 1)
        # A few short tiles are all written out.
        is_unrolled = is_fixed and count * (depth // 4 + assembly.finish_steps) <= room
        return work.looped(count, costs, count) if is_unrolled else work.times(count)


@dataclass(frozen=True, kw_only=True)
class ShallowDspTile(PairedTile):
    """All the constants of one channel stay in registers, and many pixels stream past."""

    name = "dsp_shallow"

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> Self | None:
        if not problem.is_line or problem.is_compact or epilogue.rounds_away:
            return None
        if any(sums.weight.min() == -128 for sums in layers):
            return None
        depth, pixels, pitch = map(known, (problem.depth, problem.pixels, problem.output_pixel))
        # A store can move its pointer by up to 255.
        if depth not in (4, 8) or pixels < _SHALLOW_PIXELS or pitch > 255:
            return None
        tile = cls(
            problem=problem, epilogue=epilogue, pixels=_SHALLOW_PIXELS, channels=1, unit=depth
        )
        return _with_one_shift(tile, layers)

    def interleaved(self, pixels: int) -> int:
        return 1

    def assembly(self, code: ProductCode, rank: Rank) -> ShallowAssembly:
        return ShallowAssembly(self, rank.pixels)

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        return straight(sizes.pixels * (sizes.depth // 2 + 4) + 6).times(sizes.tiles)


def _channels(problem: Problem, pixels: int) -> int:
    """As many as leave registers for a word of weights each, and for some inputs."""
    if pixels > 1:
        return 5 - pixels
    outputs = known(problem.outputs)
    return 4 if outputs % 4 == 0 and outputs % 5 in (1, 2) else 5


def _with_two_words(tile: T, layers: Sequence[WeightedSums]) -> T | None:
    """For each channel, beside its weights."""
    if not tile.problem.is_fixed:
        plain = replace(tile, has_plain_lines=True)
        return plain if not tile.is_long and all(map(plain.lines, layers)) else None
    if tile.epilogue.rounds_away or known(tile.depth) < _PIVOT_DEPTH:
        return None
    pivot = find_pivot(layers, tile.scale)
    return pivot and replace(tile, shift=pivot.shift, offset=pivot.offset)


def _with_one_shift(tile: T, layers: Sequence[WeightedSums]) -> T | None:
    if not tile.problem.is_fixed:
        return None
    shift = min(int(largest_shifts(sums, tile.scale).min()) for sums in layers)
    faster = replace(tile, shift=shift)
    return faster if all(map(faster.lines, layers)) else None
