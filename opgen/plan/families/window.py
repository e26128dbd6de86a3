"""The functions of pools, means and their backwards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.graph.overlap import Overlap
from opgen.plan.function import Function
from opgen.plan.params import Field, Params
from opgen.plan.refusals import Refusal, any_of
from opgen.schedules.choose import consider, usable
from opgen.schedules.divisor import counts_padding
from opgen.schedules.lanes import Lanes
from opgen.schedules.schedule import Schedule
from opgen.schedules.shape import Shape, fixed_shape, param, run_time_shape
from opgen.schedules.task import Task
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.schema.families.window import WindowOperator, windowed
from opgen.schema.layer import Layer
from opgen.schema.targets import Capability
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Kind, geometry_of
from opgen.symbolic.conditions import Condition, below
from opgen.symbolic.loops import needed
from opgen.symbolic.terms import Local, Term, quotient

_SHAPE = (Field("batch", per_axis=False), Field("channels", per_axis=False), Field("input_size"))
WINDOW_FIELDS = (
    *_SHAPE,
    Field("kernel_size"),
    Field("stride"),
    Field("padding", comment="before the first element, and after the last"),
    Field("extra_padding", comment="added to the padding after the last; may be negative"),
    Field("dilation"),
)

# Compiled programs hold these layouts: never reorder or resize a struct.
_STRUCTS: dict[Kind, tuple[str, tuple[Field, ...]]] = {
    "window": ("pool", (*WINDOW_FIELDS, Field("ceil_mode", per_axis=False, c_type="bool"))),
    "adaptive": ("adaptive_pool", (*_SHAPE, Field("output_size"))),
    "global": ("global_pool", _SHAPE),
    "unpool": (
        "unpool",
        (
            *_SHAPE,
            Field("output_size"),
            Field("kernel_size", comment="this and the rest are read only for offset8 indices"),
            Field("stride"),
            Field("padding", comment="before the first element"),
            Field("dilation"),
        ),
    ),
}


@dataclass(frozen=True)
class WindowParams(Params):
    checks = "library/measure.c.j2"

    kind: Kind
    # Whether kernels read the geometry from the struct, and not from a copy on their stack.
    is_read_directly: bool = False

    @property
    def has_output_size(self) -> bool:
        return self.kind == "window"

    @property
    def shape_type(self) -> str:
        """What the checks fill in."""
        return f"{'pooled' if self.is_read_directly else 'shape'}{self.rank}d_t"

    def known(self, extents: Extents) -> dict[str, Any]:
        geometry = geometry_of(extents)
        return geometry.arguments() | {
            "batch": geometry.batch,
            "channels": geometry.channels,
            "input_size": list(geometry.sizes("pooled" if self.kind == "unpool" else "full")),
            "padding": [axis.before for axis in geometry.axes],
            "extra_padding": [axis.after - axis.before for axis in geometry.axes],
        }


class WindowFunction(Function):
    has_parts = True

    @property
    def forms(self) -> tuple[str, ...]:
        return "size", "speed"

    @property
    def operator(self) -> WindowOperator:
        return windowed(self.variant.operator)

    @property
    def struct(self) -> tuple[str, tuple[Field, ...]]:
        """The name and the fields of its params."""
        return _STRUCTS[self.operator.geometry]

    @cached_property
    def params(self) -> WindowParams:
        (name, fields), rank = self.struct, self.operator.rank
        read_directly = Capability.SMALL_STACK in self.project.target.capabilities
        stem = f"{self.project.prefix}_{name}{rank}d"
        return WindowParams(stem, rank, fields, self.operator.geometry, read_directly)

    @property
    def includes(self) -> tuple[str, ...]:
        finish = self.operator.reduction and self.operator.reduction.named_finish
        return finish.headers if finish else ()

    @property
    def uses_math_library(self) -> bool:
        reduction = self.operator.reduction
        return reduction is not None and reduction.has_own_c

    @property
    def vector_lanes(self) -> list[Lanes]:
        return list(dict.fromkeys(each.lanes for each in self.schedules if each.lanes.is_vector))

    @property
    def refusals(self) -> list[Refusal]:
        return [*(() if self.layer else self._window_refusals()), *super().refusals]

    @cached_property
    def candidates(self) -> tuple[Schedule, ...]:
        return consider(self.task)

    @cached_property
    def schedules(self) -> tuple[Schedule, ...]:
        return usable(self.candidates)

    @property
    def overlap(self) -> Overlap:
        return Overlap(exact=0 if self.in_place else None)

    @property
    def lean_layer(self) -> Layer:
        try:
            self.operator.check_in_place(self.variant, self._layer.extents)
        except ArgumentError:
            return self._layer
        return replace(self._layer, in_place=True)

    @property
    def cost_of_saving(self) -> float:
        """In place, it cannot take the schedules that write out of order."""
        return 0.5

    def work(self, costs: Costs, shared: Any = None) -> Work:
        """It is rough: every nest counts as a loop over windows, with small ones written out."""
        geometry, lanes = self._layer.geometry, self.schedules[0].width
        vectors = geometry.count("pooled") / lanes
        if geometry.channels > 1:
            vectors = geometry.count("pooled") / geometry.channels * -(-geometry.channels // lanes)
        taps, for_speed = geometry.window_taps, self.task.for_speed
        together = self.project.target.unroll_taps if for_speed else 4
        is_sum = bool(self.operator.reduction and self.operator.reduction.finish)
        # A sum in lanes must widen its inputs.
        window = straight(costs.tap * (1 + (is_sum and lanes > 1))).looped(taps, costs, together)
        window += straight(costs.turn + is_sum * costs.average * min(lanes, 4))
        # Each kind of edge has a copy, and so do the outputs that unrolled loops leave.
        edges = 3 ** sum(axis.before + axis.after > 0 for axis in geometry.axes)
        copies = 2 * edges * len(self.schedules) if for_speed else 1
        return Work(window.run * vectors, window.written * copies) + straight(costs.call)

    @cached_property
    def task(self) -> Task:
        target, for_speed = self.project.target, self.form != "size"
        has_parts = self.part_symbol is not None
        scalars = self.layer.scalars if self.layer else None
        return Task(self.variant, target, self.shape, for_speed, has_parts, self.in_place, scalars)

    @cached_property
    def shape(self) -> Shape:
        operator, layout = self.operator, self.variant.layout
        if self.layer:
            return fixed_shape(self.layer.geometry, layout)
        read_directly = self.params.is_read_directly
        shape = run_time_shape(operator.geometry, operator.rank, layout, read_directly)
        undilated = (1,) * operator.rank
        return shape.fixing(dilation=undilated) if operator.facts.refuses_dilation else shape

    @property
    def numbered(self) -> bool:
        return self.task.numbered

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

    def element_bytes(self, plane: str) -> int:
        """The largest element among the tensors that have `plane`'s shape."""
        tensors = [tensor for tensor in self.operator.tensors if tensor.plane == plane]
        return max((self.variant.dtype_of(tensor).bytes for tensor in tensors), default=1)

    @property
    def dispatch_locals(self) -> tuple[Local, ...]:
        """What a kernel's choice among its schedules reads."""
        return needed(self.shape.locals, (schedule.when for schedule in self.schedules))

    @property
    def fixed_fields(self) -> dict[str, int]:
        """The fields of the params that a runtime's call must share with this layer.

        With the pooled size, they settle what is computed. So ceil_mode is left out, as mostly is
        the padding after the last element, and a layer that spells its size another way matches.
        """
        assert self.layer
        values = self.params.values(self.layer.geometry)
        names = ["input_size"]
        if "output_size" in values:
            names.append("output_size")
        if self.params.kind == "window" or (self.index and self.index.within == "window"):
            names += ["kernel_size", "stride", "padding", "dilation"]
        per_axis = {f"{name}[{i}]": item for name in names for i, item in enumerate(values[name])}
        for i in self._axes_that_count_extra_padding(self.layer):
            per_axis[f"extra_padding[{i}]"] = values["extra_padding"][i]
        counts = [name for name in ("batch", "channels", "depth_multiplier") if name in values]
        return {name: values[name] for name in counts} | per_axis

    def _axes_that_count_extra_padding(self, layer: Layer) -> list[int]:
        """Where the last window's divisor would change with the same padding on both sides."""
        operator = self.operator
        # What a pack's own C makes of the padding is not known.
        may_count = layer.scalars.get("count_include_pad", not operator.is_built_in)
        found = []
        for number, axis in enumerate(layer.geometry.axes):
            overhang = (axis.pooled - 1) * axis.stride + axis.span - axis.before - axis.size
            if min(axis.before, overhang) != min(axis.after, overhang):
                found.append(number)
        return found if may_count and operator.geometry == "window" else []

    def _window_refusals(self) -> Iterator[Refusal]:
        facts, axes = self.operator.facts, range(self.operator.rank)
        if facts.refuses_dilation:
            dilated = any_of([f"params->dilation[{i}] != 1" for i in axes])
            yield Refusal(dilated, Status.BAD_DILATION)
        if limit := facts.max_taps.get(self.dtype.name):
            taps = [f"(size_t)params->input_size[{i}]" for i in axes]
            if facts.geometry == "window":
                taps = [f"min_size({taps[i]}, (size_t)params->kernel_size[{i}])" for i in axes]
            # The product of the taps could overflow, so the limit is divided instead.
            room = f"{limit}u"
            for count in taps[:-1]:
                room = f"quotient({room}, {count})"
            yield Refusal(f"{taps[-1]} > {room}", Status.TOO_LARGE)
