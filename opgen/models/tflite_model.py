"""The pools of a LiteRT (.tflite) model."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.errors import InputError
from opgen.extras import needs_extra
from opgen.models.flatbuffer import DAMAGE, StrictBytes, visit_all
from opgen.models.survey import (
    QUANTIZED,
    Pool,
    Sizes,
    Survey,
    global_pool,
    is_max_pooling,
    logical_shape,
    quote,
    reduction_layout,
)
from opgen.schema.types import Layout

with needs_extra("tflite", "Reading a .tflite model"):
    import tflite
    from flatbuffers.number_types import Int32Flags

ERRORS = DAMAGE

_CLAMPS = {"RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}
# LiteRT takes two scales this close to be the same.
_SCALE_TOLERANCE = 1e-6
_BUILTIN_CODE_SLOT = 10


def read(content: bytes) -> Survey:
    model = tflite.Model.GetRootAs(StrictBytes(content))
    visit_all(model)
    buffers = _items(model, "Buffers")
    if any(buffer.Offset() + buffer.Size() > len(content) for buffer in buffers if buffer.Size()):
        raise IndexError("its weights end past its end")
    codes, survey, opaque = _items(model, "OperatorCodes"), Survey(), Counter[str]()
    for graph_number, graph in enumerate(_items(model, "Subgraphs")):
        tensors = _items(graph, "Tensors")
        for number, operator in enumerate(_items(graph, "Operators")):
            code = codes[operator.OpcodeIndex()]
            kind = _operator_name(code)
            place = f"operator {number}" + (f" of subgraph {graph_number}" if graph_number else "")
            if kind in ("MAX_POOL_2D", "REDUCE_MAX"):
                node = _Node(kind, place, operator, tensors)
                with survey.node(node.origin):
                    if pool := node.max_pool() if kind == "MAX_POOL_2D" else node.reduce(buffers):
                        survey.pools.append(pool)
                    else:
                        survey.others["REDUCE_MAX over other axes"] += 1
            elif kind in ("CUSTOM", "DELEGATE"):
                name = _text(code.CustomCode()) or kind
                if is_max_pooling(name):
                    cause = "opgen cannot read a custom operator's options"
                    survey.gaps.append(f"{quote(name)} ({place}) is left out: {cause}")
                else:
                    opaque[name] += 1
            elif kind.endswith("REDUCE_WINDOW"):
                survey.gaps.append(f"{kind} ({place}) is left out: opgen does not read these")
            elif "POOL" in kind:
                survey.others[kind] += 1
    survey.gaps += [
        f"pools may be hidden in the custom operator or delegate {quote(name)} ({count} in the "
        "model); import the model as it was before an accelerator's compiler changed it"
        for name, count in opaque.items()
    ]
    return survey


class _Node:
    def __init__(self, kind: str, place: str, operator: Any, tensors: list[Any]) -> None:
        self._operator = operator
        self._inputs = [tensors[number] for number in _items(operator, "Inputs")]
        self._output = tensors[_items(operator, "Outputs")[0]]
        self._dtype = _enum_name(tflite.TensorType, self._inputs[0].Type()).lower()
        # The converter joins the names of the operators that it fused with semicolons.
        self._name = _text(self._output.Name()).partition(";")[0]
        self.origin = f"{kind} {quote(self._name)} ({place})"

    def max_pool(self) -> Pool:
        self._require_same_encoding()
        if self._operator.BuiltinOptionsType() != tflite.BuiltinOptions.Pool2DOptions:
            raise InputError("it has no pooling options")
        table, options = self._operator.BuiltinOptions(), tflite.Pool2DOptions()
        options.Init(table.Bytes, table.Pos)
        keys: dict[str, Any] = {
            "kernel_size": [options.FilterHeight(), options.FilterWidth()],
            "stride": [options.StrideH(), options.StrideW()],
            "padding": _enum_name(tflite.Padding, options.Padding()).lower(),
        }
        layout = Layout.CHANNELS_LAST
        shape = logical_shape(_sizes(self._inputs[0]) or (None,) * 4, layout)
        output = logical_shape(_sizes(self._output), layout)
        pool = Pool(self._name, self.origin, "max_pool2d", self._dtype, layout, shape, keys, output)
        fused = _enum_name(tflite.ActivationFunctionType, options.FusedActivationFunction())
        if fused == "NONE":
            return pool
        if fused in _CLAMPS and self._dtype == "float32":
            keys["activation"] = list(_CLAMPS[fused])
            return replace(pool, keys=keys, remarks=(f"activation is the fused {fused}.",))
        if fused not in _CLAMPS or self._dtype not in QUANTIZED:
            raise InputError(
                f"it has a fused {fused} on {self._dtype}, and opgen fuses only clamps of "
                "float32 and quantized types. Add a channels_last max_pool2d layer with "
                f"{pool.describe()}, and apply the activation to its output"
            )
        return replace(
            pool,
            op="quantized_max_pool2d",
            keys=keys | {"activation": self._activation(fused)},
            remarks=(f"activation is the fused {fused}, in quantized units.",),
        )

    def reduce(self, buffers: list[Any]) -> Pool | None:
        """Keras's global max pooling converts to REDUCE_MAX."""
        sizes, axes = _sizes(self._inputs[0]), self._inputs[1]
        data = buffers[axes.Buffer()]
        if not data.DataLength() or axes.Type() != tflite.TensorType.INT32:
            raise InputError("its axes are not int32 constants, so it may or may not be a pool")
        layout = reduction_layout(data.DataAsNumpy().view("<i4").tolist(), len(sizes))
        if layout is None:
            return None
        self._require_same_encoding()
        shape = logical_shape(sizes, layout)
        return global_pool(self._name, self.origin, self._dtype, layout, shape)

    def _require_same_encoding(self) -> None:
        if self._inputs[0].Type() != self._output.Type():
            raise InputError("its input and output have different types")
        before, after = _quantization(self._inputs[0]), _quantization(self._output)
        if self._dtype in QUANTIZED and not (
            before[1] == after[1]
            and len(before[0]) == len(after[0])
            and np.allclose(before[0], after[0], rtol=0, atol=_SCALE_TOLERANCE)
        ):
            raise InputError(
                "its input and output differ in scale or zero point, and opgen does not requantize"
            )

    def _activation(self, fused: str) -> list[int]:
        scales, zero_points = _quantization(self._output)
        if len(scales) != 1 or len(zero_points) != 1 or not 0 < scales[0] < math.inf:
            raise InputError(f"its fused {fused} needs one positive scale and one zero point")
        # As in LiteRT: divide in float32, and round halves away from zero.
        with np.errstate(over="ignore"):
            steps = (np.array(_CLAMPS[fused], np.float32) / np.float32(scales[0])).astype(float)
        bounds = zero_points[0] + np.trunc(steps + np.copysign(0.5, steps))
        limits = np.iinfo(self._dtype)
        return [int(bound) for bound in bounds.clip(limits.min, limits.max)]


def _items(table: Any, field: str) -> list[Any]:
    return list(map(getattr(table, field), range(getattr(table, f"{field}Length")())))


def _operator_name(code: Any) -> str:
    """LiteRT takes the larger of the old and new fields. The package may read just the old."""
    new = code._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags)
    return _enum_name(tflite.BuiltinOperator, max(new, code.DeprecatedBuiltinCode()))


def _sizes(tensor: Any) -> Sizes:
    sizes = _items(tensor, "ShapeSignature") or _items(tensor, "Shape")
    return tuple(None if size == -1 else size for size in sizes)


def _quantization(tensor: Any) -> tuple[list[float], list[int]]:
    table = tensor.Quantization()
    return (_items(table, "Scale"), _items(table, "ZeroPoint")) if table else ([], [])


def _enum_name(enum: type, value: int) -> str:
    return next((name for name, known in vars(enum).items() if known == value), f"number {value}")


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")
