"""An operator in PyTorch's dispatcher, and the arguments of its calls."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import torch

from opgen.base.errors import OpgenError
from opgen.base.resources import YAML_DIR
from opgen.schema.operators import Operator
from opgen.schema.tensors import Tensor

NAMESPACE = "opgen"

# For each name in the namespace, the pack whose operator has it. None is the program's own.
OWNERS: dict[str, str | None] = {}
BUILT_IN = str(YAML_DIR.resolve())

Arguments = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])


def overload(operator: Operator) -> Any:
    return getattr(getattr(torch.ops, NAMESPACE), operator.name).default


def owner_of(operator: Operator) -> str:
    return BUILT_IN if operator.is_built_in else str(operator.pack.resolve())


def position(operator: Operator, tensor: Tensor) -> int:
    return [argument.name for argument in operator.signature.arguments].index(tensor.name)


def bind(operator: Operator, args: Sequence[Any]) -> Arguments:
    """The arguments by name. The dispatcher leaves out the last ones where they are defaults."""
    return {
        argument.name: args[number] if number < len(args) else argument.default
        for number, argument in enumerate(operator.signature.arguments)
    }


def call(operator: Operator, arguments: Mapping[str, Any]) -> Any:
    """Calls the operator with those of `arguments` that it takes."""
    if (owner := OWNERS.get(operator.name)) not in (None, owner_of(operator)):
        raise OpgenError(f"a derivative needs {operator.name}, whose name {owner} has taken")
    return overload(operator)(*(arguments[item.name] for item in operator.signature.arguments))


def never_compiled(function: F) -> F:
    """Keeps `torch.compile` out of a function that the dispatcher calls, and out of its callees.

    `torch.compiler.disable` would too, but it imports the compiler and slows every call.
    """
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    return function


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)
