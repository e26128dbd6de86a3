"""Memory between pages that nothing may touch, so that even an unused overread faults."""

import ctypes
import mmap

import numpy as np

from opgen.base import host
from opgen.reference.windows import Array

_GUARD_BYTES = 1 << 20
_PROT_NONE = 0


class GuardedMemory:
    def __init__(self, size: int) -> None:
        self.size = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        mapping = mmap.mmap(-1, self.size + 2 * _GUARD_BYTES, access=mmap.ACCESS_COPY)
        whole = np.frombuffer(mapping, np.uint8)
        self.usable = whole[_GUARD_BYTES:-_GUARD_BYTES]
        if host.WINDOWS:  # With no worker, a fault would end the run.
            return
        libc = ctypes.CDLL(None, use_errno=True)
        for guard in (whole[:_GUARD_BYTES], whole[-_GUARD_BYTES:]):
            start = ctypes.c_void_p(guard.ctypes.data)
            if libc.mprotect(start, ctypes.c_size_t(_GUARD_BYTES), _PROT_NONE):
                raise OSError(ctypes.get_errno(), "cannot protect a guard page")

    def place(self, content: bytes | memoryview, start: int) -> Array:
        """A copy of `content`, `start` bytes after the first guard."""
        memory: Array = self.usable[start : start + len(content)]
        memory[:] = np.frombuffer(content, np.uint8)
        return memory
