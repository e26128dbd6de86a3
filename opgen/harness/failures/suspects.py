"""Causes in a call's shape that are no traits, as shrinking leads towards them or past them.

A shrunk case has one channel whether or not its fault needs that. Only a larger one can tell.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from opgen.base.errors import InputError
from opgen.harness.cases.case import Case
from opgen.harness.cases.traits import traits
from opgen.harness.check import Failure, check
from opgen.harness.failures.shrink import can_run
from opgen.harness.families.window.geometries import fits_a_board
from opgen.harness.runners.runner import Runner
from opgen.schema.arguments import resolve_extents
from opgen.shapes.axes import Axis
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Geometry

# A multiple of every vector's lanes.
_BLOCK = 64
# The kinds of failure, in the order in which a call is judged.
_KINDS = ("hang", "fault", "status", "write", "value")


class Suspect(NamedTuple):
    """To be the cause, it must hold for `least_share` of the failures, and `without` it none fail.

    Where there is no `without`, shrinking has tried that already.
    """

    rule: str
    test: Callable[[Any], bool]  # of a Geometry, or of the extents of `family`
    without: Callable[[Case], list[Case | None]] | None = None
    least_share: float = 1
    family: str | None = None

    def holds(self, case: Case) -> bool:
        if self.family:
            return case.function.operator.family == self.family and self.test(case.extents)
        return isinstance(case.extents, Geometry) and self.test(case.extents)


def culprit(
    smallest: Failure, alike: Sequence[Failure], has_cause: bool, runner: Runner
) -> Suspect | None:
    """If the failure `has_cause` among its traits, only an experiment adds to that."""
    case = smallest.case
    for suspect in () if case.function.layer else _SUSPECTS:
        count = sum(suspect.holds(failure.case) for failure in alike)
        if not (suspect.holds(case) and count and count >= suspect.least_share * len(alike)):
            continue
        if suspect.without:
            # A new trait could wake another fault.
            allowed = traits(case) | {"channels", "ties", "large"}
            others = [c for c in suspect.without(case) if c and traits(c) <= allowed and can_run(c)]
            if others and _get_further(others, smallest.kind, runner):
                return suspect
        elif not has_cause:
            return suspect
    return None


def _get_further(cases: Sequence[Case], kind: str, runner: Runner) -> bool:
    """A refused call cannot show that a value is right, but a wrong value was not refused."""
    result = check(cases[0].function, cases, runner)
    later = sum(_KINDS.index(each.kind) > _KINDS.index(kind) for each in result.failures)
    return result.passed + later == len(cases)


def _resized(
    case: Case, channels: int = 0, sizes: Sequence[int] = (), **changed: Any
) -> Case | None:
    """The call with another shape, and the same results."""
    function, geometry = case.function, case.geometry
    shape = list(geometry.shape(function.operator.source.plane))
    if len(shape) != geometry.rank + 2:
        return None
    shape[1:] = channels or shape[1], *(sizes or shape[2:])
    arguments = {name: geometry.arguments()[name] for name in function.operator.shape_fields}
    with suppress(InputError):
        return _in_extents(case, resolve_extents(function.variant, shape, arguments | changed))
    return None


def _in_extents(case: Case, extents: Extents) -> Case | None:
    """Inputs repeat. A filter's new weights are zeros, which leave its sums as they were."""
    if not fits_a_board(case.function.variant, extents):
        return None
    inputs = {}
    for tensor in case.function.inputs:
        array, shape = np.atleast_1d(case.inputs[tensor.name]), extents.shape(tensor.plane)
        channel_axis = {"filter": 0, "window": len(shape) - 1}.get(tensor.plane)
        for axis, (new, old) in enumerate(zip(shape, array.shape, strict=False)):
            array = array.take(range(new), axis, mode="wrap")
            if channel_axis not in (None, axis):
                np.moveaxis(array, axis, 0)[old:] = 0
        inputs[tensor.name] = array.reshape(shape)
    return replace(case, extents=extents, inputs=inputs)


def _more_channels(case: Case) -> list[Case | None]:
    return [_resized(case, count) for count in (2, 3, _BLOCK + 1)]


def _whole_blocks(case: Case) -> list[Case | None]:
    return [_resized(case, (case.geometry.channels // _BLOCK + n) * _BLOCK) for n in (1, 2)]


def _whole_filters(case: Case) -> list[Case | None]:
    count = case.geometry.output_channels * _BLOCK
    is_dense = "out_channels" in case.function.operator.shape_fields
    return [_resized(case, out_channels=count)] if is_dense and case.geometry.groups == 1 else []


def _has_short_rows(extents: Extents) -> bool:
    return (1, *extents.shape("output"))[-1] % _BLOCK != 0


def _whole_rows(case: Case) -> list[Case | None]:
    """An input that is broadcast along the last axis stays so."""
    function, length = case.function, (1, *case.extents.shape("output"))[-1]
    shapes = {}
    for name, array in case.inputs.items():
        *rest, last = array.shape or (1,)
        shapes[name] = (*rest, (length // _BLOCK + 1) * _BLOCK if last == length else last)
    told = function.operator.told_by(shapes)
    return [_in_extents(case, resolve_extents(function.variant, shapes["self"], told))]


def _longer_sides(case: Case) -> list[Case | None]:
    sizes = case.geometry.sizes(case.function.operator.source.plane)
    return [_resized(case, sizes=[n if size == 1 else size for size in sizes]) for n in (2, 3, 5)]


def _wider_windows(case: Case) -> list[Case | None]:
    """As many as before, and with the same gaps."""
    axes = case.geometry.axes
    return [
        _resized(
            case,
            sizes=[axis.size + more * axis.pooled for axis in axes],
            kernel_size=[1 + more] * len(axes),
            stride=[axis.stride + more for axis in axes],
        )
        for more in (1, 2)
    ]


def _more_windows(case: Case) -> list[Case | None]:
    axes = case.geometry.axes if case.geometry.kind == "window" else ()
    return [_resized(case, sizes=[a.size + n * a.stride for a in axes]) for n in (1, 2) if axes]


def _sliding(geometry: Geometry) -> Iterator[Axis]:
    """The axes along which a window moves by a stride."""
    return (axis for axis in geometry.axes if axis.pooled > 1 and geometry.kind == "window")


ONE_CHANNEL = Suspect("one channel", lambda g: g.channels == 1, _more_channels, least_share=0)
# The narrowest come first.
_SUSPECTS = (
    ONE_CHANNEL,
    Suspect("a side of length 1", lambda g: 1 in g.sizes("full"), _longer_sides, least_share=0.5),
    Suspect(
        "a window of one element",
        lambda g: g.kind == "window" and all(axis.kernel == 1 for axis in g.axes),
        _wider_windows,
        least_share=0.5,
    ),
    Suspect("a single window", lambda g: set(g.sizes("pooled")) == {1}, _more_windows),
    Suspect("a tail of channels", lambda g: g.channels % _BLOCK != 0, _whole_blocks),
    Suspect("a tail of output channels", lambda g: g.output_channels % _BLOCK != 0, _whole_filters),
    Suspect("gaps between windows", lambda g: any(a.stride > a.span for a in _sliding(g))),
    Suspect("overlapping windows", lambda g: any(a.stride < a.span for a in _sliding(g))),
    # Also with one window: a kernel may choose its path by the stride.
    Suspect("a stride", lambda g: g.kind == "window" and any(a.stride > 1 for a in g.axes)),
    Suspect("several windows", lambda g: max(g.sizes("pooled"), default=1) > 1),
    Suspect("a tail of elements", _has_short_rows, _whole_rows, family="elementwise"),
)
