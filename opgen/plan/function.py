"""One generated C function, and the one signature that all its declarations come from."""

from dataclasses import dataclass, replace
from functools import cached_property

from opgen.geometry import Plane
from opgen.plan.c_types import element_type, literal, scalar_type
from opgen.plan.params import Params
from opgen.plan.refusals import Refusal, plan_refusals
from opgen.requantization import Epilogue
from opgen.schedules.choose import consider, usable
from opgen.schedules.convolution import Convolution, layer_convolution
from opgen.schedules.divisor import counts_padding
from opgen.schedules.schedule import Schedule
from opgen.schedules.shape import AXIS_NAMES, Shape, fixed_shape, param, run_time_shape
from opgen.schedules.task import Task
from opgen.schema.arguments import Variant
from opgen.schema.operators import Operator
from opgen.schema.project import Layer, Project
from opgen.schema.targets import Capability
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType, IndexFormat, Layout
from opgen.symbolic.conditions import Condition, below
from opgen.symbolic.loops import needed
from opgen.symbolic.terms import Local, Term, quotient


@dataclass(frozen=True)
class Parameter:
    """`tensor` is None for the params struct and for scalars."""

    c_type: str
    name: str
    tensor: Tensor | None = None

    def __str__(self) -> str:
        return f"{self.c_type}{'' if self.c_type.endswith('*') else ' '}{self.name}"


PART_PARAMETERS = (Parameter("int32_t", "part"), Parameter("int32_t", "parts"))


@dataclass(frozen=True, eq=False)
class Function:
    """A kernel, or a layer where `layer` is set."""

    project: Project
    variant: Variant
    layer: Layer | None = None

    @property
    def operator(self) -> Operator:
        return self.variant.operator

    @property
    def dtype(self) -> DType:
        return self.variant.dtype

    @property
    def has_floats(self) -> bool:
        """A pack's C may compute with floats, whatever its tensors hold."""
        return self.dtype.is_float or not self.operator.is_built_in

    @property
    def index(self) -> IndexFormat | None:
        return self.variant.index

    @property
    def numbered(self) -> bool:
        return self.task.numbered

    @property
    def in_place(self) -> bool:
        return self.layer is not None and self.layer.in_place

    @cached_property
    def symbol(self) -> str:
        if self.layer:
            return f"{self.project.prefix}_{self.layer.name}"
        layout = self.variant.layout.suffix(self.operator.rank)
        index = self.index.suffix if self.index else ""
        return f"{self.project.prefix}_{self.operator.name}_{self.dtype.suffix}_{layout}{index}"

    @property
    def part_symbol(self) -> str | None:
        """The entry point that computes one part of a call, where the project has those."""
        wanted = self.project.parts
        if wanted is None:
            wanted = self.project.target.multicore
        # In place, one part would overwrite what another has yet to read.
        return f"{self.symbol}_part" if wanted and not self.in_place else None

    @property
    def params(self) -> Params:
        kind, rank = self.operator.geometry, self.operator.rank
        is_depthwise = self.operator.weight is not None
        read_directly = Capability.SMALL_STACK in self.project.target.capabilities
        return Params(self.project.prefix, kind, rank, read_directly, is_depthwise)

    @property
    def passes_params(self) -> bool:
        """Whether its static functions get the params, beside what the checks worked out."""
        scheduled = self.operator.reduction or self.operator.scatter
        # The checks leave out the padding after the input.
        wanted = self.params.is_read_directly or counts_padding(self.task) is not False
        return not self.layer and (wanted or not scheduled)

    @property
    def index_overflows(self) -> Condition:
        """Whether a kernel's plane or window has more positions than its indices can number."""
        assert self.index
        plane = "output_size" if self.params.kind == "unpool" else "input_size"
        field = "kernel_size" if self.numbered else plane
        *outer, last = (param(f"{field}[{number}]") for number in range(self.operator.rank))
        room: Term = self.index.capacity
        for size in outer:
            room = quotient(room, size)
        return below(room, last)

    @property
    def scalar_parameters(self) -> tuple[Parameter, ...]:
        return tuple(Parameter(scalar_type(s, self.dtype), s.name) for s in self.operator.c_scalars)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The tensors that it is given to read. A layer has its constants inside."""
        return self.operator.layer_inputs if self.layer else self.operator.inputs

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self.inputs + self.operator.outputs

    @cached_property
    def data_parameters(self) -> tuple[Parameter, ...]:
        """Inputs, then a kernel's scalars, then outputs."""
        return (
            *map(self._tensor_parameter, self.inputs),
            *(() if self.layer else self.scalar_parameters),
            *map(self._tensor_parameter, self.operator.outputs),
        )

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        params = () if self.layer else (Parameter(f"const {self.params.c_type} *", "params"),)
        return params + self.data_parameters

    @property
    def part_parameters(self) -> tuple[Parameter, ...]:
        return self.parameters + PART_PARAMETERS

    @cached_property
    def scalars(self) -> dict[str, str]:
        """Each scalar in C: its name in a kernel, and its value in a layer."""
        if self.layer:
            return {name: literal(value) for name, value in self.layer.scalars.items()}
        return {scalar.name: scalar.name for scalar in self.operator.c_scalars}

    def limits(self, bound: str) -> bool:
        """Whether `bound`, such as "activation_min", exists and can change a value."""
        if bound not in self.scalars:
            return False
        widest = self.dtype.lowest if bound.endswith("_min") else self.dtype.highest
        return self.layer is None or self.layer.scalars[bound] != widest

    def element_bytes(self, plane: Plane) -> int:
        """The largest element among the tensors that have `plane`'s shape."""
        tensors = [tensor for tensor in self.operator.tensors if tensor.plane == plane]
        return max((self.variant.dtype_of(tensor).bytes for tensor in tensors), default=1)

    @property
    def largest_bytes(self) -> int:
        """The size of a layer's largest tensor."""
        assert self.layer
        count = self.layer.geometry.count
        return max(count(t.plane) * self.variant.dtype_of(t).bytes for t in self.operator.tensors)

    @property
    def tensor_bytes(self) -> int:
        """The size of all the tensors that a layer takes."""
        assert self.layer
        count = self.layer.geometry.count
        return sum(count(t.plane) * self.variant.dtype_of(t).bytes for t in self.tensors)

    @cached_property
    def counts(self) -> dict[str, int]:
        """A layer's macros, each with a tensor's number of elements."""
        if self.layer is None:
            return {}
        geometry = self.layer.geometry
        names = {t.c_name: t.plane for t in self.tensors}
        return {
            f"{self.symbol}_{name}_count".upper(): geometry.count(plane)
            for name, plane in names.items()
        }

    @cached_property
    def memory_shapes(self) -> dict[str, dict[str, int]]:
        """For each of a layer's tensors, the size of each axis, the slowest in memory first."""
        if self.layer is None:
            return {}
        geometry, layout = self.layer.geometry, self.variant.layout
        spatial = AXIS_NAMES[-self.operator.rank :]
        shapes = {}
        for tensor in self.tensors:
            channels, *sizes = geometry.shape(tensor.plane)[-len(spatial) - 1 :]
            axes = [{"channels": channels}, dict(zip(spatial, sizes, strict=True))]
            outer, inner = axes if layout is Layout.CHANNELS_FIRST else reversed(axes)
            shapes[tensor.c_name] = {"batch": geometry.batch} | outer | inner
        return shapes

    @cached_property
    def shape(self) -> Shape:
        if self.layer:
            return fixed_shape(self.layer.geometry, self.variant.layout)
        shape = run_time_shape(
            self.operator.geometry,
            self.operator.rank,
            self.variant.layout,
            self.params.is_read_directly,
        )
        undilated = (1,) * self.operator.rank
        return shape.fixing(dilation=undilated) if self.operator.refuses_dilation else shape

    @property
    def refusals(self) -> list[Refusal]:
        return plan_refusals(self.variant)

    @cached_property
    def task(self) -> Task:
        target, for_speed = self.project.target, self.project.optimize == "speed"
        has_parts = self.part_symbol is not None
        scalars = self.layer.scalars if self.layer else None
        task = Task(self.variant, target, self.shape, for_speed, has_parts, self.in_place, scalars)
        return replace(task, convolution=self._convolution()) if self.operator.weight else task

    @cached_property
    def candidates(self) -> tuple[Schedule, ...]:
        return consider(self.task)

    @cached_property
    def schedules(self) -> tuple[Schedule, ...]:
        return usable(self.candidates)

    @property
    def dispatch_locals(self) -> tuple[Local, ...]:
        """What a kernel's choice among its schedules reads."""
        return needed(self.shape.locals, (schedule.when for schedule in self.schedules))

    def _convolution(self) -> Convolution:
        layer, rounding = self.layer, self.project.rounding
        if layer is None:
            return Convolution(param("depth_multiplier"), Epilogue(rounding))
        multiplier = layer.geometry.depth_multiplier
        return layer_convolution(multiplier, layer.constants, layer.scalars, rounding)

    def _tensor_parameter(self, tensor: Tensor) -> Parameter:
        c_type = f"{element_type(self.variant.dtype_of(tensor))} *"
        return Parameter(c_type if tensor.is_output else f"const {c_type}", tensor.c_name, tensor)
