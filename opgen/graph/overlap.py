"""How far ahead of a layer's input its output must start, for the two to share a buffer.

input        |a b c d e f g h|
output   |A B C D E F G H|         A is written when no window has yet to read there
         <---> the lead
"""

from typing import NamedTuple

from opgen.shapes.geometry import Geometry


class Overlap(NamedTuple):
    """Bytes from the start of what a layer writes to the start of its first input.

    The two may overlap where that distance is at least `lead`, or is just `exact`.
    """

    lead: int | None = None
    exact: int | None = None

    def moved(self, by: int) -> "Overlap":
        return Overlap(*(None if each is None else each + by for each in self))

    def saving(self, source: int, written: int) -> int:
        """The bytes that buffers of these sizes can share."""
        leads = (lead for lead in self if lead is not None)
        return max(min(source, written - min(leads, default=written), written), 0)


def window_lead(geometry: Geometry, pixels: int) -> int:
    """For bytes in channels-last order, of which the output's pixels are written in turn.

    While a pixel's window is still to be read, up to `pixels` may be written from that pixel on.
    """
    pitch, pooled_pitch = geometry.channels, geometry.output_channels
    lead = pixels * pooled_pitch
    # A place in memory is a sum over the axes, so the worst window is the worst along each.
    for axis in reversed(geometry.axes):
        # The lead is linear on each side of the last window that begins in the padding.
        turn = axis.before // axis.stride
        outputs = (min(output, axis.pooled - 1) for output in (0, turn, turn + 1, axis.pooled))
        lead += max(
            output * pooled_pitch - max(output * axis.stride - axis.before, 0) * pitch
            for output in outputs
        )
        pitch, pooled_pitch = pitch * axis.size, pooled_pitch * axis.pooled
    return lead + (geometry.batch - 1) * max(pooled_pitch - pitch, 0)
