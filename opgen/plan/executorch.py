"""Which of a library's functions serve which of ExecuTorch's operators."""

from dataclasses import dataclass
from functools import cached_property

from opgen.plan.families.window import WindowFunction, WindowParams
from opgen.plan.fingerprint import fingerprint
from opgen.plan.library import Library
from opgen.schema.arguments import absent_scalar
from opgen.schema.executorch import Overload, mean_of, overloads_of
from opgen.schema.families.window import windowed
from opgen.schema.operators import Operator
from opgen.schema.project import Layer


@dataclass(frozen=True, eq=False)
class Service:
    """An operator's functions, layers first, and the overloads that lead to them."""

    operator: Operator
    functions: tuple[WindowFunction, ...]

    @property
    def params(self) -> WindowParams:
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

    def absent_scalars(self, function: WindowFunction) -> dict[str, int | float]:
        """The value that each scalar has when a call gives None."""
        return {s.name: absent_scalar(function.variant, s.name) for s in self.operator.c_scalars}

    def fixed_fields(self, function: WindowFunction) -> dict[str, int]:
        """The fields of the params that a call must share with a layer.

        With the pooled size, they settle what is computed. So ceil_mode is left out, as mostly is
        the padding after the last element, and a layer that spells its size another way matches.
        """
        assert function.layer
        values = self.params.values(function.layer.geometry)
        names = ["input_size"]
        if "output_size" in values:
            names.append("output_size")
        if self.params.kind == "window" or (function.index and function.index.within == "window"):
            names += ["kernel_size", "stride", "padding", "dilation"]
        per_axis = {f"{name}[{i}]": item for name in names for i, item in enumerate(values[name])}
        for i in _axes_that_count_extra_padding(function.layer):
            per_axis[f"extra_padding[{i}]"] = values["extra_padding"][i]
        counts = [name for name in ("batch", "channels", "depth_multiplier") if name in values]
        return {name: values[name] for name in counts} | per_axis

    def fingerprint(self, function: WindowFunction) -> int:
        assert function.layer
        return fingerprint(function.layer.constants[t.name] for t in self.operator.constants)


def _axes_that_count_extra_padding(layer: Layer) -> list[int]:
    """Where the last window's divisor would change with the same padding on both sides."""
    operator = windowed(layer.variant.operator)
    # What a pack's own C makes of the padding is not known.
    may_count = layer.scalars.get("count_include_pad", not operator.is_built_in)
    found = []
    for number, axis in enumerate(layer.geometry.axes):
        overhang = (axis.pooled - 1) * axis.stride + axis.span - axis.before - axis.size
        if min(axis.before, overhang) != min(axis.after, overhang):
            found.append(number)
    return found if may_count and operator.geometry == "window" else []


def plan_services(library: Library) -> list[Service]:
    grouped: dict[Operator, list[WindowFunction]] = {}
    for function in sorted(library.functions, key=lambda function: function.layer is None):
        if isinstance(function, WindowFunction):
            grouped.setdefault(function.operator, []).append(function)
    return [Service(operator, tuple(functions)) for operator, functions in grouped.items()]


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
