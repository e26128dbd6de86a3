"""A node of an ONNX model, with its tensors, attributes and neighbours."""

import copy
from collections import ChainMap, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from opgen.base.errors import InputError
from opgen.models.onnx_graph import (
    RUNTIME_DOMAIN,
    STANDARD_DOMAINS,
    all_nodes,
    attributes,
    is_standard,
    sizes_of,
    subgraphs,
    tensor_types,
)
from opgen.models.survey import Place, quote
from opgen.models.tensors import Array, ModelTensor, Quantization

_TYPE_NAMES = {"float": "float32", "double": "float64"}


class Scope:
    """A graph's tensors. A subgraph also sees those of the graphs around it."""

    def __init__(
        self, graph: Any, inferred: dict[str, Any], folder: Path, outer: "Scope | None" = None
    ) -> None:
        self.graph, self._folder = graph, folder
        sources = {tensor.name: tensor for tensor in graph.initializer}
        sources |= {name: node for node in graph.node for name in node.output}
        self._sources: ChainMap[str, Any] = ChainMap(sources, outer._sources if outer else {})
        self._types: ChainMap[str, Any] = ChainMap(inferred, outer._types if outer else {})
        self._recorded: ChainMap[str, Any] = ChainMap(
            tensor_types(graph), outer._recorded if outer else {}
        )
        self._readers: dict[str, list[Any]] = defaultdict(list)
        for node in graph.node:
            inner = (part for subgraph in subgraphs(node) for part in all_nodes(subgraph))
            for name in {name for part in (node, *inner) for name in part.input}:
                self._readers[name].append(node)
        for info in graph.output:
            self._readers[info.name].append(None)

    def tensor(self, name: str) -> ModelTensor:
        found, dtype = self._types.get(name), None
        if found is not None:
            spelling = onnx.TensorProto.DataType.Name(found.elem_type).lower()
            dtype = _TYPE_NAMES.get(spelling, spelling)
        recorded = sizes_of(self._recorded.get(name))
        return ModelTensor(dtype, sizes_of(found), recorded, constant=lambda: self._constant(name))

    def writer(self, name: str) -> Any:
        return self._sources.get(name)

    def only_reader(self, name: str) -> Any:
        readers = self._readers[name]
        return readers[0] if len(readers) == 1 else None

    def _constant(self, name: str) -> Array | None:
        source = self.writer(name)
        # Exporters share one constant between nodes through Identity.
        if is_standard(source, "Identity"):
            return self._constant(source.input[0])
        if is_standard(source, "Constant"):
            source = onnx.helper.get_attribute_value(source.attribute[0])
        if isinstance(source, onnx.TensorProto):
            return stored_array(source, self._folder)
        return np.asarray(source) if isinstance(source, int | float | list) else None


@dataclass
class Node:
    scope: Scope
    proto: Any
    place: Place

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return attributes(self.proto)

    def has_input(self, number: int) -> bool:
        return any(self.proto.input[number : number + 1])

    def has_output(self, number: int) -> bool:
        return any(self.proto.output[number : number + 1])

    def input(self, number: int) -> ModelTensor:
        return self.scope.tensor(self.proto.input[number])

    def output(self, number: int) -> ModelTensor:
        return self.scope.tensor(self.proto.output[number])

    @property
    def quantizers(self) -> tuple[Any, Any] | None:
        """The dequantize before it and the quantize after it, if it has both."""
        before = self.scope.writer(self.proto.input[0])
        after = self.scope.only_reader(self.proto.output[0])
        has_both = _is(before, "DequantizeLinear") and _is(after, "QuantizeLinear")
        return (before, after) if has_both else None

    def integers_around(self) -> tuple[ModelTensor, ModelTensor] | None:
        """The quantized input and output, if it lies between a dequantize and a quantize."""
        if self.quantizers is None:
            return None
        before, after = self.quantizers
        return self._integers(before, before.input[0]), self._integers(after, after.output[0])

    def _integers(self, proto: Any, name: str) -> ModelTensor:
        """Its quantization is empty unless the scale and zero point are constants."""
        node, tensor = replace(self, proto=proto), self.scope.tensor(name)
        scales = node.input(1).constant()
        zeros = None if scales is None else np.zeros(scales.shape)
        if node.has_input(2):
            zeros = node.input(2).constant()
            tensor = replace(tensor, dtype=node.input(2).dtype or tensor.dtype)
        if scales is None or zeros is None:
            return tensor
        axis = node.attributes.get("axis", 1) if scales.size > 1 else 0
        quantization = Quantization(
            tuple(map(float, scales.ravel())), tuple(map(int, zeros.ravel())), axis
        )
        return replace(tensor, quantization=quantization)


def stored_array(tensor: Any, folder: Path) -> Array:
    """A constant's values, which may be in another file of the model's `folder`."""
    try:
        # Older versions of the package change an external tensor as they read it.
        return np.asarray(onnx.numpy_helper.to_array(copy.deepcopy(tensor), str(folder)))
    except (onnx.checker.ValidationError, OSError, ValueError):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            raise
    file = next((str(item.value) for item in tensor.external_data if item.key == "location"), "")
    raise InputError(
        f"its constant {quote(str(tensor.name))} cannot be read from {quote(file)}, which must be "
        "a whole file, and no link, in the model's folder"
    )


def _is(node: Any, op_type: str) -> bool:
    """ONNX Runtime has its own quantizers, for types that the standard's once lacked."""
    domains = (*STANDARD_DOMAINS, RUNTIME_DOMAIN)
    return isinstance(node, onnx.NodeProto) and node.op_type == op_type and node.domain in domains
