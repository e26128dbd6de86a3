"""A project's record of the model that `opgen import` read."""

import hashlib
import os
import shlex
from pathlib import Path

from pydantic import Field, StrictInt

from opgen.base.errors import FileError
from opgen.schema.document import Document, Model

LFS_POINTER = b"version https://git-lfs"


class ModelChangedError(FileError):
    """The project's layers are those of an earlier model."""


class ImportRecord(Model):
    model: str = Field(description="The model, relative to this file.")
    only: tuple[str, ...] = Field(default=(), description="The import's --only.")
    batch: StrictInt | None = Field(default=None, ge=1, description="The import's --batch.")
    files: dict[str, str] = Field(
        default={}, description="Digests of the model and its data files."
    )
    added: tuple[str, ...] = Field(default=(), description="The kernels that the import added.")
    digests: dict[str, str] = Field(default={}, description="Digests of the layers that it wrote.")

    def check_model(self, document: Document) -> None:
        """A model that is absent is no fault, as a firmware's checkout need not hold it."""
        folder = document.path.parent
        for name, recorded in self.files.items():
            if file_digest(folder / name) not in (recorded, None):
                model, project = (folder / self.model).as_posix(), document.path.as_posix()
                command = shlex.join(["opgen", "import", model, "-o", project, "--force"])
                cause = f"{name} has changed since it was imported; run `{command}`"
                line = document.line(("imported", "files", name))
                raise ModelChangedError(document.path, line, cause)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def file_digest(path: Path) -> str | None:
    """None if there is no such file, or Git LFS has left only its pointer."""
    content = path.read_bytes() if os.path.isfile(path) else None  # noqa: PTH113
    return None if content is None or content.startswith(LFS_POINTER) else digest(content)
