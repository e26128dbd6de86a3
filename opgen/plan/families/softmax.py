"""The layers of softmax."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from opgen.plan.function import Function
from opgen.plan.params import Field, Params
from opgen.reference.elementwise import softmax_weights
from opgen.schedules.work import Work
from opgen.schema.costs import Costs
from opgen.shapes.extents import Extents

# A smaller weight adds nothing to its row's sum, and its share rounds to 0.
_LEAST_WEIGHT = 2**11


class RowParams(Params):
    def known(self, extents: Extents) -> dict[str, Any]:
        *leading, length = extents.shape("self")
        return {"rows": math.prod(leading), "length": length}


class SoftmaxFunction(Function):
    @cached_property
    def params(self) -> Params | None:
        """Only someone else's kernel has them."""
        fields = Field("rows", per_axis=False), Field("length", per_axis=False)
        return None if self.layer else RowParams(f"{self.project.prefix}_softmax", 0, fields)

    @property
    def row_length(self) -> int:
        return self._layer.extents.shape("self")[-1]

    def work(self, costs: Costs, shared: Any = None) -> Work:
        """A row has three loops, with some 24 instructions in all, and a reciprocal."""
        element = 24 + 3 * costs.turn + costs.wide_product
        row = Work(self.row_length * element + 7 * costs.wide_product + 40, written=110)
        rows = self.count(self.inputs[0]) / self.row_length
        return row.times(rows) + Work(table_bytes=4 * len(self.weights))

    @cached_property
    def weights(self) -> list[int]:
        """By the distance below a row's largest input. The last also serves all further ones."""
        multiplier, shift = (int(self._layer.scalars[name]) for name in ("multiplier", "shift"))
        weights = softmax_weights(np.arange(256), multiplier, shift)
        return list(weights[: np.flatnonzero(weights >= _LEAST_WEIGHT)[-1] + 2].tolist())
