"""Reads YAML within limits, and refuses what YAML would otherwise misread in silence."""

import re
import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from opgen.base.errors import FileError

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 64
MAX_VALUES = 500_000
MAX_NUMBER_LENGTH = 100

# YAML 1.1 reads 010 as 8 and 3:2 as 182.
_OTHER_BASE = re.compile(r"[-+]?0[\d_]+|.*:.*")
# It also reads 1e-3, 1.0e3 and -.5 as text, where YAML 1.2, JSON and people see numbers.
_FLOAT = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)[eE][-+]?[0-9]+|\.[0-9]+)\Z")
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


def read_yaml(path: Path) -> tuple[yaml.Node, Any]:
    """The file's one document: its nodes, which know their lines, and its data."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise FileError(path, 1, f"the file is larger than the limit of {MAX_BYTES} bytes")
    try:
        _check_events(content)
        loader = _Loader(content)
        root = loader.get_single_node()
        data = root and loader.construct_document(root)
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise FileError(path, line, f"not UTF-8 or UTF-16 text: {error.reason}") from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, content, error) from None
    if root is None or data is None:
        raise FileError(path, 1, "the file is empty")
    return root, data


@dataclass
class _Open:
    """A list or mapping that has not ended yet. `keys` has a mapping's keys, with their lines."""

    anchor: str | None
    values_before: int
    keys: dict[str, int] | None
    children: int = 0
    height: int = 1


def _check_events(content: bytes) -> None:
    """Before anything is built, so that a refusal costs only the text up to it."""
    stack = [_Open(None, 0, None)]
    anchored: dict[str | None, tuple[int, int]] = {}  # the values and the height of each
    values = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        size, height = 1, 0
        if isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            anchored[ended.anchor] = values - ended.values_before, ended.height
            stack[-1].height = max(stack[-1].height, ended.height + 1)
            continue
        if not isinstance(event, yaml.NodeEvent):
            continue
        parent = stack[-1]
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise _refusal(f"no value before *{event.anchor} has that anchor", event)
            size, height = anchored[event.anchor]
            parent.height = max(parent.height, height + 1)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = size, height
            if parent.keys is not None and parent.children % 2 == 0:
                _note_key(parent.keys, event)
        else:
            keys: Any = {} if isinstance(event, yaml.MappingStartEvent) else None
            stack.append(_Open(event.anchor, values, keys))
        parent.children += 1
        values += size
        if len(stack) - 1 + height > MAX_DEPTH:
            raise _refusal(f"nested deeper than the limit of {MAX_DEPTH}", event)
        if values > MAX_VALUES:
            cause = f"more than the limit of {MAX_VALUES} values, with aliases expanded"
            raise _refusal(cause, event)


def _note_key(keys: dict[str, int], event: Any) -> None:
    if event.value in keys:
        cause = f"repeated key {reprlib.repr(event.value)}, first given on line {keys[event.value]}"
        raise _refusal(cause, event)
    keys[event.value] = event.start_mark.line + 1


class _Loader(yaml.CSafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        kind = node.tag.rpartition(":")[2]
        if kind == "int" and isinstance(node, yaml.ScalarNode):
            if len(node.value) > MAX_NUMBER_LENGTH:
                raise _refusal("the number is too long", node)
            if _OTHER_BASE.fullmatch(node.value):
                raise _not_decimal(node)
        if kind == "float" and isinstance(node, yaml.ScalarNode) and ":" in node.value:
            raise _not_decimal(node)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, ArithmeticError, TypeError):
            # PyYAML lets these out for text such as `2001-13-45` or `!!bool maybe`.
            raise _refusal(f"{reprlib.repr(node.value)} is not a valid {kind}", node) from None


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _FLOAT, list("-+.0123456789"))


def _not_decimal(node: yaml.ScalarNode) -> yaml.MarkedYAMLError:
    return _refusal(f"YAML would not read {node.value} in decimal; write a plain number", node)


def _refusal(cause: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=place.start_mark)


def _syntax_error(path: Path, content: bytes, error: yaml.MarkedYAMLError) -> FileError:
    mark = error.problem_mark or error.context_mark
    number = mark.line if mark else 0
    context = error.context
    if context and error.context_mark and error.context_mark.line != number:
        context += f" from line {error.context_mark.line + 1}"
    cause = ", ".join(filter(None, [context, error.problem]))
    if isinstance(error, yaml.scanner.ScannerError):
        # An editor shows neither of these. The error can come a line after its cause.
        lines = content.split(b"\n")[max(number - 1, 0) : number + 1]
        if lines and b"\t" in lines[-1]:
            cause = "YAML does not allow a tab here; use spaces"
        elif any(_NO_BREAK_SPACE in line for line in lines):
            cause += "; this line or the one above has a no-break space"
        elif "mapping values" in cause:
            cause += "; a value with ': ' in it, such as C's `a ? b : c`, needs quotes"
        elif "cannot start any token" in cause:
            cause = "a value cannot start with `, @ or %; remove it, or put the value in quotes"
    return FileError(path, number + 1, cause)
