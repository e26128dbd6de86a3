"""Shapes that differ from another in one way: those of a model's layers, and calls in a row."""

import re
from collections.abc import Iterator

from opgen.harness.cases.case import Wishes
from opgen.harness.cases.family import Entry
from opgen.harness.families.window.geometries import (
    Draft,
    Window,
    draft_like,
    resolve_large,
)
from opgen.plan.function import Function
from opgen.schema.operators import Operator

# A large layer gets fewer neighbours, so that the reference reads about this many elements.
_LAYER_READS = 30_000_000
_MOST_HOST_BYTES = 2**28
_MOST_HOST_READS = 2**32
_VARIANT_WORDS = re.compile("quantized_|_with_indices|_backward")
# The channels, and the window along each axis. Most changes to the last leave as many outputs.
_REPEATED = (
    (8, Window(8, 2, 2)),
    (5, Window(7, 3, 1, 1, 1)),
    (16, Window(10, 3, 2, 1, 1)),
    (3, Window(9, 3, 4)),
    (4, Window(9, 3, 3)),
)


def layer_entries(function: Function) -> Iterator[Entry]:
    """For a kernel: each layer of its stem, exactly, and then that layer's neighbours."""
    limits = () if function.project.target.board else (_MOST_HOST_BYTES, _MOST_HOST_READS)
    seen = set()
    for layer in function.project.layers:
        if _stem(layer.variant.operator) != _stem(function.operator):
            continue
        draft = draft_like(layer.geometry)
        if not (exact := resolve_large(function.variant, draft, *limits)):
            continue
        own = Wishes()
        if (layer.variant.operator, layer.variant.dtype) == (function.operator, function.dtype):
            own = Wishes(scalars=layer.scalars, constants=layer.constants)
        yield "a layer of the project", exact, own
        if exact not in seen:
            seen.add(exact)
            yield "a layer of the project", exact, Wishes()
            others = [resolve_large(function.variant, near) for near in _neighbours(draft)]
            near = [other for other in dict.fromkeys(others) if other and other != exact]
            for other in near[: _LAYER_READS // max(exact.reads, 1)]:
                yield "a layer's neighbour", other, Wishes()


def repeated_entries(function: Function) -> Iterator[Entry]:
    """A call, and then one that is nearly the same, at the same addresses.

    A kernel that keeps a table or a buffer for the next call must notice each difference.
    """
    variant = function.variant
    for channels, window in _REPEATED:
        draft = Draft("", 1, channels, [window] * variant.operator.rank)
        if first := resolve_large(variant, draft):
            others = (resolve_large(variant, near) for near in _neighbours(draft))
            for other in filter(None, dict.fromkeys([first, *others])):
                yield from (("calls in a row", geometry, Wishes()) for geometry in (first, other))


def _stem(operator: Operator) -> str:
    return _VARIANT_WORDS.sub("", (operator.unclamped or operator).name)


def _neighbours(draft: Draft) -> Iterator[Draft]:
    """Those that a retrained model is likeliest to have come first."""
    windows = list(draft.windows)

    def along(axis: int, **changes: int) -> Draft:
        changed = windows[axis]._replace(**changes)
        return draft._replace(windows=[*windows[:axis], changed, *windows[axis + 1 :]])

    for step in (1, -1):
        yield draft._replace(channels=draft.channels + step)
        yield from (along(axis, size=window.size + step) for axis, window in enumerate(windows))
    yield draft._replace(batch=draft.batch + 1)
    yield draft._replace(ceil_mode=not draft.ceil_mode)
    yield draft._replace(depth_multiplier=draft.depth_multiplier + 1)
    if sizes := draft.output_size:
        yield from (draft._replace(output_size=[n + step for n in sizes]) for step in (1, -1))
    changes = [_window_changes(window) for window in windows]
    for together in zip(*changes, strict=True):
        pairs = zip(windows, together, strict=True)
        yield draft._replace(windows=[window._replace(**change) for window, change in pairs])
        yield from (along(axis, **change) for axis, change in enumerate(together))


def _window_changes(window: Window) -> list[dict[str, int]]:
    padding = 0 if window.before else window.kernel // 2
    return [
        {"kernel": window.kernel + 1},
        {"kernel": window.kernel - 1},
        {"stride": window.stride + 1},
        {"before": padding, "after": padding},
        {"after": window.after + 1},
        {"before": max(window.before - 1, 0), "after": window.after + min(window.before, 1)},
        {"dilation": window.dilation + 1},
    ]
