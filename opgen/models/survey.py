"""What the readers find in a model, in terms that are the same for every format."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from opgen.base.errors import InputError
from opgen.models.kinds import Kind
from opgen.models.tensors import ModelTensor, Sizes
from opgen.schema.constants import Constants
from opgen.schema.types import Layout

_LONGEST_QUOTE = 120


class NoOperatorError(InputError):
    """The node is sound, but computes what no operator of opgen does."""


@dataclass(frozen=True)
class Place:
    """A node: the name that it suggests, how messages call it, and its index in the main graph."""

    name: str
    origin: str
    index: int | None
    kind: Kind | None
    tflite_op: str | None = None


@dataclass(frozen=True)
class Candidate:
    """A node as one of opgen's operators, before the checks that every layer gets.

    `tensors` have the names of the operator's signature, and sizes in N, C, spatial order.
    `keys` are the layer's other keys; None is a value that is known only at run time.
    A warning says where the layer and the node differ. A conflict is a warning that the layer
    may not fit the model's buffers, and fails `--strict`. A remark is only advice.
    """

    place: Place
    op: str
    layout: Layout
    tensors: Mapping[str, ModelTensor]
    keys: Mapping[str, Any]
    conflicts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    constants: Constants = field(default_factory=dict)
    # Whether a linear node's file has one scale for all channels. A runtime then keeps just that.
    has_one_scale: bool = False

    @property
    def dtype(self) -> str:
        if (dtype := self.tensors["self"].dtype) is None:
            raise InputError(
                "its input's type is not in the model, and cannot be inferred; "
                "add value_info for that tensor"
            )
        return dtype

    @property
    def shape(self) -> Sizes:
        return self.tensors["self"].sizes or ()

    @property
    def is_dynamic(self) -> bool:
        return None in self.shape or None in self.keys.values()

    def with_keys(self, **keys: Any) -> Self:
        return replace(self, keys={**self.keys, **keys})

    def with_conflict(self, text: str) -> Self:
        return replace(self, conflicts=(*self.conflicts, text))

    def with_warning(self, text: str) -> Self:
        return replace(self, warnings=(*self.warnings, text))

    def with_remark(self, text: str) -> Self:
        return replace(self, remarks=(*self.remarks, text))

    def describe(self) -> str:
        keys = {"shape": list(self.shape), **self.keys}
        keys |= {f"{name} of shape": list(array.shape) for name, array in self.constants.items()}
        return ", ".join(f"{key} {value}" for key, value in keys.items()).replace("None", "?")


@dataclass(frozen=True)
class Gap:
    """Tells of a node that is left out, or, with no `kind`, of a part that may hide any."""

    text: str
    kind: Kind | None = None
    lacks_operator: bool = False


@dataclass
class Survey:
    """`others` counts the relatives of pools, such as sums, and `rest` all further nodes.

    With `has_binding_sizes`, a runtime gives each tensor the size that the file records.
    """

    candidates: list[Candidate] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)
    rest: Counter[str] = field(default_factory=Counter)
    data_files: list[Path] = field(default_factory=list)
    has_binding_sizes: bool = True

    @contextmanager
    def node(self, place: Place) -> Iterator[None]:
        """Turns a refusal in the block into a gap, so that the other nodes are still read."""
        try:
            yield
        except InputError as error:
            # Every max pool is expected to import, whatever its form.
            lacks = isinstance(error, NoOperatorError) and place.kind is not Kind.MAX_POOL
            self.gaps.append(Gap(f"{place.origin} is left out: {error}", place.kind, lacks))


def quote(text: str) -> str:
    """A model's text, safe in a comment and on a terminal."""
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")
