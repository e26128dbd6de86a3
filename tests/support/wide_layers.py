"""Seeded random layers with enough channels or columns to fill the widest vectors."""

import random

_SELECTING = ["max_pool{}d", "max_pool{}d_with_indices"]
_ROUTING = ["max_pool{}d_backward", "max_pool{}d_with_indices_backward"]
# Each has the kernel size, the stride and the padding.
_WINDOWS = [(2, 2, 0), (3, 2, 1), (3, 1, 1), (3, 3, 0), (4, 4, 0), (5, 1, 2), (17, 1, 8), (5, 5, 0)]
_LANES = [7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 70]


def wide_layers(seed, count, dtypes):
    rng = random.Random(seed)
    return [_wide_layer(rng, f"wide{number}", rng.choice(dtypes)) for number in range(count)]


def _wide_layer(rng, name, dtype):
    rank = rng.choice([1, 2, 2, 3])
    kernel, stride, padding = rng.choice(_WINDOWS if rank < 3 else _WINDOWS[:4])
    lanes, few = rng.choice(_LANES), rng.randint(2, 4)
    layout = rng.choice(["channels_first", "channels_last"])
    channels, columns = (few, lanes) if layout == "channels_first" else (lanes, few)
    outputs = [rng.randint(1, 3) for _ in range(rank - 1)] + [columns]
    sizes = [(n - 1) * stride + kernel - 2 * padding + rng.randrange(stride) for n in outputs]
    op = rng.choice(_SELECTING + _ROUTING if "float" in dtype else _SELECTING).format(rank)
    layer = {"name": name, "op": op, "dtype": dtype, "layout": layout}
    layer |= {"shape": [rng.randint(1, 2), channels, *sizes]}
    layer |= {"kernel_size": kernel, "stride": stride, "padding": padding}
    if "indices" in op:
        layer["index"] = rng.choice(["int64", "int32"] + ["offset8"] * (kernel**rank < 255))
    return layer
