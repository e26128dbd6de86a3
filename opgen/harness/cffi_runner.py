"""Runs cases in this process, through cffi."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opgen.harness.buffers import ALIGNMENT, Buffer
from opgen.harness.runner import Trial
from opgen.harness.verdict import Outcome
from opgen.reference.windows import Array
from opgen.runtime.shared_library import SharedLibrary


class CffiRunner:
    def __init__(self, shared: SharedLibrary) -> None:
        self._shared = shared

    def run(self, trials: Sequence[Trial]) -> list[Outcome]:
        return [self._run_one(trial) for trial in trials]

    def _run_one(self, trial: Trial) -> Outcome:
        case, ffi = trial.case, self._shared.ffi
        function = case.function
        memories = [_aligned_copy(buffer) for buffer in trial.buffers]
        values: dict[str, Any] = dict(case.scalars)
        if not function.layer:
            values["params"] = ffi.new(f"{function.params.c_type} *", case.params)
        for buffer, memory in zip(trial.buffers, memories, strict=True):
            address = 0 if buffer.is_null else memory.ctypes.data + buffer.start
            values[buffer.tensor.c_name] = ffi.cast("void *", address)
        arguments = [values[parameter.name] for parameter in function.parameters]
        if function.part_symbol and case.parts > 1:
            entry = self._shared.function(function.part_symbol)
            statuses = [entry(*arguments, part, case.parts) for part in range(case.parts)[::-1]]
        else:
            statuses = [self._shared.function(function.symbol)(*arguments)]
        return Outcome(max(statuses), [memory.tobytes() for memory in memories])


def _aligned_copy(buffer: Buffer) -> Array:
    room = np.empty(len(buffer.image) + ALIGNMENT, np.uint8)
    memory = room[-room.ctypes.data % ALIGNMENT :][: len(buffer.image)]
    memory[:] = np.frombuffer(buffer.image, np.uint8)
    return memory
