"""Seeded random layers, as entries of a project file. Most are degenerate in some way."""

import itertools
import math
import random

from opgen.base.errors import ArgumentError
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators
from opgen.schema.layer import resolve_layer
from opgen.schema.project_file import LayerEntry
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.geometry import window_geometry

from support.constants import constants_file, drawn_constants

# An axis is (size, kernel, stride, padding before, padding after, dilation).
_DEGENERATE_AXES = [
    (1, 1, 1, 0, 0, 1),
    (1, 2, 1, 1, 1, 1),
    (5, 1, 1, 0, 0, 1),
    (6, 1, 2, 0, 0, 3),
    (7, 7, 7, 0, 0, 1),
    (2, 5, 1, 4, 4, 1),
    (3, 6, 2, 3, 0, 1),
    (3, 4, 1, 0, 3, 1),
    (1, 2, 1, 1, 1, 2),
    (2, 2, 1, 3, 3, 4),
    (14, 2, 5, 0, 0, 1),
    (3, 2**30, 2**30, 2**29, 2**29, 1),
    (3, 2, INT32_MAX, 0, 0, 1),
    (3, 2, 2**30, 0, 2**30, 2**30),
    (3, 2, 2**30, 2**30, 0, 2**30),
]
_COMMON_WINDOWS = [(2, 2, 0), (3, 2, 0), (3, 2, 1), (3, 1, 1), (3, 3, 0), (4, 4, 0), (5, 1, 2)]
_LEADING_AXES = [[1]] * 8 + [[2], [2], [3], [], [], [2, 2], [0]]
_CHANNELS = [1, 1, 1, 2, 3, 3, 4, 6, 8, 9, 16, 17, 32, 35]
_MAX_TAPS = 300


def random_layers(
    seed, count, operators=None, dtypes=None, max_elements=6000, catalog=None, keep=None
):
    """Takes each operator, layout and index format in turn.

    `keep` tells whether a geometry will do.
    """
    rng = random.Random(seed)
    catalog = catalog or builtin_catalog()
    forms = [
        (operator, names, layout, index)
        for operator in map(catalog.operators.get, operators or _pools(catalog))
        if (names := [d.name for d in operator.dtypes if dtypes is None or d.name in dtypes])
        for layout in operator.layouts
        for index in operator.index_formats or [None]
    ]
    rng.shuffle(forms)
    layers = []
    for operator, names, layout, index in itertools.islice(itertools.cycle(forms), count):
        fixed = {"name": f"layer{len(layers)}", "op": operator.name, "layout": layout.value}
        fixed |= {"dtype": rng.choice(names)} | ({"index": index.name} if index else {})
        layers.append(random_layer(rng, catalog, fixed, max_elements, keep))
    return layers


def _pools(catalog):
    return [operator.name for operator in window_operators(catalog.operators)]


def random_layer(rng, catalog, fixed, max_elements=6000, keep=None):
    operator, dtype = catalog.operators[fixed["op"]], catalog.dtypes[fixed["dtype"]]
    while True:
        try:
            entry = fixed | _random_geometry(rng, operator) | _random_scalars(rng, operator, dtype)
            if operator.constants:
                entry = _with_constants(rng, entry)
            geometry = resolve_layer(
                catalog, catalog.target("portable"), LayerEntry(**entry)
            ).geometry
        except ArgumentError:
            continue
        if keep and not keep(geometry):
            continue
        plane = max(math.prod(geometry.sizes("full")), math.prod(geometry.sizes("pooled")))
        taps = math.prod(min(axis.kernel, axis.size) for axis in geometry.axes)
        if (
            plane * geometry.output_channels * max(geometry.batch, 1) <= max_elements
            and taps <= _MAX_TAPS
        ):
            return entry


def _random_geometry(rng, operator):
    axes = [_random_axis(rng, wide=n == operator.rank - 1) for n in range(operator.rank)]
    if rng.random() < 0.4:
        axes = [(axis[0], *axes[-1][1:]) for axis in axes]
    sizes, kernels, strides, before, after, dilations = map(list, zip(*axes, strict=True))
    shape = [*rng.choice(_LEADING_AXES), rng.choice(_CHANNELS), *sizes]
    if operator.geometry == "adaptive":
        pooled = [rng.choice([1, size, max(size // 2, 1), rng.randint(1, 9)]) for size in sizes]
        return {"shape": shape, "output_size": pooled}
    pairs = [list(pair) for pair in zip(before, after, strict=True)]
    window = {
        "kernel_size": kernels,
        "stride": strides,
        "padding": rng.choice([pairs] * 8 + ["same", "valid"]),
        "dilation": dilations,
        "ceil_mode": rng.random() < 0.3,
    }
    taken = {key: window[key] for key in operator.shape_fields if key in window}
    if operator.geometry == "unpool":
        pooled = window_geometry(shape, operator.rank, **window).sizes("pooled")
        return {"shape": [*shape[: -operator.rank], *pooled], "output_size": sizes} | taken
    return {"shape": shape} | taken


def _with_constants(rng, entry):
    """The weight takes the place of `kernel_size`, and the padding may pass the window."""
    entry = dict(entry)
    kernel_size = entry.pop("kernel_size")
    if math.prod(kernel_size) > _MAX_TAPS:
        raise ArgumentError("too many weights")
    if rng.random() < 0.1:
        entry["padding"] = [[rng.randint(0, 5), rng.randint(0, 5)] for _ in kernel_size]
    channels = entry["shape"][-len(kernel_size) - 1] * rng.choice([1, 1, 1, 1, 2, 3, 4, 8])
    zeros = [rng.choice([-128, -128, 0, 127, rng.randint(-128, 127)]) for _ in range(2)]
    constants = drawn_constants(
        rng.getrandbits(32), channels, kernel_size, zeros[0], rng.random() < 0.3
    )
    if rng.random() < 0.2:
        del constants["bias"]
    entry |= {"input_zero_point": zeros[0], "output_zero_point": zeros[1]}
    return entry | {"constants": constants_file(constants)}


def _random_axis(rng, wide):
    style = rng.random()
    size = rng.randint(1, rng.choice([8, 20, 80] if wide else [4, 12]))
    if style < 0.35:
        return rng.choice(_DEGENERATE_AXES)
    if style < 0.75:
        kernel, stride, pad = rng.choice(_COMMON_WINDOWS)
        return size, kernel, stride, pad, pad, 1
    kernel, dilation = rng.randint(1, rng.choice([4, 14])), rng.choice([1, 1, 2, 3])
    before, after = (rng.randint(0, dilation * (kernel - 1)) for _ in range(2))
    return size, kernel, rng.randint(1, 5), before, after, dilation


def _random_scalars(rng, operator, dtype):
    if "activation" not in operator.ranges:
        if operator.requantizes:
            zeros = [rng.choice([dtype.lowest, 0, rng.randint(-99, 99)]) for _ in range(2)]
            scale = {"multiplier": rng.randint(2**30, INT32_MAX), "shift": rng.randint(-2, 3)}
            return scale | {"input_zero_point": zeros[0], "output_zero_point": zeros[1]}
        choices = {"bool": [False, True], "int?": [None, None, 3, -2]}
        arguments = {each.name: rng.choice(choices[each.type]) for each in operator.scalars}
        return {"arguments": arguments} if arguments else {}
    low, high = sorted(rng.randint(dtype.lowest, dtype.highest) for _ in range(2))
    return {"activation": [rng.choice([low, dtype.lowest]), rng.choice([high, dtype.highest])]}
