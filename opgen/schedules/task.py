"""What one function asks of its schedules."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from opgen.schedules.shape import Shape
from opgen.schedules.share import Share
from opgen.schema.families.window import WindowOperator, windowed
from opgen.schema.operators import Variant
from opgen.schema.reductions import Law, Reduction
from opgen.schema.targets import Capability, Sums, Target
from opgen.symbolic.terms import Term

# The sum of so many bytes fits a signed 16-bit lane.
FEW_TAPS = 128


@dataclass(frozen=True)
class Task:
    variant: Variant
    target: Target
    shape: Shape
    for_speed: bool
    has_parts: bool
    in_place: bool
    # A layer's, by their names in C.
    scalars: Mapping[str, int | float | bool] | None = field(default=None, hash=False)
    # Whether its schedules may assume that no window has more than FEW_TAPS.
    has_few_taps: bool = False

    @property
    def operator(self) -> WindowOperator:
        return windowed(self.variant.operator)

    @property
    def reduction(self) -> Reduction:
        assert self.operator.reduction
        return self.operator.reduction

    @property
    def routes(self) -> bool:
        """Whether it finds each window's winner only to add a gradient there."""
        return bool(self.operator.reduction and self.operator.scatter)

    @property
    def indexed(self) -> bool:
        """Whether a position travels with each value."""
        return self.variant.index is not None or self.routes

    @property
    def numbered(self) -> bool:
        """Whether a position is a tap's number in its window, and not a pixel of the plane."""
        return self.variant.index is not None and self.variant.index.within == "window"

    @property
    def may_repeat_output(self) -> bool:
        """Whether two vectors may overlap, and so work out some outputs twice."""
        # In place, the second one reads what the first has written.
        harmless = Law.IDEMPOTENT in self.reduction.laws and not self.reduction.finish
        return not self.routes and (not self.in_place or (harmless and not self.indexed))

    @property
    def sums(self) -> Sums:
        assert self.target.sums
        return self.target.sums

    def target_has(self, capability: Capability) -> bool:
        return capability in self.target.capabilities

    def share(self, units: Term = 1) -> Share:
        """Parts may share an image, by dividing its `units`."""
        return Share(self.shape.images, units, self.has_parts)
