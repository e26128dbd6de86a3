"""The nodes of a runtime's model that a function can compute, as the C describes them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.plan.fingerprint import fingerprint
from opgen.schema.families.window import windowed
from opgen.schema.layer import Layer
from opgen.schema.operators import Variant
from opgen.schema.runtimes import NODE_DTYPES, NODE_OPS, NodeOp
from opgen.schema.types import Layout
from opgen.shapes.axes import INT32_MAX, Axis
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


@dataclass(frozen=True, eq=False)
class LayerNode:
    """A node that `layer` computes."""

    op: NodeOp
    layer: Layer

    @property
    def fingerprint(self) -> int:
        """As templates/runtimes/nodes.h.j2 defines it, with the constants in the node's order."""
        constants = self.layer.constants
        arrays = [np.moveaxis(constants[n], -1, axis) for n, axis in self.op.constants.items()]
        return fingerprint(arrays[:-1]) ^ fingerprint(arrays[-1:])

    @property
    def geometry(self) -> dict[str, Any]:
        geometry = self.layer.geometry
        if self.op.form == "reduction":
            geometry = _as_one_row(geometry, self.layer.variant.layout)
        return {
            "batch": geometry.batch,
            "channels": geometry.channels,
            "output_channels": geometry.output_channels,
            **{key: [getattr(a, name) for a in geometry.axes] for key, name in _PER_AXIS.items()},
        }

    @property
    def quantization(self) -> dict[str, int]:
        """Without the fields that are 0."""
        names = ("input_zero_point", "output_zero_point", "multiplier", "shift")
        fields = {name: self.layer.scalars.get(name, 0) for name in names}
        fields["activation_min"], fields["activation_max"] = _activation(self.layer)
        return {name: int(value) for name, value in fields.items() if value}


def layer_ops(layer: Layer) -> list[NodeOp]:
    """The operators whose nodes a layer is offered to."""
    ops = possible_ops(layer)
    if layer.node_op:
        return [op for op in ops if op.name == layer.node_op]
    return [op for op in ops if op.usual_channels in (None, layer.geometry.channels)]


def possible_ops(layer: Layer) -> list[NodeOp]:
    if not _ops_of(layer.variant):
        return []
    variant, geometry, scalars = layer.variant, layer.geometry, layer.scalars
    is_padded = any(axis.before or axis.after for axis in geometry.axes)
    if (
        scalars.get("has_divisor_override")
        or (scalars.get("count_include_pad") and is_padded)
        or any(bound != int(bound) or not -(2**31) <= bound < 2**31 for bound in _activation(layer))
        or not 0 < geometry.count("full") <= INT32_MAX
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


def _ops_of(variant: Variant) -> list[NodeOp]:
    operator = variant.operator.unclamped or variant.operator
    name = operator.name.removesuffix(f"{operator.rank}d")
    return [op for op in NODE_OPS if name in op.operators and variant.dtype.name in NODE_DTYPES]


def _is_nhwc(variant: Variant) -> bool:
    return variant.operator.rank == 2 and variant.layout is Layout.CHANNELS_LAST


def _activation(layer: Layer) -> tuple[float, float]:
    dtype = layer.variant.dtype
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
