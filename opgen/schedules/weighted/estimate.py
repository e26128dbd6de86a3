"""The work of a depthwise layer."""

import math

from opgen.schedules.rows.stretches import fixed_axes
from opgen.schedules.weighted.tiling import Tiling
from opgen.schedules.weighted.windows import WindowCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs
from opgen.shapes.geometry import Geometry

# The instructions of a walk over the windows, and again for each axis whose edges cut them.
_WALK = 30
# The same for any shape, and what each layer then adds.
_GENERAL_WALK, _PARAMS_BYTES = 200, 40


def tiles_work(tiling: Tiling, costs: Costs) -> Work:
    """The search has counted most of it."""
    run, written = tiling.instructions(tiling.counted), tiling.written(tiling.counted)
    calls = len(tiling.spans) * (1 if tiling.style.looped else len(tiling.lines))
    around = (len(tiling.tiles) + calls / 2) * costs.call
    # Tiles that loop over their rows have a table of those, and a search in it.
    around += tiling.style.looped * (_WALK + 5 * len(tiling.lines) + costs.call * len(tiling.tiles))
    problem = tiling.problem
    made = problem.images * problem.rows.pooled * sum(span.count for span in tiling.spans)
    return Work(run * costs.tile_growth + made * costs.turn, written * costs.tile_growth + around)


def windows_work(code: WindowCode, geometry: Geometry, costs: Costs, is_general: bool) -> Work:
    """`code` is the layer's own, even if general code serves it."""
    group, axes = code.group, fixed_axes(code.shape) or ()
    # The taps that are inside the input, on average.
    taps = [sum(s.count * s.taps for s in axis.every_stretch()) / axis.pooled for axis in axes]
    registers = {"packed": 1, "words": group.size}.get(group.loads, len(group.vectors))
    halves = 1 if group.loads in ("halves", "partial") else 2
    # One input for all the channels is loaded once.
    product = costs.shared_product if group.shares_input else costs.window_product
    work = straight(registers * product)
    for count in reversed(taps):
        work = (work + straight(costs.turn + 1)).times(count) + straight(2)
    outputs = registers * halves if group.is_vector else group.size
    work += straight(outputs * costs.requantize + (2 + 5 * is_general) * costs.turn)
    stretch = geometry.depth_multiplier if group.shares_input else geometry.channels
    groups = -(-stretch // group.size) * geometry.output_channels // stretch
    window = work.times(groups) + straight(costs.call)
    pixels = geometry.batch * math.prod(axis.pooled for axis in axes)
    if is_general:
        return window.times(pixels) + Work(_WALK * pixels, _GENERAL_WALK, _PARAMS_BYTES)
    return window.times(pixels) + straight(_WALK * (1 + sum(axis.cut_windows > 0 for axis in axes)))
