"""Runs the harness's cases on a board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.boards.firmware import Firmware, build_firmware
from opgen.boards.toolchain import Toolchain
from opgen.emit.render import render, render_library
from opgen.errors import InputError
from opgen.harness.buffers import ALIGNMENT
from opgen.harness.driver import DriverRunner
from opgen.harness.runner import Trial
from opgen.harness.verdict import Outcome
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.runtime.compiler import Progress

# For the variables of the driver and of the C library.
_RESERVED_BYTES = 2048


@dataclass(frozen=True)
class BoardRunner:
    library: Library
    firmware: Firmware
    options: Sequence[str] = ()

    def run(self, trials: Sequence[Trial]) -> list[Outcome]:
        for case, buffers in trials:
            needed = sum(len(buffer.image) + ALIGNMENT for buffer in buffers)
            _require_room(self.firmware.toolchain, case.function, needed)
        return DriverRunner(self.library, self.firmware.command(*self.options)).run(trials)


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
            _require_room(toolchain, function, function.tensor_bytes)
    driver = render(
        library.project,
        "driver/semihosted.c.j2",
        library=library,
        board=toolchain.board,
        alignment=ALIGNMENT,
        measured=measured,
    )
    sources = {**(render_library(library) if files is None else files), "driver.c": driver}
    return BoardRunner(library, build_firmware(library.project, toolchain, sources, (), progress))


def _require_room(toolchain: Toolchain, function: Function, needed: int) -> None:
    board = toolchain.board
    room = board.ram.bytes - board.stack_bytes - _RESERVED_BYTES
    if needed > room:
        raise InputError(
            f"{function.symbol} is too large for the emulated board {toolchain.target.board}: it "
            f"needs {needed:,} bytes of RAM for its tensors, and there are {room:,}. "
            "Leave it out with --only, or run it with --target portable."
        )
