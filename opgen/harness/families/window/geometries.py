"""The shapes and windows that a kernel is tested on."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.schema.arguments import resolve_extents
from opgen.schema.families.window import WindowFile, windowed
from opgen.schema.operators import Variant
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Geometry, geometry_of, window_geometry

# These bound the time that the reference takes for one case.
_MAX_ELEMENTS = 40_000
_MAX_TAPS = 2_000
_MAX_READS = 4_000_000
# Of a case that is large on purpose. Its tensors fit the RAM of the emulated boards.
_LARGE_BYTES = 12 * 2**20
_LARGE_READS = 40_000_000


class Window(NamedTuple):
    size: int
    kernel: int
    stride: int
    before: int = 0
    after: int = 0
    dilation: int = 1

    @property
    def span(self) -> int:
        return self.dilation * (self.kernel - 1) + 1


class Draft(NamedTuple):
    """A geometry that an operator may still refuse."""

    rule: str
    batch: int
    channels: int
    windows: Sequence[Window]
    ceil_mode: bool = False
    output_size: Sequence[int] | None = None  # of adaptive pooling, in place of the windows' own
    depth_multiplier: int = 1
    group_channels: int = 1  # of a convolution, whose `channels` here are its groups


# Each is tried along every axis, in both rounding modes.
_AXIS_EDGES = {
    "a single element": [Window(1, 1, 1), Window(1, 2, 1, 1, 1)],
    "a window as large as the input": [Window(7, 7, 7)],
    "rounding of the output size": [
        Window(5, 2, 2),
        Window(6, 1, 2),
        Window(5, 2, 2, 1, 1),
        Window(2, 3, 2, 0, 1),
    ],
    "padding": [Window(9, 3, 2, 1, 1), Window(4, 5, 1, 4, 4), Window(6, 3, 2, 0, 2)],
    "dilation": [Window(11, 3, 2, 0, 0, 3), Window(5, 3, 1, 2, 2, 2), Window(8, 3, 1, 1, 1, 2)],
    "a window with no element": [Window(1, 2, 1, 1, 1, 2), Window(2, 2, 1, 3, 3, 4)],
    "a stride beyond the window": [Window(14, 2, 5)],
    "the 32-bit limits": [
        Window(3, 2**30, 2**30, 2**29, 2**29),
        Window(3, 2, INT32_MAX),
        Window(3, 2, 2**30, 0, 2**30, 2**30),
    ],
}
_COMMON = [(2, 2, 0), (3, 2, 0), (3, 2, 1), (3, 1, 1), (3, 3, 0), (4, 4, 0), (2, 1, 0), (5, 1, 2)]
_TAILS = (3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 65)
_MANY_CHANNELS = (129, 259, 520, 1030)
_LARGE_KERNELS = (9, 16, 25, 33, 40)
_NETWORK_SIDE = {1: 1024, 2: 112, 3: 24}
_LONG_AXIS = {1: 6000, 2: 700, 3: 300}
# The channels, and the sides of a window.
_SUM_SIZES = (
    *((19, sides) for sides in ((1, 127), (8, 16), (3, 43), (15, 17), (16, 16), (1, 257), (6, 43))),
    *((9, sides) for sides in ((19, 27), (29, 31), (43, 47))),
    (3, (256, 256)),
    (3, (257, 258)),
)
_PAST_16_BITS = {1: 65_560, 2: 260, 3: 42}


def edge_drafts(rank: int) -> list[Draft]:
    plain = Window(3, 2, 1)
    drafts = [Draft("an empty batch", 0, 2, [plain] * rank)]
    drafts.append(Draft("ordinary values", 1, 9, [Window(5, 3, 2)] * rank))
    for rule, windows in _AXIS_EDGES.items():
        for window in windows:
            for axis in range(rank):
                axes = [window if number == axis else plain for number in range(rank)]
                drafts += [Draft(rule, 2, 3, axes, ceil_mode) for ceil_mode in (False, True)]
    for number, tail in enumerate(_TAILS):
        for kernel, stride, pad in (_COMMON[0], _COMMON[1 + number % (len(_COMMON) - 1)]):
            small = Window(kernel + stride, kernel, stride, pad, pad)
            wide = small._replace(size=(tail - 1) * stride + kernel - 2 * pad)
            drafts.append(Draft("channel tails", 1, tail, [small] * rank))
            drafts.append(Draft("width tails", 1, 2, [*[small] * (rank - 1), wide]))
    return [*drafts, *_network_drafts(rank), *_large_drafts(rank)]


def edge_geometries(variant: Variant, drafts: list[Draft]) -> list[tuple[str, Geometry]]:
    facts, rank = windowed(variant.operator).facts, variant.operator.rank
    drafts = [draft for draft in drafts if _tests_its_rule(facts, draft)]
    geometries = [(draft.rule, resolve_draft(variant, draft)) for draft in drafts]
    if rank:
        plane = Draft("a plane past 16 bits", 1, 1, [Window(_PAST_16_BITS[rank], 2, 2)] * rank)
        geometries.append((plane.rule, resolve_draft(variant, plane, most_elements=2**17)))
    if limit := facts.max_taps.get(variant.dtype.name):
        for draft in _sum_drafts(rank, limit):
            geometries.append((draft.rule, resolve_draft(variant, draft, 2**18, most_taps=limit)))
    return [(rule, geometry) for rule, geometry in geometries if geometry]


def _tests_its_rule(facts: WindowFile, draft: Draft) -> bool:
    """Whether enough of the draft is left, for an operator that lacks some of its arguments."""
    if facts.geometry == "global":
        return draft.rule not in _AXIS_EDGES or draft.rule == "a single element"
    return not facts.refuses_dilation or all(window.dilation == 1 for window in draft.windows)


def _sum_drafts(rank: int, most_taps: int) -> Iterator[Draft]:
    """Windows around the sizes at which a sum of bytes passes 16 bits, and 24."""
    for rule in ("sums at their extremes", "sums on rounding ties"):
        for channels, sides in _SUM_SIZES:
            sizes = [1, *sides][-rank:] if rank > 1 else [math.prod(sides)]
            if math.prod(sizes) <= most_taps:
                yield Draft(rule, 1, channels, [Window(size, size, 1) for size in sizes])
        yield Draft(rule, 1, 9, [Window(4, 3, 1, 1, 1)] * (rank - 1) + [Window(330, 300, 7, 9, 9)])


def _network_drafts(rank: int) -> Iterator[Draft]:
    """The shapes that kernels keep fast paths for."""
    side = _NETWORK_SIDE[rank]
    for number, (kernel, stride, pad) in enumerate(_COMMON[:4]):
        for channels, size in ((2, side), (35, 12 + number % 2 - rank // 3 * 4)):
            window = Window(size, kernel, stride, pad, pad)
            yield Draft("a network's layer", 1, channels, [window] * rank)
    for channels, size in ((3, 19), (37, 9)):
        yield Draft("a window as large as the input", 1, channels, [Window(size, size, 1)] * rank)
    for axis in range(rank):
        for kernel, stride in ((3, 1), (2, 2), (17, 9)):
            axes = [Window(19 // rank, 1, 1)] * rank
            axes[axis] = Window(41, kernel, stride)
            yield Draft("a window along one axis", 1, 9, axes)


def _large_drafts(rank: int) -> Iterator[Draft]:
    """Past the tiles and row buffers of a schedule, one way at a time."""
    for axis in range(rank):
        for channels, (kernel, stride, pad) in zip((1, 2, 9, 3), _COMMON, strict=False):
            short = Window(4, kernel, stride, pad, pad)
            axes = [short] * rank
            axes[axis] = short._replace(size=_LONG_AXIS[rank] // min(channels, 2) + axis + 1)
            yield Draft("a long axis", 1, channels, axes)
    for kernel, stride, pad in _COMMON[:4:3]:
        short = Window(2, min(kernel, 2), stride)
        yield Draft(
            "a long axis", 1, 1, [*[short] * (rank - 1), Window(8300, kernel, stride, pad, pad)]
        )
    for channels, (kernel, stride, pad) in zip(_MANY_CHANNELS, _COMMON[::-1], strict=False):
        window = Window(5 if rank < 3 else 3, min(kernel, 3), stride, min(pad, 1), min(pad, 1))
        yield Draft("many channels", 1, channels, [window] * rank)
    for channels, kernel in ((130, 5), (67, 9), (33, 13)):
        large = Window(kernel + 9, kernel, 1, kernel // 2, kernel // 2)
        yield Draft("a large window", 1, channels, [Window(1, 1, 1), large, large][-rank:])
    for axis in range(rank):
        axes = [Window(3, 1, 1)] * rank
        axes[axis] = Window(420, 400, 1)
        yield Draft("a large window", 1, 2, axes)
    for number, kernel in enumerate(_LARGE_KERNELS):
        pad = kernel // 2 if number % 2 == 0 and kernel < 30 else 0
        large, small = Window(kernel + 11, kernel, 1, pad, pad), Window(4, 3, 1, 1, 1)
        yield Draft("a large window", 1, (9, 2, 1, 9, 1)[number], [small, large, large][-rank:])
        axes = [small] * rank
        axes[number % rank] = Window(3 * kernel + 50, kernel, 1, kernel // 2, kernel // 2)
        yield Draft("a large window", 1, (1, 9, 17, 2, 3)[number], axes)


def random_draft(variant: Variant, rng: np.random.Generator) -> Draft:
    rank = max(variant.operator.rank, 1)
    windows = [_random_window(rng, wide=axis == rank - 1) for axis in range(rank)]
    channels = _pick(rng, [1, 1, 2, 3, 6, *_TAILS, int(rng.integers(1, 80))])
    style = rng.random()
    if style < 0.2:
        axis, size = int(rng.integers(rank)), int(rng.integers(100, _LONG_AXIS[rank]))
        windows[axis] = windows[axis]._replace(size=size)
        channels = _pick(rng, [1, 1, 2, 3, channels])
    elif style < 0.3:
        channels = int(rng.integers(80, 600))
    if rng.random() < 0.5:
        windows = [windows[-1]._replace(size=window.size) for window in windows]
    draft = Draft("", _pick(rng, [1, 1, 2, 3]), channels, windows, rng.random() < 0.4)
    if windowed(variant.operator).geometry == "adaptive" and rng.random() < 0.5:
        draft = draft._replace(output_size=rng.integers(1, 9, rank).tolist())
    if "depth_multiplier" in variant.operator.shape_fields and rng.random() < 0.3:
        draft = draft._replace(depth_multiplier=_pick(rng, [2, 2, 3, 4, 8, 11]))
    return draft


def _random_window(rng: np.random.Generator, wide: bool) -> Window:
    size = int(rng.integers(1, _pick(rng, [8, 20, 48, 150] if wide else [5, 10, 30])))
    style = rng.random()
    if style < 0.45:
        kernel, stride, pad = _pick(rng, _COMMON)
        return Window(size, kernel, stride, pad, pad)
    if style < 0.6:
        kernel = int(rng.integers(4, _pick(rng, [12, 42])))
        pad = _pick(rng, [kernel // 2, kernel // 2, 0])
        return Window(size + kernel - 2 * pad, kernel, _pick(rng, [1, 1, 1, 2]), pad, pad)
    kernel, dilation = int(rng.integers(1, 8)), _pick(rng, [1, 1, 1, 2, 3])
    before, after = rng.integers(0, dilation * (kernel - 1) + 1, 2).tolist()
    if rng.random() < 0.5:  # as PyTorch allows
        before = after = min(before, kernel // 2)
    return Window(size, kernel, int(rng.integers(1, 6)), before, after, dilation)


def resolve_draft(
    variant: Variant, draft: Draft, most_elements: int = _MAX_ELEMENTS, most_taps: int = _MAX_TAPS
) -> Geometry | None:
    """The nearest geometry that the operator's arguments can express, unless it is too large."""
    if not (geometry := _nearest(variant, draft)):
        return None
    constants = variant.operator.constants
    planes = ["full", "pooled", *(tensor.plane for tensor in constants)]
    elements = max(geometry.count(plane) for plane in planes)
    small = elements <= most_elements and geometry.window_taps <= most_taps
    return geometry if small and geometry.reads <= _MAX_READS else None


def resolve_large(
    variant: Variant, draft: Draft, most_bytes: int = _LARGE_BYTES, most_reads: int = _LARGE_READS
) -> Geometry | None:
    """The same, with far wider limits."""
    if not (geometry := _nearest(variant, draft)):
        return None
    fits = _bytes(variant, geometry) <= most_bytes and geometry.reads <= most_reads
    return geometry if fits else None


def fits_a_board(variant: Variant, extents: Extents) -> bool:
    return _bytes(variant, extents) <= _LARGE_BYTES


def _bytes(variant: Variant, extents: Extents) -> int:
    tensors = (tensor for tensor in variant.operator.tensors if tensor.role != "shape")
    return sum(extents.count(t.plane) * variant.dtype_of(t).bytes for t in tensors)


def draft_like(geometry: Geometry) -> Draft:
    axes = geometry.axes
    windows = [Window(a.size, a.kernel, a.stride, a.before, a.after, a.dilation) for a in axes]
    pooled = geometry.sizes("pooled") if geometry.kind == "adaptive" else None
    group = geometry.depth_multiplier, geometry.group_channels
    return Draft("", geometry.batch, geometry.groups, windows, geometry.ceil_mode, pooled, *group)


def _nearest(variant: Variant, draft: Draft) -> Geometry | None:
    operator = windowed(variant.operator)
    columns = [[window[field] for window in draft.windows] for field in range(len(Window._fields))]
    sizes, kernels, strides, before, after, dilations = columns
    is_dense = "out_channels" in operator.shape_fields
    if not operator.rank and draft.channels != 1:  # A linear layer has no groups.
        return None
    shape = (draft.batch, draft.channels * (draft.group_channels if is_dense else 1), *sizes)
    arguments: dict[str, Any] = {
        "kernel_size": kernels,
        "stride": strides,
        "padding": list(zip(before, after, strict=True)),
        "dilation": dilations,
        "ceil_mode": draft.ceil_mode,
    }
    try:
        if operator.constants:
            arguments["depth_multiplier"] = draft.depth_multiplier
            arguments["out_channels"] = draft.channels * draft.depth_multiplier
            arguments["groups"] = draft.channels
        elif operator.geometry != "window":
            pooled = window_geometry(shape, operator.rank, **arguments).sizes("pooled")
        arguments = {key: arguments[key] for key in operator.shape_fields if key in arguments}
        if operator.geometry == "adaptive":
            arguments["output_size"] = draft.output_size or pooled
        elif operator.geometry == "unpool":
            shape, arguments["output_size"] = (*shape[:2], *pooled), sizes
        return geometry_of(resolve_extents(variant, shape, arguments))
    except ArgumentError:
        return None


def _pick(rng: np.random.Generator, choices: Sequence[Any]) -> Any:
    return choices[int(rng.integers(len(choices)))]
