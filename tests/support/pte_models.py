"""Small ExecuTorch programs."""

import math

import numpy as np
import torch
from executorch.exir import EdgeCompileConfig, schema, to_edge
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary

from opgen.schema.executorch import executorch_facts

from support.models import random_tensor

ANY_OPERATOR = EdgeCompileConfig(
    _check_ir_validity=False, preserve_ops=[torch.ops.aten.max_unpool2d.default]
)
CHANNELS_LAST = (0, 2, 3, 1)
_SCALARS = {int: schema.Int, bool: schema.Bool, float: schema.Double}


def exported(function, *inputs, **options):
    module = type("Model", (torch.nn.Module,), {"forward": lambda _, *xs: function(*xs)})
    return torch.export.export(module(), inputs, **options)


def program(methods):
    return to_edge(methods, compile_config=ANY_OPERATOR).to_executorch().buffer


def tensor(shape, dtype="float32", memory_format=torch.contiguous_format):
    return torch.from_numpy(random_tensor(shape, dtype)).to(memory_format=memory_format)


class Program:
    """A program that is written call by call, as the Cortex-M backend needs Arm's tools to export.

    A tensor is the number of its value. Each has memory of its own.
    """

    def __init__(self):
        self.values, self.inputs, self.operators, self.steps = [], [], [], []
        self.buffers, self.bytes = [schema.Buffer(b"")], 0

    def tensor(self, sizes, dtype="int8", order=None, over=None):
        """With `over`, it is a view of that tensor, which has no instruction."""
        start = self[over].allocation_info.memory_offset_low if over is not None else self.bytes
        self.bytes += 16 * math.prod(sizes)
        return self._tensor(sizes, dtype, order, 0, schema.AllocationDetails(1, start, 0))

    def input(self, sizes, dtype="int8", order=None):
        self.inputs.append(self.tensor(sizes, dtype, order))
        return self.inputs[-1]

    def call(self, name, *arguments):
        """The last argument is the output. A name is the backend's unless it says otherwise."""
        slots = [each if isinstance(each, Slot) else self._value(each) for each in arguments]
        name, _, overload = (name if "::" in name else f"cortex_m::{name}").partition(".")
        self.operators.append(schema.Operator(name, overload or "out"))
        call = schema.KernelCall(len(self.steps), [*slots, slots[-1]])
        self.steps.append(schema.Instruction(call))
        return arguments[-1]

    def finish(self, *outputs, **constant_methods):
        def method(name, values, inputs, outputs, steps):
            chain, layout = schema.Chain(inputs, outputs, steps, None), ("", "")
            parts = values, inputs, outputs, [chain], self.operators, [], [0, self.bytes]
            return schema.ExecutionPlan(name, schema.ContainerMetadata(*layout), *parts)

        plans = [method("forward", self.values, self.inputs, [*outputs], self.steps)]
        for name, value in constant_methods.items():
            plans.append(method(name, [schema.EValue(_SCALARS[type(value)](value))], [], [0], []))
        whole = schema.Program(0, plans, self.buffers, [], [], schema.SubsegmentOffsets(0, []))
        return bytes(serialize_pte_binary(PTEFile(whole)))

    def __getitem__(self, slot):
        return self.values[slot].val

    def _value(self, value):
        if isinstance(value, np.ndarray):
            self.buffers.append(schema.Buffer(value.tobytes()))
            return self._tensor(value.shape, value.dtype.name, None, len(self.buffers) - 1, None)
        if isinstance(value, list) and value and isinstance(value[0], Slot):
            return self._add(schema.TensorList(value))
        if isinstance(value, list):
            return self._add(schema.IntList([self._value(item) for item in value]))
        return self._add(schema.Null() if value is None else _SCALARS[type(value)](value))

    def _tensor(self, sizes, dtype, order, buffer, place):
        kind = schema.ScalarType[executorch_facts().scalar_types[dtype].upper()]
        order, static = order or range(len(sizes)), schema.TensorShapeDynamism.STATIC
        record = schema.Tensor(kind, 0, [*sizes], [*order], False, 0, buffer, place, static)
        return self._add(record)

    def _add(self, value):
        self.values.append(schema.EValue(value))
        return Slot(len(self.values) - 1)


class Slot(int):
    pass
