"""What a depthwise layer's weights allow, beside what its requantization does."""

import numpy as np

from opgen.quantization.requantization import Folded
from opgen.quantization.weighted_sums import WeightedSums


def folded(channels: WeightedSums, rounds: bool) -> Folded | None:
    """The weights carry the scale of the sums, and must still fit 16 bits."""
    fold = channels.requantization.folded(channels.largest_sums, rounds)
    return fold if fold and (np.abs(channels.weight) * fold.scale < 2**15).all() else None


def two_products_fit(channels: WeightedSums) -> bool:
    """Whether two products add up in 16 bits. Only -128 * -128, taken twice, does not."""
    return bool(((channels.taps == -128).sum(axis=0) < 2).all())
