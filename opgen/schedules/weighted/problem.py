"""A depthwise layer's geometry as a tile sees it: along a line of outputs, and across lines."""

from dataclasses import asdict, dataclass, replace
from itertools import groupby

from opgen.schedules.rows.stretches import FixedAxis, fixed_axes
from opgen.schedules.shape import Shape

_SINGLE = FixedAxis(size=1, pooled=1, kernel=1, stride=1, before=0, dilation=1)


@dataclass(frozen=True)
class Direction(FixedAxis):
    """From one position to the next are `input_step` and `output_step` elements.

    Of every `run` outputs only the greatest is stored, and takes a position.
    """

    input_step: int
    output_step: int
    run: int = 1

    @property
    def stored(self) -> int:
        return self.pooled // self.run

    def position(self, output: int, tap: int) -> int:
        return output * self.stride + tap * self.dilation - self.before

    def runs(self) -> list[tuple[range, range]]:
        """Neighbouring outputs that have the same taps inside the input, and those taps."""
        runs = []
        inside = [
            (each, range(each.skipped, each.skipped + each.taps) or range(0))
            for each in self.every_stretch()
        ]
        for taps, pairs in groupby(inside, lambda pair: pair[1]):
            alike = [stretch for stretch, _ in pairs]
            runs.append((range(alike[0].first, alike[-1].first + alike[-1].count), taps))
        return runs


@dataclass(frozen=True)
class Problem:
    """A window's `rows` lie across the line, and its `columns` along it."""

    images: int
    channels: int
    multiplier: int
    rows: Direction
    columns: Direction
    has_parts: bool
    # Whether it must write its pixels in the order in which they lie in memory.
    keeps_order: bool = False
    is_transposed: bool = False

    @property
    def is_in_order(self) -> bool:
        return not self.is_transposed or 1 in (self.rows.pooled, self.columns.pooled)

    @property
    def output_channels(self) -> int:
        return self.channels * self.multiplier

    @property
    def taps(self) -> int:
        return self.rows.kernel * self.columns.kernel

    @property
    def input_image(self) -> int:
        return self.rows.size * self.columns.size * self.channels

    @property
    def output_image(self) -> int:
        return self.rows.stored * self.columns.stored * self.output_channels

    def transposed(self) -> "Problem":
        return replace(
            self, rows=self.columns, columns=self.rows, is_transposed=not self.is_transposed
        )


def layer_problem(
    shape: Shape, multiplier: int, has_parts: bool, keeps_order: bool, maxima: tuple[int, ...] = ()
) -> Problem:
    """A 1-d layer is one line."""
    axes, channels = fixed_axes(shape), shape.channels
    assert axes
    assert isinstance(channels, int)
    assert isinstance(shape.images, int)
    height, width = [_SINGLE, *axes][-2:]
    outputs = channels * multiplier
    down, along = maxima or (1, 1)
    # No pool reads the outputs after the last whole run.
    height = replace(height, pooled=height.pooled // down * down)
    width = replace(width, pooled=width.pooled // along * along)
    columns = Direction(**asdict(width), input_step=channels, output_step=outputs, run=along)
    line = columns.stored * outputs
    rows = Direction(**asdict(height), input_step=width.size * channels, output_step=line, run=down)
    return Problem(shape.images, channels, multiplier, rows, columns, has_parts, keeps_order)
