"""A run: neighbouring windows in a row that have the same taps inside the input.

Each kind of run is one static C function, which needs no bounds tests.
"""

import itertools
import math
from dataclasses import dataclass, field, replace

from opgen.schedules.delivery import Place
from opgen.schedules.rows.channels import ChannelLoop
from opgen.schedules.rows.taps import Addressing, Read, TapAxis, tap_at
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Address, Local, Part, Term, Variable

# The taps along each axis. None stands for a number that comes with each call.
Window = tuple[int | None, ...]

CORNER, COUNT, RECORD = Variable("corner"), Variable("count"), Variable("run")


@dataclass(frozen=True)
class Run:
    """The function gets `input` at its first window's first tap, and the pooled tensors at that
    window's output. With positions it gets that tap's, `corner`, and unless it is `single` a
    `count` of windows. Each of its further `arguments` has the caller's term as its value.

    From one window to the next are `advance` elements and `shift` positions.
    """

    name: str
    window: Window
    axes: tuple[TapAxis, ...]
    # What an average counts along each axis.
    counts: tuple[Term, ...]
    channels: Term
    channel_loop: ChannelLoop
    addressing: Addressing
    arguments: tuple[Local, ...]
    advance: Term
    shift: Term
    indexed: bool
    single: bool
    # Whether it reads, and whether it writes, no element beyond a pixel's channels.
    trims_loads: bool
    trims_stores: bool
    # Whether its numbers come in a struct, as registers are too few for them.
    in_record: bool
    spares_stack: bool
    has_spare_register: bool
    has_small_stack: bool
    # Whether a row has no other window.
    fills_row: bool

    # How many windows a `single` run has written out, one after the other.
    repeats: int = field(default=1, kw_only=True)

    template = "parts/run"

    @property
    def parameters(self) -> list[Variable]:
        counts = [CORNER] * self.indexed + [COUNT] * (not self.single)
        return [*counts, *self.arguments]

    @property
    def taps_in_words(self) -> str:
        return f"{' by '.join(str(axis.taps) for axis in self.axes)} taps"

    @property
    def in_words(self) -> str:
        one = f"{self.repeats} windows" if self.repeats > 1 else "one window"
        return f"{one if self.single else '`count` windows'} of {self.taps_in_words}"

    @property
    def row_offsets(self) -> list[Term]:
        """Where each row that is written out starts, in a turn of the loops over the others."""
        outer = self.axes[:-1]
        numbers = [[a.loop.index] if a.is_looped else list(range(a.written)) for a in outer]
        return [tap_at(outer, each).offset for each in itertools.product(*numbers)]

    @property
    def copied(self) -> list[Variable]:
        """What it takes out of the record at once. The rest is read between windows."""
        return [each for each in self.parameters if each not in (self.advance, self.shift)]

    @property
    def keeps_frame(self) -> bool:
        """Whether it needs all the registers, and so stays out of its caller."""
        return bool(self.addressing.offsets) or self.is_crowded

    @property
    def is_crowded(self) -> bool:
        """Whether its taps' addresses would be worked out early, and wait on a small stack."""
        far_apart = self.channels != 1 or len(self.axes) == 3
        return self.has_small_stack and self.indexed and self.written > 1 and far_apart

    @property
    def corner(self) -> Term:
        return CORNER

    @property
    def outputs(self) -> Term:
        """The elements that one call writes."""
        return COUNT * self.channels

    @property
    def looped(self) -> list[TapAxis]:
        return [axis for axis in self.axes if axis.is_looped]

    @property
    def tap_loops(self) -> list[Loop]:
        loops = [axis.loop for axis in self.looped]
        return [replace(loop, spares_stack=self.spares_stack) for loop in loops[:-1]] + loops[-1:]

    @property
    def vector_loop(self) -> Loop:
        return replace(self.channel_loop.loop, spares_stack=self.spares_stack)

    @property
    def written(self) -> int:
        return math.prod(axis.written for axis in self.axes)

    @property
    def moves_input(self) -> bool:
        """Whether `input` itself steps through the channels, for want of another register."""
        return bool(self.addressing.offsets) and not self.looped and len(self._read(0).groups) == 1

    @property
    def pins_start(self) -> bool:
        """Whether to hide where a window starts. gcc would count back from the end of a loop."""
        known = all(isinstance(axis.taps, int) for axis in self.looped)
        loops = bool(self.looped) or (self.fills_row and self._loops_over_words)
        return self.has_small_stack and self.single and loops and known and self.written > 1

    @property
    def _loops_over_words(self) -> bool:
        plan = self.channel_loop
        # The compiler writes two turns out.
        turns = isinstance(plan.end, int) and plan.end > 2 * plan.group * plan.lanes
        return turns and plan.lanes > 1 and not self.has_spare_register

    @property
    def pins_first_tap(self) -> bool:
        """Whether the loops count from a pointer of their own."""
        return self.pins_start and self.has_spare_register and self.channels != 1

    @property
    def input_step(self) -> Term:
        """What `input` still has to move between two windows."""
        if self.advance == 0:
            return 0
        return self._between_windows(self.advance) - (self.channels if self.moves_input else 0)

    @property
    def corner_step(self) -> Term:
        return self._between_windows(self.shift)

    def read(self, channel: Term) -> Read:
        """The taps of one turn of its loops, or else of the whole window."""
        if self.pins_first_tap:
            read = self._read(0)
            return replace(read, start=Address("first_tap", read.start.offset))
        return self._read(0 if self.moves_input else channel)

    def leftover(self, channel: Term) -> Read | None:
        """The taps of a row that its loop leaves."""
        width = self.axes[-1]
        if not (isinstance(width.taps, int) and width.rest):
            return None
        groups = self.addressing.groups([width], [range(width.taps - width.rest, width.taps)])
        return self.addressing.read(channel, self.looped[:-1], groups)

    def load_room(self, channel: Term) -> Term | None:
        return self.channels - channel if self.trims_loads else None

    def place(self, channel: Term) -> Place:
        room = self.channels - channel if self.trims_stores else None
        taps = math.prod(axis.taps for axis in self.axes)
        return Place(0, channel, room, taps, counts=self.counts)

    @property
    def weight(self) -> int:
        """The taps that its code spells out: a measure of its size."""
        return (self.written + self.axes[-1].rest) * self.channel_loop.copies * self.repeats

    @property
    def finishes(self) -> int:
        """How often its code finishes a window."""
        return self.channel_loop.copies

    def _read(self, at: Term) -> Read:
        groups = self.addressing.groups(self.axes, (range(axis.written) for axis in self.axes))
        return self.addressing.read(at, self.looped, groups)

    def _between_windows(self, term: Term) -> Term:
        return Part(RECORD, f"{{}}->{term}") if self.in_record and term in self.arguments else term
