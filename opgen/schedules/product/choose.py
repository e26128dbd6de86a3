"""The schedules of a convolution or a linear layer, best first."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from opgen.quantization.requantization import Epilogue
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.code import ProductCode
from opgen.schedules.product.dsp.packed import PackedTile
from opgen.schedules.product.dsp.tile import DspTile, ShallowDspTile
from opgen.schedules.product.dsp.winograd import WinogradCode, WinogradTile
from opgen.schedules.product.helium import HeliumTile
from opgen.schedules.product.plain import PlainTile
from opgen.schedules.product.problem import Problem
from opgen.schedules.product.scalar import ScalarTile
from opgen.schedules.product.tile import Tile
from opgen.schedules.schedule import Candidate, Need
from opgen.schema.targets import Products

# Best first. The last serves every layer.
TILES: tuple[type[Tile], ...] = (HeliumTile, ShallowDspTile, DspTile, ScalarTile, PlainTile)


@dataclass(frozen=True, kw_only=True)
class ProductTiles(Candidate):
    nest = "product_tiles"
    summary = "multiplies the patches of a few pixels by the weights of a few channels at a time"

    needs: tuple[Need, ...]
    variety: str
    lanes: int
    code: ProductCode | None

    @property
    def width(self) -> int:
        return self.lanes

    @property
    def at_a_time(self) -> int:
        return self.code.tile.pixels * self.code.tile.channels if self.code else 1

    @property
    def advice(self) -> list[str]:
        if self.code and self.code.tile.epilogue.narrow_range:
            return ["an activation range of [-128, 127] would save a pass over the output"]
        return []


class WinogradTiles(ProductTiles):
    nest = "winograd_tiles"
    summary = "takes 16 products for each 2x2 pixels, in place of 36"


class ProductArrays(ProductTiles):
    nest = "product_arrays"
    summary = "multiplies the patches of a few pixels by the caller's weights, where they lie"

    @property
    def advice(self) -> list[str]:
        return []


class ProductVectors(ProductArrays):
    nest = "product_vectors"


def packed_schedules(
    problem: Problem, core: Products | None, layers: Sequence[WeightedSums]
) -> Iterator[ProductTiles]:
    """For layers of one pixel and one group."""
    if tile := PackedTile.fit(problem, core, _epilogue(layers), layers):
        yield ProductTiles(needs=(), variety=tile.name, lanes=tile.lanes, code=ProductCode(tile))
    yield from product_schedules(problem, core, layers)


def _epilogue(layers: Sequence[WeightedSums]) -> Epilogue:
    return reduce(operator.or_, (sums.requantization.epilogue for sums in layers))


def product_schedules(
    problem: Problem, core: Products | None, layers: Sequence[WeightedSums]
) -> Iterator[ProductTiles]:
    """For layers that hold their constants, and are to have one copy of their code."""
    epilogue = _epilogue(layers)
    if problem.residual_shift is not None:
        dsp = DspTile.fit(problem, core, epilogue, layers) if DspTile.suits(core) else None
        if dsp and not (dsp.is_far or epilogue.narrow_range) and problem.groups == 1:
            yield ProductTiles(needs=(), variety=dsp.name, lanes=dsp.lanes, code=ProductCode(dsp))
        return
    if fast := WinogradTile.fit(problem, core, epilogue, layers):
        yield WinogradTiles(needs=(), variety="", lanes=fast.lanes, code=WinogradCode(fast))
    for kind in (each for each in TILES if each.suits(core)):
        tile = kind.fit(problem, core, epilogue, layers)
        wanted = (Need(tile is not None, kind.need),) if kind.need else ()
        code = ProductCode(tile) if tile else None
        if code or wanted:
            yield ProductTiles(needs=wanted, variety=kind.name, lanes=kind.lanes, code=code)
