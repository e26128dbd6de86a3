"""What a float layer with an `activation` computes."""

from functools import partial
from typing import Any

import numpy as np

from opgen.reference.pooling import max_pool
from opgen.reference.windows import Array


def _clamped(rank: int, activation_min: float, activation_max: float, **arguments: Any) -> Array:
    pooled = max_pool(rank, **arguments)
    low, high = np.array([activation_min, activation_max], pooled.dtype)
    with np.errstate(invalid="ignore"):
        return np.where(pooled < low, low, np.where(pooled > high, high, pooled))


max_pool1d, max_pool2d, max_pool3d = (partial(_clamped, rank) for rank in (1, 2, 3))
