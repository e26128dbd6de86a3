"""Element types, index formats and memory layouts."""

from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import numpy as np

from opgen.schema.document import FileModel, Model


class TypeFacts(Model):
    suffix: str
    kind: Literal["float", "signed", "unsigned"]
    bits: Literal[8, 16, 32, 64]
    exponent_bits: int = 0


class DType(TypeFacts):
    name: str

    @property
    def bytes(self) -> int:
        return self.bits // 8

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        if hasattr(np, self.name):
            return np.dtype(self.name)
        import ml_dtypes  # It is slow to load, and few projects need it.

        scalar: type[np.generic] = getattr(ml_dtypes, self.name)
        return np.dtype(scalar)

    @property
    def lowest(self) -> int | float:
        return -np.inf if self.is_float else -self.sign_mask * (self.kind == "signed")

    @property
    def highest(self) -> int | float:
        return np.inf if self.is_float else (1 << self.bits - (self.kind == "signed")) - 1

    @property
    def sign_mask(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def infinity_bits(self) -> int:
        return self.sign_mask - (self.sign_mask >> self.exponent_bits)


class IndexFacts(Model):
    suffix: str
    dtype: str
    within: Literal["plane", "window"]
    capacity: int
    empty: int


class IndexFormat(IndexFacts):
    name: str
    element: DType


class TypesFile(FileModel):
    types: dict[str, TypeFacts]
    index_formats: dict[str, IndexFacts]


class Layout(StrEnum):
    CHANNELS_FIRST = "channels_first"
    CHANNELS_LAST = "channels_last"

    def suffix(self, rank: int) -> str:
        spatial = "dhw"[-rank:]
        return f"nc{spatial}" if self is Layout.CHANNELS_FIRST else f"n{spatial}c"


LAYOUT_NAMES = {layout.value: layout for layout in Layout} | {
    layout.suffix(rank): layout for rank in (1, 2, 3) for layout in Layout
}
