"""What the reader of one kind of LiteRT operator is given, to make a graph's nodes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.graph.graph import Node, Origin, Tensor
from opgen.models import tflite_node
from opgen.models.operation import NodeMaker
from opgen.models.tensors import ModelTensor


@dataclass
class Operation(tflite_node.Node, NodeMaker):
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

    @property
    def origin(self) -> Origin:
        return Origin(self.number, self.kind)


# Gives the nodes that write all the operation's results, in order. It may make up tensors to go
# between them. It raises an InputError whose text can follow "node 3 (ADD): ".
Reader = Callable[[Operation], Sequence[Node]]
