"""The functions of convolutions and linear layers."""

import math
from collections.abc import Mapping

from opgen.plan.function import Function


class ConvolutionFunction(Function):
    @property
    def includes(self) -> tuple[str, ...]:
        return ("products",)

    @property
    def scratch_bytes(self) -> int | None:
        return None if self.takes_scalars else 0

    def sample_constants(self) -> Mapping[str, tuple[int, int]]:
        """Random inputs then give outputs across the int8 range."""
        assert self.layer
        taps = math.prod(self.layer.extents.shape("filter")[1:])
        shift = -8 - taps.bit_length() // 2
        return {"bias": (0, 12), "multiplier": (2**30, 30), "shift": (shift & ~1, 1)}
