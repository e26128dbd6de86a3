"""Whether a layer of windows can write its output over its input."""

import math

from opgen.base.errors import ArgumentError
from opgen.shapes.geometry import Geometry


def check_order_of_writes(geometry: Geometry) -> None:
    """Outputs are written in order, so none may land where a later window still has to read."""
    full, pooled = geometry.sizes("full"), geometry.sizes("pooled")
    if math.prod(pooled) > math.prod(full):
        raise ArgumentError(
            f"this layer cannot run in place: its output, of size {list(pooled)}, "
            f"is larger than its input, of size {list(full)}",
            "in_place",
        )
    if geometry.kind == "adaptive":
        if any(outputs > size for outputs, size in zip(pooled, full, strict=True)):
            cause = f"output_size {list(pooled)} enlarges an axis of {list(full)}"
            raise ArgumentError(f"this layer cannot run in place: {cause}", "in_place")
        return
    # A flat position is a sum over the axes, so the worst window is the worst along each.
    worst = [_furthest_behind(geometry, number) for number in range(geometry.rank)]
    if sum(lead for lead, _ in worst) < 0:
        raise ArgumentError(
            f"this layer cannot run in place: the window of output {[at for _, at in worst]} "
            "begins where earlier outputs have already been written, "
            "as its padding is too large for its stride",
            "in_place",
        )


def _furthest_behind(geometry: Geometry, number: int) -> tuple[int, int]:
    """Along one axis, the least lead in pixels of a window over its output, and that output."""
    axis = geometry.axes[number]
    pitch = math.prod(geometry.sizes("full")[number + 1 :])
    pooled_pitch = math.prod(geometry.sizes("pooled")[number + 1 :])

    def lead(output: int) -> int:
        return max(output * axis.stride - axis.before, 0) * pitch - output * pooled_pitch

    # The lead is linear on each side of the last window that begins in the padding.
    turn = axis.before // axis.stride
    outputs = {min(output, axis.pooled - 1) for output in (0, turn, turn + 1, axis.pooled)}
    return min((lead(output), output) for output in outputs)
