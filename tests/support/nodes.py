"""Nodes of a model, the layers for them, and what they should compute. Tensors are N, H, W, C."""

from dataclasses import dataclass, field, replace

import numpy as np

import opgen
from opgen import reference
from opgen.reference.requantize import quantize_scale

from support.constants import constants_file
from support.projects import write_project

_FAMILIES = {
    "MAX_POOL_2D": "max_pool",
    "REDUCE_MAX": "max_pool",
    "AVERAGE_POOL_2D": "avg_pool",
    "MEAN": "avg_pool",
}


@dataclass(frozen=True, eq=False)
class Node:
    op: str
    shape: tuple
    dtype: str = "int8"
    kernel: tuple = (1, 1)
    stride: tuple = (1, 1)
    dilation: tuple = (1, 1)
    padding: str = "valid"
    relu: bool = False
    axes: tuple = ()
    # Of the input and the output.
    scales: tuple = (0.5, 0.5)
    zero_points: tuple = (0, 0)
    # A convolution's weight [H, W, channels], bias and weight_scales.
    arrays: dict = field(default_factory=dict)
    rounding: str = "double"

    @property
    def input(self):
        top = 128 if self.dtype == "int8" else 3000
        return np.random.default_rng(1).integers(-top, top, self.shape).astype(self.dtype)

    @property
    def activation(self):
        if self.dtype == "float32":
            return [0.0 if self.relu else -np.inf, np.inf]
        limits = np.iinfo(self.dtype)
        return [self.zero_points[1] if self.relu else limits.min, limits.max]

    @property
    def pads(self):
        """Before and after, on each axis."""
        totals = [
            max((n - 1) // s * s + (k - 1) * d + 1 - n, 0) * (self.padding == "same")
            for n, k, s, d in zip(
                self.shape[1:3], self.kernel, self.stride, self.dilation, strict=True
            )
        ]
        return [[total // 2, total - total // 2] for total in totals]

    @property
    def constants(self):
        ratios = self.scales[0] * self.arrays["weight_scales"].astype(float) / self.scales[1]
        multiplier, shift = np.array([quantize_scale(r) for r in ratios], np.int32).T.copy()
        stored = {name: self.arrays[name] for name in ("weight", "bias") if name in self.arrays}
        return stored | {"multiplier": multiplier, "shift": shift}

    @property
    def stored_weight(self):
        weight = self.arrays["weight"][None]
        return np.ascontiguousarray(weight.swapaxes(0, 3) if self.op == "CONV_2D" else weight)

    def changed(self, name, index, step):
        array = self.arrays[name].copy()
        array.flat[index] += step
        return replace(self, arrays=self.arrays | {name: array})

    def layer(self, name):
        op, source, keys = self._call()
        keys = {key: np.asarray(v).tolist() for key, v in keys.items()}
        if self.arrays:
            keys["constants"] = constants_file(self.constants)
        if self.relu:
            keys["activation"] = self.activation
        shape = list(source.shape)
        return {
            "name": name,
            "op": op,
            "dtype": self.dtype,
            "layout": "nhwc",
            "shape": shape,
        } | keys

    @property
    def output(self):
        op, source, keys = self._call()
        constants = {"bias": None} | self.constants if self.arrays else {}
        if "input_zero_point" in keys:
            keys["rounding"] = self.rounding
        result = np.moveaxis(getattr(reference, op)(source, **constants, **keys), 1, -1)
        if self.axes:
            result = result.reshape(np.delete(self.shape, self.axes))
        return np.ascontiguousarray(result.clip(*self.activation))

    def _call(self):
        """opgen's operator, the input in its N, C, spatial order, and the other arguments."""
        source = self.input
        zero_points = dict(
            zip(("input_zero_point", "output_zero_point"), self.zero_points, strict=True)
        )
        if self.axes:
            axes = sorted(axis % source.ndim for axis in self.axes)
            before, after = (
                int(np.prod(s)) for s in (self.shape[: axes[0]], self.shape[axes[-1] + 1 :])
            )
            source = source.reshape(before, 1, -1, after)
            keys = {"kernel_size": source.shape[1:3]}
        else:
            keys = {"kernel_size": self.kernel, "stride": self.stride, "padding": self.pads}
        if self.arrays:
            del keys["kernel_size"]
            op, keys = "quantized_depthwise_conv", keys | zero_points | {"dilation": self.dilation}
        elif self.dtype == "float32":
            op = _FAMILIES[self.op]
            keys |= {"count_include_pad": False} if op == "avg_pool" else {}
        elif self.op == "MEAN":
            multiplier, shift = quantize_scale(self.scales[0] / self.scales[1])
            op, keys = "quantized_mean", zero_points | {"multiplier": multiplier, "shift": shift}
        else:
            op = f"quantized_{_FAMILIES[self.op]}"
        return f"{op}2d", np.moveaxis(source, -1, 1), keys


def convolution(op, shape, kernel, channels, bias=True, **keys):
    rng = np.random.default_rng(channels)
    arrays = {
        "weight": rng.integers(-127, 127, (*kernel, channels)).astype(np.int8),
        "weight_scales": rng.uniform(0.001, 0.004, channels).astype(np.float32),
    }
    arrays |= {"bias": rng.integers(-999, 999, channels).astype(np.int32)} if bias else {}
    return Node(op, shape, kernel=kernel, zero_points=(-27, -9), arrays=arrays, **keys)


_WINDOW = {"kernel": (3, 2), "stride": (2, 1), "padding": "same"}
MAX_POOL = Node("MAX_POOL_2D", (2, 6, 5, 3), relu=True, zero_points=(-9, -9), **_WINDOW)
DEPTHWISE = convolution(
    "DEPTHWISE_CONV_2D",
    (1, 7, 6, 3),
    (3, 3),
    6,
    stride=(1, 2),
    dilation=(2, 1),
    padding="same",
    relu=True,
)
CONV = convolution("CONV_2D", (1, 6, 7, 1), (3, 2), 5, bias=False, stride=(2, 1))
# Those that CMSIS-NN has a function for.
WINDOW_NODES = [
    MAX_POOL,
    Node("MAX_POOL_2D", (1, 7, 8, 2), "int16", kernel=(2, 3), stride=(3, 3)),
    Node("AVERAGE_POOL_2D", (2, 6, 5, 3), **_WINDOW),
    Node("AVERAGE_POOL_2D", (1, 5, 4, 2), "int16", relu=True, **_WINDOW),
    DEPTHWISE,
    CONV,
]


def generate_for(folder, nodes, **keys):
    """The folder of a library with a layer for each node."""
    folder.mkdir(exist_ok=True)
    layers = [node.layer(f"layer{number}") for number, node in enumerate(nodes)]
    opgen.generate(write_project(folder, layers=layers, **keys), folder / "generated")
    return folder / "generated"


def variations(node):
    """Nodes that differ from `node` in one respect each."""
    for axis in range(3):
        yield replace(node, shape=tuple(n + (i == axis) for i, n in enumerate(node.shape)))
    for name in ("stride", "dilation" if node.arrays else "kernel"):
        height, width = getattr(node, name)
        yield from (replace(node, **{name: p}) for p in ((height + 1, width), (height, width + 1)))
    yield replace(node, padding="valid" if node.padding == "same" else "same")
    yield replace(node, relu=not node.relu)
    if not node.arrays:
        yield replace(node, shape=(*node.shape[:3], node.shape[3] + 1))
        yield replace(node, dtype="int16" if node.dtype == "int8" else "int8")
        return
    yield from (replace(node, zero_points=pair) for pair in ((-26, -9), (-27, -8)))
    yield from (replace(node, scales=pair) for pair in ((0.25, 0.5), (0.5, 0.625)))
    for name, array in node.arrays.items():
        step = 1e-6 if name == "weight_scales" else 1
        yield from (node.changed(name, index, step) for index in range(array.size))
    if "bias" not in node.arrays:
        yield replace(node, arrays=node.arrays | {"bias": np.arange(5, dtype=np.int32)})


def kernels(*ops, dtype=("int8", "int16")):
    return [{"op": op, "dtype": list(dtype), "layout": "nhwc"} for op in ops]


WINDOW_KERNELS = kernels("quantized_max_pool2d", "quantized_avg_pool2d")
WINDOW_KERNELS += kernels("quantized_depthwise_conv2d", dtype=["int8"])
