"""Reads a project together with the models that it names."""

import importlib
import logging
from collections.abc import Iterator
from dataclasses import replace

from opgen.models.builder import Builder
from opgen.models.checks import layer_of
from opgen.models.formats import noticing_damage, read_model_file
from opgen.models.importer import import_model
from opgen.models.settings import Settings
from opgen.models.yaml_editor import YamlEditor
from opgen.schema.layer import Layer
from opgen.schema.limits import MOST_MODEL_BYTES
from opgen.schema.model_file import ModelFile
from opgen.schema.project import Model, Project, read_project
from opgen.schema.project_file import Optimize
from opgen.schema.project_path import ProjectPath


def load_project(
    path: ProjectPath = None,
    target: str | None = None,
    *,
    may_be_empty: bool = False,
    optimize: Optimize | None = None,
) -> Project:
    """In a runtime a model gives layers, and otherwise a function of its own."""
    project = read_project(path, target, may_be_empty=may_be_empty)
    project = replace(project, optimize=optimize or project.optimize)
    if project.runtimes or project.executorch:
        layers = (layer for file in project.model_files for layer in _served_layers(project, file))
        return replace(project, layers=(*project.layers, *layers))
    return replace(project, models=(*(_compile(project, file) for file in project.model_files),))


def _compile(project: Project, file: ModelFile) -> Model:
    name, content = read_model_file(file.path, MOST_MODEL_BYTES)
    if name == "onnx":
        raise file.error(
            "opgen compiles a .tflite or a .pte; `opgen import` takes layers from ONNX"
        )
    reader = importlib.import_module(f"opgen.models.{name}_graph")
    builder = Builder(project, file)
    with noticing_damage(file.path, name, reader.ERRORS):
        graph = reader.read(content, builder)
    return builder.model(graph)


def _served_layers(project: Project, file: ModelFile) -> Iterator[Layer]:
    """Those that `opgen import` would write."""
    if file.flash_budget is not None:
        raise file.error(
            "takes no flash_budget in a runtime; `optimize: size` gives smaller layers"
        )
    imported = import_model(file.path, Settings({}, project, YamlEditor(b"", file.path)))
    for warning in imported.warnings:
        logging.getLogger("opgen").warning("%s: %s", file.path, warning)
    if imported.kernels:
        raise file.error("has sizes that vary; `opgen import` gives kernels for those")
    for name, node in imported.layers.items():
        layer = layer_of(project, node)
        yield replace(layer, name=f"{file.name}_{name}", line=file.line, node=node.place.index)
