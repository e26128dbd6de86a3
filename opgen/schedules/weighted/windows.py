"""One window at a time, with TFLite's arrays as they are: for kernels, and for small code."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

from opgen.quantization.requantization import TINY_MULTIPLIER, Epilogue
from opgen.schedules.axis import AxisShape
from opgen.schedules.rows.stretches import fixed_axes
from opgen.schedules.shape import Shape, param, run_time_shape
from opgen.schedules.share import Share
from opgen.schedules.weighted.arithmetic import LANES
from opgen.schema.types import Layout
from opgen.symbolic.conditions import (
    Condition,
    IsTrue,
    all_of,
    at_most,
    below,
    choose,
    equal,
    unequal,
)
from opgen.symbolic.loops import Loop, locals_among, needed
from opgen.symbolic.terms import Call, Expr, Local, Part, Term, Variable, least, let

# words:   each channel loads its own input and weight.
# packed:  four channels come in one load, and are multiplied as two pairs.
# lanes:   whole vectors of channels.
# halves:  vectors of half as many, wider lanes, which multiply by one input and add in one step.
# partial: one of those, of which a predicate leaves out the lanes past the last channel.
Loads = Literal["words", "packed", "lanes", "halves", "partial"]

_LAYER = Variable("layer")
_AXIS_PARAMS = {"input_size": "size", "kernel_size": "kernel", "padding": "before"}
_AXIS_PARAMS |= {name: name for name in ("pooled", "stride", "dilation")}
SUITS_LANES = IsTrue(Part(_LAYER, "{}->suits_lanes"))


@dataclass(frozen=True)
class Group:
    """The output channels that are summed together. With `shares_input` they have one input."""

    loads: Loads
    size: int
    shares_input: bool

    @property
    def is_vector(self) -> bool:
        return self.loads in ("lanes", "halves", "partial")

    @property
    def vectors(self) -> range:
        """The first channel of each."""
        return range(0, self.size, LANES if self.loads == "lanes" else LANES // 2)

    @property
    def name(self) -> str:
        return f"{self.size}_of_{'one_input' if self.shares_input else 'many_inputs'}"


@dataclass(frozen=True)
class TapLoop:
    """Over the taps of one axis that are inside the input. The steps are in elements."""

    name: str
    count: Term
    input_step: Term
    weight_step: Term


@dataclass(frozen=True)
class WindowCode:
    """A walk over the outputs, and the function that it calls for all the channels of each."""

    nest: ClassVar[str] = "weighted_windows"
    tiny_multiplier: ClassVar[int] = TINY_MULTIPLIER

    shape: Shape
    multiplier: Term
    group: Group
    has_parts: bool
    spares_stack: bool
    epilogue: Epilogue
    holds_constants: bool
    # Whether it serves layers of many shapes, each of which has its constants in its `params`.
    is_general: bool = False

    def general(self) -> "WindowCode | None":
        """From a layer's own, if its sizes fit 16 bits."""
        is_small = max(map(max, self.params.values())) < 2**16
        if self.has_parts or not (self.holds_constants and is_small):
            return None
        rank = len(self.shape.axes)
        shape = run_time_shape("window", rank, Layout.CHANNELS_LAST, in_params=True)
        shape = shape.fixing(pooled=tuple(param(f"pooled[{n}]") for n in range(rank)))
        multiplier = param("depth_multiplier") if self.group.shares_input else 1
        return replace(self, shape=shape, multiplier=multiplier, is_general=True)

    @property
    def params(self) -> dict[str, list[int]]:
        """What general code must be told of this layer."""
        shape = self.shape
        counts = {
            "batch": shape.images,
            "channels": shape.channels,
            "depth_multiplier": self.multiplier,
        }
        by_axis = {
            key: [getattr(a, name) for a in shape.axes] for key, name in _AXIS_PARAMS.items()
        }
        return {key: [count] for key, count in counts.items() if isinstance(count, int)} | by_axis

    @cached_property
    def sizes(self) -> dict[str, Term]:
        """What the function of a window must know, and is the same for every window."""
        channels = self.shape.channels if self.shape.is_fixed else param("channels")
        input_step, weight_step = self._steps(-1)
        if len(self.shape.axes) > 1:
            # A window of one column is read as one row.
            input_row, weight_row = self._steps(0)
            input_step = choose(self._is_column, input_row, input_step)
            weight_step = choose(self._is_column, weight_row, weight_step)
        return {
            "channels": channels,
            "depth_multiplier": self.multiplier,
            "input_step": input_step,
            "weight_step": weight_step,
        }

    @cached_property
    def window_sizes(self) -> dict[str, Term]:
        """The rest of what it must know: its taps, and the gaps between its rows."""
        *outer, last = (self._count(axis) for axis in self.shape.axes)
        if not outer:
            return {"columns": last}
        columns = choose(self._is_column, outer[0], last)
        sizes = {"rows": choose(self._is_column, last, outer[0]), "columns": columns}
        if all(axis.kernel != 1 for axis in self.shape.axes):
            count = columns if isinstance(columns, int) else _field("columns")
            steps = zip(("input", "weight"), self._steps(0), self._steps(-1), strict=True)
            for name, down, along in steps:
                row = choose(self.takes_runs and self._is_column, along, down)
                sizes[f"{name}_gap"] = row - count * self.size(f"{name}_step")
        return sizes

    @property
    def fields(self) -> dict[str, Term]:
        """Those of the `sizes` that are not known numbers. They travel in `layer`."""
        return _unknown(self.sizes)

    @property
    def window_fields(self) -> dict[str, Term]:
        return _unknown(self.window_sizes)

    def size(self, name: str) -> Term:
        size = self.sizes[name] if name in self.sizes else self.window_sizes[name]
        return size if isinstance(size, int) else _field(name)

    @property
    def shift_bytes(self) -> int:
        """A layer keeps each shift in a byte, unless vectors load them."""
        return 1 if self.holds_constants and not self.group.is_vector else 4

    @property
    def checks_multipliers(self) -> bool:
        """Whether a call must find out `SUITS_LANES`."""
        return self.group.is_vector and not self.holds_constants

    @property
    def flags(self) -> list[str]:
        """What the checks of a call's scales find out."""
        return ["suits_lanes", "scales_up"] * self.checks_multipliers

    # The function of one window.

    @property
    def window_locals(self) -> list[Local]:
        return locals_among(
            t for each in self.tap_loops for t in (each.input_step, each.weight_step)
        )

    @property
    def stretch(self) -> Term:
        """The neighbouring output channels that are cut into groups."""
        return self.size("depth_multiplier" if self.group.shares_input else "channels")

    @property
    def has_stretches(self) -> bool:
        """Whether there are several, one for each input channel."""
        return self.group.shares_input and self.size("channels") != 1

    @property
    def stretch_end(self) -> Term:
        return _field("end") if self.has_stretches else self.stretch

    @property
    def group_start(self) -> Term:
        """The last group of a stretch overlaps the one before it."""
        size, stretch, following = self.group.size, self.stretch, Variable("next")
        is_whole = size == 1 or (isinstance(stretch, int) and stretch % size == 0)
        overlaps = not is_whole and self.group.loads != "partial"
        return least(following, self.stretch_end - size) if overlaps else following

    @property
    def group_end(self) -> Term:
        end = _field("channel") + self.group.size
        return least(end, self.stretch_end) if self.group.loads == "partial" else end

    @property
    def has_groups(self) -> bool:
        """Whether a stretch may have several."""
        return at_most(self.stretch, self.group.size) is not True

    @property
    def tap_loops(self) -> list[TapLoop]:
        """Outermost first."""
        steps = (let(name, self.size(name)) for name in ("input_step", "weight_step"))
        loops = [TapLoop("columns", self.size("columns"), *steps)]
        if "input_gap" in self.window_sizes:
            gaps = self.size("input_gap"), self.size("weight_gap")
            loops.insert(0, TapLoop("rows", self.size("rows"), *gaps))
        return loops if any(axis.kernel != 1 for axis in self.shape.axes) else []

    @property
    def has_taps(self) -> Condition:
        """Padding may be wider than the window, and dilation wider than the input."""
        if all(_is_never_empty(axis) for axis in self.shape.axes):
            return True
        counts = (name for name in ("rows", "columns") if name in self.window_fields)
        return all_of(*(unequal(_field(name), 0) for name in counts))

    # The walk.

    @property
    def share(self) -> Share:
        return Share(self.shape.images, self.shape.axes[0].pooled, self.has_parts)

    @property
    def output_loops(self) -> list[Loop]:
        ranges = [(self.share.begin, self.share.end), (0, self.shape.width.pooled)]
        return [
            Loop(
                f"o{axis.letter}",
                *span,
                step=self._run(axis),
                locals=tuple(locals_among((self._first(axis), self._count(axis)))),
                spares_stack=self.spares_stack,
            )
            for axis, span in zip(self.shape.axes, ranges, strict=False)
        ]

    def _run(self, axis: AxisShape) -> Term:
        if axis is self.shape.width:
            return Variable("alike") if self.has_runs else 1
        return choose(self._runs_down, Variable("alike"), 1)

    @property
    def takes_runs(self) -> bool:
        """Whether the function of a window loops over a run. That saves a kernel its dispatch."""
        return not (self.shape.is_fixed or self.holds_constants)

    @property
    def _runs_down(self) -> Condition:
        """Whether a run goes down the rows, as each has one window. So it is in a 1-d model."""
        return self.takes_runs and len(self.shape.axes) > 1 and equal(self.shape.width.pooled, 1)

    @property
    def any_run_step(self) -> Term:
        down = self._source("stride", 0) * self._source("input_size", -1)
        return choose(self._runs_down, down, self._source("stride", -1)) * param("channels")

    @property
    def has_runs(self) -> bool:
        """Whether it pays to work out only the first of a row's windows that no edge cuts."""
        axes = fixed_axes(self.shape)
        return axes is None or (self.shape.width.clips and len(axes[-1].whole) > 1)

    @property
    def run_length(self) -> Term:
        """The windows that have the same taps inside as the current one, from it on."""
        width = self.shape.width
        end = (
            least(width.whole_end, self.share.end) if len(self.shape.axes) == 1 else width.whole_end
        )
        along = choose(equal(self._count(width), width.kernel), end - width.output, 1)
        rows = self.shape.axes[0]
        # Worked out where it is needed, it takes no room on the stack.
        last = rows.whole_end.value if isinstance(rows.whole_end, Local) else rows.whole_end
        assert isinstance(last, int | Expr)
        is_down = all_of(self._runs_down, equal(self._count(rows), rows.kernel))
        return choose(is_down, least(last, self.share.end) - rows.output, along)

    @property
    def run_step(self) -> Term:
        """In the input, from one of them to the next."""
        return self.shape.width.stride * self.size("channels")

    @property
    def input_offset(self) -> Term:
        """Of the window's first tap inside the input. If it has none, this is never read."""
        pixel = sum(
            (axis.output * axis.stride + self._first(axis) * axis.dilation - axis.before)
            * axis.pitch
            for axis in self.shape.axes
        )
        return self.shape.offset("full", pixel)

    @property
    def weight_offset(self) -> Term:
        taps = sum(self._first(axis) * axis.tap_pitch for axis in self.shape.axes)
        return taps * self.output_channels

    @property
    def output_channels(self) -> Term:
        return self.size("channels") * self.size("depth_multiplier")

    def output_offset(self, pixel: Term) -> Term:
        return (self.shape.image * self.shape.pooled_plane + pixel) * self.output_channels

    @property
    def shared_outputs(self) -> tuple[Term, Term]:
        """Where this call's outputs of the current image start, and how many they are."""
        pitch = self.shape.axes[0].pooled_pitch
        count = (self.share.end - self.share.begin) * pitch * self.output_channels
        return self.output_offset(self.share.begin * pitch), count

    @property
    def walk_locals(self) -> tuple[Local, ...]:
        wanted = (*self.shape.locals, self.shape.width.whole_end)
        return needed(wanted, wanted)

    @property
    def _is_column(self) -> Condition:
        """Whether the inner loop goes down a window. A kernel's takes the longer way."""
        width, height = (self._source("kernel_size", axis) for axis in (-1, 0))
        return below(width, height) if self.takes_runs else equal(width, 1)

    def _source(self, field: str, axis: int) -> Term:
        """A size of one axis. A kernel reads it from the params."""
        if not self.shape.is_fixed:
            return param(f"{field}[{axis % len(self.shape.axes)}]")
        known = self.shape.axes[axis]
        # A tap further on than the input is long is never read, and its offset might not fit.
        gap = least(known.dilation, known.size)
        return {"input_size": known.size, "kernel_size": known.kernel, "dilation": gap}[field]

    def _steps(self, axis: int) -> tuple[Term, Term]:
        """From one tap to the next, in the input and the weights: along a row (-1), or down (0)."""
        channels = self.shape.channels if self.shape.is_fixed else param("channels")
        pixels, taps = (
            self._source(field, -1) if axis == 0 else 1 for field in ("input_size", "kernel_size")
        )
        return self._source("dilation", axis) * pixels * channels, taps * channels * self.multiplier

    def _first(self, axis: AxisShape) -> Term:
        first = _taps_before(axis, axis.before) if axis.clips_begin else 0
        return let(f"{axis.letter}_first", first)

    def _count(self, axis: AxisShape) -> Term:
        end = _taps_before(axis, axis.before + axis.size) if axis.clips_end else axis.kernel
        return let(f"{axis.letter}_taps", end - self._first(axis))


def _field(name: str) -> Term:
    return Part(_LAYER, f"{{}}->{name}")


def _unknown(sizes: dict[str, Term]) -> dict[str, Term]:
    return {name: size for name, size in sizes.items() if not isinstance(size, int)}


def _taps_before(axis: AxisShape, edge: Term) -> Term:
    return Call("taps_before", (edge, axis.output * axis.stride, axis.kernel, axis.dilation))


def _is_never_empty(axis: AxisShape) -> bool:
    last_start = (axis.pooled - 1) * axis.stride
    reach = below(axis.before, axis.span), below(last_start, axis.before + axis.size)
    return not axis.clips or all_of(*reach, at_most(axis.dilation, axis.size)) is True
