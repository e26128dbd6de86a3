"""How many elements one step of a loop handles."""

from dataclasses import dataclass, replace

from opgen.schema.reductions import Finish
from opgen.schema.targets import Target
from opgen.schema.types import DType

POSITION_BYTES = 4


@dataclass(frozen=True)
class Lanes:
    """`indexed` lanes carry a position beside each value, and `summed` ones add up floats.

    Both are at least 32 bits wide.
    """

    dtype: DType
    indexed: bool
    count: int = 1
    # Whether these are half of the target's vector, with primitives of their own.
    halved: bool = False
    summed: bool = False
    # Whether each lies in a plane of its own, so that loads gather them.
    apart: bool = False
    # What becomes of them, if they hold packed integer sums, with primitives of their own.
    finish: Finish | None = None

    @property
    def requantizes(self) -> bool:
        return self.finish is Finish.REQUANTIZED_MEAN

    @property
    def is_vector(self) -> bool:
        return self.count > 1

    @property
    def scalars(self) -> "Lanes":
        return Lanes(self.dtype, self.indexed)

    @property
    def lane_bytes(self) -> int:
        return max(self.dtype.bytes, POSITION_BYTES if self.indexed or self.summed else 1)

    @property
    def transposes(self) -> bool:
        """Whether they are few enough that gathering by transposing whole registers pays."""
        return self.lane_bytes >= POSITION_BYTES

    @property
    def widened(self) -> bool:
        """Whether a lane is wider than its element."""
        return self.dtype.bytes < self.lane_bytes

    @property
    def as_float(self) -> bool:
        """Whether lanes hold floats. Plain 16-bit floats are compared as ordered integers."""
        return self.dtype.is_float and self.lane_bytes > 2

    @property
    def form(self) -> str:
        """The suffix of its primitives' names."""
        if self.finish:
            return f"{self.dtype.suffix}_{self.finish.headers[0]}"
        kind = "_indexed" * self.indexed + "_summed" * self.summed + "_apart" * self.apart
        return self.dtype.suffix + kind + "_half" * self.halved

    @property
    def name(self) -> str:
        """The name of the header with its primitives."""
        return f"vec_{self.form}"

    def template(self, target: Target) -> str:
        """The template of that header."""
        if self.finish and target.sums:
            return target.sums.template
        vectors = target.vectors
        assert vectors
        special = self.dtype.bits == 64 and vectors.template_64bit
        special = special or (self.apart and vectors.gathers)
        return special or (self.halved and vectors.half_template) or vectors.template

    @property
    def element_bytes(self) -> int:
        """The scratch that one lane's value and position take."""
        return self.dtype.bytes + (POSITION_BYTES if self.indexed else 0)


def widest_lanes(target: Target, dtype: DType, indexed: bool) -> Lanes:
    vectors = target.vectors
    if vectors is None or dtype.name not in (vectors.index_dtypes if indexed else vectors.dtypes):
        return Lanes(dtype, indexed)
    one = Lanes(dtype, indexed)
    return replace(one, count=max(vectors.bytes // one.lane_bytes, 1))


def summed_lanes(target: Target, dtype: DType) -> Lanes:
    """The lanes that add up a float average."""
    if target.vectors is None or dtype.name not in target.vectors.average_dtypes:
        return Lanes(dtype, indexed=False)
    one = Lanes(dtype, indexed=False, summed=True)
    return replace(one, count=target.vectors.bytes // one.lane_bytes)


def packed_lanes(target: Target, dtype: DType, finish: Finish | None) -> Lanes:
    if target.sums is None or dtype.name not in target.sums.lanes:
        return Lanes(dtype, indexed=False)
    return Lanes(dtype, indexed=False, count=target.sums.lanes[dtype.name], finish=finish)


def half_lanes(target: Target, lanes: Lanes) -> Lanes | None:
    if target.vectors and target.vectors.half_template and lanes.is_vector:
        return replace(lanes, count=lanes.count // 2, halved=True)
    return None
