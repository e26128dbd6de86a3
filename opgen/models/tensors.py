"""A model's tensors, in terms that are the same for every format."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opgen.base.errors import InputError
from opgen.schema.catalog import builtin_catalog
from opgen.schema.types import Layout

# None is a size that is known only at run time.
Sizes = tuple[int | None, ...]
Array = NDArray[Any]


@dataclass(frozen=True)
class Quantization:
    """One scale and zero point, or one for each position on `axis` of the tensor as stored."""

    scales: tuple[float, ...] = ()
    zero_points: tuple[int, ...] = ()
    axis: int = 0

    @property
    def is_per_tensor(self) -> bool:
        return len(self.scales) == len(self.zero_points) == 1 and 0 < self.scales[0] < math.inf


@dataclass(frozen=True)
class ModelTensor:
    """`sizes` are those that a runtime gives it; None if not even their number is known.

    `recorded` is what the file says of them, which an edit to the model may have left stale.
    `constant()` reads its values, with the axes as stored, or gives None if they are computed.
    """

    dtype: str | None = None
    sizes: Sizes | None = None
    recorded: Sizes | None = None
    quantization: Quantization = Quantization()
    constant: Callable[[], Array | None] = lambda: None

    def reshaped(self, change: Callable[[Sizes], Sequence[int | None]]) -> Self:
        sizes, recorded = (s if s is None else (*change(s),) for s in (self.sizes, self.recorded))
        return replace(self, sizes=sizes, recorded=recorded)

    def logical(self, layout: Layout) -> Self:
        """From the order of `layout` in memory to N, C, spatial order."""
        if layout is Layout.CHANNELS_FIRST:
            return self
        return self.reshaped(lambda s: (s[0], s[-1], *s[1:-1]) if len(s) > 2 else s)

    def encoding(self, name: str) -> tuple[float, int]:
        """Its scale and zero point. A refusal calls the tensor `name`."""
        if not self.quantization.is_per_tensor:
            raise InputError(f"its {name} needs one positive scale and one zero point")
        return self.quantization.scales[0], self.quantization.zero_points[0]

    def values(self, name: str) -> Array:
        """Those of a tensor that must be constant. A refusal calls it `name`."""
        if (values := self.constant()) is None:
            raise InputError(f"its {name} must be constant, and not computed as the model runs")
        return values

    def with_axes(self, count: int) -> Self:
        """With `count` axes of unknown size, if the model does not say how many it has."""
        return self if self.sizes else replace(self, sizes=(None,) * count)


def array_from(content: bytes, dtype: str, sizes: Sequence[int]) -> Array:
    """A constant from its little-endian bytes, which padding may follow."""
    facts, count = builtin_catalog().dtypes.get(dtype), math.prod(sizes)
    if facts is None:
        raise InputError(f"opgen cannot read its constant of {dtype}")
    if min(sizes, default=0) < 0 or len(content) < count * facts.bytes:
        raise InputError(f"its {dtype} constant of shape {list(sizes)} has {len(content)} bytes")
    return np.frombuffer(content, facts.numpy, count).reshape(sizes)
