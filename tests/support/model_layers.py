"""Seeded layers like those of real models, which take the fast paths that degenerate ones miss."""

import math
import random

from opgen.base.errors import ArgumentError
from opgen.schema.catalog import builtin_catalog
from opgen.schema.layer import resolve_layer
from opgen.schema.project_file import LayerEntry

# Each is a kernel, a stride, and the padding before and after.
_AXES = [
    *((2, 2, 0, 0), (2, 2, 0, 0), (2, 2, 0, 1), (2, 1, 0, 1), (1, 1, 0, 0), (4, 4, 0, 0)),
    *((3, 2, 0, 0), (3, 2, 1, 1), (3, 2, 0, 1), (3, 1, 1, 1), (3, 1, 0, 0), (3, 3, 0, 0)),
    *((4, 2, 1, 1), (5, 1, 2, 2), (5, 2, 2, 2), (5, 3, 0, 0), (7, 7, 0, 0), (9, 1, 4, 4)),
    *((13, 1, 6, 6), (19, 8, 0, 0)),
]
_CHANNELS = [1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 17, 24, 32, 37, 64]
_FORMS = [
    *[("max_pool{}d", "channels_last")] * 4,
    *[("quantized_max_pool{}d", "channels_last")] * 2,
    ("max_pool{}d", "channels_first"),
    ("max_pool{}d_with_indices", "channels_first"),
    ("max_pool{}d_with_indices", "channels_last"),
]


def resolve(entry):
    catalog = builtin_catalog()
    return resolve_layer(catalog, catalog.target("portable"), LayerEntry(**entry))


def model_layers(seed, count, dtypes, max_elements=4000, **keys):
    """`keys` go into every layer."""
    rng = random.Random(seed)
    layers = []
    while len(layers) < count:
        entry = {"name": f"model{len(layers)}", **random_pool(rng, rng.choice(dtypes)), **keys}
        try:
            resolve(entry)
        except ArgumentError:
            continue
        if math.prod(entry["shape"]) <= max_elements:
            layers.append(entry)
    return layers


def narrow_layers(seed, count, **keys):
    """Integer max pools of one channel or a few, on rows that are long enough for loops."""
    rng = random.Random(seed)
    layers = []
    while len(layers) < count:
        dtype = rng.choice(["int8", "int8", "int8", "uint8", "int16", "int32"])
        entry = {"name": f"narrow{len(layers)}", **random_pool(rng, dtype), **keys}
        entry["shape"][1] = rng.choice([1, 1, 1, 2, 2, 3, 4])
        entry["shape"][-1] += rng.choice([0, 12, 40, 110])
        try:
            resolve(entry)
        except ArgumentError:
            continue
        if math.prod(entry["shape"]) <= 5000 and "index" not in entry:
            layers.append(entry)
    return layers


def random_pool(rng, dtype):
    """It may be invalid."""
    rank = rng.choice([1, 2, 2, 2, 2, 3])
    op, layout = rng.choice(_FORMS)
    square = [rng.choice(_AXES)] * rank
    axes = square if rng.random() < 0.6 else [rng.choice(_AXES) for _ in range(rank)]
    sizes = [rng.randint(1, axis[0] + (30 if rank == 1 else 9)) for axis in axes]
    entry = {
        "op": op.format(rank),
        "dtype": dtype,
        "layout": layout,
        "shape": [rng.choice([1, 1, 2]), rng.choice(_CHANNELS), *sizes],
        "kernel_size": [axis[0] for axis in axes],
        "stride": [axis[1] for axis in axes],
        "padding": [list(axis[2:]) for axis in axes],
        "ceil_mode": rng.random() < 0.3,
    }
    if op.startswith("quantized"):
        entry["activation"] = [rng.randint(0, 60), rng.randint(60, 127)]
    if op.endswith("indices"):
        entry["index"] = rng.choice(["int64", "int32", "offset8"])
    return entry
