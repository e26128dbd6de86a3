"""Which of a library's functions serve which of ExecuTorch's operators."""

import logging
from dataclasses import dataclass
from functools import cached_property

from opgen.plan.fingerprint import fingerprint
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.plan.params import Params
from opgen.schema.arguments import absent_scalar
from opgen.schema.executorch import Overload, mean_of, overloads_of
from opgen.schema.operators import Operator


@dataclass(frozen=True, eq=False)
class Service:
    """An operator's functions, layers first, and the overloads that lead to them."""

    operator: Operator
    functions: tuple[Function, ...]

    @property
    def template(self) -> str:
        return f"executorch/families/{self.operator.family}.j2"

    @property
    def params(self) -> Params | None:
        return self.functions[0].params

    @cached_property
    def overloads(self) -> list[Overload]:
        """First the one that a registry must have: ATen's, if there is one."""
        found = overloads_of(self.operator, {function.dtype.name for function in self.functions})
        found.sort(key=lambda overload: overload.namespace != "aten")
        return [*found, self.mean] if self.mean else found

    @cached_property
    def mean(self) -> Overload | None:
        return mean_of(self.operator)

    def absent_scalars(self, function: Function) -> dict[str, int | float]:
        """The value that each scalar has when a call gives None."""
        return {s.name: absent_scalar(function.variant, s.name) for s in self.operator.c_scalars}

    def fingerprint(self, function: Function) -> int:
        assert function.layer
        return fingerprint(function.layer.constants[t.name] for t in self.operator.constants)


def plan_services(library: Library) -> list[Service]:
    grouped: dict[Operator, list[Function]] = {}
    for function in sorted(library.functions, key=lambda function: function.layer is None):
        if function.operator.has_executorch_glue:
            grouped.setdefault(function.operator, []).append(function)
    return [Service(operator, tuple(functions)) for operator, functions in grouped.items()]


def check_served(library: Library) -> None:
    """Names the functions that ExecuTorch will never call. If that is all of them, it raises."""
    left_out = [f for f in library.functions if not f.operator.has_executorch_glue]
    names = ", ".join(f.layer.name if f.layer else f.symbol for f in left_out)
    operators = ", ".join(dict.fromkeys(f.operator.name for f in left_out))
    cause = f"executorch: there is no glue for {operators}, so ExecuTorch will not call {names}"
    project = library.project
    error = project.error(project.key_line("executorch"), cause)
    if len(left_out) == len(library.functions):
        raise error
    if left_out:
        logging.getLogger("opgen").warning("%s", error)


def plan_overloads(services: list[Service]) -> dict[str, Overload]:
    """By name. Several services may share the mean."""
    return {overload.name: overload for service in services for overload in service.overloads}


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
