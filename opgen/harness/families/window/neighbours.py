"""Shapes that differ from another in one way: those of a model's layers, and calls in a row."""

from collections.abc import Iterator

from opgen.harness.families.window.geometries import Draft, Window

# The channels, and the window along each axis. Most changes to the last leave as many outputs.
REPEATED = (
    (8, Window(8, 2, 2)),
    (5, Window(7, 3, 1, 1, 1)),
    (16, Window(10, 3, 2, 1, 1)),
    (3, Window(9, 3, 4)),
    (4, Window(9, 3, 3)),
)


def neighbours(draft: Draft) -> Iterator[Draft]:
    windows = list(draft.windows)

    def along(axis: int, **changes: int) -> Draft:
        changed = windows[axis]._replace(**changes)
        return draft._replace(windows=[*windows[:axis], changed, *windows[axis + 1 :]])

    for step in (1, -1):
        yield draft._replace(group_channels=draft.group_channels + step)
        yield draft._replace(channels=draft.channels + step)
        yield from (along(axis, size=window.size + step) for axis, window in enumerate(windows))
    yield draft._replace(batch=draft.batch + 1)
    yield draft._replace(ceil_mode=not draft.ceil_mode)
    yield from (draft._replace(depth_multiplier=draft.depth_multiplier + n) for n in (1, -1))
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
