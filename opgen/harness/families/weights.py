"""Constants for a quantized convolution, and inputs that are aimed at given constants."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from opgen.harness.cases.values import every_place
from opgen.quantization.requantization import SHIFTS, Requantization
from opgen.quantization.rounding import Rounding
from opgen.quantization.weighted_sums import sum_bounds
from opgen.reference.requantize import requantize
from opgen.reference.windows import Array, flat_positions
from opgen.schema.implementation import Supports
from opgen.schema.scalars import Scalars
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.geometry import Geometry

# The standard deviation of a random int8.
_INPUT_SPREAD = 74
# A larger window gets smaller weights, so that its sum fits 32 bits.
_MOST_FULL_TAPS = 2**13
# These bound the search for inputs that give exact sums.
_MOST_TRIES = 12
_MOST_ADJUSTED_TAPS = 100
_WEIGHTS = (np.arange(-128, 128), np.arange(-127, 128), (-128, 127), (-128,), (-2, -1, 0, 0, 1))


def random_constants(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    input_zero_point: int,
    extreme: bool = True,
    heavy: bool = False,
) -> dict[str, Array]:
    """For a weight whose last axis is the output channels. Most are scaled so that random inputs
    give outputs across the int8 range.

    With `extreme`, a few have a bias, multiplier or shift at the limit of what is allowed.
    With `heavy`, the weights are mostly the ends of their range.
    """
    channels = shape[-1]

    def some(share: float) -> Array:
        return rng.random(channels) < share

    chances = [0.1, 0, 0.7, 0.2, 0] if heavy else [0.4, 0.2, 0.1, 0.05, 0.25]
    weight = rng.choice(_WEIGHTS[rng.choice(5, p=chances)], shape)
    weight //= -(-math.prod(shape[:-1]) // _MOST_FULL_TAPS)
    taps = weight.reshape(-1, channels)
    spread = _INPUT_SPREAD * np.sqrt(np.maximum((taps**2).sum(axis=0), 1))
    shift = np.round(np.log2(100 / spread)).astype(np.int64) + rng.integers(-1, 2, channels)
    multiplier = np.where(some(0.2), 2**30, rng.integers(2**30, 2**31, channels))
    bias = input_zero_point * taps.sum(axis=0) + (rng.standard_normal(channels) * spread).astype(
        int
    )
    if extreme:
        least, greatest = sum_bounds(input_zero_point, weight, None)
        is_huge = some(0.1)
        limit = np.where(some(0.5), -INT32_MAX - 1 - least, INT32_MAX - greatest)
        bias = np.where(is_huge, limit, bias)
        shift = np.where(is_huge, rng.choice([-31, -26, -25, -24, 0], channels), shift)
        shift = np.where(some(0.05), rng.choice([SHIFTS[0], 1, 9, SHIFTS[-1]], channels), shift)
        multiplier = np.where(some(0.1), rng.choice([0, 1, 12345, INT32_MAX], channels), multiplier)
    vectors = {"bias": bias, "multiplier": multiplier, "shift": shift}
    return {"weight": weight.astype(np.int8)} | {k: v.astype(np.int32) for k, v in vectors.items()}


def share_scales(rng: np.random.Generator, constants: Mapping[str, Array]) -> None:
    """Now and then, gives all channels or nearly all the same multiplier, or shift, or both.

    A kernel may have a path for a tensor with one scale, and take a near miss for one.
    """
    for vector in (constants["multiplier"], constants["shift"]):
        if rng.random() < 0.2:
            exceptions = rng.choice([0, 0, 1 / len(vector)])
            vector[rng.random(len(vector)) >= exceptions] = vector[0]


def centre(constants: dict[str, Array], scalars: Scalars) -> None:
    """Moves the outputs of random inputs into the activation range, which would hide errors."""
    low, high = int(scalars["activation_min"]), int(scalars["activation_max"])
    bias, shift = constants["bias"], constants["shift"]
    shift -= np.where((shift > -24) & (shift <= 0), 1 + (high - low < 160), 0)
    scale = np.maximum(constants["multiplier"], 1) * 2.0 ** (shift - 31)
    offset = ((low + high) / 2 - scalars["output_zero_point"]) / scale
    bias += np.where(np.abs(offset) + np.abs(bias, dtype=np.int64) < 2**29, offset, 0).astype(int)


def keep_within(supports: Supports, constants: dict[str, Array], input_zero_point: int) -> None:
    """Changes the constants as little as it takes."""
    if not supports.lowest_weights:
        constants["weight"] = np.maximum(constants["weight"], -127)
    if not supports.huge_sums and constants["shift"].max() >= 0:
        largest = np.abs(sum_bounds(input_zero_point, constants["weight"], constants["bias"]))
        room = np.maximum(30 - np.frexp(largest.max(axis=0))[1], -1)
        is_shared = (constants["shift"] == constants["shift"][0]).all()
        np.minimum(constants["shift"], room.min() if is_shared else room, out=constants["shift"])


def small_sums(
    rng: np.random.Generator, constants: dict[str, Array], geometry: Geometry, zero_point: int
) -> Array:
    """Inputs near their zero point. The constants become those that scale such sums up."""
    weight, channels = constants["weight"], geometry.output_channels
    is_kept = rng.random(weight.shape, np.float32) < 8 * channels / weight.size
    constants["weight"] = weight // 48 * is_kept
    constants["bias"] = rng.integers(-9, 10, channels, np.int32)
    constants["shift"] = rng.integers(-1, 5, channels, np.int32)
    near = zero_point + rng.integers(-3, 4, geometry.shape("full"), np.int16)
    return np.asarray(near.clip(-128, 127), np.int8)


def flat_image(
    rng: np.random.Generator, constants: dict[str, Array], geometry: Geometry, extreme: bool
) -> Array:
    """Each channel has one value, so that all whole windows have the same sums.

    With `extreme`, the weights take the signs that make those as large as they can be.
    """
    pixel = rng.integers(-128, 128, geometry.channels)
    if extreme:
        pixel = np.where(rng.random(geometry.channels) < rng.choice([0, 0.5, 1]), 127, -128)
        weight = constants["weight"].reshape(-1, geometry.group_channels, geometry.output_channels)
        signs = np.sign(_by_output(pixel, geometry)) * rng.choice([-1, 1], geometry.output_channels)
        heaviest = np.where(signs > 0, max(weight.max(), 1), min(weight.min(), -1))
        # A few others keep the sums from being round numbers.
        is_kept = rng.random(weight.shape, np.float32) < 0.03
        chosen = np.where(is_kept, weight, heaviest).astype(np.int8)
        constants["weight"] = chosen.reshape(constants["weight"].shape)
    column = pixel.reshape(-1, *[1] * geometry.rank).astype(np.int8)
    return np.broadcast_to(column, geometry.shape("full")).copy()


def bias_onto_steps(
    rng: np.random.Generator,
    constants: dict[str, Array],
    image: Array,
    geometry: Geometry,
    scalars: Scalars,
    rounding: Rounding,
) -> None:
    """Moves one window's sums of a flat image beside steps of the output, where any error shows."""
    taps = []
    for number, axis in enumerate(geometry.axes):
        output = (0, axis.pooled - 1, axis.pooled // 2, axis.pooled // 2)[rng.integers(4)]
        start = output * axis.stride - axis.before
        taps.append([(at - start) // axis.dilation for at in geometry.taps(number, output)])
    weight = constants["weight"].reshape(*geometry.sizes("window"), -1, geometry.output_channels)
    inside = weight[every_place(taps)].sum(axis=tuple(range(geometry.rank)), dtype=np.int64)
    pixel = image[0].reshape(geometry.channels, -1)[:, 0].astype(np.int64)
    sums = (inside * _by_output(pixel - scalars["input_zero_point"], geometry)).sum(axis=0)
    scales = _scales(constants["multiplier"], constants["shift"], scalars, rounding)
    outputs = rng.integers(min(scales.low + 1, scales.high), scales.high + 1, (len(sums), 1))
    wanted = scales.least_sums(outputs).ravel() - rng.integers(2, size=len(sums))
    constants["bias"] = (wanted - sums).clip(-(2**30), 2**30).astype(np.int32)


def _by_output(pixel: Array, geometry: Geometry) -> Array:
    """As [a group's input channels, output channels]."""
    return np.repeat(pixel.reshape(geometry.groups, -1).T, geometry.depth_multiplier, axis=1)


@dataclass(frozen=True)
class _Windows:
    """Windows that share no input. Each array is by image, group, window and tap.

    `weight` is 0 in the padding. It and the vectors are those of one of the group's outputs.
    """

    weight: Array
    bias: Array
    multiplier: Array
    shift: Array
    scalars: Scalars
    rounding: Rounding

    def sums(self, values: Array) -> Array:
        products = (values - self.scalars["input_zero_point"]) * self.weight
        return np.asarray(self.bias + products.sum(axis=-1, keepdims=True))


Aim = Callable[[np.random.Generator, _Windows, Array], Array]


def _extremes(rng: np.random.Generator, windows: _Windows, values: Array) -> Array:
    signs = rng.choice([-1, 1], (*values.shape[:-1], 1))
    return np.where(windows.weight * signs > 0, 127, -128)


def _ties(rng: np.random.Generator, windows: _Windows, values: Array) -> Array:
    """Sums on either side of a step of the output, where a wrong rounding shows."""
    sums = windows.sums(values)
    scales = _scales(windows.multiplier, windows.shift, windows.scalars, windows.rounding)
    return _with_sums(rng, windows, values, _beside_steps(rng, scales, sums))


def _scales(
    multiplier: Array, shift: Array, scalars: Scalars, rounding: Rounding
) -> Requantization:
    names = ("output_zero_point", "activation_min", "activation_max")
    zero_point, low, high = (int(scalars[name]) for name in names)
    vectors = multiplier.ravel().astype(np.int64), shift.ravel().astype(np.int64)
    return Requantization(*vectors, zero_point, low, high, rounding)


def _beside_steps(rng: np.random.Generator, scales: Requantization, sums: Array) -> Array:
    """For each of the `sums`, the first one that gives its output, or the last that gives less."""
    scaled = requantize(sums.ravel(), scales.multiplier, scales.shift, scales.rounding)
    outputs = (scaled + scales.zero_point).clip(min(scales.low + 1, scales.high), scales.high)
    least = scales.least_sums(outputs[:, None]).reshape(sums.shape)
    return np.asarray(least - rng.integers(2, size=sums.shape))


def _with_sums(rng: np.random.Generator, windows: _Windows, values: Array, wanted: Array) -> Array:
    """Each tap, from the heaviest down, makes up what it can. Those that miss start again."""
    order = np.argsort(-abs(windows.weight), axis=-1, kind="stable")
    order = order[..., :: -(-order.shape[-1] // _MOST_ADJUSTED_TAPS)]
    weights = np.moveaxis(np.take_along_axis(windows.weight, order, -1), -1, 0)
    reciprocals = 1 / np.where(weights == 0, np.inf, weights)
    for _ in range(min(_MOST_ADJUSTED_TAPS // len(weights), _MOST_TRIES)):
        if not (missed := windows.sums(values) != wanted).any():
            break
        values = np.where(missed, rng.integers(-128, 128, values.shape), values)
        lacking = (wanted - windows.sums(values))[..., 0]
        taps = np.take_along_axis(values, order, -1)
        for tap, weight, reciprocal in zip(
            np.moveaxis(taps, -1, 0), weights, reciprocals, strict=True
        ):
            step = np.rint(lacking * reciprocal).astype(np.int64)
            step = np.minimum(np.maximum(step, -128 - tap), 127 - tap)
            tap += step
            lacking -= step * weight
        np.put_along_axis(values, order, taps, -1)
    return values


AIMS: dict[str, Aim] = {"sums at their extremes": _extremes, "sums on rounding ties": _ties}


def aimed_input(
    rng: np.random.Generator,
    aim: Aim,
    geometry: Geometry,
    scalars: Scalars,
    constants: Mapping[str, Array],
    rounding: Rounding,
) -> Array:
    """Random values, but for a lattice of windows, whose values `aim` chooses.

    The weight's last axis is the output channels.
    """
    positions, spare = _lattice(rng, geometry), math.prod(geometry.sizes("full"))
    # A spare element at the end of each plane takes the taps in the padding.
    starts = np.arange(geometry.group_channels) * (spare + 1)
    places = (positions[..., None] % (spare + 1) + starts).reshape(len(positions), -1)
    rows = (geometry.batch, geometry.groups)
    copy = rng.integers(geometry.depth_multiplier, size=(*rows, len(places)))
    channel = np.arange(geometry.groups)[:, None] * geometry.depth_multiplier + copy
    weight = constants["weight"].reshape(-1, geometry.output_channels).T.astype(np.int64)
    given = {"bias": np.zeros(geometry.output_channels, np.int32), **constants}
    bias, multiplier, shift = (
        np.broadcast_to(given[name], geometry.output_channels)[channel, None]
        for name in ("bias", "multiplier", "shift")
    )
    inside = places % (spare + 1) != spare
    windows = _Windows(weight[channel] * inside, bias, multiplier, shift, scalars, rounding)
    groups = rng.integers(-128, 128, (*rows, geometry.group_channels * (spare + 1)))
    groups[..., places] = aim(rng, windows, groups[..., places])
    return groups.reshape(-1, spare + 1)[:, :-1].reshape(geometry.shape("full")).astype(np.int8)


def _lattice(rng: np.random.Generator, geometry: Geometry) -> Array:
    """Windows that do not overlap: for each, its taps' positions in the plane, or -1."""
    if not geometry.axes:
        return np.zeros((1, 1), np.int64)
    coordinates = []
    for number, axis in enumerate(geometry.axes):
        apart = -(-axis.span // axis.stride)
        outputs = np.arange(rng.integers(min(apart, axis.pooled)), axis.pooled, apart)
        taps = np.arange(axis.kernel) * axis.dilation - axis.before
        shape = [1] * (2 * geometry.rank)
        shape[number], shape[geometry.rank + number] = len(outputs), axis.kernel
        coordinates.append((outputs[:, None] * axis.stride + taps).reshape(shape))
    positions = flat_positions(geometry, tuple(coordinates))
    return positions.reshape(-1, math.prod(geometry.sizes("window")))
