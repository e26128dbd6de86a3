"""The cases of softmax. opgen/harness/cases/levels.py explains the terms of its designs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases import values
from opgen.harness.cases.case import Case, Wishes
from opgen.harness.cases.design import Choices, Design, Level
from opgen.harness.cases.designed_calls import with_call_factors
from opgen.harness.cases.family import Draw, Edge, KernelCases
from opgen.harness.cases.halving import parts
from opgen.harness.cases.levels import EVERY_COUNT, LANES, SIZES, TAILS, VALUES, counts, words
from opgen.harness.cases.verdict import Mismatch
from opgen.reference.elementwise import softmax_weights
from opgen.reference.fixed_point import shifted_right
from opgen.reference.windows import Array
from opgen.schema.families.softmax import LONGEST_ROW
from opgen.schema.implementation import Supports
from opgen.schema.layer import Layer
from opgen.schema.scalars import Scalars
from opgen.schema.tensors import Tensor
from opgen.shapes.extents import Extents

# From a row's total of 512 largest weights on, TFLite shifts by more than 31 bits.
_HUGE_TOTAL = 2**28
_FEW_LARGE = "a few large values"
_FILLINGS = (_FEW_LARGE, "close values", "equal values")

_CALL = {
    "values": (*VALUES[:2], *VALUES[3:5], *words(*_FILLINGS)),
    # The input's scale is about 2^(shift - 26). At the largest, only a row's maxima count.
    "shift": (
        Level("as in a model", (21, 22, 23, 24), weight=3),
        *(Level(f"{low} to {high}", (*range(low, high + 1),)) for low, high in ((0, 16), (17, 20))),
        Level("25 to 31", (25, 26, 27, 28, 29, 30, 31)),
    ),
    "multiplier": (Level("any", (None,), weight=4), Level("at an end", (2**30, 2**31 - 1))),
}
_ROWS = counts((2, 3), 1, (4, 8), (5, 9), (33, 100))
_LONG_ROWS = counts(
    (255, 256), (257, 259), (511, 512, 520), (1000, 1031), 4096, (4099, LONGEST_ROW)
)
_DESIGNS = (
    Design("rows", strength=3, limit=4_000, factors={"lanes": LANES, "turns": _ROWS, **_CALL}),
    Design("tails after blocks", 3, 400, {"lanes": TAILS, "turns": _ROWS, **_CALL}),
    Design("every count", 1, 4_000, {"lanes": EVERY_COUNT, "turns": _ROWS, **_CALL}),
    Design("long rows", 3, 100, {"lanes": _LONG_ROWS, "turns": _ROWS[:4], **_CALL}),
    Design("many rows", 2, 2_400, {"size": SIZES, "lanes": counts(2, (3, 5), (10, 12)), **_CALL}),
)


class SoftmaxCases(KernelCases):
    @property
    def fillings(self) -> list[str]:
        return [*super().fillings, *_FILLINGS]

    def scalars(self, rng: np.random.Generator, supports: Supports, tame: float) -> Scalars:
        if rng.random() < 0.3:
            return super().scalars(rng, supports, tame)
        return {"multiplier": int(rng.integers(2**30, 2**31)), "shift": int(rng.integers(18, 27))}

    def inputs(self, draw: Draw) -> dict[str, Array | None]:
        rng, shape = draw.rng, draw.extents.shape("self")
        array = values.filled(draw.filling, rng, self.function.dtype, shape)
        if draw.filling in _FILLINGS:
            tops = rng.integers(-128, 128, (*shape[:-1], 1))
            widest = {_FEW_LARGE: 256, "close values": 2 << int(rng.integers(6))}.get(
                draw.filling, 1
            )
            array = (tops - rng.integers(widest, size=shape)).clip(-128).astype(np.int8)
        is_huge = not draw.supports.huge_sums and _has_huge_total(array, draw.scalars)
        if draw.filling == _FEW_LARGE or is_huge:
            # Each end of a row, where its maximum is easiest to miss, has one as often as the rest.
            is_large = rng.random(shape) < 1 / shape[-1]
            is_large[..., [0, -1]] |= rng.random((*shape[:-1], 2)) < 0.5
            is_large[..., -1] |= ~is_large.any(axis=-1)
            array = np.where(is_large, 127 - array % 16, array // 4 - 96).astype(np.int8)
        return {"self": array}

    def traits(self, case: Case) -> Iterator[str]:
        if not case.status and _has_huge_total(case.inputs["self"], case.scalars):
            yield "huge_sums"

    def blamed(self, extents: Extents, mismatch: Mismatch, tensor: Tensor) -> list[range]:
        return [*(range(at, at + 1) for at in mismatch.at[:-1]), range(extents.shape("self")[-1])]

    def edges(self) -> list[Edge]:
        shapes = {
            "ordinary values": [(3, 10)],
            "an empty batch": [(0, 4)],
            "a single element": [(1, 1), (5, 1)],
            "tails after blocks": [(2, n) for n in (2, 3, 4, 7, 8, 9, 15, 17, 31, 33, 65, 259)],
            _FEW_LARGE: [(2, 1031), (1, LONGEST_ROW)],
        }
        return [Edge(rule, self._extents(*s), {}) for rule, each in shapes.items() for s in each]

    def random_extents(
        self, rng: np.random.Generator, wanted: Callable[[Extents], bool]
    ) -> Extents:
        while True:
            rows, length = (int(2 ** rng.uniform(0, bits)) for bits in (5, 9))
            if wanted(extents := self._extents(rows, length)):
                return extents

    def refusals(self, valid: Case) -> Iterator[Case]:
        for bad in () if self.function.layer else ({"rows": -1}, {"length": 0}):
            yield replace(valid, rule="a bad parameter", bad_params=bad, status=Status.BAD_SHAPE)

    def smaller(self, case: Case, mismatch: Mismatch | None) -> Iterator[Case]:
        array = case.inputs["self"].reshape(-1, case.extents.shape("self")[-1])
        rows, columns = map(range, array.shape)
        blamed = [range(at, at + 1) for at in mismatch.at[-2:-1]] if mismatch else []
        cuts = [(part, columns) for part in (*blamed, *parts(rows))]
        for cut in () if case.bad_params else (*cuts, *((rows, part) for part in parts(columns))):
            kept = array[values.every_place(cut)]
            yield replace(case, extents=self._extents(*kept.shape), inputs={"self": kept})

    def extents_like(self, layer: Layer) -> Extents:
        *leading, length = layer.extents.shape("self")
        return self._extents(math.prod(leading), length)

    def neighbours(self, extents: Extents) -> Iterator[Extents]:
        rows, length = extents.shape("self")
        for shape in ((rows, length + 1), (rows, length - 1), (rows + 1, length), (length, rows)):
            if 1 <= shape[1] <= LONGEST_ROW:
                yield self._extents(*shape)

    def repeated(self) -> list[Extents]:
        return [self._extents(*shape) for shape in ((1, 10), (3, 16), (2, 300))]

    def designs(self) -> Iterator[Design]:
        return (with_call_factors(design, self.function, self.fillings) for design in _DESIGNS)

    def designed_extents(self, choices: Choices, rng: np.random.Generator) -> Extents:
        return self._extents(choices.get("size") or choices["turns"], choices["lanes"])

    def designed_wishes(self, choices: Choices, rng: np.random.Generator) -> Wishes:
        multiplier, shift = (
            choices["multiplier"] or int(rng.integers(2**30, 2**31)),
            choices["shift"],
        )
        if choices["lanes"] >= 512:  # With a smaller scale, every total would be huge.
            shift = max(shift, 21)
        scalars = {"multiplier": multiplier, "shift": shift}
        return replace(super().designed_wishes(choices, rng), scalars=scalars)

    def _extents(self, *shape: int) -> Extents:
        return self.function.operator.extents(self.function.variant, shape, {})


def _has_huge_total(array: Array, scalars: Scalars) -> bool:
    if array.shape[-1] < 512:
        return False
    table = softmax_weights(np.arange(256), int(scalars["multiplier"]), int(scalars["shift"]))
    below = array.max(axis=-1, keepdims=True).astype(np.int16) - array
    return bool((shifted_right(table, 12)[below].sum(axis=-1) >= _HUGE_TOTAL).any())
