"""One layer's inputs, and a way to compute it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from opgen.harness.cases import values
from opgen.harness.cases.buffers import ALIGNMENT
from opgen.harness.cases.case import Case
from opgen.plan.function import Function
from opgen.reference.indices import encode
from opgen.reference.pooling import select
from opgen.reference.windows import Array
from opgen.schema.memory import in_logical_order, in_memory_order
from opgen.schema.operators import Variant
from opgen.schema.scalars import Scalars
from opgen.schema.types import Layout


@dataclass(frozen=True)
class Contender:
    """`run` is what is timed. `results` turns what it returns into N, C, spatial arrays.

    A peer that cannot take the layer's scalars does the same work with `scalars` of its own.
    """

    run: Callable[[], object]
    results: Callable[[object], Sequence[Array]]
    scalars: Scalars = field(default_factory=dict)


def layer_case(
    function: Function, fill: Callable[[Variant, values.Shape], Array] | None = None
) -> Case:
    """Random ordinary values or else `fill`'s, and the indices that pooling such values gives."""
    assert function.layer
    variant, extents = function.variant, function.layer.extents
    rng = np.random.default_rng(0)
    fill = fill or (lambda each, shape: values.filled("ordinary values", rng, each.dtype, shape))
    inputs = dict(function.layer.constants)
    for tensor in function.inputs:
        if variant.index and tensor.role == "indices":
            geometry = function.layer.geometry
            positions = select(fill(variant, geometry.shape("full")), geometry)[1]
            array = encode(positions, geometry, variant.index.name)
        else:
            own = replace(variant, dtype=variant.dtype_of(tensor), layout=variant.layout_of(tensor))
            array = fill(own, extents.shape(tensor.plane))
        if sample := function.sample_constants().get(tensor.name):
            array = sample[0] + array % 2 ** sample[1]
        array = function.layer.samples.get(tensor.name, array)
        inputs[tensor.name] = aligned(array, variant.layout_of(tensor), extents.rank)
    return Case(function, "benchmark", extents, function.layer.scalars, inputs)


def aligned(array: Array, layout: Layout, rank: int) -> Array:
    """A copy in `layout`, on a cache line as runtimes put it, with slack for overreads."""
    ordered = in_memory_order(array, layout, rank)
    room = np.zeros(array.nbytes + 3 * ALIGNMENT, np.uint8)
    memory = room[-room.ctypes.data % ALIGNMENT :][: array.nbytes]
    copy = memory.view(array.dtype).reshape(ordered.shape)
    copy[...] = ordered
    return in_logical_order(copy, layout, rank)


def empty_outputs(case: Case) -> list[Array]:
    variant, extents = case.function.variant, case.extents
    blanks = (
        np.zeros(extents.shape(tensor.plane), variant.dtype_of(tensor).numpy)
        for tensor in variant.operator.outputs
    )
    return [aligned(blank, variant.layout, extents.rank) for blank in blanks]
