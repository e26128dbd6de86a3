"""Quicker forms of quantized elementwise operators, and the proofs that they are exact."""

import itertools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opgen.quantization.requantization import Integers, Requantization
from opgen.schedules.schedule import Candidate, Need

_SHIFTS = range(23, 1, -1)
_NEIGHBOURS = sorted(range(-3, 4), key=abs)


class Line(NamedTuple):
    """(weights . inputs + offset) >> shift, within 32 bits."""

    weights: tuple[int, ...]
    offset: int
    shift: int


@dataclass(frozen=True)
class StraightLine(Candidate):
    nest = "straight_line"
    summary = "has one weighted sum and one shift in place of every rounding"

    line: Line | None
    needs: tuple[Need, ...] = ()


class Term(NamedTuple):
    """An input less its zero point. In a sum, it is then shifted left and scaled."""

    zero_point: int
    scale: Requantization | None = None


@dataclass(frozen=True)
class ScaledTerms(Candidate):
    nest = "scaled_terms"
    summary = "joins its inputs in 32 bits, and requantizes as a convolution does"
    # A sum of bytes shifts each this far to the left first.
    term_shift = 20

    terms: tuple[Term, ...]
    # The C operator between the terms.
    join: str
    scale: Requantization
    needs: tuple[Need, ...] = ()

    @property
    def slopes(self) -> list[float]:
        """How far a step of each input moves the result. A product of two has none."""
        if self.join == "*":
            return [] if self.terms[1:] else [_real(self.scale)]
        first, second = (_real(t.scale) * 2**self.term_shift for t in self.terms if t.scale)
        return [_real(self.scale) * n for n in (first, -second if self.join == "-" else second)]

    @property
    def fits_words(self) -> bool:
        product = math.prod(max(255, 128 + abs(term.zero_point)) for term in self.terms)
        largest = product if self.join == "*" else 2 * 255 << self.term_shift
        return self.scale.fits_lanes(np.array([largest]))


@dataclass(frozen=True)
class RoundedQuotients(Candidate):
    nest = "rounded_quotients"
    summary = "divides each float, and rounds it as an integer"

    scale: float
    # The bits of two floats whose sum is 1 / scale, if multiplying by them is exact.
    reciprocal: tuple[int, int] | None


@dataclass(frozen=True)
class RoundedProducts(Candidate):
    nest = "rounded_products"
    summary = "multiplies each float, and rounds it by adding a large one"

    factor: float
    factor_bits: int


def fit_line(
    points: Integers, results: Integers, slopes: Sequence[float], low: int, high: int
) -> Line | None:
    """A line that gives all these results, once it is clamped to `low` and `high`.

    The roundings leave about one sum in twelve with none. The rest have one near the true `slopes`.
    """
    exact = np.array(slopes) @ points
    # Each result bounds the offset from below and from above, unless it is clamped there.
    floors = np.where(results > low, results - exact, -np.inf)
    ceilings = np.where(results < high, results + 1 - exact, np.inf)
    largest = np.abs(exact).max() + max(-low, high) + np.abs(results - exact).min() + 2
    shift = next((n for n in _SHIFTS if largest < 2 ** (31 - n)), None)
    if shift is None:
        return None
    # Only the tightest bounds can matter, so the search tries just those.
    slack = 2.0 ** (13 - shift)
    tight = (floors >= floors.max() - slack) | (ceilings <= ceilings.min() + slack)
    nearest = [round(slope * 2**shift) for slope in slopes]
    few = points[:, tight], results[tight]
    for moves in itertools.product(_NEIGHBOURS, repeat=len(slopes)):
        line = Line(tuple(map(operator.add, nearest, moves)), 0, shift)
        if _placed(line, *few, low, high) and (found := _placed(line, points, results, low, high)):
            return found
    return None


def _placed(line: Line, points: Integers, results: Integers, low: int, high: int) -> Line | None:
    """With an offset that gives each result, if there is one. This is the proof."""
    sums = np.array(line.weights) @ points
    room = 2**31 - 1 - int((np.abs(line.weights) @ np.abs(points)).max())
    needed = (results << line.shift) - sums
    least = int(needed.max(where=results > low, initial=-room))
    most = int((needed + (1 << line.shift) - 1).min(where=results < high, initial=room))
    return line._replace(offset=least) if least <= most else None


def split_reciprocal(scale: float, reach: int) -> tuple[int, int] | None:
    """`x * large + float32(x * small)`, rounded once, reaches each half up to `reach` just where
    `x / scale` does. Both grow with x, so the floats round those places prove it."""
    # Beyond these, a core that flushes subnormals to zero could differ.
    if not 2.0**-60 < scale < 2.0**60:
        return None
    large = np.float32(1 / scale)
    large = large if float(large) * scale <= 1 else np.nextafter(large, np.float32(0))
    # It is never 0, which times an infinity would be a NaN.
    small = np.float32(max(1 / scale - float(large), float(large) * 2.0**-55))
    halves = (np.arange(reach, dtype=np.float32) + 0.5)[:, None]
    near = (halves * np.float32(scale)).view(np.int32) + np.arange(-4, 5, dtype=np.int32)
    x: NDArray[np.float32] = near.view(np.float32)
    # From here on, a number rounds to the half. Doubles hold the difference exactly.
    start = (halves.astype(float) + np.nextafter(halves, np.float32(0))) / 2
    reached = (x.astype(float) * float(large) - start) + x * small >= 0
    is_exact = np.array_equal(reached, x / np.float32(scale) >= halves)
    return (int(large.view(np.int32)), int(small.view(np.int32))) if is_exact else None


def _real(scale: Requantization) -> float:
    return math.ldexp(int(scale.multiplier[0]), int(scale.shift[0]) - 31)
