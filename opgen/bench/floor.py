"""The memory floor: the time to read a layer's inputs once and write its outputs once."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import cffi

from opgen.bench.timing import best_times
from opgen.emit.render import render
from opgen.native.shared_library import build_shared
from opgen.reference.windows import Array
from opgen.schema.catalog import NATIVE, builtin_catalog
from opgen.schema.project import Project

# Which interleaving of reads and writes is fastest depends on the cache that holds them.
_BYTES_A_TURN = (512, 4096, 2**40)
_TRIAL_ROUNDS = 5


def floor_call(inputs: Sequence[Array], outputs: Sequence[Array]) -> Callable[[], object]:
    """The caller keeps the arrays alive. The outputs are overwritten."""
    ffi, library = _library()
    arrays = [*inputs, *outputs]
    tensors = ffi.new("char *[]", [ffi.cast("char *", array.ctypes.data) for array in arrays])
    sizes = ffi.new("size_t[]", [array.nbytes for array in arrays])
    touch = partial(library.touch_memory, tensors, sizes, len(inputs), len(arrays))
    calls = {str(step): partial(touch, max(sizes) // step + 1) for step in _BYTES_A_TURN}
    times = best_times(calls, _TRIAL_ROUNDS)
    return calls[min(times, key=times.__getitem__)]


@cache
def _library() -> tuple[cffi.FFI, Any]:
    catalog = builtin_catalog()
    project = Project(catalog, catalog.target(NATIVE))
    files = {"src/floor.c": render(project, "bench/floor.c.j2")}
    path = build_shared(project, files, exports=["touch_memory"])
    ffi = cffi.FFI()
    ffi.cdef("uint64_t touch_memory(char *const *, const size_t *, size_t, size_t, size_t);")
    return ffi, ffi.dlopen(str(path))
