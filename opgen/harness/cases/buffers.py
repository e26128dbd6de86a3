"""A case's tensors as memory: poisoned, guarded, and aligned only to their elements."""

from dataclasses import dataclass

import numpy as np

from opgen.harness.cases.case import SHIFTS, Case
from opgen.reference.windows import Array
from opgen.schema.memory import in_logical_order, in_memory_order, memory_axes
from opgen.schema.tensors import Tensor

ALIGNMENT = 64
_GUARD_BYTES = 128
POISON = 0x5B


@dataclass(frozen=True)
class Buffer:
    """`image` goes at a multiple of ALIGNMENT. The tensor is `length` bytes of it, from `start`."""

    tensor: Tensor
    image: bytes
    start: int
    length: int
    is_null: bool

    @property
    def end(self) -> int:
        return self.start + self.length


def make_buffers(case: Case) -> list[Buffer]:
    """One for each tensor that C takes, in its order."""
    variant, operator = case.function.variant, case.function.operator
    buffers = []
    for number, tensor in enumerate(case.function.buffers):
        dtype = variant.dtype_of(tensor)
        shift = case.shift * (2 * number + 1) % SHIFTS * max(dtype.bytes, case.supports.alignment)
        shift *= tensor.name not in case.aligned and tensor.role != "scratch"
        count = case.function.count(tensor, case.extents)
        if tensor.is_written:
            filler = bytes([POISON]) * dtype.bytes
            content = bytes(count * dtype.bytes) if case.cleared else filler * count
        else:
            # A kernel that reads past an input, and uses what it finds, picks this.
            filler = np.array(dtype.highest, dtype.numpy).tobytes()
            layout = variant.layout_of(tensor)
            content = in_memory_order(case.inputs[tensor.name], layout, operator.rank).tobytes()
        before, after = (filler * (n // dtype.bytes) for n in (_GUARD_BYTES + shift, _GUARD_BYTES))
        image = b"".join((before, content, after))
        is_null = tensor.name in case.null or (tensor.role == "scratch" and not count)
        buffers.append(Buffer(tensor, image, len(before), len(content), is_null))
    return buffers


def read_tensor(case: Case, buffer: Buffer, image: bytes | Array) -> Array:
    """A view of the buffer's tensor in `image`, in N, C, spatial order."""
    return view_tensor(case, buffer.tensor, image[buffer.start : buffer.end])


def view_tensor(case: Case, tensor: Tensor, memory: bytes | Array) -> Array:
    """A view of a tensor's own bytes, in N, C, spatial order."""
    variant, rank = case.function.variant, case.extents.rank
    shape, layout = case.extents.shape(tensor.plane), variant.layout_of(tensor)
    flat = np.frombuffer(memory, variant.dtype_of(tensor).numpy)
    ordered = flat.reshape([shape[axis] for axis in memory_axes(layout, rank, len(shape))])
    return in_logical_order(ordered, layout, rank)
