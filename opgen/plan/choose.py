"""Chooses a function's schedules. Layers and kernels follow the same rules.

In a layer every condition is known, and one schedule is left. A kernel tests them at run time.
"""

from collections.abc import Iterator
from dataclasses import replace

from opgen.geometry import INT32_MAX
from opgen.plan.banks import bank_schedule
from opgen.plan.direct import Needs, direct
from opgen.plan.halving import suits_half
from opgen.plan.lanes import Lanes, half_lanes, widest_lanes
from opgen.plan.schedule import Schedule
from opgen.plan.shape import Shape
from opgen.plan.shortcuts import braid_schedule, spread_schedules
from opgen.plan.sliding import sliding_schedules
from opgen.plan.spans import span_schedule
from opgen.plan.strips import strip_schedules
from opgen.plan.terms import Condition, at_most
from opgen.schema.arguments import Variant
from opgen.schema.project import Project
from opgen.schema.targets import Target


def choose_schedules(project: Project, shape: Shape, needs: Needs) -> tuple[Schedule, ...]:
    kind = needs.variant.operator.schedule
    if kind == "plain":
        return ()
    variant = needs.variant
    indexed = variant.index is not None or kind == "route"
    lanes = widest_lanes(needs.target, variant.dtype, indexed)
    candidates = _shortcuts if kind == "scatter" else _candidates
    chosen = _reachable(candidates(project, shape, needs, lanes))
    if half := half_lanes(needs.target, lanes):
        halved = _reachable(candidates(project, shape, needs, half))
        return halved if suits_half(chosen, halved) else chosen
    return chosen


def _reachable(candidates: Iterator[Schedule]) -> tuple[Schedule, ...]:
    chosen = []
    for schedule in candidates:
        if schedule.when is not False:
            chosen.append(schedule)
        if schedule.when is True:
            break
    return tuple(chosen)


def _candidates(project: Project, shape: Shape, needs: Needs, lanes: Lanes) -> Iterator[Schedule]:
    """Best first. The last one serves every call."""
    target, variant, indexed = needs.target, needs.variant, lanes.indexed
    unroll_taps = target.unroll_taps if project.optimize == "speed" else 0
    fits = _positions_fit_lanes(project, variant, shape) if indexed else True
    # Only the direct schedule writes each output in turn, which is what makes in place safe.
    if _uses_scratch(project, lanes) and not needs.in_place:
        yield from _with_scratch(target, variant, shape, lanes, fits)
        if shape.channels == 1 and not isinstance(shape.images, int):
            # A kernel leaves only rare windows to scalar code.
            unroll_taps = 0
    if lanes.is_vector and shape.channels != 1:
        yield direct("pool_channels", fits, shape, lanes, unroll_taps, needs)
        if fits is not False:
            # What is left is too rare to deserve code of its own.
            unroll_taps = 0
    scalars = replace(lanes, count=1)
    yield direct("pool_elements", True, shape, scalars, unroll_taps, needs)


def _with_scratch(
    target: Target, variant: Variant, shape: Shape, lanes: Lanes, fits: Condition
) -> Iterator[Schedule]:
    """The schedules of CPUs with wide vectors, and kilobytes of stack to spare."""
    assert target.vectors
    routes = variant.operator.schedule == "route"
    if shape.kind == "window" and not routes:
        yield from sliding_schedules(shape, lanes, target, fits)
    if shape.channels == 1:
        if shape.kind == "window":
            yield from strip_schedules(shape, lanes, (1, *target.vectors.strides), routes, fits)
        yield span_schedule(shape, lanes, fits)
    elif not routes:
        yield bank_schedule(shape, lanes, target.unroll_taps, fits)


def _shortcuts(project: Project, shape: Shape, needs: Needs, lanes: Lanes) -> Iterator[Schedule]:
    """What a scatter tries before its plain loop."""
    target, variant = needs.target, needs.variant
    if not _uses_scratch(project, lanes):
        return
    assert target.vectors and variant.index
    if target.vectors.spreads and shape.kind == "window" and variant.dtype.is_float:
        fits = _positions_fit_lanes(project, variant, shape)
        yield from (schedule.only_if(fits) for schedule in spread_schedules(shape, lanes))
    if shape.channels == 1 and variant.index.within == "plane":
        yield braid_schedule(shape, lanes)


def _uses_scratch(project: Project, lanes: Lanes) -> bool:
    return lanes.is_vector and project.target.scratch_bytes > 0 and project.optimize == "speed"


def _positions_fit_lanes(project: Project, variant: Variant, shape: Shape) -> Condition:
    narrow_format = variant.index is not None and variant.index.element.bits <= 32
    return narrow_format or project.target.pointer_bits <= 32 or at_most(shape.plane, INT32_MAX)
