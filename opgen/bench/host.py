"""Times layers on this machine, beside their run-time kernels, the peers and the floor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from opgen.bench.floor import floor_call
from opgen.bench.peers import peer_contenders
from opgen.bench.problem import Contender, empty_outputs, layer_case
from opgen.bench.timing import best_times, keep_freed_memory
from opgen.harness.cases.case import Case
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.verdict import wrong_elements
from opgen.native.calls import aligned_bytes
from opgen.native.compiler import Progress
from opgen.native.shared_library import SharedLibrary, load_shared
from opgen.plan.function import Function
from opgen.plan.library import plan_library
from opgen.reference.windows import Array
from opgen.schema.layer import Layer
from opgen.schema.project import Project

LAYER, KERNEL, FLOOR = "layer", "kernel", "floor"


@dataclass(frozen=True)
class Timing:
    """Microseconds, by contender. One whose result is `wrong` is not timed."""

    name: str
    ours: dict[str, float]
    peers: dict[str, float]
    wrong: dict[str, str]

    @property
    def ok(self) -> bool:
        return LAYER in self.ours and KERNEL not in self.wrong

    @property
    def speedup(self) -> float | None:
        """The best peer's time over the layer's."""
        return min(self.peers.values()) / self.ours[LAYER] if self.peers and self.ok else None


def time_layers(
    project: Project, layers: Sequence[Layer], rounds: int, progress: Progress
) -> Iterator[Timing]:
    keep_freed_memory()
    variants = tuple(
        dict.fromkeys(each.variant for each in layers if each.variant.operator.has_kernel)
    )
    library = plan_library(replace(project, kernels=variants, layers=tuple(layers)))
    shared = load_shared(library, progress)
    kernels = {f.variant: f for f in library.functions if not f.layer}
    for number, function in enumerate(f for f in library.functions if f.layer):
        progress(number, len(layers))
        yield _time_layer(shared, function, kernels.get(function.variant), rounds)


def _time_layer(
    shared: SharedLibrary, layer: Function, kernel: Function | None, rounds: int
) -> Timing:
    assert layer.layer
    case = layer_case(layer)
    outputs = empty_outputs(case)
    ours = {LAYER: our_contender(shared, layer, case, outputs)}
    if kernel:
        ours[KERNEL] = our_contender(shared, kernel, replace(case, function=kernel), outputs)
    peers = peer_contenders(case)
    calls, wrong = checked_calls(case, ours, peers, outputs)
    calls[FLOOR] = floor_call(list(case.inputs.values()), outputs)
    times = best_times(calls, rounds)
    return Timing(
        layer.layer.name,
        {name: time for name, time in times.items() if name not in peers},
        {name: time for name, time in times.items() if name in peers},
        wrong,
    )


def our_contender(
    shared: SharedLibrary, function: Function, case: Case, outputs: list[Array]
) -> Contender:
    values: dict[str, Any] = function.scalar_values(case.scalars)
    if function.params and not function.layer:
        values["params"] = shared.ffi.new(f"{function.params.c_type} *", case.params)
    arrays = [*(case.inputs[tensor.name] for tensor in function.inputs), *outputs]
    tensors = zip(function.tensors, arrays, strict=True)
    values |= {t.c_name: shared.ffi.cast("void *", array.ctypes.data) for t, array in tensors}
    values["scratch"] = shared.ffi.from_buffer(aligned_bytes(function.scratch_bytes or 0).data)
    arguments = [values[parameter.name] for parameter in function.parameters]
    return Contender(partial(shared.function(function.symbol), *arguments), lambda _: outputs)


def checked_calls(
    case: Case, ours: dict[str, Contender], peers: dict[str, Contender], outputs: list[Array]
) -> tuple[dict[str, Callable[[], object]], dict[str, str]]:
    """The calls whose results are right, and what is wrong with the others."""
    expected = expected_outputs(case)
    calls, wrong = {}, {}
    for name, contender in (ours | peers).items():
        for output in outputs:
            output.fill(1)
        wanted = expected
        if contender.scalars:
            wanted = expected_outputs(replace(case, scalars={**case.scalars, **contender.scalars}))
        if problem := _problem(case, contender, wanted, name in peers and _adds_up(case)):
            wrong[name] = problem
        else:
            calls[name] = contender.run
    return calls, wrong


def _adds_up(case: Case) -> bool:
    """Whether the order of its float sums, which peers choose for speed, changes the result."""
    return case.function.dtype.is_float and not case.function.operator.only_selects


def _problem(
    case: Case, contender: Contender, expected: dict[str, Array], may_round: bool
) -> str | None:
    try:
        results = contender.results(contender.run())
    except RuntimeError as error:
        return f"raised {str(error).splitlines()[0]}"
    for (name, wanted), actual in zip(expected.items(), results, strict=True):
        if actual.shape != wanted.shape:
            return f"{name} has another shape than the reference"
        is_close = may_round and _is_close(actual, wanted, case)
        if not is_close and wrong_elements(case, name, actual, wanted).any():
            return f"{name} differs from the reference"
    return None


def _is_close(actual: Array, wanted: Array, case: Case) -> bool:
    """To a share of the largest input, as sums cancel."""
    largest = max(np.abs(array.astype(float)).max() for array in case.inputs.values())
    error = np.abs(actual.astype(float) - wanted.astype(float)).max()
    return bool(error <= largest * (2**-5 if actual.itemsize == 2 else 2**-18))
