"""Which project file is meant when none is named."""

import logging
import os
from pathlib import Path

from opgen.base.resources import BUILTIN_PROJECT

DEFAULT_PROJECT = Path("opgen.yaml")

ProjectPath = str | os.PathLike[str] | None


def local_projects() -> list[Path]:
    """The project files in the current folder. The first is the one to use."""
    paths = (DEFAULT_PROJECT, DEFAULT_PROJECT.with_suffix(".yml"))
    return [path for path in paths if os.path.lexists(path)]


def default_project() -> Path:
    """Where to write a project, so that it never hides the one that is there."""
    return next(iter(local_projects()), DEFAULT_PROJECT)


def find_project(path: ProjectPath) -> Path:
    """`path`, or the current folder's project, or the built-in one. A guess is logged."""
    if path is not None:
        return Path(path)
    found, log = local_projects(), logging.getLogger("opgen")
    if not found:
        log.warning("there is no %s here, so the built-in project is used", DEFAULT_PROJECT)
        return BUILTIN_PROJECT
    if len(found) > 1:
        log.warning("%s is used, and %s is ignored", *found)
    return found[0]
