"""Between NumPy's N, C, spatial arrays and the memory layouts that C takes."""

from typing import Any

from numpy.typing import NDArray

from opgen.schema.types import Layout

Array = NDArray[Any]


def memory_axes(layout: Layout, rank: int, ndim: int) -> tuple[int, ...]:
    """The logical axes, from the outermost in memory to the innermost."""
    axes = list(range(ndim))
    if rank and layout is Layout.CHANNELS_LAST:
        axes.append(axes.pop(-rank - 1))
    return tuple(axes)


def logical_axes(layout: Layout, rank: int, ndim: int) -> tuple[int, ...]:
    """The transposition that undoes `memory_axes`."""
    return tuple(map(memory_axes(layout, rank, ndim).index, range(ndim)))


def layout_of(array: Array, rank: int) -> Layout:
    """Channels-last if the channels are innermost in memory, and else channels-first."""
    if array.ndim <= rank or array.flags.c_contiguous or array.shape[-rank - 1] == 1:
        return Layout.CHANNELS_FIRST
    spatial = zip(array.strides[-rank:], array.shape[-rank:], strict=True)
    innermost = all(abs(array.strides[-rank - 1]) < abs(step) for step, n in spatial if n > 1)
    return Layout.CHANNELS_LAST if innermost else Layout.CHANNELS_FIRST


def in_memory_order(array: Array, layout: Layout, rank: int) -> Array:
    return array.transpose(memory_axes(layout, rank, array.ndim))


def in_logical_order(array: Array, layout: Layout, rank: int) -> Array:
    return array.transpose(logical_axes(layout, rank, array.ndim))


def bits_of(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")
