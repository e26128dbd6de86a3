"""What the harness asks of a family. The defaults suit row-major tensors of any values."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opgen.harness.cases import scalars as scalar_values
from opgen.harness.cases import values
from opgen.harness.cases.case import Case, Wishes
from opgen.harness.cases.design import Choices, Design
from opgen.harness.cases.designed_calls import wishes_of
from opgen.harness.cases.verdict import Mismatch
from opgen.plan.function import Function
from opgen.reference.windows import Array
from opgen.schema.family import family_class
from opgen.schema.implementation import Supports
from opgen.schema.layer import Layer
from opgen.schema.operators import Operator
from opgen.schema.scalars import Scalars
from opgen.schema.tensors import Tensor
from opgen.shapes.extents import Extents

# A large layer gets fewer neighbours, so that the reference reads about this many elements.
_LAYER_READS = 30_000_000
_VARIANT_WORDS = re.compile("quantized_|_with_indices|_backward")


class Edge(NamedTuple):
    """Extents at which faults gather, and the scalars that are not left to chance there."""

    rule: str
    extents: Extents
    scalars: Scalars


# A rule, the extents, and what is not left to chance.
Entry = tuple[str, Extents, Wishes]


class Draw(NamedTuple):
    """What the inputs of one case are drawn for."""

    rng: np.random.Generator
    supports: Supports
    extents: Extents
    filling: str
    scalars: Scalars
    wishes: Wishes | None


@dataclass(frozen=True)
class Cases(ABC):
    """Each family has a subclass in harness/families/. Layers need nothing overridden."""

    function: Function

    @property
    def fillings(self) -> list[str]:
        """The names of the ways to fill the inputs."""
        return list(values.patterns(self.function.dtype))

    def scalars(self, rng: np.random.Generator, supports: Supports, tame: float) -> Scalars:
        """For a function that takes them. With the chance `tame`, each is small."""
        return scalar_values.draw(rng, self.function.variant, tame)

    def inputs(self, draw: Draw) -> dict[str, Array | None]:
        """None leaves an optional tensor out."""
        inputs: dict[str, Array | None] = {}
        # Another draw of the same filling would have the same kinds of value.
        unwanted = draw.supports.missing if draw.wishes else ()
        for tensor in self.function.operator.data_inputs:
            dtype = self.function.variant.dtype_of(tensor)
            array = values.filled(draw.filling, draw.rng, dtype, draw.extents.shape(tensor.plane))
            inputs[tensor.name] = values.without(array, dtype, unwanted)
        return inputs

    def refusals(self, valid: Case) -> Iterable[Case]:
        """Calls to refuse, besides null pointers and bad scalars."""
        return ()

    def traits(self, case: Case) -> Iterable[str]:
        """Those of its values and scalars that only this family has."""
        return ()

    def traits_of_inputs(self, case: Case, wanted: Collection[str]) -> Iterable[str]:
        """Those that are slow to find, and so looked for only if `wanted`."""
        return ()

    def traits_of_extents(self, extents: Extents) -> set[str]:
        return {"empty_batch"} if extents.is_empty else set()

    def blamed(self, extents: Extents, mismatch: Mismatch, tensor: Tensor) -> list[range]:
        """For each axis of an input, the coordinates that a wrong element comes from."""
        return [range(size) for size in extents.shape(tensor.plane)]

    def blamed_constants(self, case: Case, mismatch: Mismatch) -> Iterable[tuple[str, Array]]:
        """The parts of the constants that it comes from, each with a label."""
        return ()


class KernelCases(Cases):
    """For a family that has kernels, whose extents are drawn too."""

    @abstractmethod
    def edges(self) -> list[Edge]:
        """One has the rule "ordinary values". The refusals are made from it."""

    @abstractmethod
    def random_extents(
        self, rng: np.random.Generator, wanted: Callable[[Extents], bool]
    ) -> Extents: ...

    def size(self, extents: Extents) -> tuple[int, ...]:
        """What shrinking lowers."""
        return (extents.reads,)

    def smaller(self, case: Case, mismatch: Mismatch | None) -> Iterable[Case]:
        """The same call on less of its inputs, the boldest first."""
        return ()

    def with_equal_axes(self, case: Case) -> Iterable[Case]:
        return ()

    def extents_like(self, layer: Layer) -> Extents | None:
        """Of the call with which the kernel stands in for a layer of its kind, if it can."""
        return None

    def neighbours(self, extents: Extents) -> Iterable[Extents]:
        """Each differs in one way. Those that a retrained model is likeliest to have come first."""
        return ()

    def repeated(self) -> Iterable[Extents]:
        """Small ones, for calls in a row."""
        return ()

    def layer_entries(self) -> Iterator[Entry]:
        """The project's layers that someone else's kernel stands in for, and their neighbours."""
        function, seen = self.function, set()
        for layer in function.project.layers:
            operator, dtype = layer.variant.operator, layer.variant.dtype
            if _stem(operator) != _stem(function.operator):
                continue
            if not (exact := self.extents_like(layer)):
                continue
            own = Wishes()
            if (operator.name, dtype) == (function.operator.name, function.dtype):
                own = Wishes(scalars=layer.scalars, constants=layer.constants)
            yield "a layer of the project", exact, own if not layer.is_open else Wishes()
            if exact not in seen:
                seen.add(exact)
                yield "a layer of the project", exact, Wishes()
                near = [other for other in dict.fromkeys(self.neighbours(exact)) if other != exact]
                for other in near[: _LAYER_READS // max(exact.reads, 1)]:
                    yield "a layer's neighbour", other, Wishes()

    def repeated_entries(self) -> Iterator[Entry]:
        """A call, and then one that is nearly the same, at the same addresses.

        A kernel that keeps a table or a buffer for the next call must notice each difference.
        A repeat at guard pages, which are elsewhere, would renew what it keeps.
        """
        wishes = Wishes(guarded=False)
        for first in self.repeated():
            for other in dict.fromkeys([first, *self.neighbours(first)]):
                yield from (("calls in a row", extents, wishes) for extents in (first, other))

    def designs(self) -> Iterator[Design]:
        return iter(())

    def designed_extents(self, choices: Choices, rng: np.random.Generator) -> Extents | None:
        return None

    def designed_wishes(self, choices: Choices, rng: np.random.Generator) -> Wishes:
        return wishes_of(self.function, choices, rng)


def _stem(operator: Operator) -> str:
    return _VARIANT_WORDS.sub("", (operator.unclamped or operator).name)


def cases_of(function: Function) -> Cases:
    cases: Cases = family_class("harness", function.operator.family)(function)
    return cases


def kernel_cases_of(function: Function) -> KernelCases:
    cases = cases_of(function)
    assert isinstance(cases, KernelCases)
    return cases
