"""What the reader of one kind of LiteRT operator is given, to make a graph's nodes from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from opgen.graph.graph import VIEW, Array, Node, Origin, Tensor
from opgen.models import tflite_node
from opgen.models.tensors import ModelTensor


@dataclass
class Operation(tflite_node.Node):
    """`sources` and `results` are its inputs and outputs in the graph, in the file's order.

    `inputs`, `output` and `outputs` are the same tensors with all that the file says of them.
    """

    sources: Sequence[Tensor]
    results: Sequence[Tensor]

    @cached_property
    def inputs(self) -> list[ModelTensor]:
        """An input that is worked out from constants has its values too."""
        stored = [self.model.tensor(t) if t else ModelTensor() for t in self._tables("Inputs")]
        return [
            replace(tensor, constant=lambda source=source: source.values)  # type: ignore[misc]
            for tensor, source in zip(stored, self.sources, strict=True)
        ]

    @cached_property
    def outputs(self) -> list[ModelTensor]:
        return [self.model.tensor(table) for table in self._tables("Outputs")]

    def call(
        self,
        op: str,
        inputs: Sequence[Tensor] | None = None,
        output: Tensor | None = None,
        constants: Mapping[str, Array] | None = None,
        **keys: Any,
    ) -> Node:
        """By default from its first input to its first output, in that input's type and shape."""
        inputs = self.sources[:1] if inputs is None else inputs
        keys = {"dtype": inputs[0].dtype, "shape": inputs[0].shape} | keys
        origin = Origin(self.number, self.kind)
        return Node(origin, op, (*inputs,), output or self.results[0], keys, constants or {})

    def view(self, source: Tensor, output: Tensor, start: int = 0) -> Node:
        """`output` is the elements of `source` from `start` on, where they lie."""
        return Node(Origin(self.number, self.kind), VIEW, (source,), output, {"start": start})


# Gives the nodes that write all the operation's results, in order. It may make up tensors to go
# between them. It raises an InputError whose text can follow "node 3 (ADD): ".
Reader = Callable[[Operation], Sequence[Node]]
