"""The schedule that reads each window afresh, with lanes across the channels."""

import itertools
import math
from dataclasses import dataclass

from opgen.plan.lanes import Lanes
from opgen.plan.schedule import Schedule
from opgen.plan.shape import AxisShape, Shape
from opgen.plan.terms import Condition, Term, all_of, at_most, below, equal, round_up

# The windows that a kernel writes out tap by tap, by rank.
_COMMON_WINDOWS = {
    1: ((2,), (3,), (4,)),
    2: ((2, 2), (3, 3)),
    3: ((2, 2, 2), (3, 3)),
}


@dataclass(frozen=True)
class Tap:
    """`offset` counts pixels from the window's first tap, and `number` counts taps."""

    offset: Term
    number: Term


@dataclass(frozen=True)
class Run:
    """Neighbouring windows that are whole along `axes`, and so need no bounds tests there."""

    when: Condition
    axes: tuple[AxisShape, ...]

    @property
    def is_whole(self) -> Condition:
        """Whether the window at `ow` is in the run, given that it ends within the row."""
        width = self.axes[-1]
        return all_of(
            *(equal(axis.end - axis.begin, axis.span) for axis in self.axes[:-1] if axis.clips),
            not width.clips_begin or at_most(width.before, width.output * width.stride),
        )

    @property
    def taps(self) -> list[Tap]:
        steps = [range(axis.kernel) for axis in self.axes]  # type: ignore[arg-type]
        return [
            Tap(
                sum(j * a.dilation * a.pitch for j, a in zip(tap, self.axes, strict=True)),
                sum(j * a.tap_pitch for j, a in zip(tap, self.axes, strict=True)),
            )
            for tap in itertools.product(*steps)
        ]


@dataclass(frozen=True)
class Direct(Schedule):
    nest = "direct"

    runs: tuple[Run, ...] = ()

    @property
    def spills(self) -> bool:
        """Whether a pixel's last vector runs on into the next pixel, which later overwrites it."""
        return self.reach != self.shape.channels

    @property
    def reach(self) -> Term:
        return round_up(self.shape.channels, self.lanes.count)

    @property
    def has_border(self) -> bool:
        """Whether some window lies outside every run."""
        covering = [r for r in self.runs if r.when is True and not any(a.clips for a in r.axes)]
        return self.spills or not covering

    def reads_end_of(self, axis: AxisShape) -> bool:
        return self.has_border or axis.name not in [each.name for each in self.runs[0].axes]


def direct(name: str, when: Condition, shape: Shape, lanes: Lanes, unroll_taps: int) -> Direct:
    return Direct(name, when, shape, lanes, _runs(shape, unroll_taps))


def _runs(shape: Shape, unroll_taps: int) -> tuple[Run, ...]:
    if shape.kind == "adaptive":
        return ()
    kernel = tuple(axis.kernel for axis in shape.axes if isinstance(axis.kernel, int))
    if kernel:
        # The most axes, from the last, whose taps are few enough to write out.
        windows = tuple(kernel[first:] for first in range(len(kernel)))
    else:
        windows = _COMMON_WINDOWS[len(shape.axes)]
    runs = []
    for window in windows:
        known = shape if kernel else shape.fixing(kernel=window, dilation=(1,) * len(window))
        axes = known.axes[-len(window) :]
        if math.prod(window) <= unroll_taps and all(axis.has_whole_window for axis in axes):
            looped = shape.axes[: -len(window)]
            occupied = (below(axis.begin, axis.end) for axis in looped if axis.may_be_empty)
            when = all_of(shape.matches(known), *occupied)
            runs.append(Run(when, axes))
            if kernel:
                break
    return tuple(runs)
