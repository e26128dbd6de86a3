"""The shapes of convolutions and linear layers: a pool's, with filters and groups."""

import math
from collections.abc import Iterator

import numpy as np

from opgen.harness.cases.design import Choices
from opgen.harness.families.window.designed_shapes import draft_of
from opgen.harness.families.window.geometries import Draft
from opgen.schema.operators import Variant

_FILTERS = (4, 3, 8, 1, 2, 5, 7)
_TAILS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65)


def convolution(draft: Draft, filters: int, groups: int = 1) -> Draft:
    """Each group has the pool's channels."""
    return draft._replace(channels=groups, group_channels=draft.channels, depth_multiplier=filters)


def with_filters(draft: Draft, turn: int) -> Draft:
    return convolution(draft, _FILTERS[turn % len(_FILTERS)], 2 if turn % 11 == 10 else 1)


def linear_drafts() -> Iterator[Draft]:
    yield convolution(Draft("an empty batch", 0, 2, []), 3)
    yield convolution(Draft("ordinary values", 1, 9, []), 5)
    for turn, tail in enumerate(_TAILS):
        yield convolution(Draft("channel tails", 1 + turn % 3, tail, []), _TAILS[-1 - turn])
    for depth in (259, 1031, 8200):
        yield convolution(Draft("extreme sums on rounding ties", 1, depth, []), 4)


def random_convolution(pool: Draft, rank: int, rng: np.random.Generator) -> Draft:
    filters = int(rng.choice([*_TAILS, int(rng.integers(1, 80))]))
    if not rank:
        return convolution(pool._replace(windows=[]), filters)
    return convolution(pool, filters, int(rng.choice([1, 1, 1, 1, 2, 3])))


def designed_draft(variant: Variant, choices: Choices, rng: np.random.Generator) -> Draft:
    if "grown" in choices:
        choices = {**choices, **_grown(choices, variant.operator.rank)}
    if variant.operator.rank:
        draft = draft_of(variant, choices, rng)
    else:
        draft = Draft("", choices["turns"], choices["lanes"], [])
    return convolution(draft, choices["filters"], choices.get("groups", 1))


def _grown(choices: Choices, rank: int) -> dict[str, int]:
    """The factors that bring one count, or a product of them, to the size."""
    size, taps = choices["size"], choices["window"].kernel ** rank if rank else 1
    if (grown := choices["grown"]) in choices:
        return {grown: size}
    if grown == "a sum":
        return {"lanes": -(-size // taps)}
    first, second, others = {
        "the weights": ("lanes", "filters", taps),
        "an input row": ("lanes", "turns", 1),
        "an output row": ("filters", "turns", 1),
    }[grown]
    side = math.isqrt(size // others) + 1
    return {first: side, second: size // others // side + 2}
