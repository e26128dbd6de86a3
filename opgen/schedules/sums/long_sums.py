"""Adds up large windows, with sums that stay in registers for as long as they cannot overflow."""

from dataclasses import dataclass, fields, replace
from typing import Any

from opgen.schedules.accumulator import Accumulator
from opgen.schedules.delivery import Place
from opgen.schedules.lanes import Lanes
from opgen.schedules.rows.each_window import EachWindow
from opgen.schedules.rows.long_windows import LongWindowRun, LongWindows
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import Run
from opgen.schedules.rows.stages import Block, plan_stages
from opgen.schema.reductions import Law
from opgen.schema.targets import Capability, Sums
from opgen.symbolic.conditions import choose, equal
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Address, Local, Term, Variable, least, let

# So many bytes add up within 16 bits.
_BLOCK = 256
# How many vectors a pass spells out where the number of taps is known, and where not.
_WRITTEN_IF_KNOWN, _WRITTEN_IF_NOT = 36, 8


@dataclass(frozen=True)
class Pass:
    """Each turn of `loop` goes through the window for `vectors` side by side.

    It writes `room` channels.
    """

    loop: Loop
    vectors: int
    room: Term

    @property
    def sums(self) -> list[str]:
        return [f"sum{number}" for number in range(self.vectors)]


@dataclass(frozen=True, kw_only=True)
class LongRun(Run):
    """One window, with lanes across its channels."""

    lanes: Lanes
    sums: Sums
    side_by_side: int
    has_few_taps: bool
    # Whether only the loop over a block has a frame of its own, which is then a small one.
    adds_apart: bool

    template = "long_sums"

    @property
    def keeps_frame(self) -> bool:
        return bool(self.arguments) and not self.adds_apart

    @property
    def passes(self) -> list[Pass]:
        """The channels that fill no whole group come first.

        Their vector reads on into later channels, which even in place are not yet overwritten.
        """
        channels, lanes = self.channels, self.lanes.count
        group = self.side_by_side * lanes
        odd = 0 if self.sums.in_words else channels % lanes
        spare = channels % group
        grouped = Pass(Loop("c", spare, channels, group), self.side_by_side, group)
        if not isinstance(channels, int):
            c = Variable("c")
            room = lanes if odd == 0 else (channels - c - 1) % lanes + 1
            if self.side_by_side == 1:
                return [Pass(Loop("c", 0, channels, room), 1, room)]
            return [Pass(Loop("c", 0, spare, room), 1, room), grouped]
        assert isinstance(odd, int) and isinstance(spare, int)
        passes = [
            Pass(Loop("c", 0, odd, odd), 1, odd),
            Pass(Loop("c", odd, spare, spare - odd), (spare - odd) // lanes, spare - odd),
            grouped,
        ]
        return [each for each in passes if each.loop.begin != each.loop.end]

    @property
    def block_parameters(self) -> list[Variable]:
        """What the function of a block is told, if it has one."""
        numbers = self.axes[-1].step, self.block(self.passes[0]).count
        return [each for each in numbers if isinstance(each, Variable)]

    def block(self, each: Pass) -> Block:
        width = self.axes[-1]
        return self._block(each.loop.index, width.taps, width.step, each.vectors)

    def along_rows(self) -> LongWindowRun:
        """The same window of one channel, with the lanes along its rows."""
        lanes = self.lanes.count
        vectors = self.axes[-1].taps // lanes
        # A row of no vector fails the schedule's needs.
        block = self._block(0, 1 if vectors == 0 else vectors, lanes, 1)
        run = {field.name: getattr(self, field.name) for field in fields(Run)}
        return LongWindowRun(**run, vectors=block, rest=vectors * lanes)

    def _block(self, first: Term, taps: Term, step: Term, vectors: int) -> Block:
        rows = [axis for axis in self.axes[:-1] if axis.taps != 1]
        may_overflow = self.lanes.is_vector and self.lanes.dtype.bits == 8 and not self.has_few_taps
        size = _block_size(taps) if may_overflow else taps
        blocks = Loop("first", 0, taps, size)
        count = size
        if not blocks.turns_once and taps % size != 0:
            count = let("count", least(taps - blocks.index, size))
            blocks = replace(blocks, locals=(count,) if isinstance(count, Local) else ())
        start = first + sum(axis.loop.index * axis.step for axis in rows) + blocks.index * step
        reach = max(self.sums.largest_offset - (vectors - 1) * self.lanes.count, 0)
        most = _WRITTEN_IF_KNOWN * 2 // (len(self.passes) + 1)
        most = most if isinstance(count, int) else _WRITTEN_IF_NOT
        stages = plan_stages(count, step, max(most // vectors, 1), reach)
        loops = [*(axis.loop for axis in rows), blocks]
        loops = [replace(loop, spares_stack=self.adds_apart) for loop in loops]
        return Block(loops, Address("input", start), count, stages, pins_start=start != 0)

    def vector_place(self, each: Pass, number: int) -> Place:
        lanes = self.lanes.count
        room = None if each.room == each.vectors * lanes else each.room
        return replace(self.lane_place(each, number * lanes), room=room)

    def lane_place(self, each: Pass, lane: Term) -> Place:
        return replace(self.place(0), channel=each.loop.index + lane)

    def lane_loops(self, each: Pass) -> list[Loop]:
        """Over the sums that are finished one by one, unless they are written out."""
        return [] if self.has_few_taps else [Loop("lane", 0, each.room)]

    def written_lanes(self, each: Pass) -> list[Term]:
        loops = self.lane_loops(each)
        return [loops[0].index] if loops else list(range(each.vectors * self.lanes.count))


@dataclass(frozen=True, kw_only=True)
class LongSums(EachWindow):
    nest = "long_sums"
    summary = "adds up a large window for several vectors of channels at once"
    laws = (Law.REORDERABLE,)

    @property
    def lane_accumulator(self) -> Accumulator:
        """For the sums that are finished one by one."""
        return Accumulator(self.task, Lanes(self.lanes.dtype, indexed=False))

    @property
    def finishes_in_lanes(self) -> bool:
        return self.task.has_few_taps and not self.task.sums.in_words


@dataclass(frozen=True, kw_only=True)
class RowSums(LongSums):
    nest, summary = LongWindows.nest, LongWindows.summary

    @property
    def advice(self) -> list[str]:
        return []


def long_run(maker: RunMaker) -> LongRun:
    task, shape = maker.task, maker.shape
    window = tuple(axis.taps if isinstance(axis.taps, int) else None for axis in shape.axes)
    run = maker.run(window, single=True)
    side_by_side = task.sums.vectors
    if task.target_has(Capability.SMALL_STACK):
        # Totals take stack, and so do the registers that more vectors would need.
        most = side_by_side if task.has_few_taps else 2
        side_by_side = min(side_by_side, most) if shape.is_fixed else 1
    changed: dict[str, Any] = vars(run) | {
        "name": f"{maker.stem}sum_window",
        "arguments": _with_rows_joined(maker, run.arguments),
        "adds_apart": maker.spares_stack and not (shape.is_fixed or task.has_few_taps),
        "axes": tuple(replace(axis, written=1) for axis in run.axes),
    }
    return LongRun(
        **changed,
        has_few_taps=task.has_few_taps,
        lanes=maker.lanes,
        sums=task.sums,
        side_by_side=side_by_side,
    )


def _with_rows_joined(maker: RunMaker, arguments: tuple[Local, ...]) -> tuple[Local, ...]:
    """A kernel passes a window of whole rows as one long row."""
    height, width = maker.shape.height, maker.shape.width
    if maker.shape.is_fixed or height is None:
        return arguments
    joins = equal(width.taps, width.size)
    values = {
        "h_taps": choose(joins, 1, height.taps),
        "w_taps": choose(joins, height.taps * width.taps, width.taps),
    }
    return tuple(replace(each, value=values.get(each.name, each.value)) for each in arguments)


def _block_size(taps: Term) -> int:
    """Equal blocks need no loop for what is left of the last one."""
    if not isinstance(taps, int):
        return _BLOCK
    sizes = range(min(taps, _BLOCK), _BLOCK // 4, -1)
    return next((size for size in sizes if taps % size == 0), min(taps, _BLOCK))
