"""Runs each case as a program of one operator, in this process's ExecuTorch runtime.

The outputs are inputs of the program too, so that the kernel writes to the harness's memory.
"""

import importlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from opgen.base.status import Status
from opgen.executorch.wheel import import_executorch
from opgen.harness.cases.case import Case
from opgen.harness.cases.verdict import UNSUPPORTED, Outcome
from opgen.harness.runners.in_process import Call, InProcessRunner
from opgen.harness.runners.pte import PteCall, PteTensor, PteWriter, Slot
from opgen.harness.runners.python import aten_arguments
from opgen.plan.function import Function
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
        self._writer = PteWriter()
        self._torch = importlib.import_module("torch")
        self._operators = self._runtime.Runtime.get().operator_registry.operator_names
        # The serializer loads its tables on first use, which each new worker would do again.
        self._writer.serialized(PteCall("none.out", (), (), (Slot(0),)))

    def bind(self, case: Case) -> Call:
        operator, index = case.function.operator, case.function.index
        overload = _overload(case.function)
        if overload.name not in self._operators or index not in (None, *operator.index_formats[:1]):
            return lambda _: Outcome(UNSUPPORTED)
        arguments = aten_arguments(case)
        is_uneven = any(isinstance(pad, list) for pad in arguments.get("padding", ()))
        if case.null != case.absent or is_uneven:
            return lambda _: Outcome(UNSUPPORTED)
        passed = {tensor.name: self._tensor(case, tensor) for tensor in _passed(case)}
        slots = {name: Slot(number) for number, name in enumerate(passed)}
        given = {name: tuple(v) if isinstance(v, list) else v for name, v in arguments.items()}
        stack = tuple((given | slots)[argument.name] for argument in overload.signature.arguments)
        outputs = tuple(slots[tensor.name] for tensor in operator.outputs)
        program = self._writer.program(PteCall(overload.name, (*passed.values(),), stack, outputs))
        # The harness has no memory for a tensor that gives only its shape, or a layer's constants.
        others = {
            tensor.name: arguments[tensor.name].flatten().view("u1")
            for tensor in _passed(case)
            if tensor not in case.function.tensors
        }
        loaded: list[Any] = []

        def call(tensors: Mapping[str, Array]) -> Outcome:
            memories = others | {**tensors}
            inputs = [self._wrap(tensor, memories[name]) for name, tensor in passed.items()]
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

    def _wrap(self, tensor: PteTensor, memory: Array) -> Any:
        """The runtime takes an input's address and sizes; its dim order is in the program."""
        if not memory.size:
            return self._torch.empty(tensor.sizes, dtype=tensor.dtype)
        return self._torch.frombuffer(memory, dtype=tensor.dtype).view(tensor.sizes)

    def _tensor(self, case: Case, tensor: Tensor) -> PteTensor:
        dtype = getattr(self._torch, case.function.variant.dtype_of(tensor).name)
        return PteTensor(dtype, case.extents.shape(tensor.plane), (*_dim_order(case, tensor),))


@lru_cache(maxsize=1)
def _overload(function: Function) -> Overload:
    overloads = overloads_of(function.operator, {function.dtype.name})
    return next((o for o in overloads if o.namespace == "aten"), overloads[0])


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
