"""Seeded depthwise layers like those of real models, which take the tuned schedules."""

import math
import random

from opgen.base.errors import ArgumentError
from opgen.bench.stream import stream_constants

from support.constants import constants_file, drawn_constants
from support.model_layers import resolve

KERNELS = [{"op": f"quantized_depthwise_conv{rank}d", "dtype": "int8"} for rank in (1, 2)]
_WINDOWS = [[3, 3]] * 5 + [
    [5, 5],
    [7, 7],
    [2, 2],
    [1, 1],
    [9, 1],
    [1, 4],
    [4, 3],
    [10, 4],
    [3],
    [8],
]
# Input channels, and the depth multiplier.
_CHANNELS = [(count, 1) for count in (1, 2, 3, 4, 6, 8, 8, 12, 16, 19, 24, 40)]
_CHANNELS += [(1, 4), (1, 8), (1, 8), (1, 12), (1, 16), (2, 2), (3, 5), (2, 9)]


def stream_layer(name, shape, window, multiplier=1, change=None, **keys):
    """With constants like the benchmark's, but for the first channel's values in `change`."""
    constants = stream_constants("quantized_depthwise_conv2d", (*window, shape[1] * multiplier))
    for array, value in (change or {}).items():
        constants[array][..., 0] = value
    usual = {"padding": "same", "input_zero_point": -128, "output_zero_point": -128}
    own = {"name": name, "shape": shape, "constants": constants_file(constants)}
    return KERNELS[len(window) - 1] | usual | own | keys


def depthwise_layers(seed, count, max_elements=3000):
    """About one in five has the geometry of the one before it, and so shares its code."""
    rng = random.Random(seed)
    layers, geometry = [], None
    while len(layers) < count:
        if geometry is None or rng.random() < 0.8:
            geometry = _random_geometry(rng)
        keys, window, outputs = geometry
        entry = {"name": f"dw{len(layers)}", **keys, **_random_numbers(rng, window, outputs)}
        try:
            shape = resolve(entry).geometry.shape("pooled")
        except ArgumentError:
            continue
        if max(math.prod(shape), math.prod(keys["shape"])) <= max_elements:
            layers.append(entry)
    return layers


def _random_geometry(rng):
    window = rng.choice(_WINDOWS)
    channels, multiplier = rng.choice(_CHANNELS)
    wide = [[rng.randint(0, side + 1) for _ in range(2)] for side in window]
    keys = KERNELS[len(window) - 1] | {
        "shape": [rng.choice([1, 1, 1, 2]), channels, *(rng.randint(1, s + 12) for s in window)],
        "stride": rng.choice([1, 1, 2, [rng.randint(1, 3) for _ in window]]),
        "dilation": rng.choice([1, 1, 1, 1, [rng.randint(1, 3) for _ in window]]),
        "padding": rng.choice(["same", "same", "same", "valid", wide]),
    }
    return keys, window, channels * multiplier


def _random_numbers(rng, window, outputs):
    zero_in, zero_out = (rng.choice([-128, -128, rng.randint(-128, 127)]) for _ in range(2))
    constants = drawn_constants(rng.getrandbits(32), outputs, window, zero_in, rng.random() < 0.15)
    narrow = sorted(rng.randint(-128, 127) for _ in range(2))
    return {
        "input_zero_point": zero_in,
        "output_zero_point": zero_out,
        "activation": rng.choice([[-128, 127], [-128, 127], [zero_out, 127], narrow]),
        "constants": constants_file(constants),
    }
