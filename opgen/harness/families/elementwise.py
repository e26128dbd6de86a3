"""The cases of elementwise operators: lengths round a vector's, and each way to broadcast."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.cases.family import Edge, KernelCases
from opgen.harness.cases.verdict import Mismatch
from opgen.plan.families.elementwise import MOST_AXES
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

    def smaller(self, case: Case, mismatch: Mismatch | None) -> Iterator[Case]:
        """The one wrong element, and then each half of each axis."""
        shape = case.extents.shape(self.function.operator.outputs[0].plane)
        whole = [slice(size) for size in shape]
        cuts = [[slice(at, at + 1) for at in mismatch.at]] if mismatch else []
        for axis, size in enumerate(shape):
            for part in (slice(size // 2), slice(size // 2, size), slice(size - 1)) * (size > 1):
                cuts.append([*whole[:axis], part, *whole[axis + 1 :]])
        for cut in () if case.bad_params else cuts:
            inputs = {name: _cut(array, cut) for name, array in case.inputs.items()}
            extents = self._extents([array.shape for array in inputs.values()])
            yield replace(case, extents=extents, inputs=inputs)

    def _extents(self, shapes: Sequence[Sizes]) -> Extents:
        operator = self.function.operator
        named = {tensor.name: shape for tensor, shape in zip(operator.inputs, shapes, strict=True)}
        return operator.extents(self.function.variant, named["self"], operator.told_by(named))


def _cut(array: np.ndarray, cut: list[slice]) -> np.ndarray:
    parts = zip(cut[len(cut) - array.ndim :], array.shape, strict=True)
    return np.asarray(array[tuple(part if size > 1 else slice(None) for part, size in parts)])
