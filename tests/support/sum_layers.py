"""Seeded quantized averages and means, on both sides of each limit that their schedules have."""

import math
import random

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.harness.cases.case import Case
from opgen.harness.check import check
from opgen.shapes.geometry import window_geometry

from support.model_layers import random_pool, resolve
from support.projects import assert_matches_reference

_CHANNELS = [1, 2, 3, 4, 6, 8, 8, 10, 12, 16, 16, 19, 24, 36, 40, 70]
# Around the taps at which a 15-bit factor, a short sum and a block of 16-bit sums end.
_PLANES = [1, 2, 7, 9, 12, 13, 16, 33, 49, 125, 127, 128, 129, 255, 256, 257, 300, 512, 521]
_RANGES = {"int8": (-128, 127), "uint8": (0, 255), "int16": (-32768, 32767)}


def sum_layers(seed, count, max_elements=6000, **keys):
    """`keys` go into every layer."""
    rng = random.Random(seed)
    layers = []
    while len(layers) < count:
        draw = (_small_windows, _large_windows, _mean, _long_rows)[len(layers) % 4]
        layout = rng.choice(["channels_last"] * 3 + ["channels_first"])
        entry = {"name": f"sums{len(layers)}", "layout": layout, **draw(rng), **keys}
        try:
            resolve(entry)
        except ArgumentError:
            continue
        if math.prod(entry["shape"]) <= max_elements:
            layers.append(entry)
    return layers


def _average(rng, rank):
    dtype = rng.choice(["int8", "int8", "uint8", "int16"])
    entry = {"op": f"quantized_avg_pool{rank}d", "dtype": dtype}
    if rng.random() < 0.3:
        low, high = _RANGES[dtype]
        middle = (low + high) // 2
        entry["activation"] = [rng.choice([low, middle - 9]), rng.choice([high, middle + 20])]
    return entry


def _small_windows(rng):
    pool = random_pool(rng, "int8")
    window = {key: pool[key] for key in ("shape", "kernel_size", "stride", "padding", "ceil_mode")}
    return window | _average(rng, len(pool["kernel_size"]))


def _long_rows(rng):
    rank, stride = rng.choice([1, 2, 2, 3]), rng.choice([1, 2])
    return _average(rng, rank) | {
        "layout": "channels_first",
        "shape": [1, 2, *(rng.randint(1, 5) for _ in range(rank - 1)), rng.randint(8, 80)],
        "kernel_size": rng.randint(2, 5),
        "stride": stride,
        "padding": rng.choice(["valid", "same"]),
    }


def _sizes(rng):
    sizes = [rng.choice(_PLANES)]
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        factor = rng.choice([n for n in range(1, 26) if sizes[0] % n == 0])
        sizes = [sizes[0] // factor, factor, *sizes[1:]]
    return sizes


def _large_windows(rng):
    kernel = _sizes(rng)
    slides = [rng.random() < 0.3 for _ in kernel]
    sizes = [k + rng.randint(1, k + 2) * slid for k, slid in zip(kernel, slides, strict=True)]
    return _average(rng, len(kernel)) | {
        "shape": [rng.choice([1, 1, 2]), rng.choice(_CHANNELS), *sizes],
        "kernel_size": kernel,
        "stride": [rng.randint(k // 3 + 1, k + 1) for k in kernel],
        "padding": rng.choice(["valid", "valid", "same"]),
    }


def _mean(rng):
    sizes, dtype = _sizes(rng), rng.choice(["int8", "int8", "int8", "int16"])
    zeros = [rng.choice([_RANGES[dtype][0], 0, 127, rng.randint(-99, 99)]) for _ in range(2)]
    return {
        "op": f"quantized_mean{len(sizes)}d",
        "dtype": dtype,
        "shape": [rng.choice([1, 1, 2]), rng.choice(_CHANNELS), *sizes],
        "input_zero_point": zeros[0],
        "output_zero_point": zeros[1],
        "multiplier": rng.choice([2**30, 2**31 - 1, rng.randint(2**30, 2**31 - 1)]),
        "shift": rng.choice([0, 1, 1, 2, rng.randint(-12, 8)]),
    }


def sum_kernels(dtypes=("int8",)):
    forms = [("quantized_avg_pool1d", dtype) for dtype in dtypes] + [("quantized_mean2d", "int8")]
    return [{"op": op, "dtype": dtype, "layout": "channels_last"} for op, dtype in forms]


def tie_cases(kernel):
    """For each count that a multiplication divides by, the sums at which that errs first."""
    low, high = _RANGES[kernel.dtype.name]
    levels = np.array([low, low + 1, max(low, -1), 0, 1, high // 2, high - 2, high - 1])
    for count in range(1, 131):
        sums = (levels[:, None] * count + count // 2 + np.arange(-1, 2)).ravel()
        level, higher = np.divmod(sums.clip(low * count, high * count)[:, None], count)
        x = (level + (np.arange(count) < higher)).astype(kernel.dtype.numpy)[None]
        whole = {"activation_min": low, "activation_max": high}
        yield Case(kernel, "ties", window_geometry(x.shape, 1, count), whole, {"self": x})


def assert_exact_sums(library, runner):
    assert_matches_reference(library, cases=12, runner=runner)
    for function in library.functions:
        if function.operator.name == "quantized_avg_pool1d" and not function.layer:
            result = check(function, tie_cases(function), runner)
            assert result.passed == 130, result.failures[0].problem
