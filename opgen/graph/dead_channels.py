"""Removes the channels that no input can change, and those that nothing reads."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opgen.graph.graph import Array, Change, Excerpt, Graph, Node, Tensor
from opgen.graph.operators import Operators
from opgen.graph.ranges import POOLS, Ranges, find_ranges, fits, keeps_channels, sources_of
from opgen.graph.tables import ELEMENTWISE, shapes_of, with_inputs
from opgen.graph.weighted import with_sums
from opgen.quantization.weighted_sums import WeightedSums

# Tiles and pools take channels in fours. A ragged rest needs code of its own, and saves little.
_CHANNELS_TOGETHER = 4
_BY_CHANNEL = ELEMENTWISE | {"pad", "resize_nearest", "concatenate"}


def without_dead_channels(graph: Graph, operators: Operators) -> Graph:
    channels = _Channels(graph, operators, *find_ranges(graph, operators))
    fresh: dict[Tensor, Tensor] = {}
    nodes, changes, excerpts = [], [], {}
    for node in graph.nodes:
        whole = node.output
        kept, needed = channels.kept[whole], channels.needed[whole]
        reads_fresh = any(tensor in fresh for tensor in node.inputs)
        # A channel that stays, though nothing needs it, may lose its inputs and so its values.
        if not kept.all() or (reads_fresh and not needed.all()):
            fresh[whole] = replace(whole, shape=_narrowed(whole.shape, kept))
            if not node.is_view:
                places = np.flatnonzero(needed[kept]), np.flatnonzero(needed)
                excerpts[fresh[whole]] = Excerpt(whole, *places)
        if not (kept.all() or node.is_view):
            text = f"keeps {kept.sum()} of {kept.size} channels"
            changes.append(Change("dead channels", node.origin, text))
        nodes.append(channels.rewritten(node, fresh) if reads_fresh or whole in fresh else node)
    return replace(graph.changed(nodes, changes), excerpts=excerpts)


@dataclass
class _Channels:
    graph: Graph
    operators: Operators
    ranges: dict[Tensor, Ranges]
    layers: dict[Node, WeightedSums]

    @cached_property
    def needed(self) -> dict[Tensor, Array]:
        """For each channel, whether its values can reach an output or a state."""
        results = set(self.graph.results)
        needed = {t: np.full(r.channels, t in results) for t, r in self.ranges.items()}
        for node in reversed(self.graph.nodes):
            wanted = needed[node.output]
            if sums := self.layers.get(node):
                at = sources_of(self.operators.layer(node).geometry)
                read = needed[node.inputs[0]]
                read[at[sums.weight.any(0) & wanted] % read.size] = True
            else:
                for tensor in (t for t in node.inputs if t.values is None):
                    needed[tensor] |= wanted if self._passes_through(node) else True
        return needed

    @cached_property
    def kept(self) -> dict[Tensor, Array]:
        """Tensors that nodes join channel by channel form a group, and keep the same channels."""
        groups = {tensor: [tensor] for tensor in self.ranges}
        fixed = {t for t in self.ranges if t not in self.graph.writers}
        for node in self.graph.nodes:
            if self._passes_through(node):
                for tensor in (t for t in node.inputs if t.values is None):
                    small, large = sorted((groups[tensor], groups[node.output]), key=len)
                    if small is not large:
                        large += small
                        groups |= dict.fromkeys(small, large)
            elif not self._mixes(node):
                fixed.update((*node.inputs, node.output))
        kept: dict[Tensor, Array] = {}
        for group in {id(group): group for group in groups.values()}.values():
            keep = np.any([self.needed[tensor] | (tensor in fixed) for tensor in group], axis=0)
            spare = -keep.sum() % _CHANNELS_TOGETHER if keep.any() else _CHANNELS_TOGETHER
            keep[np.flatnonzero(~keep)[:spare]] = True
            kept.update(dict.fromkeys(group, np.asarray(keep)))
        return kept

    def rewritten(self, node: Node, fresh: dict[Tensor, Tensor]) -> Node:
        source, kept = self.kept[node.inputs[0]], self.kept[node.output]
        inputs, output = [fresh.get(t, t) for t in node.inputs], fresh.get(node.output, node.output)
        new = replace(node, inputs=(*inputs,), output=output)
        if node.is_view:
            return replace(new, keys={"start": node.start * int(source.sum()) // source.size})
        if node in self.layers or node.op in POOLS:
            geometry = self.operators.layer(node).geometry
            shape = _narrowed(node.keys["shape"], source, -geometry.rank - 1)
            new = replace(new, keys={**node.keys, "shape": shape})
            if sums := self.layers.get(node):
                read = np.resize(source, geometry.channels) if self._mixes(node) else slice(None)
                new = with_sums(new, _of_channels(sums, read, kept))
        elif not kept.all():
            inputs = [_constant(t, kept) if t.values is not None else t for t in inputs]
            new = with_inputs(new, inputs, [_narrowed(shape, kept) for shape in shapes_of(node)])
        return new

    def _mixes(self, node: Node) -> bool:
        """Whether it can lose any input channels and any output channels."""
        return node in self.layers and self.operators.layer(node).geometry.groups == 1

    def _passes_through(self, node: Node) -> bool:
        """Whether each channel of its output comes from only the same channel of its inputs."""
        source, count = self.ranges[node.inputs[0]], self.ranges[node.output].channels
        if node.is_view:
            return keeps_channels(node, source)
        if node in self.layers or node.op in POOLS:
            geometry = self.operators.layer(node).geometry
            is_alike = geometry.groups == geometry.channels == source.channels == count > 1
            return is_alike and fits(node, geometry, source)
        return node.op in _BY_CHANNEL and all(
            (shape[-1:], self.ranges[tensor].channels) == ((count,), count)
            or (tensor.values is not None and tensor.count == 1)
            for tensor, shape in zip(node.inputs, shapes_of(node), strict=True)
        )


def _narrowed(shape: tuple[int, ...], kept: Array, axis: int = -1) -> tuple[int, ...]:
    """An axis of 1 is broadcast, and stays."""
    sizes = [*shape]
    if sizes and sizes[axis] > 1:
        sizes[axis] = sizes[axis] * int(kept.sum()) // kept.size
    return (*sizes,)


def _constant(tensor: Tensor, kept: Array) -> Tensor:
    assert tensor.values is not None
    values = tensor.values[..., kept] if tensor.count > 1 else tensor.values
    return replace(tensor, shape=values.shape, values=values)


def _of_channels(sums: WeightedSums, inputs: Array | slice, outputs: Array) -> WeightedSums:
    scales = sums.requantization
    scales = replace(scales, multiplier=scales.multiplier[outputs], shift=scales.shift[outputs])
    weight = sums.weight[:, inputs][..., outputs]
    return WeightedSums(weight, sums.bias[outputs], sums.input_zero_point, scales)
