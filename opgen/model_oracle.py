"""What the operators' references say about a graph. Arrays have their tensors' own shapes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from opgen.graph.graph import Array, Node, Tensor
from opgen.memory import in_logical_order, in_memory_order, memory_axes
from opgen.oracle import reference_outputs
from opgen.rounding import Rounding
from opgen.schema.project import Layer, Model

Values = dict[Tensor, Array]


def node_output(
    node: Node, layer: Layer | None, inputs: Sequence[Array], rounding: Rounding
) -> Array:
    """A view and a copy have no `layer`."""
    if layer is None:
        start = node.start if node.is_view else 0
        return inputs[0].ravel()[start : start + node.output.count].reshape(node.output.shape)
    variant, extents = layer.variant, layer.extents
    operands = dict(layer.constants)
    for tensor, array in zip(variant.operator.data_inputs, inputs, strict=True):
        shape, layout = extents.shape(tensor.plane), variant.layout_of(tensor)
        stored = array.reshape([shape[at] for at in memory_axes(layout, extents.rank, len(shape))])
        operands[tensor.name] = in_logical_order(stored, layout, extents.rank)
    (output,) = reference_outputs(variant, extents, layer.scalars, operands, rounding).values()
    return in_memory_order(output, variant.layout, extents.rank).reshape(node.output.shape)


def model_runs(
    model: Model, calls: Iterable[Sequence[Array]], rounding: Rounding
) -> Iterator[Values]:
    """Every tensor's values in each run after a reset. A call has an array for each input."""
    graph = model.graph
    kept: Mapping[Tensor, Array] = {state.before: state.initial for state in graph.states}
    for inputs in calls:
        values = {**kept, **dict(zip(graph.inputs, inputs, strict=True))}
        for node in graph.nodes:
            operands = [values[t] if t.values is None else t.values for t in node.inputs]
            values[node.output] = node_output(node, model.layers.get(node), operands, rounding)
        kept = {state.before: values[state.after] for state in graph.states}
        yield values


def random_values(tensor: Tensor, rng: np.random.Generator) -> Array:
    """Floats have every size from 1/16 to 256, as nothing says which a model expects."""
    if tensor.dtype == "float32":
        spread = 2.0 ** rng.integers(-4, 9)
        return rng.uniform(-spread, spread, tensor.shape).astype(np.float32)
    limits = np.iinfo(tensor.dtype)
    return rng.integers(limits.min, limits.max, tensor.shape, np.dtype(tensor.dtype), endpoint=True)
