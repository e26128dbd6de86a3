"""When 8- and 16-bit maxima are faster in lanes of 32 bits, which are few enough to transpose.

Those are the indexed lanes. Nothing stores their positions, so the compiler leaves them out.
"""

from collections.abc import Sequence

from opgen.schedules import needs
from opgen.schedules.lanes import Lanes, widest_lanes
from opgen.schedules.schedule import Schedule
from opgen.schedules.task import Task
from opgen.schedules.wide.across_columns import AcrossColumns
from opgen.schedules.wide.across_planes import AcrossPlanes
from opgen.schedules.wide.along_window import AlongWindow
from opgen.schedules.wide.strips import GatheredStrip


def widened_lanes(task: Task, lanes: Lanes) -> Lanes | None:
    """Indexed lanes cannot clamp, and a kernel has one kind of lanes for all its windows."""
    operator = task.operator
    is_maximum = operator.reduction is not None and operator.reduction.combine == "max"
    is_planar = task.shape.is_fixed and task.shape.channels == 1
    if is_maximum and is_planar and needs.has_scratch(task, lanes) and not operator.ranges:
        widened = widest_lanes(task.target, lanes.dtype, indexed=True)
        return widened if 1 < widened.count < lanes.count else None
    return None


def suits_widened(narrow: Sequence[Schedule], widened: Sequence[Schedule]) -> bool:
    """Takes one function's schedules in each kind of lanes."""
    best, rival = narrow[0], widened[0]
    if isinstance(best, AlongWindow) and best.is_short is False and not best.lanes.dtype.is_float:
        # The compiler reduces the lanes of integers in a few steps.
        return False
    gathers = isinstance(rival, AcrossColumns) and isinstance(rival.strip, GatheredStrip)
    return gathers or isinstance(rival, AcrossPlanes)
