"""An operator's signature as PyTorch's dispatcher takes it, and the arguments of its calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from opgen.schema.operators import Operator
from opgen.schema.signature import REQUIRED, Argument

NAMESPACE = "opgen"

Arguments = dict[str, Any]


def functional_schema(operator: Operator) -> str:
    return (
        f"{operator.name}({_arguments(operator)}) -> {_results(['Tensor'] * len(operator.outputs))}"
    )


def out_schema(operator: Operator) -> str:
    types = [f"Tensor({chr(ord('a') + number)}!)" for number in range(len(operator.outputs))]
    outputs = ", ".join(map(" ".join, zip(types, out_names(operator), strict=True)))
    return f"{operator.name}.out({_arguments(operator)}, *, {outputs}) -> {_results(types)}"


def out_names(operator: Operator) -> list[str]:
    return ["out" if tensor.name == "output" else tensor.name for tensor in operator.outputs]


def overload(operator: Operator) -> Any:
    return getattr(getattr(torch.ops, NAMESPACE), operator.name).default


def bind(operator: Operator, args: Sequence[Any]) -> Arguments:
    """The arguments by name. The dispatcher leaves out the last ones where they are defaults."""
    return {
        argument.name: args[number] if number < len(args) else argument.default
        for number, argument in enumerate(operator.signature.arguments)
    }


def call(operator: Operator, arguments: Mapping[str, Any]) -> Any:
    """Calls the operator with those of `arguments` that it takes."""
    return overload(operator)(*(arguments[item.name] for item in operator.signature.arguments))


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _arguments(operator: Operator) -> str:
    return ", ".join(map(_argument, operator.signature.arguments))


def _argument(argument: Argument) -> str:
    # An output size often comes from another tensor's shape, which may be dynamic.
    symbolic = argument.name == "output_size"
    text = (
        f"{argument.type.replace('int', 'SymInt') if symbolic else argument.type} {argument.name}"
    )
    if argument.default is REQUIRED:
        return text
    default = list(argument.default) if isinstance(argument.default, tuple) else argument.default
    return f"{text}={default}"


def _results(types: list[str]) -> str:
    return types[0] if len(types) == 1 else f"({', '.join(types)})"
