"""The geometry that a row of a design stands for."""

import math

import numpy as np

from opgen.harness.cases.design import Choices
from opgen.harness.families.window.geometries import Draft, Window
from opgen.schema.operators import Variant
from opgen.schema.types import Layout

_NO_WINDOW = Window(0, 1, 1)
_SPATIAL = slice(2, None)
# Among the batch, the channels and the spatial axes: those that grow, and all that multiply.
_QUANTITIES = {
    "width": (slice(-1, None), slice(0)),
    "height": (slice(-2, -1), slice(0)),
    "depth": (slice(-3, -2), slice(0)),
    "plane": (_SPATIAL, slice(0)),
    "positions": (_SPATIAL, slice(0)),
    "batch": (slice(0, 1), slice(0)),
    "channels": (slice(1, 2), slice(0)),
    "row": (slice(-1, None), slice(1, 2)),
    "image": (_SPATIAL, slice(1, 2)),
    "tensor": (_SPATIAL, slice(0, 2)),
}


def draft_of(variant: Variant, choices: Choices, rng: np.random.Generator) -> Draft:
    rank = variant.operator.rank
    if "plane" in choices:
        draft = _whole_plane(rank, choices)
    elif "step" in choices:
        draft = _long_step(rank, choices, rng)
    else:
        draft = (_large if "quantity" in choices else _small)(variant, choices, rng)
    ceil_mode = choices.get("edge") in ("overhanging", "exact, rounding up")
    return draft._replace(ceil_mode=ceil_mode, depth_multiplier=choices.get("depth multiplier", 1))


def _whole_plane(rank: int, choices: Choices) -> Draft:
    height, width = choices["plane"]
    depth = height if height <= 4 else 1
    sizes = [height * width] if rank == 1 else [depth, height, width][-rank:]
    windows = [Window(size, size, 1 if choices["stride"] == "1" else size) for size in sizes]
    return Draft("", choices["batch"], choices["channels"], windows)


def _small(variant: Variant, choices: Choices, rng: np.random.Generator) -> Draft:
    rank, channels, columns = variant.operator.rank, choices["lanes"], choices["turns"]
    if variant.layout is Layout.CHANNELS_FIRST:
        channels, columns = columns, channels
    direction, form = choices.get("form", ("a row", None))
    main = rank - 1 if direction == "a row" else int(rng.integers(rank - 1))
    edge, lower_edge = choices["edge"], choices.get("lower edge")
    if lower_edge == "ragged" and edge in ("overhanging", "exact, rounding up"):
        lower_edge = "overhanging"
    # A third axis is short, or it would multiply the time.
    counts = [choices.get("rows", 1), int(rng.integers(1, 3))][: rank - 1][::-1]
    windows = [
        Window(1, 1, 1)
        if form == "a size of 1"
        else _sized(_across(choices["window"], form, rng), count, lower_edge, rng)
        for count in counts
    ]
    windows.insert(main, _sized(choices["window"], columns, edge, rng))
    if frames := choices.get("frame window"):
        windows[0] = _sized(frames, int(rng.integers(2, 4)), lower_edge, rng)
    return Draft("", choices["batch"], channels, windows)


def _across(window: Window, form: str | None, rng: np.random.Generator) -> Window:
    """It differs in one way only, which a fast path that looks at one axis overlooks."""
    step = int(rng.choice([-1, 1]))
    if form == "another kernel":
        kernel = window.kernel + (step if window.kernel > 2 * max(window.after, 1) else 1)
        return window._replace(kernel=kernel)
    if form == "another stride":
        return window._replace(stride=window.stride + (step if window.stride > 1 else 1))
    if form == "another padding":
        padding = 0 if window.after else window.kernel // 2
        return window._replace(before=padding, after=padding)
    if form == "another dilation" and window.dilation == 1:
        return window._replace(dilation=2)
    if form == "another dilation":
        return window._replace(dilation=1, before=window.kernel // 2, after=window.kernel // 2)
    return _NO_WINDOW if form == "no window" else window


def _sized(window: Window, outputs: int, edge: str | None, rng: np.random.Generator) -> Window:
    """Over an input that gives this many outputs. With a stride of 1, every edge is exact."""
    size = (outputs - 1) * window.stride + window.span - window.before - window.after
    if edge == "ragged" and window.stride > 1:
        size += int(rng.integers(1, window.stride))
    elif edge == "overhanging" and window.stride > 1:
        size -= int(rng.integers(1, max(min(window.stride, window.span), 2)))
    # Where a padded window outgrows the input, at least one of its taps must meet it.
    return window._replace(size=max(size, window.dilation if window.before else 1))


def _large(variant: Variant, choices: Choices, rng: np.random.Generator) -> Draft:
    window, edge = choices.get("window", _NO_WINDOW), choices.get("edge")
    of_input = choices.get("side") != "output"
    least = _sized(window, 2, edge, rng).size if of_input else 2
    batch = choices["batch"] + 2 * (choices["quantity"] == "tensor")
    counts = [batch, choices["channels"], *[least] * variant.operator.rank]
    grown, others = _QUANTITIES[choices["quantity"]]
    sides = _sides(-(-choices["size"] // math.prod(counts[others])), len(counts[grown]))
    counts[grown] = [max(side, least) for side in sides]
    windows = [
        window._replace(size=count) if of_input else _sized(window, count, edge, rng)
        for count in counts[_SPATIAL]
    ]
    return Draft("", counts[0], counts[1], windows)


def _long_step(rank: int, choices: Choices, rng: np.random.Generator) -> Draft:
    step = -(-choices["size"] // choices["channels"])
    window = choices["window"]._replace(**{choices["step"]: step})
    # A stride can be the same on every axis, as some kernels ask. Such a dilation is too large.
    other = _sized(window, 1, "exact", rng) if window.dilation == 1 else Window(1, 1, 1)
    windows = [*[other] * (rank - 1), _sized(window, 3, "exact", rng)]
    return Draft("", choices["batch"], choices["channels"], windows)


def _sides(product: int, count: int) -> list[int]:
    """Nearly equal. They make up a power of two exactly, and else pass the product by a row."""
    if count == 1:
        return [product]
    if product & (product - 1) == 0:
        side = 1 << (product.bit_length() - 1) // count
        return [side, *_sides(product // side, count - 1)]
    side = math.ceil(product ** (1 / count))
    return [side + 1, *_sides(-(-product // side), count - 1)]
