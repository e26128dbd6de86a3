"""What a depthwise function has beside its shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from opgen.quantization.requantization import Epilogue
from opgen.quantization.rounding import Rounding
from opgen.quantization.weighted_sums import WeightedSums
from opgen.symbolic.terms import Term


@dataclass(frozen=True, eq=False)
class Convolution:
    """Only a layer knows its `channels`, whose weight is [rows, columns, output channels]."""

    multiplier: Term
    epilogue: Epilogue
    channels: WeightedSums | None = None
    is_compact: bool = False


def layer_convolution(
    multiplier: int,
    constants: Mapping[str, NDArray[Any]],
    scalars: Mapping[str, float],
    rounding: Rounding,
) -> Convolution:
    window = constants["weight"].reshape(-1, *constants["weight"].shape[-2:])
    channels = WeightedSums.of({**constants, "weight": window}, scalars, rounding)
    return Convolution(multiplier, channels.requantization.epilogue, channels)
