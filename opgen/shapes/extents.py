"""The shapes of one call's tensors, whatever its operator's family."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Sizes = tuple[int, ...]


class Extents(ABC):
    """Equal for calls whose tensors have the same shapes, and are related in the same way."""

    @abstractmethod
    def shape(self, plane: str) -> Sizes:
        """Of the tensors whose `plane` has this name."""

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The Python arguments that give these extents. An operator takes some of them."""

    @property
    @abstractmethod
    def is_empty(self) -> bool:
        """Whether a call has nothing to compute."""

    @property
    @abstractmethod
    def reads(self) -> int:
        """About how many elements a call touches."""

    @property
    @abstractmethod
    def largest_size(self) -> int:
        """Of any axis."""

    @property
    def rank(self) -> int:
        """How many spatial axes follow the channels. With none, every layout is row-major."""
        return 0

    def count(self, plane: str) -> int:
        return math.prod(self.shape(plane))


@dataclass(frozen=True)
class PlainExtents(Extents):
    """Row-major tensors, each its own plane. `given` are the arguments that they follow from."""

    shapes: Mapping[str, Sizes] = field(hash=False)
    given: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def shape(self, plane: str) -> Sizes:
        return self.shapes[plane]

    def arguments(self) -> dict[str, Any]:
        return dict(self.given)

    @property
    def is_empty(self) -> bool:
        *_, result = self.shapes
        return self.count(result) == 0

    @property
    def reads(self) -> int:
        return sum(map(self.count, self.shapes))

    @property
    def largest_size(self) -> int:
        return max((size for shape in self.shapes.values() for size in shape), default=1)

    def __hash__(self) -> int:
        return hash(tuple(self.shapes.values()))
