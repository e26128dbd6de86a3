"""Lists the schedules of wide vectors, best first."""

from collections.abc import Iterator

from opgen.schedules import needs
from opgen.schedules.lanes import Lanes
from opgen.schedules.schedule import Need, Schedule
from opgen.schedules.task import Task
from opgen.schedules.wide.across_columns import reduces_by_rows
from opgen.schedules.wide.across_planes import across_planes
from opgen.schedules.wide.along_window import along_window
from opgen.schedules.wide.channel_blocks import channel_blocks
from opgen.schedules.wide.column_choices import gathered_columns, loaded_columns
from opgen.schedules.wide.route_channels import route_channels
from opgen.schedules.wide.sliding import sliding_schedules
from opgen.schedules.wide.taps import gap
from opgen.symbolic.conditions import Condition, any_of, at_most, below, equal, unequal
from opgen.symbolic.terms import least

# From this many vectors in a window's row, lanes along it repay reducing them at the end: where
# gathering transposes whole registers, and where it loads each lane by itself.
_LONG_ROW_TRANSPOSED = 32
_LONG_ROW = 2
_FEW_TAPS = 256


def wide_schedules(task: Task, lanes: Lanes) -> Iterator[Schedule]:
    if needs.has_scratch(task, lanes):
        common = needs.speed(task), needs.out_of_order(task), needs.positions_fit_lanes(task)
        yield from (schedule.needing(*common) for schedule in _candidates(task, lanes))


def _candidates(task: Task, lanes: Lanes) -> Iterator[Schedule]:
    shape = task.shape
    if shape.kind == "window" and not task.routes:
        yield from sliding_schedules(task, shape, lanes)
    if shape.channels != 1:
        yield from (
            route_channels(task, lanes) if task.routes else [channel_blocks(task, shape, lanes)]
        )
        return
    if shape.kind == "window":
        yield from loaded_columns(task, lanes)
    if lanes.transposes:
        yield across_planes(task, shape, lanes).needing(*_planes_pay(task, lanes))
    if shape.kind == "window":
        yield gathered_columns(task, lanes).needing(*_gathering_pays(task, lanes))
    yield along_window(task, shape, lanes)


def _planes_pay(task: Task, lanes: Lanes) -> Iterator[Need]:
    shape = task.shape
    area = shape.plane // shape.pooled_plane
    if shape.kind == "window":
        area = least(shape.taps, shape.plane)
        yield Need(below(shape.width.pooled, lanes.count), "few outputs in a row")
    if reduces_by_rows(task.reduction):
        small = below(area, _LONG_ROW_TRANSPOSED * lanes.count)
        yield Need(any_of(small, _is_dilated(task)), "a smaller window")


def _gathering_pays(task: Task, lanes: Lanes) -> Iterator[Need]:
    width = task.shape.width
    # It takes a turn for each tap in the padding too, of which there may be billions.
    inside = any_of(at_most(width.kernel, _FEW_TAPS), at_most(width.kernel, 2 * width.size + 1))
    yield Need(inside, "a window that is not mostly padding")
    if reduces_by_rows(task.reduction):
        vectors = _LONG_ROW_TRANSPOSED if lanes.transposes else _LONG_ROW
        short = below(width.kernel, vectors * lanes.count)
        yield Need(any_of(short, equal(width.stride, 1), _is_dilated(task)), "a narrower window")


def _is_dilated(task: Task) -> Condition:
    """Then lanes cannot lie along the window."""
    return any_of(*(unequal(gap(axis), 1) for axis in task.shape.axes))
