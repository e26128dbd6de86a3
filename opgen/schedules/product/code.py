"""How a product walks over its pixels, and gathers the inputs of its tiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.patches import Patches, Stretch, Unit
from opgen.schedules.product.problem import Problem, X, Y, known
from opgen.schedules.product.tile import Tile, split
from opgen.symbolic.conditions import Condition, all_of, below
from opgen.symbolic.terms import Term, Variable, quotient, round_up

# How many inputs of a tile are written out, where most tiles are packed and where few are.
_OFTEN, _SELDOM = 144, 48
# The same in compact code.
_COMPACT_OFTEN, _COMPACT_SELDOM = 48, 0
_ALIGNMENT = 16


@dataclass(frozen=True)
class Packing:
    """A function that packs the patches of some tiles."""

    name: str
    pixels: int
    step: Term
    stretches: list[Stretch]

    def across(self, unit: Unit) -> list[Unit]:
        """That of each pixel."""
        return [unit.moved(pixel * self.step) for pixel in range(self.pixels)]


@dataclass(frozen=True)
class Rank:
    """`tiles` of `pixels` each, of which one call of `multiply` does up to `block`.

    A tile of whole windows in one row is packed from the input. Any other is `staged` first:
    its patches are copied to scratch, with the padding filled in.
    """

    pixels: int
    tiles: Term
    block: int
    is_main: bool
    is_staged: bool
    from_input: Packing | None
    from_stage: Packing | None

    @property
    def packings(self) -> list[Packing]:
        return [each for each in (self.from_input, self.from_stage) if each]


@dataclass(frozen=True)
class ProductCode:
    """It holds no constants, so layers can share it."""

    tile: Tile

    @property
    def problem(self) -> Problem:
        return self.tile.problem

    @cached_property
    def _in_input(self) -> Patches | None:
        """If tiles can take whole windows from where they lie."""
        tile, problem = self.tile, self.problem
        if not problem.is_fixed or 0 in (problem.rows.whole, problem.columns.whole):
            return None
        patches = Patches.in_input(problem)
        if tile.packs and (problem.is_line or not problem.is_compact):
            return patches if patches.has_few_leftovers(tile.unit) else None
        return patches if problem.is_line and patches.length == tile.depth else None

    @property
    def step(self) -> Term:
        """From one patch to the next, for a tile that does not pack them."""
        return self._in_input.step if self._in_input else self.tile.depth

    @cached_property
    def ranks(self) -> list[Rank]:
        """The whole tiles, and then the pixels that they leave."""
        pieces = split(self.problem.pixels, self.tile.pixels)
        return [self._rank(*piece, is_main=not number) for number, piece in enumerate(pieces)]

    def _rank(self, pixels: int, tiles: Term, is_main: bool) -> Rank:
        tile, direct, is_line = self.tile, self._in_input, self.problem.is_line
        is_staged = not (direct and is_line)
        block = min(tiles, tile.block) if isinstance(tiles, int) else 1
        if not tile.packs:
            whole = tiles if isinstance(tiles, int) and not is_staged else block
            return Rank(pixels, tiles, whole, is_main, is_staged, None, None)

        is_compact = self.problem.is_compact
        often, seldom = (_COMPACT_OFTEN, _COMPACT_SELDOM) if is_compact else (_OFTEN, _SELDOM)

        def packing(name: str, patches: Patches, is_usual: bool) -> Packing:
            most = max((often if is_usual else seldom) // (pixels * tile.unit), 1)
            stretches = patches.stretches(tile.unit, most)
            return Packing(f"{name}{pixels}", pixels, patches.step, stretches)

        from_input = from_stage = None
        if direct and (is_line or (is_main and known(self.problem.columns.whole) >= pixels)):
            from_input = packing("pack", direct, is_main)
        if is_staged:
            from_stage = packing("repack", self._in_stage, is_main and not from_input)
        return Rank(pixels, tiles, block, is_main, is_staged, from_input, from_stage)

    def starts_whole_tile(self, rank: Rank) -> Condition:
        """Whether the tile from pixel `y`, `x` on can be packed from the input."""
        rows, columns = self.problem.rows, self.problem.columns
        fits = below(X - columns.first_whole, columns.whole - (rank.pixels - 1))
        return all_of(rank.from_input is not None, rows.is_whole(Y), fits)

    def whole_tiles(self, rank: Rank) -> Term:
        """How many such tiles then follow each other."""
        columns = self.problem.columns
        return quotient(columns.first_whole + columns.whole - X, rank.pixels)

    @property
    def whole_windows(self) -> Patches | None:
        """Those that the stage copies a row at a time, without looking for edges."""
        problem = self.problem
        if (
            self.tile.packs
            or problem.is_compact
            or not problem.is_fixed
            or 0 in (problem.rows.whole, problem.columns.whole)
        ):
            return None
        return Patches.in_input(problem)

    @property
    def unrolls_taps(self) -> bool:
        """Whether the stage looks for the edges of many windows, which are small."""
        rows, columns = self.problem.rows, self.problem.columns
        are_few = self.whole_windows and 4 * known(rows.whole * columns.whole) > 3 * known(
            self.problem.pixels
        )
        return self.problem.window.is_small and not are_few

    @property
    def _in_stage(self) -> Patches:
        direct = self._in_input
        depth = self.tile.depth if self.problem.is_fixed else Variable("depth")
        has_leftovers = direct and direct.length % self.tile.unit != 0
        return direct.copied(depth) if direct and has_leftovers else Patches(depth, depth)

    @property
    def is_staged(self) -> bool:
        return any(rank.is_staged for rank in self.ranks)

    @property
    def pixels_ahead(self) -> int:
        """How many pixels it may write while it still reads their windows from the input."""
        is_copied = self.tile.packs or (self.problem.is_fixed and self.is_staged)
        return 0 if is_copied else self.tile.pixels

    @property
    def written_loads(self) -> int:
        """How many loads its packings write out, as a measure of their code."""
        packings = (each for rank in self.ranks for each in rank.packings)
        return sum(
            each.pixels * (1 if unit.is_whole else len(unit.offsets))
            for each in packings
            for stretch in each.stretches
            for unit in stretch.units
        )

    def stage_bytes(self, layer: Problem) -> int:
        """For one of the layers that it serves. The stage comes first in scratch.

        Code for any geometry skips the stage where the input already has that very form.
        """
        tile, first = self.tile, self.ranks[0]
        depth, patches = known(round_up(layer.depth, tile.unit)), Patches.in_input(layer)
        if not self.is_staged or (layer.is_line and patches.length == patches.step == depth):
            return 0
        pixels = min(known(layer.pixels), first.pixels * (1 if tile.packs else first.block))
        return known(round_up(pixels * depth, _ALIGNMENT))

    def scratch_bytes(self, layer: Problem) -> int:
        tile, depth = self.tile, known(round_up(layer.depth, self.tile.unit))
        used = (each for each in self.ranks if tile.packs and each.pixels <= known(layer.pixels))
        packed = (each.block * tile.scratch_for(each.pixels, depth) for each in used)
        return self.stage_bytes(layer) + max(packed, default=0)

    def fields(self, layer: Problem) -> dict[str, Term]:
        """What code for any geometry must be told of a layer."""
        if self.problem.is_fixed:
            return {}
        return {"stage_bytes": self.stage_bytes(layer)} | layer.sizes

    def field_bytes(self, name: str) -> int:
        """On a microcontroller."""
        return 2 if self.problem.saves_flash and name in self.problem.sizes else 4

    def arrays(self, sums: WeightedSums, groups: int) -> dict[str, NDArray[Any]]:
        weight = sums.taps.T
        if self.tile.packs and (direct := self._in_input):
            weight = weight[:, direct.copied(0).order(self.tile.unit)]
        padded = np.pad(weight, ((0, 0), (0, -weight.shape[1] % self.tile.unit)))
        return self.tile.arrays(padded.reshape(groups, -1, padded.shape[1]), sums)
