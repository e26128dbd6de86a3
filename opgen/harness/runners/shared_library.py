"""Runs cases through cffi."""

from collections.abc import Mapping
from typing import Any

from opgen.harness.cases.case import Case
from opgen.harness.cases.verdict import Outcome
from opgen.harness.runners.in_process import Call, InProcessRunner
from opgen.native.shared_library import SharedLibrary
from opgen.reference.windows import Array


class CffiRunner(InProcessRunner):
    def __init__(
        self, shared: SharedLibrary, guard_pages: bool = True, timeout_seconds: float | None = None
    ) -> None:
        super().__init__(guard_pages, timeout_seconds)
        self._shared = shared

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
            pointers = {name: ffi.cast("void *", t.ctypes.data) for name, t in tensors.items()}
            if function.in_place and pointers.keys() >= {source, result}:
                pointers[result] = pointers[source]
            arguments = [
                pointers.get(p.tensor.name, ffi.NULL) if p.tensor else fixed[p.name]
                for p in function.parameters
            ]
            return Outcome(int(max(entry(*arguments, *part) for part in parts)))

        return call
