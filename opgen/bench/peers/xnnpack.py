"""XNNPACK's operator API, from the library in ExecuTorch's wheel, which ships no header for it."""

import ctypes
import importlib
import importlib.util
from ctypes import byref, c_float, c_int8, c_size_t, c_uint8, c_uint32, c_void_p
from functools import cache, partial
from pathlib import Path

from opgen.bench.peers import reduction_of
from opgen.bench.problem import Contender, empty_outputs
from opgen.harness.cases.case import Case
from opgen.schema.types import Layout
from opgen.shapes.axes import Axis

_TYPES = {"float32": ("f32", c_float), "int8": ("s8", c_int8), "uint8": ("u8", c_uint8)}


def contenders(case: Case) -> dict[str, Contender]:
    variant, geometry = case.function.variant, case.geometry
    suits = variant.layout is Layout.CHANNELS_LAST and variant.dtype.name in _TYPES
    reduction = reduction_of(case)
    if not suits or reduction not in ("max", "average") or case.scalars.get("has_divisor_override"):
        return {}
    if geometry.kind != "window" or geometry.rank > 2 or not (library := _library()):
        return {}
    suffix, bound = _TYPES[variant.dtype.name]
    height, width = (Axis(1, 1), *geometry.axes)[-2:]
    window = (
        *(height.before, _overhang(width), _overhang(height), width.before),
        *(height.kernel, width.kernel, height.stride, width.stride),
        *((height.dilation, width.dilation) if reduction == "max" else ()),
    )
    limits = bound(variant.dtype.lowest), bound(variant.dtype.highest)  # type: ignore[arg-type]
    sizes = geometry.batch, height.size, width.size, *[geometry.channels] * 3
    source, outputs, operator = case.inputs["self"], empty_outputs(case), c_void_p()
    steps = {
        "create": (*map(c_uint32, window), *limits, c_uint32(0), byref(operator)),
        "reshape": (operator, *map(c_size_t, sizes), byref(c_size_t()), byref(c_size_t()), None),
        "setup": (operator, c_void_p(source.ctypes.data), c_void_p(outputs[0].ctypes.data)),
    }
    for step, arguments in steps.items():
        if getattr(library, f"xnn_{step}_{reduction}_pooling2d_nhwc_{suffix}")(*arguments):
            return {}
    run = partial(library.xnn_run_operator, operator, None)
    scalars = {"count_include_pad": False} if case.scalars.get("count_include_pad") else {}
    return {"XNNPACK": Contender(run, lambda _: outputs, scalars)}


def _overhang(axis: Axis) -> int:
    """The padding after the input that gives this output size without ceil_mode."""
    return max((axis.pooled - 1) * axis.stride + axis.span - axis.before - axis.size, 0)


@cache
def _library() -> ctypes.CDLL | None:
    importlib.import_module("torch")  # The library links to torch's.
    spec = importlib.util.find_spec("executorch")
    for folder in (spec.submodule_search_locations or []) if spec else []:
        for path in Path(folder, "lib").glob("libexecutorch_backend_xnnpack.*"):
            library = ctypes.CDLL(str(path))
            return None if library.xnn_initialize(None) else library
    return None
