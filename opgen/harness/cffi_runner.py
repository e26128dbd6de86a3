"""Runs cases through cffi, in a worker process."""

from collections.abc import Callable, Sequence
from typing import Any

from opgen.harness.buffers import Buffer, aligned_copy
from opgen.harness.cases import Case
from opgen.harness.guard_pages import GuardedMemory
from opgen.harness.runner import Trial
from opgen.harness.verdict import Outcome
from opgen.harness.worker import Worker
from opgen.runtime.shared_library import SharedLibrary

_SECONDS = 2.0
_SECONDS_PER_READ = 2e-7
_FEW_READS = 5_000
_LEAST_GUARDED_BYTES = 1 << 20


class CffiRunner:
    """With `guard_pages`, each call is repeated with each end of each tensor against one."""

    def __init__(
        self, shared: SharedLibrary, guard_pages: bool = True, timeout_seconds: float | None = None
    ) -> None:
        self._shared = shared
        self._guard_pages = guard_pages
        self._guarded: dict[str, GuardedMemory] = {}
        self._worker = Worker(self._run_one, timeout_seconds or _SECONDS, _SECONDS_PER_READ)

    def run(self, trials: Sequence[Trial]) -> list[Outcome]:
        return self._worker.run(trials)

    def _run_one(self, trial: Trial) -> Outcome:
        case, buffers = trial
        call = self._bind(case)
        memories = [aligned_copy(buffer) for buffer in buffers]
        addresses = {
            buffer.tensor.c_name: 0 if buffer.is_null else memory.ctypes.data + buffer.start
            for buffer, memory in zip(buffers, memories, strict=True)
        }
        outcome = Outcome(call(addresses), [memory.tobytes() for memory in memories])
        if self._guard_pages and not any(buffer.is_null for buffer in buffers):
            # Moving one tensor at a time tells which it was, and moving all is quicker.
            for moved in [[b] for b in buffers] if case.reads < _FEW_READS else [buffers]:
                name = moved[0].tensor.c_name if len(moved) == 1 else "a tensor"
                for at_end, side in ((True, "past the end"), (False, "before the start")):
                    self._worker.note(f"it touched the guard page {side} of {name}")
                    call(addresses | self._against_guards(moved, at_end, case.supports.alignment))
        return outcome

    def _against_guards(
        self, buffers: Sequence[Buffer], at_end: bool, alignment: int
    ) -> dict[str, int]:
        addresses = {}
        for buffer in buffers:
            name = buffer.tensor.c_name
            if name not in self._guarded or self._guarded[name].size < buffer.length:
                self._guarded[name] = GuardedMemory(max(buffer.length, _LEAST_GUARDED_BYTES))
            content = buffer.image[buffer.start : buffer.end]
            addresses[name] = self._guarded[name].place(content, at_end, alignment)
        return addresses

    def _bind(self, case: Case) -> Callable[[dict[str, int]], int]:
        """The case's call, as a function of its tensors' addresses."""
        function, ffi = case.function, self._shared.ffi
        fixed: dict[str, Any] = dict(case.scalars)
        if not function.layer:
            fixed["params"] = ffi.new(f"{function.params.c_type} *", case.params)
        part_symbol = function.part_symbol if case.parts > 1 else None
        entry = self._shared.function(part_symbol or function.symbol)
        parts = [(part, case.parts) for part in range(case.parts)[::-1]] if part_symbol else [()]

        def call(addresses: dict[str, int]) -> int:
            arguments = [
                ffi.cast("void *", addresses[p.name]) if p.tensor else fixed[p.name]
                for p in function.parameters
            ]
            return int(max(entry(*arguments, *part) for part in parts))

        return call
