"""The work of a matrix product round its tiles: staging, packing and the calls."""

import math

from opgen.schedules.product.code import Packing, ProductCode, Rank
from opgen.schedules.product.problem import Problem, known
from opgen.schedules.product.tile import Sizes
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.symbolic.terms import round_up

# The instructions that pack a word of inputs: one that is loaded whole, and each byte of another.
_PACK_WORD, _PACK_BYTE = 3.3, 2
# The moves of a copy that are written out.
_UNROLLED = 8


def product_work(code: ProductCode, layer: Problem, costs: Costs, copied: int) -> Work:
    """For one of the layers that `code` serves. The core copies `copied` bytes at a time."""
    tile, pixels = code.tile, known(layer.pixels)
    depth = known(round_up(layer.depth, tile.unit))
    work, staged = straight(costs.call), 0.0
    for rank in code.ranks:
        tiles = pixels // rank.pixels if rank.is_main else pixels % tile.pixels // rank.pixels
        in_stage = _staged_share(code, rank, layer)
        staged += tiles * rank.pixels * in_stage
        for packing, share in (rank.from_input, 1 - in_stage), (rank.from_stage, in_stage):
            if packing:
                used = share if code.problem.is_fixed else 1
                work += _packing(packing, tile.unit, depth, costs).times(tiles * used)
        for number, (channels, count) in enumerate(tile.widths):
            if not isinstance(count, int):
                whole, rest = divmod(known(layer.outputs), tile.channels)
                count = rest if number else whole + bool(rest and len(tile.widths) == 1)
            sizes = Sizes(rank.pixels, channels, count, depth, rank.is_main and not number)
            work += tile.work(sizes, costs).times(tiles)
        calls = 1 + bool(tile.packs) + rank.is_staged + 2 * (not code.problem.is_fixed)
        work += straight(calls * costs.call).times(math.ceil(tiles / rank.block))
        work += straight(costs.turn).times(tiles)
    if code.is_staged:
        work += _stage(code, layer, costs, copied).times(staged)
    work = work.times(known(layer.images * layer.groups))
    if tile.epilogue.narrow_range:
        outputs = known(layer.images * layer.pixels * layer.output_pixel)
        work += straight(2 * costs.move).looped(outputs / copied, costs)
    return work


def _staged_share(code: ProductCode, rank: Rank, layer: Problem) -> float:
    if not (rank.is_staged and code.stage_bytes(layer)):
        return 0
    starts = known(layer.rows.whole * (layer.columns.whole - rank.pixels + 1))
    return 1 - starts / known(layer.pixels) if rank.from_input else 1


def _packing(packing: Packing, unit: int, depth: int, costs: Costs) -> Work:
    """Of one tile."""
    work = Work()
    for stretch in packing.stretches:
        each = (
            _PACK_WORD * unit / 4 + _PACK_BYTE * len(u.offsets) * (not u.is_whole)
            for u in stretch.units
        )
        inner = straight(packing.pixels * sum(each))
        for loop in reversed(stretch.loops):
            end = loop.end if isinstance(loop.end, int) else depth
            inner = inner.looped(end / known(loop.step), costs)
        work += inner
    return work


def _stage(code: ProductCode, layer: Problem, costs: Costs, copied: int) -> Work:
    """Of one pixel. It copies a row of taps at a time, unless an edge cuts that."""
    rows, columns, inputs = map(known, (layer.rows.kernel, layer.columns.kernel, layer.inputs))
    is_fixed = code.problem.is_fixed
    if copied == 1 and is_fixed and inputs % 4 == 0:
        copied = 4

    def copy(count: int) -> Work:
        moves = -(-count // copied) if copied > 4 else count // copied + count % copied
        loop = straight(costs.move).looped(moves, costs, _UNROLLED if is_fixed else 1)
        return loop if is_fixed else loop + straight(costs.call)

    across, down = (known(a.whole) / known(a.outputs) for a in (layer.columns, layer.rows))
    run, bounds = copy(columns * inputs), straight(costs.turn)
    row = run.times(across) + bounds
    if across < 1 or not is_fixed:
        taps = (copy(inputs) + bounds).looped(columns, costs, columns if code.unrolls_taps else 1)
        # Padding has code of its own.
        row += Work(taps.run * (1 - across), 1.5 * taps.written + run.written)
    window = row.looped(rows, costs, rows if code.unrolls_taps else 1) + straight(costs.call / 2)
    if not code.whole_windows:
        return window + Work(costs.call)
    whole = run.looped(rows, costs, rows) + Work(costs.turn, 2 * costs.call)
    return whole.times(across * down) + window.times(1 - across * down)
