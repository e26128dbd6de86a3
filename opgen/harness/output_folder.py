"""Whether the library that a firmware compiles is the one that a run tests."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from opgen.api import write_library
from opgen.base.errors import InputError
from opgen.base.files import real_path
from opgen.base.resources import BUILTIN_PROJECT
from opgen.emit.manifest import Manifest, read_content
from opgen.emit.ownership import other_owner, owner_name
from opgen.harness.foreign.implementation import ForeignLibrary
from opgen.plan.library import Library

_DEFAULT = Path("generated")
_TARGET = re.compile(rb"/\* Target: ([\w.+-]*\w)")
_NAMED = 3


def output_notes(library: Library, folder: Path | None) -> list[str]:
    """With no `folder`, those of the default name here and beside the project, if they are its."""
    if isinstance(library, ForeignLibrary):
        if folder:
            raise InputError("--output is for opgen's own kernels; add --generated")
        return []
    notes = []
    for each in [folder] if folder else _usual_folders(library.project.path):
        try:
            if causes := "; ".join(_differences(library, each, is_named=bool(folder))):
                notes.append(f"{each} is not what was tested: {causes}")
        except InputError as error:
            notes.append(f"{each} cannot be compared with what was tested: {error}")
    return notes


def _usual_folders(project: Path) -> Iterator[Path]:
    beside = project.parent / _DEFAULT
    if project == BUILTIN_PROJECT or real_path(beside) == real_path(_DEFAULT):
        yield _DEFAULT
        return
    yield beside
    with suppress(InputError):
        if Manifest.read(_DEFAULT).owner == owner_name(project, _DEFAULT):
            yield _DEFAULT


def _differences(library: Library, folder: Path, is_named: bool) -> Iterator[str]:
    manifest, project = Manifest.read(folder), library.project
    if not manifest.digests:
        yield from ["it holds no generated library"] * is_named
        return
    names = list(manifest.digests)
    if other := other_owner(
        project.path, folder, manifest.owner, names, [n for n in names if n != "main.c"]
    ):
        yield from [f"it holds {other}"] * is_named
        return
    contents = {name: read_content(folder / name) for name in names}
    edited = [n for n, text in contents.items() if text is not None and not manifest.lists(n, text)]
    if edited:
        yield f"it has edits, in {_listed(edited)}"
    headers = (text for name, text in contents.items() if text and name.endswith(".h"))
    target = next((found[1].decode() for found in map(_TARGET.search, headers) if found), None)
    if target not in (None, project.target.name):
        yield f"it is for {target}, and the run was for {project.target.name}"
        return
    changes = write_library(library, folder, check=True, force=False)
    if stale := [name for name in changes.written + changes.removed if name not in edited]:
        yield f"it is stale, in {_listed(stale)}; run `opgen generate`"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
