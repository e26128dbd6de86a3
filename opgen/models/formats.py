"""Tells a model's format, and hands it to that format's reader."""

import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opgen.base.errors import FileError
from opgen.graph.graph import Graph
from opgen.models.builder import Builder
from opgen.models.survey import Survey, quote
from opgen.schema.imported import LFS_POINTER

# A FlatBuffer names its format in bytes 4 to 7. ONNX has no such mark.
_MARKS = {"pte": rb"ET\d\d", "tflite": rb"TFL3"}
_FORMATS = (*_MARKS, "onnx")


def survey_model(path: Path, batch: int | None = None, as_stored: bool = False) -> Survey:
    """With `as_stored`, no axis of a .tflite varies: a microcontroller runs the stored sizes."""
    name, content = read_model_file(path)
    # Only now, as each reader needs its own optional package.
    reader = importlib.import_module(f"opgen.models.{name}_model")
    options = {"as_stored": as_stored} if name == "tflite" else {}
    with noticing_damage(path, name, reader.ERRORS):
        survey: Survey = reader.read(content, path, batch, **options)
    return survey


def read_graph(name: str, content: bytes, builder: Builder) -> Graph:
    """`name` is the format's."""
    reader = importlib.import_module(f"opgen.models.{name}_graph")
    with noticing_damage(builder.file.path, name, reader.ERRORS):
        graph: Graph = reader.read(content, builder)
    return graph


def read_model_file(path: Path, most_bytes: int | None = None) -> tuple[str, bytes]:
    """Its format, and its content."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes and most_bytes + 1)
    except (OSError, ValueError) as error:
        cause = f"cannot be read: {getattr(error, 'strerror', error)}"
        raise FileError(path, None, cause) from None
    if most_bytes and len(content) > most_bytes:
        raise FileError(path, None, f"is larger than the limit of {most_bytes:,} bytes")
    return _format(path, content), content


@contextmanager
def noticing_damage(path: Path, name: str, errors: tuple[type[Exception], ...]) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except errors as error:
        cause = f"is truncated or damaged, or is not a .{name} model: {quote(str(error))}"
        raise FileError(path, None, cause) from None


def _format(path: Path, content: bytes) -> str:
    for name, mark in _MARKS.items():
        if re.fullmatch(mark, content[4:8]):
            return name
    name = path.suffix.lower().removeprefix(".")
    if name not in _FORMATS:
        raise FileError(path, None, "is not a .pte, .tflite or .onnx model")
    if content.startswith(LFS_POINTER):
        raise FileError(path, None, "is a Git LFS pointer, not a model; run `git lfs pull`")
    if name in _MARKS:
        cause = f"is truncated or damaged, or is not a .{name} model: it lacks the format's mark"
        raise FileError(path, None, cause)
    return name
