"""Makes a convolution add its outputs onto the other operand of the sum that follows it.

    x -> convolution -> y -> sum -> z        x -> convolution -> z, which lies where r did
                        r ---^                               r ---^

Each output is requantized as before, and then goes through the sum's own line while it is still in
a register. So `y` is never stored.
"""

import itertools
from collections import Counter
from dataclasses import replace

from opgen.graph.graph import JOIN, Change, Graph, Node, Residual, Tensor
from opgen.graph.operators import Operators, Price
from opgen.graph.passes import reserved

_PRODUCTS = ("quantized_conv1d", "quantized_conv2d", "quantized_linear")
_SUMS = ("quantized_add", "quantized_sub")


def with_added_residuals(graph: Graph, operators: Operators) -> Graph:
    if operators.flash_budget is not None:
        return graph
    twins = Counter(node.fingerprint for node in graph.nodes if node.is_layer)
    joined = {part for node in graph.nodes if node.op == JOIN for part in node.inputs}
    replaced, changes = dict[Node, tuple[Node, ...]](), []
    for at, (node, total) in enumerate(itertools.pairwise(graph.nodes), 1):
        is_pair = node.op in _PRODUCTS and total.op in _SUMS and node.output in total.inputs
        # Layers that share their weights must stay alike, or each would need a copy of them.
        if not is_pair or graph.uses[node.output] > 1 or twins[node.fingerprint] > 1:
            continue
        position = total.inputs.index(node.output)
        other = total.inputs[1 - position]
        is_whole = node.output.count == other.count == total.output.count
        is_placed = {total.output, graph.base(other)} & joined
        if not is_whole or is_placed or not _is_spent(graph, other, node, at):
            continue
        residual = Residual(replace(total, keys={**total.keys, "in_place": False}), position)
        fused = replace(node, inputs=(*node.inputs, other), output=total.output, residual=residual)
        alone, added, both = (operators.price(each).instructions for each in (node, total, fused))
        if both < alone + added:
            replaced |= {node: (fused,), total: ()}
            changes.append(Change("residual", node.origin, f"also does {total.origin}"))
    fewer = graph.changed((new for n in graph.nodes for new in replaced.get(n, [n])), changes)
    return fewer if changes and _pays(operators.total(graph), operators.total(fewer)) else graph


def _pays(old: Price, new: Price) -> bool:
    """Such layers share no code with the others, so time must fall by more than flash grows."""
    return new.instructions * new.flash < old.instructions * old.flash


def _is_spent(graph: Graph, tensor: Tensor, node: Node, at: int) -> bool:
    """Whether `node` may write over it, if the node at that position reads it last."""
    base = graph.base(tensor)
    return (
        base.values is None
        and base not in reserved(graph)
        and base is not graph.base(node.inputs[0])
        and graph.last_reads[base] == at
        and base.bytes == tensor.bytes
    )
