"""The schedule that works out each element once, with lanes across the input's columns.

It goes through the input in tiles. A tile's tables say which windows cover each of its rows and
columns, and what each divides by. They are made once, and serve every plane.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from opgen.schedules.axis import AxisShape
from opgen.schedules.lanes import Lanes
from opgen.schedules.schedule import Need
from opgen.schedules.spread.spreading import Spreading
from opgen.schedules.task import Task
from opgen.symbolic.conditions import all_of, at_most, choose, equal
from opgen.symbolic.loops import Loop, locals_among
from opgen.symbolic.terms import Item, Local, Term, Variable, least, let, most, round_up, variables

_MOST_COLUMNS = 256
_MOST_ROWS = 128
# How many windows may cover a column, and how many of those are written out.
_MOST_TERMS = 128
_MOST_WRITTEN_TERMS = 5
# The share of the target's scratch that the portions and their divisors may take.
_SCRATCH_SHARE = 0.6
_MOST_SCRATCH_BYTES = 2**14


@dataclass(frozen=True)
class TileAxis:
    """The inputs of a tile along one axis. It starts at `begin`, and has at most `length`."""

    axis: AxisShape
    loop: Loop
    begin: Term
    length: Term

    @property
    def end(self) -> Term:
        if self.loop.turns_once or self.length == 1:
            return self.begin + self.length
        return let(f"{self.axis.letter}_stop", least(self.begin + self.length, self.axis.size))

    @property
    def first(self) -> Term:
        """The first window that covers any of them."""
        if self.axis.pooled == 1:
            return 0
        return let(f"{self.axis.letter}_first", windows_before(self.axis, self.begin))

    @property
    def windows(self) -> Term:
        if self.axis.pooled == 1:
            return 1
        past = windows_begun(self.axis, self.end - 1)
        return let(f"{self.axis.letter}_windows", past - self.first)


@dataclass(frozen=True)
class Covering:
    """In each turn of `loop`, `count` windows cover an input: from the tile's `first` one on."""

    loop: Loop
    first: Term
    count: Term


@dataclass(frozen=True)
class GatherColumns(Spreading):
    nest = "gather_columns"
    summary = "works out each element once, from the portions of the windows that cover it"

    @property
    def tables(self) -> int:
        """How many tables of divisors it keeps: none where all windows have the same."""
        if self.shape.is_fixed and all(isinstance(count, int) for count in self.counts):
            return 0
        is_adaptive = self.task.operator.geometry == "adaptive"
        return sum(count != 1 for count in self.counts) if is_adaptive else 1

    @property
    def capacity(self) -> int:
        """The most windows that a tile may have."""
        room = min(int(self.task.target.scratch_bytes * _SCRATCH_SHARE), _MOST_SCRATCH_BYTES)
        return _bound(self.shape.pooled_plane, room // self.lanes.dtype.bytes // (1 + self.tables))

    @property
    def scratch(self) -> int:
        """Loads may pass a tile's last window, in the lanes that no window covers."""
        return self.capacity + _bound(self.terms, _MOST_TERMS) + self.lanes.count

    @property
    def most_rows(self) -> int:
        return _bound(self.shape.axes[-2].size, _MOST_ROWS)

    @property
    def most_columns(self) -> int:
        return _bound(round_up(self.shape.width.size, self.lanes.count), _MOST_COLUMNS)

    @property
    def terms(self) -> Term:
        """The most windows that cover one column."""
        return let("terms", most_covering(self.shape.width))

    @property
    def row_windows(self) -> Term:
        """The most windows that a tile can have in one row of outputs, over all its slices."""
        width, depth = self.shape.width, self.shape.depth
        columns = least(width.pooled, most_covering(width) + (_MOST_COLUMNS - 1))
        return columns * (most_covering(depth) if depth else 1)

    @cached_property
    def tile(self) -> list[TileAxis]:
        """One slice deep. Its columns go from right to left, so that a row's last vector may run
        on into the start of the next row."""
        shape, axes = self.shape, []
        if depth := shape.depth:
            loop = Loop("d", 0, depth.size)
            axes.append(TileAxis(depth, loop, loop.index, 1))
        if height := shape.height:
            fitting = let("fitting", self.capacity // self.row_windows)
            more = most(fitting, most_covering(height)) - most_covering(height)
            rows = choose(at_most(height.pooled, fitting), height.size, more * _spacing(height) + 1)
            band = let("band", least(least(rows, _MOST_ROWS), height.size))
            loop = Loop("top", 0, height.size, band)
            axes.append(TileAxis(height, loop, loop.index, band))
        width = shape.width
        strips = (width.size + (_MOST_COLUMNS - 1)) // _MOST_COLUMNS
        loop = Loop("strip", 0, strips)
        left = let("left", (strips - 1 - loop.index) * _MOST_COLUMNS)
        return [*axes, TileAxis(width, loop, left, width.size if strips == 1 else _MOST_COLUMNS)]

    @property
    def tile_locals(self) -> list[Term]:
        terms = [t for each in self.tile for t in (each.begin, each.end, each.first, each.windows)]
        return list(dict.fromkeys([*terms, self.joined]))

    @property
    def call_locals(self) -> list[Local]:
        """What is the same for every tile."""
        used = locals_among(variables(self.terms, *(each.length for each in self.tile)))
        return [local for local in used if local not in self.shape.locals]

    @property
    def counts_rows(self) -> bool:
        """Whether a row may be in several windows, or in none."""
        height = self.shape.axes[-2]
        reaches = at_most(height.before + height.size, height.extent) is True
        return height.is_adaptive or height.kernel != height.stride or not reaches

    @property
    def rounds_sums(self) -> bool:
        """A store rounds too, which is enough for a sum of one portion."""
        return self.lanes.widened and any(most_covering(axis) != 1 for axis in self.shape.axes)

    @property
    def row_table(self) -> Covering:
        rows = self.tile[-2]
        loop = Loop("h", 0, rows.end - rows.begin)
        return _covering(rows, loop, rows.first)

    @property
    def column_table(self) -> Covering:
        """Its `first` counts from that of the vector's first lane."""
        columns = self.tile[-1]
        loop = Loop("w", 0, round_up(columns.end - columns.begin, self.lanes.count))
        return _covering(columns, loop, self._first_of_vector(loop.index))

    @property
    def vector_start(self) -> Term:
        """Where that lies among the tile's windows."""
        return self._first_of_vector(Variable("w")) - self.tile[-1].first

    @property
    def divisor_loops(self) -> list[Loop]:
        loops = self.shape.output_loops(0, self.shape.axes[0].pooled, self.counts)
        return [
            replace(loop, begin=each.first, end=each.first + each.windows)
            for loop, each in zip(loops, self.tile, strict=True)
        ]

    @property
    def joined(self) -> Term:
        """Whole rows of gradients follow each other in memory, and so are divided as one run."""
        if not self.shape.height:
            return 1
        rows, columns = self.tile[-2:]
        is_whole = equal(columns.windows, self.shape.width.pooled)
        if isinstance(is_whole, bool):
            return rows.windows if is_whole else 1
        return let("joined", choose(is_whole, rows.windows, 1))

    @property
    def run_loops(self) -> list[Loop]:
        *outer, columns = self.tile
        loops = [Loop(f"{each.axis.letter}_window", 0, each.windows) for each in outer]
        if loops:
            loops[-1] = replace(loops[-1], step=self.joined)
        return [*loops, Loop("w_window", 0, columns.windows * self.joined, self.lanes.count)]

    @property
    def gradient_at(self) -> Term:
        pairs = zip(self.run_loops, self.tile, strict=True)
        pixel = sum((each.first + loop.index) * each.axis.pooled_pitch for loop, each in pairs)
        return self.shape.offset("pooled", pixel)

    def portion_at(self, windows: list[Term]) -> Term:
        """Where a window's portion lies in the scratch, given its number along each axis."""
        at: Term = 0
        for window, each in zip(windows, self.tile, strict=True):
            at = at * each.windows + window
        return at

    @property
    def element_loops(self) -> list[Loop]:
        """Over the tile's rows, and their vectors."""
        columns = self.tile[-1]
        vectors = Loop("w", 0, columns.end - columns.begin, self.lanes.count)
        return [self.row_table.loop, vectors] if self.shape.height else [vectors]

    @property
    def window_loops(self) -> list[Loop]:
        """Over the rows of windows that cover the current row."""
        loops = []
        if depth := self.shape.depth:
            slices = self.tile[0]
            count = _covering(slices, Loop("d", 0, 1), 0).count
            loops.append(Loop("d_window", 0, count if depth.pooled == 1 else slices.windows))
        if self.shape.height:
            row = self.row_table.loop.index
            count = Item("row_counts", row) if self.counts_rows else 1
            loops.append(Loop("h_window", 0, count))
        return loops

    @property
    def term_loop(self) -> Loop:
        """Over the windows that cover a column, unless `written_terms` has them all."""
        return Loop("term", 0, self.terms, self.written_terms)

    @property
    def written_terms(self) -> int:
        terms = self.terms
        return terms if isinstance(terms, int) and terms <= _MOST_WRITTEN_TERMS else 1

    @property
    def first_portion(self) -> Term:
        """Where the current vector's portions start, in the current row of windows."""
        windows = [loop.index for loop in self.window_loops]
        if self.shape.height:
            windows[-1] += Item("row_firsts", self.row_table.loop.index)
        vector = self.element_loops[-1].index // self.lanes.count
        return self.portion_at([*windows, Item("starts", vector)])

    @property
    def element_at(self) -> Term:
        inner = [loop.index for loop in self.element_loops]
        turns = zip([0] * (len(self.tile) - len(inner)) + inner, self.tile, strict=True)
        return self.shape.offset("full", sum((t.begin + at) * t.axis.pitch for at, t in turns))

    @property
    def limit(self) -> Term | None:
        """The first element that a vector must not run on into, if one can pass a row's end."""
        shape = self.shape
        if shape.width.size % self.lanes.count == 0:
            return None
        *outer, _ = self.tile
        last_row = sum((each.end - 1) * each.axis.pitch for each in outer)
        is_whole = all_of(*(equal(each.end - each.begin, each.axis.size) for each in self.tile))
        in_image = shape.offset("full", last_row + shape.width.size)
        return let("limit", choose(is_whole, self.task.share().last * shape.plane, in_image))

    def _first_of_vector(self, column: Term) -> Term:
        columns, count = self.tile[-1], self.lanes.count
        return windows_before(columns.axis, columns.begin + column // count * count)


def gather_columns(task: Task, lanes: Lanes) -> GatherColumns:
    shape = task.shape
    schedule = GatherColumns(task, shape, lanes)
    shrinks = all_of(*(at_most(axis.pooled, axis.size) for axis in shape.axes if axis.is_adaptive))
    rows = most_covering(shape.height) if shape.height else 1
    fits = all_of(
        at_most(most_covering(shape.width), _MOST_TERMS),
        at_most(rows * schedule.row_windows, schedule.capacity),
    )
    return schedule.needing(
        Need(shrinks, "an output that is no larger than the input"),
        Need(shape.kind == "window" or task.target.pointer_bits > 32, "a 64-bit CPU"),
        Need(fits, "fewer windows that cover one element"),
    )


def windows_before(axis: AxisShape, at: Term) -> Term:
    """How many windows end before the input `at`."""
    if axis.is_adaptive:
        return least(at * axis.pooled // axis.size, axis.pooled)
    past_kernel = most(at + axis.before + axis.stride, axis.kernel) - axis.kernel
    return least(past_kernel // axis.stride, axis.pooled)


def windows_begun(axis: AxisShape, at: Term) -> Term:
    """How many begin at it or before."""
    if axis.is_adaptive:
        return least(((at + 1) * axis.pooled - 1) // axis.size + 1, axis.pooled)
    return least((at + axis.before) // axis.stride + 1, axis.pooled)


def most_covering(axis: AxisShape) -> Term:
    """The most windows that one input is in. Adaptive ones share at most their ends."""
    most_windows = 2 if axis.is_adaptive else (axis.kernel - 1) // axis.stride + 1
    return least(most_windows, axis.pooled)


def _spacing(axis: AxisShape) -> Term:
    """The fewest inputs from one window's start to the next, as far as a tile goes."""
    return least(axis.size // axis.pooled if axis.is_adaptive else axis.stride, _MOST_ROWS)


def _covering(tile: TileAxis, loop: Loop, origin: Term) -> Covering:
    at = tile.begin + loop.index
    before = windows_before(tile.axis, at)
    return Covering(loop, before - origin, windows_begun(tile.axis, at) - before)


def _bound(term: Term, most_value: int) -> int:
    """For the length of an array."""
    return min(term, most_value) if isinstance(term, int) else most_value
