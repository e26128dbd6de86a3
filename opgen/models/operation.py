"""Makes the graph's nodes for one operator of a model, in any format."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opgen.graph.graph import VIEW, Array, Node, Origin, Tensor
from opgen.schedules.copies import Stride, plan_move, steps_of
from opgen.shapes.extents import Sizes


class NodeMaker:
    """`sources` and `results` are the operator's inputs and outputs, in the file's order.

    A copy that would move nothing is a view.
    """

    sources: Sequence[Tensor]
    results: Sequence[Tensor]

    @property
    def origin(self) -> Origin:
        raise NotImplementedError

    def call(
        self,
        op: str,
        inputs: Sequence[Tensor] | None = None,
        output: Tensor | None = None,
        constants: Mapping[str, Array] | None = None,
        **keys: Any,
    ) -> Node:
        """By default from its first input to its first output, in that input's type and shape."""
        inputs = self.sources[:1] if inputs is None else inputs
        keys = {"dtype": inputs[0].dtype, "shape": inputs[0].shape} | keys
        return Node(self.origin, op, (*inputs,), output or self.results[0], keys, constants or {})

    def view(self, source: Tensor, output: Tensor, start: int = 0) -> Node:
        """`output` is the elements of `source` from `start` on, where they lie."""
        return Node(self.origin, VIEW, (source,), output, {"start": start})

    def padded(self, shape: Sizes, before: list[int], after: list[int], value: float) -> Node:
        if not any(before + after):
            return self.view(self.sources[0], self.results[0])
        arguments = {"before": before, "after": after, "value": value}
        return self.call("pad", shape=shape, arguments=arguments)

    def joined(self, sources: Sequence[Tensor], shapes: Sequence[Sizes], dim: int) -> Node:
        if len(shapes) == 1:
            return self.view(sources[0], self.results[0])
        others = {f"other{n if n > 1 else ''}": shape for n, shape in enumerate(shapes) if n}
        keys = {"shape": shapes[0], "shapes": others, "arguments": {"dim": dim}}
        return self.call("concatenate", sources, None, None, **keys)

    def part(self, source: Tensor, picks: Sequence[range], output: Tensor) -> Node:
        start, size, step = [p.start for p in picks], [*map(len, picks)], [p.step for p in picks]
        steps = np.array(steps_of(source.shape), np.int64)
        fits = all(p and p[0] >= 0 and p[-1] < n for p, n in zip(picks, source.shape, strict=True))
        if fits and math.prod(size) == output.count and _is_one_run(size, (steps * step).tolist()):
            return self.view(source, output, int(steps @ start))
        arguments = {"start": start, "size": size, "step": step}
        return self.call("strided_slice", [source], output, arguments=arguments)

    def transposed(self, source: Tensor, shape: Sizes, dims: list[int], output: Tensor) -> Node:
        steps = steps_of(shape)
        if sorted(dims) == [*range(len(shape))] and _is_one_run(
            [shape[axis] for axis in dims], [steps[axis] for axis in dims]
        ):
            return self.view(source, output)
        return self.call("transpose", [source], output, shape=shape, arguments={"dims": dims})


def _is_one_run(sizes: Sequence[int], steps: Sequence[int]) -> bool:
    return not plan_move("", map(Stride, sizes, steps, steps_of((*sizes,)))).loops
