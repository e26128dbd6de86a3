"""A function's test cases. Each depends only on the function, the seed and its number."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from opgen.geometry import INT32_MAX, Geometry
from opgen.harness import values
from opgen.harness.geometries import edge_geometries, random_geometry
from opgen.plan.function import Function
from opgen.reference.windows import Array
from opgen.schema.arguments import Scalars
from opgen.status import Status

# A large layer gets fewer cases, so that the reference reads about this many elements.
_LAYER_BUDGET = 30_000_000

# A field of the params, a value for its last axis, and the status that it must give.
_BAD_FIELDS = (
    ("batch", -1, Status.BAD_SHAPE),
    ("channels", 0, Status.BAD_SHAPE),
    ("input_size", 0, Status.BAD_SHAPE),
    ("output_size", -1, Status.BAD_SHAPE),
    ("kernel_size", 0, Status.BAD_KERNEL_SIZE),
    ("stride", 0, Status.BAD_STRIDE),
    ("stride", -INT32_MAX - 1, Status.BAD_STRIDE),
    ("dilation", 0, Status.BAD_DILATION),
    ("dilation", INT32_MAX, Status.TOO_LARGE),
    ("padding", -1, Status.BAD_PADDING),
    ("padding", INT32_MAX, Status.BAD_PADDING),
    ("extra_padding", -INT32_MAX, Status.BAD_PADDING),
    ("extra_padding", INT32_MAX, Status.BAD_PADDING),
)
_WINDOW_FIELDS = ("kernel_size", "stride", "padding", "dilation")


@dataclass(frozen=True, eq=False)
class Case:
    """One call. `inputs` are in N, C, spatial order.

    `bad_params` replace the geometry's own fields, and `null` names the tensors passed as NULL.
    With `parts` above 1, the call goes through the _part entry point, last part first.
    """

    function: Function
    rule: str
    geometry: Geometry
    scalars: Scalars
    inputs: Mapping[str, Array]
    status: Status = Status.OK
    bad_params: Mapping[str, Any] = field(default_factory=dict)
    null: tuple[str, ...] = ()
    parts: int = 1
    number: int = 0

    @property
    def params(self) -> dict[str, Any]:
        return self.function.params.values(self.geometry) | dict(self.bad_params)


@dataclass(frozen=True)
class Suite:
    """Refusals, then enumerated edges, then `random_cases` seeded random ones."""

    function: Function
    seed: int
    random_cases: int

    def __len__(self) -> int:
        if layer := self.function.layer:
            taps = np.prod([min(axis.kernel, axis.size) for axis in layer.geometry.axes])
            work = layer.geometry.count("full") + layer.geometry.count("pooled") * int(taps)
            wanted = min(self.random_cases, _LAYER_BUDGET // max(work, 1))
            return len(self._refusals) + max(wanted, len(values.patterns(self.function.dtype)))
        return len(self._refusals) + len(self._edges) + self.random_cases

    def __iter__(self) -> Iterator[Case]:
        return map(self.case, range(len(self)))

    def case(self, number: int) -> Case:
        if number < len(self._refusals):
            return replace(self._refusals[number], number=number)
        rng = self._rng(number)
        edge = number - len(self._refusals)
        if self.function.layer:
            rule, geometry = None, self.function.layer.geometry
        elif edge < len(self._edges):
            rule, geometry = self._edges[edge]
        else:
            rule, geometry = None, random_geometry(self.function.variant, rng)
        return replace(self._fill(rng, geometry, edge, rule), number=number)

    def _rng(self, number: int) -> np.random.Generator:
        name = self.function.symbol.removeprefix(self.function.project.prefix)
        return np.random.default_rng([self.seed, zlib.crc32(name.encode()), number])

    def _fill(
        self, rng: np.random.Generator, geometry: Geometry, turn: int, rule: str | None
    ) -> Case:
        function, variant = self.function, self.function.variant
        patterns = list(values.patterns(variant.dtype).items())
        name, pattern = patterns[(turn if function.layer else rng.integers(99)) % len(patterns)]
        inputs = {
            tensor.name: values.random_indices(rng, geometry, variant.index)
            if variant.index and tensor.holds == "indices"
            else pattern(rng, variant.dtype, geometry.shape(tensor.plane))
            for tensor in variant.operator.inputs
        }
        scalars = function.layer.scalars if function.layer else values.random_scalars(rng, variant)
        parts = int(rng.choice([1, 1, 2, 3, 7])) if function.part_symbol else 1
        null = () if geometry.batch else tuple(t.name for t in variant.operator.tensors)
        return Case(function, rule or name, geometry, scalars, inputs, null=null, parts=parts)

    @cached_property
    def _edges(self) -> list[tuple[str, Geometry]]:
        return edge_geometries(self.function.variant)

    @cached_property
    def _refusals(self) -> list[Case]:
        layer = self.function.layer
        geometry = layer.geometry if layer else dict(self._edges)["channel tails"]
        if not geometry.batch:
            return []
        valid = self._fill(self._rng(0), geometry, 0, None)
        cases = [*_null_pointers(valid), *_bad_indices(valid)]
        return cases if layer else [*cases, *_bad_params(valid), *_bad_ranges(valid)]


def _null_pointers(valid: Case) -> Iterator[Case]:
    operator = valid.function.operator
    for tensor in operator.inputs + operator.outputs:
        yield replace(valid, rule="a null pointer", null=(tensor.name,), status=Status.NULL_POINTER)


def _bad_indices(valid: Case) -> Iterator[Case]:
    index = valid.function.index
    for tensor in valid.function.operator.inputs:
        if index and tensor.holds == "indices":
            for number, bad in enumerate(values.bad_indices(valid.geometry, index), start=1):
                indices = valid.inputs[tensor.name].copy()
                indices.flat[(indices.size - 1) // number] = bad
                inputs = {**valid.inputs, tensor.name: indices}
                rule = "an index outside the plane"
                yield replace(valid, rule=rule, inputs=inputs, status=Status.BAD_INDEX)


def _bad_params(valid: Case) -> Iterator[Case]:
    function, rank = valid.function, valid.geometry.rank
    numbered = function.index is not None and function.index.within == "window"
    changes: list[tuple[dict[str, Any], Status]] = []
    for name, value, status in _BAD_FIELDS:
        ignored = function.params.kind == "unpool" and name in _WINDOW_FIELDS and not numbered
        if name in valid.params and not ignored:
            old = valid.params[name]
            changes.append(({name: [*old[:-1], value] if isinstance(old, list) else value}, status))
    huge = dict.fromkeys(("batch", "channels"), INT32_MAX) | {"input_size": [2**16] * rank}
    changes.append((huge, Status.TOO_LARGE))
    if function.params.kind == "window":
        changes.append(({"kernel_size": [99] * rank}, Status.EMPTY_OUTPUT))
        if numbered:
            wide = {"input_size": [256] * rank, "kernel_size": [*[1] * (rank - 1), 256]}
            changes.append((wide | {"batch": 0, "padding": [0] * rank}, Status.INDEX_TOO_NARROW))
    for bad_params, status in changes:
        yield replace(valid, rule="a bad parameter", bad_params=bad_params, status=status)


def _bad_ranges(valid: Case) -> Iterator[Case]:
    for name in valid.function.operator.ranges:
        scalars = {**valid.scalars, f"{name}_min": 2, f"{name}_max": 1}
        yield replace(valid, rule="a bad parameter", scalars=scalars, status=Status.BAD_RANGE)
