"""Checks the sizes and the window of each axis, by the same rules as the generated C."""

import math
import numbers
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.base.status import Status

INT32_MAX = 2**31 - 1

# Along one axis: the kernel, stride, padding before and after, and dilation.
_Window = tuple[int, int, int, int, int]


@dataclass(frozen=True)
class Axis:
    """One spatial axis: `size` elements before pooling and `pooled` after it."""

    size: int
    pooled: int
    kernel: int = 1
    stride: int = 1
    before: int = 0
    after: int = 0
    dilation: int = 1

    @property
    def span(self) -> int:
        return self.dilation * (self.kernel - 1) + 1


def is_absent(value: object) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)


def as_int(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise ArgumentError(f"{name} takes integers, not {reprlib.repr(value)}", name)
    return int(value)


def as_bool(name: str, value: object) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise ArgumentError(f"{name} must be true or false, not {reprlib.repr(value)}", name)
    return bool(value)


def sliding_axes(sizes: list[int], windows: list[_Window], ceil: bool) -> tuple[Axis, ...]:
    axes = []
    for size, (kernel, step, before, after, gap) in zip(sizes, windows, strict=True):
        span = gap * (kernel - 1) + 1
        pooled = window_count(size, span, step, before, after, ceil)
        if pooled < 1:
            raise ArgumentError(
                f"the output is empty: kernel_size spans {span} elements, "
                f"but the padded input has {size + before + after}",
                "kernel_size",
                Status.EMPTY_OUTPUT,
            )
        axes.append(Axis(size, pooled, kernel, step, before, after, gap))
    return tuple(axes)


def window_count(size: int, span: int, stride: int, before: int, after: int, ceil: bool) -> int:
    # Rounding up adds a window only if that window starts before the input's end.
    reach = min(after - span + stride - 1, -1) if ceil else after - span
    return (size + before + reach) // stride + 1


def split_shape(shape: Sequence[int], rank: int) -> tuple[tuple[int, ...], int, list[int]]:
    if len(shape) <= rank:
        raise ArgumentError(
            f"a {rank}-d operator needs a shape with channels and {rank} spatial "
            f"{'axis' if rank == 1 else 'axes'}, not {list(shape)}",
            "shape",
            Status.BAD_SHAPE,
        )
    leading, (channels, *sizes) = tuple(shape[: -rank - 1]), shape[-rank - 1 :]
    if min([channels, *sizes]) < 1 or min(leading, default=0) < 0:
        raise ArgumentError(
            f"shape {list(shape)} needs a batch of at least 0, and every other axis at least 1",
            "shape",
            Status.BAD_SHAPE,
        )
    if max(math.prod(leading), channels, *sizes) > INT32_MAX:
        raise ArgumentError(
            f"shape {list(shape)} is too large: the batch and each axis must be below 2^31",
            "shape",
            Status.TOO_LARGE,
        )
    return leading, channels, sizes


def per_axis(name: str, value: object, rank: int) -> list[object]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) not in (1, rank):
        expected = "1 item" if rank == 1 else f"1 or {rank} items"
        raise ArgumentError(f"{name} must have {expected}, not {len(items)}", name)
    return items * (rank // len(items))


def positive_sizes(name: str, value: object, rank: int, status: Status) -> list[int]:
    items = [as_int(name, item) for item in per_axis(name, value, rank)]
    if min(items) < 1:
        raise ArgumentError(f"{name} must be at least 1, not {min(items)}", name, status)
    if max(items) > INT32_MAX:
        raise ArgumentError(f"{name} must be below 2^31, not {max(items)}", name, Status.TOO_LARGE)
    return items


def checked_windows(
    sizes: list[int],
    kernel_size: object,
    stride: object,
    padding: object,
    dilation: object,
    pads_past_span: bool = False,
) -> list[_Window]:
    rank = len(sizes)
    kernels = positive_sizes("kernel_size", kernel_size, rank, Status.BAD_KERNEL_SIZE)
    steps = (
        kernels if is_absent(stride) else positive_sizes("stride", stride, rank, Status.BAD_STRIDE)
    )
    gaps = positive_sizes("dilation", dilation, rank, Status.BAD_DILATION)
    pads = [padding] * rank if isinstance(padding, str) else per_axis("padding", padding, rank)
    windows = []
    for size, kernel, step, gap, pad in zip(sizes, kernels, steps, gaps, pads, strict=True):
        span = gap * (kernel - 1) + 1
        if span > INT32_MAX:
            raise ArgumentError(
                f"kernel_size and dilation span {span} elements; the span must be below 2^31",
                "kernel_size",
                Status.TOO_LARGE,
            )
        before, after = _padding_pair(pad, size, step, span)
        if min(before, after) < 0 or (max(before, after) >= span and not pads_past_span):
            limit = "" if pads_past_span else f" and below the window's span of {span}"
            raise ArgumentError(
                f"padding must be at least 0{limit}, "
                f"not {before if before == after else [before, after]}",
                "padding",
                Status.BAD_PADDING,
            )
        if size + before + after > INT32_MAX:
            raise ArgumentError("a padded axis must be below 2^31", "padding", Status.TOO_LARGE)
        windows.append((kernel, step, before, after, gap))
    return windows


def _padding_pair(pad: object, size: int, stride: int, span: int) -> tuple[int, int]:
    if isinstance(pad, str):
        if pad.lower() == "valid":
            return 0, 0
        if pad.lower() == "same":
            total = max((size - 1) // stride * stride + span - size, 0)
            return total // 2, total - total // 2
        raise ArgumentError(f"padding as a word is 'same' or 'valid', not {pad!r}", "padding")
    pair = pad if isinstance(pad, list | tuple) else (pad, pad)
    if len(pair) != 2:
        raise ArgumentError(f"a padding pair is [before, after], not {len(pair)} items", "padding")
    return as_int("padding", pair[0]), as_int("padding", pair[1])
