"""A kernel call of an ExecuTorch program, with its arguments and tensors."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from opgen.base.errors import InputError
from opgen.base.extras import needs_extra
from opgen.models.flatbuffer import DAMAGE, StrictBytes
from opgen.models.survey import Place, quote
from opgen.models.tensors import Array, ModelTensor, array_from
from opgen.schema.executorch import executorch_facts

# Importing ExecuTorch logs warnings about GPU libraries, which would bury opgen's own.
_silenced = logging.root.manager.disable
logging.disable(logging.WARNING)
try:
    with needs_extra("executorch", "Reading a .pte program"):
        from executorch.exir import schema as schema
        from executorch.exir._serialize._cord import Cord
        from executorch.exir._serialize._program import deserialize_pte_binary
        from executorch.extension.flat_tensor.serialize.serialize import FlatTensorSerializer
finally:
    logging.disable(_silenced)

_TYPE_NAMES = {theirs.upper(): ours for ours, theirs in executorch_facts().scalar_types.items()}


def read_program(content: bytes) -> Any:
    return deserialize_pte_binary(StrictBytes(content))


def main_name(program: Any) -> str | None:
    """`forward`, or else the only method that has inputs. The others only return constants."""
    names = [plan.name for plan in program.execution_plan]
    working = [plan.name for plan in program.execution_plan if plan.inputs]
    return "forward" if "forward" in names else working[0] if len(working) == 1 else None


class Method:
    def __init__(self, program: Any, plan: Any, path: Path) -> None:
        self._program, self.plan, self._path = program, plan, path
        self.files_read: list[Path] = []
        self.steps = [step.instr_args for chain in plan.chains for step in chain.instructions]
        # How many instructions touch each value. Being an output counts as one.
        self.uses = Counter(plan.outputs)
        self.uses.update(slot for step in self.steps for slot in self._slots(step))

    def value(self, slot: int) -> Any:
        """A Python value, or else the program's own record, as of a tensor."""
        value = self.plan.values[slot].val
        if isinstance(value, schema.IntList):
            return [self.plan.values[item].val.int_val for item in value.items]
        if isinstance(value, schema.Int):
            return value.int_val
        if isinstance(value, schema.Bool):
            return value.bool_val
        if isinstance(value, schema.Double):
            return float(value.double_val)
        return None if isinstance(value, schema.Null) else value

    def tensor(self, record: Any) -> ModelTensor:
        """A dynamic tensor has upper bounds, with no word of which axes vary.

        Scales and zero points are arguments of a call, so it has no quantization of its own.
        """
        static = record.shape_dynamism == schema.TensorShapeDynamism.STATIC
        sizes = tuple(size if static else None for size in record.sizes)
        return ModelTensor(dtype_of(record), sizes, constant=lambda: self._constant(record))

    def _constant(self, record: Any) -> Array | None:
        if record.allocation_info is not None:  # It may start with values, but they change.
            return None
        extra = record.extra_tensor_info
        if extra and extra.location == schema.TensorDataLocation.EXTERNAL:
            content = self._external_bytes(extra.fully_qualified_name)
        elif record.data_buffer_idx > 0:
            content = self._program.constant_buffer[record.data_buffer_idx].storage
        else:
            return None
        in_memory = [record.sizes[axis] for axis in record.dim_order]
        array = array_from(content, dtype_of(record), in_memory)
        return array.transpose(np.argsort(record.dim_order))

    def _external_bytes(self, name: str) -> bytes:
        found = {
            bytes(file.buffers[file.named_data[name].buffer_index])
            for file in self._data_files
            if name in file.named_data
        }
        if len(found) != 1:
            raise InputError(
                f"its constant {quote(name)} must be in exactly one .ptd file beside the program"
            )
        return found.pop()

    @cached_property
    def _data_files(self) -> list[Any]:
        """A program does not name its data files. One with the program's own name comes alone."""
        namesake, files = self._path.with_suffix(".ptd"), []
        for path in [namesake] if namesake.exists() else sorted(self._path.parent.glob("*.ptd")):
            try:
                files.append(FlatTensorSerializer().deserialize(Cord(path.read_bytes())))
            except (OSError, RuntimeError, *DAMAGE):
                raise InputError(f"the data file {quote(path.name)} cannot be read") from None
            self.files_read.append(path)
        return files

    def _slots(self, step: Any) -> set[int]:
        """The values that an instruction touches."""
        slots = {step.move_from} if isinstance(step, schema.MoveCall) else set()
        for slot in getattr(step, "args", ()):
            value = self.plan.values[slot].val
            listed = isinstance(value, schema.TensorList | schema.OptionalTensorList)
            slots.update(value.items if listed else [slot])
        return slots


@dataclass
class Node:
    """`slots` number the call's arguments, then its outputs, and last its return value."""

    method: Method
    slots: Sequence[int]
    place: Place

    @cached_property
    def values(self) -> list[Any]:
        return [self.method.value(slot) for slot in self.slots[:-1]]


def dtype_of(record: Any) -> str:
    name = str(record.scalar_type.name)
    return _TYPE_NAMES.get(name, name.lower())
