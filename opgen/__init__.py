"""Generates exact, fast, small C for neural networks: kernels, layers and whole models."""

from importlib import import_module
from typing import TYPE_CHECKING

from opgen.base.errors import (
    ArgumentError,
    BuildError,
    FileError,
    InputError,
    OpgenError,
    ToolError,
)

__version__ = "0.3.0"

__all__ = [
    "ArgumentError",
    "BuildError",
    "FileError",
    "InputError",
    "OpgenError",
    "ToolError",
    "executorch",
    "generate",
    "load",
    "reference",
]

if TYPE_CHECKING:
    from opgen import executorch, reference
    from opgen.api import generate, load
else:

    def __getattr__(name: str) -> object:
        """These load on first use, so that a command pays only for what it needs."""
        if name in ("generate", "load"):
            return getattr(import_module("opgen.api"), name)
        if name in ("api", "executorch", "reference"):
            return import_module(f"opgen.{name}")
        raise AttributeError(f"module 'opgen' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
