"""What elementwise kernels specialise on. opgen/harness/cases/levels.py explains the terms."""

import math

import numpy as np

from opgen.harness.cases.design import Choices, Design, Level
from opgen.harness.cases.levels import (
    EVERY_COUNT,
    FEW_LANES,
    LANES,
    SIZES,
    TAILS,
    VALUES,
    ZERO_POINTS,
    counts,
    words,
)
from opgen.shapes.extents import Sizes

# For the two inputs and the last four axes: 1 where the input stretches, and ? where it may.
_STRETCHES = {
    "one value": ("nnnn", "1111"),
    "a value for each channel": ("nnnn", "111n"),
    "a value for each row": ("nnnn", "nnn1"),
    "a row against a column": ("nn1n", "nnn1"),
    "a value for each image and channel": ("nnnn", "n11n"),
    "one image": ("nnnn", "1nnn"),
}
_BROADCASTS = (
    Level("none", (("nnnn", "nnnn"),), weight=4),
    *(
        Level(f"{label}, {side}", (pair[::step],), needs="broadcasting")
        for label, pair in _STRETCHES.items()
        for side, step in (("second", 1), ("first", -1))
    ),
    Level("any", (("????", "????"),), needs="broadcasting"),
)
_FEW_BROADCASTS = (*_BROADCASTS[:5], _BROADCASTS[-1])
_SHAPES = {
    "broadcast": _BROADCASTS,
    "rank": (Level("4", (4,)), Level("1", (1,)), Level("2 or 3", (2, 3)), Level("5 or 6", (5, 6))),
    # Of the axes before the last, the most that one may have.
    "turns": counts(3, 1, 2, 5),
}
_FEW_SHAPES = {"broadcast": _FEW_BROADCASTS, "rank": _SHAPES["rank"][:3], "turns": counts(2, 1)}
_SCALES = words(
    *("as in a model", "equal", "powers of two", "far apart", "coarse"),
    "on a rounding tie",
)
# At an end of the range, a zero point leaves many outputs saturated.
_POINTS = (Level("any", ("any",), weight=3), *ZERO_POINTS[:3])
_SCALED = {
    "values": (VALUES[0], VALUES[4], *words("values near the zero point")),
    "scale": _SCALES,
    "zero point": _POINTS,
    "other zero point": (*_POINTS, *words("the same")),
    "output zero point": (*_POINTS, *words("the same")),
}
_FEW_SCALED = {"scale": _SCALES[:3], "values": VALUES[:1]}

DESIGNS = (
    Design(
        "tails after blocks", strength=2, limit=math.inf, factors={"lanes": TAILS, **_FEW_SHAPES}
    ),
    Design(
        "every count", strength=1, limit=math.inf, factors={"lanes": EVERY_COUNT, **_FEW_SHAPES}
    ),
)
SCALED_DESIGNS = (
    *(design._replace(factors={**design.factors, **_SCALED}) for design in DESIGNS),
    Design(
        "broadcasts", strength=3, limit=math.inf, factors={"lanes": LANES, **_SHAPES, **_FEW_SCALED}
    ),
    Design(
        "scales",
        strength=4,
        limit=math.inf,
        factors={
            "lanes": (*FEW_LANES[1::2], *counts((31, 63, 127), (259, 1031))),
            "broadcast": _BROADCASTS[:4],
            **_SCALED,
        },
    ),
    Design(
        "every pair",
        strength=2,
        limit=math.inf,
        factors={"lanes": counts(2**16), **_SCALED, "values": words("every pair")},
    ),
    Design(
        "long axes",
        strength=3,
        limit=math.inf,
        factors={
            "size": SIZES,
            "grown": words("the last axis", "another axis", "the tensor"),
            "lanes": counts((3, 5), (4, 16)),
            "broadcast": _BROADCASTS[:7],
            "scale": _SCALES[:2],
            "values": VALUES[:1],
        },
    ),
)


def shapes_of(choices: Choices, rng: np.random.Generator) -> tuple[Sizes, Sizes]:
    """Of `self`, and of the other inputs."""
    turns, lanes = choices.get("turns", 1), choices["lanes"]
    result = [*rng.integers(min(turns, 2), turns + 1, choices.get("rank", 1) - 1).tolist(), lanes]
    result[:-4] = [min(size, 2) for size in result[:-4]]
    if (grown := choices.get("grown")) == "the tensor":
        side = math.isqrt(choices["size"] // lanes) + 1
        result = [side, side + 1, lanes]
    elif grown:
        sizes = [2, choices["size"]] if grown == "the last axis" else [choices["size"], lanes]
        result = (
            [1, *sizes] if grown == "the last axis" or rng.integers(2) else [sizes[0], 1, lanes]
        )

    def stretched(pattern: str) -> Sizes:
        marks = pattern.rjust(len(result), pattern[0])[-len(result) :]
        keeps = [mark == "n" or (mark == "?" and rng.random() < 0.6) for mark in marks]
        return tuple(size if keep else 1 for size, keep in zip(result, keeps, strict=True))

    first, other = choices.get("broadcast", _BROADCASTS[0].values[0])
    return stretched(first), stretched(other)
