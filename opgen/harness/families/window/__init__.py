"""The cases of pools, means and their backwards."""

from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from opgen.harness.cases.case import Case
from opgen.harness.cases.design import Choices, Design
from opgen.harness.cases.family import Draw, Edge, KernelCases
from opgen.harness.cases.scalars import widest_ranges
from opgen.harness.cases.verdict import Mismatch
from opgen.harness.families.window import (
    cuts,
    geometries,
    indices,
    levels,
    neighbours,
    sums,
    traits,
)
from opgen.harness.families.window.designed_shapes import draft_of
from opgen.harness.families.window.designs import designs_for
from opgen.harness.families.window.refusals import bad_indices, bad_params
from opgen.reference.windows import Array
from opgen.schema.families.window import windowed
from opgen.schema.layer import Layer
from opgen.schema.scalars import Scalars, flag_name
from opgen.schema.tensors import Tensor
from opgen.shapes.extents import Extents
from opgen.shapes.geometry import Geometry, geometry_of

_SMALL_INPUT = 500
_HOST_BYTES_AND_READS = 2**28, 2**32


class WindowCases(KernelCases):
    @property
    def fillings(self) -> list[str]:
        adds_up = windowed(self.function.operator).facts.max_taps
        return [*super().fillings, *(sums.AIMS if adds_up else ())]

    def inputs(self, draw: Draw) -> dict[str, Array | None]:
        function, geometry = self.function, geometry_of(draw.extents)
        if aim := sums.AIMS.get(draw.filling):
            return {"self": sums.aimed_input(draw.rng, aim, function, geometry, draw.scalars)}
        inputs = super().inputs(draw)
        for tensor in function.operator.inputs:
            if function.index and tensor.role == "indices":
                inputs[tensor.name] = indices.random_indices(draw.rng, geometry, function.index)
        return inputs

    def drafts(self) -> list[geometries.Draft]:
        return geometries.edge_drafts(self.function.operator.rank)

    def edges(self) -> list[Edge]:
        variant = self.function.variant
        unclamped = widest_ranges(variant)  # A clamp would hide the sum that is aimed at.
        return [
            Edge(rule, geometry, {**fixed, **unclamped} if rule in sums.AIMS else fixed)
            for rule, geometry in geometries.edge_geometries(variant, self.drafts())
            for fixed in self._border_scalars(geometry)
        ]

    def random_extents(
        self, rng: np.random.Generator, wanted: Callable[[Extents], bool]
    ) -> Extents:
        variant = self.function.variant
        while True:
            geometry = geometries.resolve_draft(variant, self.random_draft(rng))
            if geometry and wanted(geometry):
                return geometry

    def random_draft(self, rng: np.random.Generator) -> geometries.Draft:
        return geometries.random_draft(self.function.variant, rng)

    def adapted(self, draft: geometries.Draft, turn: int) -> geometries.Draft:
        """A pool's draft, with whatever else the family's have. That may differ by `turn`."""
        return draft

    def refusals(self, valid: Case) -> Iterable[Case]:
        return (*bad_indices(valid), *(() if self.function.layer else bad_params(valid)))

    def traits(self, case: Case) -> Iterable[str]:
        return traits.call_traits(case)

    def traits_of_inputs(self, case: Case, wanted: Collection[str]) -> Iterable[str]:
        return traits.input_traits(case, wanted)

    def traits_of_extents(self, extents: Extents) -> set[str]:
        return set(traits.geometry_traits(geometry_of(extents)))

    def blamed(self, extents: Extents, mismatch: Mismatch, tensor: Tensor) -> list[range]:
        return cuts.blamed_window(geometry_of(extents), mismatch, tensor.plane)

    def size(self, extents: Extents) -> tuple[int, ...]:
        geometry = geometry_of(extents)
        windows = sum(a.kernel + a.stride + a.before + a.after + a.dilation for a in geometry.axes)
        return geometry.count("full"), windows + geometry.ceil_mode, geometry.count("pooled")

    def smaller(self, case: Case, mismatch: Mismatch | None) -> Iterable[Case]:
        return cuts.smaller_geometries(case, mismatch)

    def with_equal_axes(self, case: Case) -> Iterable[Case]:
        return cuts.square_geometries(case)

    def extents_like(self, layer: Layer) -> Extents | None:
        limits = () if self.function.project.target.board else _HOST_BYTES_AND_READS
        draft = geometries.draft_like(layer.geometry)
        return geometries.resolve_large(self.function.variant, draft, *limits)

    def neighbours(self, extents: Extents) -> Iterable[Extents]:
        return self._resolved(neighbours.neighbours(geometries.draft_like(geometry_of(extents))))

    def repeated(self) -> Iterable[Extents]:
        rank = self.function.operator.rank
        return self._resolved(
            self.adapted(geometries.Draft("", 1, channels, [window] * rank), number)
            for number, (channels, window) in enumerate(neighbours.REPEATED)
        )

    def designs(self) -> Iterator[Design]:
        return designs_for(self.function, self.fillings, levels.DESIGNS)

    def designed_extents(self, choices: Choices, rng: np.random.Generator) -> Extents | None:
        variant = self.function.variant
        return geometries.resolve_large(variant, draft_of(variant, choices, rng))

    def _resolved(self, drafts: Iterable[geometries.Draft]) -> Iterator[Geometry]:
        return filter(None, (geometries.resolve_large(self.function.variant, d) for d in drafts))

    def _border_scalars(self, geometry: Geometry) -> list[Scalars]:
        """Where a small window passes the input's border, each way to count its taps."""
        is_clipped = geometry.ceil_mode or any(axis.before or axis.after for axis in geometry.axes)
        divides = "divisor_override" in self.function.operator.flagged_scalars
        if not (is_clipped and divides and geometry.count("full") <= _SMALL_INPUT):
            return [{}]
        counted = {flag_name("divisor_override"): False, "divisor_override": 0}
        return [{**counted, "count_include_pad": choice} for choice in (False, True)]
