"""What kernels specialise on, as data.

A design has factors, and a factor has levels. The first level is the plainest. Fast paths ask for
plain calls, so plain levels weigh more where the covering leaves a choice.
"""

from opgen.harness.cases.design import Factor, Level


def counts(*levels: int | tuple[int, ...], first_weight: float = 1) -> Factor:
    groups = [level if isinstance(level, tuple) else (level,) for level in levels]
    least = min(map(max, groups))
    first, *rest = (Level(" or ".join(map(str, g)), g, cost=max(g) / least) for g in groups)
    return first._replace(weight=first_weight), *rest


def words(*labels: str) -> Factor:
    return tuple(Level(label, (label,)) for label in labels)


def _power(bits: int) -> Level:
    return Level(f"2^{bits}", (2**bits,), cost=2 ** (bits - 7))


def _past(bits: int) -> Level:
    """Far enough past that an offset overflows too, and not only a count."""
    return Level(f"past 2^{bits}", tuple(range(2**bits + 3, 2**bits + 10)), cost=2 ** (bits - 7))


# Along the axis that is contiguous in memory: around each size of vector and of block.
LANES = counts(1, 2, 3, 4, 5, (6, 10), 7, 8, 9, (12, 20), 15, 16, 17, (24, 40), (31, 63), 32)
LANES += counts(1, (33, 35), (48, 96), (64, 128), (65, 67))[1:]
FEW_LANES = counts(1, (2, 3), 4, (5, 7), 8, (16, 32), (17, 19, 33))
# Two or more whole blocks of 4, 8, 16, 32 or 64, and then the longest tail, a tail of one, one of
# whole smaller blocks, or one that ends with a pair.
TAILS = counts((11, 15), (23, 31), (47, 63, 79), (95, 127), (191, 255), (25, 49), (97, 129, 193))
TAILS += counts(15, (44, 60, 92), (56, 88, 120, 176), (46, 94, 174))[1:]
# Every remainder of a block of up to 64, after none, one and two whole blocks.
EVERY_COUNT = counts(*range(1, 192))
# Along the other of channels and columns: each remainder of an unrolled loop.
TURNS = counts(1, 2, 3, (4, 8), (5, 9), (6, 7), (16, 32), (17, 19, 33))
FEW_TURNS = counts(1, 2, 3, (4, 8), (5, 7, 9))
BATCHES = counts(1, 2, 3, (4, 8), (5, 7, 9), first_weight=5)
SIZES = (
    *(_past(7), _power(7), _power(8), _past(8), _past(10), _past(12)),
    *(_power(15), _past(15), _power(16), _past(16)),
)

# The factors below join each design, where the operator has what they set.

# How many elements the tensors lie from a multiple of 64 bytes, and which of them lie on one.
# A number stands for all but that input, as a kernel may check the address of only the other.
ALIGNMENTS = (
    Level("aligned", ((0, ""),), weight=3),
    Level("unaligned", ((1, ""), (3, ""), (5, ""), (7, ""))),
    Level("partly aligned", ((2, ""), (4, ""), (4, ""))),
    Level("only inputs aligned", ((1, "inputs"), (2, "inputs"), (3, "inputs"))),
    Level("one input unaligned", tuple((shift, odd) for shift in (1, 2, 3) for odd in (0, 1))),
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
    *words("sums at their extremes", "sums on rounding ties"),
)
# Large tensors take time, so they get only the values that show a wrong offset or count.
LARGE_VALUES = ("ordinary values", "peaks", "sums at their extremes")
# Every input of a weighted sum counts, so peaks and ties are nothing special there.
_TIES = ("biases on rounding ties", "extreme sums on rounding ties")
WEIGHTED_VALUES = (
    VALUES[0],
    Level("rounding ties", (*_TIES, _TIES[0], "sums on rounding ties"), weight=2),
    Level("extremes", ("type extremes", "the lowest value", "sums at their extremes", _TIES[1])),
    *words("values near the zero point"),
)
LARGE_WEIGHTED_VALUES = (VALUES[0], *words(_TIES[1]))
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
ZERO_POINTS = words("lowest", "0", "highest", "any")
SCALES = words("near 1", "1", "any")
DEPTH_MULTIPLIERS = counts(1, 2, (3, 5), (4, 8), first_weight=6)
BIASES = (Level("given", (True,), weight=4), Level("absent", (False,), needs="no_bias"))
