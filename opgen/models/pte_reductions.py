"""Reads an ExecuTorch program's maxima and means. Each gives None for axes that no pool has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from opgen.base.errors import InputError
from opgen.models.pte_node import Node
from opgen.models.reductions import global_pool, mean_pool, reduction_layout, without_window
from opgen.models.survey import Candidate
from opgen.models.tensors import ModelTensor
from opgen.schema.executorch import executorch_facts


class _InMemory(NamedTuple):
    """A reduction's axes and tensors, with the axes numbered as the input has them in memory."""

    axes: list[int]
    source: ModelTensor
    output: ModelTensor


def read_maximum(node: Node) -> Candidate | None:
    axes, source, output = _in_memory(node)
    layout = reduction_layout(source, axes)
    if layout is None:
        return None
    _check_output_order(node)
    return global_pool(node.place, "max_pool", layout, source, output)


def read_mean(node: Node) -> Candidate | None:
    axes, source, output = _in_memory(node)
    if (mean := mean_pool(node.place, axes, source, output)) is None:
        return None
    _check_output_order(node)
    spatial = list(range(2, len(node.values[0].sizes)))
    if _reduced_axes(node) != spatial or not reduction_layout(source, axes):
        return mean
    # The glue serves such a mean with this operator.
    op = executorch_facts().spatial_mean.replace("{N}", str(len(spatial)))
    return replace(without_window(mean), op=op).with_keys(output_size=1)


def _reduced_axes(node: Node) -> list[int]:
    """A call starts with its input. Without a list of axes after that, it reduces them all."""
    source, axes, *_ = node.values
    count = len(source.sizes)
    listed = axes if isinstance(axes, list) and axes and count else range(count)
    return sorted({axis % count for axis in listed})


def _output_order(node: Node) -> list[int]:
    """The output's axes, in the order that the input has them in memory."""
    source, *_, output = node.values
    dropped = _reduced_axes(node) if len(output.sizes) < len(source.sizes) else []
    kept = [axis for axis in range(len(source.sizes)) if axis not in dropped]
    return [kept.index(axis) for axis in source.dim_order if axis in kept]


def _in_memory(node: Node) -> _InMemory:
    def permuted(record: Any, order: Sequence[int]) -> ModelTensor:
        return node.method.tensor(record).reshaped(lambda sizes: [sizes[axis] for axis in order])

    source, *_, output = node.values
    axes = [list(source.dim_order).index(axis) for axis in _reduced_axes(node)]
    return _InMemory(
        axes, permuted(source, source.dim_order), permuted(output, _output_order(node))
    )


def _check_output_order(node: Node) -> None:
    output = node.values[-1]
    orders = (output.dim_order, _output_order(node))
    # An axis of one element may lie anywhere.
    found, wanted = ([axis for axis in order if output.sizes[axis] != 1] for order in orders)
    if found != wanted:
        raise InputError(f"its output has dim order {list(output.dim_order)}")
