"""Finds the cross compiler and the emulator of a target's board."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from opgen.base import host
from opgen.base.errors import InputError, ToolError
from opgen.native.compiler import Compiler, find_program
from opgen.schema.boards import Board, Platform, known_boards
from opgen.schema.targets import Target

COMPILERS = ("gcc", "clang")

# Debian's clang-19 package has no plain `clang`.
_CLANG_NAMES = ("clang", *(f"clang-{version}" for version in range(30, 13, -1)))


@dataclass(frozen=True)
class Toolchain:
    """gcc always links, as it knows where the C library for each core is."""

    target: Target
    board: Board
    compiler: Compiler
    linker: Compiler
    emulator: str

    def binutil(self, name: str) -> Compiler:
        platform = self.board.platform
        return Compiler((find_program(platform.compiler_package, platform.tool_prefix + name),))


def find_toolchain(target: Target, compiler: str | None = None) -> Toolchain:
    if target.board is None:
        raise InputError(f"target {target.name} has no board")
    board = known_boards()[target.board]
    platform = board.platform
    program = find_program(platform.compiler_package, f"{platform.tool_prefix}gcc")
    chosen = gcc = Compiler((program, *platform.gcc_flags))
    headers = _libc_headers(gcc, platform)
    emulator = find_program(platform.emulator_package, platform.emulator)
    if host.WINDOWS:
        _require_binary_files(emulator)
    if compiler == "clang":
        clang = find_program("clang-19", *_CLANG_NAMES)
        chosen = Compiler((clang, *platform.clang_flags, "-isystem", str(headers)))
    return Toolchain(target, board, chosen, gcc, emulator)


def refuse_compiler(target: Target, compiler: str | None) -> None:
    """For a target that runs on this machine's own CPU."""
    if compiler:
        raise InputError(f"--compiler is for emulated targets; for {target.name}, set CC")


def board_obstacle(target: Target) -> str | None:
    """What this machine lacks to run `target`'s board, if anything."""
    try:
        find_toolchain(target)
    except ToolError as error:
        return str(error)
    return None


@cache
def emulator_version(emulator: str) -> tuple[int, ...]:
    banner = subprocess.run([emulator, "--version"], capture_output=True, check=False).stdout
    found = re.search(rb"version (\d+)\.(\d+)", banner)
    return tuple(map(int, found.groups())) if found else ()


def _require_binary_files(emulator: str) -> None:
    """QEMU 7.1 and 7.2 open a board's files as text, which on Windows changes their bytes."""
    if emulator_version(emulator) in ((7, 1), (7, 2)):
        raise ToolError("on Windows, QEMU 7.1 and 7.2 damage a board's data: install 8.0 or later")


@cache
def _libc_headers(gcc: Compiler, platform: Platform) -> Path:
    """A cross gcc installs without a C library."""
    probe = [*gcc.command, "-H", "-fsyntax-only", "-xc", "-"]
    done = subprocess.run(
        probe,
        input="#include <string.h>\n",
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise ToolError(
            f"{platform.tool_prefix}gcc has no C library "
            f"(Debian: `apt install {platform.libc_package}`)"
        )
    return Path(done.stderr.splitlines()[0].removeprefix(". ")).parent
