"""The same pooling with fewer axes or fewer images, and so with longer loops."""

from dataclasses import replace

from opgen.schedules.axis import AxisShape
from opgen.schedules.shape import AXIS_NAMES, Shape
from opgen.shapes.axes import INT32_MAX
from opgen.symbolic.conditions import Condition, all_of, at_most, equal


def is_spanned(axis: AxisShape) -> Condition:
    """Whether the axis has one window, which covers it."""
    if axis.is_adaptive:
        return equal(axis.pooled, 1)
    return all_of(equal(axis.pooled, 1), at_most(axis.size + axis.before, axis.kernel))


def is_global(shape: Shape) -> Condition:
    return all_of(*map(is_spanned, shape.axes))


def as_global(shape: Shape) -> Shape:
    """With one axis, and one window on it."""
    whole = AxisShape(shape.width.name, shape.plane, 1, shape.plane, shape.plane)
    return replace(shape, kind="window", axes=(whole,))


def merged(shape: Shape) -> Shape:
    """With each last axis that is known to be spanned made part of the one before."""
    if is_global(shape) is True:
        return as_global(shape)
    if shape.kind == "adaptive" or is_spanned(shape.width) is not True:
        return shape
    *outer, rows, width = shape.axes
    fields = {name: getattr(rows, name) * width.size for name in _LENGTHS}
    if sum(fields.values()) > INT32_MAX:
        return shape
    names = (axis.name for axis in shape.axes[1:])
    axes = [*outer, replace(rows, **fields, pitch=1, tap_pitch=1)]
    return merged(replace(shape, axes=tuple(replace(a, name=next(names)) for a in axes)))


def in_long_rows(shape: Shape) -> Shape:
    """A layer's windows, in as few rows as they can lie in."""
    if any(axis.dilation != 1 for axis in shape.axes):
        return shape
    shape = merged(shape)
    images, (first, *others) = shape.images, shape.axes
    while others and first.kernel == first.stride == 1:
        images, (first, *others) = images * first.size, others
    tiles = at_most(first.kernel, first.stride) is True and first.before == 0
    if tiles and first.size == first.pooled * first.stride:
        first = replace(first, size=images * first.size, pooled=images * first.pooled)
        images = 1
    names = AXIS_NAMES[-1 - len(others) :]
    axes = (replace(axis, name=name) for axis, name in zip((first, *others), names, strict=True))
    return replace(shape, images=images, axes=tuple(axes))


_LENGTHS = ("size", "kernel", "stride", "before", "after")
