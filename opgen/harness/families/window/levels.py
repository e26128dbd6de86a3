"""What the kernels of windows specialise on. opgen/harness/cases/levels.py explains the terms."""

from opgen.harness.cases.design import Design, Factor, Level
from opgen.harness.cases.levels import (
    BATCHES,
    EVERY_COUNT,
    FEW_LANES,
    FEW_TURNS,
    LANES,
    SIZES,
    TAILS,
    TURNS,
    counts,
    words,
)
from opgen.harness.families.window.geometries import Window


def window(kernel: int, stride: int, before: int = 0, after: int = -1, dilation: int = 1) -> Level:
    after = before if after < 0 else after
    label = f"kernel {kernel} stride {stride}"
    label += f" padding {before}" * bool(after) + f"+{after}" * (before != after)
    label += f" dilation {dilation}" * (dilation > 1)
    cost = max(kernel, stride, dilation) ** 2 / 4 if kernel > 2 else 1
    return Level(label, (Window(0, kernel, stride, before, after, dilation),), cost=cost)


def _sides(*shapes: tuple[int, int]) -> Level:
    label = " or ".join(f"{height}x{width}" for height, width in shapes)
    return Level(label, shapes, cost=max(1, *(height * width / 16 for height, width in shapes)))


_FAST_WINDOWS = (window(2, 2), window(3, 2, 1), window(3, 1, 1), window(3, 3), window(1, 1))
COMMON_WINDOWS = (
    *_FAST_WINDOWS,
    *(window(2, 1), window(3, 1), window(3, 2), window(4, 4), window(5, 1, 2)),
    *(window(2, 2, 1), window(3, 2, 0, 1), window(3, 1, 1, dilation=2)),
)
_WINDOWS = (
    *COMMON_WINDOWS,
    *(window(1, 2), window(2, 3), window(2, 1, 0, 1), window(2, 2, dilation=3)),
    *(window(4, 2, 1), window(5, 2, 2), window(5, 1), window(7, 2, 3), window(8, 8)),
    window(3, 1, 2, dilation=2),
)
_LARGE_WINDOWS = (
    *(window(5, 5), window(6, 6), window(6, 2, 2), window(7, 7), window(7, 1, 3)),
    *(window(9, 1, 4), window(11, 4, 2), window(13, 1, 6), window(16, 16), window(17, 3)),
)
# These lie along one axis, where a window costs its length and not its area.
_LONG_WINDOWS = tuple(
    level._replace(cost=max(1, level.values[0].kernel / 16))
    for level in (
        *(window(6, 6), window(9, 1, 4), window(10, 2, 4), window(13, 1, 6), window(16, 16)),
        *(window(17, 3), window(32, 8), window(33, 1, 16), window(65, 2), window(128, 128)),
        *(window(131, 1), window(256, 64), window(259, 2, 129), window(517, 5, 258)),
        *(window(2, 131), window(3, 259, 1), window(1031, 100), window(4099, 999)),
        *(window(3, 1, dilation=131), window(2, 2, dilation=259)),
    )
)
# Along the frames of a video, whose windows are seldom those of its rows and columns.
_FRAME_WINDOWS = tuple(
    level._replace(cost=level.values[0].kernel)
    for level in (
        *(window(1, 1), window(1, 2), window(2, 1), window(2, 2)),
        *(window(3, 1, 1), window(3, 2, 1)),
    )
)
_WHOLE_PLANES = (
    *(_sides((side, side)) for side in (2, 1, 3, 4, 7, 8, 16, 17, 182, 256, 257)),
    *(_sides((5, 5), (6, 6)), _sides((12, 12), (13, 13), (14, 14)), _sides((3, 5), (25, 5))),
    *(_sides((1, 8), (1, 9), (1, 49)), _sides((8, 1), (9, 1), (49, 1))),
    *(_sides((1, 128), (3, 43)), _sides((1, 259), (259, 1)), _sides((32, 32), (33, 35))),
)

# How the last window meets the end of its axis. Rounding up makes a ragged edge overhang.
EDGES = words("exact", "ragged", "overhanging", "exact, rounding up")
SMALL = {
    "rows": counts(2, 1, 3, (4, 5), (8, 9)),
    "edge": EDGES,
    "lower edge": words("exact", "ragged"),
    "batch": BATCHES,
}
# The window lies along a row or a column. Each other axis has this.
FLAT_FORMS = ("a size of 1", "no window")
NEAR_FORMS = ("another kernel", "another stride", "another padding", "another dilation")


def forms(*names: str) -> Factor:
    return tuple(
        Level(f"{axis}, across it {form}", ((axis, form),))
        for form in names
        for axis in ("a row", "a column")
    )


LARGE = {
    "size": SIZES,
    "window": _FAST_WINDOWS,
    "side": words("input", "output"),
    "edge": EDGES[:3],
    "batch": counts(1, 2),
}

# "lanes" and "turns" are the channels and the outputs in a row, in the order that the layout gives.
DESIGNS = (
    Design(
        "common windows",
        strength=3,
        limit=40_000,
        factors={"window": _WINDOWS, "lanes": LANES, "turns": TURNS, **SMALL},
    ),
    Design(
        "fast paths",
        strength=4,
        limit=40_000,
        factors={
            "window": _FAST_WINDOWS,
            "lanes": FEW_LANES,
            "turns": FEW_TURNS,
            **SMALL,
            "rows": counts(2, 1, (3, 5), (4, 8)),
            "batch": counts(1, (2, 4), (3, 5), first_weight=3),
        },
    ),
    Design(
        "tails after blocks",
        strength=3,
        limit=4_000,
        factors={"window": _FAST_WINDOWS, "lanes": TAILS, "turns": counts(1, 2, (3, 5)), **SMALL},
    ),
    Design(
        "every count",
        strength=1,
        limit=8_000,
        factors={"window": _FAST_WINDOWS, "lanes": EVERY_COUNT, "turns": EVERY_COUNT, **SMALL},
    ),
    Design(
        "single rows",
        least_rank=2,
        strength=3,
        limit=40_000,
        factors={
            "window": COMMON_WINDOWS,
            "form": forms(*FLAT_FORMS)[:1],
            "lanes": FEW_LANES,
            "turns": TURNS,
            "edge": EDGES,
            "batch": BATCHES,
        },
    ),
    Design(
        "rows and columns",
        least_rank=2,
        strength=3,
        limit=40_000,
        factors={
            "window": COMMON_WINDOWS,
            "form": forms(*FLAT_FORMS, *NEAR_FORMS),
            "lanes": FEW_LANES,
            "turns": FEW_TURNS,
            **SMALL,
        },
    ),
    Design(
        "frames",
        least_rank=3,
        strength=2,
        limit=40_000,
        factors={
            "window": COMMON_WINDOWS,
            "frame window": _FRAME_WINDOWS,
            "lanes": FEW_LANES,
            "turns": FEW_TURNS,
            **SMALL,
        },
    ),
    Design(
        "many filters",
        strength=2,
        limit=40_000,
        factors={
            "window": COMMON_WINDOWS,
            # With few input channels, it is the filters that fill the vectors.
            "depth multiplier": LANES,
            "lanes": counts(1, 2, 3, (4, 8), first_weight=4),
            "turns": FEW_TURNS,
            **SMALL,
        },
    ),
    Design(
        "large squares",
        least_rank=2,
        strength=2,
        limit=4_000,
        factors={"window": _LARGE_WINDOWS, "lanes": FEW_LANES, "turns": FEW_TURNS, **SMALL},
    ),
    Design(
        "long windows",
        strength=2,
        limit=10_000,
        factors={
            "window": _LONG_WINDOWS,
            "form": forms(*FLAT_FORMS),
            "lanes": FEW_LANES,
            "turns": FEW_TURNS,
            **SMALL,
        },
    ),
    Design(
        "whole planes",
        strength=2,
        limit=40_000,
        factors={
            "plane": _WHOLE_PLANES,
            "channels": LANES + counts(1, (129, 131), (256, 259), 1280, (47, 95), (127, 191))[1:],
            "stride": words("1", "the kernel"),
            "batch": BATCHES,
        },
    ),
    Design(
        "planes of every count",
        strength=1,
        limit=400,
        factors={
            "plane": tuple(_sides((1, level.values[0])) for level in EVERY_COUNT),
            "channels": EVERY_COUNT,
            "stride": words("1", "the kernel"),
            "batch": BATCHES,
        },
    ),
    Design(
        "long axes",
        strength=3,
        limit=2_400,
        factors={
            "quantity": words("width", "height", "depth", "plane", "batch"),
            "channels": counts(1, (2, 3), 4, (16, 17)),
            **LARGE,
        },
    ),
    Design(
        "large pitches",
        strength=3,
        limit=2_400,
        factors={
            "quantity": words("image", "row", "tensor", "channels"),
            # The plane gives way, so more channels cost no more.
            "channels": tuple(n._replace(cost=1) for n in counts((16, 32), (3, 5), (4, 8), 64)),
            **LARGE,
        },
    ),
    Design(
        "large and deep",
        strength=2,
        limit=2_400,
        factors={
            # Whole vectors of channels at more positions than 16 bits can number.
            "quantity": words("positions"),
            "size": SIZES[-1:],
            "channels": counts(8, 16),
            "window": _FAST_WINDOWS[:2],
            "batch": counts(1),
        },
    ),
    Design(
        "long steps",
        strength=2,
        limit=2_400,
        factors={
            # The elements from one tap to the next, or from one window to the next.
            "size": SIZES,
            "step": words("stride", "dilation"),
            "channels": tuple(n._replace(cost=1) for n in counts((16, 32), (17, 24), 64)),
            "window": (window(2, 1), window(3, 1)),
            "batch": counts(1, 2),
        },
    ),
)
