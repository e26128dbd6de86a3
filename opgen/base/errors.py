"""The exceptions that opgen raises on purpose. Commands print them and exit with 2."""

import difflib
import textwrap
from collections.abc import Iterable
from pathlib import Path

from opgen.base.status import Status

_LONGEST_LIST = 600


class OpgenError(Exception):
    """The base of opgen's exceptions."""


class InputError(OpgenError, ValueError):
    """Something that the user gave cannot be used."""


class ArgumentError(InputError):
    """An operator refuses an argument. `status` is what its C returns for the same cause."""

    def __init__(
        self, message: str, argument: str = "", status: Status = Status.BAD_ARGUMENT
    ) -> None:
        super().__init__(message)
        self.argument = argument
        self.status = status


class FileError(InputError):
    """A file is at fault, at a line where one is known."""

    def __init__(self, path: Path | str, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path = Path(path)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.cause}"


class ToolError(OpgenError):
    """A program, package or CPU feature is missing."""


class BuildError(OpgenError):
    """The compiler failed."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Says that `name` is not among `known`, and suggests the nearest."""
    names = list(known)
    text = str(name)[:80]
    near = difflib.get_close_matches(text.lower(), names, n=1)
    listed = textwrap.shorten(", ".join(names), _LONGEST_LIST, placeholder=" ...")
    hint = f"did you mean '{near[0]}'?" if near else f"expected one of: {listed}"
    return f"unknown {kind} {text!r}; {hint}"
