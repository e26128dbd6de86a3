"""A layer with indices and one channel an image, with a lane for each of several images."""

from dataclasses import dataclass, replace

from opgen.schedules.lanes import POSITION_BYTES, Lanes
from opgen.schedules.rows.walk import RowWalk
from opgen.schedules.schedule import Need, Schedule
from opgen.schedules.tail import Tail
from opgen.schedules.task import Task
from opgen.schema.tensors import Tensor
from opgen.symbolic.terms import Address, Term


@dataclass(frozen=True, kw_only=True)
class GatheredPlanes(Schedule):
    """`walk` is planned for one plane, and its loads and stores then serve a plane in each lane."""

    nest = "gathered_planes"
    summary = "gives each lane a plane of its own, and gathers their taps"

    walk: RowWalk | None = None

    @property
    def planes(self) -> Tail:
        return Tail("image", 0, self.shape.images, self.lanes.count, may_be_short=True)

    def address(self, tensor: Tensor) -> Address:
        return Address(tensor.c_name, self.planes.index * self.pitch(tensor))

    def pitch(self, tensor: Tensor) -> Term:
        return self.shape.plane if tensor.plane == "full" else self.shape.pooled_plane

    def offsets(self, tensor: Tensor) -> list[Term]:
        """Where each lane's plane starts. With too few planes, the spare lanes repeat the last."""
        assert isinstance(self.shape.images, int)
        last = self.shape.images - 1
        return [min(lane, last) * self.pitch(tensor) for lane in range(self.lanes.count)]

    def walking(self, walk: RowWalk) -> "GatheredPlanes":
        return replace(self, walk=replace(walk, lanes=self.lanes))


def plane_lanes(task: Task) -> Lanes | None:
    """None unless the target can gather this task's elements, and it stores their indices."""
    vectors, dtype = task.target.vectors, task.variant.dtype
    if not (vectors and vectors.gathers and dtype.name == "float32" and task.variant.index):
        return None
    return Lanes(dtype, indexed=True, count=vectors.bytes // POSITION_BYTES, apart=True)


def plane_needs(task: Task, lanes: Lanes) -> tuple[Need, ...]:
    shape = task.shape
    enough = isinstance(shape.images, int) and 2 * shape.images > lanes.count
    return (
        Need(shape.channels == 1, "one channel an image"),
        Need(enough or not shape.is_fixed, "planes for most of its lanes"),
        Need(not task.numbered, "indices that are positions in the plane"),
        Need(not (shape.is_fixed and shape.may_be_empty), "no empty window"),
        Need(not task.has_parts, "the whole call", "leave out `parts`"),
    )


def one_plane(task: Task) -> Task:
    return replace(task, shape=replace(task.shape, images=1))
