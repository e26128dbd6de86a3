"""Registers each operator with PyTorch's dispatcher."""

from functools import partial
from typing import Any

import torch

from opgen.errors import ArgumentError
from opgen.schema.aten import functional_schema, out_names, out_schema
from opgen.schema.catalog import builtin_catalog
from opgen.schema.operators import Operator
from opgen.torch.cpu import cpu_kernel
from opgen.torch.derivatives import autograd_kernel
from opgen.torch.schemas import NAMESPACE, as_tuple, never_compiled, overload, position
from opgen.torch.shapes import check_rank, fake_results


def _define_operators() -> torch.library.Library:
    library = torch.library.Library(NAMESPACE, "FRAGMENT")
    for operator in (op for op in builtin_catalog().operators.values() if op.has_kernel):
        name, on_cpu = operator.name, cpu_kernel(operator)
        library.define(functional_schema(operator.signature), tags=[torch.Tag.pt2_compliant_tag])
        library.impl(name, on_cpu, "CPU")
        library.impl(name, autograd_kernel(operator, on_cpu), "Autograd", with_keyset=True)
        op = overload(operator)
        torch.library.register_fake(op, partial(fake_results, operator), lib=library)
        torch.library.register_vmap(op, partial(_batched, operator), lib=library)
        # Not tagged `out`: Inductor would call it in the operator's place, at the cost of a copy,
        # and fails on dynamic shapes when it does.
        library.define(out_schema(operator.signature))
        library.impl(f"{name}.out", partial(_into, operator), "CompositeImplicitAutograd")
    return library


def _batched(operator: Operator, info: Any, in_dims: tuple[Any, ...], *args: Any) -> Any:
    """One call for the whole batch: a kernel folds all axes before the channel into one."""
    constants = [position(operator, tensor) for tensor in operator.constants]
    if any(in_dims[number] is not None for number in constants):
        return _one_by_one(operator, info.batch_size, in_dims, args), 0
    moved = []
    for number, (arg, axis) in enumerate(zip(args, in_dims, strict=True)):
        if isinstance(arg, torch.Tensor) and number not in constants:
            arg = arg.expand(info.batch_size, *arg.shape) if axis is None else arg.movedim(axis, 0)
            check_rank(operator, arg.ndim - 1)
        moved.append(arg)
    results = overload(operator)(*moved)
    return results, (0,) * len(results) if isinstance(results, tuple) else 0


def _one_by_one(
    operator: Operator, count: int, in_dims: tuple[Any, ...], args: tuple[Any, ...]
) -> torch.Tensor:
    """A kernel takes one set of constants for all of its batch."""
    columns = [
        arg.unbind(axis) if isinstance(axis, int) else [arg] * count
        for arg, axis in zip(args, in_dims, strict=True)
    ]
    return torch.stack([overload(operator)(*row) for row in zip(*columns, strict=True)])


@never_compiled
def _into(operator: Operator, *args: Any, **outputs: torch.Tensor) -> Any:
    """The `.out` variant. A runtime such as ExecuTorch has its own kernel behind this schema."""
    results = dict(
        zip(out_names(operator.signature), as_tuple(overload(operator)(*args)), strict=True)
    )
    for name, result in results.items():
        if outputs[name].dtype != result.dtype:
            raise ArgumentError(f"{name} must be {result.dtype}, not {outputs[name].dtype}", name)
    for name, result in results.items():
        if outputs[name].shape != result.shape:
            outputs[name].resize_(result.shape)
        outputs[name].copy_(result)
    filled = tuple(outputs[name] for name in results)
    return filled if len(filled) > 1 else filled[0]


# The operators exist for as long as their library does.
LIBRARY = _define_operators()
