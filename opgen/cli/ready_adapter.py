"""`opgen adapter --for`: an adapter for a public library, and a project file that tests it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import yaml

from opgen.base.errors import InputError
from opgen.base.files import refuse_input, write_together
from opgen.cli.common import refuse_existing
from opgen.cli.inputs import project_inputs
from opgen.harness.foreign.ready import (
    Ready,
    every_kernel,
    implementation_entry,
    layer_kernels,
    render_ready,
)
from opgen.models.listing import with_nodes
from opgen.native.shell import join_command
from opgen.plan.library import Library, plan_interface
from opgen.schema.document import Document
from opgen.schema.model_file import is_model
from opgen.schema.project import project_of, read_project
from opgen.schema.project_file import ProjectFile
from opgen.schema.project_path import local_projects


def write_ready_adapter(
    ready: Ready, project: Path | None, adapter: Path | None, root: Path | None, force: bool
) -> None:
    """The new project file lies beside the user's, so that the paths in it keep their meaning."""
    given = read_project(project) if project or local_projects() else None
    has_file = given and not is_model(given.path)
    path = (given.path.parent if given and has_file else Path()) / f"{ready.name}.yaml"
    adapter = adapter or Path(f"adapter{ready.suffix}")
    if (adapter.suffix == ".py") != (ready.suffix == ".py") or adapter.name == path.name:
        raise InputError(f"the adapter for {ready.name} is a {ready.suffix} file, not {adapter}")
    for output in (adapter, path):
        refuse_input(output, project_inputs(given) if given else ())
        refuse_existing(output, force)
    root = root or Path(ready.root or "")
    newest, ready = ready, ready.as_in(root)
    data: dict[str, Any] = {"kernels": every_kernel(ready)}
    if given and not has_file:
        data = {"models": [{"file": _relative(given.path, path.parent)}]}
    elif given and given.document:
        data = dict(given.document.data)
        if given.kernels or not given.model_files:  # Else they follow from the models.
            data["kernels"] = [*(data.get("kernels") or ()), *layer_kernels(ready, given)]
    library = _library(path, data)
    if not any(map(ready.serving, library.functions)):
        offered = "; ".join(" ".join(kernel.values()) for kernel in every_kernel(ready))
        raise InputError(f"{ready.name} has none of the project's functions. It has: {offered}")
    names = (_relative(adapter, path.parent), _relative(root, path.parent))
    data["implementation"] = implementation_entry(ready, library, *names)
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=False, allow_unicode=True)
    first = "" if root.is_dir() else f"Put the library's sources in {root}. "
    write_together({adapter: render_ready(ready, library).encode(), path: text.encode()})
    kept = [kernel.name for kernel in ready.kernels]
    if lacking := [kernel.name for kernel in newest.kernels if kernel.name not in kept]:
        first += f"Left out, as {root} lacks them: {', '.join(lacking)}. "
    click.echo(
        f"Wrote {adapter} and {path}. {first}Run `{join_command(['opgen', 'test', str(path)])}`."
    )


def _library(path: Path, data: dict[str, Any]) -> Library:
    root = yaml.compose(yaml.safe_dump(data))
    assert root
    document = Document(path, root, data)
    project = with_nodes(project_of(document, document.parse(ProjectFile)))
    return plan_interface(replace(project, parts=False))


def _relative(path: Path, folder: Path) -> str:
    return (path if path.is_absolute() else Path(os.path.relpath(path, folder))).as_posix()
