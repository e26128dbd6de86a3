"""The running result of a window: a reduction, in lanes."""

from dataclasses import dataclass

from opgen.schedules.delivery import Place
from opgen.schedules.lanes import Lanes
from opgen.schedules.task import Task
from opgen.schema.catalog import builtin_catalog
from opgen.schema.reductions import Finish, Law, Reduction
from opgen.schema.targets import Capability
from opgen.schema.types import DType
from opgen.symbolic.private import own
from opgen.symbolic.terms import Term, Variable


@dataclass(frozen=True)
class Accumulator:
    task: Task
    lanes: Lanes
    # Whether an average's count along the width is a vector, which differs between the lanes.
    counts_by_lane: bool = False

    @property
    def reduction(self) -> Reduction:
        return self.task.reduction

    @property
    def name(self) -> str:
        """The name of its variable in C."""
        return "best" if self.reduction.is_primitive else "total"

    @property
    def stem(self) -> str:
        """The prefix of its C type and primitives, as in `vec_t` and `vec_max`."""
        if self.lanes.is_vector:
            return "vec"
        in_registers = self.task.target_has(Capability.REGISTER_SCALARS)
        is_tuned = has_tuned_primitives(self.task) or self.reduction.is_quantized
        return "reg" if in_registers and is_tuned else "element"

    @property
    def combiner(self) -> str:
        """The C function of two results."""
        if self.reduction.is_primitive or self.lanes.summed:
            return f"{self.stem}_{self.reduction.combine}"
        if self.reduction.is_quantized:
            return "sum_join" if self.is_packed else "add_tap"
        return own("combine_tap")

    @property
    def leader(self) -> str | None:
        """The C function that a window's first tap goes through, where later ones need that."""
        keyed = self.lanes.indexed and (self.stem == "reg" or self.lanes.apart)
        return f"{self.stem}_leading" if keyed else None

    def fence(self, shows: bool) -> str:
        """An element of the vector that hides the lanes outside a window."""
        return f"element_{'highest' if shows != (self.reduction.combine == 'min') else 'lowest'}()"

    def access(self, primitive: str) -> str:
        """A load or a store. Where each lane has a plane of its own, the layer defines these."""
        return own(primitive) if self.lanes.apart else primitive

    @property
    def is_packed(self) -> bool:
        """Whether it is a `sum_t`, which is wider than the vectors that are added to it."""
        return self.lanes.finish is not None

    @property
    def dtype(self) -> DType:
        """What a reduction that is written in C adds up in."""
        name = self.reduction.accumulator
        if name == "element":
            name = "float32" if self.converts else self.lanes.dtype.name
        return builtin_catalog().dtypes[name]

    @property
    def converts(self) -> bool:
        """Whether the elements are the bits of 16-bit floats, which C cannot compute with."""
        return self.lanes.dtype.is_float and self.lanes.dtype.bits == 16

    @property
    def finish_function(self) -> str:
        if self.is_packed:
            return "sum_requantize" if self.lanes.requantizes else "sum_divide"
        if not self.lanes.summed:
            return "finish_window"
        return "finish_columns" if self.counts_by_lane else "finish_lanes"

    @property
    def finish_counts(self) -> list[Variable]:
        """The parameters through which its finish learns how many taps a window has."""
        if self.reduction.named_finish is Finish.AVERAGE:
            return [Variable(f"{axis.letter}_count") for axis in self.task.shape.axes]
        return [Variable("tap_count")]

    @property
    def finish_parameters(self) -> list[str]:
        *outer, last = self.finish_counts
        last_type = "vec_t" if self.counts_by_lane else "size_t"
        return [*(f"size_t {count}" for count in outer), f"{last_type} {last}"]

    def counts_at(self, place: Place) -> tuple[Term, ...]:
        """The arguments for `finish_counts`, for the window at `place`."""
        return place.counts if self.reduction.named_finish is Finish.AVERAGE else (place.taps,)

    @property
    def starts_with_tap(self) -> bool:
        """Whether the first tap can replace the identity. Not in a float sum: 0 + -0 is +0."""
        exact = self.reduction.is_primitive or not self.dtype.is_float
        return exact and Law.REORDERABLE in self.reduction.laws

    @property
    def taps_a_step(self) -> int:
        """Two taps at once shorten the chain of maxima, for one more register."""
        paired = self.lanes.is_vector and not self.lanes.indexed and self.reduction.combine == "max"
        return 2 if paired and not self.task.target_has(Capability.COSTLY_LOADS) else 1


def has_tuned_primitives(task: Task) -> bool:
    """Whether vectors and register scalars can do the task's reduction. Floats have no `min`."""
    reduction = task.reduction
    return reduction.is_primitive and (
        reduction.combine == "max" or not task.variant.dtype.is_float
    )
