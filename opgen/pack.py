"""What a pack's reference may import. Packs depend on these names: never rename or remove one."""

from opgen.reference.windows import Array
from opgen.shapes.axes import Axis
from opgen.shapes.geometry import Geometry, adaptive_geometry, unpool_geometry, window_geometry

__all__ = [
    "Array",
    "Axis",
    "Geometry",
    "adaptive_geometry",
    "unpool_geometry",
    "window_geometry",
]
