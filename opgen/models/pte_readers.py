"""Reads an ExecuTorch kernel call by its signature, or else with a reader of its own."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from opgen.base.errors import InputError
from opgen.models.pte_node import Node, dtype_of
from opgen.models.pte_reductions import read_maximum, read_mean
from opgen.models.survey import Candidate
from opgen.models.tensors import Array, ModelTensor, Sizes
from opgen.schema.catalog import builtin_catalog
from opgen.schema.executorch import Overload, known_overloads
from opgen.schema.families.window import WindowOperator, window_operators, windowed
from opgen.schema.memory import memory_axes
from opgen.schema.project_file import SCALAR_KEYS
from opgen.schema.types import Layout
from opgen.shapes.axes import is_absent

Reader = Callable[[Node], Candidate | None]

_CORTEX_M_AVERAGE = "cortex_m::quantized_avg_pool2d.out"
_OLD_AVERAGE = "The call is from before ExecuTorch 1.5, so only a C++ build's glue serves it."
_UNUSED_INDICES = "Nothing reads the indices, so the operator without them would do, and is faster."
_MIXED_LAYOUTS = (
    "Its tensors are not all in one layout. opgen's ExecuTorch glue copies the others to and "
    "from the layout given here; any other caller must do so too."
)


def reader_of(kind: str) -> Reader | None:
    """A reader gives None for a reduction over other axes than a pool's."""
    return _readers().get(kind)


@cache
def _readers() -> dict[str, Reader]:
    readers: dict[str, Reader] = {"aten::amax": read_maximum, "aten::mean": read_mean}
    readers["cortex_m::quantized_linear"] = _linear
    operators = builtin_catalog().operators
    for operator in (*window_operators(operators), operators["quantized_conv2d"]):
        # opgen's operators have the signatures of ATen's namesakes, unless an overload says not.
        namesake = Overload(f"aten::{operator.name}", operator, operator.signature)
        for overload in (namesake, *known_overloads(operator)):
            readers[overload.name.partition(".")[0]] = partial(_by_signature, overload)
    return readers


def _by_signature(overload: Overload, node: Node) -> Candidate:
    operator = windowed(overload.operator)
    first_output = len(node.values) - len(operator.outputs)
    ours = {"input": "self"} | {theirs: name for name, theirs in overload.renames.items()}
    names = [ours.get(item.name, item.name) for item in overload.signature.arguments]
    # Before ExecuTorch 1.5 the Cortex-M backend's average had none, and its zero point came next.
    is_old = overload.name == _CORTEX_M_AVERAGE and type(node.values[4]) is int
    if is_old:
        names.remove("ceil_mode")
    given = dict(zip(names, node.values[:first_output], strict=False))
    given |= zip((t.name for t in operator.outputs), node.values[first_output:], strict=True)
    given |= {name: -given[name] for name in overload.negated}
    if len({given[name] for name in overload.equal}) > 1:
        raise InputError(f"its {' and '.join(overload.equal)} differ")

    # The order of the tensors' axes, which their dim orders may then arrange otherwise in memory.
    axes = Layout.CHANNELS_LAST if overload.channels_last_axes else Layout.CHANNELS_FIRST
    tensors = {
        tensor.name: node.method.tensor(given[tensor.name])
        .reshaped(lambda sizes: (1, *sizes) if len(sizes) == operator.rank + 1 else sizes)
        .logical(axes)
        for tensor in operator.tensors
        if not tensor.is_constant
    }
    records = [given[tensor.name] for tensor in operator.data_inputs + operator.outputs]
    if overload.channels_last_axes:
        layout, (_, mixed) = axes, _layout(records, operator.rank, [Layout.CHANNELS_FIRST])
    else:
        layout, mixed = _layout(records, operator.rank, list(Layout))
        if layout not in operator.layouts:
            layout, mixed = operator.layouts[0], True
    keys = _geometry_keys(operator, given, tensors) | _scalar_keys(operator, given)
    candidate = Candidate(node.place, operator.name, layout, tensors, keys)
    candidate = replace(candidate, constants=_constants(operator, node, given))
    has_indices = operator.geometry == "window" and operator.outputs[-1].role == "indices"
    if has_indices and node.method.uses[node.slots[-2]] == 1:
        candidate = candidate.with_remark(_UNUSED_INDICES)
    if is_old:
        candidate = candidate.with_remark(_OLD_AVERAGE)
    return candidate.with_warning(_MIXED_LAYOUTS) if mixed else candidate


def _linear(node: Node) -> Candidate:
    """An export for Helium has no bias, but a `kernel_sum` that holds it."""
    source, weight, bias, sums, input_offset, weight_offset, output_offset, *rest = node.values
    multipliers, shifts, high, low, output = rest
    if weight_offset:
        raise InputError("its weights have a zero point other than 0")
    weight = node.method.tensor(weight).values("weight")
    if weight.ndim != 2:
        raise InputError(f"its weights have the shape {list(weight.shape)}")
    # The backend reads only the first scale.
    scale = {"multiplier": multipliers[0], "shift": shifts[0]}
    constants = {name: np.full(len(weight), value, np.int32) for name, value in scale.items()}
    if bias is not None:
        constants["bias"] = node.method.tensor(bias).values("bias").ravel()
    elif sums is not None:
        offsets = (input_offset * weight.sum(1, np.int64)).astype(np.int32)
        constants["bias"] = node.method.tensor(sums).values("kernel_sum").ravel() - offsets
    tensors = {
        name: node.method.tensor(record).reshaped(_in_rows)
        for name, record in (("self", source), ("output", output))
    }
    keys = {"input_zero_point": -input_offset, "output_zero_point": output_offset}
    found = Candidate(node.place, "quantized_linear", Layout.CHANNELS_LAST, tensors, keys)
    found = replace(found, constants={"weight": weight, **constants}, has_one_scale=True)
    return found.with_keys(activation=[low, high])


def _in_rows(sizes: Sizes) -> Sizes:
    return None if None in sizes else math.prod(n or 0 for n in sizes[:-1]), sizes[-1]


def _constants(operator: WindowOperator, node: Node, given: Mapping[str, Any]) -> dict[str, Array]:
    constants = {
        tensor.name: node.method.tensor(given[tensor.name]).values(tensor.name)
        for tensor in operator.constants
        if given[tensor.name] is not None
    }
    return dict(operator.tidy_constants(constants))


def _geometry_keys(
    operator: WindowOperator, given: Mapping[str, Any], tensors: Mapping[str, ModelTensor]
) -> dict[str, Any]:
    if operator.geometry in ("window", "global"):
        return {k: given[k] for k in operator.shape_arguments if not is_absent(given.get(k))}
    # output_size is the size of the plane that `self` does not lie in. A backward is not told it.
    other = next(tensor for tensor in operator.tensors if tensor.plane != operator.source.plane)
    sizes = list(tensors[other.name].sizes or ())[-operator.rank :]
    return {"output_size": None if None in sizes else given.get("output_size") or sizes}


def _scalar_keys(operator: WindowOperator, given: Mapping[str, Any]) -> dict[str, Any]:
    scalars = {s.name: given[s.name] for s in operator.scalars if given.get(s.name) is not None}
    facts, keys = builtin_catalog().dtypes.get(dtype_of(given["self"])), dict[str, Any]()
    if facts and scalars.keys() & {"activation_min", "activation_max"}:
        keys["activation"] = [
            scalars.pop("activation_min", facts.lowest),
            scalars.pop("activation_max", facts.highest),
        ]
    keys |= {name: scalars.pop(name) for name in SCALAR_KEYS if name in scalars}
    return keys | ({"arguments": scalars} if scalars else {})


def _layout(tensors: Sequence[Any], rank: int, layouts: Sequence[Layout]) -> tuple[Layout, bool]:
    """The layout that holds the most bytes, as the glue chooses, and whether a tensor lacks it."""

    def fits(tensor: Any, layout: Layout) -> bool:
        # An axis of one element may lie anywhere.
        orders = (tensor.dim_order, memory_axes(layout, rank, len(tensor.sizes)))
        found, wanted = ([axis for axis in order if tensor.sizes[axis] != 1] for order in orders)
        return found == wanted

    def copied_bytes(layout: Layout) -> int:
        return sum(_bytes(tensor) for tensor in tensors if not fits(tensor, layout))

    if not all(any(fits(tensor, layout) for layout in layouts) for tensor in tensors):
        orders = ", ".join(str(list(tensor.dim_order)) for tensor in tensors)
        raise InputError(
            f"its tensors' dim orders ({orders}) are not each channels-first or channels-last"
        )
    first = list(tensors[0].dim_order)
    best = min(layouts if first == sorted(first) else reversed(layouts), key=copied_bytes)
    return best, copied_bytes(best) > 0


def _bytes(tensor: Any) -> int:
    facts = builtin_catalog().dtypes.get(dtype_of(tensor))
    return int(math.prod(tensor.sizes)) * (facts.bytes if facts else 1)
