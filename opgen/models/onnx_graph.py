"""An ONNX graph's tensors: their types, sizes, constant values and neighbours."""

import copy
from collections import ChainMap, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx

from opgen.errors import InputError
from opgen.models.survey import Sizes

STANDARD_DOMAINS = ("", "ai.onnx")

_TYPE_NAMES = {"float": "float32", "double": "float64"}


class Scope:
    """A subgraph also sees the tensors of the graphs around it."""

    def __init__(self, graph: Any, outer: "Scope | None" = None) -> None:
        self.graph = graph
        self._types: ChainMap[str, Any] = outer._types.new_child() if outer else ChainMap()
        self._sources: ChainMap[str, Any] = outer._sources.new_child() if outer else ChainMap()
        self._readers: dict[str, list[Any]] = defaultdict(list)
        for tensor in graph.initializer:
            self._sources[tensor.name] = tensor
            self._types[tensor.name] = onnx.helper.make_tensor_type_proto(
                tensor.data_type, tensor.dims
            ).tensor_type
        for info in (*graph.output, *graph.value_info, *graph.input):
            if info.type.tensor_type.elem_type:
                self._types[info.name] = info.type.tensor_type
        for node in graph.node:
            self._sources.update(dict.fromkeys(node.output, node))
            inner = (part for subgraph in subgraphs(node) for part in all_nodes(subgraph))
            for name in {name for part in (node, *inner) for name in part.input}:
                self._readers[name].append(node)
        for info in graph.output:
            self._readers[info.name].append(None)

    def dtype(self, name: str) -> str:
        if name not in self._types:
            raise InputError(
                "its input's type is not in the model, and ONNX cannot infer it; "
                "add value_info for that tensor"
            )
        spelling = onnx.TensorProto.DataType.Name(self._types[name].elem_type).lower()
        return str(_TYPE_NAMES.get(spelling, spelling))

    def sizes(self, name: str) -> Sizes | None:
        """None if not even the number of axes is known."""
        if name not in self._types or not self._types[name].HasField("shape"):
            return None
        return tuple(d.dim_value if d.dim_value > 0 else None for d in self._types[name].shape.dim)

    def constant(self, name: str) -> np.ndarray[Any, Any] | None:
        source = self.writer(name)
        if is_standard(source, "Constant"):
            source = onnx.helper.get_attribute_value(source.attribute[0])
        if isinstance(source, onnx.TensorProto):
            external = source.data_location == onnx.TensorProto.EXTERNAL
            return None if external else np.asarray(onnx.numpy_helper.to_array(source))
        return np.asarray(source) if isinstance(source, int | float | list) else None

    def writer(self, name: str) -> Any:
        return self._sources.get(name)

    def only_reader(self, name: str) -> Any:
        readers = self._readers[name]
        return readers[0] if len(readers) == 1 else None


def infer_shapes(model: Any) -> Any:
    """The model's graph, with the shapes that a runtime gives its tensors.

    Before operator set 22, inference counts a last window that starts in the padding, and runtimes
    do not. So inference is shown each pool as one that rounds down to the right size.
    """
    originals = [copy.copy(node) for node in _rounding_pools(model.graph)]
    for node in _rounding_pools(model.graph):
        _round_down(node)
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    for node, original in zip(_rounding_pools(graph), originals, strict=True):
        node.CopyFrom(original)
    return graph


def _rounding_pools(graph: Any) -> list[Any]:
    kinds = ("MaxPool", "AveragePool", "LpPool")
    return [node for node in all_nodes(graph) if any(is_standard(node, kind) for kind in kinds)]


def _round_down(node: Any) -> None:
    given = attributes(node)
    if not given.pop("ceil_mode", 0) or not isinstance(given.get("kernel_shape"), list):
        return
    if given.get("auto_pad") not in (b"SAME_UPPER", b"SAME_LOWER"):
        given.pop("auto_pad", None)
        rank = len(given["kernel_shape"])
        pads = given.setdefault("pads", [0] * 2 * rank)
        steps, gaps = given.get("strides", [1] * rank), given.get("dilations", [1] * rank)
        for axis, kernel in enumerate(given["kernel_shape"]):
            pads[rank + axis] = min(pads[rank + axis] + steps[axis] - 1, gaps[axis] * (kernel - 1))
    del node.attribute[:]
    node.attribute.extend(onnx.helper.make_attribute(*item) for item in given.items())


def is_standard(node: Any, op_type: str) -> bool:
    return (
        isinstance(node, onnx.NodeProto)
        and node.op_type == op_type
        and node.domain in STANDARD_DOMAINS
    )


def attributes(node: Any) -> dict[str, Any]:
    return {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}


def subgraphs(node: Any) -> Iterator[Any]:
    for item in node.attribute:
        yield from [item.g] if item.HasField("g") else item.graphs


def all_nodes(graph: Any) -> Iterator[Any]:
    for node in graph.node:
        yield node
        for subgraph in subgraphs(node):
            yield from all_nodes(subgraph)
