"""Makes a depthwise layer of one input channel a matrix product, where that is better.

Both compute the same sums. Depthwise tiles keep each weight in 16 bits, and a product in 8.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from opgen.graph.graph import Change, Graph, Node
from opgen.graph.operators import Operators

# Of the tiles' instructions. One layer's estimate is too rough to trust a smaller gain.
_MOST_SHARE = 0.8


def with_one_channel_products(graph: Graph, operators: Operators) -> Graph:
    layers = {n: n.fingerprint for n in graph.nodes if _has_one_channel(n, operators)}
    alike = {fingerprint: node for node, fingerprint in layers.items()}

    @cache
    def gains(node: Node) -> bool:
        if not operators.allows(product := _product(node)):
            return False
        old, new = operators.price(node), operators.price(product)
        return new.instructions <= _MOST_SHARE * old.instructions and new.flash < old.flash

    products = {n: _product(n) for n, fingerprint in layers.items() if gains(alike[fingerprint])}
    origins = dict.fromkeys(node.origin for node in products)
    changes = [Change("one channel", origin, "is a matrix product") for origin in origins]
    return graph.changed((products.get(node, node) for node in graph.nodes), changes)


def _has_one_channel(node: Node, operators: Operators) -> bool:
    is_plain = node.op == "quantized_depthwise_conv2d" and not node.maxima
    return is_plain and operators.layer(node).geometry.channels == 1


def _product(node: Node) -> Node:
    weight = np.ascontiguousarray(np.moveaxis(node.constants["weight"], -1, 0)[..., None])
    return replace(node, op="quantized_conv2d", constants={**node.constants, "weight": weight})
