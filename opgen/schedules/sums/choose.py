"""Lists the schedules of a quantized average or mean, best first.

A window of few taps has sums that fit 16 bits, and is divided by a multiplication. A layer knows
whether its windows are such. A kernel has schedules for both.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from opgen.schedules import needs
from opgen.schedules.lanes import Lanes, packed_lanes
from opgen.schedules.merging import as_global, is_global, merged
from opgen.schedules.rows.choose import plain_walk, row_schedules
from opgen.schedules.rows.each_window import Option
from opgen.schedules.rows.run_maker import RunMaker
from opgen.schedules.schedule import Need, Schedule
from opgen.schedules.shape import Shape
from opgen.schedules.sums.long_sums import LongSums, RowSums, long_run
from opgen.schedules.sums.strided_sums import strided_sums
from opgen.schedules.task import FEW_TAPS, Task
from opgen.schema.reductions import Finish
from opgen.schema.targets import Capability
from opgen.symbolic.conditions import Condition, IsTrue, all_of, any_of, at_most, below, equal
from opgen.symbolic.terms import Call, Term, Variable, least

# With fewer taps, packing sums in plain words saves less than unpacking them costs.
_LEAST_TAPS_IN_WORDS = 8
# The shifts of a mean that is finished in 32 bits. `is_short_mean` in C tests the same.
_SHORT_SHIFTS = range(-15, 0)


def sum_schedules(task: Task) -> Iterator[Schedule]:
    task = replace(task, shape=merged(task.shape))
    few = _few_taps(task)
    short = replace(task, has_few_taps=True)
    lanes = packed_lanes(task.target, task.variant.dtype, task.reduction.named_finish)
    known = short if few.holds is True else task
    scalars = Lanes(task.variant.dtype, indexed=False)
    in_rows = lanes if lanes.is_vector and not task.sums.in_words else scalars
    if not task.for_speed:
        # Vectors take little more code, unless they overhang or the window has three axes.
        fits = RunMaker(task, task.shape, in_rows).overhangs is False and not task.shape.depth
        yield from row_schedules(known, in_rows if fits and known.has_few_taps else scalars)
        return
    if lanes.is_vector and task.shape.channels == 1:
        yield from _along_rows(known, in_rows)
        if in_rows.is_vector and is_global(task.shape) is not True:
            yield from (each.needing(few) for each in strided_sums(short, in_rows))
    elif lanes.is_vector:
        if _has_narrow_pixels(task, in_rows):
            yield from (each.needing(few) for each in strided_sums(short, in_rows))
        yield _short_across_channels(short, lanes).needing(few)
    # The kernel of a mean has only global windows, which gain nothing from runs.
    if few.holds is not False and (task.shape.is_fixed or is_global(task.shape) is not True):
        if in_rows.is_vector:
            yield from row_schedules(short, in_rows, (few, needs.several_channels(task)))
        if not in_rows.is_vector or task.shape.channels == 1:
            yield from row_schedules(short, scalars, (few,))
    if lanes.is_vector and task.shape.channels != 1:
        yield _across_channels(task, lanes, "long")
    if task.shape.is_fixed:
        yield from row_schedules(task, scalars)
    elif task.target.sums and task.target_has(Capability.SMALL_STACK):
        yield _walk(LongSums, task, scalars, "scalar")
    else:
        yield plain_walk(task, scalars, variety="scalar")


def _has_narrow_pixels(task: Task, lanes: Lanes) -> bool:
    """Whether a microcontroller's layer has too few channels to fill a vector."""
    shape = task.shape
    few = shape.is_fixed and below(shape.channels, lanes.count) is True
    return few and task.target_has(Capability.SMALL_STACK) and is_global(shape) is not True


def _few_taps(task: Task) -> Need:
    taps = _most_taps(task.shape)
    few = at_most(taps, FEW_TAPS)
    what = f"windows of at most {FEW_TAPS} taps"
    if task.reduction.named_finish is not Finish.REQUANTIZED_MEAN:
        return Need(few, what)
    fits: Condition = IsTrue(Call("is_short_mean", (taps, Variable("shift"))))
    if task.scalars and isinstance(taps, int):
        fits = int(task.scalars["shift"]) - (taps.bit_length() - 1) in _SHORT_SHIFTS
    is_bytes = task.variant.dtype.bits == 8
    return Need(all_of(is_bytes, few, fits), f"{what}, 8-bit elements and a moderate scale")


def _most_taps(shape: Shape) -> Term:
    return math.prod(a.size if a.is_adaptive else least(a.kernel, a.size) for a in shape.axes)


def _short_across_channels(task: Task, lanes: Lanes) -> Schedule:
    """For the windows of few taps that the row schedules would not write out."""
    shape = task.shape
    taps, is_whole = _most_taps(shape), is_global(shape)
    if shape.is_fixed:
        large = all_of(len(shape.axes) == 1, any_of(is_whole, below(task.target.unroll_taps, taps)))
    else:
        large, task = is_whole, replace(task, shape=as_global(shape))
    worthy = not task.sums.in_words or at_most(_LEAST_TAPS_IN_WORDS, taps)
    deep = not shape.is_fixed and shape.depth and task.target_has(Capability.SMALL_STACK)
    return _across_channels(task, lanes, "short").needing(
        Need(all_of(large, worthy), "a large window that lies in one piece"),
        Need(not deep, "more stack than a kernel of three axes leaves"),
    )


def _across_channels(task: Task, lanes: Lanes, variety: str) -> Schedule:
    channels, count = task.shape.channels, lanes.count
    wanted = [Need(at_most(count, channels), f"at least {count} channels")]
    if task.sums.in_words:
        aligned = IsTrue(Call("is_word_aligned", (Variable(task.operator.source.c_name),)))
        wanted = [
            Need(equal(channels % count, 0), f"a multiple of {count} channels"),
            Need(aligned, f"an input that is aligned to {count} bytes"),
        ]
    return _walk(LongSums, task, lanes, variety).needing(*wanted)


def _along_rows(task: Task, lanes: Lanes) -> Iterator[Schedule]:
    shape, whole = task.shape, is_global(task.shape)
    if not shape.is_fixed:
        task = replace(task, shape=as_global(shape))
    width = task.shape.width
    long_rows = all_of(
        shape.is_fixed or whole,
        not (width.clips or width.is_adaptive),
        at_most(2 * lanes.count, width.kernel),
    )
    what = f"windows whose rows all have {2 * lanes.count} taps or more"
    yield _walk(RowSums, task, lanes, "").needing(needs.vectors(task, lanes), Need(long_rows, what))


def _walk(kind: type[LongSums], task: Task, lanes: Lanes, variety: str) -> LongSums:
    maker = RunMaker(task, task.shape, lanes, stem=f"{variety}_" if variety else "")
    run = long_run(maker)
    options = (Option(True, run.along_rows() if kind is RowSums else run),)
    return kind(task, task.shape, lanes, (), variety, maker=maker, options=options)
