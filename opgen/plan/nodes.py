"""The nodes of a runtime's model that a function can compute, as the C describes them."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.plan.fingerprint import fingerprint
from opgen.schema.families.window import windowed
from opgen.schema.layer import Layer
from opgen.schema.operators import Variant
from opgen.schema.runtimes import NODE_OPS, NodeOp
from opgen.schema.types import Layout
from opgen.shapes.axes import INT32_MAX, Axis
from opgen.shapes.extents import Sizes
from opgen.shapes.geometry import Geometry

_UNBOUNDED = {-math.inf: -INT32_MAX - 1, math.inf: INT32_MAX}
_PER_AXIS = {
    "input_size": "size",
    "output_size": "pooled",
    "kernel_size": "kernel",
    "stride": "stride",
    "padding": "before",
    "dilation": "dilation",
}
_SCALARS = ("input_zero_point", "output_zero_point", "multiplier", "shift")
# What a sum has besides.
TERMS = ("other_zero_point", "input_multiplier", "input_shift", "other_multiplier", "other_shift")


@dataclass(frozen=True, eq=False)
class LayerNode:
    """A node that `layer` computes. templates/runtimes/nodes.h.j2 explains the fields."""

    op: NodeOp
    layer: Layer

    @property
    def fingerprint(self) -> int | None:
        """With the constants in the node's order."""
        if not (constants := self.layer.constants):
            return None
        arrays = [np.moveaxis(constants[n], -1, axis) for n, axis in self.op.constants.items()]
        return fingerprint(arrays[:-1]) ^ fingerprint(arrays[-1:])

    @property
    def per_tensor(self) -> bool:
        return self.op.form == "linear" and self.layer.geometry.per_tensor

    @property
    def geometry(self) -> dict[str, Any]:
        if self.op.form == "elementwise":
            *inputs, output = map(math.prod, _shapes(self.layer))
            counts = dict(zip(("channels", "filter_channels"), inputs, strict=False))
            return counts | {"output_channels": output}
        geometry = self.layer.geometry
        if self.op.form == "reduction":
            geometry = _as_one_row(geometry, self.layer.variant.layout)
        sizes = {name: getattr(geometry, name) for name in ("batch", "channels", "output_channels")}
        if self.op.form == "linear":
            return sizes
        if self.op.constants:
            sizes["filter_channels"] = geometry.group_channels
        axes = geometry.axes
        return sizes | {key: [getattr(a, name) for a in axes] for key, name in _PER_AXIS.items()}

    @property
    def scalars(self) -> dict[str, dict[str, int]]:
        """The fields that are not 0, by their struct. An open layer takes any."""
        scalars = self.layer.scalars
        if self.layer.is_open:
            return {}
        if "scale" in scalars:
            bits = np.float32(scalars["scale"]).view(np.int32)
            fields = {"output_zero_point": scalars["zero_point"], "multiplier": bits}
        else:
            fields = {name: scalars.get(name, 0) for name in _SCALARS}
            fields["activation_min"], fields["activation_max"] = _activation(self.layer)
        return {
            "terms": {name: int(scalars[name]) for name in TERMS if scalars.get(name)},
            "quantization": {name: int(value) for name, value in fields.items() if value},
        }

    @property
    def first_compared(self) -> str:
        """The fields before it may have any values."""
        if self.layer.is_open:
            return "channels"
        return "terms" if self.op.scaling == "sum" else "quantization"


def layer_ops(layer: Layer) -> list[NodeOp]:
    """The operators whose nodes a layer is offered to."""
    ops = possible_ops(layer)
    if layer.node_op:
        return [op for op in ops if op.name == layer.node_op]
    if not layer.constants:
        return ops
    return [op for op in ops if op.usual_channels in (None, layer.geometry.channels)]


def possible_ops(layer: Layer) -> list[NodeOp]:
    ops, variant = _ops_of(layer.variant), layer.variant
    if not ops or layer.extents.is_empty:
        return []
    if ops[0].form == "elementwise":
        *inputs, output = _shapes(layer)
        fits = math.prod(output) <= INT32_MAX and all(_repeats_in(s, output) for s in inputs)
        return ops * (fits and variant.result_dtype.name in ops[0].dtypes)
    if variant.operator.family == "convolution":
        # One that holds its constants would need scratch.
        fits = ops[0].form == "linear" or (_is_nhwc(variant) and not layer.geometry.per_tensor)
        return ops * (fits and layer.is_open and layer.geometry.count("full") <= INT32_MAX)
    # An open depthwise layer reads the weights in the order that its kernel does.
    return [op for op in _window_ops(layer) if op.takes_kernels or not layer.is_open]


def _window_ops(layer: Layer) -> list[NodeOp]:
    variant, geometry, scalars = layer.variant, layer.geometry, layer.scalars
    is_padded = any(axis.before or axis.after for axis in geometry.axes)
    if (
        scalars.get("has_divisor_override")
        or (scalars.get("count_include_pad") and is_padded)
        or any(bound != int(bound) or not -(2**31) <= bound < 2**31 for bound in _activation(layer))
        or geometry.count("full") > INT32_MAX
    ):
        return []
    is_global = all(
        axis.pooled == 1 and len(geometry.taps(number, 0)) == axis.size
        for number, axis in enumerate(geometry.axes)
    )
    fits = {"reduction": is_global, "window": _is_nhwc(variant)}
    is_dilated = any(axis.dilation != 1 for axis in geometry.axes)
    return [
        op
        for op in _ops_of(variant)
        if fits[op.form] and (op.dilates or op.form == "reduction" or not is_dilated)
    ]


def kernel_ops(variant: Variant) -> list[NodeOp]:
    """The first is the usual one."""
    ops = [op for op in _ops_of(variant) if op.takes_kernels]
    is_global = ops and windowed(variant.operator).geometry == "global"
    is_mean = is_global and variant.layout is Layout.CHANNELS_LAST
    return ops if _is_nhwc(variant) or is_mean else []


def rankless_name(variant: Variant) -> str:
    """Its operator's, as the YAML of nodes and of stock costs has it."""
    operator = variant.operator.unclamped or variant.operator
    return operator.name.removesuffix(f"{operator.rank}d")


def _ops_of(variant: Variant) -> list[NodeOp]:
    name = rankless_name(variant)
    return [op for op in NODE_OPS if name in op.operators and variant.dtype.name in op.dtypes]


def _shapes(layer: Layer) -> list[Sizes]:
    return [layer.extents.shape(tensor.plane) for tensor in layer.variant.operator.tensors]


def _repeats_in(shape: Sizes, output: Sizes) -> bool:
    """Whether its broadcast is its memory, over and over."""
    sizes = (*itertools.dropwhile(lambda size: size == 1, shape),)
    return sizes == output[len(output) - len(sizes) :]


def _is_nhwc(variant: Variant) -> bool:
    return variant.operator.rank == 2 and variant.layout is Layout.CHANNELS_LAST


def _activation(layer: Layer) -> tuple[float, float]:
    dtype = layer.variant.result_dtype
    low = layer.scalars.get("activation_min", dtype.lowest)
    high = layer.scalars.get("activation_max", dtype.highest)
    return _UNBOUNDED.get(low, low), _UNBOUNDED.get(high, high)


def _as_one_row(geometry: Geometry, layout: Layout) -> Geometry:
    """A global pool as one window over one row, which is how the C describes a reduction."""
    batch, channels = geometry.batch, geometry.channels
    length = math.prod(geometry.sizes("full"))
    if layout is Layout.CHANNELS_FIRST or length == 1:
        batch, channels = batch * channels, 1
    return Geometry("window", (batch,), channels, (Axis(1, 1), Axis(length, 1, length)))
