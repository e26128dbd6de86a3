"""An operator of a LiteRT model, with its tensors and options."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tflite
from flatbuffers.number_types import Int32Flags

from opgen.base.errors import InputError
from opgen.models.kinds import kind_of
from opgen.models.survey import Place, quote
from opgen.models.tensors import Array, ModelTensor, Quantization, array_from

_BUILTIN_CODE_SLOT = 10


class Model:
    """`batch` replaces the batch that the model's inputs are stored with, where that may vary."""

    def __init__(self, root: Any, content: bytes, batch: int | None, as_stored: bool) -> None:
        self._content, self._batch, self._as_stored = content, batch, as_stored
        self._buffers = items(root, "Buffers")
        if any(b.Offset() + b.Size() > len(content) for b in self._buffers if b.Size()):
            raise IndexError("its weights end past its end")
        self.codes, self.graphs = items(root, "OperatorCodes"), items(root, "Subgraphs")
        inputs = [_tensor_at(g, number) for g in self.graphs[:1] for number in items(g, "Inputs")]
        self._stored_batch = next((t.Shape(0) for t in inputs if 0 in _varying_axes(t)), 1)

    def tensor(self, table: Any) -> ModelTensor:
        """Runtimes allocate by `shape`. Tools that edit a model leave `shape_signature` stale."""
        shape, varying = items(table, "Shape"), _varying_axes(table)
        if self._batch and 0 in varying:
            # A reshape may have folded other axes into the batch, as for the frames of a video.
            shape[0] = max(shape[0] * self._batch // max(self._stored_batch, 1), 1)
            varying.remove(0)
        if self._as_stored:
            varying.clear()
        encoding = table.Quantization()
        return ModelTensor(
            dtype=_dtype(table),
            sizes=tuple(None if axis in varying else size for axis, size in enumerate(shape)),
            recorded=tuple(shape),
            quantization=_quantization(encoding) if encoding else Quantization(),
            constant=lambda: self._constant(table),
        )

    def stored_bytes(self, table: Any) -> bytes:
        buffer = self._buffers[table.Buffer()]
        # Large models keep their constants after the FlatBuffer. An offset of 1 is a placeholder.
        if buffer.Offset() > 1:
            return self._content[buffer.Offset() : buffer.Offset() + buffer.Size()]
        return bytes(buffer.DataAsNumpy()) if buffer.DataLength() else b""

    def _constant(self, table: Any) -> Array | None:
        if table.Sparsity():
            raise InputError("opgen cannot read its sparse constant")
        content = self.stored_bytes(table)
        return array_from(content, _dtype(table), items(table, "Shape")) if content else None


@dataclass
class Node:
    model: Model
    graph_number: int
    number: int
    operator: Any

    @cached_property
    def kind(self) -> str:
        """LiteRT takes the larger of the old and new fields. The package may read just the old."""
        code = self.model.codes[self.operator.OpcodeIndex()]
        new = code._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags)
        return enum_name(tflite.BuiltinOperator, max(new, code.DeprecatedBuiltinCode()))

    @property
    def custom_name(self) -> str:
        return _text(self.model.codes[self.operator.OpcodeIndex()].CustomCode())

    @property
    def position(self) -> str:
        within = f" of subgraph {self.graph_number}" if self.graph_number else ""
        return f"operator {self.number}{within}"

    @cached_property
    def place(self) -> Place:
        # The converter joins the names of the operators that it fused with semicolons.
        name = _text(self._tables("Outputs")[0].Name()).partition(";")[0]
        origin = f"{self.kind} {quote(name)} ({self.position})"
        index = None if self.graph_number else self.number
        return Place(name, origin, index, kind_of(self.kind), self.kind)

    @cached_property
    def inputs(self) -> list[ModelTensor]:
        """An optional input that is left out has no type and no values."""
        return [self.model.tensor(t) if t else ModelTensor() for t in self._tables("Inputs")]

    @cached_property
    def output(self) -> ModelTensor:
        return self.model.tensor(self._tables("Outputs")[0])

    @property
    def stored_shape(self) -> list[int]:
        """Of the first input, whatever `--batch` says."""
        return items(self._tables("Inputs")[0], "Shape")

    @property
    def carried_bytes(self) -> int:
        """The size of its custom options and its constants."""
        constants = sum(len(self.model.stored_bytes(t)) for t in self._tables("Inputs") if t)
        options = self.operator.CustomOptionsLength() + self.operator.LargeCustomOptionsSize()
        return int(options + constants)

    def options(self, name: str) -> Any:
        if self.operator.BuiltinOptionsType() != getattr(tflite.BuiltinOptions, name):
            raise InputError(f"it has no {name}")
        table, options = self.operator.BuiltinOptions(), getattr(tflite, name)()
        options.Init(table.Bytes, table.Pos)
        return options

    def _tables(self, field: str) -> list[Any]:
        graph = self.model.graphs[self.graph_number]
        return [None if n == -1 else _tensor_at(graph, n) for n in items(self.operator, field)]


def items(table: Any, field: str) -> list[Any]:
    return list(map(getattr(table, field), range(getattr(table, f"{field}Length")())))


def enum_name(enum: type, value: int) -> str:
    return next((name for name, known in vars(enum).items() if known == value), f"number {value}")


def _tensor_at(graph: Any, number: int) -> Any:
    if number not in range(graph.TensorsLength()):
        raise IndexError(f"it has no tensor {number}")
    return graph.Tensors(number)


def _varying_axes(tensor: Any) -> set[int]:
    signature = items(tensor, "ShapeSignature")
    if len(signature) != tensor.ShapeLength():
        return set()
    return {axis for axis, size in enumerate(signature) if size == -1}


def _dtype(tensor: Any) -> str:
    return enum_name(tflite.TensorType, tensor.Type()).lower()


def _quantization(table: Any) -> Quantization:
    scales, zero_points = items(table, "Scale"), items(table, "ZeroPoint")
    return Quantization((*scales,), (*zero_points,), table.QuantizedDimension())


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")
