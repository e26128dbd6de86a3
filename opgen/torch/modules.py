"""Pooling modules that call opgen's operators wherever those give the module's own results."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, TypeVar

import torch

import opgen.torch.library  # noqa: F401 (it defines the operators)
from opgen.base.errors import ArgumentError
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import WindowOperator, window_operators
from opgen.torch.schemas import BUILT_IN, OWNERS

M = TypeVar("M", bound=torch.nn.Module)


def convert(module: M) -> M:
    """Switches the max and average pools in `module` to opgen's operators, and returns it.

    Each pool stays the same object, with its hooks and settings. A subclass of a pool is left
    alone, as its `forward` may do anything.
    """
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"convert takes a torch.nn.Module, not {type(module).__name__}")
    for part in module.modules():
        if type(part) in _CONVERTED:
            part.__class__ = _CONVERTED[type(part)]
    return module


class _Choice(NamedTuple):
    """An operator, in the plain values that `torch.compile` can trace."""

    # Its own name, and its backward's.
    names: tuple[str, ...]
    rank: int
    settings: tuple[str, ...]
    dtypes: tuple[torch.dtype, ...]
    takes_channels_last: bool
    gives_indices: bool
    is_average: bool


class _Pool(torch.nn.Module):  # type: ignore[misc]
    """Comes before the class from torch.nn, which takes the calls that this one passes on."""

    # Without `return_indices`, and with it.
    _choices: ClassVar[tuple[_Choice, _Choice]]

    def forward(self, input: Any) -> Any:
        own = vars(self)
        wants_indices = bool(own.get("return_indices"))
        choice = self._choices[wants_indices]
        # A pack's operator may have taken a name, and compute something else.
        if not (all(OWNERS[name] == BUILT_IN for name in choice.names) and _takes(choice, input)):
            return super().forward(input)
        settings = {name: own[name] for name in choice.settings if own.get(name) is not None}
        if not all(isinstance(value, (int, tuple, list)) for value in settings.values()):
            # PyTorch also takes NumPy's integers and tensors, which a schema does not.
            return super().forward(input)
        if "output_size" in settings:
            sizes = _output_size(own["output_size"], input.shape[-choice.rank :])
            # PyTorch computes an average to one element as a mean, which adds in another order.
            is_mean = choice.is_average and all(size == 1 for size in sizes)
            if is_mean or len(sizes) != choice.rank or 0 in sizes:
                return super().forward(input)
            settings["output_size"] = sizes
        try:
            results = getattr(torch.ops.opgen, choice.names[0]).default(input, **settings)
        except ArgumentError:
            # PyTorch has a result, or the error that the module's callers know.
            return super().forward(input)
        return results[0] if choice.gives_indices and not wants_indices else results


def _takes(choice: _Choice, tensor: Any) -> bool:
    """Whether PyTorch would give results with the bits and the strides that the operator does."""
    if not (
        isinstance(tensor, torch.Tensor)
        and tensor.is_cpu
        and tensor.dtype in choice.dtypes
        and tensor.layout == torch.strided
        and not tensor.is_nested
    ):
        return False
    batch_axes = tensor.ndim - choice.rank - 1
    if batch_axes not in (0, 1):
        return False
    if tensor.is_contiguous():
        # With one channel or one pixel, a tensor can be channels-last too.
        return bool(tensor.stride(batch_axes) != 1)
    return choice.takes_channels_last and batch_axes == 1 and tensor.movedim(1, -1).is_contiguous()


def _output_size(wanted: Any, sizes: Any) -> list[Any]:
    if not isinstance(wanted, list | tuple):
        return [wanted] * len(sizes)
    if len(wanted) != len(sizes):
        return []
    return [size if count is None else count for count, size in zip(wanted, sizes, strict=True)]


def _choice(operator: WindowOperator) -> _Choice:
    assert operator.derivative
    # PyTorch's 3-d kernels sum 16-bit floats otherwise, and autocast widens those first.
    dtypes = [t for t in operator.dtypes if operator.rank < 3 or not (t.is_float and t.bits == 16)]
    return _Choice(
        names=(operator.name, operator.derivative.reverse["self"]),
        rank=operator.rank,
        settings=tuple(item.name for item in operator.signature.arguments if not item.is_tensor),
        dtypes=tuple(getattr(torch, dtype.name) for dtype in dtypes),
        takes_channels_last=operator.rank in operator.facts.torch_channels_last_ranks,
        gives_indices=bool(operator.index_formats),
        is_average=bool(operator.reduction and operator.reduction.is_float_average),
    )


def _classes() -> Iterator[tuple[type, type]]:
    operators = window_operators(builtin_catalog().operators)
    for name in sorted({operator.torch_module for operator in operators if operator.torch_module}):
        choices = [_choice(operator) for operator in operators if operator.torch_module == name]
        choices.sort(key=lambda choice: choice.gives_indices)
        stock = getattr(torch.nn, name)
        members = {"_choices": (choices[0], choices[-1]), "__module__": __name__}
        yield stock, type(name, (_Pool, stock), members)


_CONVERTED = dict(_classes())
# Pickle finds a class by its name.
globals().update({converted.__name__: converted for converted in _CONVERTED.values()})
