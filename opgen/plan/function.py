"""One generated C function, and the one signature that all its declarations come from."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from opgen.graph.overlap import Overlap
from opgen.plan.c_types import element_type, literal, scalar_type
from opgen.plan.params import Params
from opgen.plan.refusals import Refusal, scalar_refusals
from opgen.schedules.lanes import Lanes
from opgen.schedules.schedule import Candidate
from opgen.schedules.shape import AXIS_NAMES
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs, known_costs
from opgen.schema.family import family_class
from opgen.schema.layer import Layer
from opgen.schema.memory import memory_axes
from opgen.schema.operators import Operator, Variant
from opgen.schema.project import Project
from opgen.schema.scalars import Scalars
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType, IndexFormat
from opgen.shapes.extents import Extents

SCRATCH_ALIGNMENT = 16


@dataclass(frozen=True)
class Parameter:
    """`tensor` is None for the params struct and for scalars."""

    c_type: str
    name: str
    tensor: Tensor | None = None
    scalar: str | None = None  # Its name in the signature.

    def __str__(self) -> str:
        return f"{self.c_type}{'' if self.c_type.endswith('*') else ' '}{self.name}"


@dataclass(frozen=True)
class Estimate:
    """Of a layer's call. Layers that share their code have one copy of its `code_bytes`."""

    instructions: int
    code_bytes: int
    own_bytes: int

    @property
    def flash(self) -> int:
        return self.code_bytes + self.own_bytes


PART_PARAMETERS = (Parameter("int32_t", "part"), Parameter("int32_t", "parts"))


@dataclass(frozen=True, eq=False)
class Function:
    """A kernel, or a layer where `layer` is set. Each family has a subclass in plan/families/."""

    # Whether its template can compute one `part` of a call.
    has_parts: ClassVar[bool] = False

    project: Project
    variant: Variant
    layer: Layer | None = None

    # What a family answers.

    @property
    def forms(self) -> tuple[str, ...]:
        """The ways in which a layer can trade flash for speed, from "size" up. "speed" is one."""
        return ()

    @property
    def shared_template(self) -> str:
        """Its macros `types`, `head` and `define` write the code that layers share."""
        return ""

    @property
    def params(self) -> Params | None:
        """The struct from which the family's kernels take their shapes, if it has kernels."""
        return None

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """Its possible schedules, best first, up to the first that serves every call."""
        return ()

    @property
    def scratch_bytes(self) -> int | None:
        """None if it has no `scratch` parameter."""
        return None

    @property
    def overlap(self) -> Overlap:
        """How a layer's output may lie over its first input."""
        return Overlap()

    @property
    def scratch_overlap(self) -> Overlap:
        return Overlap()

    @property
    def rows_together(self) -> int:
        """How many rows of outputs a layer's fastest form needs in one call."""
        return 1

    @property
    def lean_layer(self) -> Layer:
        """Its layer, in the form that needs the least RAM."""
        return replace(self._layer, saves_scratch=True)

    @property
    def cost_of_saving(self) -> float:
        """About what share of its time a layer adds in its `lean` form."""
        return 0

    @property
    def includes(self) -> tuple[str, ...]:
        """Further private headers: each `x` is templates/library/x.h.j2, as <prefix>_x.h."""
        return ()

    @property
    def vector_lanes(self) -> list[Lanes]:
        """The vectors whose primitives it uses."""
        return []

    def at_a_time(self, schedule: Candidate) -> int:
        """The elements that one step of that schedule's loops handles."""
        return schedule.at_a_time

    @property
    def has_floats(self) -> bool:
        """A pack's C may compute with floats, whatever its tensors hold."""
        return any(dtype.is_float for dtype in self.dtypes) or not self.operator.is_built_in

    @property
    def uses_math_library(self) -> bool:
        return False

    @property
    def refusals(self) -> list[Refusal]:
        """What it refuses, once any params have passed their own checks."""
        return list(scalar_refusals(self.variant)) if self.takes_scalars else []

    @property
    def code_key(self) -> Hashable | None:
        """Layers with equal keys have one copy of their code, and each its own constants."""
        return None

    def shared_code(self, layers: Sequence[Self]) -> Any:
        """What `shared_template` gets as the `code` that serves all of these, if any does."""
        return self.code_key

    def work(self, costs: Costs, shared: Any = None) -> Work:
        """Of a layer, with the `shared` code if that serves it."""
        return straight(costs.element).looped(self._layer.extents.reads, costs)

    def sample_constants(self) -> Mapping[str, tuple[int, int]]:
        """For constants that the caller passes: a valid value, and the low bits that may vary."""
        return {}

    # What follows from that.

    @property
    def operator(self) -> Operator:
        return self.variant.operator

    def estimate(self, shared: Any = None) -> Estimate | None:
        """None for a kernel, and on a target that has no `costs`."""
        if not (self.layer and self.project.target.costs):
            return None
        costs = known_costs()[self.project.target.costs]
        work = Work() if self.is_empty else self.work(costs, shared)
        own_bytes = work.table_bytes + costs.call * costs.instruction_bytes
        sizes = work.run + costs.call, work.written * costs.instruction_bytes, own_bytes
        return Estimate(*map(round, sizes))

    @property
    def form(self) -> str:
        return (self.layer and self.layer.form) or self.project.optimize

    @property
    def dtype(self) -> DType:
        return self.variant.dtype

    @property
    def dtypes(self) -> list[DType]:
        """The types of the values that it computes with."""
        values = (tensor for tensor in self.operator.tensors if tensor.role == "values")
        return list(dict.fromkeys([*map(self.variant.dtype_of, values), self.dtype]))

    @property
    def result_dtype(self) -> DType:
        return self.variant.result_dtype

    def dtype_named(self, name: str) -> DType:
        return self.variant.dtype_of(next(t for t in self.operator.tensors if t.name == name))

    @property
    def index(self) -> IndexFormat | None:
        return self.variant.index

    @property
    def in_place(self) -> bool:
        return self.layer is not None and self.layer.in_place

    @property
    def is_empty(self) -> bool:
        return self.layer is not None and self.layer.extents.is_empty

    @property
    def takes_scalars(self) -> bool:
        """Whether its caller passes the scalars, and any constants."""
        return self.layer is None or self.layer.is_open

    @cached_property
    def symbol(self) -> str:
        if self.layer:
            return f"{self.project.prefix}_{self.layer.name}"
        rank = self.operator.rank
        layout = f"_{self.variant.layout.suffix(rank)}" if rank else ""
        index = self.index.suffix if self.index else ""
        return f"{self.project.prefix}_{self.operator.name}_{self.dtype.suffix}{layout}{index}"

    @property
    def part_symbol(self) -> str | None:
        """The entry point that computes one part of a call, where the project has those."""
        wanted = self.project.parts
        if wanted is None:
            wanted = self.project.target.multicore
        # In place, one part would overwrite what another has yet to read.
        return f"{self.symbol}_part" if wanted and self.has_parts and not self.in_place else None

    @cached_property
    def schedules(self) -> tuple[Candidate, ...]:
        return tuple(each for each in self.candidates if each.when is not False)

    @property
    def scalar_parameters(self) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(scalar_type(s, self.dtype), self.operator.variable(s.name), scalar=s.name)
            for s in self.operator.c_scalars
        )

    def scalar_values(self, scalars: Scalars) -> dict[str, Any]:
        """A call's, by the names of their parameters."""
        return {self.operator.variable(name): value for name, value in scalars.items()}

    @property
    def expression_parameters(self) -> list[Parameter]:
        """The scalars, under the names that an operator's own C has for them."""
        return [Parameter(scalar_type(s, self.dtype), s.name) for s in self.operator.c_scalars]

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The tensors that it is given to read. A layer may have its constants inside."""
        return self.operator.inputs if self.takes_scalars else self.operator.data_inputs

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self.inputs + self.operator.outputs

    @cached_property
    def scratch(self) -> tuple[Tensor, ...]:
        """One tensor of bytes, or none."""
        size, byte = self.scratch_bytes, self.project.catalog.dtypes["uint8"]
        return () if size is None else (Tensor("scratch", "", "scratch", False, size == 0, byte),)

    @property
    def buffers(self) -> tuple[Tensor, ...]:
        """All the memory that it is given."""
        return self.tensors + self.scratch

    def count(self, tensor: Tensor, extents: Extents | None = None) -> int:
        """A buffer's elements, by default in the layer."""
        if tensor.role == "scratch":
            return self.scratch_bytes or 0
        return (extents or self._layer.extents).count(tensor.plane)

    def bytes_of(self, tensor: Tensor) -> int:
        return self.count(tensor) * self.variant.dtype_of(tensor).bytes

    @cached_property
    def data_parameters(self) -> tuple[Parameter, ...]:
        """Inputs, then any scalars, then outputs, then any scratch."""
        return (
            *map(self._tensor_parameter, self.inputs),
            *(self.scalar_parameters if self.takes_scalars else ()),
            *map(self._tensor_parameter, self.operator.outputs),
            *(Parameter("void *", tensor.name, tensor) for tensor in self.scratch),
        )

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        if self.layer or not self.params:
            return self.data_parameters
        return (Parameter(f"const {self.params.c_type} *", "params"), *self.data_parameters)

    @property
    def part_parameters(self) -> tuple[Parameter, ...]:
        return self.parameters + PART_PARAMETERS

    @cached_property
    def scalars(self) -> dict[str, str]:
        """Each scalar in C: its name if the caller passes it, and else its value."""
        if self.takes_scalars:
            return {s.name: self.operator.variable(s.name) for s in self.operator.c_scalars}
        return {name: literal(value) for name, value in self._layer.scalars.items()}

    def limits(self, bound: str) -> bool:
        """Whether `bound`, such as "activation_min", exists and can change a value."""
        if bound not in self.scalars:
            return False
        widest = self.dtype.lowest if bound.endswith("_min") else self.dtype.highest
        return self.takes_scalars or self._layer.scalars[bound] != widest

    def check_constants(self, tensors: Mapping[str, Any], scalars: Scalars) -> None:
        self.operator.check_constants(tensors, scalars, compiled_in=not self.takes_scalars)

    @property
    def largest_bytes(self) -> int:
        """The size of a layer's largest tensor."""
        return max(map(self.bytes_of, self.operator.tensors))

    @property
    def tensor_bytes(self) -> int:
        """The size of all the memory that a layer takes."""
        return sum(map(self.bytes_of, self.buffers))

    @cached_property
    def counts(self) -> dict[str, int]:
        """A layer's macros: each tensor's number of elements, and the bytes of any scratch."""
        return {
            f"{self.symbol}_{t.c_name}_{'bytes' if t in self.scratch else 'count'}".upper(): (
                self.count(t)
            )
            for t in (self.buffers if self.layer else ())
        }

    @property
    def axis_names(self) -> list[str]:
        """What `memory_shapes` lists, where the axes have a meaning."""
        rank = self.operator.rank
        names = ["batch", "channels", *AXIS_NAMES[-rank:]] if rank else []
        return [names[n] for n in memory_axes(self.variant.layout, rank, len(names))]

    @cached_property
    def memory_shapes(self) -> dict[str, list[int]]:
        """For each of a layer's tensors, the size of each axis, the slowest in memory first."""
        shapes, rank = {}, self.operator.rank
        for tensor in self.tensors if self.layer else ():
            shape = self._layer.extents.shape(tensor.plane) or (1,)
            if rank and not tensor.is_constant:
                shape = (math.prod(shape[: -rank - 1]), *shape[-rank - 1 :])
            axes = memory_axes(self.variant.layout_of(tensor), rank, len(shape))
            shapes[tensor.c_name] = [shape[axis] for axis in axes]
        return shapes

    @property
    def _layer(self) -> Layer:
        assert self.layer
        return self.layer

    def _tensor_parameter(self, tensor: Tensor) -> Parameter:
        c_type = f"{element_type(self.variant.dtype_of(tensor))} *"
        return Parameter(c_type if tensor.is_output else f"const {c_type}", tensor.c_name, tensor)


def plan_function(project: Project, variant: Variant, layer: Layer | None = None) -> Function:
    function: Function = family_class("plan", variant.operator.family)(project, variant, layer)
    return function
