"""The cases of elementwise operators: lengths round a vector's, and each way to broadcast."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases.case import Case, Wishes
from opgen.harness.cases.design import Choices, Design
from opgen.harness.cases.designed_calls import with_call_factors
from opgen.harness.cases.family import Draw, Edge, KernelCases
from opgen.harness.cases.halving import parts
from opgen.harness.cases.verdict import Mismatch
from opgen.harness.families.elementwise import levels, scales
from opgen.plan.families.elementwise import MOST_AXES
from opgen.reference.windows import Array
from opgen.schema.implementation import Supports
from opgen.schema.layer import Layer
from opgen.schema.scalars import Scalars
from opgen.schema.tensors import Tensor
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.extents import Extents, Sizes

_SHAPES: dict[str, list[Sizes]] = {
    "ordinary values": [(4, 10)],
    "a single element": [(), (1,), (1, 1, 1)],
    "an empty batch": [(0,), (3, 0, 2)],
    "tails after blocks": [(size,) for size in (2, 3, 7, 8, 9, 15, 17, 31, 33, 63, 65, 259, 1031)],
    "many axes": [(2, 3, 1, 2, 2, 3), (2, 1, 2, 2, 1, 3, 2, 2)],
    "a large tensor": [(3, 22_003)],
}


class ElementwiseCases(KernelCases):
    @property
    def fillings(self) -> list[str]:
        return [*super().fillings, *(scales.FILLINGS if self._is_scaled else ())]

    def scalars(self, rng: np.random.Generator, supports: Supports, tame: float) -> Scalars:
        drawn = super().scalars(rng, supports, tame)
        return scales.likely(rng, self.function, drawn, supports) if self._is_scaled else drawn

    def inputs(self, draw: Draw) -> dict[str, Array | None]:
        if self._is_scaled and draw.filling in scales.FILLINGS:
            return {**scales.filled(self.function, draw)}
        inputs = super().inputs(draw)
        # The wished values fill a part of each input, and often meet.
        for name, value in draw.wishes.constants.items() if draw.wishes else ():
            array = np.asarray(inputs[name])
            inputs[name] = np.where(draw.rng.random(array.shape) < 0.8, value, array)
        return inputs

    def traits(self, case: Case) -> Iterable[str]:
        return scales.traits(case) if self._is_scaled and not case.status else ()

    def traits_of_extents(self, extents: Extents) -> set[str]:
        *inputs, result = (extents.count(tensor.plane) for tensor in self.function.tensors)
        found = super().traits_of_extents(extents)
        return found | {"broadcasting"} if any(count != result for count in inputs) else found

    def edges(self) -> list[Edge]:
        count = len(self.function.inputs)
        edges = [(rule, [shape] * count) for rule, shapes in _SHAPES.items() for shape in shapes]
        for number in range(count if count > 1 else 0):
            for part in [(), (5,), (4, 1), *itertools.product((1, 3), (1, 4), (1, 5))]:
                shapes = [part if n == number else (3, 4, 5) for n in range(count)]
                edges.append(("a broadcast", shapes))
        return [Edge(rule, self._extents(shapes), {}) for rule, shapes in edges]

    def random_extents(
        self, rng: np.random.Generator, wanted: Callable[[Extents], bool]
    ) -> Extents:
        while True:
            rank = int(rng.integers(1, MOST_AXES + 1))
            whole = rng.integers(1, round(2000 ** (1 / rank)) + 1, rank)
            shapes = [
                tuple(np.where(rng.random(rank) < rng.choice([0, 0.5]), 1, whole).tolist())
                for _ in self.function.inputs
            ]
            if wanted(extents := self._extents(shapes)):
                return extents

    def refusals(self, valid: Case) -> Iterator[Case]:
        if self.function.layer:
            return
        _, first, *others = valid.params
        changes: list[tuple[dict[str, Any], Status]] = [
            ({"rank": -1}, Status.BAD_SHAPE),
            ({"rank": MOST_AXES + 1}, Status.BAD_SHAPE),
            ({first: [-1] * MOST_AXES}, Status.BAD_SHAPE),
            *(({name: [11] * MOST_AXES}, Status.BAD_SHAPE) for name in others),
        ]
        huge = dict.fromkeys((first, *others), [INT32_MAX] * MOST_AXES)
        for bad_params, status in [*changes, ({"rank": MOST_AXES, **huge}, Status.TOO_LARGE)]:
            yield replace(valid, rule="a bad parameter", bad_params=bad_params, status=status)

    def blamed(self, extents: Extents, mismatch: Mismatch, tensor: Tensor) -> list[range]:
        shape = extents.shape(tensor.plane)
        places = zip(mismatch.at[len(mismatch.at) - len(shape) :], shape, strict=True)
        return [range(at % size, at % size + 1) for at, size in places]

    def size(self, extents: Extents) -> tuple[int, ...]:
        return (extents.count(self.function.operator.outputs[0].plane),)

    def smaller(self, case: Case, mismatch: Mismatch | None) -> Iterator[Case]:
        """The one wrong element, and then parts of each axis."""
        shape = case.extents.shape(self.function.operator.outputs[0].plane)
        whole = [slice(size) for size in shape]
        cuts = [[slice(at, at + 1) for at in mismatch.at]] if mismatch else []
        for axis, size in enumerate(shape):
            for part in parts(range(size)):
                cuts.append([*whole[:axis], slice(part.start, part.stop), *whole[axis + 1 :]])
        if not case.bad_params and "broadcasting" in self.traits_of_extents(case.extents):
            inputs = {name: np.broadcast_to(a, shape).copy() for name, a in case.inputs.items()}
            yield replace(case, extents=self._extents([shape] * len(inputs)), inputs=inputs)
        for cut in () if case.bad_params else cuts:
            inputs = {name: _cut(array, cut) for name, array in case.inputs.items()}
            extents = self._extents([array.shape for array in inputs.values()])
            yield replace(case, extents=extents, inputs=inputs)

    def extents_like(self, layer: Layer) -> Extents | None:
        shapes = [layer.extents.shape(tensor.plane) for tensor in self.function.inputs]
        return self._extents(shapes) if max(map(len, shapes)) <= MOST_AXES else None

    def neighbours(self, extents: Extents) -> Iterator[Extents]:
        *shapes, result = (extents.shape(tensor.plane) for tensor in self.function.tensors)
        for axis, step in itertools.product(range(-1, -len(result) - 1, -1), (1, -1)):
            changed = [list(shape) for shape in shapes]
            for shape in (s for s in changed if len(s) >= -axis and s[axis] == result[axis]):
                shape[axis] = max(shape[axis] + step, 1)
            yield self._extents([tuple(shape) for shape in changed])
        for others in (result, result[-1:], ()):
            yield self._extents([result, *[others] * (len(shapes) - 1)])
        yield self._extents(shapes[::-1])

    def repeated(self) -> Iterator[Extents]:
        for first, others in ((37,), (37,)), ((3, 4, 16), (16,)), ((5, 300), ()):
            yield self._extents([first, *[others] * (len(self.function.inputs) - 1)])

    def designs(self) -> Iterator[Design]:
        for design in levels.SCALED_DESIGNS if self._is_scaled else levels.DESIGNS:
            factors = with_call_factors(design, self.function, self.fillings).factors
            if len(self.function.inputs) == 1:
                factors = {name: f for name, f in factors.items() if name != "broadcast"}
            yield design._replace(factors=factors)

    def designed_extents(self, choices: Choices, rng: np.random.Generator) -> Extents:
        first, other = levels.shapes_of(choices, rng)
        return self._extents([first, *[other] * (len(self.function.inputs) - 1)])

    def designed_wishes(self, choices: Choices, rng: np.random.Generator) -> Wishes:
        wishes = super().designed_wishes(choices, rng)
        return scales.wished(rng, self.function, choices, wishes) if self._is_scaled else wishes

    @property
    def _is_scaled(self) -> bool:
        """Whether it is a kernel of a built-in quantized sum or product."""
        return not (self.function.layer or self.function.operator.has_kernel)

    def _extents(self, shapes: Sequence[Sizes]) -> Extents:
        operator = self.function.operator
        named = {tensor.name: shape for tensor, shape in zip(operator.inputs, shapes, strict=True)}
        return operator.extents(self.function.variant, named["self"], operator.told_by(named))


def _cut(array: np.ndarray, cut: list[slice]) -> np.ndarray:
    parts = zip(cut[len(cut) - array.ndim :], array.shape, strict=True)
    return np.asarray(array[tuple(part if size > 1 else slice(None) for part, size in parts)])
