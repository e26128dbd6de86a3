"""The pools of an ONNX model."""

from dataclasses import replace
from typing import Any

import numpy as np

from opgen.errors import InputError
from opgen.extras import needs_extra
from opgen.geometry import window_geometry
from opgen.models.survey import (
    QUANTIZED,
    Pool,
    Survey,
    global_pool,
    is_max_pooling,
    logical_shape,
    quote,
    reduction_layout,
)
from opgen.schema.types import Layout

with needs_extra("onnx", "Reading an .onnx model"):
    import onnx
    import onnx.inliner
    from google.protobuf.message import DecodeError

from opgen.models.onnx_graph import (
    STANDARD_DOMAINS,
    Scope,
    attributes,
    infer_shapes,
    is_standard,
    subgraphs,
)

ERRORS = (
    DecodeError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    RuntimeError,
    ValueError,
    TypeError,
    LookupError,
)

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


def read(content: bytes) -> Survey:
    model = onnx.load_model_from_string(content)
    # The operator sets follow the graph, so a file that is cut between fields lacks them.
    if not model.HasField("graph") or not model.opset_import:
        raise ValueError("it has no graph or no operator set")
    if model.functions:
        model = onnx.inliner.inline_local_functions(model, convert_version=True)
    survey = Survey()
    _read_graph(Scope(infer_shapes(model)), "", survey)
    for function in model.functions:
        if any(is_max_pooling(node.op_type) for node in function.node):
            cause = "ONNX cannot inline it"
            survey.gaps.append(f"the pools in {quote(function.name)} are left out: {cause}")
    return survey


def _read_graph(scope: Scope, within: str, survey: Survey) -> None:
    for node in scope.graph.node:
        kind = node.op_type
        name = node.name or next(iter(node.output), "")
        if isinstance(name, bytes):  # As protobuf gives text that is not UTF-8.
            name = name.decode(errors="replace")
        origin = f"{quote(kind)[1:-1]} {quote(name)}{within}"
        with survey.node(origin):
            if node.domain in STANDARD_DOMAINS and kind in _READERS:
                if pool := _READERS[kind](scope, node, name, origin):
                    survey.pools.append(_quantized(scope, node, pool))
                else:
                    survey.others[f"{kind} over other axes"] += 1
            elif (node.domain, kind) == ("com.microsoft", "NhwcMaxPool"):
                survey.pools.append(_max_pool(scope, node, name, origin, Layout.CHANNELS_LAST))
            elif is_max_pooling(kind):
                raise InputError(f"opgen has no such operator (domain {quote(node.domain)})")
            elif kind == "EPContext":
                survey.gaps.append(f"pools may be hidden in the delegate {origin}")
            elif "Pool" in kind:
                survey.others[quote(kind)[1:-1]] += 1
        for graph in subgraphs(node):
            _read_graph(Scope(graph, scope), f" in subgraph {quote(graph.name)}", survey)


def _max_pool(
    scope: Scope, node: Any, name: str, origin: str, layout: Layout = Layout.CHANNELS_FIRST
) -> Pool:
    given = attributes(node)
    keys = _window(given)
    rank = len(keys["kernel_size"])
    shape = logical_shape(scope.sizes(node.input[0]) or (None,) * (rank + 2), layout)
    keys["dilation"] = given.get("dilations") or [1] * rank
    op, warnings, remarks = f"max_pool{rank}d", [], []
    auto_pad = given.get("auto_pad") or b"NOTSET"
    if auto_pad in (b"SAME_UPPER", b"SAME_LOWER"):
        keys["padding"] = "same"
        if any(
            k > 1 and d > 1 for k, d in zip(keys["kernel_size"], keys["dilation"], strict=False)
        ):
            warnings.append(_DILATED_SAME)
        if None not in shape[2:]:
            axes = window_geometry([1, *filter(None, shape[2:])], rank, **keys).axes
            if any((a.pooled - 1) * a.stride + a.span < a.size for a in axes):
                warnings.append(_NEGATIVE_PADDING)
            if auto_pad == b"SAME_LOWER":
                keys["padding"] = [[axis.after, axis.before] for axis in axes]
        elif auto_pad == b"SAME_LOWER":
            remarks.append("SAME_LOWER: an odd element of padding goes before the input.")
    elif auto_pad in (b"NOTSET", b"VALID"):
        # ONNX Runtime and shape inference round up with VALID too.
        keys["ceil_mode"] = bool(given.get("ceil_mode"))
        if auto_pad == b"VALID":
            keys["padding"] = "valid"
    else:
        raise InputError(f"auto_pad is {quote(str(auto_pad))}")
    if any(node.output[1:]):
        op += "_with_indices"
        warnings.append(_NUMBERING + (_COLUMN_MAJOR if given.get("storage_order") else ""))
    output = logical_shape(scope.sizes(node.output[0]) or (), layout)
    dtype = scope.dtype(node.input[0])
    return Pool(name, origin, op, dtype, layout, shape, keys, output, (*warnings,), (*remarks,))


def _max_unpool(scope: Scope, node: Any, name: str, origin: str) -> Pool:
    window = _window(attributes(node))
    rank = len(window["kernel_size"])
    if any(node.input[2:]):
        wanted = scope.constant(node.input[2])
        window = {"output_size": None if wanted is None else wanted.ravel().tolist()[2:]}
    shape = scope.sizes(node.input[0]) or (None,) * (rank + 2)
    dtype, layout = scope.dtype(node.input[0]), Layout.CHANNELS_FIRST
    op = f"max_unpool{rank}d"
    return Pool(name, origin, op, dtype, layout, shape, window, warnings=(_NUMBERING,))


def _global_max_pool(scope: Scope, node: Any, name: str, origin: str) -> Pool:
    shape = scope.sizes(node.input[0])
    if shape is None:
        raise InputError("its input's number of axes is not in the model")
    return global_pool(name, origin, scope.dtype(node.input[0]), Layout.CHANNELS_FIRST, shape)


def _reduce_max(scope: Scope, node: Any, name: str, origin: str) -> Pool | None:
    """PyTorch's and Keras's exporters write global max pooling as ReduceMax."""
    sizes = scope.sizes(node.input[0])
    axes = (
        scope.constant(node.input[1]) if any(node.input[1:]) else attributes(node).get("axes", [])
    )
    if sizes is None or axes is None:
        raise InputError("its axes are not known, so it may or may not be a pool")
    layout = reduction_layout(np.ravel(axes).tolist(), len(sizes))
    if layout is None:
        return None
    shape = logical_shape(sizes, layout)
    return global_pool(name, origin, scope.dtype(node.input[0]), layout, shape)


_READERS = {
    "MaxPool": _max_pool,
    "MaxUnpool": _max_unpool,
    "GlobalMaxPool": _global_max_pool,
    "ReduceMax": _reduce_max,
}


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


def _quantized(scope: Scope, node: Any, pool: Pool) -> Pool:
    """Between a dequantize and a quantize that undoes it, a pool works on the integers."""
    before, after = scope.writer(node.input[0]), scope.only_reader(node.output[0])
    has_indices = any(node.output[1:]) or node.op_type == "MaxUnpool"
    if has_indices or not (
        is_standard(before, "DequantizeLinear") and is_standard(after, "QuantizeLinear")
    ):
        return pool
    encoding = _encoding(scope, before, before.input[0])
    if encoding is None or encoding != _encoding(scope, after, after.output[0]):
        return pool
    remark = "It stands for the DequantizeLinear and QuantizeLinear around the pool too."
    return replace(pool, dtype=encoding[0], remarks=(*pool.remarks, remark))


def _encoding(scope: Scope, node: Any, integers: str) -> tuple[str, float, int] | None:
    """The type, scale and zero point, if the whole tensor has one that keeps its order."""
    scale = scope.constant(node.input[1])
    zero = scope.constant(node.input[2]) if any(node.input[2:]) else np.array(0)
    if scale is None or zero is None or (scale.size, zero.size) != (1, 1) or not scale.item() > 0:
        return None
    dtype = zero.dtype.name if any(node.input[2:]) else scope.dtype(integers)
    return (dtype, scale.item(), zero.item()) if dtype in QUANTIZED else None
