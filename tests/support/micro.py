"""Builds a generated library into the stand-in for TFLite Micro, and takes a node through it."""

import ctypes
import re
from typing import NamedTuple

import numpy as np

from opgen.schema.runtimes import NODE_OPS

from support.processes import STRICT_FLAGS, run
from support.projects import ROOT

# In the order of the enums of support/micro_stand_in.h and micro_driver.cpp.
TYPES = ["float32", "int32", "int16", "int8", "uint8"]
HELD = ["nothing", "stock", "other"]
OUTCOMES = ["ran", "not added", "absent", "not prepared", "not invoked", "not returned"]
# The bits of each step that a fallback must take.
FALLBACKS = {15: "stock", 29: "other"}


class Given(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("is_constant", ctypes.c_int),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
        ("dims", ctypes.c_int * 9),
        ("scale_count", ctypes.c_int),
        ("scales", ctypes.c_float * 64),
        ("zero_point", ctypes.c_int),
    )


class Tensor(NamedTuple):
    array: np.ndarray
    scales: tuple = (1,)
    zero_point: int = 0
    is_constant: bool = True

    @property
    def given(self):
        array = self.array
        facts = TYPES.index(array.dtype.name), self.is_constant, array.ctypes.data, array.nbytes
        dims = (array.ndim, *array.shape)
        return Given(*facts, dims, len(self.scales), tuple(self.scales), self.zero_point)


def build(folder, *flags, beside=""):
    library = folder / "generated"
    header = (library / "include/opgen_tflite_micro.h").read_text()
    for path in map(folder.joinpath, re.findall(r'#include "(tensorflow/.*)"', header)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('#include "micro_stand_in.h"\n')
    sources = sorted(library.glob("src/*.c"))
    (folder / "all.c").write_text("".join(f'#include "{path}"\n' for path in sources) + beside)
    support = ROOT / "tests/support"
    common = [*STRICT_FLAGS, "-fPIC", f"-I{library}/include", *flags]
    run("cc", "-std=c99", *common, *["-w"] * bool(beside), "-c", "all.c", cwd=folder)
    cxx = ["c++", "-std=c++17", "-fno-exceptions", "-fno-rtti", *common, "-I.", f"-I{support}"]
    cxx.append("-fvisibility=hidden")  # Or all libraries in the process would share C++'s statics.
    run(*cxx, "-shared", support / "micro_driver.cpp", "all.o", "-o", "library.so", cwd=folder)
    return ctypes.CDLL(str(folder / "library.so"))


def serve(library, op, options, tensors, expected, held="nothing"):
    """What served the node, or why nothing did. `tensors` are its output, and then its inputs."""
    options = (ctypes.c_int * 9)(*options)
    given = (Given * len(tensors))(*(tensor.given for tensor in tensors))
    counts = (ctypes.c_uint32 * 3).in_dll(library, "opgen_served_nodes")
    counts[:], facts = (0, 0, 0), (ctypes.c_int * 2)()
    number = [each.name for each in NODE_OPS].index(op)
    if outcome := library.run_node(number, HELD.index(held), options, given, len(given), facts):
        return OUTCOMES[outcome]
    (stock_steps, arena), output = facts, tensors[0].array
    if stock_steps:
        assert (arena, output.any()) == (0, False)
        return FALLBACKS[stock_steps] + {(0, 0, 1): "", (0, 0, 0): ", uncounted"}[tuple(counts)]
    np.testing.assert_array_equal(output, expected)
    servers = {(1, 0, 0, False): "layer", (1, 0, 0, True): "open layer", (0, 1, 0, True): "kernel"}
    return servers[*counts, arena > 0]
