"""Where each tensor and each node's scratch lies in the one block of RAM that a model has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from opgen.graph.graph import JOIN, Graph, Node, Tensor
from opgen.graph.overlap import Overlap
from opgen.graph.placing import Block, aligned, lay_out, size_of

# The moment before the first node, when the caller writes the inputs.
_START = -1


@dataclass(frozen=True)
class Arena:
    """Offsets in bytes. `live` has the least bytes that each node needs as it runs."""

    bytes: int
    tensors: Mapping[Tensor, int]
    scratch: Mapping[Node, int]
    live: Mapping[Node, int]


class Demand(NamedTuple):
    """A node's scratch, and how its output and that scratch may lie over its first input."""

    scratch: int = 0
    output_overlap: Overlap = Overlap()
    scratch_overlap: Overlap = Overlap()


@dataclass(frozen=True)
class Lifetimes:
    """The graph's states are stored: each `after` may overwrite its `before`."""

    graph: Graph

    @cached_property
    def places(self) -> dict[Tensor, tuple[Block, int]]:
        return _places(self.graph)

    @cached_property
    def live(self) -> dict[int, int]:
        """The bytes of all tensors at each moment, less what chains of rows let overlap."""
        live = defaultdict[int, int](int)
        for block in {block for block, _ in self.places.values()}:
            for moment in block.moments:
                live[moment] += block.padded
        for written, source, overlap in self.trailing_chains():
            for moment in written.moments & source.moments:
                live[moment] -= aligned(overlap.saving(source.bytes, written.bytes))
        return live

    def trailing_chains(self) -> Iterator[tuple[Block, Block, Overlap]]:
        """The output and the source of each chain of rows after which its source is not read."""
        for at, node in enumerate(self.graph.nodes):
            if "trails" in node.keys:
                source, start = self.places[node.keys["trails"]]
                written = self.places[node.output][0]
                if at not in source.moments and _START not in written.moments:
                    yield written, source, Overlap(node.keys["lead"] - start)

    def spent(self, at: int) -> Block | None:
        """The block of that node's first input, if the node may write over it."""
        node = self.graph.nodes[at]
        first, *others = (self.places.get(t, (None,))[0] for t in (*node.inputs, node.output))
        written = self.places[node.output][0]
        if first is None or first in others or at + 1 in first.moments:
            return None
        return first if first.moments & written.moments == {at} else None

    def needed(self, at: int, demand: Demand) -> int:
        """The least bytes with which that node can run."""
        node, saving = self.graph.nodes[at], 0
        if self.spent(at):
            source = node.inputs[0].bytes
            saving = max(
                demand.output_overlap.saving(source, node.output.bytes),
                demand.scratch_overlap.saving(source, demand.scratch),
            )
        return self.live[at] + aligned(demand.scratch) - aligned(saving)


def plan_arena(graph: Graph, demands: Mapping[Node, Demand]) -> Arena:
    lifetimes, scratch = Lifetimes(graph), {}
    places, live = lifetimes.places, dict(lifetimes.live)
    for at, node in enumerate(graph.nodes):
        demand = demands.get(node, Demand())
        live[at] = lifetimes.needed(at, demand)
        if demand.scratch:
            scratch[node] = Block(demand.scratch, {at})
        if spent := lifetimes.spent(at):
            (written, start), source = places[node.output], places[node.inputs[0]][1]
            written.trails[spent] = demand.output_overlap.moved(start - source)
            if demand.scratch:
                scratch[node].trails[spent] = demand.scratch_overlap.moved(-source)
    for written, spent, overlap in lifetimes.trailing_chains():
        written.trails[spent] = overlap
    blocks = [*dict.fromkeys(block for block, _ in places.values()), *scratch.values()]
    size = size_of(offsets := lay_out(blocks, live))
    return Arena(
        size,
        {tensor: offsets[block] + start for tensor, (block, start) in places.items()},
        {node: offsets[block] for node, block in scratch.items()},
        {node: min(live[at], size) for at, node in enumerate(graph.nodes)},
    )


def _places(graph: Graph) -> dict[Tensor, tuple[Block, int]]:
    """Each tensor's block, and its first byte there."""
    end = len(graph.nodes)
    places: dict[Tensor, tuple[Block, int]] = {}
    for state in graph.states:
        block = Block(state.before.bytes, set(range(_START, end + 1)))
        places[state.before] = places[state.after] = block, 0
    places |= {tensor: (Block(tensor.bytes, {_START}), 0) for tensor in graph.inputs}
    for node in (node for node in graph.nodes if node.op == JOIN):
        # One that begins with a state lies where that does.
        block, start = places.get(graph.base(node.inputs[0]), (Block(0), 0))
        block.bytes, places[node.output] = node.output.bytes, (block, 0)
        for part in node.inputs:
            places[part], start = (block, start), start + part.bytes
    for at, node in enumerate(graph.nodes):
        source, output = node.overwritten or node.inputs[0], node.output
        if node.is_view or node.overwritten:
            block, start = places[source]
            places[output] = (
                block,
                start + (node.start * source.element_bytes if node.is_view else 0),
            )
        elif output not in places:
            places[output] = Block(output.bytes), 0
        for tensor in (*node.inputs, output):
            if tensor.values is None:
                places[tensor][0].moments.add(at)
    for output in graph.outputs:
        places[output][0].moments.add(end)
    for block in {block for block, _ in places.values()}:
        block.moments.update(range(min(block.moments), max(block.moments)))
    for output in graph.outputs if graph.keeps_ends_apart else ():
        places[output][0].moments.add(_START)
    return places
