"""Runs a call again with QEMU's logs on, and adds up its cycles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path

from opgen.bench.cycles import logs
from opgen.bench.cycles.thumb import Instruction, Program, read_program
from opgen.bench.cycles.timings import Timings
from opgen.boards.toolchain import emulator_version
from opgen.harness.cases.verdict import Outcome
from opgen.harness.runners.board import BoardRunner
from opgen.native.cache import scratch_folder

# The logs take up to 100 bytes an instruction.
MOST_INSTRUCTIONS = 10**7
_TIMEOUT_SECONDS = 600

# Makes one call with the runner that it is given.
Call = Callable[[BoardRunner], Sequence[Outcome]]


@dataclass(frozen=True)
class Cycles:
    """`unaligned` is the part of `total` that unaligned loads and stores add."""

    total: int
    unaligned: int


@dataclass(frozen=True)
class Estimator:
    """`runner` has the driver of templates/driver/measure.j2."""

    runner: BoardRunner
    timings: Timings

    def cycles(self, symbol: str, number: int, call: Call, instructions: int) -> Cycles | None:
        """None unless the trace has just the `instructions` that the board has counted.

        `number` is the function's position in the driver.
        """
        if instructions > MOST_INSTRUCTIONS:
            return None
        program = self._program
        entry = program.functions[symbol]
        # Painting the stack would fill the log.
        caller = program.extent(f"timed{number + 1}")
        log = self._log(call, logs.block_options(without=caller))
        steps = logs.read_steps(log, program, entry, instructions)
        if steps.total() != instructions:
            return None
        aligned = sum(self.timings.cycles(*step) * times for step, times in steps.items())
        unaligned = self._unaligned(call, steps, program.instructions[entry])
        return None if unaligned is None else Cycles(aligned + unaligned, unaligned)

    def _unaligned(self, call: Call, steps: logs.Steps, first: Instruction) -> int | None:
        """Logging registers is slow, so a run that traps on such an access shows the need."""
        if not self.timings.unaligned or not _run(self._trapping, call, []).fault:
            return 0
        may_be_unaligned = self.timings.may_be_unaligned
        counts = [(i, times) for (_, i), times in steps.items() if may_be_unaligned(i)]
        accesses = {instruction.address: instruction for instruction, _ in counts}
        version = emulator_version(self.runner.firmware.toolchain.emulator)
        log = self._log(call, logs.register_options({first.address, *accesses}, version))
        # The driver shares the C library's functions with the call.
        in_call = dropwhile(lambda values: values[-1] != first.address, logs.read_registers(log))
        found = ((accesses[values[-1]], values) for values in in_call if values[-1] in accesses)
        expected = sum(times for _, times in counts)
        penalties = [
            self.timings.unaligned_cycles(access, access.accessed_address(values))
            for access, values in islice(found, expected)
        ]
        return sum(penalties) if len(penalties) == expected else None

    def _log(self, call: Call, options: list[str]) -> bytes:
        with scratch_folder() as folder:
            path = Path(folder) / "qemu.log"
            path.touch()
            _run(self.runner, call, [*options, "-D", str(path)])
            return path.read_bytes()

    @cached_property
    def _program(self) -> Program:
        return read_program(self.runner.firmware.disassembly("-M", "reg-names-raw"))

    @cached_property
    def _trapping(self) -> BoardRunner:
        firmware = self.runner.firmware
        board = firmware.toolchain.board.model_copy(update={"trap_unaligned": True})
        toolchain = replace(firmware.toolchain, board=board)
        return replace(self.runner, firmware=replace(firmware, toolchain=toolchain))


def _run(runner: BoardRunner, call: Call, options: list[str]) -> Outcome:
    # The driver writes its readings to this file, in a folder that is then removed.
    options = [*options, "-semihosting-config", "arg=unread.bin"]
    return call(replace(runner, options=options, timeout_seconds=_TIMEOUT_SECONDS))[0]
