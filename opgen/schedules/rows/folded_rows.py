"""A walk for lanes packed in words, which folds a few words of a row into one word of results."""

from dataclasses import dataclass
from functools import cached_property

from opgen.schedules.rows.narrow_walk import WholeRowWalk
from opgen.schedules.rows.runs import Run
from opgen.schedules.rows.stretches import FixedAxis
from opgen.schedules.rows.turns import Step, Turns, in_turns
from opgen.schedules.rows.whole_row import WholeRowRun
from opgen.schedules.schedule import Need

# The taps that a turn of a row's loop should load, to spread the cost of the turn.
_LOADS_A_TURN = 16
# gcc counts two turns with a flag, which costs more than counting three.
_FEWEST_TURNS = 3
# A window of more words than this gains nothing from sharing a fold with its neighbours.
_MOST_WORDS_A_WINDOW = 4
# The taps that a fold of stride 2 can take, from the first pixel of a window's own pair.
_TAPS_OF_PAIRS = range(-2, 4)


@dataclass(frozen=True)
class Fold:
    """Of words laid end to end, the window of result `n` is `taps` from pixel `n * stride`."""

    pixels: int
    channels: int
    stride: int
    taps: range

    @property
    def words(self) -> int:
        return ((self.pixels - 1) * self.stride + self.taps[-1]) // self.pixels + 1

    @property
    def kept(self) -> int:
        """How many of its last words are the next fold's first."""
        return self.words - self.stride


@dataclass(frozen=True)
class Word:
    """The columns at `loads`, combined. For a word that passes an end of the row, they then `move`
    up or down by some lanes, and the identity takes their place. With no loads it is all that."""

    loads: tuple[int, ...]
    move: int = 0


@dataclass(frozen=True)
class FoldStep(Step):
    """`words` are those that the step before has not kept."""

    words: list[Word]


@dataclass(frozen=True)
class FoldedRun(WholeRowRun):
    pixels: int
    channels: int
    is_hot: bool

    template = "folded_rows"

    @cached_property
    def fold(self) -> Fold:
        width, pixels = self.width, self.pixels
        if _has_pairs(width):
            first = -width.before % pixels
            return Fold(pixels, self.channels, 2, range(first, first + width.kernel))
        stride = 3 if _has_triples(width, pixels) else pixels
        return Fold(pixels, self.channels, stride, range(stride))

    @property
    def first_words(self) -> list[Word]:
        """What the first step finds kept."""
        return self._words(0)[: self.fold.kept]

    @cached_property
    def turns(self) -> list[Turns[FoldStep]]:
        width, pixels = self.width, self.pixels
        steps = -(-width.pooled // pixels)
        # An edge of the row may change those before the first plain step, and after the last.
        first = next((n for n in range(steps) if self._is_plain(n)), 0)
        end = next((n + 1 for n in reversed(range(first, steps)) if self._is_plain(n)), 0)
        like = range(first, end)
        loads = self._loads(self._step(first).words)
        most = max(_LOADS_A_TURN // max(loads, 1), 1) if self.is_hot else 1
        # Of the larger sizes, that which leaves the fewest steps to be written out again.
        size = min(range(most, most * 2 // 3, -1), key=lambda size: len(like) % size)
        if self.is_hot and len(like) // size < _FEWEST_TURNS:
            like = range(0)
        step = size * pixels * width.stride * self.channels
        return in_turns(self._step, steps, like, size, step, width.stride)

    @property
    def words(self) -> list[Word]:
        steps = (step for turns in self.turns for step in turns.steps)
        return self.first_words + [word for step in steps for word in step.words]

    @property
    def weight(self) -> int:
        return self._loads(self.words) + len(self.words)

    def _loads(self, words: list[Word]) -> int:
        return sum(len(word.loads) for word in words) * self.column.written

    def _is_plain(self, number: int) -> bool:
        whole, first = self.width.whole, number * self.pixels
        words = self._words(number)[self.fold.kept :]
        uncut = first in whole and first + self.pixels - 1 in whole
        is_alike = uncut or (self._lie_end_to_end and first + self.pixels <= self.width.pooled)
        return is_alike and all(word.loads and not word.move for word in words)

    @property
    def _lie_end_to_end(self) -> bool:
        """Whether a fold's words are those of the row. Otherwise each stands for one window."""
        return _has_pairs(self.width) or _has_triples(self.width, self.pixels)

    def _step(self, number: int) -> FoldStep:
        first, words = number * self.pixels, self._words(number)[self.fold.kept :]
        left = self.width.pooled - first
        room = left * self.channels if left < self.pixels else None
        out = first * self.channels
        return FoldStep(out * self.width.stride, out, words, room=room)

    def _words(self, number: int) -> list[Word]:
        width, pixels = self.width, self.pixels
        origin = number * pixels * width.stride
        first = origin - width.before
        if self._lie_end_to_end:
            first -= self.fold.taps.start
            starts = range(first, first + self.fold.words * pixels, pixels)
            spans = [range(start, start + pixels) for start in starts]
        else:
            starts = range(first, first + pixels * width.stride, width.stride)
            spans = [range(start, start + width.kernel) for start in starts]
        last_window = (width.pooled - 1) * width.stride - width.before
        last_start = last_window + (width.kernel - 1 if self._lie_end_to_end else 0)
        return [
            self._word(span, origin) if span.start <= last_start else Word(()) for span in spans
        ]

    def _word(self, span: range, origin: int) -> Word:
        """It has all the pixels of `span` that lie in the row, and no others."""
        begin, end = max(span.start, 0), min(span.stop, self.width.size)
        last = end - self.pixels
        if begin >= end:
            return Word(())
        starts, move = [*range(begin, last, self.pixels), last], 0
        if last < begin:
            starts, move = ([0], -last) if begin == 0 else ([last], last - begin)
        loads = tuple((start - origin) * self.channels for start in starts)
        return Word(loads, move * self.channels)


@dataclass(frozen=True, kw_only=True)
class FoldedRows(WholeRowWalk):
    nest = "folded_rows"
    summary = "sorts the taps in a few words of a row into lanes, for a whole word of results"

    @property
    def folded_runs(self) -> list[FoldedRun]:
        return [run for run in self.runs if isinstance(run, FoldedRun)]

    @property
    def moves(self) -> list[int]:
        return sorted({word.move for run in self.folded_runs for word in run.words} - {0})

    def row_needs(self, width: FixedAxis) -> list[Need]:
        pixels, rest = divmod(self.lanes.count, self.channels)
        words = -(-width.kernel // pixels)
        # Windows that overlap load their columns again, which costs more the higher those are.
        is_thrifty = words * pixels <= 2 * width.stride or len(self.shape.axes) == 1
        in_words = pixels <= width.kernel and width.stride > 2 and words <= _MOST_WORDS_A_WINDOW
        folds = _has_pairs(width) or _has_triples(width, pixels) or (in_words and is_thrifty)
        return [
            Need(pixels > 1 and not rest, "pixels that divide a word"),
            Need(width.pooled >= pixels and width.size >= pixels, "a word of results in a row"),
            Need(folds, "small windows, with a stride of 2 or more"),
        ]

    def row_run(self, name: str, column: Run, width: FixedAxis, is_hot: bool) -> FoldedRun:
        pixels = self.lanes.count // self.channels
        return FoldedRun(name, column, width, pixels, self.channels, is_hot)


def _has_pairs(width: FixedAxis) -> bool:
    first, last = -width.before, width.kernel - 1 - width.before
    return width.stride == 2 and first < last and {first, last} <= set(_TAPS_OF_PAIRS)


def _has_triples(width: FixedAxis, pixels: int) -> bool:
    return width.kernel == width.stride == 3 and pixels == 4
