"""A run: neighbouring windows in a row that have the same taps inside the input.

Each kind of run is one static C function, which needs no bounds tests.
"""

import math
from dataclasses import dataclass, replace

from opgen.plan.lanes import Lanes
from opgen.plan.shape import AxisShape, Shape
from opgen.plan.taps import Addressing, Group, Tap, TapAxis, in_registers, tap_at
from opgen.plan.terms import Expr, Term

# The taps along each axis. None stands for a number that comes with each call.
Window = tuple[int | None, ...]

# Of a row too long to write out, each turn of the loop takes this many taps.
_TAPS_A_TURN = 8


@dataclass(frozen=True)
class ChannelLoop:
    """Up to `end`, `group` vectors a turn, and then a vector at each channel of `rest`.

    A short `first_step` overlaps two vectors, so that the last one ends with the pixel.
    """

    end: Term
    group: int = 1
    rest: tuple[int, ...] = ()
    first_step: Term | None = None

    @property
    def copies(self) -> int:
        return (self.group if self.end else 0) + len(self.rest)


@dataclass(frozen=True)
class Run:
    """`arguments` are what the function learns at run time, each with the caller's term for it.

    From one window to the next are `advance` elements and `shift` positions.
    A `careful` run has one window, and touches no element beyond a pixel's channels.
    """

    name: str
    window: Window
    axes: tuple[TapAxis, ...]
    channels: Term
    channel_loop: ChannelLoop
    advance: Term
    shift: Term
    arguments: dict[str, Term]
    addressing: Addressing
    single: bool = False
    careful: bool = False

    @property
    def looped(self) -> list[TapAxis]:
        return [axis for axis in self.axes if axis.is_looped]

    @property
    def written(self) -> int:
        return math.prod(axis.written for axis in self.axes)

    @property
    def is_pinned(self) -> bool:
        return self.addressing.is_pinned

    @property
    def offsets(self) -> tuple[int, ...]:
        return self.addressing.offsets

    @property
    def walks_channels(self) -> bool:
        """Whether `input` itself steps through the channels, for want of another register."""
        return bool(self.offsets) and not self.looped and len(self.groups) == 1

    def loop_tap(self, looped: list[TapAxis]) -> Tap:
        """The tap at which these loops stand."""
        return tap_at(looped, [Expr(axis.letter) for axis in looped])

    @property
    def groups(self) -> list[Group]:
        return self.addressing.groups(self.axes, (range(axis.written) for axis in self.axes))

    @property
    def last_groups(self) -> list[Group]:
        """The taps of a row that its loop leaves."""
        width = self.axes[-1]
        if not isinstance(width.taps, int):
            return []
        return self.addressing.groups([width], [range(width.taps - width.rest, width.taps)])

    @property
    def weight(self) -> int:
        """The taps that its code spells out: a measure of its size."""
        return (self.written + self.axes[-1].rest) * self.channel_loop.copies


@dataclass(frozen=True)
class RunMaker:
    """Makes one schedule's runs. With `unroll_channels`, a pixel's vectors are written out too."""

    stem: str
    shape: Shape
    lanes: Lanes
    numbered: bool
    overlaps: bool
    unroll_taps: int
    unroll_channels: bool
    reach: int | None
    offset_registers: int

    def generic(self, single: bool = False, careful: bool = False) -> Run:
        """The run that loops over any window."""
        window = tuple(self._unclipped(axis) for axis in self.shape.axes)
        name = "near_end" if careful and self.unroll_taps else "any"
        maker = replace(self, unroll_taps=0, unroll_channels=False)
        run = maker.run(window, single=single or careful, careful=careful)
        return replace(run, name=f"{self.stem}_{name}")

    def written_out(self, window: Window, hot: bool = False) -> Run:
        """The run for `window`. Where it loops, it serves other numbers of taps too."""
        axes = zip(window, self._written(window), self.shape.axes, strict=True)
        shared = [
            None if axis is not self.shape.width and axis.clips and written != taps else taps
            for taps, written, axis in axes
        ]
        return replace(self, unroll_channels=self.unroll_channels and hot).run(tuple(shared))

    def run(self, window: Window, single: bool = False, careful: bool = False) -> Run:
        arguments: dict[str, Term] = {}

        def bind(name: str, value: Term, shared: bool = True) -> Term:
            if isinstance(value, int):
                return value
            if shared:
                name = next((known for known, term in arguments.items() if term == value), name)
            arguments[name] = value
            return Expr(name)

        shape, width = self.shape, self.shape.width
        channels = bind("channels", shape.channels)
        axes = []
        for axis, taps, written in zip(shape.axes, window, self._written(window), strict=True):
            letter = axis.letter
            pixels = 0 if taps == 1 else _within(axis.dilation, axis) * axis.pitch
            move = axis.tap_pitch if self.numbered else pixels
            axes.append(
                TapAxis(
                    letter,
                    bind(f"{letter}_taps", axis.taps) if taps is None else taps,
                    bind(f"{letter}_step", pixels * shape.channels),
                    bind(f"{letter}_move", move) if self.lanes.indexed and taps != 1 else 0,
                    written,
                )
            )
        stride = 0 if single else _within(width.stride, width)
        advance = bind("advance", stride * shape.channels, shared=False)
        shift = (
            bind("shift", stride, shared=False) if self.lanes.indexed and not self.numbered else 0
        )
        looped = any(axis.is_looped for axis in axes)
        room = 0 if looped else self.unroll_taps // math.prod(axis.written for axis in axes)
        return Run(
            f"{self.stem}_{'x'.join(str(taps or 'n') for taps in window)}",
            window,
            tuple(axes),
            channels,
            ChannelLoop(channels) if careful else self._channel_loop(channels, room),
            advance,
            shift,
            arguments,
            self._addressing(axes),
            single,
            careful,
        )

    def _addressing(self, axes: list[TapAxis]) -> Addressing:
        if not self.unroll_taps:
            return Addressing()
        if self.offset_registers:
            return in_registers(axes, self.offset_registers)
        return Addressing(self.reach)

    def _unclipped(self, axis: AxisShape) -> int | None:
        whole = self.shape.kind != "adaptive" and not axis.clips
        return axis.kernel if whole and isinstance(axis.kernel, int) else None

    def _written(self, window: Window) -> list[int]:
        """Writes out the most axes, from the last, whose taps are few enough."""
        for first in range(len(window)):
            known = [taps for taps in window[first:] if taps]
            if len(known) == len(window) - first and math.prod(known) <= self.unroll_taps:
                return [1] * first + known
        part = min(_TAPS_A_TURN, self.unroll_taps) if window[-1] else 1
        return [1] * (len(window) - 1) + [max(part, 1)]

    def _channel_loop(self, channels: Term, room: int) -> ChannelLoop:
        """`room` is how many vectors the code has room for."""
        count = self.lanes.count
        if not isinstance(channels, int):
            first_step = (channels - 1) % count + 1 if self.overlaps and count > 1 else None
            return ChannelLoop(channels, first_step=first_step)
        whole, left = divmod(channels, count)
        ragged = bool(whole and left)
        if not self.unroll_channels:
            return ChannelLoop(channels, first_step=left if ragged and self.overlaps else None)
        last = (channels - count if ragged and self.overlaps else whole * count,) if left else ()
        if whole + len(last) <= max(room * 3 // 2, 2):
            return ChannelLoop(0, rest=(*range(0, whole * count, count), *last))
        group = next(n for n in range(max(room, 1), 0, -1) if whole % n <= room - n or n == 1)
        end = whole // group * group * count
        return ChannelLoop(end, group, (*range(end, whole * count, count), *last))


def _within(distance: Term, axis: AxisShape) -> Term:
    """No loop goes a distance that leaves the input, and its constant could overflow."""
    slack = axis.size - distance
    return 0 if isinstance(slack, int) and slack <= 0 else distance
