"""The schedule for one channel a pixel and wide windows, with lanes along a window's rows."""

from dataclasses import dataclass, replace

from opgen.plan.lanes import Lanes
from opgen.plan.schedule import Schedule
from opgen.plan.shape import Shape
from opgen.plan.terms import Condition, at_most, least


@dataclass(frozen=True)
class Spans(Schedule):
    nest = "spans"

    @property
    def one_lane(self) -> Lanes:
        return replace(self.lanes, count=1)


def span_schedule(shape: Shape, lanes: Lanes, fits: Condition) -> Spans:
    if shape.kind == "adaptive":
        return Spans("pool_spans", fits, shape, lanes)
    special = shape.fixing(dilation=(1,) * len(shape.axes))
    area = least(shape.taps, shape.plane)
    schedule = Spans("pool_spans", fits, special, lanes)
    return schedule.only_if(shape.matches(special), at_most(lanes.count, area))
