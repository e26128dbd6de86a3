"""What an instruction set adds to the matrix product: a class here, and one template.

The template has these macros. `rank` is a `Rank`, and says how many pixels its tiles have.

    helpers(code)              Whatever the two below call.
    multiply(code, rank)       The body of a function of `patches`, `layer`, `output`, `tiles` and,
                               with several groups, `group`. It does all channels of those tiles,
                               one tile after another, as the output may trail the input.
    put(code, rank, units)     Only if the tile `packs`. It moves the pointer `to` over what it
                               makes of `units`: one `Unit` of inputs in `from` for each pixel.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.problem import Problem
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.targets import Products
from opgen.symbolic.terms import Term, quotient, round_up

_BLOCK_BYTES = 2048


class Sizes(NamedTuple):
    """So many `tiles` of `pixels` by `channels` in one layer. The main ones do most of its work."""

    pixels: int
    channels: int
    tiles: int
    depth: int
    is_main: bool


@dataclass(frozen=True, kw_only=True)
class Tile(ABC):
    """The outputs of `pixels` by `channels`, whose sums stay in registers.

    It holds no constants, so layers can share its code. Its shape, `unit` and `block` give a layer
    its scratch, and so must not depend on which `layers` it was fitted to.
    """

    name: ClassVar[str]
    template: ClassVar[str]
    # The products of one multiplication.
    lanes: ClassVar[int] = 1
    # Why `fit` may find none. It follows "it needs". Without it, `opgen explain` says nothing.
    need: ClassVar[str] = ""
    # The bytes that `put` makes of each input. With 0 the tile reads plain int8 patches, which
    # are `code.step` bytes apart and have no alignment: in the input itself, or copied to scratch.
    packs: ClassVar[float] = 0
    # The C type of what `put` writes. Scratch is aligned to 16 bytes.
    packed_type: ClassVar[str] = "int8_t"
    # A call of `multiply` should do so many multiply-adds, if their inputs fit _BLOCK_BYTES.
    worth_a_call: ClassVar[int] = 16384

    problem: Problem
    epilogue: Epilogue
    pixels: int
    channels: int
    # The inputs of a patch that one step takes. Weights of 0 fill up the last step.
    unit: int = 1

    @classmethod
    @abstractmethod
    def suits(cls, core: Products | None) -> bool:
        """Whether the core has its instructions."""

    @classmethod
    @abstractmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> "Tile | None":
        """The fastest that the constants of all these layers prove exact, if there is one."""

    @abstractmethod
    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        """A layer's constants, each with the type that it has as a member of the C's `layer`.

        `weight` is [groups, their output channels, `depth`], in the order of the inputs. The
        inputs are not less their zero point, and padding is filled with it.
        """

    def work(self, sizes: Sizes, costs: Costs) -> Work:
        """An estimate. This one is for plain loops, whose turns compare and branch."""
        sums = sizes.pixels * sizes.channels
        step = straight(sums * costs.product + sizes.pixels + sizes.channels + 2)
        finish = straight(sums * costs.requantize + costs.call)
        return (step.times(sizes.depth) + finish).times(sizes.tiles)

    @property
    def depth(self) -> Term:
        return round_up(self.problem.depth, self.unit)

    def scratch_for(self, pixels: int, depth: int) -> int:
        """The bytes of one tile's inputs."""
        return int(pixels * depth * (self.packs or 1))

    @property
    def block(self) -> int:
        """How many tiles' inputs are gathered for one call of `multiply`."""
        depth, outputs = self.depth, self.problem.outputs
        if self.problem.saves_scratch or not (isinstance(depth, int) and isinstance(outputs, int)):
            return 1
        enough = self.worth_a_call // (self.pixels * depth * outputs)
        return max(min(enough, _BLOCK_BYTES // self.scratch_for(self.pixels, depth)), 1)

    @property
    def widths(self) -> list[tuple[int, Term]]:
        """The channels of each kind of tile, and how many such tiles a group has."""
        return split(self.problem.outputs, self.channels)

    def channel_tiles(self, groups: int, outputs: int) -> list[Integers]:
        """The channels of each tile in turn."""
        rows = np.arange(groups * outputs).reshape(groups, -1)
        cuts = range(self.channels, outputs, self.channels)
        return [tile for row in rows for tile in np.split(row, cuts)]


def split(total: Term, size: int) -> list[tuple[int, Term]]:
    """Pixels or channels as pieces: their size and their count, and then those of the rest."""
    if isinstance(total, int):
        return [each for each in ((size, total // size), (total % size, 1)) if all(each)]
    whole = quotient(total, size)
    return [(size, whole), (1, total - whole * size)] if size > 1 else [(1, total)]


def turns(steps: int, most: int) -> tuple[int, int, int]:
    """The steps before a loop, those in each turn, and its turns. At most `most` are written."""
    if steps <= most:
        return steps, 0, 0
    turn = max(n for n in range(1, most + 1) if n + steps % n <= most)
    return steps % turn, turn, steps // turn


def in_words(values: Integers) -> Integers:
    """As bytes, four to a word."""
    return np.pad(values, (0, -len(values) % 4)).astype(np.uint8).view("<u4").astype(np.int64)
