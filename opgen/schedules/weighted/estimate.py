"""The work of a depthwise layer."""

import math

from opgen.geometry import Geometry
from opgen.schedules.rows.stretches import fixed_axes
from opgen.schedules.weighted.tiling import Tiling
from opgen.schedules.weighted.windows import WindowCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs


def tiles_work(tiling: Tiling, costs: Costs) -> Work:
    """The search has counted most of it."""
    run, written = tiling.instructions(tiling.counted), tiling.written(tiling.counted)
    calls = len(tiling.spans) * (1 if tiling.style.looped else len(tiling.lines))
    around = (len(tiling.tiles) + calls / 2) * costs.call
    return Work(run * costs.tile_growth, written * costs.tile_growth + around)


def windows_work(code: WindowCode, geometry: Geometry, costs: Costs) -> Work:
    group, axes = code.group, fixed_axes(code.shape) or ()
    # The taps that are inside the input, on average.
    taps = [sum(s.count * s.taps for s in axis.every_stretch()) / axis.pooled for axis in axes]
    registers = {"packed": 1, "words": group.size}.get(group.loads, len(group.vectors))
    halves = 1 if group.loads in ("halves", "partial") else 2
    work = straight(registers * costs.window_product * halves / 2)
    for count in reversed(taps):
        work = (work + straight(costs.turn + 1)).times(count) + straight(2)
    outputs = registers * halves if group.is_vector else group.size
    work += straight(outputs * costs.requantize + costs.call)
    stretch = geometry.depth_multiplier if group.shares_input else geometry.channels
    groups = -(-stretch // group.size) * geometry.output_channels // stretch
    window = work.times(groups) + straight(2 * costs.call)
    pixels = geometry.batch * math.prod(axis.pooled for axis in axes)
    return window.times(pixels) + straight(len(axes) * 2 * costs.call)
