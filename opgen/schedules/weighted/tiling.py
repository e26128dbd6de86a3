"""Cuts a layer into tiles: the cheapest ones whose values fit the registers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, product

from opgen.schedules.weighted.arithmetic import Arithmetic
from opgen.schedules.weighted.listing import Listing, Order, Slot, Style, tile_listing
from opgen.schedules.weighted.problem import Problem

_MOST_SUMS = 8
# The instructions that a layer's tiles may spell out: for a window of 3x3, and at most.
_SMALL_WINDOW, _SMALL_BUDGET, _MOST_BUDGET = 9, 540, 1500
# Estimates, in instructions: of calling a tile, and of a turn of each of its loops.
_CALL, _CHANNEL_TURN, _ROW_TURN, _ROW_LOOP = 14, 5, 4, 20
# So that flash is not spent for nothing, each product's worth of code must save this share of a
# call's instructions, and each instruction of it must save this many.
_FLASH_SHARE, _FLASH_WEIGHT = 1 / 5000, 2
# The instructions that compact tiles may run to save a word of code or of constants.
_WORD_WORTH = 20
# The instructions that save and restore a tile's registers.
_TILE_FRAME = 6
# Of the tilings that samples rank best, this many are written out and counted.
_FINALISTS = 10
# Padding makes a tile shorter than its sample, down to about this share.
_SAMPLE_ERROR = 0.8


@dataclass(frozen=True)
class Span:
    """`count` neighbouring tiles of `width` outputs, the first at output `begin` of the line.

    Of the input columns that a tile covers, those `inside` are not padding.
    """

    begin: int
    count: int
    width: int
    inside: range


@dataclass(frozen=True)
class Tile:
    """One static function. If its rows are looped, `rows` is the one row that it spells out."""

    width: int
    inside: range
    rows: range


# Counts the instructions of a tile's statements.
Counter = Callable[[Tile], float]


@dataclass(frozen=True)
class Tiling:
    """Each line is cut into the same `spans`. `lines` are the runs of lines with the same rows."""

    problem: Problem
    style: Style
    spans: tuple[Span, ...]
    lines: tuple[tuple[range, range], ...]

    @property
    def row_kinds(self) -> list[range]:
        return list(dict.fromkeys(rows for _, rows in self.lines))

    @property
    def bias_rows(self) -> list[range]:
        """Each kind has its own biases, as it leaves out other taps, unless tiles add those."""
        return [range(self.problem.rows.kernel)] if self.style.has_one_bias else self.row_kinds

    def tile(self, span: Span, rows: range) -> Tile:
        return Tile(span.width, span.inside, range(1) if self.style.looped else rows)

    @cached_property
    def tiles(self) -> list[Tile]:
        every = (self.tile(span, rows) for rows in self.row_kinds for span in self.spans)
        return list(dict.fromkeys(every))

    def listing(self, tile: Tile) -> Listing:
        return _listing(self.problem, self.style, tile)

    @property
    def unit(self) -> int:
        """The output channels of one turn of a tile's loop."""
        return self.style.groups * self.style.arithmetic.lanes

    @property
    def stretch(self) -> int:
        """The neighbouring output channels that are cut into units."""
        return self.problem.multiplier if self.problem.multiplier > 1 else self.problem.channels

    @property
    def is_partial(self) -> bool:
        """Whether a vector has lanes with no channel."""
        return self.stretch < self.unit

    @property
    def has_empty_lines(self) -> bool:
        return not all(self.row_kinds)

    @property
    def unit_starts(self) -> list[int]:
        """In a stretch. The first two overlap, so that the last ends with it."""
        later = range(self.stretch % self.unit or self.unit, self.stretch, self.unit)
        return [0, *later] if self.stretch > self.unit else [0]

    @property
    def takes_channels_once(self) -> bool:
        """Whether each input channel is read in one turn of a tile's loop, and by no other."""
        return self.problem.multiplier == 1 and (self.is_partial or self.stretch % self.unit == 0)

    @property
    def units(self) -> int:
        return len(self.unit_starts) * self.problem.output_channels // self.stretch

    @property
    def compact_words(self) -> int:
        """Of the constants of compact tiles."""
        style, rows = self.style, self.problem.rows.kernel if self.style.looped else 1
        weights = rows * -(-len(style.slots) * style.groups // 2)
        return self.units * (weights + style.groups * (len(self.bias_rows) + 1))

    @property
    def fits(self) -> bool:
        registers = self.style.arithmetic.registers
        return all(self.listing(tile).registers <= registers for tile in self.tiles)

    def written(self, count: Counter) -> float:
        """About how many instructions its code has."""
        return sum(count(tile) + self._finish(tile) + _TILE_FRAME for tile in self.tiles)

    def instructions(self, count: Counter) -> float:
        """About how many instructions a call takes."""
        total = 0.0
        for (outputs, rows), span in product(self.lines, self.spans):
            tile = self.tile(span, rows)
            turn = count(tile)
            if self.style.looped:
                turn = (turn + _ROW_TURN) * len(rows) + _ROW_LOOP
            total += len(outputs) * span.count * (_CALL + self.units * (turn + self._finish(tile)))
        return total * self.problem.images

    def counted(self, tile: Tile) -> float:
        return self.listing(tile).instructions

    def sampled(self, tile: Tile) -> float:
        """Quicker than `counted`: it writes out two rows with no padding, once for each width."""
        sample = _sample(self.problem, self.style, tile.width)
        listing = self.listing(sample)
        return (listing.instructions - listing.prelude_cost) * len(tile.rows) / len(sample.rows)

    def _finish(self, tile: Tile) -> int:
        arithmetic, stored = self.style.arithmetic, tile.width // self.problem.columns.run
        each = stored * arithmetic.finish_cost + (tile.width - stored) * arithmetic.max_cost + 3
        return self.style.groups * each + _CHANNEL_TURN


@cache
def best_tiling(problem: Problem, choices: tuple[Arithmetic, ...]) -> Tiling | None:
    """None if every tiling spells out too much."""

    def is_short(tiling: Tiling, count: Counter, error: float = 1) -> bool:
        budget = min(_SMALL_BUDGET * max(1, problem.taps / _SMALL_WINDOW), _MOST_BUDGET)
        return tiling.written(count) * error <= budget * tiling.style.arithmetic.product_cost

    def cost(tiling: Tiling, count: Counter) -> float:
        written = tiling.written(count)
        share = _FLASH_SHARE * written / tiling.style.arithmetic.product_cost
        if tiling.style.arithmetic.is_compact:
            return tiling.instructions(count) + _WORD_WORTH * (written + tiling.compact_words)
        return tiling.instructions(count) * (1 + share) + _FLASH_WEIGHT * written

    likely = [
        tiling
        for arithmetic in choices
        for tiling in _candidates(problem, arithmetic)
        if is_short(tiling, tiling.sampled, _SAMPLE_ERROR)
    ]
    likely.sort(key=lambda tiling: cost(tiling, tiling.sampled))
    sound = (tiling for tiling in likely if is_short(tiling, tiling.counted) and tiling.fits)
    best = min(islice(sound, _FINALISTS), key=lambda t: cost(t, t.counted), default=None)
    _listing.cache_clear()
    return best


@cache
def _listing(problem: Problem, style: Style, tile: Tile) -> Listing:
    return tile_listing(problem, style, tile.width, tile.rows, tile.inside)


def _sample(problem: Problem, style: Style, width: int) -> Tile:
    line = problem.columns
    span = line.position(width - 1, line.kernel - 1) + line.before + 1
    return Tile(width, range(span), range(1 if style.looped else min(problem.rows.kernel, 2)))


def _candidates(problem: Problem, arithmetic: Arithmetic) -> Iterator[Tiling]:
    """Along either axis, each style at each width that fits the registers."""
    for turned in (problem, problem.transposed()):
        if problem.has_parts and turned.rows.pooled == 1 < turned.columns.pooled:
            # Parts share out the lines.
            continue
        if turned.rows.run > 1 or (problem.keeps_order and not turned.is_in_order):
            continue
        lines = tuple(turned.rows.runs())
        widest, run = min(_MOST_SUMS, turned.columns.pooled), turned.columns.run
        spans = {width: _spans(turned, width) for width in range(run, widest + 1, run)}
        for style in _styles(turned, arithmetic):
            for width in range(run, min(_MOST_SUMS // style.groups, widest) + 1, run):
                sample = _listing(turned, style, _sample(turned, style, width))
                if sample.registers > style.arithmetic.registers:
                    break
                yield Tiling(turned, style, spans[width], lines)


def _styles(problem: Problem, arithmetic: Arithmetic) -> Iterator[Style]:
    is_paired = arithmetic.kind == "pairs"
    sharing = 1 if arithmetic.is_vector else problem.multiplier
    groups = [count for count in range(1, _MOST_SUMS + 1) if sharing % count == 0]
    orders: list[Order] = ["by_input", "by_weight"]
    if problem.columns.stride > 1:
        orders.append("by_phase")
    if arithmetic.is_narrow:
        orders = ["by_input"]
    for looped in (False, True) if problem.rows.kernel > 1 else (False,):
        if looped and not arithmetic.is_vector and not arithmetic.is_narrow:
            # While the loop runs, its three pointers stand in for the four of the tile.
            arithmetic = replace(arithmetic, registers=arithmetic.registers + 1)
        layouts = _slots(1 if looped else problem.rows.kernel, problem.columns.kernel, is_paired)
        for count, slots, order in product(groups, layouts, orders):
            for two_weights in (False, True) if is_paired else (False,):
                yield Style(arithmetic, count, slots, looped, order, two_weights)


def _slots(rows: int, columns: int, is_paired: bool) -> list[tuple[Slot, ...]]:
    """The taps one by one, or else paired along the rows and paired down the columns."""
    taps = list(product(range(rows), range(columns)))
    if not is_paired:
        return [tuple((tap,) for tap in taps)]
    layouts: Sequence[list[Slot]] = (
        [tuple(taps[at : at + 2]) for at in range(0, len(taps), 2)],
        [tuple((r, c) for r in (row, row + 1) if r < rows) for row, c in taps if row % 2 == 0],
    )
    return list(dict.fromkeys(map(tuple, layouts)))


def _spans(problem: Problem, width: int) -> tuple[Span, ...]:
    """The first and last tiles share what is left over, as padding sets them apart anyway."""
    line = problem.columns
    middle = max(-(-line.pooled // width) - 2, 0)
    ends = line.pooled - middle * width
    first = ends if ends <= width else ends // (2 * line.run) * line.run if line.before else width
    last_begin = first + middle * width
    spans: list[Span] = []
    begin = 0
    while begin < line.pooled:
        size = first if begin == 0 else width if begin < last_begin else ends - first
        start, last = line.position(begin, 0), line.position(begin + size - 1, line.kernel - 1)
        inside = range(max(-start, 0), min(last + 1, line.size) - start) or range(0)
        count = 1
        if begin and begin in line.whole:
            count = max((min(line.whole.stop, last_begin) - begin) // width, 1)
        if spans and (spans[-1].width, spans[-1].inside) == (size, inside):
            spans[-1] = replace(spans[-1], count=spans[-1].count + count)
        else:
            spans.append(Span(begin, count, size, inside))
        begin += count * size
    return tuple(spans)
