"""The emulated boards of yaml/boards.yaml, and the tools that build for them."""

from functools import cache

from pydantic import Field

from opgen.base.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model


class Platform(Model):
    """What a family of boards shares. The packages are Debian's."""

    tool_prefix: str
    compiler_package: str
    libc_package: str
    gcc_flags: tuple[str, ...] = ()
    clang_flags: tuple[str, ...]
    emulator: str
    emulator_package: str
    start_up: str


class Memory(Model):
    origin: int
    bytes: int


class Timer(Model):
    """A 32-bit counter. `start` and `latch` map addresses to the words to write there."""

    address: int
    hertz: int
    start: dict[int, int] = Field({})
    latch: dict[int, int] = Field({})


class Board(Model):
    """Without a `timer`, the core counts its own instructions.

    `slow_timer` tells how often either count wrapped round during a long call.
    """

    platform: Platform
    core: str
    machine: str
    options: tuple[str, ...] = ()
    boot: Memory | None = None
    flash: Memory
    ram: Memory
    stack_bytes: int = 0x10000
    timer: Timer | None = None
    slow_timer: Timer | None = None
    trap_unaligned: bool = False


class BoardsFile(FileModel):
    platforms: dict[str, Platform]
    boards: dict[str, Board]


@cache
def known_boards() -> dict[str, Board]:
    return Document.read(YAML_DIR / "boards.yaml").parse(BoardsFile).boards
