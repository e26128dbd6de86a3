"""Which of a model's layers give up some speed for a smaller arena."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from opgen.graph.arena import Demand, Lifetimes
from opgen.graph.graph import Graph, Node
from opgen.plan.function import Function

# A smaller share of the arena is not worth any time, nor code that nodes no longer share.
_LEAST_SAVING = 1 / 16


def demand(function: Function, overlaps: bool) -> Demand:
    scratch = function.scratch_bytes or 0
    if not overlaps:
        return Demand(scratch)
    return Demand(scratch, function.overlap, function.scratch_overlap)


def with_less_ram(
    graph: Graph, functions: Mapping[Node, Function], overlaps: bool
) -> dict[Node, Function]:
    """A layer does so if that takes a greater share off the arena than it adds to the time."""
    lifetimes = Lifetimes(graph)
    position = {node: at for at, node in enumerate(graph.nodes)}
    work = sum(f.layer.extents.reads for f in functions.values() if f.layer)

    def needed(node: Node, function: Function) -> int:
        return lifetimes.needed(position[node], demand(function, overlaps))

    def pays(node: Node, least: int) -> bool:
        function = functions[node]
        assert function.layer
        slowdown = function.cost_of_saving * function.layer.extents.reads / work
        return 1 - least / needed(node, function) > max(slowdown, _LEAST_SAVING)

    @cache
    def lean_form(function: Function) -> Function:
        return replace(function, layer=function.lean_layer)

    # From the greatest need down, until the rest fit in what one of those needs anyway.
    least = max((lifetimes.live[at] for n, at in position.items() if n not in functions), default=0)
    lean: dict[Node, Function] = {}
    for node in sorted(functions, key=lambda node: -needed(node, functions[node])):
        function = functions[node]
        if pays(node, least):
            other = lean_form(function)
            if pays(node, needed(node, other)):
                lean[node] = function = other
        least = max(least, needed(node, function))
    chosen = {functions[node]: each for node, each in lean.items() if pays(node, least)}
    return {node: chosen.get(function, function) for node, function in functions.items()}
