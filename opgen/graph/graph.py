"""Nodes, and the tensors between them. Each tensor is written once, by one node."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The `op` of a node whose output is a stretch of its input. It has no code.
VIEW = "view"
# The `op` of a node that copies its input whole.
COPY = "copy"
# The `op` of a node whose inputs were written side by side, and are its output. It has no code.
JOIN = "join"


@dataclass(frozen=True, eq=False)
class Tensor:
    """Row-major in `shape`. A constant has `values`, and a quantized one its `encoding`."""

    dtype: str
    shape: tuple[int, ...]
    # The scale and the zero point.
    encoding: tuple[float, int] | None = None
    values: Array | None = None
    # The model's own number for each axis of `shape`, if it numbers them otherwise.
    dim_order: tuple[int, ...] = ()

    @property
    def axes(self) -> list[int]:
        """The axis of `shape` for each of the model's own."""
        return [*map((self.dim_order or range(len(self.shape))).index, range(len(self.shape)))]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape that the model gives it."""
        return (*(self.shape[axis] for axis in self.axes),)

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
    """An operator in the model's file: its number, and its kind as that format spells it.

    A node that opgen adds has no number.
    """

    index: int | None
    kind: str

    def __str__(self) -> str:
        return self.kind if self.index is None else f"node {self.index} ({self.kind})"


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
    # Its layer's `maxima`.
    maxima: tuple[int, ...] = ()
    # The sum of its layer's result and its last input, which its output then overwrites.
    residual: "Residual | None" = None

    @cached_property
    def fingerprint(self) -> str:
        """Nodes with the same one compute the very same, and share their code and constants."""
        constants = sorted(self.constants.items())
        digests = [(k, a.shape, hashlib.sha256(a.tobytes()).digest()) for k, a in constants]
        added = self.residual and (self.residual.node.fingerprint, self.residual.position)
        return repr((self.op, sorted(self.keys.items()), digests, self.maxima, added))

    @property
    def is_view(self) -> bool:
        return self.op == VIEW

    @property
    def is_layer(self) -> bool:
        return self.op not in (VIEW, COPY, JOIN)

    @property
    def has_code(self) -> bool:
        return self.op not in (VIEW, JOIN)

    @property
    def in_place(self) -> bool:
        """Whether it writes its output over its first input."""
        return bool(self.keys.get("in_place"))

    @property
    def overwritten(self) -> Tensor | None:
        """The input in whose place its output lies."""
        return self.inputs[-1] if self.residual else self.inputs[0] if self.in_place else None

    @property
    def operands(self) -> tuple[Tensor, ...]:
        """The inputs that its layer has parameters for."""
        return self.inputs[:-1] if self.residual else self.inputs

    @property
    def start(self) -> int:
        """The element of its input at which a view starts."""
        return int(self.keys["start"])


class Residual(NamedTuple):
    """A node of two inputs, of which a layer's result is the one at `position`."""

    node: Node
    position: int


@dataclass(frozen=True, eq=False)
class State:
    """What a streaming model keeps: one run's `after` is the next run's `before`."""

    before: Tensor
    after: Tensor
    initial: Array


@dataclass(frozen=True)
class Change:
    """What the pass called `name` did to a node, for `opgen explain`."""

    name: str
    origin: Origin
    text: str


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A tensor's channels `ours` are the channels `theirs` of `whole`, a tensor of the file."""

    whole: Tensor
    ours: Array
    theirs: Array


@dataclass(frozen=True, eq=False)
class Graph:
    """The nodes are in the order in which they run.

    A pass keeps a tensor only if it keeps its values, since `opgen test` holds it to the file's.
    """

    inputs: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    outputs: tuple[Tensor, ...]
    states: tuple[State, ...] = ()
    changes: tuple[Change, ...] = ()
    excerpts: Mapping[Tensor, Excerpt] = field(default_factory=dict)

    def changed(self, nodes: Iterable[Node], changes: Iterable[Change]) -> "Graph":
        return replace(self, nodes=(*nodes,), changes=(*self.changes, *changes))

    @property
    def given(self) -> tuple[Tensor, ...]:
        """What a run starts with: the inputs, and the states."""
        return (*self.inputs, *(state.before for state in self.states))

    @property
    def results(self) -> tuple[Tensor, ...]:
        """What a run leaves: the outputs, and the next run's states."""
        return (*self.outputs, *(state.after for state in self.states))

    @cached_property
    def writers(self) -> dict[Tensor, Node]:
        return {node.output: node for node in self.nodes}

    @cached_property
    def uses(self) -> Counter[Tensor]:
        """How often each tensor is read: by nodes, by the caller, and by the next run."""
        read = (tensor for node in self.nodes for tensor in node.inputs)
        return Counter((*read, *self.results))

    @cached_property
    def _viewed(self) -> dict[Tensor, Tensor]:
        viewed: dict[Tensor, Tensor] = {}
        for node in self.nodes:
            if node.is_view:
                viewed[node.output] = viewed.get(node.inputs[0], node.inputs[0])
        return viewed

    def base(self, tensor: Tensor) -> Tensor:
        """The tensor that it is a view of, or else itself."""
        return self._viewed.get(tensor, tensor)

    @cached_property
    def last_reads(self) -> dict[Tensor, int]:
        """The position of the last node that reads each base. The caller comes after them all."""
        reads = {self.base(t): at for at, node in enumerate(self.nodes) for t in node.inputs}
        return reads | {self.base(tensor): len(self.nodes) for tensor in self.results}

    @property
    def keeps_ends_apart(self) -> bool:
        """Whether no output may lie over an input. With several inputs, some may be fed back."""
        return len(self.inputs) > 1
