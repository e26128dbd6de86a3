"""A layer as a matrix product: each pixel's patch of inputs, times each channel's weights."""

from dataclasses import dataclass, fields, replace
from typing import Self

from opgen.schedules.rows.stretches import FixedAxis
from opgen.shapes.geometry import Geometry
from opgen.symbolic.conditions import Condition, all_of, below, equal
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Part, Term, Variable

_COUNTS = ("images", "groups", "inputs", "outputs")
_LAYER = Variable("layer")
# The current pixel of the output.
Y, X = Variable("y"), Variable("x")


def known(term: Term) -> int:
    """A term of a fixed problem."""
    assert isinstance(term, int)
    return term


@dataclass(frozen=True)
class Direction:
    """An axis. No edge cuts the windows of `whole` outputs, from output `first_whole` on."""

    size: Term = 1
    outputs: Term = 1
    kernel: Term = 1
    stride: Term = 1
    before: Term = 0
    dilation: Term = 1
    first_whole: Term = 0
    whole: Term = 1

    @classmethod
    def of(cls, axis: FixedAxis) -> Self:
        whole, dilation = axis.whole, axis.dilation if axis.kernel > 1 else 1
        window = axis.kernel, axis.stride, axis.before, dilation
        return cls(axis.size, axis.pooled, *window, whole.start if whole else 0, len(whole))

    @property
    def is_cut(self) -> bool:
        return self.whole != self.outputs

    def position(self, output: Term, tap: Term = 0) -> Term:
        """In the padding before the input it wraps round, and so is not below `size`."""
        return output * self.stride + tap * self.dilation - self.before

    def is_whole(self, output: Term) -> Condition:
        return not self.is_cut or below(output - self.first_whole, self.whole)

    def is_inside(self, position: Term) -> Condition:
        return not self.is_cut or below(position, self.size)


@dataclass(frozen=True)
class Problem:
    """`inputs` and `outputs` are the channels of one group.

    For `optimize: size` its terms are fields of the C's `layer`, so one product serves them all.
    """

    images: Term
    groups: Term
    inputs: Term
    outputs: Term
    rows: Direction
    columns: Direction
    # Whether to take the least scratch, at some cost in speed.
    saves_scratch: bool = False
    # Whether to keep its loops short, and to gather every kind of window in the same way.
    is_compact: bool = False
    # Whether a weight may take more than a byte.
    spends_flash: bool = False
    # Whether fewer bytes for each channel are worth an instruction or two.
    saves_flash: bool = False
    # Where its outputs are added to those that lie there, the shift of the line that does so.
    residual_shift: int | None = None
    # Whether its caller passes one multiplier and one shift for all channels.
    has_one_scale: bool = False
    # Whether it is an open linear layer, whose caller may pass the totals of weights in the bias.
    is_linear: bool = False

    @property
    def is_fixed(self) -> bool:
        return isinstance(self.images, int)

    @property
    def depth(self) -> Term:
        """The inputs of one patch, and the weights of one channel."""
        return self.rows.kernel * self.columns.kernel * self.inputs

    @property
    def pixels(self) -> Term:
        """Of one image of the output."""
        return self.rows.outputs * self.columns.outputs

    @property
    def input_pixel(self) -> Term:
        return self.groups * self.inputs

    @property
    def output_pixel(self) -> Term:
        return self.groups * self.outputs

    @property
    def output_size(self) -> Term:
        return self.images * self.pixels * self.output_pixel

    @property
    def input_row(self) -> Term:
        return self.columns.size * self.input_pixel

    @property
    def image_loop(self) -> Loop:
        return Loop("image", 0, self.images)

    @property
    def group_loop(self) -> Loop:
        return Loop("group", 0, self.groups)

    @property
    def first_input(self) -> Term:
        """Of the current image and group."""
        image = self.image_loop.index * (self.rows.size * self.input_row)
        return image + self.group_loop.index * self.inputs

    @property
    def first_output(self) -> Term:
        image = self.image_loop.index * (self.pixels * self.output_pixel)
        return image + self.group_loop.index * self.outputs

    @property
    def window(self) -> "Window":
        return Window(self)

    @property
    def is_cut(self) -> bool:
        return self.rows.is_cut or self.columns.is_cut

    @property
    def is_line(self) -> bool:
        """Whether all patches lie inside the input, equally far apart."""
        return self.rows.outputs == 1 and not self.is_cut

    @property
    def sizes(self) -> dict[str, Term]:
        """By the names of their fields in C."""
        named = {name: getattr(self, name) for name in _COUNTS}
        for axis in ("rows", "columns"):
            named |= {f"{axis}_{key}": value for key, value in vars(getattr(self, axis)).items()}
        return named


@dataclass(frozen=True)
class Window:
    """That of the current pixel, in loops over its taps. Offsets are from `first_input`."""

    problem: Problem

    @property
    def rows(self) -> Loop:
        return Loop("row", 0, self.problem.rows.kernel)

    @property
    def columns(self) -> Loop:
        return Loop("column", 0, self.problem.columns.kernel)

    def _offset(self, row: Term, column: Term) -> Term:
        problem = self.problem
        y, x = problem.rows.position(Y, row), problem.columns.position(X, column)
        return y * problem.input_row + x * problem.input_pixel

    @property
    def is_small(self) -> bool:
        """Whether loops over its taps would take longer than copying them."""
        problem = self.problem
        if problem.is_compact or not problem.is_fixed:
            return False
        return known(problem.depth) <= min(9 * known(problem.inputs), 36)

    @property
    def is_whole(self) -> Condition:
        return all_of(self.problem.rows.is_whole(Y), self.problem.columns.is_whole(X))

    @property
    def corner(self) -> Term:
        return self._offset(0, 0)

    @property
    def has_row(self) -> Condition:
        rows = self.problem.rows
        return rows.is_inside(rows.position(Y, self.rows.index))

    @property
    def has_tap(self) -> Condition:
        columns = self.problem.columns
        return columns.is_inside(columns.position(X, self.columns.index))

    @property
    def tap(self) -> Term:
        return self._offset(self.rows.index, self.columns.index)

    @property
    def weight(self) -> Term:
        """That tap's first, among those of a channel."""
        taps = self.rows.index * self.problem.columns.kernel + self.columns.index
        return taps * self.problem.inputs

    @property
    def is_run(self) -> Condition:
        """Whether the taps of the current row lie side by side inside the input."""
        problem, columns = self.problem, self.problem.columns
        are_adjacent = all_of(equal(columns.dilation, 1), equal(problem.groups, 1))
        return all_of(columns.kernel != 1, columns.whole != 0, are_adjacent, columns.is_whole(X))

    @property
    def run(self) -> Term:
        return self._offset(self.rows.index, 0)

    @property
    def run_length(self) -> Term:
        return self.problem.columns.kernel * self.problem.inputs


def any_problem(layer: Problem) -> Problem:
    """One for all layers like this. If it `saves_flash`, its fields have 16 bits."""
    saves_flash = layer.saves_flash and max(map(known, layer.sizes.values())) < 2**16

    def field(name: str) -> Term:
        return Part(_LAYER, f"{'(size_t)' * saves_flash}{{}}->{name}")

    def direction(axis: str) -> Direction:
        return Direction(*(field(f"{axis}_{each.name}") for each in fields(Direction)))

    images, groups, inputs, outputs = map(field, _COUNTS)
    axes = direction("rows"), direction("columns")
    return Problem(images, groups, inputs, outputs, *axes, saves_flash=saves_flash)


def layer_problem(geometry: Geometry) -> Problem:
    """In the form with the fewest loops. No form changes the order of the weights."""
    axes = (
        FixedAxis(a.size, a.pooled, a.kernel, a.stride, a.before, a.dilation) for a in geometry.axes
    )
    rows, columns = [Direction(), Direction(), *map(Direction.of, axes)][-2:]
    images, groups = geometry.batch, geometry.groups
    inputs: Term = geometry.group_channels
    for _ in range(2):
        # A window that takes whole rows has each of them as one pixel.
        if columns.kernel == columns.size and not columns.is_cut and 1 in (groups, columns.size):
            rows, columns, inputs = Direction(), rows, inputs * columns.size
    problem = Problem(images, groups, inputs, geometry.depth_multiplier, rows, columns)
    if _is_one_to_one(rows) and _is_one_to_one(columns):
        pixels = images * rows.size * columns.size
        line = Direction(size=pixels, outputs=pixels, whole=pixels)
        return replace(problem, images=1, rows=Direction(), columns=line)
    return problem


def _is_one_to_one(axis: Direction) -> bool:
    return axis.kernel == 1 and axis.size == axis.outputs and not axis.is_cut
