"""The schedules of a depthwise convolution, best first."""

from collections.abc import Iterator
from dataclasses import dataclass

from opgen.quantization.lines import find_pivot
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules import needs
from opgen.schedules.lanes import Lanes
from opgen.schedules.schedule import Need, Schedule
from opgen.schedules.shape import param
from opgen.schedules.task import Task
from opgen.schedules.weighted.arithmetic import (
    COMPACT_SCALE,
    LANES,
    Arithmetic,
    arithmetics,
    compact_arithmetic,
)
from opgen.schedules.weighted.convolution import Convolution
from opgen.schedules.weighted.estimate import windows_work
from opgen.schedules.weighted.planes.choose import plane_code
from opgen.schedules.weighted.planes.code import PlaneCode
from opgen.schedules.weighted.problem import Problem, layer_problem
from opgen.schedules.weighted.scaling import folded, two_products_fit
from opgen.schedules.weighted.tiles import TiledCode
from opgen.schedules.weighted.tiling import best_tiling
from opgen.schedules.weighted.windows import SUITS_LANES, Group, Loads, WindowCode
from opgen.schema.costs import known_costs
from opgen.schema.targets import Capability, Products
from opgen.shapes.geometry import Geometry
from opgen.symbolic.conditions import at_most, equal

Code = TiledCode | PlaneCode | WindowCode

_WORD_GROUP = 4
# For inputs such as a colour image, or the three axes of a sensor.
_FEW_WORDS: list[tuple[Loads, int]] = [("words", 3), ("words", 2)]
_ONE_WORD: tuple[Loads, int] = ("words", 1)
# Past these, a layer has too many kinds of tile, or offsets too large, to be worth a search.
_MOST_TAPS, _MOST_CUT_WINDOWS, _MOST_OFFSET = 1024, 32, 2**28


@dataclass(frozen=True, kw_only=True)
class Weighted(Schedule):
    """It has `code` if it may serve. That holds no constants, so layers can share it."""

    code: Code | None


class WeightedTiles(Weighted):
    nest = "weighted_tiles"
    summary = "writes out the taps of a few neighbouring outputs, which share their loads"

    @property
    def at_a_time(self) -> int:
        return self.code.tiling.unit if isinstance(self.code, TiledCode) else 1

    @property
    def advice(self) -> list[str]:
        if isinstance(self.code, TiledCode) and self.code.epilogue.narrow_range:
            return ["an activation range of [-128, 127] would save a pass over the output"]
        return []


class WeightedPlanes(Weighted):
    nest = "weighted_planes"
    summary = "copies a channel's inputs to a padded plane, and writes out the taps of a tile"

    @property
    def at_a_time(self) -> int:
        return self.code.width * self.code.lanes if isinstance(self.code, PlaneCode) else 1


class WeightedWindows(Weighted):
    nest = "weighted_windows"
    summary = "finds the bounds of each window, and loops over its taps"

    @property
    def at_a_time(self) -> int:
        return self.code.group.size if isinstance(self.code, WindowCode) else 1


def weighted_schedules(
    task: Task, convolution: Convolution, lanes: Lanes, in_order: bool, maxima: tuple[int, ...]
) -> Iterator[Schedule]:
    """Only tiles can take `maxima`."""
    lanes = _usable(task, lanes)
    yield _tiles(task, convolution, lanes, in_order, maxima)
    if not maxima:
        yield from _windows(task, convolution, lanes)


def open_schedules(
    task: Task, convolution: Convolution, lanes: Lanes, geometry: Geometry
) -> Iterator[Schedule]:
    """For a layer on the caller's arrays."""
    lanes, core, costs = _usable(task, lanes), task.target.products, task.target.costs
    possible = [each for each in _windows(task, convolution, lanes) if each.when is not False]
    # Every kind of vector suits the same multipliers.
    windows = [possible[0], next(each for each in possible if each.when is True)]
    if core and costs:
        problem = layer_problem(task.shape, geometry.depth_multiplier, False, False)
        code = plane_code(problem, core, costs, not task.for_speed)
        assert isinstance(windows[0].code, WindowCode)
        other = windows_work(windows[0].code, geometry, known_costs()[costs], is_general=False)
        # The loops are smaller, so they win where the estimates are close.
        pays = not code or code.work(known_costs()[costs]).run < 0.95 * other.run
        wanted = (
            Need(not task.has_parts, "no `parts`"),
            Need(code is not None, "enough channels, and a window that fits the stack"),
            Need(pays, "enough outputs for each input that it copies"),
        )
        yield WeightedPlanes(task, task.shape, lanes, wanted, code=code)
    yield from windows


def _usable(task: Task, lanes: Lanes) -> Lanes:
    core = task.target.products
    return lanes if core and core.instructions != "plain" else Lanes(lanes.dtype, indexed=False)


def _tiles(
    task: Task, convolution: Convolution, lanes: Lanes, in_order: bool, maxima: tuple[int, ...]
) -> Schedule:
    core, channels = task.target.products, convolution.channels
    wanted = [
        needs.fixed_shape(task),
        needs.speed(task),
        Need(core is not None, "a microcontroller's target"),
    ]
    code = None
    if core and channels and task.for_speed:
        assert isinstance(convolution.multiplier, int)
        problem = layer_problem(
            task.shape, convolution.multiplier, task.has_parts, in_order, maxima
        )
        is_compact = convolution.is_compact and not convolution.epilogue.rounds_away
        pivot = find_pivot([channels], COMPACT_SCALE) if is_compact else None
        choices = (
            (compact_arithmetic(core),) if pivot else _safe_arithmetics(core, problem, channels)
        )
        wanted.append(Need(bool(choices), "biases and shifts that leave room in 32 bits"))
        if choices:
            tiling = best_tiling(problem, choices) if _is_modest(problem) else None
            wanted.append(
                Need(tiling is not None, "a window and padding small enough to write out")
            )
            code = TiledCode(tiling, convolution.epilogue, pivot) if tiling else None
    return WeightedTiles(task, task.shape, lanes, tuple(wanted), code=code)


def _safe_arithmetics(
    core: Products, problem: Problem, channels: WeightedSums
) -> tuple[Arithmetic, ...]:
    """Those in which these constants cannot overflow."""
    fits_lanes = channels.requantization.fits_lanes(channels.largest_sums)
    return tuple(
        each
        for each in arithmetics(core, problem.multiplier, two_products_fit(channels))
        if (fits_lanes if each.is_vector else folded(channels, each.rounds) is not None)
    )


def _is_modest(problem: Problem) -> bool:
    return problem.taps <= _MOST_TAPS and all(
        axis.cut_windows <= _MOST_CUT_WINDOWS
        and max(axis.size, axis.stride, axis.dilation) * axis.input_step <= _MOST_OFFSET
        for axis in (problem.rows, problem.columns)
    )


def _windows(task: Task, convolution: Convolution, lanes: Lanes) -> Iterator[Weighted]:
    multiplier = convolution.multiplier
    channels = task.shape.channels if task.shape.is_fixed else param("channels")

    spares_stack = task.target_has(Capability.SMALL_STACK) and not task.shape.is_fixed

    def schedule(group: Group, *wanted: Need) -> Weighted:
        known, epilogue = convolution.channels, convolution.epilogue
        code = WindowCode(
            task.shape, multiplier, group, task.has_parts, spares_stack, epilogue, bool(known)
        )
        if group.is_vector:
            suits = known.requantization.may_saturate_sums if known else SUITS_LANES
            wanted += (Need(suits, "no tiny multiplier beside a shift of 0 or more"),)
        return WeightedWindows(task, task.shape, lanes, wanted, group.name, code=code)

    core = task.target.products
    if core and not core.high_word and task.shape.is_fixed and not task.for_speed:
        # For size gcc keeps Thumb-1's sums on the stack anyway, so more of them can share an input.
        size = 2 * _WORD_GROUP
        enough = Need(at_most(size, multiplier), f"a depth multiplier of at least {size}")
        yield schedule(Group("words", size, shares_input=True), enough)
    usual, groups = _group_sizes(core)
    for loads, size in [*groups, _ONE_WORD]:
        # For size, a kernel keeps the groups that most layers can take, and one for the rest.
        worth = () if task.shape.is_fixed or size == usual else (needs.speed(task),)
        # A partial vector could serve one channel, but a word does that faster.
        fewest = 2 if loads == "partial" else size
        many = [Need(equal(multiplier, 1), "a depth multiplier of 1"), *worth]
        one = []
        if size > 1:
            many.append(Need(at_most(fewest, channels), f"at least {fewest} channels"))
            what = f"a depth multiplier of at least {fewest}"
            one = [Need(at_most(fewest, multiplier), what), *worth]
        yield schedule(Group(loads, size, shares_input=False), *many)
        if (loads, size) not in _FEW_WORDS:
            shared: Loads = "halves" if loads == "lanes" else loads
            yield schedule(Group(shared, size, shares_input=True), *one)


def _group_sizes(core: Products | None) -> tuple[int, list[tuple[Loads, int]]]:
    """The usual size, and every kind of group from the largest down."""
    if core and core.instructions == "helium":
        return LANES, [("lanes", 2 * LANES), ("lanes", LANES), ("partial", LANES // 2)]
    loads: Loads = "packed" if core and core.instructions == "dsp" else "words"
    return _WORD_GROUP, [(loads, _WORD_GROUP), *(_FEW_WORDS if core else ())]
