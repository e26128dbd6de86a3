"""With DSP instructions: a word of the plane is two neighbouring inputs of one channel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from opgen.schedules.weighted.planes.code import PlaneCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs

# For sums, inputs and weights. Three pointers and a count have the others.
_REGISTERS = 10
# The taps in a word's halves. None is a half that no product reads.
Pair = tuple[int, int | None]


class Product(NamedTuple):
    """`halves` says which of the input word and of the weight word, or is None for both."""

    output: int
    input: int
    weight: int
    halves: tuple[int, int] | None


class Step(NamedTuple):
    """The words that it loads are neighbours, so that two take one instruction."""

    loads: list[tuple[str, list[int]]]
    product: Product


@dataclass(frozen=True)
class Row:
    """The products of one row of a tile's windows."""

    kernel: int
    stride: int
    dilation: int
    width: int

    def _taps(self, width: int) -> Iterator[tuple[int, int, int | None, int | None]]:
        """An output, an input word, and the tap that each half of this is for that output."""
        for word in range(((width - 1) * self.stride + (self.kernel - 1) * self.dilation) // 2 + 1):
            for output in reversed(range(width)):
                places = (
                    divmod(2 * word + half - output * self.stride, self.dilation) for half in (0, 1)
                )
                low, high = (
                    tap if tap in range(self.kernel) and not off else None for tap, off in places
                )
                if (low, high) != (None, None):
                    yield output, word, low, high

    @cached_property
    def pairs(self) -> list[Pair]:
        """The words of weights."""
        taps = [each[2:] for each in self._taps(self.width)]
        both = {(low, high) for low, high in taps if low is not None and high is not None}
        rest = sorted(set(range(self.kernel)).difference(*both))
        return sorted([*both, *zip(rest[::2], [*rest[1::2], None], strict=False)])

    def steps(self, width: int) -> list[Step]:
        """Of a tile that may be narrower."""
        products = []
        for output, word, low, high in self._taps(width):
            if low is not None and high is not None:
                products.append(Product(output, word, self.pairs.index((low, high)), None))
                continue
            tap = high if low is None else low
            weight = next(n for n, pair in enumerate(self.pairs) if tap in pair)
            halves = int(low is None), self.pairs[weight].index(tap)
            products.append(Product(output, word, weight, halves))
        unloaded = {"x": {p.input for p in products}, "w": {p.weight for p in products}}
        steps = []
        for product in products:
            wanted = ("x", product.input), ("w", product.weight)
            loads = [
                (name, sorted(unloaded[name] & {word, word + 1}))
                for name, word in wanted
                if word in unloaded[name]
            ]
            for name, words in loads:
                unloaded[name] -= set(words)
            steps.append(Step(loads, product))
        return steps


@cache
def _measured(row: Row, width: int) -> tuple[int, int]:
    """Its instructions, and the most registers that it needs."""
    steps, live, most = row.steps(width), set[tuple[str, int]](), 0
    last = {
        word: number
        for number, (_, product) in enumerate(steps)
        for word in (("x", product.input), ("w", product.weight))
    }
    for number, (loads, _) in enumerate(steps):
        live |= {(name, word) for name, words in loads for word in words}
        most = max(most, len(live))
        live = {word for word in live if last[word] > number}
    return sum(len(step.loads) + 1 for step in steps), width + most


@dataclass(frozen=True)
class PairPlanes(PlaneCode):
    template = "primitives/dsp/plane_tile.j2"
    lanes = 1
    element_bytes = 2
    size = 3.93, 150
    most_bytes = 808

    @cached_property
    def row(self) -> Row:
        axis = self.columns.axis
        return Row(axis.kernel, axis.stride, axis.dilation, self.width)

    @property
    def pitch(self) -> int:
        return self.columns.region + self.columns.region % 2

    @property
    def buffer_bytes(self) -> int:
        return (
            24
            + 4 * self.width
            + 4 * self.rows.axis.kernel * len(self.row.pairs)
            + 2 * self.plane_size
        )

    @property
    def loops_over_rows(self) -> bool:
        rows = self.rows.axis.kernel
        return rows > 1 and rows * _measured(self.row, self.width)[0] > self.most_written / 2

    @property
    def fits(self) -> bool:
        starts_words = self.width == self.columns.block or self.width * self.row.stride % 2 == 0
        instructions, registers = _measured(self.row, self.width)
        has_registers = registers + self.loops_over_rows <= _REGISTERS
        return self.is_staged and starts_words and has_registers and instructions <= 130

    def _prepare(self, costs: Costs) -> Work:
        row = straight(2 * self.row.kernel + 2 * len(self.row.pairs))
        rows = self.rows.axis.kernel
        return row.looped(rows, costs, 1 if self.loops_over_rows else rows) + straight(24)

    def _tile(self, width: int, costs: Costs) -> Work:
        row, rows = straight(_measured(self.row, width)[0]), self.rows.axis.kernel
        if self.loops_over_rows:
            return (row + straight(4)).times(rows) + straight(7 * width + 13)
        return row.looped(rows, costs, rows) + straight(6 * width + 10)
