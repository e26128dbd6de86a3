"""Small windows of one channel, with a lane for each of several neighbouring outputs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from opgen.schedules import needs
from opgen.schedules.accumulator import Accumulator
from opgen.schedules.lanes import Lanes
from opgen.schedules.rows.choose import largest
from opgen.schedules.rows.each_window import Option
from opgen.schedules.rows.found_runs import FoundRuns
from opgen.schedules.rows.planned_runs import PlannedRuns, RowPlan, run_plans
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import COUNT, Run
from opgen.schedules.rows.stretches import FixedAxis, fixed_axes
from opgen.schedules.rows.strided_windows import GatheredRun, StridedWindows
from opgen.schedules.rows.walk import AnyRun, RowWalk
from opgen.schedules.schedule import Need
from opgen.schedules.tail import Tail
from opgen.schedules.task import FEW_TAPS, Task
from opgen.schema.reductions import Law
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import all_of, at_most, equal
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Address, Call, Term, Variable, round_up

# With fewer windows in a vector, scalar code is as fast.
_FEWEST_GATHERED = 4


@dataclass(frozen=True, kw_only=True)
class StridedRun(Run):
    """Windows that are `stride` pixels apart.

    With several channels the stride is 1, and each lane has one channel of a window.
    """

    lanes: int
    stride: int
    # Whether its sums take every other element themselves, and so have their lanes out of order.
    adds_pairs: bool

    template = "strided_windows"
    gathers = False

    @property
    def vectors(self) -> Tail:
        return Tail("ow", 0, self.outputs, self.lanes)

    @property
    def first_tap(self) -> Address:
        """Of the first lane's window."""
        return Address("input", self.vectors.index * self.stride)

    @property
    def row_loops(self) -> list[Loop]:
        return [axis.loop for axis in self.axes[:-1] if axis.is_looped]

    @property
    def rows(self) -> list[Address]:
        """Where each row that is written out starts, in the first lane's window."""
        return [Address("first_tap", offset) for offset in self.row_offsets]

    @property
    def later_taps(self) -> tuple[list[Loop], list[Term]]:
        """The taps of a row after its first: a loop over them, or else each one."""
        taps = self.axes[-1].taps
        loop = Loop("w", 1, taps)
        return ([], list(range(1, taps))) if isinstance(taps, int) else ([loop], [loop.index])

    def adding(self, tap: Term) -> Call:
        """The sum, with this tap of each lane's window added."""
        total, row, taps = Variable("total"), Variable("taps"), self.axes[-1].taps
        if self.stride == 1:
            later = Call("vec_load_at", (row, tap * self.channels))
            return Call("sum_add", (total, Call("vec_load", (row,)) if tap == 0 else later))
        # It is the even or the odd one of pairs, which reach no further than the last window does.
        starts_pair = self.adds_pairs and isinstance(taps, int) and tap in range(0, taps - 1, 2)
        phase, at = ("even", tap) if tap == 0 or starts_pair else ("odd", tap - 1)
        if self.adds_pairs:
            return Call(f"sum_add_{phase}", (total, Address("taps", at)))
        return Call("sum_add", (total, Call(f"vec_load_{phase}", (Address("taps", at),))))


@dataclass(frozen=True, kw_only=True)
class _InLanes(RowWalk):
    """Its maker's runs are scalar, and serve the windows that an edge cuts."""

    nest, summary = StridedWindows.nest, StridedWindows.summary
    laws = (Law.REORDERABLE,)

    @property
    def accumulator(self) -> Accumulator:
        return Accumulator(self.task, self.maker.lanes)

    @property
    def advice(self) -> list[str]:
        return []


@dataclass(frozen=True, kw_only=True)
class PlannedStridedSums(_InLanes, PlannedRuns):
    walk_template = PlannedRuns.walk_template


@dataclass(frozen=True, kw_only=True)
class FoundStridedSums(_InLanes, FoundRuns):
    walk_template = FoundRuns.walk_template

    @property
    def setup(self) -> list[Term]:
        return [self.shape.width.whole_end]


def strided_sums(task: Task, lanes: Lanes) -> Iterator[RowWalk]:
    """For a task with few taps. A kernel gets one for each stride."""
    width, axes = task.shape.width, fixed_axes(task.shape)
    strides, channels = _strides(task), task.shape.channels
    what = f"a stride of {' or '.join(map(str, strides))} along the rows, within the window"
    whole = len(axes[-1].whole) if axes else width.pooled
    # A gather can leave some lanes idle.
    may_idle = task.sums.gathers and axes and channels == 1
    fewest = min(_FEWEST_GATHERED, lanes.count) if may_idle else lanes.count
    for stride in strides:
        suits = all_of(equal(width.stride, stride), at_most(stride, width.kernel))
        wanted = [
            needs.out_of_order(task),
            Need(at_most(fewest, whole * channels), f"{fewest} whole windows in a row"),
            Need(not width.is_adaptive and suits, what),
        ]
        if axes and stride == 2 and task.sums.adds_pairs:
            # Such lanes are little faster than scalar code, so the overlap must be small.
            is_thrifty = at_most(4 * round_up(whole, lanes.count), 5 * whole)
            wanted.append(Need(is_thrifty, "rows whose last vector repeats few windows"))
        shape, variety = task.shape.fixing(stride=(stride,)), f"stride{stride}"
        maker = RunMaker(task, shape, lanes.scalars, stem=f"{variety}_")
        found = FoundStridedSums(task, shape, lanes, tuple(wanted), variety, maker=maker)
        if axes and found.when is True:
            yield from _planned(found, axes)
        yield _found(found)


def _strides(task: Task) -> list[int]:
    """Those for which the target can bring a tap of each window into a lane."""
    sums, stride = task.sums, task.shape.width.stride
    if task.shape.channels != 1:
        return [1]
    strides = [1, 2] if sums.loads_pairs or sums.adds_pairs else [1]
    is_gathered = sums.gathers and isinstance(stride, int) and 2 < stride <= FEW_TAPS
    return [*strides, stride] if isinstance(stride, int) and is_gathered else strides


def _planned(found: FoundStridedSums, axes: list[FixedAxis]) -> Iterator[RowWalk]:
    task, lanes = found.task, found.lanes
    # Parts divide the first axis, and so may cut a row short.
    if not all(axis.stretches() for axis in axes) or (len(axes) == 1 and task.has_parts):
        return

    maker, width = replace(found.maker, unroll_taps=task.target.unroll_taps, stem=""), axes[-1]

    def in_vectors(run: AnyRun, windows: int) -> AnyRun:
        assert isinstance(run, Run)
        if width.stride <= 2 and at_most(lanes.count, windows * run.channels):
            return _loaded(run, found)
        size = (windows - 1) * width.stride + width.kernel
        whole = replace(width, size=size, pooled=windows, before=0)
        column = maker.run((*run.window[:-1], 1), single=True)
        return GatheredRun(run.name, column, whole, lanes.count, may_overlap=True)

    def in_lanes(plan: RowPlan) -> RowPlan:
        return tuple((in_vectors(run, s.count) if s.count > 1 else run, s) for run, s in plan)

    empty = PlannedStridedSums(task, found.shape, lanes, found.needs, maker=maker)
    choices = run_plans(maker, axes)
    yield largest(empty, (tuple((when, in_lanes(p)) for when, p in plans) for plans in choices))


def _found(empty: FoundStridedSums) -> RowWalk:
    maker, (*outer, width) = empty.maker, empty.shape.axes
    known = [*(axis.taps for axis in outer), width.kernel]
    run = maker.run(tuple(taps if isinstance(taps, int) else None for taps in known))
    fills = Option(at_most(empty.lanes.count, COUNT), _loaded(run, empty))
    # On a microcontroller, finding each run takes more instructions than the vectors save.
    is_cheap = not (empty.task.target_has(Capability.COSTLY_LOOPS) or empty.task.sums.gathers)
    fixed = needs.fixed_shape(empty.task)
    need = Need(is_cheap, f"{fixed.what}, and few windows that an edge cuts")
    return replace(empty, options=(fills, Option(True, maker.any_window()))).needing(need)


def _loaded(run: Run, walk: RowWalk) -> StridedRun:
    stride = walk.shape.width.stride
    assert isinstance(stride, int)
    adds_pairs = stride == 2 and walk.task.sums.adds_pairs
    return StridedRun(**vars(run), lanes=walk.lanes.count, stride=stride, adds_pairs=adds_pairs)
