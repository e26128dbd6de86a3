"""The schedule that walks the rows of outputs in order, with lanes across the channels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from opgen.geometry import INT32_MAX
from opgen.plan.carry import Carry
from opgen.plan.lanes import Lanes
from opgen.plan.rows import Row, has_taps, row_plans
from opgen.plan.runs import Run, RunMaker, Window
from opgen.plan.schedule import Schedule
from opgen.plan.shape import Shape
from opgen.plan.stretches import FixedAxis, fixed_axes
from opgen.plan.terms import Condition, Expr, Term, all_of, below, round_up
from opgen.schema.arguments import Variant
from opgen.schema.targets import Target

# The windows that a kernel writes out tap by tap, by rank.
_COMMON_WINDOWS: dict[int, tuple[Window, ...]] = {
    1: ((2,), (3,), (4,)),
    2: ((2, 2), (3, 3)),
    3: ((2, 2, 2), (None, 3, 3)),
}
# Vectors and in-order cores cannot hide the cost of a loop's turn, and so get more.
_FURTHER_WINDOWS: dict[int, tuple[Window, ...]] = {
    1: ((5,),),
    2: ((1, 2), (2, 1), (None, 2), (None, 3), (None, 4), (None, 5), (None, 1)),
    3: ((1, 2, 2),),
}
# What a run's loops and call add to its code, in taps.
_RUN_WEIGHT = 6


@dataclass(frozen=True)
class Choice:
    when: Condition
    run: Run


@dataclass(frozen=True)
class Direct(Schedule):
    """A row is one of `rows`, which are planned now, or else is split into runs at run time.

    Those are then the first of `choices` that fits. Where a pixel's last vector `spills` into
    the next pixel, the last windows of a tensor have no room for it, and take `near_end`.
    Positions are tap numbers if `numbered`. A kernel passes its runs' arguments `in_record`.
    One that `spares_stack` keeps the compiler from holding derived values across its loops.
    """

    nest = "direct"

    rows: tuple[Row, ...] = ()
    choices: tuple[Choice, ...] = ()
    near_end: Run | None = None
    spills: Condition = False
    overlaps: bool = True
    numbered: bool = False
    in_record: bool = False
    spares_stack: bool = False

    @property
    def runs(self) -> list[Run | Carry]:
        planned = [call.run for row in self.rows for call in row.calls]
        runs = [*planned, *(choice.run for choice in self.choices), self.near_end]
        return list({run.name: run for run in runs if run}.values())

    @property
    def finds_runs(self) -> bool:
        """Whether the walk at run time ever takes more than one window at a time."""
        return any(not choice.run.single for choice in self.choices)

    @property
    def may_run_down(self) -> bool:
        return self.in_record and len(self.shape.axes) > 1

    @property
    def constants(self) -> dict[str, Term]:
        """The fields of the record that are the same for every run."""
        fields = {name: term for run in self.runs for name, term in run.arguments.items()}
        return {name: term for name, term in fields.items() if not name.endswith("_taps")}

    @property
    def record(self) -> list[str]:
        if not self.in_record:
            return []
        return [
            *(["corner"] if self.lanes.indexed else []),
            "count",
            *(str(axis.taps) for axis in self.shape.axes),
            *self.constants,
        ]

    def field(self, name: Term, record: str = "run.") -> Term:
        """A run's argument, from the record if there is one."""
        return Expr(f"{record}{name}") if self.in_record and isinstance(name, Expr) else name

    def reach(self, channels: Term) -> Term:
        """How far a pixel's vectors go, if that is beyond its channels."""
        return self.lanes.count if self.overlaps else round_up(channels, self.lanes.count)

    def last_tap(self, count: Term) -> Term:
        """Where the last tap of a run lies, from its first."""
        run = self.choices[-1].run

        def known(name: Term) -> Term:
            return (
                self.field(name, "run->") if self.in_record else run.arguments.get(str(name), name)
            )

        extent = sum((known(axis.taps) - 1) * known(axis.step) for axis in run.axes)
        return (count - 1) * known(run.advance) + extent

    @property
    def counted_axes(self) -> list[str]:
        """The axes along which the walk has to count each window's taps."""
        tests = [row.when for row in self.rows] + [each.when for each in self.choices]
        text = " ".join(map(str, [*tests, *(name for run in self.runs for name in run.arguments)]))
        return [axis.name for axis in self.shape.axes if str(axis.taps) in text]

    @property
    def weight(self) -> int:
        return sum(run.weight + _RUN_WEIGHT for run in self.runs)


@dataclass(frozen=True)
class Needs:
    """What a function asks of its schedule, beyond its shape."""

    variant: Variant
    target: Target
    has_parts: bool
    in_place: bool


def direct(
    name: str, when: Condition, shape: Shape, lanes: Lanes, unroll_taps: int, needs: Needs
) -> Direct:
    index, target = needs.variant.index, needs.target
    soft_double = lanes.dtype.name == "float64" and "float64" not in target.native_floats
    if target.in_order and soft_double and lanes.indexed:
        # One tap fills the registers, and several in a row would take too much stack.
        unroll_taps = 0
    maker = RunMaker(
        name,
        shape,
        lanes,
        numbered=index is not None and index.within == "window",
        # Pooling a channel twice would add its gradient twice, or in place find its own maximum.
        overlaps=needs.variant.operator.schedule != "route"
        and not (needs.in_place and lanes.indexed),
        unroll_taps=unroll_taps,
        unroll_channels=target.in_order and unroll_taps > 0,
        reach=_load_reach(target, lanes, shape),
        offset_registers=target.offset_registers if _is_plain_layer(shape, lanes) else 0,
    )
    schedule = Direct(name, when, shape, lanes, overlaps=maker.overlaps, numbered=maker.numbered)
    spills = lanes.is_vector and below(shape.channels, schedule.reach(shape.channels))
    axes = fixed_axes(shape)
    schedule = replace(schedule, spares_stack=axes is None and target.in_order)
    if not unroll_taps or (schedule.spares_stack and _is_heavy(shape, lanes, needs)):
        run = maker.generic(single=True, careful=spills is not False)
        return replace(schedule, choices=(Choice(True, run),))
    if spills:
        near_end = maker.generic(careful=True)
        schedule = replace(schedule, near_end=near_end, spills=spills)
    in_record = axes is None and shape.kind != "adaptive"
    walked = replace(schedule, choices=tuple(_choices(maker, axes, target)), in_record=in_record)
    # Parts divide the first axis, and a row that is also the last one never has room.
    if axes is None or (len(axes) == 1 and (needs.has_parts or spills)):
        return walked
    budget = unroll_taps * (9 if target.in_order else 2)
    # A carry's last vector goes over some channels again, after it has written the whole row.
    rereads = needs.in_place and shape.channels % lanes.count != 0
    for rows in row_plans(maker, axes, may_carry=target.in_order and not spills and not rereads):
        planned = replace(walked if spills else schedule, rows=rows)
        if planned.weight <= budget:
            return planned
    return walked


def _is_heavy(shape: Shape, lanes: Lanes, needs: Needs) -> bool:
    """Whether a kernel's runs would take a microcontroller's stack past 256 bytes."""
    routes = needs.variant.operator.schedule == "route"
    adds_in_library = routes and lanes.dtype.name not in needs.target.native_floats
    burdens = (len(shape.axes) == 3, lanes.dtype.bits == 64, lanes.indexed)
    return sum(burdens) > 1 or (lanes.indexed and shape.channels != 1) or adds_in_library


def _is_plain_layer(shape: Shape, lanes: Lanes) -> bool:
    """Whether a maximum takes only two registers, and the offsets of taps are known."""
    small = not lanes.dtype.is_float and lanes.dtype.bits <= 16
    return small and not lanes.indexed and not lanes.is_vector and isinstance(shape.images, int)


def _load_reach(target: Target, lanes: Lanes, shape: Shape) -> int | None:
    """Left to themselves, compilers give each tap a pointer, and run out of registers."""
    if target.vectors and lanes.is_vector and target.vectors.load_reach:
        return target.vectors.load_reach
    return INT32_MAX if target.in_order and not isinstance(shape.images, int) else None


def _choices(maker: RunMaker, axes: list[FixedAxis] | None, target: Target) -> Iterator[Choice]:
    shape, rank = maker.shape, len(maker.shape.axes)
    if shape.kind == "adaptive" or (axes and not axes[-1].whole):
        yield Choice(True, maker.generic(single=True))
        return
    if axes is None:
        # Taps that are neighbours in memory need no register for their step.
        known = shape.fixing(dilation=(1,)) if shape.channels == 1 else shape
        further = _FURTHER_WINDOWS[rank] if target.in_order or maker.lanes.is_vector else ()
        for window in _COMMON_WINDOWS[rank] + further:
            run = replace(maker, shape=known).run(window)
            if run.written <= maker.unroll_taps and not run.axes[-1].rest:
                pairs = zip(shape.axes, window, strict=True)
                tests = (f"run.{axis.taps} == {taps}" for axis, taps in pairs if taps)
                yield Choice(all_of(*tests, shape.matches(known)), run)
    elif all(axis.whole for axis in axes):
        run = maker.written_out(tuple(axis.kernel for axis in axes), hot=True)
        yield (choice := Choice(has_taps(shape, run.window), run))
        if choice.when is True:
            return
    yield Choice(True, maker.generic())
