"""What a reader finds in a model, in terms that are the same for every format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from opgen.errors import InputError
from opgen.schema.types import Layout

# None is a size that is known only at run time.
Sizes = tuple[int | None, ...]

QUANTIZED = ("int8", "uint8", "int16")

_LONGEST_QUOTE = 120


@dataclass(frozen=True)
class Pool:
    """`shape` and `output_shape` are in N, C, spatial order. `keys` are a layer's other keys.

    A warning says where the layer and the model's node differ; a remark is only advice.
    """

    name: str
    origin: str
    op: str
    dtype: str
    layout: Layout
    shape: Sizes
    keys: dict[str, Any]
    output_shape: Sizes = ()
    warnings: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def is_dynamic(self) -> bool:
        return None in self.shape or None in self.keys.values()

    def describe(self) -> str:
        keys = {"shape": list(self.shape), **self.keys}
        return ", ".join(f"{key} {value}" for key, value in keys.items()).replace("None", "?")


@dataclass
class Survey:
    """`gaps` tell of pools that are, or may be, left out. `others` counts pools' relatives."""

    pools: list[Pool] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def node(self, origin: str) -> Iterator[None]:
        """Turns a refusal in the block into a gap, so that the other nodes are still read."""
        try:
            yield
        except InputError as error:
            self.gaps.append(f"{origin} is left out: {error}")


def quote(text: str) -> str:
    """A model's text, safe in a comment and on a terminal."""
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def is_max_pooling(operator_name: str) -> bool:
    return "max" in operator_name.lower() and "pool" in operator_name.lower()


def logical_shape(sizes: Sequence[int | None], layout: Layout) -> Sizes:
    """From the order in memory to N, C, spatial order."""
    if layout is Layout.CHANNELS_LAST and len(sizes) > 2:
        return (sizes[0], sizes[-1], *sizes[1:-1])
    return tuple(sizes)


def reduction_layout(axes: Sequence[int], ndim: int) -> Layout | None:
    """The layout in which a maximum over `axes` is a global pool, if there is one."""
    if ndim not in (3, 4, 5):
        return None
    reduced = {axis + ndim if axis < 0 else axis for axis in axes}
    if reduced == set(range(2, ndim)):
        return Layout.CHANNELS_FIRST
    return Layout.CHANNELS_LAST if reduced == set(range(1, ndim - 1)) else None


def global_pool(name: str, origin: str, dtype: str, layout: Layout, shape: Sizes) -> Pool:
    sizes = list(shape[2:])
    keys = {"kernel_size": None if None in sizes else sizes}
    remark = "Global pooling: kernel_size is the input's size."
    op = f"max_pool{len(sizes)}d"
    return Pool(name, origin, op, dtype, layout, shape, keys, remarks=(remark,))
