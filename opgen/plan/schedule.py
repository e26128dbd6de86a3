"""One way to loop over a function's tensors."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from opgen.plan.lanes import Lanes
from opgen.plan.shape import Shape
from opgen.plan.terms import Condition, all_of


@dataclass(frozen=True)
class Schedule:
    """The static C function `name`, which serves the calls for which `when` holds."""

    # The file under templates/nests/ whose `nest` macro writes the function.
    nest: ClassVar[str]

    name: str
    when: Condition
    shape: Shape
    lanes: Lanes

    def only_if(self, *conditions: Condition) -> Self:
        return replace(self, when=all_of(self.when, *conditions))
