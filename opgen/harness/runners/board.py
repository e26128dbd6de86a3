"""Runs the harness's cases on a board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from opgen.base.errors import InputError
from opgen.boards.firmware import SECTION_FLAGS, Firmware, build_firmware
from opgen.boards.toolchain import Toolchain
from opgen.emit.render import render
from opgen.harness.cases.buffers import ALIGNMENT
from opgen.harness.cases.verdict import Outcome
from opgen.harness.foreign.sources import library_code, naming_missing_functions
from opgen.harness.runners.driver import DriverRunner
from opgen.harness.runners.runner import Trial
from opgen.native.compiler import Progress
from opgen.plan.library import Library

# For the variables of the driver and of the C library.
_RESERVED_BYTES = 2048


@dataclass(frozen=True)
class BoardRunner:
    library: Library
    firmware: Firmware
    options: Sequence[str] = ()
    timeout_seconds: float | None = None

    def run(self, trials: Sequence[Trial], past_faults: bool = True) -> list[Outcome]:
        for case, buffers in trials:
            needed = sum(len(buffer.image) + ALIGNMENT for buffer in buffers)
            _require_room(self.firmware.toolchain, case.function.symbol, needed)
        return self.driver.run(trials, past_faults)

    @property
    def driver(self) -> DriverRunner:
        with naming_missing_functions(self.library):
            command = self.firmware.command(*self.options)
        return DriverRunner(self.library, command, self.timeout_seconds)


def board_runner(
    library: Library,
    toolchain: Toolchain,
    files: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    measured: bool = False,
) -> BoardRunner:
    """`files` define the library's functions, in place of the generated ones."""
    for function in library.functions:
        if function.layer:
            _require_room(toolchain, function.symbol, function.tensor_bytes)
    for model in library.models:
        _require_room(toolchain, model.symbol, model.arena.bytes)
    driver = render(
        library.project,
        "driver/semihosted.c.j2",
        library=library,
        board=toolchain.board,
        alignment=ALIGNMENT,
        measured=measured,
    )
    linked: list[str] = []
    if files is None:
        files, linked = library_code(library, toolchain.compiler, SECTION_FLAGS, progress)
    sources = {**files, "driver.c": driver}
    firmware = build_firmware(library.project, toolchain, sources, (), progress)
    return BoardRunner(library, replace(firmware, linked=linked))


def _require_room(toolchain: Toolchain, symbol: str, needed: int) -> None:
    board = toolchain.board
    room = board.ram.bytes - board.stack_bytes - _RESERVED_BYTES
    if needed > room:
        raise InputError(
            f"{symbol} is too large for the emulated board {toolchain.target.board}: it "
            f"needs {needed:,} bytes of RAM for its tensors, and there are {room:,}. "
            "Leave it out with --only, or run it with --target portable."
        )
