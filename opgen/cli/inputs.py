"""The files that a command reads, and so must never write."""

from collections.abc import Iterator
from pathlib import Path

from opgen.schema.project import Project


def project_inputs(project: Project) -> Iterator[Path]:
    """The project file, its model, its layers' constants, and what its packs are made of."""
    yield project.path
    if project.document and (record := project.document.data.get("imported")):
        yield from (project.path.parent / name for name in record.get("files", ()))
    yield from (file.path for file in project.model_files)
    yield from (layer.constants_file for layer in project.layers if layer.constants_file)
    for operator in project.catalog.operators.values():
        yield operator.pack / operator.reference.rpartition(":")[0]
    for templates in project.catalog.template_dirs:
        yield from templates.rglob("*.j2")
        for part in ("operators", "targets"):
            yield from (templates.parent / part).glob("*")
