"""Reads a model for a runtime: the layer that could serve each of its nodes."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from opgen.base.errors import InputError
from opgen.graph.graph import Graph, Node, Origin, State, Tensor
from opgen.models.builder import Builder
from opgen.models.checks import layer_of
from opgen.models.formats import read_graph, read_model_file
from opgen.models.importer import import_model
from opgen.models.runtimes import on_the_models_arrays
from opgen.models.settings import Settings
from opgen.models.yaml_editor import YamlEditor
from opgen.plan.function import plan_function
from opgen.plan.runtimes import Serving
from opgen.plan.served import serve_model
from opgen.schema.layer import Layer
from opgen.schema.limits import MOST_MODEL_BYTES
from opgen.schema.model_file import ModelFile
from opgen.schema.project import Project
from opgen.schema.served import ServedModel

# The formats that each route runs.
_FORMATS = {"tflite_micro": ["tflite"], "cmsis_nn": ["tflite", "pte"], "executorch": ["pte"]}
# `opgen import` has no readers for these, and a compiled model has.
_ELEMENTWISE = {"ADD", "QUANTIZE", "DEQUANTIZE"}
_ELEMENTWISE |= {"cortex_m::quantized_add", "cortex_m::quantize_per_tensor"}


def read_served(project: Project, file: ModelFile) -> ServedModel:
    name, content = read_model_file(file.path, MOST_MODEL_BYTES)
    closed: dict[str, Any] = {route: False for route in _FORMATS if name not in _FORMATS[route]}
    if set(project.routes) <= set(closed):
        raise file.error(f"is a .{name} model, which {' or '.join(project.routes)} does not run")
    project = replace(project, **closed)
    listing = _Listing(project, file)
    read_graph(name, content, listing)
    nodes = {at: x if x and _is_reached(project, x) else None for at, x in listing.nodes.items()}

    settings = Settings({}, project, YamlEditor(b"", file.path))
    imported = import_model(file.path, settings, leaves_slow_layers=False)
    if imported.kernels:
        raise file.error("has sizes that vary; `opgen import` gives kernels for those")
    for gap in imported.gaps:
        logging.getLogger("opgen").warning("%s: %s", file.path, gap.text)
    origins = {origin.index: origin for origin in nodes}
    for node in imported.layers.values():
        layer = layer_of(project, on_the_models_arrays(project, node))
        origin = origins.get(node.place.index) or Origin(None, node.place.origin)
        # Other operators come by ExecuTorch's general glue, of which the reader would warn.
        is_general = project.executorch and not ("cortex_m::" in origin.kind or node.warnings)
        nodes[origin] = layer if is_general or _is_reached(project, layer) else None

    for number, (origin, found) in enumerate(nodes.items()):
        name = f"{file.name}_node{number if origin.index is None else origin.index}"
        nodes[origin] = found and replace(found, name=name, line=file.line, node=origin.index)
    return serve_model(project, file, len(content), nodes)


def warn_of_strict(models: Sequence[ServedModel]) -> None:
    """A strict library has no stock kernel for a node like those that it serves."""
    taken = {node.operator for model in models for node in model.nodes if node.layer}
    for model in models:
        if left := [str(x.origin) for x in model.nodes if x.left and x.operator in taken]:
            cause = "%s: with strict, the firmware may refuse these, which have no layer: %s"
            logging.getLogger("opgen").warning(cause, model.name, ", ".join(left))


def _is_reached(project: Project, layer: Layer) -> bool:
    return bool(Serving(project, ()).ops_of(plan_function(project, layer.variant, layer)))


@dataclass
class _Listing(Builder):
    """Lists the nodes of the main graph, whatever they are. Elementwise ones get their layer."""

    nodes: dict[Origin, Layer | None] = field(default_factory=dict)

    def add(
        self,
        origin: Origin,
        sources: Sequence[Tensor],
        results: Sequence[Tensor],
        read: Callable[[], Iterable[Node]],
    ) -> None:
        if origin.index is None:
            return
        self.nodes[origin] = None
        with suppress(InputError):
            found = [*read()] if origin.kind in _ELEMENTWISE else []
            if len(found) == 1 and found[0].is_layer:
                self.nodes[origin] = self.layer(found[0])

    def finish(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], states: Sequence[State]
    ) -> Graph:
        return Graph((*inputs,), (), (*outputs,), ())
