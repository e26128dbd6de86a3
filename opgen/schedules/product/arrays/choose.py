"""Chooses the tile, the piece and the block."""

import itertools
from functools import cache

from opgen.quantization.requantization import Epilogue
from opgen.schedules.product.arrays.arm import DspArrayCode, Thumb1ArrayCode
from opgen.schedules.product.arrays.code import ArrayCode
from opgen.schedules.product.arrays.helium import HeliumArrayCode, HeliumRunsCode
from opgen.schedules.product.plain import PlainTile
from opgen.schedules.product.problem import Problem, known
from opgen.schema.costs import known_costs
from opgen.schema.targets import Products

_ANY_EPILOGUE = Epilogue("double")


def _kind(core: Products | None, depth: int) -> type[ArrayCode]:
    if core and core.instructions == "helium":
        return HeliumArrayCode
    if core and core.instructions == "dsp" and depth >= 4:
        return DspArrayCode
    return Thumb1ArrayCode if core and not core.high_word else ArrayCode


def _even_parts(total: int, unit: int, most: int) -> list[int]:
    """The least multiples of `unit` that make up `total` in one part, in two, and so on."""
    sizes = range(unit, min(total + unit - 1, most) + 1, unit)
    return list({-(-total // size): size for size in reversed(sizes)}.values())


@cache
def array_code(problem: Problem, core: Products | None, costs_name: str | None) -> ArrayCode:
    """The one with the least work that fits the stack."""
    depth, outputs = known(problem.depth), known(problem.outputs)
    kind = _kind(core, depth)
    unit, found = 16 if kind is HeliumArrayCode else 4, list[ArrayCode]()
    for pixels, channels in itertools.product(range(1, 7), range(1, 6)):
        tile = PlainTile(problem=problem, epilogue=_ANY_EPILOGUE, pixels=pixels, channels=channels)
        blocks = [n for n in _even_parts(outputs, channels, 128 // pixels) if n <= outputs]
        ways = [(kind, piece) for piece in _even_parts(depth, unit, 512)]
        ways += [(HeliumRunsCode, depth)] * (kind is HeliumArrayCode)
        for way, piece in ways if pixels <= known(problem.pixels) else ():
            codes = (way(tile, core, min(piece, depth), block) for block in blocks)
            fitting = (each for each in codes if each.fits and each.fits_stack)
            found += itertools.islice(fitting, 3)
    costs = known_costs()[costs_name or "thumb2"]
    return min(found, key=lambda code: code.work(costs).run)
