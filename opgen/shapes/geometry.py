"""The shapes and windows of one call, for each kind of operator that has windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.shapes.axes import (
    INT32_MAX,
    Axis,
    as_bool,
    checked_windows,
    is_absent,
    per_axis,
    positive_sizes,
    sliding_axes,
    split_shape,
    window_count,
)
from opgen.shapes.extents import Extents

# A `global` operator takes no window. Its Geometry is that of adaptive pooling to size 1.
Kind = Literal["window", "adaptive", "unpool", "global"]
# What a tensor has for each channel: the input's or the output's elements, the taps of one window,
# those for every input channel of its group, or a single element. A `scale` is single too, unless
# all channels share one.
Plane = Literal["full", "pooled", "window", "filter", "single", "scale"]


@dataclass(frozen=True)
class Geometry(Extents):
    """The extents of the families that have windows."""

    kind: Kind
    leading: tuple[int, ...]
    channels: int
    axes: tuple[Axis, ...]
    ceil_mode: bool = False
    # Each group of `group_channels` input channels gives `depth_multiplier` output channels.
    depth_multiplier: int = 1
    group_channels: int = 1
    per_tensor: bool = False

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def batch(self) -> int:
        return math.prod(self.leading)

    @property
    def output_channels(self) -> int:
        return self.groups * self.depth_multiplier

    @property
    def groups(self) -> int:
        return self.channels // self.group_channels

    @property
    def is_empty(self) -> bool:
        return self.batch == 0

    @property
    def window_taps(self) -> int:
        """How many elements of a plane one window can cover."""
        return math.prod(
            -(-axis.size // axis.pooled)
            if self.kind == "adaptive"
            else min(axis.kernel, -(-axis.size // axis.dilation))
            for axis in self.axes
        )

    @cached_property
    def reads(self) -> int:
        return self.count("full") + self.count("pooled") * self.window_taps * self.group_channels

    @property
    def largest_size(self) -> int:
        sizes = (*self.sizes("full"), *self.sizes("pooled"))
        return max(self.batch, self.channels, self.output_channels, *sizes)

    def sizes(self, plane: str) -> tuple[int, ...]:
        if plane in ("single", "scale"):
            return ()
        if plane in ("window", "filter"):
            return tuple(axis.kernel for axis in self.axes)
        return self._full_and_pooled[plane != "full"]

    @cached_property
    def _full_and_pooled(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return tuple(a.size for a in self.axes), tuple(a.pooled for a in self.axes)

    def shape(self, plane: str) -> tuple[int, ...]:
        """In N, C, spatial order. Constants have no batch, and TFLite's order."""
        if plane == "filter":
            return (self.output_channels, *self.sizes(plane), self.group_channels)
        if plane == "scale" and self.per_tensor:
            return (1,)
        if plane in ("window", "single", "scale"):
            return (*self.sizes(plane), self.output_channels)
        channels = self.channels if plane == "full" else self.output_channels
        return (*self.leading, channels, *self.sizes(plane))

    def taps(self, axis_number: int, output: int) -> range:
        """The input coordinates that one output coordinate reads."""
        axis = self.axes[axis_number]
        if self.kind == "adaptive":
            end = -(-(output + 1) * axis.size // axis.pooled)
            return range(output * axis.size // axis.pooled, end)
        start = output * axis.stride - axis.before
        first = start if start >= 0 else start % axis.dilation
        return range(first, min(start + axis.span, axis.size), axis.dilation)

    def arguments(self) -> dict[str, Any]:
        return {
            "kernel_size": [axis.kernel for axis in self.axes],
            "stride": [axis.stride for axis in self.axes],
            "padding": [[axis.before, axis.after] for axis in self.axes],
            "dilation": [axis.dilation for axis in self.axes],
            "ceil_mode": self.ceil_mode,
            "depth_multiplier": self.depth_multiplier,
            "out_channels": self.output_channels,
            "groups": self.groups,
            "per_tensor": self.per_tensor,
            "output_size": list(self.sizes("full" if self.kind == "unpool" else "pooled")),
        }

    def check_taps(self, dtype: str, limit: int) -> None:
        """Refuses a window that can cover more of the input than `limit` elements."""
        if (count := self.window_taps) > limit:
            raise ArgumentError(
                f"a window of {count:,} elements is too large for a sum of {dtype}: "
                f"the limit is {limit:,}",
                "shape" if self.kind == "adaptive" else "kernel_size",
                Status.TOO_LARGE,
            )

    def check_positions(self, name: str, within: str, capacity: int) -> None:
        """Refuses a plane or window with more positions than an index format can number."""
        count = math.prod(axis.size if within == "plane" else axis.kernel for axis in self.axes)
        if count > capacity:
            raise ArgumentError(
                f"a {within} of {count} elements is too large for {name} indices, "
                f"which number at most {capacity}",
                "index",
                Status.INDEX_TOO_NARROW,
            )


def geometry_of(extents: Extents) -> Geometry:
    """For code that serves only the families that have windows."""
    assert isinstance(extents, Geometry)
    return extents


def window_geometry(
    shape: Sequence[int],
    rank: int,
    kernel_size: object,
    stride: object = None,
    padding: object = 0,
    dilation: object = 1,
    ceil_mode: object = False,
) -> Geometry:
    """A window that slides over an input of `shape`."""
    leading, channels, sizes = split_shape(shape, rank)
    ceil = as_bool("ceil_mode", ceil_mode)
    axes = sliding_axes(sizes, checked_windows(sizes, kernel_size, stride, padding, dilation), ceil)
    return Geometry("window", leading, channels, axes, ceil)


def depthwise_geometry(
    shape: Sequence[int],
    rank: int,
    kernel_size: object,
    stride: object = 1,
    padding: object = 0,
    dilation: object = 1,
    depth_multiplier: object = 1,
) -> Geometry:
    """A window of weights. Unlike a pool's, it may lie wholly in the padding."""
    leading, channels, sizes = split_shape(shape, rank)
    (multiplier,) = positive_sizes("depth_multiplier", depth_multiplier, 1, Status.BAD_SHAPE)
    if channels * multiplier > INT32_MAX:
        raise ArgumentError("the output's channels must be below 2^31", "shape", Status.TOO_LARGE)
    stride = 1 if is_absent(stride) else stride
    windows = checked_windows(sizes, kernel_size, stride, padding, dilation, pads_past_span=True)
    axes = sliding_axes(sizes, windows, ceil=False)
    return Geometry("window", leading, channels, axes, depth_multiplier=multiplier)


def weight_arguments(shape: Sequence[int], rank: int, weight: Sequence[int]) -> dict[str, Any]:
    """The `kernel_size` and `depth_multiplier` that the shape of a weight stands for."""
    _, channels, _ = split_shape(shape, rank)
    if len(weight) != rank + 1 or min(weight) < 1 or weight[-1] % channels:
        axes = ", ".join(("depth", "height", "width")[-rank:])
        raise ArgumentError(
            f"weight must have shape [{axes}, a multiple of the input's {channels} channels], "
            f"not {list(weight)}",
            "weight",
            Status.BAD_SHAPE,
        )
    return {"kernel_size": list(weight[:-1]), "depth_multiplier": weight[-1] // channels}


def convolution_geometry(
    shape: Sequence[int],
    rank: int,
    out_channels: object,
    kernel_size: object = (),
    groups: object = 1,
    per_tensor: object = False,
    **window: object,
) -> Geometry:
    """`window` has the stride, padding and dilation. With rank 0 it is a linear layer."""
    leading, channels, _ = split_shape(shape, rank)
    (outputs,) = positive_sizes("out_channels", out_channels, 1, Status.BAD_SHAPE)
    (count,) = positive_sizes("groups", groups, 1, Status.BAD_SHAPE)
    if channels % count or outputs % count:
        cause = f"{count} groups must divide the {channels} input and {outputs} output channels"
        raise ArgumentError(cause, "groups", Status.BAD_SHAPE)
    axes = depthwise_geometry(shape, rank, kernel_size, **window).axes if rank else ()
    group, one_scale = (outputs // count, channels // count), as_bool("per_tensor", per_tensor)
    return Geometry("window", leading, channels, axes, False, *group, one_scale)


def filter_arguments(shape: Sequence[int], rank: int, weight: Sequence[int]) -> dict[str, Any]:
    """The arguments of `convolution_geometry` that the shape of a weight stands for."""
    _, channels, _ = split_shape(shape, rank)
    is_valid = len(weight) == rank + 2 and min(weight) >= 1 and channels % weight[-1] == 0
    groups = channels // weight[-1] if is_valid else 0
    if not is_valid or weight[0] % groups or (groups > 1 and not rank):
        axes = ("output channels", *("height", "width")[2 - rank :], str(channels))
        per_group = " / groups], where the groups divide both numbers of channels" if rank else "]"
        cause = f"weight must have shape [{', '.join(axes)}{per_group}, not {list(weight)}"
        raise ArgumentError(cause, "weight", Status.BAD_SHAPE)
    window = {"kernel_size": list(weight[1:-1]), "groups": groups} if rank else {}
    return {"out_channels": weight[0], **window}


def adaptive_geometry(shape: Sequence[int], rank: int, output_size: object) -> Geometry:
    """Windows that divide an input of `shape` into `output_size`, where None keeps an axis."""
    leading, channels, sizes = split_shape(shape, rank)
    given = zip(sizes, per_axis("output_size", output_size, rank), strict=True)
    wanted = [size if count is None else count for size, count in given]
    pooled = positive_sizes("output_size", wanted, rank, Status.BAD_SHAPE)
    return Geometry("adaptive", leading, channels, tuple(map(Axis, sizes, pooled)))


def unpool_geometry(
    shape: Sequence[int],
    rank: int,
    output_size: object = None,
    stride: object = None,
    padding: object = 0,
    kernel_size: object = None,
    dilation: object = 1,
) -> Geometry:
    """A pooled tensor of `shape`, spread over `output_size` or else over just its windows."""
    leading, channels, pooled = split_shape(shape, rank)
    if is_absent(output_size):
        if is_absent(kernel_size) or isinstance(padding, str):
            raise ArgumentError(
                "give output_size, or kernel_size with padding in numbers", "output_size"
            )
        output_size = [
            (count - 1) * step + gap * (kernel - 1) + 1 - before - after
            for count, (kernel, step, before, after, gap) in zip(
                pooled, checked_windows(pooled, kernel_size, stride, padding, dilation), strict=True
            )
        ]
    sizes = positive_sizes("output_size", output_size, rank, Status.BAD_SHAPE)
    if is_absent(kernel_size):
        return Geometry("unpool", leading, channels, tuple(map(Axis, sizes, pooled)))
    windows = checked_windows(sizes, kernel_size, stride, padding, dilation)
    axes = tuple(Axis(n, o, *window) for n, o, window in zip(sizes, pooled, windows, strict=True))
    if any((axis.pooled - 1) * axis.stride > INT32_MAX for axis in axes):
        raise ArgumentError("the last window must start below 2^31", "stride", Status.TOO_LARGE)
    return Geometry("unpool", leading, channels, axes)


def symbolic_sizes(
    kind: Kind, sizes: Sequence[Any], is_weighted: bool = False, **arguments: Any
) -> list[Any]:
    """The output's spatial sizes for an input's `sizes`, with no test of them: they may be symbols.

    `arguments` are those of the function that makes a geometry of that kind.
    """
    rank = len(sizes)
    if kind == "global":
        return [1] * rank
    if not is_absent(arguments.get("output_size")) or kind == "adaptive":
        return per_axis("output_size", arguments["output_size"], rank)
    windows = checked_windows(
        [1] * rank,
        arguments["kernel_size"],
        arguments.get("stride") or (1 if is_weighted else None),
        arguments.get("padding", 0),
        arguments.get("dilation", 1),
        pads_past_span=is_weighted,
    )
    ceil_mode = arguments.get("ceil_mode", False)
    results = []
    for size, (kernel, step, before, after, gap) in zip(sizes, windows, strict=True):
        span = gap * (kernel - 1) + 1
        if kind == "window":
            results.append(window_count(size, span, step, before, after, ceil_mode))
        else:
            results.append((size - 1) * step + span - before - after)
    return results
