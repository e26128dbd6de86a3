"""Convolutions and linear layers for tests, with constants like those of trained models."""

import math
import random
import zlib

import numpy as np

from support.constants import constants_file


def product_layer(
    name, shape, outputs, window=(), groups=1, weights=(-127, 127), change=None, alike=False, **keys
):
    """With no window it is linear. `change` replaces the constants of the last channel.

    Channels that are `alike` have one scale.
    """
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    inputs = shape[-len(window) - 1] // groups
    depth = inputs * math.prod(window)
    constants = {
        "weight": rng.integers(*weights, (outputs, *window, inputs), np.int8, endpoint=True),
        "bias": rng.integers(-4096, 4096, outputs, np.int32),
        "multiplier": rng.integers(2**30, 2**31, outputs, np.int32),
        "shift": rng.integers(-2, 0, outputs, np.int32, endpoint=True)
        - 6
        - depth.bit_length() // 2,
    }
    for key in ("multiplier", "shift") * alike:
        constants[key][:] = constants[key][0]
    for key, value in (change or {}).items():
        constants[key][-1] = value
    op = f"quantized_conv{len(window)}d" if window else "quantized_linear"
    layer = {"name": name, "op": op, "dtype": "int8", "shape": shape}
    zero_points = {"input_zero_point": -128, "output_zero_point": -128}
    return layer | {"constants": constants_file(constants)} | zero_points | keys


def product_layers(seed, count, open_layers=0):
    """Of every kind of geometry. The last `open_layers` read the caller's constants."""
    rng, layers = random.Random(seed), []
    for number in range(count):
        rank = rng.choice([0, 1, 2, 2, 2])
        groups = rng.choice([1, 1, 1, 2, 3]) if rank else 1
        inputs = rng.choice([1, 2, 3, 4, 5, 8, 13, 16, 24] if rank else [1, 7, 64, 150, 333])
        outputs = groups * rng.choice([1, 2, 3, 4, 5, 8, 11, 18])
        window = [rng.choice([1, 1, 2, 3, 3, 5]) for _ in range(rank)]
        keys = {
            "input_zero_point": rng.choice([-128, 127, rng.randint(-128, 127)]),
            "output_zero_point": rng.choice([-128, rng.randint(-128, 127)]),
        }
        if rng.random() < 0.25:
            keys["activation"] = sorted(rng.randint(-128, 127) for _ in range(2))
        dilation = [rng.choice([1, 1, 1, 2]) for _ in window]
        padding = [[rng.choice([0, 0, 1, size // 2, size]) for _ in "ab"] for size in window]
        if rng.random() < 0.4:
            padding = [[0, 0] for _ in window]
        sizes = [
            max((size - 1) * gap + 1 - sum(pads), 1) + rng.choice([0, 1, 2, 4, 9])
            for size, gap, pads in zip(window, dilation, padding, strict=True)
        ]
        if rank:
            stride = [rng.choice([1, 1, 2, 3]) for _ in window]
            keys |= {"stride": stride, "padding": padding, "dilation": dilation}
        shape = [rng.choice([1, 1, 2] if rank else [1, 1, 2, 5]), groups * inputs, *sizes]
        weights = (rng.choice([-127, -127, -127, -128]), 127)
        change = {"weight": -128} if weights[0] == -128 else None
        name = f"layer{number}"
        layer = product_layer(name, shape, outputs, window, groups, weights, change, **keys)
        if number >= count - open_layers:
            layer = {k: v for k, v in layer.items() if k in ("name", "op", "dtype", "shape")}
            layer |= {k: keys[k] for k in ("stride", "padding", "dilation") if k in keys}
            layer["out_channels"] = outputs
            layer |= {"kernel_size": window, "groups": groups} if rank else {}
        layers.append(layer)
    return layers


def awkward_layers():
    """Each has constants or sizes that one of the shortcuts must allow for."""
    dead = {"bias": 1 - 2**31, "multiplier": 1441151881, "shift": -26}
    signed = {"output_zero_point": 5}
    return [
        product_layer("long_sums", [4, 1100], 5, weights=(60, 127), input_zero_point=0, **signed),
        product_layer("long_line", [1, 1203], 6, weights=(-128, -90), input_zero_point=-1),
        product_layer("dead", [1, 8, 2, 2], 3, [1, 1], change=dead, **signed),
        product_layer("large_bias", [3, 32], 2, change={"bias": 2**24 + 99, "shift": -17}),
        product_layer(
            "scaled_up", [3, 4], 3, change={"weight": 1, "bias": -500, "shift": 0}, **signed
        ),
        product_layer("lowest_weight", [4, 20], 3, change={"weight": -128}),
        product_layer("huge_scale", [1, 4], 2, change={"weight": 1, "bias": -500, "shift": 8}),
        product_layer("shallow", [35, 8], 3),
        product_layer("one_scale", [1, 40], 13, alike=True, **signed),
        product_layer("one_scale_groups", [1, 8, 3, 5], 10, [2, 2], 2, alike=True),
        product_layer("far_pixels", [3, 4], 1400),
        product_layer("blocks", [1, 12, 11, 13], 6, [1, 1]),
    ]


def array_layers():
    """They read the caller's arrays. Their pixels, channels and depths leave something over."""

    def layer(name, shape, outputs, **keys):
        op = f"quantized_conv{len(shape) - 2}d" if keys else "quantized_linear"
        return dict(name=name, op=op, dtype="int8", shape=shape, out_channels=outputs, **keys)

    return [
        layer("deep", [1, 37, 3, 5], 37, kernel_size=3, padding="same"),
        layer("long_line", [1, 701], 13),
        layer("colour", [2, 3, 5, 7], 7, kernel_size=3, stride=2, padding=1),
        layer("groups", [1, 134, 9], 10, kernel_size=5, dilation=2, groups=2, padding=3),
        layer("one_channel", [1, 1, 310], 3, kernel_size=301, padding=2),
        layer("whole_rows", [1, 40, 6, 7], 6, kernel_size=4, padding=[[1, 2], [0, 0]]),
        layer("far_channels", [7, 4201], 3),
        layer("short_rest", [6, 131], 40),
        layer("one_scale", [1, 50], 43) | {"per_tensor": True},
        layer("one_scale_groups", [1, 6, 9], 10, kernel_size=2, groups=2, per_tensor=True),
        layer("shallow", [11, 3], 131),
        layer("shallow_twin", [11, 3], 131),
    ]


def open_depthwise_layers():
    """They read the caller's arrays. Their blocks, tiles and channels leave something over."""

    def layer(name, shape, window, **keys):
        op = f"quantized_depthwise_conv{len(shape) - 2}d"
        return dict(name=name, op=op, dtype="int8", shape=shape, kernel_size=window, **keys)

    return [
        layer("blocks", [1, 9, 23, 31], 3, padding="same"),
        layer("wide_window", [1, 8, 15, 17], [7, 5], stride=2, padding="same"),
        layer("copies", [2, 2, 9, 7], 3, stride=2, padding=1, depth_multiplier=11),
        layer("far_taps", [1, 136, 6, 9], [2, 3], dilation=2),
        layer("only_padding", [1, 8, 20], 3, padding=[[450, 2]]),
        layer("few", [1, 3, 2, 2], 5, padding=2),
        layer("few_twin", [1, 3, 2, 2], 5, padding=2),
    ]


def winograd_layers(seed, count):
    """3x3 windows of stride 1, with odd and even sizes of everything."""
    rng, layers = random.Random(seed), []
    for number in range(count):
        padding = [[rng.choice([0, 1, 1, 3]) for _ in "ab"] for _ in "yx"]
        sizes = [max(4 - sum(pads), 1) + rng.choice([0, 1, 2, 5]) for pads in padding]
        shape = [rng.choice([1, 1, 2]), rng.choice([4, 5, 7, 8, 10, 16]), *sizes]
        keys = {
            "padding": padding,
            "input_zero_point": rng.choice([-128, 127, rng.randint(-128, 127)]),
            "output_zero_point": rng.choice([-128, rng.randint(-128, 127)]),
        }
        if rng.random() < 0.25:
            keys["activation"] = sorted(rng.randint(-128, 127) for _ in range(2))
        outputs = rng.choice([2, 3, 4, 7])
        layers.append(product_layer(f"fast{number}", shape, outputs, [3, 3], **keys))
    return layers
