"""Registers each operator with PyTorch's dispatcher."""

import sys
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.library import Library

from opgen.base.errors import ArgumentError
from opgen.schema.aten import functional_schema, out_names, out_schema
from opgen.schema.catalog import NATIVE, builtin_catalog
from opgen.schema.operators import Operator
from opgen.schema.project import Project, read_project
from opgen.schema.project_path import ProjectPath
from opgen.torch.cpu import cpu_kernel
from opgen.torch.derivatives import autograd_kernel
from opgen.torch.schemas import (
    NAMESPACE,
    OWNERS,
    as_tuple,
    never_compiled,
    overload,
    owner_of,
    position,
)
from opgen.torch.shapes import check_rank, fake_results


class _Definition(NamedTuple):
    """An operator exists for as long as its libraries do."""

    operator: Operator
    schemas: Library
    kernels: Library


_definitions: dict[str, _Definition] = {}
_BUILT_IN = Project(builtin_catalog(), builtin_catalog().target(NATIVE))


def register(project: ProjectPath = None) -> None:
    """Adds the operators of a project's packs to `torch.ops.opgen`, to run on this CPU.

    Of operators with one name, the latest call's has it. With no project, the built-in ones do.
    """
    define_operators(_BUILT_IN if project is None else read_project(project, may_be_empty=True))


def define_operators(project: Project) -> None:
    for operator in (op for op in project.catalog.operators.values() if op.is_in_pytorch):
        earlier = _definitions.get(operator.name)
        if not earlier and torch._C._jit_get_schemas_for_operator(f"{NAMESPACE}::{operator.name}"):
            OWNERS[operator.name] = None
        elif not earlier or earlier.operator is not operator:
            _define(operator, _BUILT_IN if operator.is_built_in else project)


def _define(operator: Operator, project: Project) -> None:
    name, signature = operator.name, operator.signature
    earlier = _definitions.get(name)
    # Graphs hold on to a schema, so it stays if it can.
    if earlier and out_schema(earlier.operator.signature) == out_schema(signature):
        earlier.kernels._destroy()
        schemas = earlier.schemas
    else:
        _withdraw(name)
        schemas = Library(NAMESPACE, "FRAGMENT")
        schemas.define(functional_schema(signature), tags=[torch.Tag.pt2_compliant_tag])
        # Not tagged `out`: Inductor would call it in the operator's place, at the cost of a copy,
        # and fails on dynamic shapes when it does.
        schemas.define(out_schema(signature))
    kernels, op = Library(NAMESPACE, "FRAGMENT"), overload(operator)
    on_cpu = cpu_kernel(operator, project)
    kernels.impl(name, on_cpu, "CPU")
    kernels.impl(name, autograd_kernel(operator, project, on_cpu), "Autograd", with_keyset=True)
    kernels.impl(f"{name}.out", partial(_into, operator), "CompositeImplicitAutograd")
    torch.library.register_fake(op, partial(fake_results, operator), lib=kernels)
    torch.library.register_vmap(op, partial(_batched, operator), lib=kernels)
    _definitions[name], OWNERS[name] = _Definition(operator, schemas, kernels), owner_of(operator)


def _withdraw(name: str) -> None:
    if definition := _definitions.pop(name, None):
        definition.kernels._destroy()
        definition.schemas._destroy()
        OWNERS[name] = None
        if dialects := sys.modules.get("executorch.exir.dialects._ops"):
            vars(dialects.ops.edge.opgen).pop(name, None)


def _batched(operator: Operator, info: Any, in_dims: tuple[Any, ...], *args: Any) -> Any:
    """One call for the whole batch, which becomes the first axis of every tensor."""
    constants = [position(operator, tensor) for tensor in operator.constants]
    if any(in_dims[number] is not None for number in constants):
        return _one_by_one(operator, info.batch_size, in_dims, args), 0
    moved = {
        number: arg.expand(info.batch_size, *arg.shape) if axis is None else arg.movedim(axis, 0)
        for number, (arg, axis) in enumerate(zip(args, in_dims, strict=True))
        if isinstance(arg, torch.Tensor) and number not in constants
    }
    ndim = max(tensor.ndim for tensor in moved.values())
    for number, tensor in moved.items():
        check_rank(operator, tensor.ndim - 1)
        if operator.broadcasts:
            moved[number] = tensor[:, *[None] * (ndim - tensor.ndim)]
    results = overload(operator)(*(moved.get(number, arg) for number, arg in enumerate(args)))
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


register()
