"""The cases of convolutions and linear layers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases import values
from opgen.harness.cases.case import Case
from opgen.harness.cases.family import Cases, Draw
from opgen.harness.cases.verdict import Mismatch
from opgen.harness.families import weights
from opgen.harness.families.window.cuts import blamed_window
from opgen.harness.families.window.traits import geometry_traits
from opgen.quantization.weighted_sums import sum_bounds
from opgen.reference.windows import Array
from opgen.schema.families.convolution import ConvolutionOperator
from opgen.schema.tensors import Tensor
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import geometry_of

_BAD_CONSTANTS = (
    ("multiplier", -1, Status.BAD_MULTIPLIER),
    ("shift", -32, Status.BAD_SHIFT),
    ("shift", 31, Status.BAD_SHIFT),
    ("shift", -INT32_MAX - 1, Status.BAD_SHIFT),
)


class ConvolutionCases(Cases):
    @property
    def operator(self) -> ConvolutionOperator:
        assert isinstance(self.function.operator, ConvolutionOperator)
        return self.function.operator

    @property
    def fillings(self) -> list[str]:
        return [*values.patterns(self.function.dtype), *weights.AIMS]

    def inputs(self, draw: Draw) -> dict[str, Array | None]:
        held = self.function.layer.constants if self.function.layer else {}
        drawn = {} if held else self._constants(draw)
        if not (aim := weights.AIMS.get(draw.filling)):
            return Cases.inputs(self, draw) | drawn
        given = {name: array for name, array in {**held, **drawn}.items() if array is not None}
        given["weight"] = self.operator.channels_last(given["weight"])
        geometry, rounding = geometry_of(draw.extents), self.function.project.rounding
        aimed = weights.aimed_input(draw.rng, aim, geometry, draw.scalars, given, rounding)
        return {"self": aimed, **drawn}

    def refusals(self, valid: Case) -> Iterable[Case]:
        for name, value, status in _BAD_CONSTANTS:
            if name in valid.inputs:
                inputs = {**valid.inputs, name: valid.inputs[name].copy()}
                inputs[name][-1] = value
                yield replace(valid, rule="a bad parameter", inputs=inputs, status=status)

    def traits(self, case: Case) -> Iterator[str]:
        if case.status != Status.OK:
            return
        if case.absent:
            yield "no_bias"
        given, zero_point = case.operands, int(case.scalars["input_zero_point"])
        bounds = sum_bounds(zero_point, self.operator.channels_last(given["weight"]), given["bias"])
        # TFLite shifts a sum left, and adds the output's zero point, in 32 bits.
        shift = given["shift"]
        if ((np.abs(bounds) << np.maximum(shift, 0) >= 2**30) & (shift >= 0)).any():
            yield "huge_sums"

    def traits_of_extents(self, extents: Extents) -> set[str]:
        return geometry_traits(geometry_of(extents))

    def blamed(self, extents: Extents, mismatch: Mismatch, tensor: Tensor) -> list[range]:
        return blamed_window(geometry_of(extents), mismatch, tensor.plane)

    def blamed_constants(self, case: Case, mismatch: Mismatch) -> Iterator[tuple[str, Array]]:
        channel = mismatch.at[-self.operator.rank - 1]
        for tensor in self.operator.constants:
            if (array := case.operands[tensor.name]) is not None:
                index = [":"] * array.ndim
                own = min(channel, array.shape[self.operator.channel_axis] - 1)
                index[self.operator.channel_axis] = str(own)
                part = np.take(array, own, self.operator.channel_axis)
                yield f"{tensor.name}[{', '.join(index)}]", np.asarray(part)

    def _constants(self, draw: Draw) -> dict[str, Array | None]:
        rng, wishes, geometry = draw.rng, draw.wishes, geometry_of(draw.extents)
        if wishes and wishes.constants:
            return dict(wishes.constants)
        shape = geometry.shape(self.operator.constants[0].plane)
        drawn = weights.random_constants(
            rng,
            self.operator.channels_last(np.broadcast_to(0, shape)).shape,
            int(draw.scalars["input_zero_point"]),
            extreme=rng.random() < 0.5 and (not wishes or draw.supports.huge_sums),
            heavy=draw.filling == "sums at their extremes",
        )
        weights.share_scales(rng, drawn)
        for name in ("multiplier", "shift"):
            drawn[name] = drawn[name][: geometry.count("scale")]
        drawn["weight"] = np.moveaxis(drawn["weight"], -1, self.operator.channel_axis)
        has_bias = wishes.has_bias if wishes else rng.random() >= 0.15
        return {**drawn, "bias": drawn["bias"] if has_bias else None}
