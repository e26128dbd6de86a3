"""The needs that several schedules have."""

from opgen.schedules.lanes import Lanes
from opgen.schedules.schedule import Need
from opgen.schedules.shape import Shape
from opgen.schedules.task import Task
from opgen.schema.targets import Capability
from opgen.schema.types import Layout
from opgen.shapes.axes import INT32_MAX
from opgen.symbolic.conditions import Condition, all_of, at_most, equal

AS_A_LAYER = "describe the shape as a layer"


def speed(task: Task) -> Need:
    return Need(task.for_speed, "flash to spend", "set `optimize: speed`")


def fixed_shape(task: Task) -> Need:
    return Need(task.shape.is_fixed, "a shape that is known at generation", AS_A_LAYER)


def vectors(task: Task, lanes: Lanes) -> Need:
    what = f"vector instructions for this work on {lanes.dtype.name}"
    if task.target.vectors:
        return Need(lanes.is_vector, what)
    remedy = "name your CPU's target" if task.target.name == "portable" else ""
    return Need(False, what, remedy)


def several_channels(task: Task) -> Need:
    remedy = "use `layout: channels_last`" if task.variant.layout is Layout.CHANNELS_FIRST else ""
    return Need(task.shape.channels != 1, "several channels side by side in memory", remedy)


def positions_fit_lanes(task: Task) -> Need:
    index = task.variant.index
    narrow = (index is not None and index.element.bits <= 32) or task.target.pointer_bits <= 32
    fits = not task.indexed or narrow or at_most(task.shape.plane, INT32_MAX)
    return Need(fits, "positions that fit a lane of 32 bits")


def has_scratch(task: Task, lanes: Lanes) -> bool:
    """Whether the schedules that keep rows on the stack are candidates at all."""
    return lanes.is_vector and task.target_has(Capability.SCRATCH_ROWS)


def out_of_order(task: Task) -> Need:
    return Need(not task.in_place, "to write the outputs out of order", "leave out `in_place`")


def no_overlap(shape: Shape) -> Need:
    apart = (axis.pooled == 1 or at_most(axis.span, axis.stride) for axis in shape.axes)
    return Need(shape.kind == "window" and all_of(*apart), "windows that do not overlap")


def covers_input(shape: Shape, may_overlap: bool = False) -> Condition:
    """Whether the windows are sure to leave no element out."""
    tests = (
        all_of(
            axis.pooled == 1
            or (
                at_most(axis.stride, axis.kernel)
                if may_overlap
                else equal(axis.kernel, axis.stride)
            ),
            equal(axis.dilation, 1),
            at_most(axis.before + axis.size, axis.extent),
        )
        for axis in shape.axes
    )
    return shape.kind == "adaptive" or all_of(*tests)
