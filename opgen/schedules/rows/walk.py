"""What the row schedules share: loops over the images and their rows, and calls of runs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.schedules.accumulator import Accumulator
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import CORNER, COUNT, Run
from opgen.schedules.rows.whole_row import WholeRowRun
from opgen.schedules.schedule import Schedule
from opgen.schedules.share import Share
from opgen.schema.targets import Capability
from opgen.schema.tensors import Tensor
from opgen.symbolic.conditions import Condition, IsTrue, all_of, at_most
from opgen.symbolic.loops import Loop, needed
from opgen.symbolic.terms import Address, Call, Local, Node, Term, let

# A layer's code size is estimated in written-out taps. A run's loops and call count as so many.
_RUN_WEIGHT = 6
# So do each division of a sum, and each call that is not inlined.
_FINISH_WEIGHT, _CALL_WEIGHT = 7, 2

AnyRun = Run | WholeRowRun


@dataclass(frozen=True)
class RunCall:
    """`run`, with its first tap `at` in the input and its first output at `out`."""

    run: AnyRun
    at: Term
    out: Term
    source: Term
    corner: Term
    count: Term
    when: Condition = True

    def address(self, tensor: Tensor) -> Address:
        """A backward gets its whole image of `grad_input`, as positions count from its start."""
        full = self.source if tensor.is_output else self.at
        return Address(tensor.c_name, {"full": full, "pooled": self.out}.get(tensor.plane, 0))

    @property
    def numbers(self) -> list[Node | int]:
        """The argument for each of the run's parameters."""
        given = {CORNER: self.corner, COUNT: self.count}
        return [p.value if isinstance(p, Local) else given[p] for p in self.run.parameters]

    @property
    def terms(self) -> list[Node | int]:
        return [self.when, self.at, self.out, *self.numbers]


@dataclass(frozen=True, kw_only=True)
class RowWalk(Schedule, ABC):
    maker: RunMaker

    @property
    @abstractmethod
    def calls(self) -> list[RunCall]: ...

    @property
    def row_terms(self) -> list[Node | int]:
        """The terms that the code of a row uses."""
        return [term for call in self.calls for term in call.terms]

    @property
    def runs(self) -> list[AnyRun]:
        return list({call.run.name: call.run for call in self.calls}.values())

    @property
    def vector_accumulator(self) -> Accumulator:
        return Accumulator(self.task, self.lanes)

    @property
    def loops_in_image(self) -> bool:
        return self.shape.pooled_plane != 1

    @property
    def entry(self) -> str:
        """The run itself, if the whole layer is one call of it with only the tensors."""
        shape, task = self.shape, self.task
        one_call = shape.images == 1 and not self.loops_in_image and len(self.calls) == 1
        if not one_call or task.has_parts or task.routes:
            return self.name
        (call,) = self.calls
        is_plain = call.when is True and call.at == 0 and call.out == 0 and not call.numbers
        return call.run.name if is_plain and not call.run.in_record else self.name

    @property
    def weight(self) -> int:
        weight = sum(run.weight + _RUN_WEIGHT for run in self.runs)
        if self.task.reduction.is_quantized:
            finishes = sum(run.finishes for run in self.runs)
            weight += finishes * _FINISH_WEIGHT + len(self.calls) * _CALL_WEIGHT
        return weight

    def keeps_apart(self, run: AnyRun) -> bool:
        """Whether `run` must not be inlined: it needs every register, or copies cost flash."""
        is_shared = sum(call.run.name == run.name for call in self.calls) > 1
        is_large = self.task.reduction.is_quantized and self.task.target_has(Capability.SMALL_STACK)
        return run.keeps_frame or (is_shared and is_large)

    @property
    def advice(self) -> list[str]:
        channels, count = self.shape.channels, self.lanes.count
        if isinstance(channels, int) and channels % count:
            return [f"use a multiple of {count} channels, which leaves no lane idle"]
        return []

    @cached_property
    def share(self) -> Share:
        # In a backward, neighbouring rows add to the same elements, so threads take whole images.
        return self.task.share(1 if self.task.routes else self.shape.axes[0].pooled)

    @property
    def source(self) -> Term:
        """Where the current image starts in the full tensors."""
        return let("source", self.shape.offset("full"))

    @property
    def image_loop(self) -> Loop:
        loop = self.share.image_loop
        source = needed([self.source], [self.source] if self.task.routes else self.row_terms)
        return replace(loop, locals=loop.locals + source, spares_stack=self.maker.spares_stack)

    @cached_property
    def output_loops(self) -> list[Loop]:
        """One for each axis."""
        first_axis = self.shape.axes[0]
        span = (0, first_axis.pooled) if self.task.routes else (self.share.begin, self.share.end)
        loops = self.shape.output_loops(*span, self.row_terms)
        return [replace(loop, spares_stack=self.maker.spares_stack) for loop in loops]

    @property
    def row_loops(self) -> list[Loop]:
        return self.output_loops[:-1]

    @property
    def image_out(self) -> Term:
        """Where this call's outputs start in the current image."""
        return (self.shape.image * self.share.units + self.share.begin) * self.unit_outputs

    @property
    def out_end(self) -> Term:
        """Where this call's outputs end. Those beyond are another part's."""
        return self.share.last * self.unit_outputs

    @property
    def unit_outputs(self) -> Term:
        """The elements in the least work that a thread takes: a row, or in a backward an image."""
        pixels = self.shape.pooled_plane if self.task.routes else self.shape.axes[0].pooled_pitch
        return pixels * self.shape.channels

    def has_room(self, last_tap: Term, last_output: Term) -> Condition:
        """Whether the whole vectors of the pixels at these offsets lie inside the tensors."""
        covered = self.maker.covered(self.shape.channels)
        ends = ((last_tap, self.shape.count("full")), (last_output, self.out_end))
        return all_of(*(fits(at, covered, end) for at, end in ends))

    @property
    def keeps_frame(self) -> bool:
        """Whether it must not be inlined: its stack and its caller's would pass the limit."""
        deep = self.shape.depth is not None and self.task.variant.index is not None
        return self.maker.spares_stack and deep and self.shape.kind == "window"


def fits(at: Term, count: Term, end: Term) -> Condition:
    """Whether `count` elements from `at` lie before `end`."""
    known = at_most(at + count, end)
    return known if isinstance(known, bool) else IsTrue(Call("ends_by", (at, count, end)))
