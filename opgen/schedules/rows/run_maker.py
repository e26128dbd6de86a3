"""Decides how much of each run's window is written out, and how its loads find their taps."""

import math
from dataclasses import dataclass, replace

from opgen.schedules.axis import AxisShape
from opgen.schedules.divisor import counted_taps, counts_inside
from opgen.schedules.lanes import Lanes
from opgen.schedules.rows.channels import ChannelLoop, vector_by_vector, written_out
from opgen.schedules.rows.runs import Run, Window
from opgen.schedules.rows.taps import Addressing, TapAxis, in_registers
from opgen.schedules.shape import Shape
from opgen.schedules.task import Task
from opgen.schema.targets import Capability
from opgen.shapes.axes import INT32_MAX
from opgen.symbolic.conditions import Condition, at_most, below
from opgen.symbolic.terms import Local, Term, round_up

# Of a row too long to write out, each turn of the loop takes this many taps.
_TAPS_A_TURN = 8


@dataclass(frozen=True)
class RunMaker:
    """Windows of up to `unroll_taps` are written out, and with `unroll_channels` their vectors."""

    task: Task
    shape: Shape
    lanes: Lanes
    unroll_taps: int = 0
    unroll_channels: bool = False
    in_record: bool = False
    # Starts the names of its runs.
    stem: str = ""

    def covered(self, channels: Term) -> Term:
        """How far a pixel's vectors go, if that is beyond its channels."""
        count = self.lanes.count
        return count if self.task.may_repeat_output else round_up(channels, count)

    @property
    def overhangs(self) -> Condition:
        """Whether a pixel's last vector runs on into the next pixel."""
        channels = self.shape.channels
        return self.lanes.is_vector and below(channels, self.covered(channels))

    @property
    def is_soft(self) -> bool:
        """Whether its elements are floats that the target has no instructions for."""
        dtype = self.lanes.dtype
        return dtype.is_float and dtype.name not in self.task.target.native_floats

    @property
    def has_wide_vectors(self) -> bool:
        """Whether vectors have registers of their own, and so can leave lanes out cheaply."""
        return (
            self.lanes.count * self.lanes.dtype.bits > self.task.target.pointer_bits
            and self.lanes.is_vector
        )

    @property
    def packs_words(self) -> bool:
        """Whether a tap is one word of packed elements. It then costs no more than a branch."""
        packed = self.lanes.is_vector and not self.has_wide_vectors
        return packed and self.task.reduction.is_primitive

    @property
    def spares_stack(self) -> bool:
        return self.task.target_has(Capability.SMALL_STACK) and (
            not self.shape.is_fixed or self.shape.kind == "adaptive"
        )

    def any_window(self, single: bool = False) -> Run:
        """The run that loops over whatever taps a window has."""
        plain = replace(self, unroll_taps=0, unroll_channels=False)
        run = plain.run((None,) * len(self.shape.axes), single)
        return replace(run, name=self._name(single, "any"))

    def within_pixel(self) -> Run:
        """`any_window` for one window, whose vectors stop at the end of the pixel."""
        run = self.any_window(single=True)
        return replace(
            run,
            name=self._name(True, "trimmed"),
            channel_loop=ChannelLoop(self.lanes.count, run.channels),
            trims_loads=True,
            trims_stores=True,
        )

    def written_out(self, window: Window, single: bool, hot: bool = False) -> Run:
        """The run for `window`. Where it loops, it serves other numbers of taps too."""
        axes = zip(window, self._written(window), self.shape.axes, strict=True)
        shared = [
            None if axis is not self.shape.width and axis.clips and written != taps else taps
            for taps, written, axis in axes
        ]
        maker = replace(self, unroll_channels=self.unroll_channels and hot)
        return maker.run(tuple(shared), single)

    def run(self, window: Window, single: bool = False) -> Run:
        arguments: list[Local] = []

        def passed(name: str, value: Term, may_share: bool = True) -> Term:
            if isinstance(value, int):
                return value
            if not may_share or all(each.value != value for each in arguments):
                arguments.append(Local(name, value))
                return arguments[-1]
            return next(each for each in arguments if each.value == value)

        shape, width, indexed = self.shape, self.shape.width, self.lanes.indexed
        channels = passed("channels", shape.channels)
        axes, counts = [], []
        for axis, given, written in zip(shape.axes, window, self._written(window), strict=True):
            letter = axis.letter
            taps = passed(f"{letter}_taps", axis.taps) if given is None else given
            gap = 1 if axis.is_adaptive else axis.dilation
            pixels = 0 if taps == 1 else _within(gap, axis) * axis.pitch
            step = passed(f"{letter}_step", pixels * shape.channels)
            positions = axis.tap_pitch if self.task.numbered else pixels
            move = passed(f"{letter}_move", positions) if indexed and taps != 1 else 0
            axes.append(TapAxis(letter, taps, step, move, written))
            counted = taps if counts_inside(self.task, axis) else counted_taps(self.task, axis)
            counts.append(taps if counted == taps else passed(f"{letter}_counted", counted))
        stride = 0 if single else _within(width.stride, width)
        advance = passed("advance", stride * shape.channels, may_share=False)
        shifts = indexed and not self.task.numbered
        shift = passed("shift", stride, may_share=False) if shifts else 0
        return Run(
            name=self._name(single, "x".join(str(taps or "n") for taps in window)),
            window=window,
            axes=tuple(axes),
            counts=tuple(counts),
            channels=channels,
            channel_loop=self._channel_loop(channels, axes),
            addressing=self._addressing(axes),
            arguments=tuple(arguments),
            advance=advance,
            shift=shift,
            indexed=indexed,
            single=single,
            trims_loads=False,
            # What a vector wrote into the next pixel would be a later window's input.
            trims_stores=self.task.in_place and self.overhangs is not False,
            in_record=self.in_record,
            spares_stack=self.spares_stack and not self.in_record,
            has_spare_register=self._has_spare_register,
            has_small_stack=self.task.target_has(Capability.SMALL_STACK),
            fills_row=width.pooled == 1,
        )

    @property
    def _has_spare_register(self) -> bool:
        """Taps that are packed in words, or floats that branch, take all that a core has."""
        if self.lanes.is_vector:
            return self.has_wide_vectors
        return self.is_soft or not self.lanes.dtype.is_float

    def _name(self, single: bool, taps: str) -> str:
        return f"{self.stem}window{'' if single else 's'}_{taps}"

    def _written(self, window: Window) -> list[int]:
        """Writes out the most axes, from the last, whose taps are few enough."""
        for first in range(len(window)):
            known = [taps for taps in window[first:] if taps]
            if len(known) == len(window) - first and math.prod(known) <= self.unroll_taps:
                return [1] * first + known
        row = window[-1] or 0
        turn = max(min(_TAPS_A_TURN, self.unroll_taps), 1) if row else 1
        return [1] * (len(window) - 1) + [row if turn < row < 2 * turn else turn]

    def _channel_loop(self, channels: Term, axes: list[TapAxis]) -> ChannelLoop:
        count, may_overlap = self.lanes.count, self.task.may_repeat_output
        if not (self.unroll_channels and isinstance(channels, int)):
            return vector_by_vector(channels, count, may_overlap)
        looped = any(axis.is_looped for axis in axes)
        room = 0 if looped else self.unroll_taps // math.prod(axis.written for axis in axes)
        if self.task.reduction.is_quantized and not self.lanes.is_vector:
            # A tap of a scalar sum takes half the code of a maximum's.
            room *= 2
        if self.packs_words and len(axes) == 1 and channels <= 2 * room * count:
            # It is the only large run of its layer, so a whole pixel may be written out.
            room *= 2
        return written_out(channels, count, may_overlap, room)

    def _addressing(self, axes: list[TapAxis]) -> Addressing:
        """Left to themselves, compilers give each tap a pointer, and run out of registers."""
        target, lanes = self.task.target, self.lanes
        if not self.unroll_taps:
            return Addressing()
        if lanes.finish and self.task.target_has(Capability.COSTLY_LOADS):
            return Addressing(self.task.sums.largest_offset, shares_pointers=self.shape.is_fixed)
        if lanes.is_vector and target.vectors and target.vectors.largest_offset:
            return Addressing(target.vectors.largest_offset)
        if not self.shape.is_fixed:
            return Addressing(INT32_MAX if self.task.target_has(Capability.COSTLY_LOADS) else None)
        # A small integer's maximum takes two registers, which leaves some for the offsets.
        small = not (lanes.dtype.is_float or lanes.indexed) and lanes.dtype.bits <= 16
        if (
            target.offset_registers
            and small
            and (self.task.reduction.is_primitive or self.task.reduction.is_quantized)
            and not lanes.is_vector
        ):
            return in_registers(axes, target.offset_registers)
        return Addressing()


def _within(distance: Term, axis: AxisShape) -> Term:
    """No loop goes a distance that leaves the input, and its constant could overflow."""
    return 0 if at_most(axis.size, distance) is True else distance
