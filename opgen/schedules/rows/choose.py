"""Chooses among the row schedules, for one size of lanes."""

import math
from collections.abc import Iterator
from dataclasses import replace

from opgen.schedules import needs
from opgen.schedules.divisor import follows_from_taps
from opgen.schedules.lanes import Lanes
from opgen.schedules.merging import in_long_rows
from opgen.schedules.rows.along_rows import AlongRows
from opgen.schedules.rows.common_windows import CommonWindows, common_options
from opgen.schedules.rows.each_window import EachWindow, Option
from opgen.schedules.rows.folded_rows import FoldedRows
from opgen.schedules.rows.found_runs import FoundRuns, SmallRuns
from opgen.schedules.rows.gathered_planes import GatheredPlanes, one_plane, plane_lanes, plane_needs
from opgen.schedules.rows.long_windows import LongWindows
from opgen.schedules.rows.planned_runs import (
    PlannedRuns,
    RowPlans,
    SharedColumns,
    column_plans,
    has_taps,
    run_plans,
)
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.rows.runs import Run
from opgen.schedules.rows.shared_columns import column_needs
from opgen.schedules.rows.small_run import SmallRun
from opgen.schedules.rows.stretches import FixedAxis, fixed_axes
from opgen.schedules.rows.strided_windows import StridedWindows
from opgen.schedules.rows.walk import RowWalk
from opgen.schedules.schedule import Need
from opgen.schedules.shape import Shape
from opgen.schedules.task import Task
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import negation

# How many windows of the target's `unroll_taps` a layer's code may spell out.
_CODE_BUDGET = 2
_CODE_BUDGET_WITH_COSTLY_LOOPS = 9
# Among so many rows, one that masks every load costs about 1%.
_MANY_ROWS = 32
_FEW_EDGES = "few windows that an edge cuts"


def row_schedules(task: Task, lanes: Lanes, common: tuple[Need, ...] = ()) -> Iterator[RowWalk]:
    """Best first, up to the first whose own needs are met. Each also has the `common` ones."""
    if any(need.holds is False for need in common):
        yield plain_walk(task, lanes, "in_vectors").needing(*common)
        return
    for schedule in _candidates(task, lanes):
        yield schedule.needing(*common)
        if schedule.when is True:
            return


def narrow_schedules(task: Task, lanes: Lanes) -> Iterator[RowWalk]:
    """For pixels that would leave a microcontroller's vectors empty."""
    shape, vectors = task.shape, task.target.vectors
    if not (vectors and vectors.neighbours and lanes.is_vector and shape.kind == "window"):
        return
    if isinstance(shape.channels, int) and shape.channels >= lanes.count:
        return
    if shape.is_fixed and not (task.has_parts or lanes.indexed or lanes.dtype.is_float):
        shape = in_long_rows(shape)
        task = replace(task, shape=shape)
    maker, axes = RunMaker(task, shape, lanes, task.target.unroll_taps), fixed_axes(shape)
    common = [needs.speed(task), needs.fixed_shape(task)]
    if axes:
        common += [
            _few_edges(shape, axes),
            Need(len(axes) > 1 or not task.has_parts, "rows that it can do whole"),
            Need(not (lanes.indexed or lanes.dtype.is_float), "integers, without indices"),
            Need(axes[-1].dilation == 1, "no dilation along a row"),
        ]
    for kind in (StridedWindows if maker.has_wide_vectors else FoldedRows, AlongRows, LongWindows):
        empty = kind(task, shape, lanes, tuple(common), maker=maker)
        if axes and empty.when is True:
            empty = empty.needing(*empty.row_needs(axes[-1]))
        yield largest(empty, empty.choices(axes)) if axes and empty.when is True else empty


def plane_schedules(task: Task) -> Iterator[GatheredPlanes]:
    if lanes := plane_lanes(task):
        wanted = (needs.speed(task), needs.fixed_shape(task), needs.out_of_order(task))
        empty = GatheredPlanes(task, task.shape, lanes, (*wanted, *plane_needs(task, lanes)))
        if empty.when is True:
            *_, walk = row_schedules(one_plane(task), lanes.scalars)
            axes = fixed_axes(task.shape)
            if axes and any(axis.cut_windows for axis in axes):
                # A run for each kind of edge would take too much stack beside the vectors.
                walk = _layer_walk(walk.maker, axes)
            empty = empty.walking(walk)
        yield empty


def plain_walk(task: Task, lanes: Lanes, variety: str = "") -> EachWindow:
    """The least code that serves every call."""
    maker = RunMaker(task, task.shape, lanes, stem=f"{variety}_" if variety else "")
    run = maker.any_window(single=True) if maker.overhangs is False else maker.within_pixel()
    return replace(_walk_of_one_run(maker, run), variety=variety)


def _walk_of_one_run(maker: RunMaker, run: Run) -> EachWindow:
    options = (Option(True, run),)
    return EachWindow(maker.task, maker.shape, maker.lanes, maker=maker, options=options)


def _candidates(task: Task, lanes: Lanes) -> Iterator[RowWalk]:
    if _calls_are_costly(task, lanes):
        task = replace(task, shape=task.shape.with_rows_joined())
    shape, costly_loops = task.shape, task.target_has(Capability.COSTLY_LOOPS)
    maker = RunMaker(task, shape, lanes, task.target.unroll_taps, costly_loops)
    tuning = (
        needs.speed(task),
        Need(maker.unroll_taps > 0, "a target that writes windows out"),
        Need(_fits_stack(maker), "less stack than its runs would take"),
    )
    slides = Need(shape.kind == "window", "windows of one size")
    planned = PlannedRuns(
        task, shape, lanes, (*tuning, slides, needs.fixed_shape(task)), maker=maker
    )
    axes = fixed_axes(shape)
    if planned.when is False:
        yield planned
    if _wants_small_runs(task, lanes):
        yield _small_walk(RunMaker(task, shape, lanes))
    elif not all(need.holds for need in tuning):
        yield plain_walk(task, lanes)
    elif axes:
        walk = _layer_walk(maker, axes)
        yield from _planned(planned, axes, walk)
        yield walk
    elif slides.holds and shape.width.pooled != 1:
        maker = replace(maker, in_record=True)
        yield _walk(CommonWindows, maker, *common_options(maker))
    else:
        yield _walk(EachWindow, maker, Option(True, maker.any_window(single=True)))


def _calls_are_costly(task: Task, lanes: Lanes) -> bool:
    """Whether a layer's runs keep offsets in registers, which each call has to set up again."""
    plain = task.reduction.is_primitive and not (lanes.indexed or lanes.dtype.is_float)
    tuned = task.for_speed and task.shape.is_fixed and not task.has_parts
    return plain and tuned and task.target.offset_registers > 0


def _wants_small_runs(task: Task, lanes: Lanes) -> bool:
    plain = task.reduction.is_primitive and not (lanes.indexed or task.shape.is_fixed)
    plain = plain and task.shape.kind == "window"
    return plain and not task.for_speed and task.target_has(Capability.SMALL_STACK)


def _small_walk(maker: RunMaker) -> EachWindow:
    whole = SmallRun.like(maker.any_window())
    trimmed = replace(whole, name="windows_trimmed", trims_loads=True)
    options = (Option(negation(maker.overhangs), whole), Option(True, trimmed))
    return SmallRuns(maker.task, maker.shape, maker.lanes, maker=maker, options=options)


def _walk(kind: type[EachWindow], maker: RunMaker, *options: Option) -> EachWindow:
    near_end = None if maker.overhangs is False else maker.within_pixel()
    return kind(
        maker.task, maker.shape, maker.lanes, maker=maker, options=options, near_end=near_end
    )


def _layer_walk(maker: RunMaker, axes: list[FixedAxis]) -> EachWindow:
    """Finds its windows at run time, and writes out the one that no edge cuts."""
    single = len(axes[-1].whole) < 2
    options = [Option(True, maker.any_window(single))]
    if all(axis.whole for axis in axes):
        run = maker.written_out(tuple(axis.kernel for axis in axes), single, hot=True)
        options.insert(0, Option(has_taps(maker.shape, run.window), run))
    return _walk(EachWindow if single else FoundRuns, maker, *options)


def _planned(empty: PlannedRuns, axes: list[FixedAxis], walk: EachWindow) -> Iterator[RowWalk]:
    task, shape, maker = empty.task, empty.shape, empty.maker
    empty = replace(empty, near_end=_last_rows(walk, axes))
    # Parts divide the first axis, and a row that is also the last one never has room.
    whole_rows = len(axes) > 1 or not (task.has_parts or walk.near_end)
    empty = empty.needing(
        _few_edges(shape, axes),
        Need(follows_from_taps(task, shape.width), "a divisor that `ceil_mode` leaves alone"),
        Need(whole_rows and empty.row_has_room is not False, "rows that it can do whole"),
    )
    if empty.when is False:
        yield empty
        return
    if task.target_has(Capability.COSTLY_LOADS):
        wanted = (*empty.needs, *column_needs(maker, axes[-1]))
        shared = SharedColumns(task, shape, empty.lanes, wanted, maker=maker)
        yield shared if shared.when is False else largest(shared, column_plans(maker, axes))
    empty = empty.needing(Need(all(axis.stretches() for axis in axes), _FEW_EDGES))
    yield empty if empty.when is False else largest(empty, run_plans(maker, axes))


def _few_edges(shape: Shape, axes: list[FixedAxis]) -> Need:
    return Need(not shape.may_be_empty and all(axis.tap_counts for axis in axes), _FEW_EDGES)


def _last_rows(walk: EachWindow, axes: list[FixedAxis]) -> EachWindow | None:
    """The walk for rows that have no room for whole vectors."""
    if not walk.near_end:
        return None
    rows = math.prod(axis.pooled for axis in axes[:-1])
    if axes[-1].pooled == 1 or (walk.maker.has_wide_vectors and rows >= _MANY_ROWS):
        return _walk_of_one_run(walk.maker, walk.near_end)
    return walk


def largest(empty: PlannedRuns, choices: Iterator[RowPlans]) -> PlannedRuns:
    costly = empty.task.target_has(Capability.COSTLY_LOOPS)
    budget = empty.maker.unroll_taps * (_CODE_BUDGET_WITH_COSTLY_LOOPS if costly else _CODE_BUDGET)
    planned = (replace(empty, plans=plans) for plans in choices)
    fitting = next((each for each in planned if each.weight <= budget), None)
    return (fitting or empty).needing(Need(fitting is not None, "few enough kinds of window"))


def _fits_stack(maker: RunMaker) -> bool:
    """Whether runs that are written out keep a microcontroller's stack within 256 bytes."""
    task, shape, lanes = maker.task, maker.shape, maker.lanes
    if not task.target_has(Capability.SMALL_STACK):
        return True
    is_soft = maker.is_soft
    if is_soft and lanes.dtype.bits == 64 and lanes.indexed:
        # One tap fills the registers.
        return False
    has_sums = task.reduction.is_quantized
    burdens = (len(shape.axes) == 3, lanes.dtype.bits == 64, lanes.indexed, has_sums)
    heavy = sum(burdens) > 1 or (lanes.indexed and shape.channels != 1) or (task.routes and is_soft)
    if task.reduction.is_sum and not has_sums:
        # A float average's runs also carry what its divisor counts.
        heavy = heavy or len(shape.axes) + is_soft > 2
    return not (maker.spares_stack and heavy)
