"""Where each tensor and each node's scratch lies in the one block of RAM that a model has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from opgen.graph.graph import Graph, Node, Tensor

ALIGNMENT = 16
# The moment before the first node, when the caller writes the inputs.
_START = -1


@dataclass(frozen=True)
class Arena:
    """Offsets in bytes. `live` has the bytes that are in use as each node runs."""

    bytes: int
    tensors: Mapping[Tensor, int]
    scratch: Mapping[Node, int]
    live: Mapping[Node, int]


@dataclass(eq=False)
class _Block:
    """A tensor with those that share its memory, or a scratch. A moment is a node's position."""

    bytes: int
    moments: set[int] = field(default_factory=set)

    @property
    def padded(self) -> int:
        return -(-self.bytes // ALIGNMENT) * ALIGNMENT


def plan_arena(graph: Graph, scratch_bytes: Mapping[Node, int]) -> Arena:
    """The graph's states are stored: each `after` may overwrite its `before`."""
    places = _places(graph)
    scratch = {
        node: _Block(scratch_bytes[node], {at})
        for at, node in enumerate(graph.nodes)
        if scratch_bytes.get(node)
    }
    blocks = [*dict.fromkeys(block for block, _ in places.values()), *scratch.values()]
    live = _live(blocks)
    # No one order is best for every graph. The first is perfect for a chain.
    layouts = (
        _lay_out(blocks, ceiling=max(live.values(), default=0)),
        _lay_out(sorted(blocks, key=lambda block: -block.bytes)),
        _lay_out(sorted(blocks, key=lambda block: -block.bytes * len(block.moments))),
        _lay_out(sorted(blocks, key=lambda b: (-max(map(live.__getitem__, b.moments)), -b.bytes))),
    )
    offsets = min(layouts, key=_size)
    return Arena(
        _size(offsets),
        {tensor: offsets[block] + start for tensor, (block, start) in places.items()},
        {node: offsets[block] for node, block in scratch.items()},
        {node: live[at] for at, node in enumerate(graph.nodes)},
    )


def live_bytes(graph: Graph) -> dict[Node, int]:
    """Of the tensors that are in use as each node runs."""
    live = _live({block for block, _ in _places(graph).values()})
    return {node: live[at] for at, node in enumerate(graph.nodes)}


def _live(blocks: Iterable[_Block]) -> dict[int, int]:
    live = defaultdict[int, int](int)
    for block in blocks:
        for moment in block.moments:
            live[moment] += block.padded
    return live


def _places(graph: Graph) -> dict[Tensor, tuple[_Block, int]]:
    """Each tensor's block, and its first byte there."""
    end = len(graph.nodes)
    places: dict[Tensor, tuple[_Block, int]] = {}
    for state in graph.states:
        block = _Block(state.before.bytes, set(range(_START, end + 1)))
        places[state.before] = places[state.after] = block, 0
    places |= {tensor: (_Block(tensor.bytes, {_START}), 0) for tensor in graph.inputs}
    for at, node in enumerate(graph.nodes):
        source, output = node.inputs[0], node.output
        if node.is_view or node.in_place:
            block, start = places[source]
            places[output] = (
                block,
                start + (node.start * source.element_bytes if node.is_view else 0),
            )
        elif output not in places:
            places[output] = _Block(output.bytes), 0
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


def _lay_out(blocks: Iterable[_Block], ceiling: int = 0) -> dict[_Block, int]:
    """Puts each block as low as it fits, or as high under `ceiling` if that is nearer its end."""
    offsets: dict[_Block, int] = {}
    placed = defaultdict[int, list[_Block]](list)
    for block in blocks:
        others = {other for moment in block.moments for other in placed[moment]}
        taken = [(offsets[other], offsets[other] + other.padded) for other in others]
        low = _first_gap(taken, block.padded)
        high = _first_gap([(ceiling - end, ceiling - start) for start, end in taken], block.padded)
        fits_high = high < low and high + block.padded <= ceiling
        offsets[block] = ceiling - high - block.padded if fits_high else low
        for moment in block.moments:
            placed[moment].append(block)
    return offsets


def _first_gap(taken: list[tuple[int, int]], size: int) -> int:
    offset = 0
    for start, end in sorted(taken):
        if offset + size <= start:
            break
        offset = max(offset, end)
    return offset


def _size(offsets: Mapping[_Block, int]) -> int:
    return max((offset + block.padded for block, offset in offsets.items()), default=0)
