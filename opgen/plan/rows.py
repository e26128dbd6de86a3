"""The ways to pool a layer's rows with calls that are all planned now."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from opgen.plan.carry import Carry, open_windows
from opgen.plan.runs import Run, RunMaker, Window
from opgen.plan.shape import Shape
from opgen.plan.stretches import FixedAxis, Stretch
from opgen.plan.terms import Condition, all_of, equal

_MOST_OPEN_WINDOWS = 12


@dataclass(frozen=True)
class Call:
    """A layer's `run` over one stretch of a row."""

    run: Run | Carry
    stretch: Stretch


@dataclass(frozen=True)
class Row:
    """How a layer pools the rows for which `when` holds."""

    when: Condition
    calls: tuple[Call, ...]


def has_taps(shape: Shape, window: Window) -> Condition:
    """Whether the current output has these taps. It may have any other number for None."""
    pairs = zip(shape.axes, window, strict=False)
    return all_of(*(equal(a.taps if a.clips else a.kernel, taps) for a, taps in pairs if taps))


def row_plans(maker: RunMaker, axes: list[FixedAxis], may_carry: bool) -> Iterator[tuple[Row, ...]]:
    """Fastest first, and so largest first."""
    stretches = [axis.stretches() for axis in axes]
    if maker.shape.may_be_empty or not all(stretches):
        return
    *outer, across = stretches
    counts = [sorted({stretch.taps for stretch in axis}, reverse=True) for axis in outer]
    every: list[Window] = list(itertools.product(*counts))
    loose = tuple(None if len(taps) > 1 else taps[0] for taps in counts)

    def rows(windows: list[Window], calls: list[tuple[Call, ...]]) -> tuple[Row, ...]:
        # Windows that share their calls are neighbours, and the last serves all the rest.
        kept = [
            Row(has_taps(maker.shape, window), each)
            for window, each in zip(windows, calls, strict=True)
            if each != calls[-1]
        ]
        return (*kept, Row(True, calls[-1]))

    if may_carry and _suits_carry(maker, axes[-1]):
        whole_row = Stretch(0, axes[-1].pooled, 0, 0, axes[-1].kernel)
        for windows in (every, [loose]):
            yield rows(windows, [(Call(_carry(maker, w, axes[-1]), whole_row),) for w in windows])
    hottest = (*every[0], max(across, key=lambda stretch: stretch.count).taps)
    for windows in (every, [every[0], loose], [loose]):
        calls = [
            tuple(
                Call(maker.written_out(window, hot=window == hottest), stretch)
                for stretch in across
                for window in [(*taps, stretch.taps)]
            )
            for taps in windows
        ]
        yield rows(windows, calls)


def _suits_carry(maker: RunMaker, width: FixedAxis) -> bool:
    lanes = maker.lanes
    most = _MOST_OPEN_WINDOWS if lanes.dtype.bits <= 32 else _MOST_OPEN_WINDOWS // 3
    if lanes.is_vector and lanes.dtype.is_float:
        # A vector of floats takes several registers.
        most = 1
    return (
        not lanes.indexed
        and width.dilation == 1
        and 0 < open_windows(width) <= most
        and width.stride <= min(maker.unroll_taps, width.size)
        and width.pooled > 2
    )


def _carry(maker: RunMaker, outer: Window, width: FixedAxis) -> Carry:
    column = maker.run((*outer, 1))
    name = "_".join([maker.stem, "carry", *(str(taps or "n") for taps in outer)])
    return Carry(name, column, width)
