"""The readers of LiteRT's operators that only move elements. Many are views, with no code."""

import itertools
import math

from opgen.base.errors import InputError
from opgen.graph.graph import Node
from opgen.models.tflite_operation import Operation, Reader


def _pad(operation: Operation) -> list[Node]:
    source, output = operation.sources[0], operation.results[0]
    widths = _integers(operation, 1, "padding", 2 * len(source.shape))
    value = output.encoding[1] if output.encoding and output.element_bytes == 1 else 0
    if operation.inputs[2:] and operation.inputs[2].dtype:
        value = operation.inputs[2].values("value").ravel()[0].item()
    return [operation.padded(source.shape, widths[::2], widths[1::2], value)]


def _concatenate(operation: Operation) -> list[Node]:
    options, output = operation.options("ConcatenationOptions"), operation.results[0]
    if options.FusedActivationFunction():
        raise InputError("it has a fused activation, which TFLite Micro refuses too")
    if output.dtype != "float32" and {t.encoding for t in operation.sources} != {output.encoding}:
        raise InputError("its inputs and output differ in scale or zero point")
    shapes = [source.shape for source in operation.sources]
    return [operation.joined(operation.sources, shapes, options.Axis())]


def _pack(operation: Operation) -> list[Node]:
    axis = _axis(operation.options("PackOptions").Axis(), len(operation.sources[0].shape) + 1)
    shapes = [(*source.shape[:axis], 1, *source.shape[axis:]) for source in operation.sources]
    return [operation.joined(operation.sources, shapes, axis)]


def _slice(operation: Operation) -> list[Node]:
    source = operation.sources[0]
    starts = _integers(operation, 1, "begin", len(source.shape))
    sizes = _integers(operation, 2, "size", len(source.shape))
    axes = zip(starts, sizes, source.shape, strict=True)
    picks = [range(start, whole if size == -1 else start + size) for start, size, whole in axes]
    return [operation.part(source, picks, operation.results[0])]


def _strided_slice(operation: Operation) -> list[Node]:
    source, options = operation.sources[0], operation.options("StridedSliceOptions")
    if options.EllipsisMask() or options.NewAxisMask():
        raise InputError("it has an ellipsis or a new axis, which TFLite Micro ignores")
    starts = _integers(operation, 1, "begin")
    ends = _integers(operation, 2, "end", len(starts))
    steps = _integers(operation, 3, "strides", len(starts))
    if 0 in steps or len(starts) > len(source.shape):
        raise InputError("it has a stride of 0, or more strides than axes")
    # Axes past the indices stay whole, as in LiteRT. TFLite Micro reads past those arrays.
    picks = list(map(range, source.shape))
    for axis, whole in enumerate(picks[: len(starts)]):
        start = None if options.BeginMask() >> axis & 1 else starts[axis]
        first = whole[start :: steps[axis]].start
        end = ends[axis] + first * bool(options.Offset())
        pick = whole[start : None if options.EndMask() >> axis & 1 else end : steps[axis]]
        picks[axis] = range(first, first + 1) if options.ShrinkAxisMask() >> axis & 1 else pick
    return [operation.part(source, picks, operation.results[0])]


def _split(operation: Operation) -> list[Node]:
    """Goes by the stored shapes of the outputs, as TFLite Micro does."""
    if operation.kind == "UNPACK":
        source, axis = operation.sources[0], operation.options("UnpackOptions").Axis()
    else:
        (axis,) = _integers(operation, 0 if operation.kind == "SPLIT" else 2, "axis", 1)
        source = operation.sources[operation.kind == "SPLIT"]
    axis = _axis(axis, len(source.shape))
    rest = max(math.prod(source.shape[:axis] + source.shape[axis + 1 :]), 1)
    edges = itertools.accumulate((output.count // rest for output in operation.results), initial=0)
    nodes, picks = [], list(map(range, source.shape))
    for output, ends in zip(operation.results, itertools.pairwise(edges), strict=True):
        picks[axis] = range(*ends)
        nodes.append(operation.part(source, picks, output))
    return nodes


def _transpose(operation: Operation) -> list[Node]:
    source, rank = operation.sources[0], len(operation.sources[0].shape)
    dims = [_axis(axis, rank) for axis in _integers(operation, 1, "permutation", rank)]
    return [operation.transposed(source, source.shape, dims, operation.results[0])]


def _resize(operation: Operation) -> list[Node]:
    arguments: dict[str, object] = {"size": _integers(operation, 1, "size", 2)}
    if operation.operator.BuiltinOptions():
        options = operation.options("ResizeNearestNeighborOptions")
        arguments["align_corners"] = bool(options.AlignCorners())
        arguments["half_pixel_centers"] = bool(options.HalfPixelCenters())
    return [operation.call("resize_nearest", arguments=arguments)]


def _integers(operation: Operation, number: int, name: str, count: int | None = None) -> list[int]:
    if number >= len(operation.inputs):
        raise InputError(f"it has no {name}")
    values = operation.inputs[number].values(name).ravel()
    if values.dtype.kind != "i" or count not in (None, values.size):
        raise InputError(f"its {name} is {operation.sources[number]}, which does not fit its input")
    return list(values.tolist())


def _axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InputError(f"it has no axis {axis}")
    return axis % rank


READERS: dict[str, Reader] = {
    "PAD": _pad,
    "PADV2": _pad,
    "CONCATENATION": _concatenate,
    "PACK": _pack,
    "SLICE": _slice,
    "STRIDED_SLICE": _strided_slice,
    **dict.fromkeys(("SPLIT", "SPLIT_V", "UNPACK"), _split),
    "TRANSPOSE": _transpose,
    "RESIZE_NEAREST_NEIGHBOR": _resize,
}
