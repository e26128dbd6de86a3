"""The project file that an import goes into, and its top-level settings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from opgen.base.errors import InputError
from opgen.models.yaml_editor import YamlEditor
from opgen.plan.names import check_names
from opgen.schema.catalog import builtin_catalog
from opgen.schema.document import FORMAT_VERSION, Document
from opgen.schema.imported import ImportRecord
from opgen.schema.project import Project, project_of
from opgen.schema.project_file import ProjectFile

_FUNCTIONS = ("kernels", "layers")


@dataclass(frozen=True)
class Settings:
    """`keys` are those to set in the file. `project` has all settings, and no functions."""

    keys: dict[str, Any]
    project: Project
    editor: YamlEditor
    document: Document | None = None
    record: ImportRecord | None = None

    def items(self, key: str) -> list[dict[str, Any]]:
        """The file's kernels or layers, unchecked: the import may be what mends them."""
        return list(self.document.data.get(key) or ()) if self.document else []

    def line(self, *location: str | int) -> int | None:
        return self.document.line(location) if self.document else None


def read_settings(path: Path | None, target: str | None, chosen: Mapping[str, Any]) -> Settings:
    """Those of the project file at `path`, if there is one. `target` and `chosen` override them."""
    settings = _kept(path, target)
    try:
        file = ProjectFile.model_validate({"version": FORMAT_VERSION, **chosen})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"--{first['loc'][0]}: {cause}") from None
    values = {key: getattr(file, key) for key in chosen}
    project = replace(settings.project, **values)
    if "prefix" in chosen:  # A bad one is no fault of the file.
        project = replace(project, document=None)
    # Or no name would do for any layer.
    check_names(project, [])
    return replace(settings, keys=settings.keys | values, project=project)


def _kept(path: Path | None, target: str | None) -> Settings:
    # Reading a pipe or a terminal would wait for ever.
    exists = path is not None and os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113
    if path is None or not exists:
        catalog, name = builtin_catalog(), "portable" if target is None else target
        keys = {"version": FORMAT_VERSION, "target": name.lower()}
        return Settings(keys, Project(catalog, catalog.target(name)), YamlEditor(b"", Path()))
    document = Document.read(path)
    for key in _FUNCTIONS:
        items = document.data.get(key) or []
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            document.parse(ProjectFile)
    data = {key: value for key, value in document.data.items() if key not in _FUNCTIONS}
    # The file's own target need not be valid if the user names another.
    kept = replace(document, data=data if target is None else data | {"target": "portable"})
    file = kept.parse(ProjectFile)
    keys = {"target": target.lower()} if target else {}
    editor = YamlEditor(path.read_bytes(), path)
    return Settings(keys, project_of(kept, file, target), editor, document, file.imported)
