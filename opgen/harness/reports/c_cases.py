"""Cases as C arrays, with the code that runs them, for a rig that has no Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opgen.base.errors import InputError
from opgen.emit.render import Files, render
from opgen.harness.cases.buffers import ALIGNMENT, POISON, make_buffers
from opgen.harness.cases.case import Case
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.nodes import suites_of
from opgen.harness.cases.tolerance import bounds, tolerance_of
from opgen.harness.cases.traits import lacking
from opgen.harness.cases.values import float_classes
from opgen.harness.cases.verdict import UNSUPPORTED, other_zeros
from opgen.harness.foreign.adapter import adapter_headers
from opgen.models.listing import with_every_kernel
from opgen.plan.c_types import literal
from opgen.plan.function import Function
from opgen.plan.library import Library, plan_interface
from opgen.reference.windows import Array
from opgen.schema.implementation import Supports
from opgen.schema.limits import require_checkable
from opgen.schema.memory import bits_of, in_memory_order
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType


@dataclass(frozen=True)
class CTensor:
    """`words` are an input's elements or an output's expected ones, and `others` may stand too.

    So may anything from `least` to `greatest`, where there is a tolerance.
    In the arena, the tensor starts at `start`, with guards from `first` up to `last`.
    """

    name: str
    dtype: DType
    is_output: bool
    is_null: bool
    count: int
    first: int
    start: int
    last: int
    filler: int
    words: Sequence[str]
    others: Sequence[str]
    least: Sequence[str]
    greatest: Sequence[str]


def export_cases(
    library: Library,
    supports: Supports,
    seed: int,
    cases: int,
    max_bytes: int,
    nodes_only: bool = False,
) -> tuple[Files, list[Case]]:
    """The files, and the cases that they hold: the supported ones that fit `max_bytes` of RAM."""
    project = library.project
    chosen = {}
    if not (suites := suites_of(library, seed, cases, supports, False, nodes_only)):
        raise InputError("none of these functions takes a node of the models")
    library = replace(library, functions=(*suites,))
    for function in library.functions:
        # A layer that cannot fit is refused before its tensors are made.
        too_large = function.layer and function.tensor_bytes > max_bytes
        if function.layer and not too_large:
            require_checkable(project, function.layer)
        suite = () if too_large else suites[function]
        chosen[function] = [c for c in suite if _arena_bytes(c) <= max_bytes and not lacking(c)]
        if not any(not case.status and not case.extents.is_empty for case in chosen[function]):
            raise InputError(
                f"no supported case of {function.symbol} fits {max_bytes} bytes: "
                "raise --max-bytes, or leave it out with --only"
            )
    arena = min(_with_scratch([case for kept in chosen.values() for case in kept]), max_bytes)
    declared = plan_interface(with_every_kernel(project)) if project.listed else library
    files = adapter_headers(declared)
    files[f"include/{project.prefix}_cases.h"] = render(
        project, "conformance/cases.h.j2", library=library
    )
    files[f"src/{project.prefix}_cases.c"] = render(
        project, "conformance/all_cases.c.j2", library=library, arena_bytes=arena, **_CONSTANTS
    )
    files["main.c"] = render(project, "conformance/cases_main.c.j2")
    files[f"src/{project.prefix}_case_types.h"] = render(project, "conformance/case_types.h.j2")
    for function, kept in chosen.items():
        files[f"src/{function.symbol}_cases.c"] = render_cases(function, kept)
    return files, [case for kept in chosen.values() for case in kept]


def render_cases(function: Function, cases: Sequence[Case], stand_alone: bool = False) -> str:
    return render(
        function.project,
        f"conformance/{'one_case' if stand_alone else 'function_cases'}.c.j2",
        f=function,
        cases=[(case, _tensors(case)) for case in cases],
        arena_bytes=_with_scratch(cases),
        **_CONSTANTS,
    )


_CONSTANTS: Mapping[str, int] = {"alignment": ALIGNMENT, "unsupported": UNSUPPORTED}
_SCRATCH_SHARE = 256
_MOST_SCRATCH = 2**26


def _padded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def _arena_bytes(case: Case) -> int:
    return sum(_padded(len(buffer.image)) for buffer in make_buffers(case))


def _with_scratch(cases: Sequence[Case]) -> int:
    """An adapter gets what the tensors leave, which may have to hold a copy of every window."""
    tensors = max(map(_arena_bytes, cases))
    return tensors + min(_SCRATCH_SHARE * tensors, _MOST_SCRATCH) * cases[0].is_foreign


def _tensors(case: Case) -> list[CTensor]:
    expected = expected_outputs(case) if not case.status else {}
    tensors, first = [], 0
    for buffer in make_buffers(case):
        tensor = buffer.tensor
        dtype = case.function.variant.dtype_of(tensor)
        if tensor.name in expected and dtype.is_float:
            expected[tensor.name] = _with_one_nan(expected[tensor.name], dtype)
        words = _words(
            case, tensor, (expected if tensor.is_output else case.inputs).get(tensor.name)
        )
        others: list[str] = []
        if tensor.name in expected and tensor.role == "values":
            others = _words(case, tensor, other_zeros(case, tensor.name, expected[tensor.name]))
        limits: Sequence[Array | None] = (None, None)
        if tensor.name in expected and tolerance_of(case):
            limits = bounds(case, tensor.name, expected[tensor.name])
        filler = bytes([POISON]) * dtype.bytes if tensor.is_written else buffer.image[: dtype.bytes]
        tensors.append(
            CTensor(
                name=tensor.c_name,
                dtype=dtype,
                is_output=tensor.is_written,
                is_null=buffer.is_null,
                count=buffer.length // dtype.bytes,
                first=first,
                start=first + buffer.start,
                last=first + len(buffer.image),
                filler=int.from_bytes(filler, "little"),
                words=words,
                others=others if others != words else [],
                least=_words(case, tensor, limits[0]),
                greatest=_words(case, tensor, limits[1]),
            )
        )
        first += _padded(len(buffer.image))
    return tensors


def _with_one_nan(array: Array, dtype: DType) -> Array:
    """Any NaN passes, and the one that a sum gives depends on how NumPy was compiled."""
    bits = bits_of(array).copy()
    bits[float_classes(array, dtype)["nan"]] = dtype.sign_mask - 1
    return bits.view(dtype.numpy)


def _words(case: Case, tensor: Tensor, array: Array | None) -> list[str]:
    """In memory order. A float is its bits, which no compiler or FPU can change."""
    if array is None:
        return []
    layout = case.function.variant.layout_of(tensor)
    flat = np.ravel(in_memory_order(array, layout, case.extents.rank))
    if flat.dtype.kind in "iu":
        return list(map(literal, flat.tolist()))
    return [f"0x{bits:0{2 * flat.itemsize}X}" for bits in bits_of(flat).tolist()]
