"""A compiled model as a Python function on NumPy arrays."""

import threading
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from opgen.base.errors import ArgumentError
from opgen.graph.placing import ALIGNMENT
from opgen.native.calls import require_array
from opgen.native.shared_library import SharedLibrary, load_shared
from opgen.plan.library import plan_library
from opgen.plan.model import End
from opgen.schema.memory import Array
from opgen.schema.project import Model, Project


class ModelBinding:
    """Takes and returns arrays in the model's own shapes. It keeps its state until `reset`."""

    def __init__(self, project: Project, model: Model) -> None:
        self.__name__ = model.file.name
        self._project = replace(project, kernels=(), layers=(), models=(model,), self_test=False)
        self._graph = model.graph
        # All calls share one arena.
        self._lock = threading.Lock()

    def __call__(self, *inputs: Array) -> Any:
        if len(inputs) != len(self._graph.inputs):
            wanted = ", ".join(f"{t.dtype} {list(t.sizes)}" for t in self._graph.inputs)
            raise ArgumentError(f"{self.__name__} takes ({wanted}), not {len(inputs)} arguments")
        for number, (tensor, array) in enumerate(zip(self._graph.inputs, inputs, strict=True)):
            require_array(f"input {number}", array)
            wanted = f"{tensor.dtype} {list(tensor.sizes)}"
            if (found := f"{array.dtype.name} {list(array.shape)}") != wanted:
                raise ArgumentError(f"input {number} must be {wanted}, not {found}")
        with self._lock:
            outputs = self._loaded.run(inputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def reset(self) -> None:
        with self._lock:
            if "_loaded" in vars(self):
                self._loaded.call("reset")

    @cached_property
    def _loaded(self) -> "_Loaded":
        return _Loaded(self._project)


class _Loaded:
    def __init__(self, project: Project) -> None:
        library = plan_library(project)
        self._shared: SharedLibrary = load_shared(library)
        (self._plan,) = library.models
        self._arena = aligned_bytes(self._plan.arena.bytes)
        self.call("reset")

    def call(self, name: str) -> Any:
        function = self._shared.function(f"{self._plan.symbol}_{name}")
        return function(self._shared.ffi.from_buffer(self._arena.data))

    def run(self, inputs: tuple[Array, ...]) -> tuple[Array, ...]:
        for end, array in zip(self._plan.ends, inputs, strict=False):
            self._array(end)[...] = array
        self.call("run")
        return tuple(self._array(end).copy() for end in self._plan.ends if not end.is_input)

    def _array(self, end: End) -> Array:
        memory: Any = self._shared.ffi.buffer(self.call(end.name), end.tensor.bytes)
        stored = np.frombuffer(memory, end.tensor.dtype).reshape(end.tensor.shape)
        return stored.transpose(end.tensor.axes)


def aligned_bytes(count: int) -> Array:
    memory = np.zeros(count + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:count]
