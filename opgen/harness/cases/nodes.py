"""The cases that a project's models give someone else's kernel: their nodes, and neighbours."""

import itertools
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from opgen.base.errors import ArgumentError, InputError
from opgen.harness.cases.case import SHIFTS, Case, Source, Wishes
from opgen.harness.cases.design import Coverage
from opgen.harness.cases.family import kernel_cases_of
from opgen.harness.cases.filling import Filler
from opgen.harness.cases.scalars import widest_ranges
from opgen.harness.cases.suite import Suite
from opgen.oracle.models import Values, node_operands, sample_run
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.reference.windows import Array
from opgen.schema.arguments import resolve_scalars, scalar_arguments
from opgen.schema.implementation import Supports
from opgen.schema.layer import Layer
from opgen.schema.listed import ListedModel, ListedNode
from opgen.schema.scalars import Scalars
from opgen.shapes.extents import Extents

NODE_RULE = "a model's node"
_NEIGHBOUR_RULE = "a node's neighbour"
_ACTIVATIONS = "the model's activations"
# Every node gets these, whatever they cost.
_FIRST_FILLINGS = (_ACTIVATIONS, "ordinary values", "type extremes")
_STEPPED_SCALARS = ("_zero_point", "_min", "_max")
# In the units of `_work`: for a kernel's further fillings, for its neighbours, and for a slice.
_FILLINGS_WORK = 150_000_000
_NEIGHBOURS_WORK = 300_000_000
_SLICE_WORK = 60_000_000
_BOARD_BYTES = 12 * 2**20


class _Call(NamedTuple):
    model: ListedModel
    node: ListedNode
    layer: Layer
    extents: Extents
    scalars: Scalars
    has_bias: bool
    filling: str = "ordinary values"
    is_neighbour: bool = False


@dataclass(frozen=True)
class ModelSuite(Suite):
    """The models' cases, and then those that the kernel has in any project, unless `is_alone`."""

    is_alone: bool = False

    def __len__(self) -> int:
        return len(self._calls) + (0 if self.is_alone else len(self._rest))

    def slices(self) -> list[range]:
        count = len(self._calls)
        done = itertools.accumulate((self._work(c) for c in self._calls), initial=0)
        runs = itertools.groupby(range(count), lambda _: next(done) // _SLICE_WORK)
        starts = [next(numbers) for _, numbers in runs]
        starts += () if self.is_alone else (count + run.start for run in self._rest.slices())
        return [range(*ends) for ends in itertools.pairwise([*starts, len(self)])]

    def case(self, number: int) -> Case:
        if number >= len(self._calls):
            return replace(self._rest.case(number - len(self._calls)), number=number)
        call = self._calls[number]
        rng = np.random.default_rng([self.seed, zlib.crc32(str(call.node.name).encode()), number])
        shift = 0 if call.filling == _ACTIVATIONS else number % SHIFTS
        wishes = Wishes(call.filling, call.scalars, self._constants(call), shift=shift)
        rule = _NEIGHBOUR_RULE if call.is_neighbour else NODE_RULE
        case = Filler(self.function, self.supports, rng).as_wished(call.extents, rule, wishes)
        return replace(
            case,
            inputs={**case.inputs, **self._given_inputs(call)},
            null=("bias",) if call.layer.constants and not call.has_bias else (),
            number=number,
            source=Source(call.node.name, call.is_neighbour),
        )

    def coverage(self, rows: Collection[tuple[str, int]]) -> list[Coverage]:
        return [] if self.is_alone else self._rest.coverage(rows)

    @cached_property
    def _rest(self) -> Suite:
        plain = Suite(self.function, self.seed, self.random_cases, self.supports, self.designed)
        return replace(plain, most_rows=self.most_rows)

    @cached_property
    def _calls(self) -> list[_Call]:
        nodes = list(self._nodes())
        others = [name for name in self._family.fillings[::-1] if name not in _FIRST_FILLINGS]
        first = [call._replace(filling=name) for name in _FIRST_FILLINGS for call in nodes]
        further = (call._replace(filling=name) for name in others for call in nodes)
        # The nodes take turns, and those of one shape share its neighbours out.
        near = itertools.chain(*itertools.zip_longest(*map(self._neighbours, nodes)))
        shapes: dict[object, _Call] = {}
        for call in filter(None, near):
            shapes.setdefault((call.extents, call.has_bias, *call.scalars.values()), call)
        return [
            *first,
            *self._within(_FILLINGS_WORK, further),
            *self._within(_NEIGHBOURS_WORK, shapes.values()),
        ]

    def _nodes(self) -> Iterator[_Call]:
        for model in self.function.project.listed:
            for listed in model.nodes:
                if self.function.variant in listed.kernels and listed.node:
                    layer = model.steps[listed.node]
                    assert layer
                    if extents := extents_for(self.function, layer):
                        scalars = {**widest_ranges(self.function.variant), **layer.scalars}
                        has_bias = "bias" in listed.node.constants
                        yield _Call(model, listed, layer, extents, scalars, has_bias)

    def _neighbours(self, node: _Call) -> Iterator[_Call]:
        node, variant = node._replace(is_neighbour=True), self.function.variant
        for extents in self._family.neighbours(node.extents):
            if extents != node.extents and _fits(self.function, extents):
                yield node._replace(extents=extents)
        if node.layer.constants:
            yield node._replace(has_bias=not node.has_bias)
        arguments = scalar_arguments(variant.operator, node.scalars)
        for step, name in itertools.product((1, -1), arguments):
            if name.endswith(_STEPPED_SCALARS) and not variant.dtype.is_float:
                try:
                    scalars = resolve_scalars(variant, arguments | {name: arguments[name] + step})
                except ArgumentError:
                    continue
                yield node._replace(scalars=scalars)

    def _within(self, budget: int, calls: Iterable[_Call]) -> Iterator[_Call]:
        for call in calls:
            if self._work(call) <= budget and self._is_defined(call):
                budget -= self._work(call)
                yield call

    def _work(self, call: _Call) -> int:
        """An element costs far more than a product does, to draw, to scale and to compare."""
        elements = sum(call.extents.count(tensor.plane) for tensor in self.function.tensors)
        return call.extents.reads + 20 * elements + 200_000

    def _is_defined(self, call: _Call) -> bool:
        """A neighbour's sums could pass 32 bits."""
        try:
            if call.is_neighbour and call.layer.constants:
                self.function.check_constants(self._constants(call), call.scalars)
        except ArgumentError:
            return False
        return True

    def _constants(self, call: _Call) -> dict[str, Array]:
        constants = {
            t.name: _stretched(call.layer.constants[t.name], call.extents.shape(t.plane))
            for t in self.function.operator.constants
        }
        return constants | {"bias": constants["bias"] * call.has_bias} if constants else {}

    def _given_inputs(self, call: _Call) -> dict[str, Array]:
        """An operand that the file holds, and for that filling the others as a run gives them."""
        assert call.node.node
        tensors = call.node.node.inputs
        if call.filling == _ACTIVATIONS:
            arrays = [
                self._activations[call.model].get(tensor, tensor.values) for tensor in tensors
            ]
        else:
            arrays = [tensor.values for tensor in tensors]
        operands = node_operands(call.layer, arrays)
        planes = {t.name: call.extents.shape(t.plane) for t in self.function.inputs}
        return {name: np.resize(array, planes[name]) for name, array in operands.items()}

    @cached_property
    def _activations(self) -> Mapping[ListedModel, Values]:
        project = self.function.project
        return {m: sample_run(m, self.seed, project.rounding) for m in project.listed}


def suites_of(
    library: Library, seed: int, cases: int, supports: Supports, designed: bool, nodes_only: bool
) -> dict[Function, Suite]:
    """With `nodes_only`, a function that takes no node has no suite."""
    if nodes_only and not library.project.listed:
        raise InputError("--nodes-only is for someone else's kernels, in a project with models")
    suites: dict[Function, Suite] = {}
    for function in library.functions:
        if function.layer or not library.project.listed:
            if not nodes_only:
                suites[function] = Suite(function, seed, cases, supports, designed)
        elif suite := ModelSuite(function, seed, cases, supports, designed, is_alone=nodes_only):
            suites[function] = suite
    return suites


def extents_for(function: Function, layer: Layer) -> Extents | None:
    """None for a node that is too large to test."""
    extents = kernel_cases_of(function).extents_like(layer)
    return extents if extents and _fits(function, extents) else None


def _fits(function: Function, extents: Extents) -> bool:
    size = sum(
        extents.count(t.plane) * function.variant.dtype_of(t).bytes for t in function.tensors
    )
    return not function.project.target.board or size <= _BOARD_BYTES


def _stretched(array: Array, shape: tuple[int, ...]) -> Array:
    """Each axis is cut, or starts again."""
    for axis, size in enumerate(shape):
        array = array if array.shape[axis] == size else array.take(range(size), axis, mode="wrap")
    return array
