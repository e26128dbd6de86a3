"""How int32 sums become int8 outputs, and which shortcuts a layer's constants prove exact.

It works from where each output begins, and so shares no arithmetic with the reference.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.quantization.rounding import Rounding

Integers = NDArray[np.int64]

MULTIPLIERS = range(2**31)
SHIFTS = range(-31, 31)
# Below this, a multiplier can bring a sum that has saturated back into the range of an output.
TINY_MULTIPLIER = 1024
# Requantizing is defined for the sums that lie nearer to zero than this.
BEYOND_SUMS = 2**32 - 2


def check_scales(multiplier: NDArray[Any], shift: NDArray[Any]) -> None:
    for name, array, allowed, status in (
        ("multiplier", multiplier, MULTIPLIERS, Status.BAD_MULTIPLIER),
        ("shift", shift, SHIFTS, Status.BAD_SHIFT),
    ):
        for channel in np.flatnonzero((array < allowed[0]) | (array > allowed[-1])):
            raise ArgumentError(
                f"{name}[{channel}] must be from {allowed[0]} to {allowed[-1]}, "
                f"not {array[channel]}",
                name,
                status,
            )


@dataclass(frozen=True)
class Epilogue:
    """The steps from a sum to an output. Those that no channel needs are left out."""

    rounding: Rounding
    # Whether an output can be below its zero point. After a ReLU it cannot.
    negatives: bool = True
    # Whether a channel's shift is 0 or more.
    scales_up: bool = True
    narrow_range: bool = True

    @property
    def rounds_away(self) -> bool:
        """Whether it shows that the second rounding takes a negative half away from zero."""
        return self.rounding == "double" and self.negatives

    @property
    def scaler(self) -> str:
        """Ends the name of the primitive that scales a sum."""
        if not self.rounds_away:
            return "scaled"
        return "scaled_any" if self.scales_up else "scaled_signed"

    def widest(self) -> "Epilogue":
        return Epilogue(self.rounding)

    def __or__(self, other: "Epilogue") -> "Epilogue":
        """The epilogue that serves the layers of both."""
        return Epilogue(
            self.rounding,
            self.negatives or other.negatives,
            self.scales_up or other.scales_up,
            self.narrow_range or other.narrow_range,
        )


@dataclass(frozen=True, eq=False)
class Folded:
    """For a core that takes a product's high word: (high(sum * multiplier) + offset) >> shift.

    The sum is `scale` times the true one. That moves the bits that matter into the high word.
    `offset` has the output's zero point, and the halves that round.
    """

    scale: Integers
    offset: Integers
    shift: Integers


@dataclass(frozen=True, eq=False)
class Requantization:
    """clamp(sum * multiplier * 2^(shift - 31) + zero_point), with a scale for each channel."""

    multiplier: Integers
    shift: Integers
    zero_point: int
    low: int
    high: int
    rounding: Rounding

    @property
    def epilogue(self) -> Epilogue:
        return Epilogue(
            self.rounding,
            negatives=self.low < self.zero_point,
            scales_up=bool((self.shift >= 0).any()),
            narrow_range=(self.low, self.high) != (-128, 127),
        )

    @property
    def right(self) -> Integers:
        """The shift after the multiplier. A single rounding is always in this one."""
        return np.maximum(-self.shift, int(self.rounding == "single"))

    @property
    def left(self) -> Integers:
        """The shift before the multiplier."""
        return self.shift + self.right

    @cached_property
    def steps(self) -> Integers:
        """[channels, each output above `low`]: the least sum that gives at least that output.

        Outputs never fall as sums grow, so whatever has the same steps gives the same outputs.
        """
        return self.least_sums(np.arange(self.low + 1, self.high + 1))

    def least_sums(self, outputs: Integers) -> Integers:
        """Those of the `steps` that lead to `outputs`, whose first axis is the channels."""
        above = outputs - self.zero_point
        right, left = self.right[:, None], self.left[:, None]
        # The least product that the right shift rounds to it, in units of 2^(31 - left).
        product = (above << right) - (1 << right >> 1)
        half = np.zeros_like(left)
        if self.rounding == "double":
            product, half = product + ((above <= 0) & (right > 0)), 1 << 30 >> left
        product = (product.clip(-BEYOND_SUMS, BEYOND_SUMS) << 31 - left) - half
        multiplier = self.multiplier[:, None]
        least = -(-product // np.maximum(multiplier, 1))
        least = np.where(multiplier > 0, least, np.where(above > 0, BEYOND_SUMS, -BEYOND_SUMS))
        return least.clip(-BEYOND_SUMS, BEYOND_SUMS)

    def outputs(self, sums: Integers) -> Integers:
        """Of a sum for each channel."""
        return np.asarray(self.low + (self.steps <= sums[:, None]).sum(axis=1))

    def rescaled(self, where: NDArray[np.bool], multiplier: Any, shift: Any) -> Self:
        return replace(
            self,
            multiplier=np.where(where, multiplier, self.multiplier),
            shift=np.where(where, shift, self.shift),
        )

    @property
    def may_saturate_sums(self) -> bool:
        """Whether no output changes if the sums saturate as they are scaled up."""
        is_tiny = (self.multiplier > 0) & (self.multiplier < TINY_MULTIPLIER)
        return not (is_tiny & (self.shift >= 0)).any()

    def fits_lanes(self, largest_sums: Integers) -> bool:
        """Whether every sum fits 32 bits, also when it is scaled up."""
        return bool((largest_sums < 2**31 >> self.left).all())

    def folded(self, largest_sums: Integers, rounds: bool) -> Folded | None:
        """None if a scaled sum would pass 31 bits, or a later step 32.

        Unless the core `rounds` the high word, that keeps a bit below the first rounding.
        """
        spare = int(self.rounding == "double" and not rounds)
        right, scale = self.right, 2 << (self.left + spare)
        offset = spare + (((1 << right >> 1) + (self.zero_point << right)) << spare)
        if (scale > 2**15).any():
            return None
        largest = largest_sums * scale
        if (largest >= 2**30 - 2**15).any() or (largest // 2 + np.abs(offset) + 3 >= 2**31).any():
            return None
        return Folded(scale, offset, right + spare)
