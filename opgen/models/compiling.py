"""Reads a project together with the models that it names."""

from dataclasses import replace

from opgen.models.builder import Builder
from opgen.models.formats import read_graph, read_model_file
from opgen.models.runtimes import with_fallback
from opgen.models.served import read_served, warn_of_strict
from opgen.schema.limits import MOST_MODEL_BYTES
from opgen.schema.model_file import ModelFile
from opgen.schema.project import Model, Project, read_project
from opgen.schema.project_file import Optimize
from opgen.schema.project_path import ProjectPath
from opgen.schema.runtimes import Route


def load_project(
    path: ProjectPath = None,
    target: str | None = None,
    *,
    may_be_empty: bool = False,
    optimize: Optimize | None = None,
    runtime: Route | None = None,
) -> Project:
    project = read_project(path, target, may_be_empty=may_be_empty, runtime=runtime)
    return with_models(replace(project, optimize=optimize or project.optimize))


def with_models(project: Project) -> Project:
    """In a runtime a model gives layers, and otherwise a function of its own."""
    if project.routes:
        served = tuple(read_served(project, file) for file in project.model_files)
        if project.strict:
            warn_of_strict(served)
        layers = (layer for model in served for layer in model.layers)
        return with_fallback(replace(project, layers=(*project.layers, *layers), served=served))
    return replace(project, models=(*(_compile(project, file) for file in project.model_files),))


def _compile(project: Project, file: ModelFile) -> Model:
    name, content = read_model_file(file.path, MOST_MODEL_BYTES)
    if name == "onnx":
        raise file.error(
            "opgen compiles a .tflite or a .pte; `opgen import` takes layers from ONNX"
        )
    builder = Builder(project, file)
    return builder.model(read_graph(name, content, builder))
