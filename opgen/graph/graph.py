"""Nodes, and the tensors between them. Each tensor is written once, by one node."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The `op` of a node whose output is a stretch of its input. It has no code.
VIEW = "view"


@dataclass(frozen=True, eq=False)
class Tensor:
    """Row-major in `shape`. A constant has `values`, and a quantized one its `encoding`."""

    dtype: str
    shape: tuple[int, ...]
    # The scale and the zero point.
    encoding: tuple[float, int] | None = None
    values: Array | None = None

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def element_bytes(self) -> int:
        return np.dtype(self.dtype).itemsize

    @property
    def bytes(self) -> int:
        return self.count * self.element_bytes

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"


@dataclass(frozen=True)
class Origin:
    """An operator in the model's file: its number, and its kind as that format spells it."""

    index: int
    kind: str

    def __str__(self) -> str:
        return f"node {self.index} ({self.kind})"


@dataclass(frozen=True, eq=False)
class Node:
    """One call of an operator. `keys` and `constants` are those of a layer in a project file.

    `inputs` are in the order of the layer's C parameters. The layer may see a tensor in another
    shape than the tensor's own, with the same elements in the same order.
    """

    origin: Origin
    op: str
    inputs: tuple[Tensor, ...]
    output: Tensor
    keys: Mapping[str, Any] = field(default_factory=dict)
    constants: Mapping[str, Array] = field(default_factory=dict)

    @property
    def is_view(self) -> bool:
        return self.op == VIEW

    @property
    def start(self) -> int:
        """The element of its input at which a view starts."""
        return int(self.keys["start"])


@dataclass(frozen=True, eq=False)
class State:
    """What a streaming model keeps: one run's `after` is the next run's `before`."""

    before: Tensor
    after: Tensor
    initial: Array


@dataclass(frozen=True, eq=False)
class Graph:
    """The nodes are in the order in which they run."""

    inputs: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    outputs: tuple[Tensor, ...]
    states: tuple[State, ...] = ()
