"""Whose files a folder holds, so that one project never replaces another's."""

import os
from collections.abc import Collection
from pathlib import Path

from opgen.base.files import is_same_file, real_path
from opgen.base.resources import BUILTIN_PROJECT

_BUILT_IN = "<built-in>"

# The first release recorded no owner. These are its built-in project's functions.
_FIRST_BUILT_IN = {
    f"src/opgen_max_pool2d_with_indices{direction}_f32_{layout}.c"
    for direction in ("", "_backward")
    for layout in ("nchw", "nhwc")
} | {"src/opgen_pool2d.c", "src/opgen_status.c"}


def owner_name(project: Path, folder: Path) -> str:
    """The project's path from the folder that holds both, which is the same in every checkout."""
    if is_same_file(project, BUILTIN_PROJECT):
        return _BUILT_IN
    project, folder = real_path(project), real_path(folder)
    shared = next((each for each in _upwards(folder) if project.is_relative_to(each)), None)
    name = (project.relative_to(shared) if shared else project).as_posix()
    if _find(name, folder) not in (project, None):  # A nearer file has that name too.
        return Path(os.path.relpath(project, folder)).as_posix()
    return name


def other_owner(
    project: Path, folder: Path, owner: str | None, listed: Collection[str], wanted: Collection[str]
) -> str | None:
    """What the `listed` files are, if `project` may not replace them with the `wanted` ones."""
    if not listed:
        return None
    if _are_cases(listed) != _are_cases(wanted):
        return "exported test cases" if _are_cases(listed) else "a generated library"
    if owner == _BUILT_IN:  # It only stands in until there is a project.
        return None
    built_in, loses_files = is_same_file(project, BUILTIN_PROJECT), not set(listed) <= set(wanted)
    if owner is None:
        sources = {name for name in listed if name.endswith((".c", ".cpp"))}
        was_built_in = not loses_files if _are_cases(listed) else sources == _FIRST_BUILT_IN
        return "another project's output" if built_in and not was_built_in else None
    found = _find(owner, real_path(folder))
    # A project that is gone was renamed, if this one has all of its files.
    same = is_same_file(found, project) if found else not (built_in or loses_files)
    return None if same else f"the output of another project, {owner}"


def _are_cases(names: Collection[str]) -> bool:
    """A library has no program."""
    return "main.c" in names


def _find(name: str, folder: Path) -> Path | None:
    return next((each / name for each in _upwards(folder) if os.path.isfile(each / name)), None)  # noqa: PTH113


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]
