"""Which of a library's functions serve TFLite Micro's operators and CMSIS-NN's functions."""

import re
from dataclasses import dataclass
from functools import cached_property

from opgen.plan.function import Function
from opgen.plan.nodes import LayerNode, kernel_ops, layer_ops, possible_ops
from opgen.schema.layer import Layer
from opgen.schema.project import Project
from opgen.schema.runtimes import NODE_FACTS, NODE_OPS, NodeOp, Reading, Runtime
from opgen.schema.types import DType

_TAKES: dict[Runtime, str] = {
    "tflite_micro": "means, and channels_last 2-d pools and depthwise convolutions, in int8, "
    "int16 or float32",
    "cmsis_nn": "channels_last 2-d pools and depthwise convolutions, in int8 or int16",
}


@dataclass(frozen=True)
class Replacement:
    """One of CMSIS-NN's functions. With `keeps_stock`, some calls may go on to the original."""

    symbol: str
    op: NodeOp
    dtype: DType
    keeps_stock: bool

    @property
    def arguments(self) -> list[str]:
        """The names of its parameters."""
        return re.findall(r"(\w+)(?:,|$)", self.op.cmsis_nn.reading.parameters)


@dataclass(frozen=True, eq=False)
class Serving:
    project: Project
    functions: tuple[Function, ...]

    @cached_property
    def layers(self) -> list[tuple[Function, LayerNode]]:
        return [
            (f, LayerNode(op, f.layer)) for f in self.functions if f.layer for op in self._ops(f)
        ]

    @cached_property
    def kernels(self) -> list[tuple[Function, list[NodeOp]]]:
        return [(f, ops) for f in self.functions if not f.layer and (ops := self._ops(f))]

    @property
    def layer_dtypes(self) -> list[DType]:
        return list(dict.fromkeys(function.dtype for function, _ in self.layers))

    @property
    def has_fingerprints(self) -> bool:
        return any(node.op.constants for _, node in self.layers)

    @property
    def served_ops(self) -> list[NodeOp]:
        """The operators that some function may get a node of."""
        return [op for op in NODE_OPS if any(op in self._ops(f) for f in self.functions)]

    @property
    def float_ops(self) -> list[NodeOp]:
        """Those whose NaNs and infinities TFLite Micro's own function must work out again."""
        ops = [op for f in self.functions if f.dtype.is_float for op in self._ops(f)]
        return [op for op in NODE_OPS if op in ops and op.tflite_micro.float_reference]

    def keeps_stock(self, reading: Reading) -> bool:
        """Whether some nodes may go on to the stock kernel."""
        return not self.project.strict or bool(reading.only_if)

    @property
    def requantizes(self) -> bool:
        return any(function.operator.requantizes for function, _ in self._expected)

    @property
    def ops(self) -> list[NodeOp]:
        """The operators to add to a resolver. Each links a stock kernel, so none is a guess."""
        return [op for op in NODE_OPS if any(op is wanted for _, wanted in self._expected)]

    @cached_property
    def replacements(self) -> list[Replacement]:
        found = {
            symbol: Replacement(symbol, op, f.dtype, self.keeps_stock(op.cmsis_nn.reading))
            for f, op in self._expected
            if self.project.cmsis_nn and (symbol := op.cmsis_nn.functions.get(f.dtype.name))
        }
        return [found[symbol] for symbol in sorted(found)]

    @property
    def link_options(self) -> list[str]:
        """For the linker. Each --undefined takes an object from its archive, in any order."""
        if not self.replacements:
            return []
        prefix = self.project.prefix
        options = [f"--undefined={prefix}_served_calls", f"--wrap={prefix}_needs_its_link_options"]
        for each in self.replacements:
            options += [f"--wrap={each.symbol}", *[f"--undefined={each.symbol}"] * each.keeps_stock]
        return options + [f"--undefined={NODE_FACTS.probed_function}"] * self.requantizes

    @property
    def idle_runtimes(self) -> list[Runtime]:
        return [
            runtime
            for runtime in self.project.runtimes
            if not any(reaches(runtime, op, function.dtype) for function, op in self._expected)
        ]

    def check(self) -> None:
        """Refuses a project whose runtime would gain nothing."""
        project = self.project
        for layer in project.layers:
            if layer.node_op and not layer_ops(layer):
                raise project.error(layer.line, _wrong_node_op(layer))
        for runtime in self.idle_runtimes:
            functions = "layer" if project.strict else "layer or kernel"
            cause = f"{runtime} can call no {functions} here: it takes {_TAKES[runtime]}"
            raise project.error(project.key_line(runtime), cause)

    @property
    def _expected(self) -> list[tuple[Function, NodeOp]]:
        return [
            *((function, node.op) for function, node in self.layers),
            *((function, ops[0]) for function, ops in self.kernels),
        ]

    def _ops(self, function: Function) -> list[NodeOp]:
        if function.layer:
            ops = layer_ops(function.layer)
        else:
            ops = [] if self.project.strict else kernel_ops(function.variant)
        runtimes = self.project.runtimes
        return [op for op in ops if any(reaches(each, op, function.dtype) for each in runtimes)]


def reaches(runtime: Runtime, op: NodeOp, dtype: DType) -> bool:
    """Whether such nodes come to opgen by that route."""
    return runtime == "tflite_micro" or dtype.name in op.cmsis_nn.functions


def _wrong_node_op(layer: Layer) -> str:
    names = " or ".join(op.name for op in possible_ops(layer)) or "no node of TFLite Micro"
    return f"layer {layer.name!r} has the node_op {layer.node_op}, but it computes {names}"
