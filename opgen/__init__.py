"""Generates exact, fast, small C kernels for max pooling and its family."""

from opgen import executorch, reference
from opgen.api import generate, load
from opgen.errors import ArgumentError, BuildError, FileError, InputError, OpgenError, ToolError

__version__ = "0.1.0"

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
