"""The ways in which a core multiplies inputs by weights, and what each costs."""

from dataclasses import dataclass, replace
from typing import Literal

from opgen.schema.targets import Products

# words:  one product at a time, in a general register.
# pairs:  two taps of one channel at a time, packed in a general register.
# lanes:  a vector of channels, each with its own input.
# spread: a vector of the output channels that share one input.
Packing = Literal["words", "pairs", "lanes", "spread"]

LANES = 8
# How many times its sum the total of a compact tile is.
COMPACT_SCALE = 256
_VECTOR_REGISTERS = 8
_HIGH_REGISTERS = 5
# A load that widens bytes has a signed offset of seven bits. Half a vector takes a second load.
VECTOR_REACH = range(-127, 124)
# The input, the output, the constants and their end.
_POINTERS = 4


@dataclass(frozen=True)
class Arithmetic:
    """`registers` hold sums, inputs and weights. `reach` has the offsets that a load can add.

    The costs are estimates in instructions, which only rank one tiling against another.
    """

    kind: Packing
    registers: int
    reach: range
    load_cost: int
    product_cost: float
    finish_cost: int
    # Whether two products may be added in 16 bits, before they are widened.
    adds_two: bool = False
    # Thumb-1 has only a product's low word, which overwrites a factor. Each product therefore
    # loads its weight anew, as a whole word, and `registers` hold only the sums and one input.
    is_narrow: bool = False
    # Whether to keep the constants and the code short. A word then has the weights of two slots,
    # as bytes that move to the top of a pair's halves, and a channel has one bias where it can.
    is_compact: bool = False

    @property
    def is_vector(self) -> bool:
        return self.kind in ("lanes", "spread")

    @property
    def rounds(self) -> bool:
        """Whether the core can round a product as it takes the high word."""
        return self.kind == "pairs"

    @property
    def lanes(self) -> int:
        """The channels in one sum."""
        return LANES if self.is_vector else 1

    @property
    def max_cost(self) -> int:
        """Of keeping the greater of two sums."""
        return 2 if self.is_vector else 3

    @property
    def sum_registers(self) -> int:
        return 2 if self.is_vector else 1


def compact_arithmetic(core: Products) -> Arithmetic:
    (pairs,) = arithmetics(core, 1, two_fit=False)
    return replace(pairs, finish_cost=3, is_compact=True)


def arithmetics(core: Products, multiplier: int, two_fit: bool) -> list[Arithmetic]:
    """Those that the core has for this depth multiplier."""
    registers, reach = core.registers - _POINTERS, range(core.byte_reach + 1)
    if core.instructions == "plain":
        if not core.high_word:
            return [Arithmetic("words", _HIGH_REGISTERS + 1, reach, 2, 3, 20, is_narrow=True)]
        return [Arithmetic("words", registers, reach, 1, 1 if core.accumulates else 2, 6)]
    pairs = Arithmetic("pairs", registers, reach, 1, 1, 4)
    if core.instructions == "dsp":
        return [pairs]
    if multiplier == 1:
        return [Arithmetic("lanes", _VECTOR_REGISTERS, VECTOR_REACH, 1, 3, 11, two_fit), pairs]
    return [Arithmetic("spread", _VECTOR_REGISTERS, reach, 1, 2, 11), pairs]
