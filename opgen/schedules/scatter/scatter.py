"""The scatter that serves every call."""

from dataclasses import dataclass, replace

from opgen.schedules.axis import AxisShape
from opgen.schedules.scatter import clearing
from opgen.schedules.schedule import Schedule
from opgen.schedules.share import Share
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import Condition, all_of, below, equal
from opgen.symbolic.loops import Loop, countdown
from opgen.symbolic.terms import Local, Part, Term, Variable, let, most, quotient

_UNROLLED_PIXELS = 4
# A byte times 2^16 / n, rounded up, has its exact quotient by n above these bits.
_RECIPROCAL_BITS = 16


@dataclass(frozen=True)
class Sweep:
    """Each turn of the `loops` takes the next `pixels` of the pooled tensors."""

    loops: list[Loop]
    pixels: int = 1
    # Whether one instruction loads all their values.
    loads_in_bulk: bool = False


@dataclass(frozen=True)
class Tap:
    """The pixel that a tap's number stands for. It needs its `locals` declared."""

    locals: list[Local]
    is_inside: Condition
    pixel: Term


@dataclass(frozen=True, kw_only=True)
class Scatter(Schedule):
    nest = "scatter"
    summary = "clears the result, then puts each element at its index"

    # Whether it starts at the image `done`.
    follows_shortcut: bool = False

    @property
    def share(self) -> Share:
        return self.task.share(self.shape.channels)

    @property
    def image_loop(self) -> Loop:
        loop, done = self.share.image_loop, Variable("done")
        if not self.follows_shortcut:
            return loop
        if loop.turns_once:
            return replace(loop, test=all_of(loop.goes_on, equal(done, 0)))
        return replace(loop, begin=most(done, loop.begin))

    @property
    def channel_loop(self) -> Loop:
        return Loop("c", self.share.begin, self.share.end)

    @property
    def clears_at_once(self) -> bool:
        return clearing.clears_at_once(self.task) and not self.follows_shortcut

    @property
    def has_own_clear(self) -> bool:
        return self.clears_at_once and clearing.has_own_clear(self.task)

    @property
    def moves_floats_in_bulk(self) -> bool:
        return clearing.moves_floats_in_bulk(self.task)

    @property
    def image_clearing(self) -> clearing.Clearing:
        return clearing.clearing(self.shape, self.share, 0, self.shape.plane)

    @property
    def sweeps(self) -> list[Sweep]:
        """Together they go through one image. Only a tap's number needs to know its window."""
        shape, task = self.shape, self.task
        if task.numbered:
            spares_stack = task.target_has(Capability.SMALL_STACK) and not shape.is_fixed
            loops = (axis.output_loop(0, axis.pooled) for axis in shape.axes)
            return [Sweep([replace(loop, spares_stack=spares_stack) for loop in loops])]
        group = _UNROLLED_PIXELS if clearing.unrolls_loops(task) and shape.channels == 1 else 1
        turns = (shape.pooled_plane // group, group), (shape.pooled_plane % group, 1)
        in_bulk = clearing.moves_floats_in_bulk(task)
        return [
            Sweep([countdown("left", count)], pixels, in_bulk and pixels > 1)
            for count, pixels in turns
            if count != 0
        ]

    @property
    def reciprocals(self) -> list[Term]:
        return [_reciprocal(axis) for axis in self.shape.axes[1:] if self.task.numbered]

    @property
    def tap(self) -> Tap:
        """The tap that `index` numbers. A coordinate in the padding wraps to above every size."""
        index = number = as_size("index")
        declared: list[Local] = []
        pixel: Term = 0
        tests = [below(index, self.shape.taps)]
        for axis in reversed(self.shape.axes):
            along = number
            if axis is not self.shape.axes[0]:
                scaled = along * _reciprocal(axis)
                number = Local(f"{axis.letter}_rest", scaled >> _RECIPROCAL_BITS)
                along -= number * axis.kernel
                declared.append(number)
            at = Local(axis.letter, axis.output * axis.stride + along * axis.dilation - axis.before)
            declared.append(at)
            tests.append(below(at, axis.size))
            pixel = at * axis.pitch + pixel
        return Tap(declared, all_of(*tests), pixel)

    def target(self, index: str) -> Term:
        """The offset in the image that the variable `index` stands for."""
        pixel = self.tap.pixel if self.task.numbered else as_size(index)
        return pixel * self.shape.channels + self.channel_loop.index


def as_size(index: str) -> Term:
    return Part(Variable(index), "(size_t){}")


def _reciprocal(axis: AxisShape) -> Term:
    return let(f"{axis.letter}_reciprocal", quotient(2**_RECIPROCAL_BITS - 1, axis.kernel) + 1)
