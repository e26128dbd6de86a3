"""All the functions of a project, and the files that they share."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from opgen.plan.function import Function, plan_function
from opgen.plan.model import Entry, ModelPlan
from opgen.plan.names import check_names
from opgen.plan.params import Params
from opgen.plan.self_test import SelfTest, plan_self_test
from opgen.plan.shared_code import SharedCode, plan_shared_code
from opgen.schedules.lanes import Lanes
from opgen.schema.project import Project
from opgen.schema.types import DType


@dataclass(frozen=True, eq=False)
class Library:
    """`functions` are the public ones. Only a library for tests has `entries`, of its one model."""

    project: Project
    functions: tuple[Function, ...]
    models: tuple[ModelPlan, ...] = field(default=(), kw_only=True)
    entries: tuple[Entry, ...] = field(default=(), kw_only=True)

    @property
    def all_functions(self) -> tuple[Function, ...]:
        return self.functions + tuple(f for model in self.models for f in model.functions)

    @property
    def exports(self) -> list[str]:
        names = [name for f in self.functions for name in (f.symbol, f.part_symbol) if name]
        names += [name for model in self.models for name in model.exports]
        return list(dict.fromkeys([*names, *(entry.symbol for entry in self.entries)]))

    @property
    def structs(self) -> list[Params]:
        return sorted(
            {f.params for f in self.functions if f.params}, key=lambda params: params.stem
        )

    @property
    def dtypes(self) -> list[DType]:
        return list(dict.fromkeys(dtype for f in self.all_functions for dtype in f.dtypes))

    @property
    def has_parts(self) -> bool:
        return any(function.part_symbol for function in self.functions)

    @property
    def self_test(self) -> SelfTest:
        return plan_self_test(self.all_functions, self.models)

    @cached_property
    def shared_code(self) -> list[SharedCode]:
        of_models = [shared for model in self.models for shared in model.shared_code]
        return plan_shared_code(self.functions) + of_models

    @property
    def vector_lanes(self) -> list[Lanes]:
        return list(dict.fromkeys(lanes for f in self.all_functions for lanes in f.vector_lanes))

    @property
    def uses_math_library(self) -> bool:
        return any(function.uses_math_library for function in self.all_functions)


def plan_library(project: Project) -> Library:
    for operator in (k.operator for k in project.kernels if not k.operator.has_kernel):
        cause = (
            f"opgen has no {operator.name} that takes its shape at run time: describe it under "
            "layers. Under kernels, it only names someone else's for `opgen test`"
        )
        raise project.error(project.key_line("kernels"), cause)
    return plan_interface(project)


def plan_interface(project: Project) -> Library:
    """For someone else to define. It may have kernels that opgen cannot generate."""
    kernels = [plan_function(project, variant) for variant in project.kernels]
    layers = [plan_function(project, layer.variant, layer) for layer in project.layers]
    models = tuple(ModelPlan(project, model) for model in project.models)
    library = Library(project, (*kernels, *layers), models=models)
    check_names(project, library.all_functions, models)
    return library


def probed_library(model: ModelPlan) -> Library:
    """The model alone, with a function for each of its steps."""
    project = replace(model.project, kernels=(), layers=(), self_test=False)
    return Library(project, (), models=(model,), entries=tuple(model.entries))
