"""A YAML file that remembers the line of each of its values."""

import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import pydantic
import yaml
from pydantic_core import ErrorDetails

from opgen.errors import FileError, unknown

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 20
MAX_VALUES = 500_000
MAX_NUMBER_LENGTH = 100
FORMAT_VERSION = 1

Location = tuple[str | int, ...]


class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", defer_build=True)


class FileModel(Model):
    version: pydantic.StrictInt = pydantic.Field(
        FORMAT_VERSION, ge=1, le=FORMAT_VERSION, description="The version of this file format."
    )


M = TypeVar("M", bound=FileModel)


@dataclass(frozen=True)
class Document:
    path: Path
    root: yaml.Node
    data: dict[Any, Any]

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise FileError(path, None, f"cannot be read: {error.strerror}") from None
        if len(content) > MAX_BYTES:
            raise FileError(path, 1, f"the file is larger than the limit of {MAX_BYTES} bytes")
        try:
            loader = _Loader(content)
            root = loader.get_single_node()
            if root is None:
                raise FileError(path, 1, "the file is empty")
            data = loader.construct_document(root)
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise FileError(path, line, f"not UTF-8 or UTF-16 text: {error.reason}") from None
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(path, error) from None
        if not isinstance(data, dict):
            raise FileError(path, root.start_mark.line + 1, "expected 'key: value' lines")
        return cls(path, root, data)

    def parse(self, model: type[M]) -> M:
        # A later format may have other keys, so its version is the cause to report.
        version = self.data.get("version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise self.error(
                ("version",),
                f"version {version} is newer than this opgen, which reads version "
                f"{FORMAT_VERSION}; upgrade opgen",
            )
        try:
            return model.model_validate(self.data)
        except pydantic.ValidationError as error:
            # A misspelt key also makes the right one missing.
            first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
            raise self.error(first["loc"], describe_error(model, first)) from None

    def error(self, location: Location, cause: str) -> FileError:
        return FileError(self.path, self.line(location), cause)

    def line(self, location: Location) -> int:
        """The line of the deepest part of `location` that the file has."""
        node, line = self.root, self.root.start_mark.line
        for step in location:
            if isinstance(node, yaml.MappingNode):
                # Merged keys come first, and the last one counts.
                for key, value in reversed(node.value):
                    if key.value == str(step):
                        node, line = value, key.start_mark.line
                        break
            elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
                node = node.value[step]
                line = node.start_mark.line
        return int(line) + 1


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and bounds nesting and what aliases expand to."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._depth = 0
        self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if self._depth == MAX_DEPTH:
            raise _refusal(f"nested deeper than the limit of {MAX_DEPTH}", event.start_mark)
        values_before = self._values
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node is not None
        if not isinstance(event, yaml.AliasEvent):
            self._values += 1
            self._sizes[node] = self._values - values_before
            _refuse_repeated_keys(node)
        elif node in self._sizes:
            self._values += self._sizes[node]
        else:
            raise _refusal("an alias refers to the value that holds it", event.start_mark)
        if self._values > MAX_VALUES:
            cause = f"more than the limit of {MAX_VALUES} values, with aliases expanded"
            raise _refusal(cause, event.start_mark)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag.endswith(":int") and len(node.value) > MAX_NUMBER_LENGTH:
            raise _refusal("the number is too long", node.start_mark)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, ArithmeticError, TypeError):
            # PyYAML lets these out for text such as `2001-13-45` or `!!bool maybe`.
            kind = node.tag.rpartition(":")[2]
            cause = f"{reprlib.repr(node.value)} is not a valid {kind}"
            raise _refusal(cause, node.start_mark) from None


def _refusal(cause: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=mark)


def _refuse_repeated_keys(node: yaml.Node) -> None:
    if not isinstance(node, yaml.MappingNode):
        return
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in lines:
                cause = f"repeated key {key.value!r}, first given on line {lines[key.value]}"
                raise _refusal(cause, key.start_mark)
            lines[key.value] = key.start_mark.line + 1


def _syntax_error(path: Path, error: yaml.MarkedYAMLError) -> FileError:
    mark = error.problem_mark or error.context_mark
    cause = ", ".join(filter(None, [error.context, error.problem]))
    if "'\\t'" in cause:
        cause = "YAML does not allow a tab here; use spaces"
    return FileError(path, mark.line + 1 if mark else 1, cause)


def describe_error(model: type[Model], error: ErrorDetails) -> str:
    keys = [step for step in error["loc"] if isinstance(step, str)]
    key = keys[-1] if keys else "the file"
    if error["type"] == "extra_forbidden":
        return unknown("key", key, _model_at(model, keys[:-1]).model_fields)
    if error["type"] == "missing":
        return f"missing key '{key}'"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    expected = {
        "model_type": "expected 'key: value' lines",
        "tuple_type": "expected a list",
        "string_type": "expected text",
    }.get(error["type"], error["msg"].replace("Input should be", "expected"))
    return f"{key}: {expected}, not {reprlib.repr(error['input'])}"


def _model_at(model: type[Model], keys: list[str]) -> type[Model]:
    for key in keys:
        pending = [model.model_fields[key].annotation] if key in model.model_fields else []
        while pending:
            annotation = pending.pop()
            pending += get_args(annotation)
            if isinstance(annotation, type) and issubclass(annotation, Model):
                model = annotation
    return model
