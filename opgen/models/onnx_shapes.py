"""The shapes that a runtime gives an ONNX model's tensors.

A runtime computes them from the inputs. ONNX's inference prefers the shapes that the file records,
which an edit to the model leaves stale. So it runs without them, and gets back only those that it
cannot do without.
"""

import copy
import math
from collections import ChainMap
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx

from opgen.base.errors import InputError
from opgen.models.onnx_graph import (
    STANDARD_DOMAINS,
    all_graphs,
    is_fixed,
    sizes_of,
    subgraphs,
    tensor_types,
)
from opgen.models.onnx_node import stored_array
from opgen.models.onnx_stand_ins import stand_ins

# Inference reads only short constants, such as a reshape's sizes.
_MOST_VALUES_READ = 1024


def fix_batch(model: Any, batch: int) -> None:
    """Sets the first axis of each input where that varies, and every axis with the same name."""
    shapes = (info.type.tensor_type.shape for info in model.graph.input)
    dims = [shape.dim[0] for shape in shapes if shape.dim and shape.dim[0].dim_value <= 0]
    names = {dim.dim_param for dim in dims} - {""}
    for graph in all_graphs(model.graph):
        for info in (*graph.input, *graph.value_info, *graph.output):
            dims += [dim for dim in info.type.tensor_type.shape.dim if dim.dim_param in names]
    for dim in dims:
        dim.dim_value = batch


def infer_types(model: Any, folder: Path) -> list[dict[str, Any]]:
    """The types and shapes of each graph's own tensors, in the order of `all_graphs`."""
    model = copy.deepcopy(model)
    draft = _Draft(model.graph, folder)
    while True:
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
        if not draft.restore(inferred, ChainMap(), set()):
            return [tensor_types(graph) for graph in all_graphs(inferred)]


class _Draft:
    """A graph, changed for inference. `_withheld` has the records that inference has not seen."""

    def __init__(self, graph: Any, folder: Path) -> None:
        self._graph = graph
        nodes = [copy.deepcopy(part) for node in graph.node for part in stand_ins(node)]
        del graph.node[:]
        graph.node.extend(nodes)
        self._inner = [[_Draft(part, folder) for part in subgraphs(node)] for node in graph.node]
        values = (item.t for node in graph.node for item in node.attribute if item.HasField("t"))
        for tensor in (*graph.initializer, *values):
            _keep_if_short(tensor, folder)

        for info in (*graph.input, *graph.value_info, *graph.output):
            for dim in info.type.tensor_type.shape.dim:
                if dim.dim_value < 0:  # Some exporters write -1 for a size that varies.
                    dim.Clear()
        computed = {name for node in graph.node for name in node.output}
        self._withheld = {}
        for info in (*graph.output, *graph.value_info):
            if info.name in computed and info.type.tensor_type.elem_type:
                self._withheld[info.name] = copy.deepcopy(info)
                info.ClearField("type")

    def restore(self, inferred: Any, outer: ChainMap[str, Any], unsettled: set[str]) -> bool:
        """Gives back each record that adds to `inferred`, and says whether there was one.

        What follows such a tensor is `unsettled`: the next inference may work it out.
        """
        types, restored = outer.new_child(tensor_types(inferred)), False
        for node, drafts in zip(inferred.node, self._inner, strict=True):
            pairs = zip(drafts, subgraphs(node), strict=True)
            inner = [draft.restore(part, types, unsettled) for draft, part in pairs]
            restored |= any(inner)
            opaque = node.domain not in STANDARD_DOMAINS
            if not opaque and (any(inner) or unsettled.intersection(node.input)):
                unsettled.update(node.output)
                continue
            # After an input that varies, a recorded size may be that of one example.
            trusted = opaque or all(is_fixed(types.get(name)) for name in node.input if name)
            for name in node.output:
                if name in self._withheld and self._restore(name, types.get(name), trusted):
                    unsettled.add(name)
                    restored = True
        return restored

    def _restore(self, name: str, inferred: Any, trust_sizes: bool) -> bool:
        record = copy.deepcopy(self._withheld[name])
        merged, known = record.type.tensor_type, sizes_of(inferred)
        if known is not None and len(known) != len(merged.shape.dim):
            return False
        for axis, dim in enumerate(merged.shape.dim):
            if known and known[axis]:
                dim.dim_value = known[axis]
            elif not trust_sizes:
                dim.Clear()
        if inferred is not None:
            merged.elem_type = inferred.elem_type
            if sizes_of(merged) in (None, known):
                return False
        del self._withheld[name]
        for info in (*self._graph.output, *self._graph.value_info):
            if info.name == name:
                info.CopyFrom(record)
        return True


def _keep_if_short(tensor: Any, folder: Path) -> None:
    """Weights would only slow inference. Without a short constant, it does what it can."""
    if math.prod(tensor.dims) > _MOST_VALUES_READ:
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
    elif tensor.data_location == onnx.TensorProto.EXTERNAL:
        with suppress(InputError):
            tensor.raw_data = onnx.numpy_helper.from_array(stored_array(tensor, folder)).raw_data
            tensor.data_location = onnx.TensorProto.DEFAULT
