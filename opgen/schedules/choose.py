"""Chooses the schedules of a pool or a mean. Layers and kernels follow the same rules.

In a layer every need is known to be met or not, and one schedule is left. A kernel keeps each
one that a call may meet, and tests them at run time.
"""

from collections.abc import Iterator

from opgen.schedules import needs
from opgen.schedules.accumulator import has_tuned_primitives
from opgen.schedules.halving import suits_half
from opgen.schedules.lanes import Lanes, half_lanes, summed_lanes, widest_lanes
from opgen.schedules.rows.choose import narrow_schedules, plain_walk, plane_schedules, row_schedules
from opgen.schedules.scatter.choose import scatter_schedules
from opgen.schedules.schedule import Need, Schedule, until_served
from opgen.schedules.spread.choose import spread_schedules
from opgen.schedules.sums.choose import sum_schedules
from opgen.schedules.task import Task
from opgen.schedules.wide.choose import wide_schedules
from opgen.schedules.wide.widening import suits_widened, widened_lanes


def consider(task: Task) -> tuple[Schedule, ...]:
    """The candidates, best first, up to the first that serves every call."""
    operator = task.operator
    if not (operator.reduction or operator.scatter):
        return ()
    if operator.reduction and operator.reduction.is_quantized:
        return until_served(sum_schedules(task))
    lanes = widest_lanes(task.target, task.variant.dtype, task.indexed)
    if operator.scatter == "spread" or (operator.reduction and operator.reduction.is_float_average):
        lanes = summed_lanes(task.target, task.variant.dtype)
    elif operator.reduction and not has_tuned_primitives(task):
        lanes = lanes.scalars
    candidates = _at_best_size(task, lanes)
    if wider := widened_lanes(task, lanes):
        widened = _at_best_size(task, wider)
        return widened if suits_widened(usable(candidates), usable(widened)) else candidates
    return candidates


def usable(candidates: tuple[Schedule, ...]) -> tuple[Schedule, ...]:
    return tuple(schedule for schedule in candidates if schedule.when is not False)


def _at_best_size(task: Task, lanes: Lanes) -> tuple[Schedule, ...]:
    whole = _candidates(task, lanes)
    if half := half_lanes(task.target, lanes):
        halved = _candidates(task, half)
        return halved if suits_half(usable(whole), usable(halved)) else whole
    return whole


def _candidates(task: Task, lanes: Lanes) -> tuple[Schedule, ...]:
    if task.operator.reduction:
        return until_served(_reducing(task, lanes))
    if task.operator.scatter == "spread":
        return until_served(spread_schedules(task, lanes))
    return tuple(scatter_schedules(task, lanes))


def _reduces_in_vectors(task: Task, lanes: Lanes) -> Need:
    if has_tuned_primitives(task) or task.reduction.is_float_average:
        return needs.vectors(task, lanes)
    # No target and no layout would help, so this has no remedy.
    return Need(False, "`max`, or `min` of integers, with no `accumulator` or `finish`")


def _reducing(task: Task, lanes: Lanes) -> Iterator[Schedule]:
    in_vectors = (
        _reduces_in_vectors(task, lanes),
        needs.several_channels(task),
        needs.positions_fit_lanes(task),
    )
    yield from narrow_schedules(task, lanes)
    yield from plane_schedules(task)
    faster = []
    for candidates in (wide_schedules(task, lanes), row_schedules(task, lanes, in_vectors)):
        for schedule in candidates:
            faster.append(schedule)
            yield schedule
    scalars = lanes.scalars
    if usable(tuple(faster)):
        # What a kernel's vectors leave is too rare to deserve tuned code.
        yield plain_walk(task, scalars, variety="scalar")
    else:
        yield from row_schedules(task, scalars)
