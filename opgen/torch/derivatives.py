"""Derivatives in both directions, as each operator's file declares them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from opgen.schema.derivative import GATHER, ZERO, Derivative
from opgen.schema.operators import Operator
from opgen.schema.project import Project
from opgen.torch.schemas import Arguments, as_tuple, bind, call, never_compiled, overload, position


def autograd_kernel(
    operator: Operator, project: Project, cpu_kernel: Callable[..., Any]
) -> Callable[..., Any]:
    """The dispatcher's Autograd kernel. `torch.library`'s own does not work under `torch.func`."""
    op = overload(operator)
    only_cpu: dict[int, bool] = {}

    def below_autograd(keys: Any, args: tuple[Any, ...]) -> Any:
        bits = keys.raw_repr()
        if bits not in only_cpu:
            first = (keys & torch._C._after_autograd_keyset).highestPriorityTypeId()
            only_cpu[bits] = first == torch._C.DispatchKey.CPU
        # A second trip through the dispatcher would cost as much as a small kernel.
        if only_cpu[bits]:
            return cpu_kernel(*args)
        with torch._C._AutoDispatchBelowAutograd():
            return op.redispatch(keys & torch._C._after_autograd_keyset, *args)

    floats = any(dtype.is_float for dtype in operator.dtypes)
    results = (t for t in operator.outputs if t.role == "values")
    if not any(t.own_dtype.is_float if t.own_dtype else floats for t in results):
        return never_compiled(lambda keys, *args: below_autograd(keys, args))

    node = type(f"Opgen{operator.name.title().replace('_', '')}", (_Node,), {})
    rules = _Rules(operator, project.catalog.operators)
    tensors = [position(operator, tensor) for tensor in operator.tensors if not tensor.is_output]

    @never_compiled
    def kernel(keys: Any, *args: Any) -> Any:
        wants_gradient = False
        for number in tensors:
            wants_gradient |= args[number].requires_grad
        recording = torch.is_grad_enabled()
        if forward_ad._current_level < 0 and not (recording and wants_gradient):
            return below_autograd(keys, args)
        dual = forward_ad._is_fwd_grad_enabled()

        def run() -> Any:
            # A node's forward turns these off, but an enclosing transform still needs them.
            with torch.set_grad_enabled(recording), forward_ad._set_fwd_grad_enabled(dual):
                return below_autograd(keys, args)

        with enable_single_level_autograd_function():
            return node.apply(rules, run, *args)  # type: ignore[attr-defined]

    return kernel


class _Rules:
    """An operator's derivative, with the operators that it names."""

    def __init__(self, operator: Operator, known: Mapping[str, Operator]) -> None:
        self.operator, self.known = operator, known
        self.derivative = operator.derivative or Derivative({}, {}, None)
        # What a backward needs of the call. To save more would forbid changes in place.
        self.reads: set[str] = set()
        for wanted, name in self.derivative.reverse.items():
            if name == GATHER:
                self.reads.add("self" if self.derivative.indices_from else "indices")
            elif name == ZERO:
                self.reads.add(wanted)
            else:
                self.reads |= {t.name for t in known[name].tensors if not t.is_output} - {
                    known[name].inputs[0].name
                }

    def apply(self, direction: str, wanted: str, values: torch.Tensor, arguments: Arguments) -> Any:
        """Maps a gradient to the input `wanted`, or a tangent from it. None stands for zeros."""
        name = getattr(self.derivative, direction).get(wanted)
        if name is None:
            raise NotImplementedError(
                f"{self.operator.name} has no derivative for {wanted}: "
                f"{self.operator.document.path} declares none under `derivative: {direction}`"
            )
        if name == ZERO:
            return None
        if name == GATHER:
            return self._gather(values, arguments)
        return call(self.known[name], arguments | {self.known[name].inputs[0].name: values})

    def _gather(self, full: torch.Tensor, arguments: Arguments) -> torch.Tensor:
        """The elements of `full` at the call's indices, and 0 for a window with no element."""
        if finder := self.derivative.indices_from:
            _, indices = call(self.known[finder], arguments | {"self": arguments["self"].detach()})
        else:
            indices = arguments["indices"]
        flat = _planes(indices, self.operator.rank)
        found = _planes(full, self.operator.rank).gather(-1, flat.clamp(min=0))
        return found.masked_fill(flat < 0, 0).reshape(indices.shape)


class _Node(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, rules: _Rules, run: Callable[[], Any], *args: Any) -> Any:
        operator, results = rules.operator, run()
        arguments = bind(operator, args)
        tensors = {t.name: arguments.pop(t.name) for t in operator.tensors if not t.is_output}
        told = operator.told_by({name: tensor.shape for name, tensor in tensors.items()})
        for tensor, result in zip(operator.outputs, as_tuple(results), strict=True):
            tensors[tensor.name] = result
            if tensor.role == "indices":
                ctx.mark_non_differentiable(result)
        ctx.rules, ctx.arguments, ctx.names = rules, told | arguments, list(tensors)
        ctx.save_for_backward(*(t if name in rules.reads else None for name, t in tensors.items()))
        ctx.save_for_forward(*tensors.values())
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    @never_compiled
    def backward(ctx: Any, gradient: Any, *others: Any) -> tuple[Any, ...]:
        """Autograd itself sums each gradient over the axes that its input was stretched along."""
        arguments = dict(zip(ctx.names, ctx.saved_tensors, strict=True), **ctx.arguments)
        gradients: list[Any] = [None] * len(ctx.needs_input_grad)
        # Only an operator with no derivative has others, and `apply` then raises.
        is_given = any(each is not None for each in (gradient, *others))
        for number, item in enumerate(ctx.rules.operator.signature.arguments, 2):
            if is_given and number < len(gradients) and ctx.needs_input_grad[number]:
                found = ctx.rules.apply("reverse", item.name, gradient, arguments)
                gradients[number] = (
                    torch.zeros_like(arguments[item.name]) if found is None else found
                )
        return tuple(gradients)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        operator = ctx.rules.operator
        # Turned on, so that an enclosing forward transform sees this too.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = (forward_ad.unpack_dual(tensor).primal for tensor in ctx.saved_tensors)
            arguments = dict(zip(ctx.names, primals, strict=True), **ctx.arguments)
            shares = [
                ctx.rules.apply("forward", item.name, tangent, arguments)
                for item, tangent in zip(operator.signature.arguments, tangents[2:], strict=False)
                if tangent is not None
            ]
            output = arguments[operator.outputs[0].name]
            first, *rest = [s for s in shares if s is not None] or [torch.zeros_like(output)]
            result = sum(rest, first).expand_as(output)
        return (result, *[None] * len(operator.outputs[1:])) if operator.outputs[1:] else result


def _planes(tensor: torch.Tensor, rank: int) -> torch.Tensor:
    """As `flatten`, which the vmap behind `is_grads_batched` cannot do."""
    return tensor.reshape(*tensor.shape[:-rank], math.prod(tensor.shape[-rank:]))
