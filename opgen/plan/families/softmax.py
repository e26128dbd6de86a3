"""The layers of softmax."""

from functools import cached_property

import numpy as np

from opgen.plan.function import Function
from opgen.reference.elementwise import softmax_weights

# A smaller weight adds nothing to its row's sum, and its share rounds to 0.
_LEAST_WEIGHT = 2**11


class SoftmaxFunction(Function):
    @property
    def row_length(self) -> int:
        return self._layer.extents.shape("self")[-1]

    @cached_property
    def weights(self) -> list[int]:
        """By the distance below a row's largest input. The last also serves all further ones."""
        multiplier, shift = (int(self._layer.scalars[name]) for name in ("multiplier", "shift"))
        weights = softmax_weights(np.arange(256), multiplier, shift)
        return list(weights[: np.flatnonzero(weights >= _LEAST_WEIGHT)[-1] + 2].tolist())
