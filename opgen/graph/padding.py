"""Folds a `pad` into the padding of the windows that read it."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from opgen.graph.graph import Change, Graph, Node
from opgen.graph.operators import Operators
from opgen.graph.weighted import is_weighted


def with_folded_padding(graph: Graph, operators: Operators) -> Graph:
    """Only if all its readers take it. Else it would still run, and its input live longer."""
    pads = {node: graph.writers.get(node.inputs[0]) for node in graph.nodes}
    found = {n: _padded(n, p, operators) if p and p.op == "pad" else None for n, p in pads.items()}
    # Layers that share their weights must stay alike, or each would need a copy of them.
    twins = defaultdict[str, set[str]](set)
    for node, padded in found.items():
        twins[node.fingerprint].add((padded or node).fingerprint)
    readers = defaultdict[Node, dict[Node, Node]](dict)
    for node, padded in found.items():
        if padded and (len(twins[node.fingerprint]) == 1 or not is_weighted(node)):
            readers[graph.writers[node.inputs[0]]][node] = padded
    folded, changes = dict[Node, Node](), []
    for pad, windows in readers.items():
        if len(windows) == graph.uses[pad.output]:
            folded |= windows
            text = f"is the padding of {', '.join(str(window.origin) for window in windows)}"
            changes.append(Change("padding", pad.origin, text))
    return graph.changed((folded.get(node, node) for node in graph.nodes), changes)


def _padded(window: Node, pad: Node, operators: Operators) -> Node | None:
    value = _ignored_value(window, operators)
    if value != operators.layer(pad).scalars["value"] or pad.inputs[0].values is not None:
        return None
    geometry, arguments = operators.layer(window).geometry, pad.keys["arguments"]
    widths = np.array([arguments["before"], arguments["after"]]).T
    first = len(geometry.leading) + (window.keys["layout"] != "channels_last")
    spatial = widths[first : first + geometry.rank]
    seen = [*geometry.leading, geometry.channels]
    seen[first:first] = geometry.sizes("full")
    is_alike = seen == (widths.sum(1) + pad.keys["shape"]).tolist()
    if geometry.ceil_mode or not is_alike or spatial.sum() != widths.sum() or not geometry.rank:
        return None
    keys = {
        "shape": (
            *geometry.leading,
            geometry.channels,
            *pad.keys["shape"][first:][: geometry.rank],
        ),
        "padding": (spatial + geometry.arguments()["padding"]).tolist(),
    }
    padded = replace(window, inputs=pad.inputs, keys={**window.keys, **keys})
    return padded if operators.allows(padded) else None


def _ignored_value(node: Node, operators: Operators) -> float | None:
    """The value that counts as its own padding does. An average has none: it counts elements."""
    if is_weighted(node):
        return operators.layer(node).scalars["input_zero_point"]
    return -128 if "max_pool" in node.op and node.output.dtype == "int8" else None
