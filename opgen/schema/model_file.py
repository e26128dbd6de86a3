"""A model that a project names, and a model's path that stands for a project."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import yaml

from opgen.base.errors import FileError
from opgen.schema.document import Document

_SUFFIXES = (".tflite", ".pte", ".onnx")
_LONGEST_STEM = 48


@dataclass(frozen=True)
class ModelFile:
    """`line` is in the project file."""

    name: str
    path: Path
    line: int | None = None
    passes: bool = True
    flash_budget: int | None = None

    def error(self, cause: str) -> FileError:
        return FileError(self.path, None, cause)


def is_model(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def document_for(model: Path) -> Document:
    """The project that has only this model."""
    root = yaml.compose("{}")
    assert root
    return Document(model, root, {"models": [{"file": model.name}]})


def default_name(path: Path) -> str:
    """The file's stem as a C name. It follows the prefix, so it may start with a digit."""
    plain = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Za-z0-9]+", plain))[:_LONGEST_STEM].rstrip("_") or "model"
