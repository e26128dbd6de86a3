"""The max-pooling family, for any rank. The arguments after `rank` are ATen's."""

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.reference.checks import FLOATS, QUANTIZED, activation_range, check_tensor
from opgen.reference.indices import decode, encode
from opgen.reference.windows import Array, each_block, planes
from opgen.shapes.axes import is_absent
from opgen.shapes.geometry import Geometry, adaptive_geometry, unpool_geometry, window_geometry


def max_pool_with_indices(
    rank: int,
    self: Array,
    kernel_size: object,
    stride: object = (),
    padding: object = 0,
    dilation: object = 1,
    ceil_mode: object = False,
    *,
    index: str = "int64",
) -> tuple[Array, Array]:
    check_tensor("self", self)
    geometry = window_geometry(self.shape, rank, kernel_size, stride, padding, dilation, ceil_mode)
    values, positions = select(self, geometry)
    return values, encode(positions, geometry, index)


def max_pool(
    rank: int,
    self: Array,
    kernel_size: object,
    stride: object = (),
    padding: object = 0,
    dilation: object = 1,
    ceil_mode: object = False,
) -> Array:
    return max_pool_with_indices(rank, self, kernel_size, stride, padding, dilation, ceil_mode)[0]


def quantized_max_pool(
    rank: int,
    self: Array,
    kernel_size: object,
    stride: object = (),
    padding: object = 0,
    dilation: object = 1,
    ceil_mode: object = False,
    activation_min: int | None = None,
    activation_max: int | None = None,
) -> Array:
    check_tensor("self", self, QUANTIZED)
    low, high = activation_range(self, activation_min, activation_max)
    return max_pool(rank, self, kernel_size, stride, padding, dilation, ceil_mode).clip(low, high)


def max_pool_with_indices_backward(
    rank: int,
    grad_output: Array,
    self: Array,
    kernel_size: object,
    stride: object,
    padding: object,
    dilation: object,
    ceil_mode: object,
    indices: Array,
) -> Array:
    check_tensor("self", self, FLOATS)
    geometry = window_geometry(self.shape, rank, kernel_size, stride, padding, dilation, ceil_mode)
    return _add_gradients(grad_output, self, indices, geometry)


def max_pool_backward(
    rank: int,
    grad_output: Array,
    self: Array,
    kernel_size: object,
    stride: object = (),
    padding: object = 0,
    dilation: object = 1,
    ceil_mode: object = False,
) -> Array:
    check_tensor("self", self, FLOATS)
    geometry = window_geometry(self.shape, rank, kernel_size, stride, padding, dilation, ceil_mode)
    return _add_gradients(grad_output, self, select(self, geometry)[1], geometry)


def adaptive_max_pool(
    rank: int, self: Array, output_size: object, *, index: str = "int64"
) -> tuple[Array, Array]:
    check_tensor("self", self)
    geometry = adaptive_geometry(self.shape, rank, output_size)
    values, positions = select(self, geometry)
    return values, encode(positions, geometry, index)


def adaptive_max_pool_backward(rank: int, grad_output: Array, self: Array, indices: Array) -> Array:
    check_tensor("self", self, FLOATS)
    check_tensor("grad_output", grad_output)
    geometry = adaptive_geometry(self.shape, rank, grad_output.shape[-rank:])
    return _add_gradients(grad_output, self, indices, geometry)


def max_unpool(
    rank: int,
    self: Array,
    indices: Array,
    output_size: object,
    stride: object = (),
    padding: object = 0,
    kernel_size: object = (),
    dilation: object = 1,
) -> Array:
    check_tensor("self", self)
    check_tensor("indices", indices, shape=self.shape)
    if indices.dtype == np.uint8 and is_absent(kernel_size):
        raise ArgumentError("offset8 indices need the kernel_size that made them", "kernel_size")
    geometry = unpool_geometry(
        self.shape, rank, output_size, stride, padding, kernel_size, dilation
    )
    output = np.zeros(geometry.shape("full"), self.dtype)
    places, values = _placed(self, indices, geometry)
    # Where indices repeat, NumPy keeps the last value.
    planes(output, geometry, "full")[places] = values
    return output


def select(tensor: Array, geometry: Geometry) -> tuple[Array, Array]:
    """Each window's best element and its position: the last NaN, or else the first maximum."""
    source = np.ascontiguousarray(planes(tensor, geometry, "full"))
    lowest = -np.inf if tensor.dtype.name in FLOATS else np.iinfo(tensor.dtype).min
    best = planes(np.full(geometry.shape("pooled"), lowest, tensor.dtype), geometry, "pooled")
    where = np.full(best.shape, -1, np.int64)
    with np.errstate(invalid="ignore"):
        for rows, outputs, positions in each_block(geometry):
            found = _best_positions(source[rows], positions)
            value = np.take_along_axis(source[rows], found, axis=1)
            old, old_position = best[rows, outputs], where[rows, outputs]
            wins = (found != -1) & ((old_position == -1) | (value > old) | (value != value))
            np.copyto(old, value, where=wins)
            np.copyto(old_position, found, where=wins)
    return best.reshape(geometry.shape("pooled")), where.reshape(geometry.shape("pooled"))


def _best_positions(source: Array, positions: Array) -> Array:
    """For each plane and each row of `positions`, the best one, or -1 if it has none."""
    inside, windows = positions != -1, np.arange(len(positions))
    # A second look at a window's first element cannot change which maximum comes first.
    firsts = positions[windows, inside.argmax(axis=1)]
    filled = np.where(inside, positions, firsts[:, None])
    values = source.take(filled, axis=1)
    if values.dtype.name in ("float16", "bfloat16"):
        values = values.astype(np.float32)  # Exact, and much faster to compare.
    taps = values.argmax(axis=2)
    if values.dtype.kind == "f" and (nans := np.isnan(values) & inside).any():
        last_nans = positions.shape[1] - 1 - nans[:, :, ::-1].argmax(axis=2)
        taps = np.where(nans.any(axis=2), last_nans, taps)
    return np.asarray(filled[windows, taps])


def _add_gradients(grad_output: Array, like: Array, indices: Array, geometry: Geometry) -> Array:
    check_tensor("grad_output", grad_output, (like.dtype.name,), geometry.shape("pooled"))
    check_tensor("indices", indices, shape=geometry.shape("pooled"))
    grad_input = np.zeros(like.shape, like.dtype)
    # `at` adds one element after another, and rounds to the type each time.
    with np.errstate(all="ignore"):
        np.add.at(planes(grad_input, geometry, "full"), *_placed(grad_output, indices, geometry))
    return grad_input


def _placed(pooled: Array, indices: Array, geometry: Geometry) -> tuple[tuple[Array, Array], Array]:
    """In row-major order, the (plane, position) and the value of each element that has an index."""
    positions = planes(decode(indices, geometry), geometry, "pooled")
    kept = np.nonzero(positions != -1)
    return (kept[0], positions[kept]), planes(pooled, geometry, "pooled")[kept]
