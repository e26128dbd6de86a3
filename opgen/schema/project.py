"""A project, with every name in its file resolved and every layer checked."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from opgen.base.errors import ArgumentError, FileError, InputError
from opgen.graph.graph import Graph, Node
from opgen.quantization.rounding import Rounding
from opgen.schema.catalog import Catalog, builtin_catalog
from opgen.schema.document import Document, Location
from opgen.schema.implementation import ImplementationEntry
from opgen.schema.layer import Layer, kernel_variants, resolve_layer
from opgen.schema.listed import ListedModel
from opgen.schema.model_file import ModelFile, default_name, document_for, is_model
from opgen.schema.operators import Variant
from opgen.schema.project_file import (
    BuildSystem,
    Optimize,
    ProjectFile,
)
from opgen.schema.project_path import ProjectPath, find_project
from opgen.schema.runtimes import RUNTIMES, Route, Runtime
from opgen.schema.served import ServedModel
from opgen.schema.targets import Target


@dataclass(frozen=True, eq=False)
class Model:
    """A graph that is ready to plan, with a layer for each node that computes."""

    file: ModelFile
    graph: Graph
    layers: Mapping[Node, Layer]
    # The same model as its file has it, before any pass.
    stored: "Model | None" = None


@dataclass(frozen=True, eq=False)
class Project:
    """opgen.models.compiling reads `model_files`, and gives `models`, or `served` and layers."""

    catalog: Catalog
    target: Target
    kernels: tuple[Variant, ...] = ()
    layers: tuple[Layer, ...] = ()
    prefix: str = "opgen"
    optimize: Optimize = "speed"
    parts: bool | None = None
    self_test: bool = False
    build_systems: frozenset[BuildSystem] = frozenset()
    executorch: bool = False
    implementation: ImplementationEntry | None = None
    document: Document | None = None
    rounding: Rounding = "double"
    tflite_micro: bool = False
    cmsis_nn: bool = False
    strict: bool = False
    model_files: tuple[ModelFile, ...] = ()
    models: tuple[Model, ...] = ()
    served: tuple[ServedModel, ...] = ()
    # In place of those, where someone else's kernels are tested.
    listed: tuple[ListedModel, ...] = ()

    @property
    def runtimes(self) -> list[Runtime]:
        return [name for name in RUNTIMES if getattr(self, name)]

    @property
    def routes(self) -> list[Route]:
        return [*self.runtimes, "executorch"] if self.executorch else [*self.runtimes]

    @property
    def level_flag(self) -> str:
        """The compiler's level of optimisation that goes with `optimize`."""
        return "-O2" if self.optimize == "speed" else "-Os"

    @property
    def path(self) -> Path:
        """The path of a project that was read from a file."""
        assert self.document
        return self.document.path

    def key_line(self, key: str) -> int | None:
        return self.document.line((key,)) if self.document else None

    def error(self, line: int | None, cause: str) -> InputError:
        return FileError(self.document.path, line, cause) if self.document else InputError(cause)


def read_project(
    path: ProjectPath = None,
    target: str | None = None,
    *,
    may_be_empty: bool = False,
    runtime: Route | None = None,
) -> Project:
    """Reads `path`, or ./opgen.yaml, or the built-in project. `target` overrides the file's."""
    path = find_project(path)
    document = document_for(path) if is_model(path) else Document.read(path)
    if runtime:
        document = replace(document, data=document.data | {runtime: True})
    file = document.parse(ProjectFile)
    if file.imported:
        file.imported.check_model(document)
    if not (file.kernels or file.layers or file.models or may_be_empty):
        raise document.error((), "the project is empty: it has no kernels and no layers")
    if file.self_test and not (file.layers or file.models):
        raise document.error(("self_test",), "self_test checks layers, and the project has none")
    if file.strict and not (file.tflite_micro or file.cmsis_nn or file.executorch):
        raise document.error(("strict",), "strict needs tflite_micro, cmsis_nn or executorch")
    if file.cmsis_nn and "arduino" in file.build_systems:
        cause = "cmsis_nn needs linker options, which an Arduino library cannot give"
        raise document.error(("cmsis_nn",), f"{cause}; use tflite_micro")
    return project_of(document, file, target)


def project_of(document: Document, file: ProjectFile, target: str | None = None) -> Project:
    """Resolves the names in `file`, which was parsed from `document`."""
    catalog = _load_packs(file, document)
    with _blame(document, ("target",)):
        chosen = catalog.target(file.target)
    if target is not None:
        chosen = catalog.target(target)

    kernels: list[Variant] = []
    for number, kernel in enumerate(file.kernels):
        with _blame(document, ("kernels", number)):
            kernels += kernel_variants(catalog, kernel)
    layers = []
    for number, entry in enumerate(file.layers):
        with _blame(document, ("layers", number)):
            line = document.line(("layers", number, "name"))
            layers.append(resolve_layer(catalog, chosen, entry, line, document.path.parent))
    model_files = []
    for number, model in enumerate(file.models):
        path = document.path.parent / model.file
        where = None if is_model(document.path) else document.line(("models", number))
        budget = file.flash_budget if model.flash_budget is None else model.flash_budget
        name = model.name or default_name(path)
        model_files.append(ModelFile(name, path, where, model.passes, budget))
    return Project(
        catalog=catalog,
        target=chosen,
        kernels=tuple(dict.fromkeys(kernels)),
        layers=tuple(layers),
        prefix=file.prefix,
        optimize=file.optimize,
        rounding=file.rounding,
        parts=file.parts,
        self_test=file.self_test,
        build_systems=frozenset(file.build_systems),
        executorch=file.executorch,
        tflite_micro=file.tflite_micro,
        cmsis_nn=file.cmsis_nn,
        strict=file.strict,
        implementation=file.implementation,
        document=document,
        model_files=tuple(model_files),
    )


@contextmanager
def _blame(document: Document, location: Location) -> Iterator[None]:
    """Gives a refusal the line of the key that caused it."""
    try:
        yield
    except ArgumentError as error:
        key = error.argument.removesuffix("_min").removesuffix("_max")
        raise document.error((*location, key), str(error)) from None
    except InputError as error:
        raise document.error(location, str(error)) from None


def _load_packs(file: ProjectFile, document: Document) -> Catalog:
    catalog = builtin_catalog()
    for number, name in enumerate(file.packs):
        folder = document.path.parent / name
        if not any(os.path.isdir(folder / part) for part in ("operators", "targets")):  # noqa: PTH112
            cause = f"pack {name!r} is not a folder with operators/ or targets/"
            raise document.error(("packs", number), cause)
        catalog = catalog.with_pack(folder)
    return catalog
