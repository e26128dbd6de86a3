"""Operators and layers as Python functions on NumPy arrays."""

import inspect
import marshal
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.base.errors import ArgumentError, unknown
from opgen.native.calls import Call, PreparedCall, require_array, resolve_call
from opgen.native.model_binding import ModelBinding
from opgen.native.shared_library import SharedLibrary, load_shared
from opgen.plan.function import Function
from opgen.plan.library import plan_library
from opgen.schema.arguments import check_tensor, python_signature, resolve_scalars
from opgen.schema.layer import Layer
from opgen.schema.memory import Array
from opgen.schema.operators import Operator, Variant
from opgen.schema.project import Project
from opgen.schema.scalars import Scalars

_REMEMBERED_CALLS = 512


class Kernels:
    """Every operator, layer and model as an attribute. Each compiles on its first call."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._compiled: dict[Variant | Layer, tuple[SharedLibrary, Function]] = {}
        self._functions: dict[str, Callable[..., Any]] = {
            name: _OperatorBinding(self, operator)
            for name, operator in project.catalog.operators.items()
            if operator.has_kernel or all(layer.name != name for layer in project.layers)
        }
        self.layers = {layer.name: _LayerBinding(self, layer) for layer in project.layers}
        self.models = {model.file.name: ModelBinding(project, model) for model in project.models}
        self._functions = {**self.layers, **self._functions, **self.models}
        if self.models:
            self._functions.setdefault("reset", self._reset)

    def _reset(self) -> None:
        """Restarts every model."""
        for model in self.models.values():
            model.reset()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        functions = vars(self).get("_functions", {})
        if name not in functions:
            raise AttributeError(unknown("operator or layer", name, functions))
        setattr(self, name, functions[name])
        return self._functions[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._functions})

    def compiled(self, wanted: Variant | Layer) -> tuple[SharedLibrary, Function]:
        """One kernel or layer, in a library of its own."""
        if wanted not in self._compiled:
            kernels, layers = ((), (wanted,)) if isinstance(wanted, Layer) else ((wanted,), ())
            library = plan_library(replace(self.project, kernels=kernels, layers=layers, models=()))
            self._compiled[wanted] = load_shared(library), library.functions[0]
        return self._compiled[wanted]


class _OperatorBinding:
    def __init__(self, kernels: Kernels, operator: Operator) -> None:
        self.__name__ = operator.name
        self.__doc__ = f"{operator.signature.text}\n\n{operator.summary}"
        self.__signature__ = python_signature(operator)
        self._kernels = kernels
        self._operator = operator
        names = list(self.__signature__.parameters)
        self._inputs = [(names.index(tensor.name), tensor.name) for tensor in operator.inputs]
        self._prepared: dict[Hashable, PreparedCall] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        key = _call_key(args, kwargs)
        prepared = self._prepared.get(key)
        if prepared is None:
            prepared = self._prepare(args, kwargs)
            if len(self._prepared) >= _REMEMBERED_CALLS:
                self._prepared.clear()
            if key is not None:
                self._prepared[key] = prepared
        return prepared([args[i] if i < len(args) else kwargs[name] for i, name in self._inputs])

    def _prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> PreparedCall:
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.__name__}(): {error}") from None
        bound.apply_defaults()
        call = resolve_call(self._operator, bound.arguments)
        return PreparedCall(*self._kernels.compiled(call.served_by), call)


def _call_key(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Hashable:
    """Equal for calls that pass the same checks, or None if that is not quick to tell."""
    tensors = []
    plain: list[Any] = []
    for value in (*args, *kwargs.values()):
        if type(value) is np.ndarray:
            tensors.append((len(plain), value.shape, value.strides, value.dtype))
        elif _is_plain(value):
            plain.append(value)
        else:
            return None
    # Unlike equality, marshal tells 1 from 1.0 and True, and takes lists.
    return tuple(tensors), tuple(kwargs), marshal.dumps(plain, 0)


def _is_plain(value: object) -> bool:
    if type(value) is list or type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (int, bool, float, str)


class _LayerBinding:
    """Takes the tensors that the layer's C reads, in the same order.

    An open layer also takes its scalars, by position or by name.
    """

    def __init__(self, kernels: Kernels, layer: Layer) -> None:
        self.__name__ = layer.name
        self._kernels = kernels
        self._layer = layer
        self._prepared: PreparedCall | None = None
        operator = layer.variant.operator
        self._tensors = operator.inputs if layer.is_open else operator.data_inputs
        self._expected = [
            (layer.extents.shape(tensor.plane), layer.variant.dtype_of(tensor).numpy)
            for tensor in self._tensors
        ]

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        layer = self._layer
        if layer.is_open:
            inputs, scalars = inputs[: len(self._tensors)], self._scalars(inputs, named)
            self._check(inputs)
            return self._prepare(scalars)(inputs)
        found = [(a.shape, a.dtype) if type(a) is np.ndarray else None for a in inputs]
        if found != self._expected or named:
            self._check((*inputs, *named.values()) if len(inputs) >= len(self._tensors) else inputs)
        if self._prepared is None:
            self._prepared = self._prepare(layer.scalars)
        return self._prepared(inputs)

    def _prepare(self, scalars: Scalars) -> PreparedCall:
        call = Call(self._layer.variant, self._layer.extents, scalars)
        return PreparedCall(*self._kernels.compiled(self._layer), call)

    def _scalars(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> Scalars:
        variant = self._layer.variant
        parameters = python_signature(variant.operator).parameters
        signature = inspect.Signature([parameters[s.name] for s in variant.operator.scalars])
        given = signature.bind(*inputs[len(self._tensors) :], **named)
        return resolve_scalars(variant, given.arguments)

    def _check(self, inputs: tuple[Array, ...]) -> None:
        layer = self._layer
        if len(inputs) != len(self._tensors):
            names = ", ".join(tensor.c_name for tensor in self._tensors)
            raise ArgumentError(f"layer {layer.name} takes ({names}), not {len(inputs)} arguments")
        for tensor, array in zip(self._tensors, inputs, strict=True):
            if not (array is None and tensor.is_optional):
                require_array(tensor.c_name, array)
                check_tensor(layer.variant, layer.extents, tensor, array)
