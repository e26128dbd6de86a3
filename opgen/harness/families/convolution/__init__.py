"""The cases of convolutions and linear layers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from opgen.base.status import Status
from opgen.harness.cases import values
from opgen.harness.cases.case import Case
from opgen.harness.cases.design import Choices, Design
from opgen.harness.cases.family import Draw
from opgen.harness.cases.verdict import Mismatch
from opgen.harness.families import weights
from opgen.harness.families.convolution import levels, shapes
from opgen.harness.families.window import WindowCases
from opgen.harness.families.window.designs import designs_for
from opgen.harness.families.window.geometries import Draft, Window, edge_drafts, resolve_large
from opgen.quantization.weighted_sums import sum_bounds
from opgen.reference.windows import Array
from opgen.schema.families.convolution import ConvolutionOperator
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import geometry_of

_BAD_CONSTANTS = (
    ("multiplier", -1, Status.BAD_MULTIPLIER),
    ("shift", -32, Status.BAD_SHIFT),
    ("shift", 31, Status.BAD_SHIFT),
    ("shift", -INT32_MAX - 1, Status.BAD_SHIFT),
)
_SMALL_SUMS = "values near the zero point"
# With no bias to choose, each gives way to the aim that is most like it.
_ON_STEPS = {
    "biases on rounding ties": "sums on rounding ties",
    "extreme sums on rounding ties": "sums at their extremes",
}
_HEAVY = ("sums at their extremes", "extreme sums on rounding ties")


class ConvolutionCases(WindowCases):
    @property
    def operator(self) -> ConvolutionOperator:
        assert isinstance(self.function.operator, ConvolutionOperator)
        return self.function.operator

    @property
    def fillings(self) -> list[str]:
        own = (_SMALL_SUMS, *_ON_STEPS) if self.function.takes_scalars else ()
        return [*values.patterns(self.function.dtype), *weights.AIMS, *own]

    def inputs(self, draw: Draw) -> dict[str, Array | None]:
        geometry, layer, wishes = geometry_of(draw.extents), self.function.layer, draw.wishes
        held = layer.constants if layer else wishes.constants if wishes else {}
        if held:
            constants = {**held, "weight": self.operator.channels_last(held["weight"])}
            image = self._image(draw, constants)
            # A kernel takes a scale for each channel, though a layer may have one for all.
            sizes = {t.name: geometry.shape(t.plane) for t in self.function.inputs}
            given = {n: np.broadcast_to(a, sizes[n]).copy() for n, a in held.items() if n in sizes}
            return {"self": image, **given}
        has_bias = wishes.has_bias if wishes else draw.rng.random() >= 0.15
        constants, image = self._drawn(draw, has_bias)
        for name in ("multiplier", "shift"):
            constants[name] = constants[name][: geometry.count("scale")]
        constants["weight"] = np.moveaxis(constants["weight"], -1, self.operator.channel_axis)
        return {"self": image, **constants, "bias": constants["bias"] if has_bias else None}

    def drafts(self) -> list[Draft]:
        if not (rank := self.operator.rank):
            return list(shapes.linear_drafts())
        drafts = [draft for draft in edge_drafts(rank) if not draft.ceil_mode]
        for window in (Window(3, 1, 1, 1, 1), Window(4, 3, 2, 5, 0), Window(2, 2, 1, 0, 7, 2)):
            for axis in range(rank):
                axes = [Window(4, 3, 1, 1, 1)] * rank
                axes[axis] = window
                drafts.append(Draft("a window with no element", 1, 5, axes))
        return [self.adapted(draft, turn) for turn, draft in enumerate(drafts)]

    def adapted(self, draft: Draft, turn: int) -> Draft:
        return shapes.with_filters(draft, turn)

    def random_draft(self, rng: np.random.Generator) -> Draft:
        return shapes.random_convolution(super().random_draft(rng), self.operator.rank, rng)

    def designs(self) -> Iterator[Design]:
        table = levels.DESIGNS if self.operator.rank else levels.LINEAR_DESIGNS
        return designs_for(self.function, self.fillings, table)

    def designed_extents(self, choices: Choices, rng: np.random.Generator) -> Extents | None:
        variant = self.function.variant
        return resolve_large(variant, shapes.designed_draft(variant, choices, rng))

    def refusals(self, valid: Case) -> Iterable[Case]:
        yield from super().refusals(valid)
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
        # TFLite shifts a sum left, and adds the output's zero point, in 32 bits.
        if (shift := given["shift"]).max() >= 0:
            weight = self.operator.channels_last(given["weight"])
            largest = np.abs(sum_bounds(zero_point, weight, given["bias"]))
            # A converter gives a dead channel a bias of 2^30, and a multiplier and shift of 0.
            grows = (shift > 0) | (shift == 0) & (given["multiplier"] != 0)
            if ((largest << np.maximum(shift, 0) >= 2**30) & grows).any():
                yield "huge_sums"
        if self.function.takes_scalars:
            if any((given[name] != given[name][0]).any() for name in ("multiplier", "shift")):
                yield self._per_channel_keys[0 if not case.supports.per_channel_scales else -1]
            if given["weight"].min() == -128:
                yield "lowest_weights"

    def traits_of_extents(self, extents: Extents) -> set[str]:
        geometry, found = geometry_of(extents), super().traits_of_extents(extents)
        if "depth_multiplier" in self.operator.shape_fields:
            return found | {"depth_multiplier"} if geometry.depth_multiplier > 1 else found
        return found | {"groups"} if geometry.groups > 1 else found

    def blamed_constants(self, case: Case, mismatch: Mismatch) -> Iterator[tuple[str, Array]]:
        channel = mismatch.at[-self.operator.rank - 1]
        for tensor in self.operator.constants:
            if (array := case.operands[tensor.name]) is not None:
                index = [":"] * array.ndim
                own = min(channel, array.shape[self.operator.channel_axis] - 1)
                index[self.operator.channel_axis] = str(own)
                part = np.take(array, own, self.operator.channel_axis)
                yield f"{tensor.name}[{', '.join(index)}]", np.asarray(part)

    @property
    def _per_channel_keys(self) -> list[str]:
        return ["per_channel_scales", *["per_channel_linear"] * (self.operator.rank == 0)]

    def _drawn(self, draw: Draw, has_bias: bool) -> tuple[dict[str, Array], Array]:
        """Constants whose weight has the output channels last, and an input."""
        rng, supports, geometry = draw.rng, draw.supports, geometry_of(draw.extents)
        zero_point, filling = int(draw.scalars["input_zero_point"]), draw.filling
        shape = geometry.shape(self.operator.constants[0].plane)
        constants = weights.random_constants(
            rng,
            self.operator.channels_last(np.broadcast_to(0, shape)).shape,
            zero_point,
            extreme=rng.random() < (0.25 if draw.wishes else 0.5),
            heavy=filling in _HEAVY,
        )
        weights.centre(constants, draw.scalars)
        image = None
        if filling == _SMALL_SUMS:
            image = weights.small_sums(rng, constants, geometry, zero_point)
        elif filling in _ON_STEPS and has_bias and not geometry.is_empty:
            image = weights.flat_image(rng, constants, geometry, extreme=filling in _HEAVY)
        weights.share_scales(rng, constants)
        if geometry.per_tensor or not all(getattr(supports, k) for k in self._per_channel_keys):
            for name in ("multiplier", "shift"):
                constants[name][:] = constants[name][0]
        constants["bias"] *= has_bias
        if image is not None and filling in _ON_STEPS:
            constants["weight"] = np.maximum(constants["weight"], -127 - supports.lowest_weights)
            rounding = self.function.project.rounding
            weights.bias_onto_steps(rng, constants, image, geometry, draw.scalars, rounding)
        weights.keep_within(supports, constants, zero_point)
        return constants, self._image(draw, constants) if image is None else image

    def _image(self, draw: Draw, constants: Mapping[str, Array]) -> Array:
        geometry, rounding = geometry_of(draw.extents), self.function.project.rounding
        if aim := weights.AIMS.get(_ON_STEPS.get(draw.filling, draw.filling)):
            return weights.aimed_input(draw.rng, aim, geometry, draw.scalars, constants, rounding)
        return values.filled(draw.filling, draw.rng, self.function.dtype, geometry.shape("full"))
