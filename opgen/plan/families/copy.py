"""The layers of the copies: each input is one strided move."""

from collections.abc import Iterator
from operator import mul
from typing import Any

import numpy as np

from opgen.plan.function import Function
from opgen.reference.copies import nearest_places
from opgen.schedules.copies import Move, Stride, plan_move, steps_of
from opgen.schedules.work import Work, copy_instructions
from opgen.schema.costs import Costs

# From here on, a call for each gap costs less than filling the runs too.
_LONG_RUN = 128


class CopyFunction(Function):
    @property
    def moves(self) -> list[Move]:
        """An empty input has none."""
        return [move for t, move in zip(self.inputs, self._moves(), strict=True) if self.count(t)]

    @property
    def includes(self) -> tuple[str, ...]:
        return ("bytes",)

    @property
    def is_padded(self) -> bool:
        return self.operator.name == "pad" and len({*map(self.count, self.tensors)}) > 1

    @property
    def filling_byte(self) -> int | None:
        """What every byte of its padding is, if they are alike."""
        if not self.is_padded:
            return None
        with np.errstate(over="ignore"):
            first, *rest = np.array(self._layer.scalars["value"], self.dtype.numpy).tobytes()
        return first if set(rest) <= {first} else None

    @property
    def fills_gaps(self) -> bool:
        has_long_runs = any(move.run >= _LONG_RUN for move in self.moves)
        return self.is_padded and self.dtype.bytes == 1 and has_long_runs

    def work(self, costs: Costs, shared: Any = None) -> Work:
        core = self.project.target.products

        def copy(size: int) -> Work:
            in_vectors = core and core.instructions == "helium"
            return Work(
                size / 5 + 4 if in_vectors else copy_instructions(size, costs), costs.call / 2
            )

        filled = self.bytes_of(self.tensors[-1]) * (not self.fills_gaps)
        work = copy(filled // 4 * 4).times(0.5) if self.is_padded else Work()
        for move in self.moves:
            inner = copy(move.run * self.dtype.bytes)
            for loop in reversed(move.loops):
                inner = inner.looped(loop.turns, costs)
            work += inner
        return work

    def _moves(self) -> Iterator[Move]:
        extents = self._layer.extents
        shape, result, given = extents.shape("self"), extents.shape("output"), extents.arguments()
        reads, writes = steps_of(shape), steps_of(result)
        match self.operator.name:
            case "pad":
                start = sum(map(mul, given["before"], writes))
                yield plan_move("input", map(Stride, shape, reads, writes), output=start)
            case "concatenate":
                start, dim = 0, given["dim"]
                for tensor in self.inputs:
                    shape = extents.shape(tensor.plane)
                    strides = map(Stride, shape, steps_of(shape), writes)
                    yield plan_move(tensor.c_name, strides, output=start)
                    start += shape[dim] * writes[dim]
            case "strided_slice":
                strides = map(Stride, result, map(mul, given["step"], reads), writes)
                yield plan_move("input", strides, sum(map(mul, given["start"], reads)))
            case "transpose":
                along = (reads[axis] for axis in given["dims"])
                yield plan_move("input", map(Stride, result, along, writes))
            case _:
                axes = map(self._resized, shape, map(Stride, result, reads, writes), range(4))
                yield plan_move("input", (stride for axis in axes for stride in axis))

    def _resized(self, size: int, stride: Stride, axis: int) -> list[Stride]:
        """Where each input is taken equally often, that is a loop which does not move on."""
        if axis not in (1, 2):
            return [stride]
        flags = (bool(self._layer.scalars[n]) for n in ("align_corners", "half_pixel_centers"))
        places, times = nearest_places(size, stride.turns, *flags), stride.turns // size
        if not np.array_equal(places, np.arange(size).repeat(times)):
            return [stride._replace(places=tuple(places.tolist()))]
        return [Stride(size, stride.source, stride.output * times), Stride(times, 0, stride.output)]
