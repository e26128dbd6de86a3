"""The readers of ExecuTorch's operators that only move elements. Many are views, with no code."""

import itertools
from collections.abc import Sequence

from opgen.base.errors import InputError
from opgen.graph.graph import Node, Tensor
from opgen.models.pte_operation import Operation, Reader, expect, is_contiguous, runs, stored

_CHANNELS_LAST = [0, 2, 3, 1]


def _view(operation: Operation) -> list[Node]:
    source, result = operation.sources[0], operation.results[0]
    if source.count != result.count:
        raise InputError(f"its input, {source}, does not fit its output, {result}")
    expect(operation.origin, runs(operation.values[0]) == runs(operation.output))
    return [operation.view(source, result)]


def _copy(operation: Operation) -> list[Node]:
    """`copy_` takes its target first."""
    source = operation.sources[operation.kind == "aten::copy_"]
    return [_moved(operation, source, operation.results[0])]


def _permute(operation: Operation) -> list[Node]:
    return [_moved(operation, operation.sources[0], operation.results[0], operation.values[1])]


def _transpose(operation: Operation) -> list[Node]:
    """The backend takes both tensors to be contiguous."""
    record, dims, output = operation.values
    expect(operation.origin, is_contiguous(record) and is_contiguous(output))
    return [operation.transposed(operation.sources[0], record.sizes, dims, operation.results[0])]


def _pad(operation: Operation) -> list[Node]:
    """The widths are for four axes as they lie in memory, which some sizes leave open."""
    record, before, after, value, output = operation.values
    rank = len(record.sizes)
    widths = before[4 - rank :], after[4 - rank :]
    is_open = rank == 4 and (record.sizes[1] == 1 or record.sizes[2:] == [1, 1])
    for order in [_CHANNELS_LAST] * is_open + [record.dim_order]:
        shape, padded = ([each.sizes[axis] for axis in order] for each in (record, output))
        if [*map(sum, zip(shape, *widths, strict=True))] == padded:
            expect(operation.origin, runs(output) == runs(output, order))
            return [operation.padded((*shape,), *widths, value)]
    raise InputError(f"its padding of {record.sizes} does not give {output.sizes}")


def _concatenate(operation: Operation) -> list[Node]:
    order = operation.results[0].dim_order
    parts = [stored(source.dtype, source.sizes, order) for source in operation.sources]
    moves = [_moved(operation, *pair) for pair in zip(operation.sources, parts, strict=True)]
    dim = order.index(range(len(order))[operation.values[1]])
    return [*moves, operation.joined(parts, [part.shape for part in parts], dim)]


def _slice(operation: Operation) -> list[Node]:
    record, dim, start, end, step, _ = operation.values
    return _along(operation, dim, range(record.sizes[dim])[start:end:step], operation.results[0])


def _select(operation: Operation) -> list[Node]:
    record, dim, index, _ = operation.values
    at = range(record.sizes[dim])[index]
    return _along(operation, dim, range(at, at + 1), operation.results[0])


def _split(operation: Operation) -> list[Node]:
    _, sizes, dim, _ = operation.values
    edges = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    parts = zip(edges, operation.results, strict=True)
    return [node for ends, result in parts for node in _along(operation, dim, range(*ends), result)]


def _along(operation: Operation, dim: int, pick: range, result: Tensor) -> list[Node]:
    """A result with one axis fewer lacks `dim`."""
    source = operation.sources[0]
    picks, kept = [*map(range, source.sizes)], [*range(len(source.sizes))]
    picks[dim] = pick
    if len(result.sizes) < len(kept):
        del kept[dim]
    part = stored(source.dtype, [*map(len, picks)], source.dim_order)
    cut = operation.part(source, [picks[axis] for axis in source.dim_order], part)
    return [cut, _moved(operation, part, result, kept)]


def _moved(
    operation: Operation, source: Tensor, result: Tensor, axes: Sequence[int] | None = None
) -> Node:
    """Axis n of the result is `axes[n]` of the source, in PyTorch's numbering."""
    every = range(len(source.sizes))
    axes = [every[axis] for axis in (every if axes is None else axes)]
    if (source.count, *(source.sizes[axis] for axis in axes)) != (result.count, *result.sizes):
        raise InputError(
            f"its input, {[*source.sizes]}, does not fit its output, {[*result.sizes]}"
        )
    wanted = [axes[axis] for axis in result.dim_order] + [a for a in every if a not in axes]
    return operation.transposed(
        source, source.shape, [*map(source.dim_order.index, wanted)], result
    )


_VIEWS = ("view_copy", "squeeze_copy", "unsqueeze_copy", "alias_copy", "expand_copy")
_COPIES = ("dim_order_ops::_clone_dim_order", "dim_order_ops::_to_dim_order_copy")
READERS: dict[str, Reader] = {
    **{f"aten::{name}": _view for name in _VIEWS},
    "executorch_prim::et_view": _view,
    **dict.fromkeys((*_COPIES, "aten::clone", "aten::copy_"), _copy),
    "aten::permute_copy": _permute,
    "cortex_m::transpose": _transpose,
    "cortex_m::pad": _pad,
    "aten::cat": _concatenate,
    "aten::slice_copy": _slice,
    "aten::select_copy": _select,
    "aten::split_with_sizes_copy": _split,
}
