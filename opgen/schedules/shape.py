"""A function's geometry as terms: numbers in a layer, C expressions in a kernel."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

from opgen.schedules.axis import AxisShape
from opgen.schema.types import Layout
from opgen.shapes.geometry import Geometry, Kind, Plane
from opgen.symbolic.conditions import Condition, all_of, at_most, equal
from opgen.symbolic.loops import Loop, locals_among, needed
from opgen.symbolic.terms import Local, Node, Part, Term, Variable, size_of_element, variables

AXIS_NAMES = ("depth", "height", "width")
_WINDOW_FIELDS = ("size", "pooled", "kernel", "stride", "before", "dilation")
_PARAMS, _CHECKED = Variable("params"), Variable("shape")


@dataclass(frozen=True)
class Shape:
    """`images` of `channels` interleaved planes. Channels-first has one channel an image.

    A kernel's terms need its `locals` declared.
    """

    kind: Kind
    images: Term
    channels: Term
    axes: tuple[AxisShape, ...]
    locals: tuple[Local, ...] = ()

    @property
    def is_fixed(self) -> bool:
        """Whether it is a layer's."""
        return isinstance(self.images, int)

    @property
    def width(self) -> AxisShape:
        return self.axes[-1]

    @property
    def height(self) -> AxisShape | None:
        return self.axes[-2] if len(self.axes) > 1 else None

    @property
    def depth(self) -> AxisShape | None:
        return self.axes[-3] if len(self.axes) > 2 else None

    @property
    def plane(self) -> Term:
        return self.axes[0].size * self.axes[0].pitch

    @property
    def pooled_plane(self) -> Term:
        return self.axes[0].pooled * self.axes[0].pooled_pitch

    @property
    def taps(self) -> Term:
        return self.axes[0].kernel * self.axes[0].tap_pitch

    @property
    def may_be_empty(self) -> bool:
        return any(axis.may_be_empty for axis in self.axes)

    @property
    def occupied(self) -> Condition:
        """Whether every window is sure to have an element."""
        return all_of(*(at_most(a.dilation, a.size) for a in self.axes if a.may_be_empty))

    def with_rows_joined(self) -> "Shape":
        """Where each window takes whole rows of a plane, the same pooling along one axis."""
        height, width = self.height, self.width
        if not (self.kind == "window" and len(self.axes) == 2 and height and height.pooled != 1):
            return self
        whole_rows = width.kernel == width.size and width.pooled == 1 and not width.clips
        if not (whole_rows and height.dilation == 1 and not height.clips):
            return self
        size, kernel, stride = (n * width.size for n in (height.size, height.kernel, height.stride))
        joined = AxisShape(width.name, size, height.pooled, kernel, stride)
        return replace(self, axes=(joined,))

    def count(self, plane: Plane) -> Term:
        return self.images * (self.plane if plane == "full" else self.pooled_plane) * self.channels

    @property
    def image(self) -> Term:
        """The current image."""
        return Loop("image", 0, self.images).index

    @property
    def channel_loop(self) -> Loop:
        return Loop("c", 0, self.channels)

    @property
    def pooled_pixel(self) -> Term:
        return sum(axis.output * axis.pooled_pitch for axis in self.axes)

    @property
    def pooled_row(self) -> Term:
        return sum(axis.output * axis.pooled_pitch for axis in self.axes[:-1])

    def offset(self, plane: Plane, pixel: Term = 0, channel: Term = 0) -> Term:
        """Where an element of the current image lies, in a tensor of `plane`'s shape."""
        pixels = self.plane if plane == "full" else self.pooled_plane
        return (self.image * pixels + pixel) * self.channels + channel

    def image_bytes(self, tensor: str) -> Term:
        """The bytes of one image of a full tensor."""
        return self.plane * self.channels * size_of_element(tensor)

    def output_loops(
        self, begin: Term, end: Term, used: Iterable[Node | int] | None = None
    ) -> list[Loop]:
        """Over each axis's outputs; the first axis's from `begin` to `end`.

        Each declares what the `used` terms need of its window, or else the window's bounds.
        """
        terms = [t for a in self.axes for t in (a.begin, a.end)] if used is None else list(used)
        ranges = [(begin, end), *((0, axis.pooled) for axis in self.axes[1:])]
        named = {each.name: each for each in variables(*terms)}

        def own(axis: AxisShape) -> tuple[Local, ...]:
            counted = named.get(f"{axis.letter}_counted", 0)
            bounds = locals_among((axis.begin, axis.end, axis.taps, counted))
            return tuple(sorted(needed(bounds, terms), key=bounds.index))

        return [
            replace(axis.output_loop(*span), locals=own(axis))
            for axis, span in zip(self.axes, ranges, strict=True)
        ]

    def corner(self, axes: Iterable[AxisShape]) -> Term:
        """What `axes` add to the position of an unpadded window's first tap."""
        return sum(axis.output * (axis.stride * axis.pitch) for axis in axes)

    # These three give what `axes` add to the position of the current tap, and to the position and
    # the number of the window's first tap inside the input.

    def pixel(self, axes: Iterable[AxisShape]) -> Term:
        return sum(axis.coordinate * axis.pitch for axis in axes)

    def first_pixel(self, axes: Iterable[AxisShape]) -> Term:
        return sum(axis.begin * axis.pitch for axis in axes)

    def first_tap_number(self, axes: Iterable[AxisShape]) -> Term:
        return sum(axis.first_tap * axis.tap_pitch for axis in axes)

    def fixing(self, **fields: tuple[Term | None, ...]) -> "Shape":
        """This shape with some fields known. Each tuple is for the last axes; None is unknown."""
        axes = list(self.axes)
        for field, values in fields.items():
            for number, value in enumerate(values, start=-len(values)):
                if value is not None:
                    axes[number] = replace(axes[number], **{field: value})  # type: ignore[arg-type]
        return replace(self, axes=_with_pitches(axes))

    def matches(self, special: "Shape") -> Condition:
        """Whether this shape has the values that `special` fixes."""
        pairs = itertools.product(zip(self.axes, special.axes, strict=True), _WINDOW_FIELDS)
        return all_of(*(equal(getattr(a, field), getattr(b, field)) for (a, b), field in pairs))


def fixed_shape(geometry: Geometry, layout: Layout) -> Shape:
    kind, sources = geometry.kind, geometry.axes
    if kind == "adaptive" and all(axis.size % axis.pooled == 0 for axis in sources):
        # Equal windows that tile the input can take the window schedules.
        kind = "window"
        sources = tuple(
            replace(axis, kernel=axis.size // axis.pooled, stride=axis.size // axis.pooled)
            for axis in sources
        )
    axes = [
        AxisShape(
            name,
            **{field: getattr(axis, field) for field in (*_WINDOW_FIELDS, "after")},
            is_adaptive=kind == "adaptive",
        )
        for name, axis in zip(AXIS_NAMES[-geometry.rank :], sources, strict=True)
    ]
    channels = geometry.channels if layout is Layout.CHANNELS_LAST else 1
    images = geometry.batch * geometry.channels // channels
    return Shape(kind, images, channels, _with_pitches(axes))


def run_time_shape(kind: Kind, rank: int, layout: Layout, in_params: bool = False) -> Shape:
    """With `in_params`, the terms read the caller's params, and no copy of them."""
    names = AXIS_NAMES[-rank:]
    if in_params:
        batch, channels = (param(field) for field in ("batch", "channels"))
        copies = []
        axes = [_axis_in_params(kind, name, number) for number, name in enumerate(names)]
    else:
        batch, channels = (Part(_CHECKED, f"{{}}->{field}") for field in ("batch", "channels"))
        copies = [
            Local(name, Part(_CHECKED, f"{{}}->axis[{number}]"), "const axis_t")
            for number, name in enumerate(names)
        ]
        axes = [_copied_axis(copy) for copy in copies]
    axes = [replace(axis, is_adaptive=kind == "adaptive") for axis in axes]
    if kind == "window":
        axes = [replace(axis, after=padding_after(number)) for number, axis in enumerate(axes)]
    if kind == "global":
        kind, axes = "window", [AxisShape(a.name, a.size, 1, a.size, a.size) for a in axes]
    if layout is Layout.CHANNELS_FIRST:
        images = Local("images", batch * channels)
        return Shape(kind, images, 1, _with_pitches(axes), (images, *copies))
    images, interleaved = Local("images", batch), Local("channels", channels)
    return Shape(kind, images, interleaved, _with_pitches(axes), (images, interleaved, *copies))


def padding_after(number: int) -> Term:
    """The padding after a kernel's axis, for a function that has the params."""
    return Part(_PARAMS, f"(size_t)({{0}}->padding[{number}] + {{0}}->extra_padding[{number}])")


def param(field: str) -> Term:
    """A field of a kernel's params."""
    return Part(_PARAMS, f"(size_t){{}}->{field}")


def _copied_axis(copy: Local) -> AxisShape:
    size, pooled, kernel, stride, before, gap = (Part(copy, f"{{}}.{f}") for f in _WINDOW_FIELDS)
    return AxisShape(copy.name, size, pooled, kernel, stride, before, gap)


def _axis_in_params(kind: Kind, name: str, number: int) -> AxisShape:
    size = param(f"{'output' if kind == 'unpool' else 'input'}_size[{number}]")
    pooled = Part(_CHECKED, f"{{}}->pooled[{number}]")
    if kind == "adaptive":
        return AxisShape(name, size, pooled)
    fields = ("kernel_size", "stride", "padding", "dilation")
    kernel, stride, before, dilation = (param(f"{field}[{number}]") for field in fields)
    return AxisShape(name, size, pooled, kernel, stride, before, dilation)


def _with_pitches(axes: list[AxisShape]) -> tuple[AxisShape, ...]:
    result = [axes[-1]]
    for axis in reversed(axes[:-1]):
        inner = result[0]
        pitches = {
            "pitch": inner.size * inner.pitch,
            "pooled_pitch": inner.pooled * inner.pooled_pitch,
            "tap_pitch": inner.kernel * inner.tap_pitch,
        }
        result.insert(0, replace(axis, **pitches))  # type: ignore[arg-type]
    return tuple(result)
