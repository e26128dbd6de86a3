"""Which of a library's functions serve a runtime's nodes, and CMSIS-NN's functions."""

import itertools
import re
from dataclasses import dataclass
from functools import cached_property

from opgen.plan.c_types import element_type
from opgen.plan.function import Function
from opgen.plan.nodes import LayerNode, kernel_ops, layer_ops, possible_ops
from opgen.schema.layer import Layer
from opgen.schema.project import Project
from opgen.schema.runtimes import NODE_FACTS, NODE_OPS, CmsisOp, NodeOp, Reading, Route, Runtime
from opgen.schema.types import DType

_WINDOWS = "channels_last 2-d pools and depthwise layers, and products without constants"
_TAKES: dict[Runtime, str] = {
    "tflite_micro": f"means, int8 sums, quantizing, {_WINDOWS}",
    "cmsis_nn": f"in int8 or int16, sums, {_WINDOWS}",
}


@dataclass(frozen=True)
class Replacement:
    """One of CMSIS-NN's functions. With `keeps_stock`, some calls may go on to the original."""

    symbol: str
    op: NodeOp
    facts: CmsisOp
    dtype: DType
    keeps_stock: bool

    @property
    def parameters(self) -> str:
        return self.facts.reading.parameters.replace(" T ", f" {element_type(self.dtype)} ")

    @property
    def arrays(self) -> dict[str, str]:
        return {"input": "input", "output": "output", **self.facts.reading.arrays}

    @property
    def fields(self) -> dict[str, str]:
        """The C for each field of its node's description."""
        usual, fields = NODE_FACTS.cmsis_nn_fields, dict[str, str]()
        given = usual["all"] | usual.get(self.op.form, {}) | self.facts.reading.fields
        for name, value in given.items():
            pair = not isinstance(value, str)
            fields |= (
                {f"{name}[{n}]": v for n, v in enumerate(value)} if pair else {name: str(value)}
            )
        return fields

    @property
    def arguments(self) -> list[str]:
        """The names of its parameters."""
        return re.findall(r"(\w+)(?:,|$)", self.parameters)


@dataclass(frozen=True, eq=False)
class Serving:
    project: Project
    functions: tuple[Function, ...]

    @cached_property
    def layers(self) -> list[tuple[Function, LayerNode]]:
        """By operator. Small layers come first, as the search is a greater share of their time."""
        rows = (
            (f, LayerNode(op, f.layer)) for f in self.functions if f.layer for op in self.ops_of(f)
        )
        return sorted(rows, key=lambda r: (NODE_OPS.index(r[1].op), r[1].layer.extents.reads))

    @property
    def first_layers(self) -> list[int]:
        """Where each operator's `layers` start, and where the last one's end."""
        counts = (sum(node.op is op for _, node in self.layers) for op in NODE_OPS)
        return [0, *itertools.accumulate(counts)]

    @cached_property
    def signatures(self) -> dict[str, Function]:
        """A layer for each list of parameters, by `signature`."""
        return {self.signature(function): function for function, _ in self.layers}

    @staticmethod
    def signature(function: Function) -> str:
        if function.takes_scalars:
            return "open"
        return "_".join(function.variant.dtype_of(tensor).suffix for tensor in function.tensors)

    @cached_property
    def kernels(self) -> list[tuple[Function, list[NodeOp]]]:
        return [(f, ops) for f in self.functions if not f.layer and (ops := self.ops_of(f))]

    @property
    def has_sum_kernel(self) -> bool:
        """templates/runtimes/sum.j2 needs a layer's primitives, and loses to Helium's stock one."""
        core = self.project.target.products
        sums = (function for function, node in self.layers if node.op.scaling == "sum")
        is_wanted = core and core.instructions != "helium" and not self.project.strict
        return bool(is_wanted) and any("products" in function.includes for function in sums)

    @property
    def keeps_sums(self) -> bool:
        """Whether a linear node may keep what its input's zero point adds to each channel."""
        core = self.project.target.products
        return self.has("linear") and core is not None and core.instructions == "helium"

    @property
    def has_kernels(self) -> bool:
        return bool(self.kernels) or self.has_sum_kernel

    def has_kernel_for(self, op: NodeOp) -> bool:
        is_sum = op.scaling == "sum" and self.has_sum_kernel
        return is_sum or any(op in ops for _, ops in self.kernels)

    def channel_keys(self, op: NodeOp) -> list[int]:
        """The input and output channels of each of its layers, in one word."""
        sizes = (node.geometry for _, node in self.layers if node.op is op)
        return sorted(
            {(each["channels"] << 16 ^ each["output_channels"]) % 2**32 for each in sizes}
        )

    @property
    def has_fingerprints(self) -> bool:
        return any(node.layer.constants for _, node in self.layers)

    @property
    def has_open_layers(self) -> bool:
        return "open" in self.signatures

    def has(self, kind: str) -> bool:
        """Whether it serves an operator with that `form` or `scaling`."""
        return any(kind in (op.form, op.scaling) for op in self.served_ops)

    @cached_property
    def served_ops(self) -> list[NodeOp]:
        """The operators that some function may get a node of."""
        return [op for op in NODE_OPS if any(op in self.ops_of(f) for f in self.functions)]

    @property
    def float_ops(self) -> list[NodeOp]:
        """Those whose NaNs and infinities TFLite Micro's own function must work out again."""
        ops = [op for f in self.functions if f.dtype.is_float for op in self.ops_of(f)]
        micro = (op for op in NODE_OPS if op in ops)
        return [op for op in micro if op.tflite_micro and op.tflite_micro.float_reference]

    def only_if(self, op: NodeOp, reading: Reading) -> str | None:
        """Which of the operator's nodes count, unless all do."""
        has_open = any(node.op is op and node.layer.is_open for _, node in self.layers)
        return reading.only_if or (None if has_open else reading.only_if_depthwise)

    def keeps_stock(self, op: NodeOp, reading: Reading) -> bool:
        """Whether some nodes may go on to the stock kernel."""
        return not self.project.strict or bool(self.only_if(op, reading))

    @property
    def requantizes(self) -> bool:
        return any(function.operator.requantizes for function, _ in self._expected)

    @property
    def ops(self) -> list[NodeOp]:
        """The operators to add to a resolver. Each links a stock kernel, so none is a guess."""
        wanted = [op for _, op in self._expected if op.tflite_micro]
        return [op for op in NODE_OPS if op in wanted]

    @property
    def registered_ops(self) -> list[NodeOp]:
        """Those whose registration counts nodes. One of windows does even if none is served."""
        ops = self.ops
        return [op for op in NODE_OPS if op in ops or op.form in ("window", "reduction")]

    @cached_property
    def replacements(self) -> list[Replacement]:
        by_channel = any(n.op.form == "linear" and not n.per_tensor for _, n in self.layers)
        found = {
            symbol: Replacement(symbol, op, each, f.dtype, self.keeps_stock(op, each.reading))
            for f, op in self._expected * self.project.cmsis_nn
            for each in op.cmsis_nn
            if (symbol := each.functions.get(f.dtype.name))
            if by_channel or not each.needs_scales_by_channel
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

    def ops_of(self, function: Function) -> list[NodeOp]:
        if function.layer:
            ops = layer_ops(function.layer)
        else:
            ops = [] if self.project.strict else kernel_ops(function.variant)
        routes, core = self.project.routes, self.project.target.products
        if function.layer and ops and ops[0].form == "elementwise":
            # CMSIS-NN has no broadcast, so a runtime calls it for each row or not at all.
            stretches = len({*map(function.count, function.tensors)}) > 1
            routes = [route for route in routes if not (stretches and route == "cmsis_nn")]
        ops = [op for op in ops if not (core and op.unlike_with == core.instructions)]
        return [op for op in ops if any(reaches(each, op, function.dtype) for each in routes)]


def reaches(route: Route, op: NodeOp, dtype: DType) -> bool:
    """Whether such nodes come to opgen by that route."""
    if route == "cmsis_nn":
        return any(dtype.name in each.functions for each in op.cmsis_nn)
    return dtype.name in op.executorch if route == "executorch" else op.tflite_micro is not None


def _wrong_node_op(layer: Layer) -> str:
    names = " or ".join(op.name for op in possible_ops(layer)) or "no node of TFLite Micro"
    return f"layer {layer.name!r} has the node_op {layer.node_op}, but it computes {names}"
