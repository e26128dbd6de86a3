"""Other libraries' kernels, where they are installed and can compute a layer."""

import importlib
import importlib.util

from opgen.bench.problem import Contender
from opgen.harness.cases.case import Case
from opgen.schema.families.window import windowed
from opgen.shapes.geometry import Geometry

# Each module here, and the packages that it needs.
_PEERS = {
    "pytorch": ("torch",),
    "xnnpack": ("executorch", "torch"),
    "onnx_runtime": ("onnxruntime", "onnx"),
}
_KINDS = ("window", "adaptive")


def installed_peers() -> list[str]:
    return [name for name, needs in _PEERS.items() if all(map(importlib.util.find_spec, needs))]


def peer_contenders(case: Case) -> dict[str, Contender]:
    contenders: dict[str, Contender] = {}
    geometry = case.extents
    if (
        case.function.operator.is_built_in
        and isinstance(geometry, Geometry)
        and geometry.rank
        and geometry.kind in _KINDS
        and len(geometry.leading) == 1
        and geometry.batch
    ):
        for name in installed_peers():
            contenders |= importlib.import_module(f"{__name__}.{name}").contenders(case)
    return contenders


def reduction_of(case: Case) -> str | None:
    """Its name, if the operator gives only the reduction's values."""
    operator = windowed(case.function.operator)
    is_plain = not (operator.index_formats or operator.scatter or operator.ranges)
    return operator.reduction.name if operator.reduction and is_plain else None


def is_global(case: Case) -> bool:
    """Whether the one window is the whole plane, with its own size as any divisor."""
    axes = case.geometry.axes
    if case.geometry.kind == "adaptive":
        return all(axis.pooled == 1 for axis in axes)
    whole = all(
        axis.span == axis.kernel == axis.size and not axis.before + axis.after for axis in axes
    )
    return whole and not case.scalars.get("has_divisor_override")


def stem(case: Case) -> str:
    """The operator's name without its rank, such as max_pool_with_indices."""
    return case.function.operator.name.replace(f"{case.geometry.rank}d", "")
