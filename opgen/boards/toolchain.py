"""Finds the cross compiler and the emulator of a target's board."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from opgen.base import host
from opgen.base.errors import InputError, ToolError
from opgen.native.compiler import CLANG_NAMES, Compiler, find_program
from opgen.native.user_build import UserBuild
from opgen.schema.boards import Board, Platform, known_boards
from opgen.schema.targets import Target

COMPILERS = ("gcc", "clang")

# Of flags for clang, those by which gcc chooses a C library.
_ABI_FLAGS = ("-mcpu=", "-march=", "-mthumb", "-mfpu=", "-mfloat-abi=", "-mabi=")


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
        name = platform.tool_prefix + name
        beside = str(Path(self.linker.command[0]).with_name(name))
        return Compiler((find_program(platform.compiler_package, name, beside),))


def find_toolchain(
    target: Target, compiler: str | None = None, flags: Sequence[str] = ()
) -> Toolchain:
    """The arguments are those of a UserBuild."""
    if target.board is None:
        raise InputError(f"target {target.name} has no board")
    board = known_boards()[target.board]
    platform = board.platform
    build = UserBuild(compiler, tuple(flags))
    is_clang, given = build.family() == "clang", build.command()
    if given and not is_clang:
        gcc = Compiler((*given, *platform.gcc_flags))
    else:
        program = find_program(platform.compiler_package, f"{platform.tool_prefix}gcc")
        gcc = Compiler((program, *platform.gcc_flags))
    headers = _libc_headers(gcc, platform)
    emulator = find_program(platform.emulator_package, platform.emulator)
    if host.WINDOWS:
        _require_binary_files(emulator)
    if not is_clang:
        gcc = build.applied(gcc, target.flags)
        return Toolchain(target, board, gcc, gcc, emulator)
    program_words = given or (find_program("clang-19", *CLANG_NAMES),)
    clang = Compiler((*program_words, *platform.clang_flags, "-isystem", str(headers)))
    linker = replace(gcc, last=tuple(flag for flag in flags if flag.startswith(_ABI_FLAGS)))
    return Toolchain(target, board, build.applied(clang, target.flags), linker, emulator)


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
