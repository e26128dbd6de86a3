"""What the operators' references say about a graph. Arrays have their tensors' own shapes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from opgen.graph.graph import JOIN, Array, Node, Tensor
from opgen.oracle.calls import reference_outputs
from opgen.quantization.rounding import Rounding
from opgen.schema.layer import Layer
from opgen.schema.listed import ListedModel
from opgen.schema.memory import in_logical_order, in_memory_order, memory_axes
from opgen.schema.project import Model

Values = dict[Tensor, Array]

_SAMPLE_READS = 200_000_000


def node_output(
    node: Node, layer: Layer | None, inputs: Sequence[Array], rounding: Rounding
) -> Array:
    """A view, a copy and a join have no `layer`."""
    if node.op == JOIN:
        return np.concatenate([part.ravel() for part in inputs]).reshape(node.output.shape)
    if layer is None:
        start = node.start if node.is_view else 0
        return inputs[0].ravel()[start : start + node.output.count].reshape(node.output.shape)
    return step_output(layer, inputs, rounding).reshape(node.output.shape)


def step_output(layer: Layer, inputs: Sequence[Array], rounding: Rounding) -> Array:
    """In memory order, with what the passes added to the layer. A residual is the last input."""
    if layer.residual:
        (total, position), (*own, other) = layer.residual, inputs
        result = step_output(replace(layer, residual=None), own, rounding)
        return step_output(total, [other, result] if position else [result, other], rounding)
    variant, extents = layer.variant, layer.extents
    operands = {**layer.constants, **node_operands(layer, inputs)}
    (output,) = reference_outputs(variant, extents, layer.scalars, operands, rounding).values()
    for axis, run in enumerate(layer.maxima, -extents.rank):
        output = np.lib.stride_tricks.sliding_window_view(output, run, axis).max(axis=-1)
        output = output.take(range(0, output.shape[axis], run), axis)
    return in_memory_order(output, variant.layout, extents.rank)


def node_operands(layer: Layer, inputs: Sequence[Array | None]) -> dict[str, Array]:
    """Those of a node's inputs that are given, by name and as the reference takes them."""
    variant, extents, operands = layer.variant, layer.extents, {}
    for tensor, array in zip(variant.operator.data_inputs, inputs, strict=True):
        shape, layout = extents.shape(tensor.plane), variant.layout_of(tensor)
        sizes = [shape[at] for at in memory_axes(layout, extents.rank, len(shape))]
        if array is not None:
            operands[tensor.name] = in_logical_order(array.reshape(sizes), layout, extents.rank)
    return operands


@lru_cache(maxsize=4)
def sample_run(model: ListedModel, seed: int, rounding: Rounding) -> Values:
    """The tensors of one run, as far as that is cheap. Whatever no step gives is random."""
    rng, left = np.random.default_rng(seed), _SAMPLE_READS
    values: Values = {}
    for node, layer in model.steps.items():
        for tensor in (tensor for tensor in node.inputs if tensor not in values):
            values[tensor] = random_values(tensor, rng) if tensor.values is None else tensor.values
        if (left := left - (layer.extents.reads if layer else 0)) < 0:
            break
        values[node.output] = node_output(node, layer, [values[t] for t in node.inputs], rounding)
    return values


def model_runs(
    model: Model, calls: Iterable[Sequence[Array]], rounding: Rounding
) -> Iterator[Values]:
    """Every tensor's values in each run after a reset. A call has an array for each input.

    Whatever the model's file also has comes from the file's own nodes, so no pass is trusted.
    """
    stored = model.stored
    kept: Values = {}
    truth: Values = {}
    for inputs in calls:
        if stored:
            truth = _run(stored, inputs, truth, {}, rounding)
            ends = zip(model.graph.outputs, stored.graph.outputs, strict=True)
            truth |= {ours: truth[theirs] for ours, theirs in ends}
        yield (kept := _run(model, inputs, kept, truth, rounding))


def _run(
    model: Model, inputs: Sequence[Array], last: Values, truth: Values, rounding: Rounding
) -> Values:
    graph = model.graph
    values = {tensor: tensor.values for tensor in graph.uses if tensor.values is not None}
    values |= {s.before: last[s.after] if last else s.initial for s in graph.states}
    values |= zip(graph.inputs, inputs, strict=True)
    for node in graph.nodes:
        if (output := truth.get(node.output)) is None:
            operands = [values[tensor] for tensor in node.inputs]
            output = node_output(node, model.layers.get(node), operands, rounding)
        if excerpt := graph.excerpts.get(node.output):
            output = output.copy()
            output[..., excerpt.ours] = truth[excerpt.whole][..., excerpt.theirs]
        values[node.output] = output
        if node.op == JOIN:
            # So each part is held to the file's values too.
            ends = np.cumsum([part.count for part in node.inputs])
            for part, stretch in zip(node.inputs, np.split(output.ravel(), ends), strict=False):
                values[part] = stretch.reshape(part.shape)
    return values


def random_values(tensor: Tensor, rng: np.random.Generator) -> Array:
    """Floats have every size from 1/16 to 256, as nothing says which a model expects."""
    if tensor.dtype == "float32":
        spread = 2.0 ** rng.integers(-4, 9)
        return rng.uniform(-spread, spread, tensor.shape).astype(np.float32)
    limits = np.iinfo(tensor.dtype)
    return rng.integers(limits.min, limits.max, tensor.shape, np.dtype(tensor.dtype), endpoint=True)
