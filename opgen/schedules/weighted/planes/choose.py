"""Chooses the direction of a plane's rows, the block and the tile."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

from opgen.schedules.weighted.planes.code import PlaneCode, Side
from opgen.schedules.weighted.planes.pairs import PairPlanes
from opgen.schedules.weighted.planes.vectors import LanePlanes
from opgen.schedules.weighted.planes.words import WordPlanes
from opgen.schedules.weighted.problem import Problem
from opgen.schema.costs import known_costs
from opgen.schema.targets import Products

_KINDS: dict[str, type[PlaneCode]] = {"plain": WordPlanes, "dsp": PairPlanes, "helium": LanePlanes}
_WIDEST_TILE, _LONGEST_SIDE = 6, 400


def _blocks(outputs: int) -> list[int]:
    """The least sizes that make them up in one block, in two and so on, and their even ones."""
    sizes = range(1, min(outputs, _LONGEST_SIDE) + 1)
    least = {-(-outputs // size): size for size in reversed(sizes)}.values()
    return sorted({*least, *(min(size + size % 2, outputs) for size in least)})


def _codes(core: Products, problem: Problem, is_compact: bool) -> Iterator[PlaneCode]:
    kind, tap = _KINDS[core.instructions], problem.output_channels
    line = tap * (problem.rows if problem.is_transposed else problem.columns).kernel
    down, along = (tap, line) if problem.is_transposed else (line, tap)
    rows = Side(problem.rows, down, problem.rows.pooled)
    columns = Side(problem.columns, along, problem.columns.pooled)
    for width in range(1, min(columns.block, _WIDEST_TILE) + 1):
        if problem.multiplier == 1 and not (rows.is_cut or columns.is_cut):
            yield kind(core, problem, rows, columns, width, is_compact, is_staged=False)
    for block, width in product(_blocks(columns.block), range(1, _WIDEST_TILE + 1)):
        side, fitting = replace(columns, block=block), None
        if width > block or side.region > _LONGEST_SIDE:
            continue
        for height in _blocks(rows.block):
            code = kind(core, problem, replace(rows, block=height), side, width, is_compact)
            if code.buffer_bytes > kind.most_bytes:
                break
            fitting = code
        yield from [fitting] if fitting else []


@cache
def plane_code(problem: Problem, core: Products, costs: str, is_compact: bool) -> PlaneCode | None:
    """The one with the least work that fits the stack, if any does."""
    channels = problem.channels if problem.multiplier == 1 else problem.multiplier
    if channels < _KINDS[core.instructions].lanes:
        return None
    found = (c for each in (problem, problem.transposed()) for c in _codes(core, each, is_compact))

    def price(code: PlaneCode) -> float:
        work = code.work(known_costs()[costs])
        return work.run * (1 + work.written / (1000 if is_compact else 10000))

    return min((code for code in found if code.fits), key=price, default=None)
