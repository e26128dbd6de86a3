"""ATen's signature notation: `name(Type argument=default, ...) -> (Tensor result, ...)`."""

import ast
import inspect
import keyword
import re
from dataclasses import dataclass

REQUIRED = inspect.Parameter.empty

_SIGNATURE = re.compile(r"([a-z]\w*)\((.*)\)\s*->\s*\((.*)\)", re.DOTALL | re.ASCII)
_ARGUMENT = re.compile(
    r"((?:Tensor|Scalar|int|float)\??|bool|ScalarType|int\[\d?\])\s+([a-z]\w*)(?:\s*=\s*(.+))?",
    re.ASCII,
)
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


@dataclass(frozen=True)
class Argument:
    type: str
    name: str
    default: object = REQUIRED

    @property
    def is_tensor(self) -> bool:
        return self.type in ("Tensor", "Tensor?")


@dataclass(frozen=True)
class Signature:
    text: str
    name: str
    arguments: tuple[Argument, ...]
    results: tuple[Argument, ...]


def parse_signature(text: str) -> Signature:
    """Raises ValueError for text that is no signature."""
    match = _SIGNATURE.fullmatch(text.strip())
    if not match:
        raise ValueError("expected 'name(Type argument, ...) -> (Tensor result, ...)'")
    arguments, results = _parse_arguments(match[2]), _parse_arguments(match[3])
    names = [argument.name for argument in arguments + results]
    if len(set(names)) < len(names):
        raise ValueError("two arguments have one name")
    if any(result.type != "Tensor" for result in results):
        raise ValueError("every result must be a Tensor")
    optional = [argument.default is not REQUIRED for argument in arguments]
    if optional != sorted(optional):
        raise ValueError("an argument without a default follows one with a default")
    return Signature(" ".join(text.split()), match[1], arguments, results)


def _parse_arguments(text: str) -> tuple[Argument, ...]:
    return tuple(_parse_argument(item.strip()) for item in _COMMA_OUTSIDE_BRACKETS.split(text))


def _parse_argument(text: str) -> Argument:
    match = _ARGUMENT.fullmatch(text)
    if not match or keyword.iskeyword(match[2]):
        raise ValueError(
            f"cannot read {text!r}; expected Tensor, int[N], int, float, bool or Scalar, and a name"
        )
    if match[3] is None:
        return Argument(match[1], match[2])
    try:
        default = ast.literal_eval(match[3])
    except (ValueError, SyntaxError):
        raise ValueError(f"cannot read the default of {match[2]}: {match[3]}") from None
    return Argument(match[1], match[2], tuple(default) if isinstance(default, list) else default)
