"""Estimates what a runtime's own kernel costs for the node that a layer stands for."""

import math
from dataclasses import dataclass
from statistics import fmean

from opgen.plan.nodes import rankless_name
from opgen.schema.layer import Layer
from opgen.schema.stock_costs import known_formulas, term_count
from opgen.schema.targets import Target
from opgen.shapes.geometry import Geometry

_HELIUM = "helium"


@dataclass(frozen=True)
class StockCalls:
    """So many calls of a kernel of yaml/stock_costs.yaml, with the `sizes` that it explains."""

    kernel: str
    sizes: dict[str, float]
    times: int = 1


def stock_instructions(layer: Layer, target: Target) -> int | None:
    """Without the interpreter's work around the kernel. None where there is no formula."""
    if target.costs is None:
        return None
    total = 0.0
    for calls in stock_calls(layer, target.costs):
        formula = known_formulas().get(calls.kernel, {}).get(target.costs)
        if formula is None:
            return None
        sizes = {"call": 1, **calls.sizes}
        total += calls.times * sum(cost * term_count(term, sizes) for term, cost in formula.items())
    return round(total)


def stock_calls(layer: Layer, core: str) -> list[StockCalls]:
    """Chooses among the kernels as CMSIS-NN's wrappers do."""
    operator, extents = layer.variant.operator, layer.extents
    name = rankless_name(layer.variant)
    if not isinstance(extents, Geometry):
        *_, row = 1, *extents.shape("output")
        elements = extents.count("output")
        name = "sign_flip" if name == "requantize" and _flips_the_sign(layer) else name
        return [StockCalls(name, {"elements": elements, "row": row, "rows": elements // row})]
    if operator.family == "convolution" or layer.node_op == "CONV_2D":
        return _convolution(extents, core)
    if name == "quantized_mean" or layer.node_op in ("MEAN", "REDUCE_MAX"):
        return [StockCalls("reduction", _window_sizes(extents, extents.batch * extents.channels))]
    if operator.family == "depthwise":
        kernel = _depthwise_kernel(extents, core)
    else:
        kernel = f"{name.removeprefix('quantized_')}_{layer.variant.dtype.name}"
    return [StockCalls(kernel, _window_sizes(extents, extents.channels), extents.batch)]


def _flips_the_sign(layer: Layer) -> bool:
    """TFLite Micro's quick way between int8 and uint8, as at the ends of most uint8 models."""
    scalars, types = layer.scalars, (layer.variant.dtype.name, layer.variant.result_dtype.name)
    offset = {("int8", "uint8"): 128, ("uint8", "int8"): -128}.get(types)
    moved = scalars["output_zero_point"] - scalars["input_zero_point"]
    return (scalars["multiplier"], scalars["shift"], moved) == (2**30, 1, offset)


def _convolution(geometry: Geometry, core: str) -> list[StockCalls]:
    axes, batch = geometry.axes, geometry.batch
    sizes = _window_sizes(geometry, geometry.group_channels)

    def products(pixels: float, times: int = 1) -> StockCalls:
        return StockCalls("matrix_product", sizes | {"pixels": pixels}, times)

    if not axes:
        # TFLite Micro may take several rows for the pixels of an image, which costs less.
        is_image = batch > 1 and geometry.channels % 4 == 0
        return [products(batch) if is_image else StockCalls("fully_connected", sizes, batch)]
    *upper, row = axes
    if geometry.groups == 1 and all(axis.dilation == 1 for axis in axes):
        if all(axis.kernel == 1 and not axis.before for axis in axes):
            if all(axis.stride == 1 for axis in axes):
                return [products(batch * sizes["pixels"])]
            return [products(row.pooled, batch * math.prod(axis.pooled for axis in upper))]
        is_line = all(axis.size == axis.kernel == 1 for axis in upper)
        if core == _HELIUM and is_line and row.stride * geometry.channels % 4 == 0:
            left, right = (-(-padding // row.stride) for padding in (row.before, row.after))
            if left + right <= row.pooled:
                return [products(each, batch) for each in (left, row.pooled - left - right, right)]
    return [StockCalls("convolution", sizes, batch * geometry.groups)]


def _depthwise_kernel(geometry: Geometry, core: str) -> str:
    axes, copies = geometry.axes, geometry.depth_multiplier
    if core == _HELIUM and geometry.channels == 1 and copies > 1:
        return "depthwise_as_convolution"
    if any(axis.dilation > 1 for axis in axes):
        return "depthwise_dilated"
    if geometry.batch > 1 or (copies > 1 and copies % 4):
        return "depthwise_general"
    if copies > 1:
        return "depthwise_by_fours"
    is_3x3 = [axis.kernel for axis in axes if axis.before <= 1] == [3, 3]
    if is_3x3 and core != _HELIUM:
        return "depthwise_3x3"
    return "depthwise_buffered" if core in (_HELIUM, "dsp") else "depthwise_general"


def _window_sizes(geometry: Geometry, channels: int) -> dict[str, float]:
    """`channels` are those that one call reads."""
    taps = math.prod(geometry.sizes("window"))
    inside = [
        fmean(len(geometry.taps(number, output)) for output in range(axis.pooled))
        for number, axis in enumerate(geometry.axes)
    ]
    return {
        "pixels": math.prod(geometry.sizes("pooled")),
        "channels": channels,
        "outputs": channels // geometry.group_channels * geometry.depth_multiplier,
        "taps": taps,
        "depth": taps * geometry.group_channels,
        "window_rows": math.prod(geometry.sizes("window")[:-1]),
        "inside": math.prod(inside),
        "later": math.prod(inside) - 1,
        "outside": taps - math.prod(inside),
        "inside_rows": math.prod(inside[:-1]),
    }
