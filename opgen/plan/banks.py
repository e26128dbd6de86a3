"""The schedule for large windows over many channels, as in global pooling."""

from dataclasses import dataclass

from opgen.plan.lanes import Lanes
from opgen.plan.schedule import Schedule
from opgen.plan.shape import Shape
from opgen.plan.terms import Condition, at_most, below


@dataclass(frozen=True)
class Banks(Schedule):
    nest = "banks"

    vectors = 4


def bank_schedule(shape: Shape, lanes: Lanes, unroll_taps: int, fits: Condition) -> Banks:
    """Leaves to the direct schedule the windows that it writes out."""
    large = shape.kind == "adaptive" or below(unroll_taps, shape.taps)
    many = at_most(Banks.vectors * lanes.count, shape.channels)
    return Banks("pool_banks", fits, shape, lanes).only_if(many, large, shape.occupied)
