"""All the functions of a project, and the files that they share."""

from dataclasses import dataclass
from functools import cached_property

from opgen.plan.function import Function, plan_function
from opgen.plan.names import check_names
from opgen.plan.params import Params
from opgen.plan.self_test import SelfTest, plan_self_test
from opgen.plan.shared_code import SharedCode, plan_shared_code
from opgen.schedules.lanes import Lanes
from opgen.schema.project import Project
from opgen.schema.types import DType


@dataclass(frozen=True, eq=False)
class Library:
    project: Project
    functions: tuple[Function, ...]

    @property
    def structs(self) -> list[Params]:
        return sorted(
            {f.params for f in self.functions if f.params}, key=lambda params: params.stem
        )

    @property
    def dtypes(self) -> list[DType]:
        return list(dict.fromkeys(dtype for f in self.functions for dtype in f.dtypes))

    @property
    def has_parts(self) -> bool:
        return any(function.part_symbol for function in self.functions)

    @property
    def self_test(self) -> SelfTest:
        return plan_self_test(self.functions)

    @cached_property
    def shared_code(self) -> list[SharedCode]:
        return plan_shared_code(self.functions)

    @property
    def vector_lanes(self) -> list[Lanes]:
        return list(dict.fromkeys(lanes for f in self.functions for lanes in f.vector_lanes))

    @property
    def uses_math_library(self) -> bool:
        return any(function.uses_math_library for function in self.functions)


def plan_library(project: Project) -> Library:
    kernels = [plan_function(project, variant) for variant in project.kernels]
    layers = [plan_function(project, layer.variant, layer) for layer in project.layers]
    check_names(project, kernels + layers)
    return Library(project, (*kernels, *layers))
