"""The export pass. It works on the edge dialect, where every pool still computes indices."""

import copy
import operator
from typing import Any

import torch
from executorch.exir.dialects._ops import ops
from executorch.exir.pass_base import ExportPass, PassResult
from torch.fx import GraphModule, Node

import opgen.torch  # noqa: F401 (it defines the operators)
from opgen.schema.catalog import builtin_catalog
from opgen.schema.executorch import known_overloads
from opgen.schema.families.window import GEOMETRY_ARGUMENTS, window_operators
from opgen.schema.operators import Operator

# Every max pool, by each name that a program may call it by.
_POOLS = {
    overload.name.partition(".")[0]: pool
    for pool in window_operators(builtin_catalog().operators)
    if pool.reduction and pool.reduction.combine == "max" and not pool.scatter
    for overload in known_overloads(pool)
    if overload.namespace in ("aten", "opgen")
}
# A 1-d pool arrives as a 2-d pool between two of these.
_RESHAPES = {"aten::unsqueeze_copy", "aten::squeeze_copy", "aten::view_copy"}


def retarget(program: GraphModule) -> PassResult:
    program, modified = copy.deepcopy(program), False
    for module in program.modules():
        if isinstance(module, GraphModule):
            for rewrite in (_drop_indices, _drop_floats):
                for node in list(module.graph.nodes):
                    modified |= rewrite(node)
                module.graph.eliminate_dead_code()
            module.recompile()
    # An empty pass traces the graph again, which gives the new nodes their shapes and types.
    return ExportPass()(program) if modified else PassResult(program, False)


def _drop_indices(pool: Node) -> bool:
    called = _POOLS.get(_name(pool))
    if called is None or not called.index_formats:
        return False
    if any(user.target is not operator.getitem for user in pool.users):
        return False
    if any(user.users for user in pool.users if user.args[1] != 0):
        return False
    window = _tiling(pool, called.rank) if called.geometry == "adaptive" else _window(pool)
    if window is None:
        return False
    values = _insert(pool, _values_only(called.rank, clamps=False), pool.args[0], *window)
    values.meta["val"] = pool.meta["val"][0]
    for user in pool.users:
        user.replace_all_uses_with(values)
    return True


def _drop_floats(quantize: Node) -> bool:
    """Dequantizing keeps the order of values, and quantizing again gives the integers back."""
    if _name(quantize) != "quantized_decomposed::quantize_per_tensor":
        return False
    between: list[Node] = []
    source = quantize.args[0]
    while _name(source) in _RESHAPES or _is_plain_pool(source):
        between.insert(0, source)
        source = source.args[0]
    pools = [node for node in between if _is_plain_pool(node)]
    if not pools or not _undoes(quantize, source):
        return False
    if any(len(node.users) > 1 for node in between):
        return False
    arguments = _arguments(quantize)
    integers = source.args[0]
    for node in between:
        if node in pools:
            clamping = _values_only(_POOLS[_name(node)].rank, clamps=True)
            limits = arguments["quant_min"], arguments["quant_max"]
            integers = _insert(node, clamping, integers, *_window(node), *limits)
        else:
            node.update_arg(0, integers)
            integers = node
    quantize.replace_all_uses_with(integers)
    return True


def _values_only(rank: int, clamps: bool) -> Operator:
    """The max pool that gives no indices."""
    pools = (pool for pool in _POOLS.values() if pool.rank == rank and not pool.index_formats)
    return next(pool for pool in pools if bool(pool.ranges) == clamps)


def _is_plain_pool(node: Node) -> bool:
    called = _POOLS.get(_name(node))
    return called is not None and not called.index_formats and not called.ranges


def _undoes(quantize: Node, dequantize: Node) -> bool:
    if _name(dequantize) != "quantized_decomposed::dequantize_per_tensor":
        return False
    before, after = _arguments(dequantize), _arguments(quantize)
    integer_types = _values_only(rank=2, clamps=True).dtypes
    return (
        all(before[name] == after[name] for name in ("scale", "zero_point", "dtype"))
        and not any(isinstance(after[name], Node) for name in after if name != "input")
        and after["scale"] > 0
        and any(after["dtype"] == getattr(torch, dtype.name) for dtype in integer_types)
        # A 16-bit float cannot tell all the integers apart.
        and dequantize.meta["val"].dtype == torch.float32
    )


def _window(pool: Node) -> list[Any]:
    arguments = _arguments(pool)
    return [arguments[name] for name in GEOMETRY_ARGUMENTS["window"]]


def _tiling(pool: Node, rank: int) -> list[Any] | None:
    """The one window of an adaptive pool whose output sizes divide its input's."""
    sizes = pool.args[0].meta["val"].shape[-rank:]
    pooled = pool.meta["val"][0].shape[-rank:]
    pairs = list(zip(sizes, pooled, strict=True))
    if all(isinstance(n, int) and isinstance(o, int) and o and n % o == 0 for n, o in pairs):
        return [[n // o for n, o in pairs]]
    return None


def _name(node: Node) -> str:
    schema = getattr(node.target, "_schema", None)
    return schema.name if schema else ""


def _arguments(node: Node) -> dict[str, Any]:
    defaults = {item.name: item.default_value for item in node.target._schema.arguments}
    return {**defaults, **dict(zip(defaults, node.args, strict=False)), **node.kwargs}


def _insert(replaced: Node, pool: Operator, *args: Any) -> Node:
    with replaced.graph.inserting_before(replaced):
        node = replaced.graph.call_function(getattr(ops.edge.opgen, pool.name).default, args)
    node.meta = dict(replaced.meta)
    return node
