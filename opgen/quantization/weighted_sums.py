"""The constants of an operator that weighs its inputs, and the values that they may have."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from opgen.base.errors import ArgumentError
from opgen.quantization.requantization import BEYOND_SUMS, Integers, Requantization, check_scales
from opgen.quantization.rounding import Rounding


def sum_bounds(
    input_zero_point: int, weight: NDArray[Any], bias: NDArray[Any] | None
) -> tuple[Integers, Integers]:
    """Each output channel's least and greatest sum, over all int8 inputs.

    The weight's last axis is the output channels. A tap can always add 0, so they also bound
    every sum on the way, and every clipped window.
    """
    taps = weight.reshape(-1, weight.shape[-1])
    above, below = (side(taps, 0).sum(axis=0, dtype=np.int64) for side in (np.maximum, np.minimum))
    low, high, start = -128 - input_zero_point, 127 - input_zero_point, 0 if bias is None else bias
    return start + above * low + below * high, start + above * high + below * low


def check_convolution(
    input_zero_point: int,
    weight: NDArray[Any],
    bias: NDArray[Any] | None,
    multiplier: NDArray[Any],
    shift: NDArray[Any],
    limit: int = 2**31,
) -> None:
    """The arrays already have the right types and shapes. Sums must lie within `limit`."""
    check_scales(multiplier, shift)
    least, greatest = sum_bounds(input_zero_point, weight, bias)
    for channel in np.flatnonzero((least < -limit) | (greatest >= limit)):
        raise ArgumentError(
            f"the sum of output channel {channel} could overflow 32 bits: with its bias and "
            f"weight it runs from {least[channel]:,} to {greatest[channel]:,}",
            "bias",
        )


def check_compiled_in(constants: Mapping[str, NDArray[Any]], scalars: Mapping[str, float]) -> None:
    """A layer that holds its constants also takes those that it can tame."""
    weight, bias, multiplier, shift = (constants[name] for name in _ARRAYS)
    zero_point = int(scalars["input_zero_point"])
    try:
        check_convolution(zero_point, weight, bias, multiplier, shift)
    except ArgumentError:
        check_convolution(zero_point, weight, bias, multiplier, shift, BEYOND_SUMS)
        for rounding in get_args(Rounding):
            if WeightedSums.of(constants, scalars, rounding).overflows.any():
                raise


_ARRAYS = ("weight", "bias", "multiplier", "shift")
_SCALARS = ("input_zero_point", "output_zero_point", "activation_min", "activation_max")


@dataclass(frozen=True, eq=False)
class WeightedSums:
    """A layer's constants. The last axis of `weight` is the output channels."""

    weight: Integers
    bias: Integers
    input_zero_point: int
    requantization: Requantization

    @classmethod
    def of(
        cls, constants: Mapping[str, NDArray[Any]], scalars: Mapping[str, float], rounding: Rounding
    ) -> Self:
        """Training leaves channels whose output hardly changes, with huge biases and shifts.

        Each gets tame constants with the same outputs, so that it keeps no shortcut from the rest.
        """
        weight, bias, multiplier, shift = (constants[name].astype(np.int64) for name in _ARRAYS)
        zero_in, zero_out, low, high = (int(scalars[name]) for name in _SCALARS)
        scales = Requantization(multiplier, shift, zero_out, low, high, rounding)
        return cls(weight, bias, zero_in, scales)._without_dead_channels()._without_huge_biases()

    @property
    def bounds(self) -> tuple[Integers, Integers]:
        return sum_bounds(self.input_zero_point, self.weight, self.bias)

    @property
    def overflows(self) -> NDArray[np.bool]:
        least, greatest = self.bounds
        return (least < -(2**31)) | (greatest >= 2**31)

    @property
    def taps(self) -> Integers:
        """The weights, as [those of one output, output channels]."""
        return self.weight.reshape(-1, self.weight.shape[-1])

    @property
    def largest_sums(self) -> Integers:
        """At any step, with the input's zero point folded into the bias."""
        return np.asarray(np.abs(self.bias) + 256 * np.abs(self.taps).sum(axis=0))

    @property
    def arrays(self) -> dict[str, list[int]]:
        """Flat, by their arguments' names."""
        scales = self.requantization
        arrays = self.weight, self.bias, scales.multiplier, scales.shift
        return {name: array.ravel().tolist() for name, array in zip(_ARRAYS, arrays, strict=True)}

    def with_fixed_outputs(self, where: NDArray[np.bool], outputs: Integers) -> Self:
        scales = self.requantization
        return replace(
            self,
            weight=np.where(where, 0, self.weight),
            bias=np.where(where, 4 * (outputs - scales.zero_point), self.bias),
            requantization=scales.rescaled(where, 2**30, -1),
        )

    def _without_dead_channels(self) -> Self:
        least, greatest = (self.requantization.outputs(bound) for bound in self.bounds)
        return self.with_fixed_outputs(least == greatest, least)

    def _without_huge_biases(self) -> Self:
        """A channel with one step needs only that step in its place, which a larger scale allows.

        So it takes the largest scale whose other steps are out of its sums' reach.
        """
        scales, (least, greatest) = self.requantization, self.bounds
        lower, upper = scales.outputs(least), scales.outputs(greatest)
        huge = (np.abs(self.bias) >= 2**24) & (upper == lower + 1)
        if not huge.any():
            return self
        # With these, the steps are 2^bits apart.
        bits = np.frexp(greatest - least + 2)[1]
        larger = scales.rescaled(huge & (bits <= 32), 2**30, 1 - bits)
        step = np.arange(len(huge)), np.minimum(lower, scales.high - 1) - scales.low
        bias = self.bias + larger.steps[step] - scales.steps[step]
        better = huge & (np.abs(bias) < np.abs(self.bias))
        return replace(
            self,
            bias=np.where(better, bias, self.bias),
            requantization=scales.rescaled(better, larger.multiplier, larger.shift),
        )
