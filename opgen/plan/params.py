"""The structs that give a kernel its shapes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from opgen.shapes.extents import Extents


@dataclass(frozen=True)
class Field:
    name: str
    per_axis: bool = True
    comment: str = ""
    c_type: str = "int32_t"


@dataclass(frozen=True)
class Params(ABC):
    # The template of a C file that checks the struct, unless each kernel does that itself.
    checks: ClassVar[str | None] = None

    # The start of the names of the struct, its functions and their file.
    stem: str
    # The length of each field that is `per_axis`.
    rank: int
    fields: tuple[Field, ...]

    @abstractmethod
    def known(self, extents: Extents) -> dict[str, Any]:
        """At least the value of each field."""

    @property
    def has_output_size(self) -> bool:
        """Whether its file has a public function that gives the output's size."""
        return False

    @property
    def c_type(self) -> str:
        return f"{self.stem}_params"

    def has(self, name: str) -> bool:
        return any(field.name == name for field in self.fields)

    def values(self, extents: Extents) -> dict[str, Any]:
        """The fields, in order, that describe `extents`."""
        known = self.known(extents)
        return {field.name: known[field.name] for field in self.fields}
