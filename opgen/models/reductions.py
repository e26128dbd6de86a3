"""A reduction, as a pool whose window is the whole input."""

import math
from collections.abc import Sequence
from dataclasses import replace

from opgen.base.errors import InputError
from opgen.models.survey import Candidate, NoOperatorError, Place
from opgen.models.tensors import ModelTensor, Sizes
from opgen.schema.types import Layout

_POOL_AXES = (3, 4, 5)
_GLOBAL = "Global pooling: kernel_size is the input's size."


def reduction_layout(source: ModelTensor, axes: Sequence[int] | None) -> Layout | None:
    """The layout in which reducing `axes` of `source` is a global pool, if there is one."""
    if source.sizes is not None and len(source.sizes) not in _POOL_AXES:
        return None
    if source.sizes is None or axes is None:
        raise InputError("its axes are not known, so it may or may not be a pool")
    count = len(source.sizes)
    reduced = {axis + count if axis < 0 else axis for axis in axes}
    if reduced == set(range(2, count)):
        return Layout.CHANNELS_FIRST
    return Layout.CHANNELS_LAST if reduced == set(range(1, count - 1)) else None


def global_pool(
    place: Place, family: str, layout: Layout, source: ModelTensor, output: ModelTensor
) -> Candidate:
    """`family` is the operator's name without its rank. Sizes are in the order of memory."""
    source = source.logical(layout)
    if source.sizes is None:
        raise InputError("its input's number of axes is not in the model")
    window = list(source.sizes[2:])
    # A reduction may drop the axes that it has reduced.
    output = output.logical(layout).reshaped(lambda s: s + (1,) * len(window) if len(s) == 2 else s)
    return Candidate(
        place,
        f"{family}{len(window)}d",
        layout,
        {"self": source, "output": output},
        {"kernel_size": None if None in window else window},
        remarks=(_GLOBAL,),
    )


def mean_pool(
    place: Place, axes: Sequence[int] | None, source: ModelTensor, output: ModelTensor
) -> Candidate | None:
    """A mean as an average pool, or None unless its axes are adjacent."""
    if source.sizes is None or axes is None:
        raise NoOperatorError("its axes are not known until it runs")
    if layout := reduction_layout(source, axes):
        return global_pool(place, "avg_pool", layout, source, output)
    return adjacent_pool(place, "avg_pool", axes, source, output)


def adjacent_pool(
    place: Place, family: str, axes: Sequence[int], source: ModelTensor, output: ModelTensor
) -> Candidate | None:
    """A reduction as a 1-d pool of that family, or None unless its axes are adjacent."""
    sizes = source.sizes
    assert sizes is not None
    if not all(-len(sizes) <= axis < len(sizes) for axis in axes):
        raise InputError(f"its axes {list(axes)} are not those of a tensor with {len(sizes)}")
    reduced = {axis % len(sizes) for axis in axes}
    # An axis of one element parts nothing.
    if not (wide := {axis for axis in reduced if sizes[axis] != 1} or reduced):
        return None
    start, end = min(wide), max(wide) + 1
    if any(sizes[axis] != 1 for axis in set(range(start, end)) - reduced):
        return None

    def folded(shape: Sizes) -> Sizes:
        # A dynamic batch stays an axis of its own, for `--batch` to fix.
        batch = shape[:start] if None in sizes[:start] else (_product(shape[:start]),)
        return (*batch, _product(shape[end:]), _product(shape[start:end]))

    def pooled(shape: Sizes) -> Sizes:
        if len(shape) == len(sizes) - len(reduced):
            kept = iter(shape)
            shape = tuple(1 if axis in reduced else next(kept) for axis in range(len(sizes)))
        return folded(shape) if len(shape) == len(sizes) else shape

    length, noun = _product(sizes[start:end]), "mean" if family == "avg_pool" else "maximum"
    return Candidate(
        place,
        f"{family}1d",
        Layout.CHANNELS_LAST,
        {"self": source.reshaped(folded), "output": output.reshaped(pooled)},
        {"kernel_size": length and [length]},
        remarks=(
            f"The {noun} over axes {sorted(reduced)} of {list(sizes)}: the axes before them are "
            "the batch, and those after them the channels.".replace("None", "?"),
        ),
    )


def without_window(pool: Candidate) -> Candidate:
    """For an operator that always takes the whole input."""
    return replace(pool, keys={}, remarks=tuple(r for r in pool.remarks if r != _GLOBAL))


def _product(sizes: Sizes) -> int | None:
    known = [size for size in sizes if size is not None]
    return math.prod(known) if len(known) == len(sizes) else None
