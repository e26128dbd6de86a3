"""Offsets for blocks of memory, so that those in use together keep clear of each other."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from opgen.graph.overlap import Overlap

ALIGNMENT = 16
# How many partial layouts a search keeps: at most, and times the moments of all blocks.
_MOST_LAYOUTS, _MOST_WORK = 16, 2**16


@dataclass(eq=False)
class Block:
    """A tensor with those that share its memory, or a scratch. A moment is a node's position.

    It may lie over the blocks that it `trails`, by the distance between their starts.
    """

    bytes: int
    moments: set[int] = field(default_factory=set)
    trails: dict["Block", Overlap] = field(default_factory=dict)

    @property
    def padded(self) -> int:
        return aligned(self.bytes)


Offsets = dict[Block, int]


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def size_of(offsets: Mapping[Block, int]) -> int:
    return max((offset + block.padded for block, offset in offsets.items()), default=0)


def lay_out(blocks: Sequence[Block], live: Mapping[int, int]) -> Offsets:
    """`live` has the least bytes that each moment needs. No one way is best for every graph."""
    orders = (
        sorted(blocks, key=lambda block: -block.bytes),
        sorted(blocks, key=lambda block: -block.bytes * len(block.moments)),
        sorted(blocks, key=lambda b: (-max(map(live.__getitem__, b.moments)), -b.bytes)),
    )
    best = min(map(_each_lowest, orders), key=size_of)
    in_time = sorted(blocks, key=lambda block: (min(block.moments), -len(block.moments)))
    width = min(_MOST_WORK // sum(len(block.moments) for block in blocks), _MOST_LAYOUTS)
    # Halves the range of sizes, from the least, until it is under a 256th of the size.
    low = ceiling = aligned(max(live.values()))
    while width and (high := size_of(best)) - low > high // 256:
        if found := _search(in_time, ceiling, width):
            best = found
        else:
            low = ceiling + ALIGNMENT
        ceiling = (low + size_of(best)) // (2 * ALIGNMENT) * ALIGNMENT
    return best


def _each_lowest(blocks: Iterable[Block]) -> Offsets:
    offsets: Offsets = {}
    alive, born = defaultdict[int, list[Block]](list), defaultdict[int, list[Block]](list)
    for block in blocks:
        # Two blocks meet only if one is alive when a stretch of the other's moments starts.
        births = [moment for moment in block.moments if moment - 1 not in block.moments]
        met = chain(*(alive[m] for m in births), *(born[m] for m in block.moments))
        offsets[block] = _room(block, {other: offsets[other] for other in met}, 2**62)[0][0]
        for moment in block.moments:
            alive[moment].append(block)
        for moment in births:
            born[moment].append(block)
    return offsets


@dataclass(frozen=True)
class _Layout:
    """`alive` has the blocks that later ones may meet. The rest are in the `earlier` layouts."""

    alive: Offsets
    earlier: "_Layout | None"

    def widest_gap(self, ceiling: int) -> int:
        widest = end = 0
        for block, offset in sorted(self.alive.items(), key=lambda item: item[1]):
            widest, end = max(widest, offset - end), max(end, offset + block.padded)
        return max(widest, ceiling - end)


def _search(blocks: Sequence[Block], ceiling: int, width: int) -> Offsets | None:
    """Tries each block in turn at its lowest and at its highest, and keeps the roomiest layouts.

    An output trails downwards, so a chain of them must start high. One that cannot trail needs its
    input at either end. A third try is just high enough for one output to trail the block.
    """
    layouts, last = [_Layout({}, None)], {block: max(block.moments) for block in blocks}
    leads = {other: o.lead for block in blocks for other, o in block.trails.items() if o.lead}
    for block in blocks:
        lead = aligned(leads.get(block, 0))
        birth, following = min(block.moments), {}
        alive = [other for other in layouts[0].alive if last[other] >= birth]
        met = [other for other in alive if not other.moments.isdisjoint(block.moments)]
        for layout in layouts:
            kept = {other: layout.alive[other] for other in alive}
            room = _room(block, {other: kept[other] for other in met}, ceiling)
            raised = [max(low, lead) for low, high in room if high >= lead]
            for offset in (room[0][0], room[-1][1], *raised[:1]) if room else ():
                following[*kept.values(), offset] = _Layout(kept | {block: offset}, layout)
        if not following:
            return None
        layouts = sorted(following.values(), key=lambda each: -each.widest_gap(ceiling))[:width]
    offsets: Offsets = {}
    chosen: _Layout | None = layouts[0]
    while chosen:
        offsets |= chosen.alive
        chosen = chosen.earlier
    return offsets


def _room(block: Block, others: Mapping[Block, int], ceiling: int) -> list[tuple[int, int]]:
    """In order, the lowest and the highest offset of each stretch where the block may start."""
    barred = (span for other, at in others.items() for span in _barred(block, other, at))
    top, offset, room = ceiling - block.padded, 0, []
    for after, before in (*sorted(barred), (top, top)):
        if offset <= (highest := min(after, top) // ALIGNMENT * ALIGNMENT):
            room.append((offset, highest))
        offset = max(offset, aligned(before))
    return room


def _barred(block: Block, other: Block, offset: int) -> list[tuple[int, int]]:
    """The block may not start strictly between the two ends of any of these."""
    after, before, exact = offset - block.bytes, offset + other.bytes, None
    if overlap := block.trails.get(other):
        after = after if overlap.lead is None else max(after, offset - overlap.lead)
        exact = None if overlap.exact is None else offset - overlap.exact
    elif overlap := other.trails.get(block):
        before = before if overlap.lead is None else min(before, offset + overlap.lead)
        exact = None if overlap.exact is None else offset + overlap.exact
    if exact is not None and after < exact < before:
        return [(after, exact), (exact, before)]
    return [(after, before)]
