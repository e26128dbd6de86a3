"""Compiles and links C for a board."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.boards.toolchain import Toolchain
from opgen.emit.render import render
from opgen.native.cache import cached_build
from opgen.native.compiler import Progress, library_flags
from opgen.schema.project import Project

SECTION_FLAGS = ("-ffunction-sections", "-fdata-sections")
_LINK_FLAGS = ("-nostartfiles", "-Wl,--gc-sections", "-Tboard.ld")


@dataclass(frozen=True)
class Firmware:
    """An `archive` of compiled files, one of which may have `main`, and what is `linked` after."""

    project: Project
    toolchain: Toolchain
    archive: Path
    linked: Sequence[str] = ()

    def command(self, *options: str) -> list[str]:
        """Runs `main` on the board, and exits with what it returns."""
        board = self.toolchain.board
        return [
            *(self.toolchain.emulator, "-machine", board.machine, *board.options),
            *("-display", "none", "-monitor", "none", "-serial", "none"),
            *("-semihosting", "-kernel", str(self._image()), *options),
        ]

    def flash_bytes(self, *symbols: str) -> int:
        """What linking functions adds to an image, with the library code that they need."""
        image = self._link(
            {}, [f"-Wl,--entry={symbols[0]},--undefined={',--undefined='.join(symbols)}"]
        )
        text, data = self._output_of("size", str(image)).splitlines()[1].split()[:2]
        return int(text) + int(data)

    def disassembly(self, *options: str) -> str:
        return self._output_of("objdump", "-d", *options, str(self._image()))

    def _output_of(self, binutil: str, *arguments: str) -> str:
        command = [*self.toolchain.binutil(binutil).command, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True)
        return done.stdout

    def _image(self) -> Path:
        start_up = render(self.project, "boards/start_up.c.j2", board=self.toolchain.board)
        return self._link({"start_up.c": start_up}, ["-Os", "start_up.c"])

    def _link(self, files: Mapping[str, str], arguments: Sequence[str]) -> Path:
        linker = self.toolchain.linker
        script = render(self.project, "boards/board.ld.j2", board=self.toolchain.board)
        flags = [*self.project.target.flags, *_LINK_FLAGS, *arguments, str(self.archive)]
        flags += [*self.linked, "-lm"]

        def build(folder: Path) -> None:
            linker.run([*flags, "-o", "image.elf"], folder)

        recipe = [linker.identity, flags]
        return cached_build("image.elf", {**files, "board.ld": script}, recipe, build)


def build_firmware(
    project: Project,
    toolchain: Toolchain,
    files: Mapping[str, str],
    flags: Sequence[str] = (),
    progress: Progress | None = None,
) -> Firmware:
    """Compiles each .c among `files`, which map paths to text. Headers go under include/."""
    all_flags = [*library_flags(project), *SECTION_FLAGS, *flags]
    compiler = toolchain.compiler

    def build(folder: Path) -> None:
        sources = [path for path in files if path.endswith(".c")]
        objects = compiler.compile_each(sources, all_flags, folder, progress)
        toolchain.binutil("ar").run(["qcs", "firmware.a", *objects], folder)

    archive = cached_build("firmware.a", files, [compiler.identity, all_flags], build)
    return Firmware(project, toolchain, archive)
