"""What kernels specialise on, as data.

A design has factors, and a factor has levels. The first level is the plainest. Fast paths ask for
plain calls, so plain levels weigh more where the covering leaves a choice.
"""

from opgen.harness.cases.design import Design, Factor, Level
from opgen.harness.families.window.geometries import Window


def _counts(*levels: int | tuple[int, ...], first_weight: float = 1) -> Factor:
    groups = [level if isinstance(level, tuple) else (level,) for level in levels]
    least = min(map(max, groups))
    first, *rest = (Level(" or ".join(map(str, g)), g, cost=max(g) / least) for g in groups)
    return first._replace(weight=first_weight), *rest


def _words(*labels: str) -> Factor:
    return tuple(Level(label, (label,)) for label in labels)


def _window(kernel: int, stride: int, before: int = 0, after: int = -1, dilation: int = 1) -> Level:
    after = before if after < 0 else after
    label = f"kernel {kernel} stride {stride}"
    label += f" padding {before}" * bool(after) + f"+{after}" * (before != after)
    label += f" dilation {dilation}" * (dilation > 1)
    window = Window(0, kernel, stride, before, after, dilation)
    return Level(label, (window,), cost=max(kernel, stride, dilation) ** 2 / 4 if kernel > 2 else 1)


def _power(bits: int) -> Level:
    return Level(f"2^{bits}", (2**bits,), cost=2 ** (bits - 7))


def _past(bits: int) -> Level:
    """Far enough past that an offset overflows too, and not only a count."""
    return Level(f"past 2^{bits}", tuple(range(2**bits + 3, 2**bits + 10)), cost=2 ** (bits - 7))


def _sides(*shapes: tuple[int, int]) -> Level:
    label = " or ".join(f"{height}x{width}" for height, width in shapes)
    return Level(label, shapes, cost=max(1, *(height * width / 16 for height, width in shapes)))


_FAST_WINDOWS = (_window(2, 2), _window(3, 2, 1), _window(3, 1, 1), _window(3, 3), _window(1, 1))
_COMMON_WINDOWS = (
    *_FAST_WINDOWS,
    *(_window(2, 1), _window(3, 1), _window(3, 2), _window(4, 4), _window(5, 1, 2)),
    *(_window(2, 2, 1), _window(3, 2, 0, 1), _window(3, 1, 1, dilation=2)),
)
_WINDOWS = (
    *_COMMON_WINDOWS,
    *(_window(1, 2), _window(2, 3), _window(2, 1, 0, 1), _window(2, 2, dilation=3)),
    *(_window(4, 2, 1), _window(5, 2, 2), _window(5, 1), _window(7, 2, 3), _window(8, 8)),
    _window(3, 1, 2, dilation=2),
)
_LARGE_WINDOWS = (
    *(_window(5, 5), _window(6, 6), _window(6, 2, 2), _window(7, 7), _window(7, 1, 3)),
    *(_window(9, 1, 4), _window(11, 4, 2), _window(13, 1, 6), _window(16, 16), _window(17, 3)),
)
# These lie along one axis, where a window costs its length and not its area.
_LONG_WINDOWS = tuple(
    level._replace(cost=max(1, level.values[0].kernel / 16))
    for level in (
        *(_window(6, 6), _window(9, 1, 4), _window(10, 2, 4), _window(13, 1, 6), _window(16, 16)),
        *(_window(17, 3), _window(32, 8), _window(33, 1, 16), _window(65, 2), _window(128, 128)),
        *(_window(131, 1), _window(256, 64), _window(259, 2, 129), _window(517, 5, 258)),
        *(_window(2, 131), _window(3, 259, 1), _window(1031, 100), _window(4099, 999)),
        *(_window(3, 1, dilation=131), _window(2, 2, dilation=259)),
    )
)
# Along the frames of a video, whose windows are seldom those of its rows and columns.
_FRAME_WINDOWS = tuple(
    level._replace(cost=level.values[0].kernel)
    for level in (
        *(_window(1, 1), _window(1, 2), _window(2, 1), _window(2, 2)),
        *(_window(3, 1, 1), _window(3, 2, 1)),
    )
)
_WHOLE_PLANES = (
    *(_sides((side, side)) for side in (2, 1, 3, 4, 7, 8, 16, 17, 182, 256, 257)),
    *(_sides((5, 5), (6, 6)), _sides((12, 12), (13, 13), (14, 14)), _sides((3, 5), (25, 5))),
    *(_sides((1, 8), (1, 9), (1, 49)), _sides((8, 1), (9, 1), (49, 1))),
    *(_sides((1, 128), (3, 43)), _sides((1, 259), (259, 1)), _sides((32, 32), (33, 35))),
)

# Along the axis that is contiguous in memory: around each size of vector and of block.
_LANES = _counts(1, 2, 3, 4, 5, (6, 10), 7, 8, 9, (12, 20), 15, 16, 17, (24, 40), (31, 63), 32)
_LANES += _counts(1, (33, 35), (48, 96), (64, 128), (65, 67))[1:]
_FEW_LANES = _counts(1, (2, 3), 4, (5, 7), 8, (16, 32), (17, 19, 33))
# Along the other of channels and columns: each remainder of an unrolled loop.
_TURNS = _counts(1, 2, 3, (4, 8), (5, 9), (6, 7), (16, 32), (17, 19, 33))
_FEW_TURNS = _counts(1, 2, 3, (4, 8), (5, 7, 9))
_BATCHES = _counts(1, 2, 3, (4, 8), (5, 7, 9), first_weight=5)
_SIZES = (
    *(_past(7), _power(7), _power(8), _past(8), _past(10), _past(12)),
    *(_power(15), _past(15), _power(16), _past(16)),
)

# How the last window meets the end of its axis. Rounding up makes a ragged edge overhang.
_EDGES = _words("exact", "ragged", "overhanging", "exact, rounding up")
_SMALL = {
    "rows": _counts(2, 1, 3, (4, 5), (8, 9)),
    "edge": _EDGES,
    "lower edge": _words("exact", "ragged"),
    "batch": _BATCHES,
}
# The window lies along a row or a column. Each other axis has this.
_FLAT_FORMS = ("a size of 1", "no window")
_NEAR_FORMS = ("another kernel", "another stride", "another padding", "another dilation")


def _forms(*forms: str) -> Factor:
    return tuple(
        Level(f"{axis}, across it {form}", ((axis, form),))
        for form in forms
        for axis in ("a row", "a column")
    )


_LARGE = {
    "size": _SIZES,
    "window": _FAST_WINDOWS,
    "side": _words("input", "output"),
    "edge": _EDGES[:3],
    "batch": _counts(1, 2),
}

# "lanes" and "turns" are the channels and the outputs in a row, in the order that the layout gives.
DESIGNS = (
    Design(
        "common windows",
        strength=3,
        limit=40_000,
        factors={"window": _WINDOWS, "lanes": _LANES, "turns": _TURNS, **_SMALL},
    ),
    Design(
        "fast paths",
        strength=4,
        limit=40_000,
        factors={
            "window": _FAST_WINDOWS,
            "lanes": _FEW_LANES,
            "turns": _FEW_TURNS,
            **_SMALL,
            "rows": _counts(2, 1, (3, 5), (4, 8)),
            "batch": _counts(1, (2, 4), (3, 5), first_weight=3),
        },
    ),
    Design(
        "single rows",
        least_rank=2,
        strength=3,
        limit=40_000,
        factors={
            "window": _COMMON_WINDOWS,
            "form": _forms(*_FLAT_FORMS)[:1],
            "lanes": _FEW_LANES,
            "turns": _TURNS,
            "edge": _EDGES,
            "batch": _BATCHES,
        },
    ),
    Design(
        "rows and columns",
        least_rank=2,
        strength=3,
        limit=40_000,
        factors={
            "window": _COMMON_WINDOWS,
            "form": _forms(*_FLAT_FORMS, *_NEAR_FORMS),
            "lanes": _FEW_LANES,
            "turns": _FEW_TURNS,
            **_SMALL,
        },
    ),
    Design(
        "frames",
        least_rank=3,
        strength=2,
        limit=40_000,
        factors={
            "window": _COMMON_WINDOWS,
            "frame window": _FRAME_WINDOWS,
            "lanes": _FEW_LANES,
            "turns": _FEW_TURNS,
            **_SMALL,
        },
    ),
    Design(
        "many filters",
        strength=2,
        limit=40_000,
        factors={
            "window": _COMMON_WINDOWS,
            # With few input channels, it is the filters that fill the vectors.
            "depth multiplier": _LANES,
            "lanes": _counts(1, 2, 3, (4, 8), first_weight=4),
            "turns": _FEW_TURNS,
            **_SMALL,
        },
    ),
    Design(
        "large squares",
        least_rank=2,
        strength=2,
        limit=4_000,
        factors={"window": _LARGE_WINDOWS, "lanes": _FEW_LANES, "turns": _FEW_TURNS, **_SMALL},
    ),
    Design(
        "long windows",
        strength=2,
        limit=10_000,
        factors={
            "window": _LONG_WINDOWS,
            "form": _forms(*_FLAT_FORMS),
            "lanes": _FEW_LANES,
            "turns": _FEW_TURNS,
            **_SMALL,
        },
    ),
    Design(
        "whole planes",
        strength=2,
        limit=40_000,
        factors={
            "plane": _WHOLE_PLANES,
            "channels": _LANES + _counts(1, (129, 131), (256, 259), 1280)[1:],
            "stride": _words("1", "the kernel"),
            "batch": _BATCHES,
        },
    ),
    Design(
        "long axes",
        strength=3,
        limit=2_400,
        factors={
            "quantity": _words("width", "height", "depth", "plane", "batch"),
            "channels": _counts(1, (2, 3), 4, (16, 17)),
            **_LARGE,
        },
    ),
    Design(
        "large pitches",
        strength=3,
        limit=2_400,
        factors={
            "quantity": _words("image", "row", "tensor", "channels"),
            # The plane gives way, so more channels cost no more.
            "channels": tuple(n._replace(cost=1) for n in _counts((16, 32), (3, 5), (4, 8), 64)),
            **_LARGE,
        },
    ),
    Design(
        "large and deep",
        strength=2,
        limit=2_400,
        factors={
            # Whole vectors of channels at more positions than 16 bits can number.
            "quantity": _words("positions"),
            "size": (_past(16),),
            "channels": _counts(8, 16),
            "window": _FAST_WINDOWS[:2],
            "batch": _counts(1),
        },
    ),
    Design(
        "long steps",
        strength=2,
        limit=2_400,
        factors={
            # The elements from one tap to the next, or from one window to the next.
            "size": _SIZES,
            "step": _words("stride", "dilation"),
            "channels": tuple(n._replace(cost=1) for n in _counts((16, 32), (17, 24), 64)),
            "window": (_window(2, 1), _window(3, 1)),
            "batch": _counts(1, 2),
        },
    ),
)

# The factors below join each design, where the operator has what they set.

# How many elements the tensors lie from a multiple of 64 bytes, and which of them do.
ALIGNMENTS = (
    Level("aligned", ((0, ""),), weight=3),
    Level("unaligned", ((1, ""), (3, ""), (5, ""), (7, ""))),
    Level("partly aligned", ((2, ""), (4, ""), (4, ""))),
    Level("only inputs aligned", ((1, "inputs"), (2, "inputs"), (3, "inputs"))),
    Level("only outputs aligned", ((1, "outputs"), (2, "outputs"), (3, "outputs"))),
)
# The names of ways to fill the inputs.
VALUES = (
    Level("ordinary values", ("ordinary values",), weight=4),
    Level("negative values", ("negative values",)),
    Level("peaks", ("peaks",)),
    Level("ties", ("ties",)),
    Level("extremes", ("type extremes", "the lowest value")),
    Level("NaN", ("NaN",), needs="nan"),
    Level("signed zeros", ("signed zeros",), needs="signed_zeros"),
    Level("subnormals", ("subnormals",), needs="subnormals"),
    *_words("sums at their extremes", "sums on rounding ties"),
)
# Large tensors take time, so they get only the values that show a wrong offset or count.
LARGE_VALUES = ("ordinary values", "peaks", "sums at their extremes")
ACTIVATIONS = (
    Level("none", ("none",), weight=4),
    *(
        Level(label, (label,), needs="activation")
        for label in ("from zero", "a lower bound", "an upper bound", "both bounds")
    ),
)
DIVISORS = (
    Level("padding counts", ("padding counts",), weight=2, needs="counted_padding"),
    Level("padding is left out", ("padding is left out",), weight=2, needs="uncounted_padding"),
    Level("given", ("given",), needs="divisor_override"),
)
ZERO_POINTS = _words("lowest", "0", "highest", "any")
SCALES = _words("near 1", "1", "any")
DEPTH_MULTIPLIERS = _counts(1, 2, (3, 5), (4, 8), first_weight=6)
BIASES = (Level("given", (True,), weight=4), Level("absent", (False,), needs="no_bias"))
