"""Checks and joins the nodes that a format's reader finds, and folds those of constants."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from opgen.base.errors import ArgumentError, FileError, InputError
from opgen.graph import passes
from opgen.graph.graph import Array, Graph, Node, Origin, State, Tensor
from opgen.graph.operators import Price
from opgen.graph.pipeline import prepared
from opgen.oracle.models import node_output
from opgen.plan.function import plan_function
from opgen.plan.model import ModelPlan
from opgen.quantization.rounding import Rounding
from opgen.schema.layer import Layer, resolve_layer
from opgen.schema.limits import MOST_CONSTANT_BYTES, MOST_ELEMENTS, MOST_READS
from opgen.schema.model_file import ModelFile
from opgen.schema.project import Model, Project
from opgen.schema.project_file import LayerEntry

_END_TYPES = ("int8", "uint8", "int16", "int32", "float32")
_WITH_A_RUNTIME = (
    "A runtime can run this model, and opgen can still speed up its other nodes there: add "
    "`--runtime`."
)


@dataclass
class Builder:
    project: Project
    file: ModelFile
    _nodes: list[Node] = field(default_factory=list)
    _layers: dict[Node, Layer] = field(default_factory=dict)
    _folded: dict[Tensor, Tensor] = field(default_factory=dict)
    _refusals: dict[Origin, str] = field(default_factory=dict)
    # Results of constants that opgen cannot work out. That matters only if something reads them.
    _unknown: dict[Tensor, tuple[Origin, str]] = field(default_factory=dict)
    _constant_bytes: int = 0

    def known(self, tensor: Tensor) -> Tensor:
        """With its values, if they follow from constants."""
        return self._folded.get(tensor, tensor)

    def fold(self, tensor: Tensor, constant: Tensor) -> None:
        self._folded[tensor] = constant
        self._count_constants(constant.bytes)

    def add(
        self,
        origin: Origin,
        sources: Sequence[Tensor],
        results: Sequence[Tensor],
        read: Callable[[], Iterable[Node]],
    ) -> None:
        """One operator of the file. A refusal is kept for `finish`, which names them all."""
        try:
            for node in read():
                self._add(replace(node, inputs=(*map(self.known, node.inputs),)))
        except FileError:
            raise
        except InputError as error:
            is_fixed = all(t.values is not None or t in self._unknown for t in sources)
            if is_fixed and sources and results:
                cause = next((self._unknown[t] for t in sources if t in self._unknown), None)
                self._unknown |= dict.fromkeys(results, cause or (origin, str(error)))
            else:
                self._need(sources)
                self.refuse(origin, str(error))

    def refuse(self, origin: Origin, cause: str) -> None:
        self._refusals[origin] = cause

    def finish(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], states: Sequence[State]
    ) -> Graph:
        states = [replace(state, after=self.known(state.after)) for state in states]
        whole = Graph((*inputs,), (*self._nodes,), (*map(self.known, outputs),), (*states,))
        graph = passes.without_unread(whole)
        self._need(graph.last_reads)
        self._check(graph)
        return graph

    def model(self, graph: Graph) -> Model:
        """The finished graph, after its passes."""
        stored = Model(self.file, graph, {n: self.layer(n) for n in graph.nodes if n.is_layer})
        graph = prepared(graph, self, self.file.passes)
        return Model(self.file, graph, self._named_layers(graph), stored)

    @property
    def rounding(self) -> Rounding:
        return self.project.rounding

    @property
    def flash_budget(self) -> int | None:
        return self.file.flash_budget

    def layer(self, node: Node) -> Layer:
        if node not in self._layers:
            self._layers[node] = self._layer(node)
        return self._layers[node]

    def allows(self, node: Node) -> bool:
        try:
            self.layer(node)
        except ArgumentError:
            return False
        return True

    def rows_together(self, node: Node) -> int:
        layer = self.layer(node)
        return plan_function(self.project, layer.variant, layer).rows_together

    def price(self, node: Node) -> Price:
        if self.project.optimize == "size":
            return Price(math.inf, math.inf)
        layer = replace(self.layer(node), is_step=True)
        function = plan_function(self.project, layer.variant, layer)
        estimate = function.estimate() if function.schedules else None
        return (
            Price(estimate.instructions, estimate.flash) if estimate else Price(math.inf, math.inf)
        )

    def total(self, graph: Graph) -> Price:
        model = Model(self.file, graph, self._named_layers(graph))
        return Price(**ModelPlan(self.project, model).totals)

    def output(self, node: Node, inputs: Sequence[Array]) -> Array:
        return node_output(node, self.layer(node) if node.is_layer else None, inputs, self.rounding)

    def _add(self, node: Node) -> None:
        for tensor in (*node.inputs, node.output):
            check_tensor(tensor)
        self._count_constants(sum(array.nbytes for array in node.constants.values()))
        if node.is_layer:
            self.layer(node)
        elif not 0 <= node.start <= node.inputs[0].count - node.output.count:
            raise InputError(f"its output, {node.output}, is no part of its input")
        elif node.inputs[0].dtype != node.output.dtype:
            raise InputError(f"its input is {node.inputs[0]}, and its output {node.output}")
        constants = [tensor.values for tensor in node.inputs if tensor.values is not None]
        if len(constants) == len(node.inputs):
            self.fold(node.output, replace(node.output, values=self.output(node, constants)))
        else:
            self._nodes.append(node)

    def _layer(self, node: Node) -> Layer:
        """By the rules of a project file, and held to the model's own tensors."""
        try:
            entry = LayerEntry.model_validate({"name": "node", "op": node.op, **node.keys})
        except ValidationError as error:
            raise InputError(f"its {error.errors()[0]['loc'][0]} is not valid") from None
        catalog, target = self.project.catalog, self.project.target
        layer = resolve_layer(catalog, target, entry, self.file.line, constants=node.constants)
        operator = layer.variant.operator
        if not operator.is_built_in:
            raise InputError(f"a pack has its own {node.op}, which may compute something else")
        if layer.extents.reads > MOST_READS:
            raise InputError(f"it reads more than the limit of {MOST_READS:,} elements")
        tensors = (*operator.data_inputs, *operator.outputs)
        for ours, theirs in zip(tensors, (*node.operands, node.output), strict=True):
            dtype, count = layer.variant.dtype_of(ours).name, layer.extents.count(ours.plane)
            if (dtype, count) != (theirs.dtype, theirs.count) and not node.maxima:
                cause = f"its {ours.c_name} is {theirs}, where {count} of {dtype} would fit"
                raise InputError(cause)
        residual = node.residual and (self.layer(node.residual.node), node.residual.position)
        return replace(layer, maxima=node.maxima, residual=residual)

    def _named_layers(self, graph: Graph) -> dict[Node, Layer]:
        """Nodes that compute the very same have one layer."""
        alike: dict[object, Layer] = {}
        layers, names = {}, set[str]()
        for node in (node for node in graph.nodes if node.is_layer):
            if (key := node.fingerprint) not in alike:
                name = f"{self.file.name}_node{node.origin.index}"
                names.add(name := f"{name}_{len(names)}" if name in names else name)
                alike[key] = replace(self.layer(node), name=name)
            layers[node] = alike[key]
        return layers

    def _need(self, tensors: Iterable[Tensor]) -> None:
        self._refusals.update(self._unknown[t] for t in tensors if t in self._unknown)

    def _count_constants(self, size: int) -> None:
        """Many nodes may name one array of the file, or make a large one from a small one."""
        self._constant_bytes += size
        if self._constant_bytes > MOST_CONSTANT_BYTES:
            cause = f"its nodes' constants pass the limit of {MOST_CONSTANT_BYTES:,} bytes"
            raise FileError(self.file.path, None, cause)

    def _check(self, graph: Graph) -> None:
        refusals = sorted(self._refusals.items(), key=lambda item: item[0].index or 0)
        lines = [f"{origin}: {cause}" for origin, cause in refusals]
        for side, tensors in (("input", graph.inputs), ("output", graph.outputs)):
            for number, tensor in enumerate(tensors):
                try:
                    if tensor.dtype not in _END_TYPES:
                        raise InputError(f"it is {tensor.dtype}, not {' or '.join(_END_TYPES)}")
                    check_tensor(tensor)
                except InputError as error:
                    lines.append(f"{side} {number}: {error}")
        if not (lines or (graph.inputs and graph.outputs)):
            lines.append("it needs an input and an output")
        given = {*graph.writers, *graph.given}
        if not lines:
            unwritten = (t for t in graph.uses if t not in given and t.values is None)
            lines = [f"no node gives a tensor of {tensor} that is read" for tensor in unwritten]
        if lines:
            listed = "".join(f"  {line}\n" for line in lines)
            raise FileError(self.file.path, None, f"cannot be compiled:\n{listed}{_WITH_A_RUNTIME}")


def check_tensor(tensor: Tensor) -> None:
    if min(tensor.shape, default=1) < 1 or tensor.count > MOST_ELEMENTS:
        raise InputError(f"a tensor is {tensor}, and may have 1 to {MOST_ELEMENTS:,} elements")
    if tensor.dtype not in (*_END_TYPES, "int64"):
        raise InputError(f"a tensor is {tensor.dtype}, which opgen does not compute with")
