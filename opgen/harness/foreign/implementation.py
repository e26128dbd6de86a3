"""Which implementation a run tests, from the project file and from what overrides it."""

import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pydantic

from opgen.base.errors import InputError
from opgen.harness.cases.case import GENERATED
from opgen.models.compiling import with_models
from opgen.models.listing import with_every_kernel, with_nodes
from opgen.plan.library import Library, plan_interface, plan_library
from opgen.schema.document import Location, describe_error
from opgen.schema.implementation import ImplementationEntry, Supports
from opgen.schema.project import Project

# Only a C function has these to get right.
_ONLY_IN_C = {"null_pointers": False, "status_codes": False, "parts": False}
# A runtime loads programs that it did not write, so it must refuse bad ones.
_EXECUTORCH = {"bad_parameters": True, "bad_indices": True, "stray_indices": True}
# What SAME padding asks of a kernel. Without it, a model's strided nodes would go untested.
_FOR_MODELS = {"asymmetric_padding": True, "wide_padding": True}


@dataclass(frozen=True)
class Choice:
    """What a command or a caller asks for, in place of the project's `implementation`."""

    sources: Sequence[str | os.PathLike[str]] = ()
    python: object = None
    executorch: bool = False
    generated: bool = False
    supports: Mapping[str, Any] = field(default_factory=dict)
    registered: bool = False


@dataclass(frozen=True)
class Implementation:
    """One of `sources`, `python` and `executorch` is set. Relative names start at `folder`."""

    supports: Supports
    folder: Path
    sources: tuple[Path, ...] = ()
    include: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    python: object = None
    executorch: bool = False

    @property
    def name(self) -> str:
        if self.sources:
            more = len(self.sources) - 1
            return self.sources[0].name + (f" and {more} more" if more else "")
        if self.executorch:
            return "ExecuTorch"
        return self.python if isinstance(self.python, str) else "Python"


@dataclass(frozen=True, eq=False)
class ForeignLibrary(Library):
    """A project's functions, as `implementation` defines them."""

    implementation: Implementation = field(kw_only=True)

    @property
    def whole(self) -> Library:
        """With the functions that a run leaves out, which the adapter defines all the same."""
        return plan_interface(with_every_kernel(self.project))


def supports_of(library: Library) -> Supports:
    return library.implementation.supports if isinstance(library, ForeignLibrary) else GENERATED


def library_under_test(project: Project, choice: Choice, replays: bool = False) -> Library:
    """The project's models are read here, but not where someone else's kernel `replays` a case."""
    implementation = _choose(project, choice)
    if implementation is None:
        return plan_library(with_models(project))
    if choice.registered and project.executorch:  # opgen's own layers, as the runtime calls them.
        project = with_models(project)
    elif replays and not project.kernels:
        project = with_every_kernel(project)
    elif not replays:
        project = with_nodes(project)
    if not implementation.sources:  # Only C takes one pointer for two tensors.
        layers = tuple(replace(layer, in_place=False) for layer in project.layers)
        project = replace(project, layers=layers)
    planned = plan_interface(replace(project, parts=implementation.supports.parts))
    return ForeignLibrary(planned.project, planned.functions, implementation=implementation)


def declared_supports(
    project: Project, defaults: Mapping[str, Any], overrides: Mapping[str, Any]
) -> Supports:
    entry = project.implementation
    declared = entry.supports.model_dump(exclude_unset=True) if entry else {}
    defaults = {**(_FOR_MODELS if project.model_files else {}), **defaults}
    try:
        return Supports.model_validate({**defaults, **declared, **overrides})
    except pydantic.ValidationError as error:
        raise InputError(f"supports: {describe_error(Supports, error.errors()[0])}") from None


def _choose(project: Project, choice: Choice) -> Implementation | None:
    if isinstance(choice.python, str | Mapping) and not choice.python:
        raise InputError("python is empty, so it names no implementation to test")
    kinds = [k for k in ("sources", "python", "executorch", "generated") if getattr(choice, k)]
    if len(kinds) > 1:
        raise InputError(f"test one implementation at a time, not {' and '.join(kinds)}")
    entry = project.implementation or ImplementationEntry.model_validate({})
    if choice.generated or not (kinds or project.implementation or choice.supports):
        return None
    if not (kinds := kinds or entry.kinds):
        # Falling back to the generated kernels would pass a CI run that tested the wrong code.
        cause = "the implementation needs one of sources, python and executorch"
        raise _error(project, (), cause)
    folder = project.document.path.parent.absolute() if project.document else Path.cwd()
    if kinds == ["executorch"]:
        supports = declared_supports(project, _EXECUTORCH, {**choice.supports, **_ONLY_IN_C})
        return Implementation(supports, folder, executorch=True)
    if kinds == ["python"]:
        overrides = {**choice.supports, **_ONLY_IN_C, "uncleared_outputs": False}
        supports = declared_supports(project, {}, overrides)
        start = Path.cwd() if choice.python else folder
        return Implementation(supports, start, python=choice.python or entry.python)
    for path in choice.sources:
        if not os.path.isfile(path):  # noqa: PTH113
            raise InputError(f"the source {os.fspath(path)!r} is not a file")
    given = tuple(Path(path).absolute() for path in choice.sources)
    return Implementation(
        declared_supports(project, {}, choice.supports),
        folder,
        sources=given or _find(project, folder, "sources", entry.sources),
        include=_find(project, folder, "include", entry.include),
        flags=entry.flags,
        link_flags=entry.link_flags,
    )


def _find(project: Project, folder: Path, key: str, patterns: Sequence[str]) -> tuple[Path, ...]:
    kind, exists = ("file", os.path.isfile) if key == "sources" else ("folder", os.path.isdir)
    found: list[Path] = []
    for number, pattern in enumerate(patterns):
        names = [pattern]
        if "*" in pattern and "\0" not in pattern:
            names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        paths = [folder / name for name in names if exists(folder / name)]
        if not paths:
            raise _error(project, (key, number), f"{key}: there is no {kind} {pattern!r}")
        found += paths
    return tuple(dict.fromkeys(found))


def _error(project: Project, location: Location, cause: str) -> InputError:
    if project.document and project.implementation:
        return project.document.error(("implementation", *location), cause)
    return InputError(cause)
