"""Takes a max pool's maxima along one axis from the sums of the layer before it.

A greater sum never gives a smaller output, so only the greatest of each run is requantized.

    sums  a b c d   ->   max(a, b) max(c, d)   ->   requantized   ->   the pool's other axis
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opgen.graph.graph import Change, Graph, Node, Tensor
from opgen.graph.operators import Operators
from opgen.shapes.axes import Axis

# A layer with a smaller share of a model's reads may not be worth the flash of its tiles.
_LEAST_SHARE = 1 / 32


def with_pooled_sums(graph: Graph, operators: Operators) -> Graph:
    reads = {node: operators.layer(node).extents.reads for node in graph.nodes if node.is_layer}
    least, twins = sum(reads.values()) * _LEAST_SHARE, Counter(n.fingerprint for n in reads)
    replaced, changes = dict[Node, Sequence[Node]](), []
    # A layer with `maxima` has no smaller form, so all its flash must fit the budget.
    room = math.inf if operators.flash_budget is None else operators.flash_budget

    def cost(nodes: Sequence[Node]) -> float:
        prices = [*map(operators.price, nodes)]
        fits = not nodes[0].maxima or prices[0].flash <= room
        return sum(price.instructions for price in prices) if fits else math.inf

    for node, pool in itertools.pairwise(graph.nodes):
        is_pair = node.op == "quantized_depthwise_conv2d" and pool.op.endswith("max_pool2d")
        if not is_pair or pool.inputs != (node.output,) or graph.uses[node.output] > 1:
            continue
        # Layers that share their weights must stay alike, or each would need a copy of them.
        if reads[node] >= least and twins[node.fingerprint] == 1:
            best = min([(node, pool), *_pooled(graph, node, pool, operators)], key=cost)
            if best[0] is not node:
                room -= operators.price(best[0]).flash
                replaced |= {node: best, pool: ()}
                text = f"requantizes 1 of {max(best[0].maxima)} sums, for {pool.origin}"
                changes.append(Change("pooled sums", node.origin, text))
    return graph.changed((new for n in graph.nodes for new in replaced.get(n, [n])), changes)


def _pooled(graph: Graph, node: Node, pool: Node, operators: Operators) -> Iterator[Sequence[Node]]:
    """For each axis that can be taken, the layer and whatever is left of the pool."""
    sums, layer = operators.layer(node).geometry, operators.layer(pool)
    geometry, source = layer.geometry, node.output
    given = sums.batch, *sums.sizes("pooled"), sums.output_channels
    seen = geometry.batch, *geometry.sizes("full"), geometry.channels
    if not given == seen == source.shape or pool.keys["layout"] != "channels_last":
        return
    clamp = layer.scalars.get("activation_min", -128), layer.scalars.get("activation_max", 127)
    for at, axis in enumerate(geometry.axes):
        shape = (*given[: at + 1], axis.pooled, *given[at + 2 :])
        output = Tensor("int8", shape, source.encoding)
        # Tiles down the columns cannot trail their input.
        takes_more_ram = at == 0 and node.inputs[0].bytes + output.bytes > source.bytes
        if takes_more_ram or not _is_in_runs(axis):
            continue
        pooled = replace(node, output=output, maxima=(1, axis.kernel) if at else (axis.kernel, 1))
        keys = {
            key: list(geometry.arguments()[key]) for key in ("kernel_size", "stride", "padding")
        }
        keys["kernel_size"][at], keys["stride"][at], keys["padding"][at] = 1, 1, [0, 0]
        keys["shape"] = [shape[0], shape[3], *shape[1:3]]
        rest = replace(pool, inputs=(output,), keys={**pool.keys, **keys})
        is_idle = keys["kernel_size"] == keys["stride"] == [1, 1] and clamp == (-128, 127)
        # An output or a state has its own place, which the layer may still be reading.
        if is_idle and graph.last_reads[pool.output] < len(graph.nodes):
            yield (replace(pooled, output=pool.output),)
        elif operators.allows(rest):
            yield pooled, rest


def _is_in_runs(axis: Axis) -> bool:
    """Whether its windows are whole, and each begins where the one before it ends."""
    is_whole = not axis.before and axis.pooled == axis.size // axis.stride
    return is_whole and axis.stride == axis.kernel == axis.span > 1
