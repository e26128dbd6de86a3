"""Runs cases through cffi."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from opgen.harness.cases.case import Case
from opgen.harness.cases.verdict import Outcome
from opgen.harness.runners.guard_pages import GuardedMemory
from opgen.harness.runners.in_process import Call, InProcessRunner
from opgen.native.shared_library import SharedLibrary
from opgen.reference.windows import Array

_SCRATCH_BYTES = 1 << 26
# The values of placement_t, in templates/driver/scratch.j2.
_SIDES = {1: "past the end", 0: "before the start"}
_BETWEEN_GUARD_BYTES = 2


class CffiRunner(InProcessRunner):
    def __init__(
        self, shared: SharedLibrary, guard_pages: bool = True, timeout_seconds: float | None = None
    ) -> None:
        super().__init__(guard_pages, timeout_seconds)
        self._shared = shared
        self._placement = _BETWEEN_GUARD_BYTES
        self._has_scratch = False

    def scratch_at_guards(self) -> Iterator[str]:
        if self._has_scratch:
            for self._placement, side in _SIDES.items():
                yield side
        self._placement = _BETWEEN_GUARD_BYTES

    @cached_property
    def _room(self) -> Any:
        return self._shared.ffi.from_buffer(GuardedMemory(_SCRATCH_BYTES).usable.data)

    def bind(self, case: Case) -> Call:
        function, ffi = case.function, self._shared.ffi
        fixed: dict[str, Any] = function.scalar_values(case.scalars)
        if function.params and not function.layer:
            fixed["params"] = ffi.new(f"{function.params.c_type} *", case.params)
        part_symbol = function.part_symbol if case.parts > 1 else None
        entry = self._shared.function(part_symbol or function.symbol)
        parts = [(part, case.parts) for part in range(case.parts)[::-1]] if part_symbol else [()]

        source, result = function.operator.source.name, function.operator.outputs[0].name

        def call(tensors: Mapping[str, Array]) -> Outcome:
            pointers = {
                name: ffi.cast("void *", ffi.from_buffer(t.data)) for name, t in tensors.items()
            }
            if function.in_place and pointers.keys() >= {source, result}:
                pointers[result] = pointers[source]
            arguments = [
                pointers.get(p.tensor.name, ffi.NULL) if p.tensor else fixed[p.name]
                for p in function.parameters
            ]
            return Outcome(int(max(entry(*arguments, *part) for part in parts)))

        if not case.is_foreign:
            return call
        lend, checked, count = (
            self._shared.function(f"{name}_of_{function.project.prefix}")
            for name in ("lend_scratch", "checked_scratch", "scratches")
        )

        def call_with_scratch(tensors: Mapping[str, Array]) -> Outcome:
            lend(self._room, _SCRATCH_BYTES, self._placement)
            outcome = Outcome(checked(call(tensors).status))
            self._has_scratch = count() > 0
            return outcome

        return call_with_scratch
