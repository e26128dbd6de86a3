"""PyTorch's own kernels, and oneDNN's through it, on one thread.

An operator's peer is ATen's of the same name, whose schema says which arguments it takes.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from opgen.bench.peers import is_global, reduction_of
from opgen.bench.problem import Contender, aligned
from opgen.harness.cases.case import Case
from opgen.harness.cases.expected import python_arguments
from opgen.reference.windows import Array
from opgen.schema.families.window import windowed
from opgen.schema.types import Layout

Call = Callable[[], object]


def contenders(case: Case) -> dict[str, Contender]:
    variant, geometry = case.function.variant, case.geometry
    if any(axis.before != axis.after or axis.before > axis.kernel // 2 for axis in geometry.axes):
        return {}
    if (variant.index and variant.index.name != "int64") or variant.operator.ranges:
        return {}
    torch.set_num_threads(1)
    # PyTorch has channels-last tensors and backwards only from two axes up.
    usual = _Aten(case, lifted=geometry.rank == 1)
    found = {name: Contender(call, usual.arrays) for name, call in usual.calls().items()}
    is_plain = variant.layout is Layout.CHANNELS_FIRST and variant.dtype.is_float
    own = _Aten(case, lifted=False)
    if usual.lifted and is_plain and (call := own.call(own.name)):
        found["PyTorch"] = Contender(call, own.arrays)
    return found


@dataclass(frozen=True)
class _Aten:
    """If `lifted`, a case with one axis gets a height of 1."""

    case: Case
    lifted: bool

    @property
    def name(self) -> str:
        name = self.case.function.operator.name
        return name.replace("1d", "2d") if self.lifted else name

    @cached_property
    def arguments(self) -> dict[str, Any]:
        case, variant = self.case, self.case.function.variant
        geometry, axes = case.geometry, case.geometry.axes
        arguments = python_arguments(case)
        window = {
            "kernel_size": [axis.kernel for axis in axes],
            "stride": [axis.stride for axis in axes],
            "padding": [axis.before for axis in axes],
            "dilation": [axis.dilation for axis in axes],
            "output_size": [axis.pooled for axis in axes],
        }
        for name, sizes in window.items():
            arguments[name] = [int(name != "padding")] * self.lifted + sizes
        like = aligned(
            np.zeros(geometry.shape("full"), variant.dtype.numpy), variant.layout, len(axes)
        )
        tensors = {"self": like, **case.inputs}
        return arguments | {name: self._tensor(array) for name, array in tensors.items()}

    def calls(self) -> dict[str, Call]:
        function, geometry = self.case.function, self.case.geometry
        source, dtype = self.arguments["self"], function.dtype.name
        calls = {"PyTorch": self.call(self.name)}
        if (operator := windowed(function.operator)).reduction and operator.scatter:
            calls["PyTorch"] = self._recomputing_backward()
        elif reduction_of(self.case) == "max" and dtype in ("int8", "uint8"):
            with warnings.catch_warnings(action="ignore"):
                quantized = torch._make_per_tensor_quantized_tensor(source, 1.0, 0)
            calls["PyTorch"] = self.call(self.name, self=quantized)
        elif reduction_of(self.case) == "max" and dtype == "float32":
            if torch.backends.mkldnn.is_available():
                calls["oneDNN"] = self.call(f"mkldnn_{self.name}", self=_blocked(source))
        elif reduction_of(self.case) == "average" and is_global(self.case):
            axes = tuple(range(-geometry.rank - self.lifted, 0))
            calls["PyTorch mean"] = partial(torch.mean, source, axes, keepdim=True)
        return {name: call for name, call in calls.items() if call}

    def call(self, name: str, /, **replaced: Any) -> Call | None:
        """Some operators' names start with an underscore."""
        found = getattr(torch.ops.aten, f"_{name}", None) or getattr(torch.ops.aten, name, None)
        if found is None:
            return None
        given, wanted = self.arguments | replaced, found.default._schema.arguments
        if any(each.name not in given for each in wanted):
            return None
        return partial(found.default, *(given[each.name] for each in wanted))

    def arrays(self, returned: Any) -> list[Array]:
        results = returned if isinstance(returned, tuple) else (returned,)
        plain = [r.int_repr() if r.is_quantized else r.to_dense() for r in results]
        return [_array(result.squeeze(2) if self.lifted else result) for result in plain]

    def _recomputing_backward(self) -> Call | None:
        """On a CPU, PyTorch finds the indices with a forward."""
        name = self.name.removesuffix("_backward") + "_with_indices"
        forward, backward = self.call(name), self.call(f"{name}_backward", indices=None)
        if not (forward and isinstance(backward, partial)):
            return None
        return lambda: backward.func(*backward.args[:-1], forward()[1])  # type: ignore[index]

    def _tensor(self, array: Array) -> Any:
        bits = torch.from_numpy(array.view(f"i{array.itemsize}"))
        typed = bits.view(getattr(torch, array.dtype.name))
        return typed.movedim(1, -1).unsqueeze(1).movedim(-1, 1) if self.lifted else typed


def _blocked(tensor: Any) -> Any:
    """In the layout that oneDNN's convolutions give. On a plain one it can pool far slower."""
    channels, ones = tensor.shape[1], [1] * (tensor.dim() - 2)
    identity = torch.eye(channels).reshape(channels, channels, *ones)
    padding = [0] * len(ones)
    return torch.mkldnn_convolution(tensor.to_mkldnn(), identity, None, padding, ones, ones, 1)


def _array(tensor: Any) -> Array:
    bits: Array = tensor.view(getattr(torch, f"int{8 * tensor.itemsize}")).numpy()
    return bits.view(str(tensor.dtype).removeprefix("torch."))
