"""Reads a whole LiteRT model as a graph, with its variables as states."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import tflite

from opgen.base.errors import FileError, InputError
from opgen.graph.graph import Graph, Node, Origin, State, Tensor
from opgen.models import tflite_node
from opgen.models.builder import Builder, check_tensor
from opgen.models.flatbuffer import DAMAGE, StrictBytes, visit_all
from opgen.models.survey import quote
from opgen.models.tflite_node import items
from opgen.models.tflite_operation import Operation
from opgen.models.tflite_operators import READERS
from opgen.schema.limits import MOST_NODES

ERRORS = DAMAGE

# Stands for an optional input that is left out.
_ABSENT = Tensor("absent", (), values=np.zeros(()))


def read(content: bytes, builder: Builder) -> Graph:
    root = tflite.Model.GetRootAs(StrictBytes(content))
    if (count := sum(graph.OperatorsLength() for graph in items(root, "Subgraphs"))) > MOST_NODES:
        cause = f"has {count:,} nodes, and the limit is {MOST_NODES:,}"
        raise FileError(builder.file.path, None, cause)
    visit_all(root)
    walk = _Walk(tflite_node.Model(root, content, None, as_stored=True), builder)
    inputs, outputs = walk.subgraph(0)
    return builder.finish(inputs, outputs, walk.states())


class _Walk:
    """Follows what each variable holds, so that reading and assigning one become no nodes."""

    def __init__(self, model: tflite_node.Model, builder: Builder) -> None:
        self._model, self._builder = model, builder
        self._variables: dict[Tensor, object] = {}
        # By variable: what it holds now, after a reset, and when a run starts.
        self._held: dict[object, Tensor] = {}
        self._initial: dict[object, Tensor] = {}
        self._befores: dict[object, Tensor] = {}

    def subgraph(self, number: int) -> tuple[list[Tensor], list[Tensor]]:
        """Returns its inputs and outputs."""
        graph = self._model.graphs[number]
        tensors = {n: self._tensor(graph, n) for n in items(graph, "Inputs")}
        inputs = [tensors[n] for n in items(graph, "Inputs")]
        unwritten: dict[Tensor, str] = {}

        def source(n: int) -> Tensor:
            if n not in tensors:
                tensors[n] = tensor = self._tensor(graph, n)
                try:
                    values = self._model.tensor(graph.Tensors(n)).constant()
                    if values is None:
                        raise InputError(f"nothing writes tensor {n} before it is read")
                except InputError as error:
                    unwritten[tensor] = str(error)
                else:
                    self._builder.fold(tensor, replace(tensor, values=values))
            return self._builder.known(tensors[n])

        for index, operator in enumerate(items(graph, "Operators")):
            sources = [_ABSENT if n == -1 else source(n) for n in items(operator, "Inputs")]
            results = [self._tensor(graph, n) for n in items(operator, "Outputs")]
            tensors.update(zip(items(operator, "Outputs"), results, strict=True))
            operation = Operation(self._model, number, index, operator, sources, results)
            name = operation.custom_name
            origin = Origin(index, f"CUSTOM {quote(name)}" if name else operation.kind)
            if number:
                origin = Origin(None, f"{origin} of subgraph {number}")
            faults = [unwritten[tensor] for tensor in sources if tensor in unwritten]
            self._builder.add(origin, sources, results, partial(self._nodes, operation, faults))
        outputs = [source(n) for n in items(graph, "Outputs")]
        for fault in (unwritten[tensor] for tensor in outputs if tensor in unwritten):
            self._builder.refuse(Origin(None, "an output"), fault)
        return inputs, outputs

    def states(self) -> list[State]:
        """TFLite Micro starts a variable that nothing has assigned at its zero point."""
        states = []
        for variable, before in self._befores.items():
            zero_point = before.encoding[1] if before.encoding else 0
            initial = np.full(before.shape, zero_point).astype(before.dtype)
            if (given := self._initial.get(variable)) and given.values is not None:
                initial = given.values.reshape(before.shape)
            states.append(State(before, self._held[variable], initial))
        return states

    def _tensor(self, graph: Any, number: int) -> Tensor:
        if number not in range(graph.TensorsLength()):
            raise IndexError(f"it has no tensor {number}")
        found = self._model.tensor(graph.Tensors(number))
        encoding = found.encoding("tensor") if found.quantization.is_per_tensor else None
        return Tensor(str(found.dtype), (*items(graph.Tensors(number), "Shape"),), encoding)

    def _nodes(self, operation: Operation, faults: list[str]) -> Iterable[Node]:
        own: dict[str, Callable[[Operation], Iterable[Node] | None]] = {
            "SHAPE": self._shape,
            "CALL_ONCE": self._call_once,
            "VAR_HANDLE": self._handle,
            "READ_VARIABLE": self._read_variable,
            "ASSIGN_VARIABLE": self._assign_variable,
        }
        if (reader := own.get(operation.kind) or READERS.get(operation.kind)) is None:
            raise InputError("opgen has no such operator")
        if faults:
            raise InputError(faults[0])
        return reader(operation) or ()

    def _shape(self, operation: Operation) -> None:
        result = operation.results[0]
        values = np.array(operation.sources[0].shape, result.dtype).reshape(result.shape)
        self._builder.fold(result, replace(result, values=values))

    def _call_once(self, operation: Operation) -> None:
        number = operation.options("CallOnceOptions").InitSubgraphIndex()
        if operation.graph_number or number < 1 or self._held or self._initial:
            raise InputError("it must come once, before any variable is used")
        self.subgraph(number)
        if self._befores or any(value.values is None for value in self._held.values()):
            raise InputError("it must only assign constants to variables")
        self._initial, self._held = self._held, {}

    def _handle(self, operation: Operation) -> None:
        options = operation.options("VarHandleOptions")
        self._variables[operation.results[0]] = options.Container() or b"", options.SharedName()

    def _read_variable(self, operation: Operation) -> list[Node]:
        variable, result = self._variable(operation), operation.results[0]
        _require_alike(self._held.get(variable) or self._initial.get(variable), result)
        if variable not in self._held:
            self._held[variable] = self._befores[variable] = result
            return []
        return [operation.view(self._held[variable], result)]

    def _assign_variable(self, operation: Operation) -> None:
        variable, value = self._variable(operation), operation.sources[1]
        _require_alike(self._held.get(variable), value)
        self._held[variable] = value

    def _variable(self, operation: Operation) -> object:
        if operation.sources[0] not in self._variables:
            raise InputError("its variable does not come from a VAR_HANDLE")
        return self._variables[operation.sources[0]]


def _require_alike(held: Tensor | None, tensor: Tensor) -> None:
    check_tensor(tensor)
    if held and (held.dtype, held.count) != (tensor.dtype, tensor.count):
        raise InputError(f"its variable is {held} elsewhere, and {tensor} here")
