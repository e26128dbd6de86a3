"""The taps that a float average counts, along each axis, for its divisor."""

from opgen.schedules.axis import AxisShape
from opgen.schedules.task import Task
from opgen.symbolic.conditions import Condition, IsTrue, choose
from opgen.symbolic.terms import Term, Variable, let

_INCLUDES = "count_include_pad"


def counts_padding(task: Task) -> Condition:
    if _INCLUDES not in (scalar.name for scalar in task.operator.scalars):
        return False
    if task.scalars is None:
        return IsTrue(Variable(_INCLUDES))
    return bool(task.scalars[_INCLUDES]) and not task.scalars.get("has_divisor_override")


def counted_taps(task: Task, axis: AxisShape) -> Term:
    """The current window's taps that count. A variable needs `axis.taps` declared first."""
    if counts_inside(task, axis):
        return axis.taps
    return let(f"{axis.letter}_counted", choose(counts_padding(task), axis.padded_taps, axis.taps))


def counts_inside(task: Task, axis: AxisShape) -> bool:
    """Whether the taps that count are those inside the input."""
    return counts_padding(task) is False or not axis.is_padded


def follows_from_taps(task: Task, axis: AxisShape) -> bool:
    """Whether windows with the same taps inside the input count the same."""
    return counts_inside(task, axis) or isinstance(counted_taps(task, axis), int)
