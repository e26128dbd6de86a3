"""What convolutions and linear layers specialise on. opgen/harness/cases/levels.py has the terms.

"lanes" are a group's input channels, "filters" its output channels, and "turns" the outputs in a
row, or the rows of a linear layer.
"""

from opgen.harness.cases.design import Design
from opgen.harness.cases.levels import (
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
from opgen.harness.families.window.levels import (
    EDGES,
    FLAT_FORMS,
    LARGE,
    NEAR_FORMS,
    SMALL,
    forms,
    window,
)

_FAST_WINDOWS = (window(1, 1), window(3, 1, 1), window(3, 1), window(3, 2, 0, 1), window(1, 2))
_WINDOWS = (
    *_FAST_WINDOWS,
    *(window(3, 2, 1), window(3, 2), window(2, 2), window(2, 1, 0, 1), window(5, 1, 2)),
    *(window(4, 1, 1, 2), window(3, 1, dilation=2), window(3, 1, 1, dilation=2)),
)
_RARE_WINDOWS = (
    *(window(2, 1), window(2, 3), window(1, 1, 1), window(1, 3), window(1, 1, dilation=2)),
    *(window(3, 3), window(3, 1, 2), window(3, 1, 2, dilation=2), window(3, 2, 1, 2, dilation=3)),
    *(window(4, 2, 1), window(4, 4), window(5, 1), window(5, 2, 1, 2), window(5, 2, 2)),
    *(window(7, 2, 3), window(7, 2, 2, 3), window(8, 2, 3), window(10, 2, 4, 5), window(11, 4, 2)),
)
# These lie along one axis, where a window costs its length and not its area.
_ROW_WINDOWS = tuple(
    level._replace(cost=level.values[0].kernel)
    for level in (
        *_WINDOWS,
        *(window(5, 1), window(5, 2, 1, 2), window(7, 1, 3), window(8, 3, 3), window(9, 2, 4)),
    )
)
# How many outputs touch the padding is a division by the stride: each remainder, after 0 to 2.
_STRIDED_WINDOWS = tuple(
    window(2 * padding + 1, stride, padding)._replace(cost=padding)
    for stride in (2, 3, 4)
    for padding in range(1, 2 * stride + 2)
)
_LONG_WINDOWS = tuple(
    level._replace(cost=level.values[0].kernel / 16)
    for level in (
        *(window(16, 4), window(17, 1, 8), window(33, 2, 16), window(131, 1), window(259, 2, 129)),
        *(window(1031, 100), window(16, 131), window(16, 1, dilation=131)),
    )
)

_DEPTHS = counts(1, (2, 6), (3, 7), (4, 12), (5, 9), (8, 24), (16, 32), (17, 19, 31))
_FEW_DEPTHS = counts((1, 2, 3), (4, 12), (5, 6, 7, 13), (8, 16), (17, 18, 19, 35))
_FILTERS = counts(1, 2, (3, 7), (4, 12), (5, 6, 9), (8, 16, 32), (17, 18, 19))
_FEW_FILTERS = counts((1, 2), (4, 8), (3, 5, 7), (6, 10), (16, 17))
_SMALL = {
    **SMALL,
    "rows": counts(2, 1, 3, (4, 5)),
    "edge": EDGES[:2],
    "batch": counts(1, 2, (3, 5), first_weight=4),
}
_FEW = {"lanes": _FEW_DEPTHS, "filters": _FEW_FILTERS, "turns": FEW_TURNS, **_SMALL}
_SOME = {"lanes": counts((3, 5), (4, 8)), "filters": counts((2, 3), (4, 5)), "turns": counts(1, 3)}
_GROWN = words("lanes", "filters", "the weights", "an input row", "an output row")
_LARGE = {**LARGE, "window": _FAST_WINDOWS, "filters": counts(1, (2, 3), (4, 5))}

DESIGNS = (
    Design(
        "common windows",
        strength=3,
        limit=20_000,
        factors={"window": _WINDOWS, **_FEW, "lanes": _DEPTHS, "filters": _FILTERS},
    ),
    Design("fast paths", strength=4, limit=20_000, factors={"window": _FAST_WINDOWS, **_FEW}),
    Design(
        "matrix products",
        strength=2,
        limit=40_000,
        factors={
            "window": _FAST_WINDOWS[:2],
            **_SMALL,
            "lanes": LANES,
            "filters": LANES,
            "turns": TURNS,
        },
    ),
    Design(
        "single rows",
        strength=3,
        limit=20_000,
        factors={
            "window": _ROW_WINDOWS,
            "form": forms(*FLAT_FORMS)[:1],
            "lanes": _FEW_DEPTHS,
            "filters": _FEW_FILTERS,
            "turns": TURNS,
            "edge": _SMALL["edge"],
            "batch": _SMALL["batch"],
        },
    ),
    Design(
        "rows and columns",
        least_rank=2,
        strength=2,
        limit=20_000,
        factors={"window": _WINDOWS, "form": forms(*FLAT_FORMS, *NEAR_FORMS), **_FEW},
    ),
    Design(
        "nearly fast paths",
        least_rank=2,
        strength=3,
        limit=20_000,
        factors={
            "window": _FAST_WINDOWS,
            "form": forms(*NEAR_FORMS),
            **_FEW,
            # With one output along an axis, its stride would not show.
            "rows": counts(2, 3),
            "turns": counts((2, 3), (4, 5)),
        },
    ),
    Design(
        "padding and strides",
        strength=2,
        limit=20_000,
        factors={
            "window": _STRIDED_WINDOWS,
            "form": forms(*FLAT_FORMS)[:1],
            **_FEW,
            "turns": counts((3, 5), (8, 9)),
        },
    ),
    Design("rare windows", strength=2, limit=4_000, factors={"window": _RARE_WINDOWS, **_FEW}),
    Design(
        "groups",
        strength=3,
        limit=4_000,
        factors={
            "groups": counts(2, 3, (4, 5, 8)),
            "window": _FAST_WINDOWS,
            **_FEW,
            "lanes": counts(1, (2, 3), (4, 8), (5, 7, 17)),
            "filters": counts(1, (2, 4, 8), (3, 5)),
        },
    ),
    Design(
        "tails after blocks",
        strength=2,
        limit=2_000,
        factors={"window": _FAST_WINDOWS, **_FEW, "lanes": TAILS, "filters": TAILS},
    ),
    Design(
        "every count",
        strength=1,
        limit=30_000,
        factors={
            "window": _FAST_WINDOWS,
            **_SMALL,
            **dict.fromkeys(("lanes", "filters", "turns"), EVERY_COUNT),
        },
    ),
    Design(
        "long windows",
        strength=2,
        limit=2_000,
        factors={"window": _LONG_WINDOWS, "form": forms(*FLAT_FORMS), **_FEW},
    ),
    Design(
        "many channels",
        strength=2,
        limit=1_200,
        factors={
            "size": SIZES,
            "grown": (*_GROWN, *words("a sum")),
            "window": _FAST_WINDOWS[:3],
            **_SOME,
            "rows": counts(1, 2),
            "edge": EDGES[:1],
            "batch": counts(1, 2),
        },
    ),
    Design(
        "long axes",
        strength=2,
        limit=2_400,
        factors={
            "quantity": words("width", "height", "plane", "batch", "row", "image", "tensor"),
            "channels": counts(1, (2, 3), (4, 8)),
            **_LARGE,
        },
    ),
)
LINEAR_DESIGNS = (
    Design(
        "matrix products",
        strength=3,
        limit=40_000,
        factors={"lanes": LANES, "filters": LANES, "turns": FEW_TURNS},
    ),
    Design(
        "fast paths",
        strength=4,
        limit=40_000,
        factors={"lanes": FEW_LANES, "filters": _FILTERS, "turns": FEW_TURNS},
    ),
    Design(
        "tails after blocks",
        strength=3,
        limit=4_000,
        factors={"lanes": TAILS, "filters": TAILS, "turns": counts(1, (2, 3), (5, 7, 11))},
    ),
    Design(
        "every count",
        strength=1,
        limit=200_000,
        factors=dict.fromkeys(("lanes", "filters", "turns"), EVERY_COUNT),
    ),
    Design(
        "many channels",
        strength=3,
        limit=2_400,
        factors={"size": SIZES, "grown": (*_GROWN, *words("turns")), **_SOME},
    ),
)
