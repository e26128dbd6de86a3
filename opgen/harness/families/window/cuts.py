"""Smaller geometries for a case, each with what is left of its inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.cases.halving import parts, steps
from opgen.harness.cases.values import every_place
from opgen.harness.cases.verdict import Mismatch
from opgen.harness.families.window.geometries import (
    Draft,
    Window,
    draft_like,
    resolve_draft,
    resolve_large,
)
from opgen.harness.families.window.indices import bad_indices, is_tap, window_bounds
from opgen.reference.indices import decode, encode
from opgen.reference.windows import Array, flat_positions
from opgen.shapes.geometry import Geometry

# The other bad parameters are bad only beside the values that they came with.
_ALWAYS_BAD = (Status.BAD_SHAPE, Status.BAD_KERNEL_SIZE, Status.BAD_STRIDE, Status.BAD_DILATION)
_MOST_FILLED = 32


class _AxisCut(NamedTuple):
    """The `kept` input coordinates, under `window`. Only adaptive pooling heeds `pooled`."""

    window: Window
    kept: Sequence[int]
    first_output: int
    pooled: int
    first_tap: int = 0  # of the weights


class _Cut(NamedTuple):
    images: range
    channels: range
    axes: Sequence[_AxisCut]
    ceil_mode: bool
    copies: range  # which of each channel's output channels
    depth: range  # which of a group's input channels; `channels` are then the groups

    def along(self, number: int, axis: _AxisCut) -> "_Cut":
        return self._replace(axes=[*self.axes[:number], axis, *self.axes[number + 1 :]])


def smaller_geometries(case: Case, mismatch: Mismatch | None) -> Iterator[Case]:
    """The boldest come first."""
    # An average's dilation of 2 would leave a smaller input with no output, and another status.
    is_always_bad = case.status in _ALWAYS_BAD and case.params.get("dilation", [1])[-1] <= 1
    if not case.function.layer and (not case.bad_params or is_always_bad):
        seen = {repr(_whole(case.geometry))}
        for cut in _cuts(case.geometry, mismatch):
            if repr(cut) not in seen and (smaller := _apply(case, cut)):
                yield smaller
            seen.add(repr(cut))


def square_geometries(case: Case) -> Iterator[Case]:
    """With one axis's window along every axis, which may take a larger input."""
    whole = _whole(case.geometry)
    for model in whole.axes if not case.function.layer and not case.bad_params else ():
        axes = [
            a._replace(window=model.window, kept=_repeated(a, max(len(a.kept), len(model.kept))))
            for a in whole.axes
        ]
        yield from filter(None, [_apply(case, whole._replace(axes=axes))])


def blamed_output(geometry: Geometry, mismatch: Mismatch) -> list[int]:
    """The wrong output's coordinates, or those of the first window near the wrong element."""
    at = mismatch.at[len(mismatch.at) - geometry.rank :]
    if mismatch.tensor.plane == "pooled":
        return list(at)
    return [
        next((o for o in range(axis.pooled) if geometry.taps(n, o).stop > at[n]), axis.pooled - 1)
        for n, axis in enumerate(geometry.axes)
    ]


def blamed_window(geometry: Geometry, mismatch: Mismatch, plane: str) -> list[range]:
    """For each axis of an input, the coordinates that the wrong element comes from."""
    spatial = [
        geometry.taps(number, output) if plane == "full" else range(output, output + 1)
        for number, output in enumerate(blamed_output(geometry, mismatch))
    ]
    *leading, channel = mismatch.at[: len(mismatch.at) - geometry.rank]
    first = channel // geometry.depth_multiplier * geometry.group_channels
    channels = range(first, first + geometry.group_channels)
    return [*(range(at, at + 1) for at in leading), channels, *spatial]


def _whole(geometry: Geometry) -> _Cut:
    axes = [
        _AxisCut(
            Window(a.size, a.kernel, a.stride, a.before, a.after, a.dilation),
            range(a.size),
            0,
            a.pooled,
        )
        for a in geometry.axes
    ]
    group = range(geometry.depth_multiplier), range(geometry.group_channels)
    return _Cut(range(geometry.batch), range(geometry.groups), axes, geometry.ceil_mode, *group)


def _cuts(geometry: Geometry, mismatch: Mismatch | None) -> Iterator[_Cut]:
    whole = _whole(geometry)
    image, channel = mismatch.at[:2] if mismatch else (0, 0)
    channel, copy = divmod(channel, geometry.depth_multiplier)
    outputs = blamed_output(geometry, mismatch) if mismatch else [0] * geometry.rank
    one_plane = whole._replace(
        images=whole.images[image : image + 1],
        channels=range(channel, channel + 1),
        copies=range(copy, copy + 1),
    )
    windows = [_one_window(geometry, number, output) for number, output in enumerate(outputs)]
    yield one_plane._replace(axes=windows, ceil_mode=False)
    yield whole._replace(axes=windows, ceil_mode=False)
    yield one_plane
    yield from (whole._replace(images=part) for part in parts(whole.images))
    yield from (whole._replace(channels=part) for part in parts(whole.channels))
    yield from (whole._replace(copies=part) for part in parts(whole.copies))
    yield from (whole._replace(depth=part) for part in parts(whole.depth))
    yield whole._replace(ceil_mode=False)
    if geometry.kind != "adaptive":
        yield whole._replace(ceil_mode=False, axes=list(map(_filled_out, whole.axes)))
    for number, window in enumerate(windows):
        yield whole.along(number, window)
        for tap in (*window.kept[:1], *window.kept[-1:]):
            yield whole.along(number, window._replace(window=Window(1, 1, 1), kept=[tap]))
    for number, axis in enumerate(whole.axes):
        yield from (whole.along(number, cut) for cut in _axis_cuts(axis, geometry.kind))
    # Where a fault needs equal axes, or an implementation does, they shrink only together.
    for cuts in zip(*(_axis_cuts(axis, geometry.kind) for axis in whole.axes), strict=False):
        yield whole._replace(axes=cuts)


def _one_window(geometry: Geometry, number: int, output: int) -> _AxisCut:
    axis, taps = geometry.axes[number], geometry.taps(number, output)
    first_tap = (taps.start + axis.before - output * axis.stride) // axis.dilation
    return _AxisCut(Window(len(taps), len(taps), 1), taps, output, 1, first_tap)


def _filled_out(axis: _AxisCut) -> _AxisCut:
    """With elements in place of the padding, and of what the last window lacks."""
    _, kernel, stride, _, _, dilation = axis.window
    size = (axis.pooled - 1) * stride + (kernel - 1) * dilation + 1
    if size > _MOST_FILLED:
        return axis
    return axis._replace(window=axis.window._replace(before=0, after=0), kept=_repeated(axis, size))


def _repeated(axis: _AxisCut, size: int) -> list[int]:
    return [axis.kept[at % len(axis.kept)] for at in range(size)]


def _axis_cuts(axis: _AxisCut, kind: str) -> Iterator[_AxisCut]:
    window, kept = axis.window, axis.kept
    if kind == "adaptive":
        yield from (axis._replace(pooled=axis.pooled - step) for step in steps(axis.pooled))
    else:
        for changed in _simpler_windows(window):
            yield axis._replace(window=changed)
            lost = (window.kernel - 1) * window.dilation - (changed.kernel - 1) * changed.dilation
            for rest in (kept[:-lost], kept[lost:]) if lost else ():
                yield axis._replace(window=changed, kept=rest)
    for step in steps(len(kept)):
        yield axis._replace(kept=kept[:-step], pooled=min(axis.pooled, len(kept) - step))
        outputs = max(step // window.stride, 1)
        yield axis._replace(kept=kept[outputs * window.stride :], first_output=outputs)


def _simpler_windows(window: Window) -> Iterator[Window]:
    _, kernel, stride, before, after, dilation = window
    changes = [
        {"before": 0, "after": 0},
        {"before": 0},
        {"after": 0},
        {"before": before // 2, "after": after // 2},
        {"dilation": 1},
        {"dilation": dilation // 2},
        {"dilation": dilation - 1},
        {"stride": 1},
        {"stride": stride // 2},
        {"stride": stride - 1},
        {"kernel": 1, "before": 0, "after": 0, "dilation": 1},
        {"kernel": kernel // 2, "before": before // 2, "after": after // 2},
        {"kernel": kernel - 1},
        {"kernel": kernel - 1, "before": max(before - 1, 0), "after": max(after - 1, 0)},
    ]
    return (window._replace(**change) for change in changes)


def _apply(case: Case, cut: _Cut) -> Case | None:
    windows = [axis.window._replace(size=len(axis.kept)) for axis in cut.axes]
    pooled = [axis.pooled for axis in cut.axes]
    draft = Draft(case.rule, len(cut.images), len(cut.channels), windows, cut.ceil_mode, pooled)
    draft = draft._replace(depth_multiplier=len(cut.copies), group_channels=len(cut.depth))
    # A case that is large on purpose may have to stay so.
    is_small = resolve_draft(case.function.variant, draft_like(case.geometry))
    resolve = resolve_draft if is_small else resolve_large
    geometry = resolve(case.function.variant, draft)
    if geometry is None:
        return None
    kept: dict[str, list[Any]] = {
        "full": [axis.kept for axis in cut.axes],
        "pooled": [
            np.minimum(axis.first_output + np.arange(new.pooled), old.pooled - 1)
            for axis, new, old in zip(cut.axes, geometry.axes, case.geometry.axes, strict=True)
        ],
    }
    inputs = _cut_constants(case, cut)
    channels = _members(cut.channels, case.geometry.group_channels, cut.depth)
    for tensor in case.function.operator.data_inputs:
        places = every_place([cut.images, channels, *kept[tensor.plane]])
        array = case.inputs[tensor.name]
        if tensor.role != "indices":
            inputs[tensor.name] = array[places]
        elif (moved := _move_indices(case, array, places, cut, geometry)) is not None:
            inputs[tensor.name] = moved
        else:
            return None
    params = replace(case, extents=geometry, bad_params={}).params
    bad_params = {
        name: [*params[name][:-1], value[-1]] if isinstance(value, list) else value
        for name, value in case.bad_params.items()
    }
    return replace(case, extents=geometry, inputs=inputs, bad_params=bad_params)


def _cut_constants(case: Case, cut: _Cut) -> dict[str, Array]:
    old = case.geometry
    channels = _members(cut.channels, old.depth_multiplier, cut.copies)
    constants = {}
    for tensor in case.function.operator.constants:
        taps = [
            [(axis.first_tap + tap) % size for tap in range(axis.window.kernel)]
            for axis, size in zip(cut.axes, old.sizes(tensor.plane), strict=False)
        ]
        axes = [channels, *taps, cut.depth] if tensor.plane == "filter" else [*taps, channels]
        constants[tensor.name] = case.inputs[tensor.name][every_place(axes)]
    return constants


def _members(groups: range, size: int, kept: range) -> list[int]:
    return [group * size + member for group in groups for member in kept]


def _move_indices(
    case: Case, indices: Array, places: tuple[Array, ...], cut: _Cut, geometry: Geometry
) -> Array | None:
    """An index whose element is gone names its window's first. A bad one must stay."""
    index, old = case.function.index, case.geometry
    assert index
    in_plane = index.within == "plane"
    limit = min(bad_indices(old, index)[:1], default=index.empty)
    is_bad = ((indices >= limit) | (indices < 0)) & (indices != index.empty)
    if case.status == Status.BAD_INDEX and not is_bad[places].any():
        return None
    positions = decode(np.where(is_bad, index.empty, indices).astype(indices.dtype), old)
    coordinates = []
    for number, before in enumerate(np.unravel_index(np.maximum(positions, 0), old.sizes("full"))):
        table = np.full(old.axes[number].size, -1)
        table[list(cut.axes[number].kept)] = np.arange(len(cut.axes[number].kept))
        after = table[before[places]]
        strays = in_plane & ~is_tap(old, number, before)[places] & (after >= 0)
        first, count = window_bounds(geometry, number)
        stays = strays | is_tap(geometry, number, after)
        coordinates.append(np.where(stays, after, np.where(count > 0, first, -1)))
    moved = np.where(positions[places] < 0, -1, flat_positions(geometry, tuple(coordinates)))
    return np.where(is_bad[places], indices[places], encode(moved, geometry, index.name))
