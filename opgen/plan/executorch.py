"""Which of a library's functions serve which of ExecuTorch's operators."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.plan.fingerprint import fingerprint
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.plan.params import Params
from opgen.plan.runtimes import Serving
from opgen.schema.arguments import absent_scalar
from opgen.schema.executorch import BackendFacts, Overload, executorch_facts, mean_of, overloads_of
from opgen.schema.layer import Layer
from opgen.schema.operators import Operator
from opgen.schema.runtimes import NodeOp


@dataclass(frozen=True, eq=False)
class Service:
    """An operator's functions, layers first, and the overloads that lead to them."""

    operator: Operator
    functions: tuple[Function, ...]
    overloads: tuple[Overload, ...]  # First the one that a registry must have.

    @property
    def template(self) -> str:
        return f"executorch/families/{self.operator.family}.j2"

    @property
    def params(self) -> Params | None:
        return self.functions[0].params

    def absent_scalars(self, function: Function) -> dict[str, int | float]:
        """The value that each scalar has when a call gives None."""
        return {s.name: absent_scalar(function.variant, s.name) for s in self.operator.c_scalars}

    def fingerprint(self, function: Function) -> int:
        assert function.layer
        return fingerprint(function.layer.constants[t.name] for t in self.operator.constants)


@dataclass(frozen=True)
class BackendCall:
    """An operator of the Cortex-M backend, whose calls the glue describes as nodes."""

    facts: BackendFacts
    op: NodeOp
    is_twin: bool

    @property
    def local_name(self) -> str:
        return self.facts.name + "_nhwc" * self.is_twin

    @property
    def name(self) -> str:
        return f"cortex_m::{self.local_name}.out"


@dataclass(frozen=True, eq=False)
class Glue:
    """`backend_calls` are small and quick. `services` take any operator, layout and shape.

    With `on_demand` it is a plug-in, which has only those.
    """

    library: Library
    on_demand: bool

    @cached_property
    def backend_calls(self) -> list[BackendCall]:
        ops = {} if self.on_demand else {op.name: op for op in self._serving.served_ops}
        calls = [
            BackendCall(facts, op, is_twin)
            for facts in executorch_facts().cortex_m
            if (op := ops.get(facts.node))
            for is_twin in ((False, True) if op.form == "window" else (False,))
        ]
        return [call for call in calls if self._is_wanted(call.name)]

    @property
    def has_convolutions(self) -> bool:
        """Without, only a convolution whose filters each read one channel is counted."""
        return any(n.op.name == "CONV_2D" and n.layer.is_open for _, n in self._serving.layers)

    def layer_sizes(self, call: BackendCall) -> list[tuple[int, int]]:
        """The elements of each layer's input and output, if a model leaves some such calls.

        They tell most of those calls long before a whole description would.
        """
        nodes = (node for model in self.library.project.served for node in model.nodes)
        left = {f"{node.origin.kind}.out" for node in nodes if not node.layer}
        has_kernel = call.op.form == "elementwise" or self._serving.has_kernel_for(call.op)
        if call.name not in left or has_kernel or self.library.project.strict:
            return []
        layers = (node.layer for _, node in self._serving.layers if node.op is call.op)
        return sorted({(_count(layer, "self"), _count(layer, "output")) for layer in layers})

    @cached_property
    def services(self) -> list[Service]:
        grouped: dict[Operator, list[Function]] = {}
        for function in sorted(self.library.functions, key=lambda f: f.layer is None):
            if _has_service(function):
                grouped.setdefault(function.operator, []).append(function)
        services = (Service(op, (*fs,), self._overloads(op, fs)) for op, fs in grouped.items())
        return [service for service in services if service.overloads]

    @property
    def overloads(self) -> list[Overload]:
        """Several services may share the mean."""
        return [*{o.name: o for service in self.services for o in service.overloads}.values()]

    def check(self) -> None:
        """Names the functions that ExecuTorch will never call. If that is all, it raises."""
        functions, project = self.library.functions, self.library.project
        left_out = [f for f in functions if not (_has_service(f) or self._serving.ops_of(f))]
        names = ", ".join(f.layer.name if f.layer else f.symbol for f in left_out)
        operators = ", ".join(dict.fromkeys(f.operator.name for f in left_out))
        cause = f"executorch: there is no glue for {operators}, so ExecuTorch will not call {names}"
        if any(f.layer and f.layer.constants for f in left_out):
            cause += ". A convolution or linear layer needs to be one without constants"
        error = project.error(project.key_line("executorch"), cause)
        if len(left_out) == len(functions):
            raise error
        if left_out:
            logging.getLogger("opgen").warning("%s", error)

    @cached_property
    def _serving(self) -> Serving:
        project = replace(self.library.project, tflite_micro=False, cmsis_nn=False)
        return Serving(project, self.library.functions)

    @cached_property
    def _called(self) -> set[str] | None:
        """What the project's models call, unless it also lists functions of its own."""
        project = self.library.project
        listed = project.document.data if project.document else {}
        if self.on_demand or not project.served or listed.get("layers") or listed.get("kernels"):
            return None
        kinds = (node.origin.kind for model in project.served for node in model.nodes)
        return {kind.partition(" ")[0] for kind in kinds}

    def _is_wanted(self, name: str) -> bool:
        return self._called is None or name.partition(".")[0] in self._called

    def _overloads(self, operator: Operator, functions: list[Function]) -> tuple[Overload, ...]:
        found = overloads_of(operator, {function.dtype.name for function in functions})
        found.sort(key=lambda overload: overload.namespace != "aten")
        if self._called is not None:
            found = [overload for overload in found if overload.namespace != "cortex_m"]
        return (*(o for o in (*found, mean_of(operator)) if o and self._is_wanted(o.name)),)


def _count(layer: Layer, name: str) -> int:
    tensor = next(tensor for tensor in layer.variant.operator.tensors if tensor.name == name)
    return layer.extents.count(tensor.plane)


def _has_service(function: Function) -> bool:
    return function.operator.has_executorch_glue and not (function.layer and function.layer.is_open)


def plan_kernel_lists(overloads: list[Overload]) -> dict[str, list[Overload]]:
    """The YAML files for ExecuTorch's generator, which ignores namespaces when it compares names.

    It reads the first two together, so opgen's twins of ATen's operators are left out of them.
    So is the mean: only `register_kernels` can pass its other calls on to the stock kernel.
    """
    aten = [o for o in overloads if o.namespace == "aten" and not o.is_mean]
    taken = {overload.local_name for overload in aten}
    own = [o for o in overloads if o.namespace == "opgen" and o.local_name not in taken]
    lists = {"functions.yaml": aten, "custom_ops.yaml": own}
    for overload in overloads:
        if overload.namespace not in ("aten", "opgen"):
            lists.setdefault(f"{overload.namespace}_ops.yaml", []).append(overload)
    return lists
