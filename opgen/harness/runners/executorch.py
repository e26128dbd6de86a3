"""Runs each case as a program of one operator, in this process's ExecuTorch runtime.

The outputs are inputs of the program too, so that the kernel writes to the harness's memory.
"""

import importlib
from collections.abc import Mapping
from typing import Any

from opgen.base.status import Status
from opgen.executorch.wheel import import_executorch
from opgen.harness.cases.case import Case
from opgen.harness.cases.verdict import UNSUPPORTED, Outcome
from opgen.harness.runners.in_process import Call, InProcessRunner
from opgen.harness.runners.python import aten_arguments
from opgen.reference.windows import Array
from opgen.schema.executorch import Overload, overloads_of
from opgen.schema.memory import memory_axes
from opgen.schema.tensors import Tensor


class ExecuTorchRunner(InProcessRunner):
    # opgen's plug-in compiles each kernel during its first call.
    seconds = 20.0

    def __init__(self, guard_pages: bool = True, timeout_seconds: float | None = None) -> None:
        super().__init__(guard_pages, timeout_seconds)
        self._runtime = import_executorch("executorch.runtime")
        self._schema = import_executorch("executorch.exir.schema")
        self._serializer = import_executorch("executorch.exir._serialize._program")
        self._scalar_type = import_executorch("executorch.exir.tensor").scalar_type_enum
        self._torch = importlib.import_module("torch")
        self._operators = self._runtime.Runtime.get().operator_registry.operator_names
        # The serializer loads its tables on first use, which each new worker would do again.
        self._serialize([])

    def bind(self, case: Case) -> Call:
        operator, index = case.function.operator, case.function.index
        overloads = overloads_of(operator, {case.function.dtype.name})
        overload = next((o for o in overloads if o.namespace == "aten"), overloads[0])
        if overload.name not in self._operators or index not in (None, *operator.index_formats[:1]):
            return lambda _: Outcome(UNSUPPORTED)
        arguments = aten_arguments(case)
        is_uneven = any(isinstance(pad, list) for pad in arguments.get("padding", ()))
        if case.null != case.absent or is_uneven:
            return lambda _: Outcome(UNSUPPORTED)
        program = self._serialize([self._plan(case, overload, arguments)])
        # The harness has no memory for a tensor that gives only its shape, or a layer's constants.
        others = {
            tensor.name: arguments[tensor.name].flatten().view("u1")
            for tensor in _passed(case)
            if tensor not in case.function.tensors
        }
        loaded: list[Any] = []

        def call(tensors: Mapping[str, Array]) -> Outcome:
            memories = others | {**tensors}
            inputs = [self._wrap(case, t, memories[t.name]) for t in _passed(case)]
            try:
                if not loaded:
                    loaded.append(self._runtime.Runtime.get().load_program(program))
                    loaded.append(loaded[0].load_method("forward"))
                loaded[1].execute(inputs)
            except RuntimeError as error:
                order = ",".join(map(str, _dim_order(case, operator.source)))
                return Outcome(Status.BAD_ARGUMENT, reason=f"{error} (dim order {order})")
            return Outcome()

        return call

    def _wrap(self, case: Case, tensor: Tensor, memory: Array) -> Any:
        """The runtime takes an input's address and sizes; its dim order is in the program."""
        dtype, shape = self._dtype(case, tensor), case.extents.shape(tensor.plane)
        if not memory.size:
            return self._torch.empty(shape, dtype=dtype)
        return self._torch.frombuffer(memory, dtype=dtype).view(shape)

    def _dtype(self, case: Case, tensor: Tensor) -> Any:
        return getattr(self._torch, case.function.variant.dtype_of(tensor).name)

    def _plan(self, case: Case, overload: Overload, arguments: Mapping[str, Any]) -> Any:
        schema, operator = self._schema, case.function.operator
        values: list[Any] = []

        def add(value: Any) -> int:
            values.append(schema.EValue(value))
            return len(values) - 1

        def add_plain(value: object) -> int:
            if value is None:
                return add(schema.Null())
            if isinstance(value, list):
                return add(schema.IntList(list(map(add_plain, value))))
            kinds = {bool: schema.Bool, int: schema.Int, float: schema.Double}
            return add(kinds[type(value)](value))

        slots = {tensor.name: add(self._tensor(case, tensor)) for tensor in _passed(case)}
        outputs = [slots[tensor.name] for tensor in operator.outputs]
        stack = [
            slots[argument.name] if argument.name in slots else add_plain(arguments[argument.name])
            for argument in overload.signature.arguments
        ]
        returned = add(schema.TensorList(outputs)) if len(outputs) > 1 else outputs[0]
        instruction = schema.Instruction(schema.KernelCall(0, [*stack, *outputs, returned]))
        return schema.ExecutionPlan(
            name="forward",
            container_meta_type=schema.ContainerMetadata("", ""),
            values=values,
            inputs=list(slots.values()),
            outputs=[],
            chains=[schema.Chain([], [], [instruction], None)],
            operators=[schema.Operator(*overload.name.split("."))],
            delegates=[],
            non_const_buffer_sizes=[0],
        )

    def _tensor(self, case: Case, tensor: Tensor) -> Any:
        return self._schema.Tensor(
            scalar_type=self._scalar_type(self._dtype(case, tensor)),
            storage_offset=0,
            sizes=list(case.extents.shape(tensor.plane)),
            dim_order=_dim_order(case, tensor),
            requires_grad=False,
            layout=0,
            data_buffer_idx=0,
            allocation_info=None,
            shape_dynamism=self._schema.TensorShapeDynamism.STATIC,
        )

    def _serialize(self, plans: list[Any]) -> bytes:
        schema = self._schema
        program = schema.Program(
            version=0,
            execution_plan=plans,
            constant_buffer=[schema.Buffer(b"")],
            backend_delegate_data=[],
            segments=[],
            constant_segment=schema.SubsegmentOffsets(0, []),
        )
        return bytes(self._serializer.serialize_pte_binary(self._serializer.PTEFile(program)))


def _passed(case: Case) -> list[Tensor]:
    return [tensor for tensor in case.function.operator.tensors if tensor.name not in case.absent]


def _dim_order(case: Case, tensor: Tensor) -> list[int]:
    """As export gives it: the axes by falling stride, and in their own order where strides tie."""
    shape = case.extents.shape(tensor.plane)
    strides, stride = {}, 1
    layout = case.function.variant.layout_of(tensor)
    for axis in memory_axes(layout, case.extents.rank, len(shape))[::-1]:
        strides[axis], stride = stride, stride * max(shape[axis], 1)
    return sorted(range(len(shape)), key=lambda axis: -strides[axis])
