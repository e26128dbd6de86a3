"""ExecuTorch programs of one call, whose tensors are all inputs.

ExecuTorch's serializer takes longer than the rest of a case. So it writes each form of call once,
with marks in place of the numbers, and a case gets a copy with its own numbers.
"""

import itertools
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from opgen.executorch.wheel import import_executorch

# No offset in a program is near this, and no four bytes of text.
_FIRST_MARK = 0x7EFE0100
_SIZE, _INT, _DOUBLE = "<i", "<q", "<d"


class PteTensor(NamedTuple):
    dtype: Any  # PyTorch's
    sizes: tuple[int, ...]
    dim_order: tuple[int, ...]


class Slot(NamedTuple):
    """A tensor as an argument, by its place among the inputs."""

    number: int


class PteCall(NamedTuple):
    """An argument is a Slot, a number, a bool, None, or a tuple of ints."""

    operator: str
    tensors: tuple[PteTensor, ...]
    arguments: tuple[Any, ...]
    outputs: tuple[Slot, ...]

    def with_numbers(self, change: Callable[[str, Any], Any]) -> "PteCall":
        """`change` gets each number, after the struct format that a program holds it in."""

        def argument(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(argument, value))
            form = {int: _INT, float: _DOUBLE}.get(type(value))
            return change(form, value) if form else value

        tensors = tuple(
            PteTensor(dtype, tuple(change(_SIZE, size) for size in sizes), order)
            for dtype, sizes, order in self.tensors
        )
        return PteCall(self.operator, tensors, argument(self.arguments), self.outputs)


class PteWriter:
    def __init__(self) -> None:
        self._schema = import_executorch("executorch.exir.schema")
        self._serializer = import_executorch("executorch.exir._serialize._program")
        self._scalar_type = import_executorch("executorch.exir.tensor").scalar_type_enum
        self._forms: dict[PteCall, tuple[bytes, list[int]]] = {}

    def program(self, call: PteCall) -> bytes:
        numbers: list[tuple[str, Any]] = []
        marks = itertools.count(_FIRST_MARK)

        def mark(form: str, number: Any) -> int | float:
            numbers.append((form, number))
            return next(marks) + 0.1 if form == _DOUBLE else next(marks)

        if (marked := call.with_numbers(mark)) not in self._forms:
            blank, places = self.serialized(marked), list[int]()
            marked.with_numbers(lambda *mark: places.append(blank.index(struct.pack(*mark))))
            self._forms[marked] = blank, places
        blank, places = self._forms[marked]
        program = bytearray(blank)
        for place, (form, number) in zip(places, numbers, strict=True):
            struct.pack_into(form, program, place, number)
        return bytes(program)

    def serialized(self, call: PteCall) -> bytes:
        schema = self._schema
        program = schema.Program(
            version=0,
            execution_plan=[self._plan(call)],
            constant_buffer=[schema.Buffer(b"")],
            backend_delegate_data=[],
            segments=[],
            constant_segment=schema.SubsegmentOffsets(0, []),
        )
        return bytes(self._serializer.serialize_pte_binary(self._serializer.PTEFile(program)))

    def _plan(self, call: PteCall) -> Any:
        schema = self._schema
        values = [schema.EValue(self._tensor(tensor)) for tensor in call.tensors]

        def add(value: Any) -> int:
            values.append(schema.EValue(value))
            return len(values) - 1

        def place(value: Any) -> int:
            if isinstance(value, Slot):
                return value.number
            if value is None:
                return add(schema.Null())
            if isinstance(value, Sequence):
                return add(schema.IntList(list(map(place, value))))
            kinds = {bool: schema.Bool, int: schema.Int, float: schema.Double}
            return add(kinds[type(value)](value))

        stack, outputs = list(map(place, call.arguments)), list(map(place, call.outputs))
        returned = add(schema.TensorList(outputs)) if len(outputs) > 1 else outputs[0]
        instruction = schema.Instruction(schema.KernelCall(0, [*stack, *outputs, returned]))
        return schema.ExecutionPlan(
            name="forward",
            container_meta_type=schema.ContainerMetadata("", ""),
            values=values,
            inputs=list(range(len(call.tensors))),
            outputs=[],
            chains=[schema.Chain([], [], [instruction], None)],
            operators=[schema.Operator(*call.operator.split("."))],
            delegates=[],
            non_const_buffer_sizes=[0],
        )

    def _tensor(self, tensor: PteTensor) -> Any:
        return self._schema.Tensor(
            scalar_type=self._scalar_type(tensor.dtype),
            storage_offset=0,
            sizes=list(tensor.sizes),
            dim_order=list(tensor.dim_order),
            requires_grad=False,
            layout=0,
            data_buffer_idx=0,
            allocation_info=None,
            shape_dynamism=self._schema.TensorShapeDynamism.STATIC,
        )
