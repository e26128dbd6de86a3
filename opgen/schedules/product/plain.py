"""The tile in plain C, which serves any target and any constants."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.requantization import Epilogue, Integers
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.product.problem import Problem
from opgen.schedules.product.tile import Tile
from opgen.schema.targets import Products


@dataclass(frozen=True, kw_only=True)
class PlainTile(Tile):
    name = "plain"
    template = "primitives/common/tile.j2"

    @classmethod
    def suits(cls, core: Products | None) -> bool:
        return True

    @classmethod
    def fit(
        cls,
        problem: Problem,
        core: Products | None,
        epilogue: Epilogue,
        layers: Sequence[WeightedSums],
    ) -> Self:
        # A large CPU's compiler puts the steps of one pixel in vectors.
        pixels, channels = (2, 2) if core else (1, 4)
        return cls(problem=problem, epilogue=epilogue, pixels=pixels, channels=channels)

    def arrays(self, weight: Integers, sums: WeightedSums) -> dict[str, NDArray[Any]]:
        # This may wrap round, and the products then bring the sum back.
        bias = sums.bias - sums.input_zero_point * weight.sum(axis=-1).ravel()
        return {
            "weight": weight.astype(np.int8),
            "bias": bias.astype(np.int32),
            "multiplier": sums.requantization.multiplier.astype(np.int32),
            "shift": sums.requantization.shift.astype(np.int8),
        }
