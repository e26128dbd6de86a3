"""One reader for each kind of ONNX node that opgen imports."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.base.errors import InputError
from opgen.models.onnx_graph import RUNTIME_DOMAIN
from opgen.models.onnx_node import Node
from opgen.models.reductions import global_pool, mean_pool, reduction_layout
from opgen.models.survey import Candidate, NoOperatorError, quote
from opgen.schema.catalog import builtin_catalog
from opgen.schema.types import Layout
from opgen.shapes.geometry import window_geometry

_NUMBERING = (
    "ONNX numbers indices across the whole tensor, and opgen within one (n, c) plane: "
    "ONNX's index is opgen's plus (n * C + c) times the plane's size."
)
_COLUMN_MAJOR = " With storage_order=1, ONNX also numbers the plane in column-major order."
_NEGATIVE_PADDING = (
    "With this stride SAME asks for negative padding, on which ONNX's runtimes disagree. "
    "The layer pads nothing there, as TensorFlow does."
)
_DILATED_SAME = (
    "The layer pads for the dilated window, as ONNX specifies for SAME. "
    "ONNX Runtime pads as if there were no dilation, and so gives other results."
)
_OTHER_ROUNDING = (
    "ONNX averages quantized values as floats and rounds halves to even, so opgen's integer "
    "averages would give other results"
)
_ON_FLOATS = "So the layer works on floats, between the DequantizeLinear and the QuantizeLinear."


def _max_pool(node: Node, layout: Layout = Layout.CHANNELS_FIRST) -> Candidate:
    pool = _windowed(node, "max_pool", layout)
    if not node.has_output(1):
        return _on_integers(node, pool)
    tensors = {**pool.tensors, "indices": node.output(1).logical(layout)}
    order = _COLUMN_MAJOR if node.attributes.get("storage_order") else ""
    pool = replace(pool, op=f"{pool.op}_with_indices", tensors=tensors)
    return pool.with_warning(_NUMBERING + order)


def _max_unpool(node: Node) -> Candidate:
    keys = _window(node.attributes)
    rank = len(keys["kernel_size"])
    if node.has_input(2):
        wanted = node.input(2).constant()
        keys = {"output_size": None if wanted is None else wanted.ravel().tolist()[2:]}
    source = node.input(0).with_axes(rank + 2)
    tensors = {"self": source, "indices": node.input(1), "output": node.output(0)}
    unpool = Candidate(node.place, f"max_unpool{rank}d", Layout.CHANNELS_FIRST, tensors, keys)
    return unpool.with_warning(_NUMBERING)


def _global_max_pool(node: Node, layout: Layout = Layout.CHANNELS_FIRST) -> Candidate:
    pool = global_pool(node.place, "max_pool", layout, node.input(0), node.output(0))
    return _on_integers(node, pool)


def _reduce_max(node: Node) -> Candidate | None:
    """PyTorch's and Keras's exporters write global max pooling as ReduceMax."""
    layout = reduction_layout(node.input(0), _reduced_axes(node))
    return _global_max_pool(node, layout) if layout else None


def _average_pool(node: Node) -> Candidate:
    pool = _windowed(node, "avg_pool", Layout.CHANNELS_FIRST)
    keys = dict(pool.keys)
    if any(
        k > 1 and d != 1 for k, d in zip(keys["kernel_size"], keys.pop("dilation"), strict=True)
    ):
        raise NoOperatorError("it is dilated, and opgen's averages are not")
    if keys["padding"] != "valid" and np.any(keys["padding"]):
        keys["count_include_pad"] = bool(node.attributes.get("count_include_pad"))
    return _on_floats(node, replace(pool, keys=keys))


def _global_average_pool(node: Node) -> Candidate:
    pool = global_pool(node.place, "avg_pool", Layout.CHANNELS_FIRST, node.input(0), node.output(0))
    return _on_floats(node, pool)


def _reduce_mean(node: Node) -> Candidate | None:
    pool = mean_pool(node.place, _reduced_axes(node), node.input(0), node.output(0))
    return pool and _on_floats(node, pool)


def _quantized_average(_node: Node) -> None:
    raise NoOperatorError(_OTHER_ROUNDING)


# By domain and kind. A reader gives None for a reduction over other axes than a pool's.
READERS: dict[tuple[str, str], Callable[[Node], Candidate | None]] = {
    ("", "MaxPool"): _max_pool,
    ("", "MaxUnpool"): _max_unpool,
    ("", "GlobalMaxPool"): _global_max_pool,
    ("", "ReduceMax"): _reduce_max,
    ("", "AveragePool"): _average_pool,
    ("", "GlobalAveragePool"): _global_average_pool,
    ("", "ReduceMean"): _reduce_mean,
    (RUNTIME_DOMAIN, "NhwcMaxPool"): lambda node: _max_pool(node, Layout.CHANNELS_LAST),
    (RUNTIME_DOMAIN, "QLinearAveragePool"): _quantized_average,
    (RUNTIME_DOMAIN, "QLinearGlobalAveragePool"): _quantized_average,
    (RUNTIME_DOMAIN, "QLinearReduceMean"): _quantized_average,
}


def _reduced_axes(node: Node) -> list[int] | None:
    """None if they are known only at run time."""
    axes = node.input(1).constant() if node.has_input(1) else node.attributes.get("axes", [])
    if axes is None:
        return None
    if np.size(axes) or node.attributes.get("noop_with_empty_axes"):
        return [int(axis) for axis in np.ravel(axes)]
    return list(range(len(node.input(0).sizes or ())))


def _windowed(node: Node, family: str, layout: Layout) -> Candidate:
    """A node with the window attributes of the pools. `family` is an operator without its rank."""
    given = node.attributes
    keys = _window(given)
    rank = len(keys["kernel_size"])
    keys["dilation"] = given.get("dilations") or [1] * rank
    source = node.input(0).with_axes(rank + 2).logical(layout)
    tensors = {"self": source, "output": node.output(0).logical(layout)}
    auto_pad = given.get("auto_pad") or b"NOTSET"
    if auto_pad not in (b"NOTSET", b"VALID", b"SAME_UPPER", b"SAME_LOWER"):
        raise InputError(f"auto_pad is {quote(str(auto_pad))}")
    if auto_pad != b"NOTSET":
        keys["padding"] = "valid" if auto_pad == b"VALID" else "same"
    if keys["padding"] != "same":
        # ONNX Runtime and shape inference round up with VALID too.
        keys["ceil_mode"] = bool(given.get("ceil_mode"))
    pool = Candidate(node.place, f"{family}{rank}d", layout, tensors, keys)
    return _with_same_padding(pool, auto_pad == b"SAME_LOWER") if b"SAME" in auto_pad else pool


def _with_same_padding(pool: Candidate, odd_one_first: bool) -> Candidate:
    kernel, sizes = pool.keys["kernel_size"], pool.shape[2:]
    if any(k > 1 and d > 1 for k, d in zip(kernel, pool.keys["dilation"], strict=False)):
        pool = pool.with_warning(_DILATED_SAME)
    if None in sizes:
        remark = "SAME_LOWER: an odd element of padding goes before the input."
        return pool.with_remark(remark) if odd_one_first else pool
    axes = window_geometry([1, *filter(None, sizes)], len(kernel), **pool.keys).axes
    if any((axis.pooled - 1) * axis.stride + axis.span < axis.size for axis in axes):
        pool = pool.with_warning(_NEGATIVE_PADDING)
    if odd_one_first:
        return replace(pool, keys={**pool.keys, "padding": [[a.after, a.before] for a in axes]})
    return pool


def _window(given: dict[str, Any]) -> dict[str, Any]:
    kernel = given.get("kernel_shape")
    if not isinstance(kernel, list) or not kernel:
        raise InputError("it has no kernel_shape")
    rank = len(kernel)
    pads = given.get("pads") or [0] * 2 * rank
    if len(pads) != 2 * rank:
        raise InputError(f"pads must have {2 * rank} items, not {len(pads)}")
    return {
        "kernel_size": kernel,
        "stride": given.get("strides") or [1] * rank,
        "padding": [[pads[axis], pads[rank + axis]] for axis in range(rank)],
    }


def _on_floats(node: Node, average: Candidate) -> Candidate:
    return average.with_warning(f"{_OTHER_ROUNDING}. {_ON_FLOATS}") if node.quantizers else average


def _on_integers(node: Node, pool: Candidate) -> Candidate:
    """Between a dequantize and a quantize that undoes it, a maximum works on the integers."""
    if (integers := node.integers_around()) is None:
        return pool
    before, after = integers
    if (before.dtype, before.quantization) != (after.dtype, after.quantization):
        return pool.with_conflict(
            "Its input and output differ in scale or zero point, and opgen does not requantize. "
            + _ON_FLOATS
        )
    if not before.quantization.is_per_tensor:
        return pool.with_warning(f"It has no single, constant, positive scale. {_ON_FLOATS}")
    if before.dtype not in builtin_catalog().dtypes:
        return pool.with_warning(f"opgen has no kernels for {before.dtype}. {_ON_FLOATS}")
    tensors = {name: replace(tensor, dtype=before.dtype) for name, tensor in pool.tensors.items()}
    return replace(pool, tensors=tensors).with_remark(
        "It stands for the DequantizeLinear and QuantizeLinear around the pool too."
    )
