"""One way to loop over a function's tensors."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from opgen.plan.lanes import Lanes
from opgen.plan.shape import Shape
from opgen.plan.terms import Condition, all_of, at_most

_CACHED_BYTES = 2**18


@dataclass(frozen=True)
class Schedule:
    """The static C function `name`, which serves the calls for which `when` holds."""

    # The file under templates/nests/ whose `nest` macro writes the function.
    nest: ClassVar[str]

    name: str
    when: Condition
    shape: Shape
    lanes: Lanes

    @property
    def may_miss_cache(self) -> bool:
        """Whether the input may be too large to stay in a core's own caches."""
        cached = _CACHED_BYTES // self.lanes.dtype.bytes
        return at_most(self.shape.count("full"), cached) is not True

    @property
    def narrow(self) -> bool:
        """Whether a row of outputs may be shorter than a vector."""
        return at_most(self.lanes.count, self.shape.width.pooled) is not True

    def only_if(self, *conditions: Condition) -> Self:
        return replace(self, when=all_of(self.when, *conditions))
