"""An operator's tensors: what each is for, its type, and the rule for its shape."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from opgen.base.errors import unknown
from opgen.schema.document import Document, Model
from opgen.schema.signature import Signature
from opgen.schema.types import DType

# `shape` gives only its shape, and so never reaches C. A `constant` is an argument of a kernel,
# and is compiled into a layer. `scratch` is memory that a layer may use as it likes.
Role = Literal["values", "indices", "shape", "constant", "scratch"]
# What stands beside a function's tensors: in it, its self-test, its driver and its glue.
_TAKEN_IN_C = re.compile(
    r"input|params|parts?|i\d+|quotient|round|room|checksum|place|poison|pointers|worst|status|"
    r"call|pool|loops|shapes|axis"
)


class TensorFacts(Model):
    """By default, a tensor is a plane of its own."""

    plane: str | None = None
    role: Literal["values", "indices", "shape", "constant"] = "values"
    dtype: str | None = None


@dataclass(frozen=True)
class Tensor:
    """Its shape is `Extents.shape(plane)`. `Variant` knows its type and layout."""

    name: str
    plane: str
    role: Role
    is_output: bool
    is_optional: bool = False
    own_dtype: DType | None = None

    @property
    def c_name(self) -> str:
        # A pack's template spells the names of a window's tensors itself.
        if self.plane == self.name and _TAKEN_IN_C.fullmatch(self.name):
            return f"{self.name}_arg"
        return "input" if self.name == "self" else self.name

    @property
    def is_written(self) -> bool:
        return self.is_output or self.role == "scratch"

    @property
    def is_constant(self) -> bool:
        return self.role == "constant"


def read_tensors(
    signature: Signature,
    described: Mapping[str, TensorFacts],
    dtypes: Mapping[str, DType],
    document: Document,
) -> tuple[Tensor, ...]:
    """In the signature's order."""
    items = [item for item in signature.arguments + signature.results if item.is_tensor]
    names = [item.name for item in items]
    if not set(names) >= set(described):
        raise document.error(("tensors",), f"tensors must describe exactly: {', '.join(names)}")
    tensors = []
    for item in items:
        facts = described.get(item.name, TensorFacts())
        if facts.dtype is not None and facts.dtype not in dtypes:
            raise document.error(("tensors", item.name), unknown("dtype", facts.dtype, dtypes))
        tensor = Tensor(
            name=item.name,
            plane=facts.plane or item.name,
            role=facts.role,
            is_output=item in signature.results,
            is_optional=item.type.endswith("?"),
            own_dtype=dtypes[facts.dtype] if facts.dtype else None,
        )
        if cause := _fault(tensor):
            raise document.error(("tensors", item.name), f"{item.name}: {cause}")
        tensors.append(tensor)
    return tuple(tensors)


def _fault(tensor: Tensor) -> str | None:
    if tensor.is_constant and (tensor.is_output or tensor.name == "self"):
        return "self and the results cannot be constants"
    if tensor.is_optional and not tensor.is_constant:
        return "only a constant can be optional"
    if tensor.own_dtype and tensor.name == "self":
        return "its types are the operator's dtypes"
    return None
