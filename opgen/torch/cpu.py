"""Runs an operator's generated kernel on PyTorch's tensors and threads."""

import ctypes
import marshal
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import torch

from opgen.base import host
from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.emit.render import render, render_declarations, render_library
from opgen.native.blame import blaming_packs
from opgen.native.calls import Call
from opgen.native.shared_library import SharedLibrary, build_shared, open_shared
from opgen.plan.function import Function
from opgen.plan.library import plan_library
from opgen.schema.catalog import NATIVE
from opgen.schema.layer import Layer
from opgen.schema.operators import Operator, Variant
from opgen.schema.project import Project
from opgen.schema.tensors import Tensor
from opgen.torch.schemas import Arguments, bind, never_compiled, position
from opgen.torch.shapes import check_call, memory_order, result_forms

# A part must move this many bytes to repay waking a thread.
PART_BYTES = 128 * 1024
_REMEMBERED_CALLS = 512

# Inductor's allocator. It skips the dispatcher, and so takes half the time of `torch.empty`.
_allocate = torch._C._dynamo.guards._empty_strided_cpu

_Run = Callable[[tuple[Any, ...]], Any]


def cpu_kernel(operator: Operator, project: Project) -> Callable[..., Any]:
    """Checks and prepares a call once for each set of shapes, strides, types and arguments.

    On a small tensor this Python takes longer than the C, so a call does as little as it can.
    """
    tensors = [position(operator, t) for t in reversed(operator.tensors) if not t.is_output]
    prepared: dict[Hashable, _Run] = {}

    @never_compiled
    def kernel(*args: Any) -> Any:
        plain = list(args)
        facts: tuple[Any, ...] = ()
        for number in tensors:
            tensor = plain.pop(number)
            facts += (None,) if tensor is None else (tensor.shape, tensor.stride(), tensor.dtype)
        # Unlike equality, marshal tells 1 from 1.0, and takes lists.
        key = facts, marshal.dumps(plain, 2)
        run = prepared.get(key)
        if run is None:
            arguments = bind(operator, args)
            run = _prepare(project, check_call(operator, arguments), arguments)
            if len(prepared) >= _REMEMBERED_CALLS:
                prepared.clear()
            prepared[key] = run
        return run(args)

    return kernel


def _prepare(project: Project, call: Call, arguments: Arguments) -> _Run:
    variant, extents, operator = call.variant, call.extents, call.variant.operator
    shared, function = _compiled(project, call.served_by)
    entry = shared.function(f"{function.symbol}_threaded")
    params: list[Any] = []
    scalars: list[Any] = []
    if function.params and not function.layer:
        params.append(
            shared.ffi.new(f"{function.params.c_type} *", function.params.values(extents))
        )
        scalars += call.scalars.values()
    moved = sum(extents.count(t.plane) * variant.dtype_of(t).bytes for t in function.tensors)
    most_parts = moved // PART_BYTES
    inputs = [
        (position(operator, tensor), _axes_to_copy_by(variant, tensor, arguments))
        for tensor in operator.inputs
    ]
    outputs = result_forms(variant, arguments)

    def run(args: tuple[Any, ...]) -> Any:
        if operator.constants:
            _check_constants(call, bind(operator, args))
        if most_parts > 1:
            passed = [_parallel_for(), min(most_parts, torch.get_num_threads()), *params]
        else:
            passed = [0, 1, *params]
        copies = []
        for number, axes in inputs:
            tensor = args[number]
            if axes:
                tensor = tensor.permute(axes).contiguous()
                copies.append(tensor)  # It must outlive the call.
            passed.append(0 if tensor is None else tensor.data_ptr())
        passed += scalars
        results = []
        for shape, strides, dtype in outputs:
            result = _allocate(shape, strides, dtype)
            results.append(result)
            passed.append(result.data_ptr())
        if code := entry(*passed):
            raise _failure(operator, code)
        return results[0] if len(results) == 1 else tuple(results)

    return run


def _axes_to_copy_by(variant: Variant, tensor: Tensor, arguments: Arguments) -> list[int]:
    """The order in memory that the C needs, or nothing if the tensor already has it."""
    if (given := arguments[tensor.name]) is None:
        return []
    axes = memory_order(variant, tensor, given.ndim, arguments)
    return [] if given.permute(axes).is_contiguous() else axes


def _check_constants(call: Call, arguments: Arguments) -> None:
    given = {tensor.name: arguments[tensor.name] for tensor in call.variant.operator.constants}
    arrays = {name: None if tensor is None else tensor.numpy() for name, tensor in given.items()}
    call.variant.operator.check_constants(arrays, call.scalars)


def _failure(operator: Operator, code: int) -> Exception:
    if code < 0:
        return RuntimeError(f"{operator.name}: PyTorch's thread pool failed")
    return ArgumentError(f"{operator.name}: {Status(code).message}", status=Status(code))


@cache
def _compiled(project: Project, wanted: Variant | Layer) -> tuple[SharedLibrary, Function]:
    host.refuse_windows("the kernels of torch.ops.opgen")
    kernels, layers = ((), (wanted,)) if isinstance(wanted, Layer) else ((wanted,), ())
    target = project.catalog.target(NATIVE)
    project = Project(
        project.catalog, target, kernels, layers, parts=True, rounding=project.rounding
    )
    library = plan_library(project)
    (function,) = library.functions
    source = render(project, "torch/threaded.c.j2", f=function)
    declaration = render(project, "torch/signature.j2", f=function) + ";"
    with blaming_packs(library):
        path = build_shared(project, render_library(library) | {"src/threaded.c": source})
    return open_shared(path, render_declarations(library) + declaration), function


@cache
def _parallel_for() -> int:
    """The address of `at::parallel_for` in PyTorch's stable C interface."""
    function = ctypes.CDLL(torch._C.__file__).torch_parallel_for
    return ctypes.cast(function, ctypes.c_void_p).value or 0
