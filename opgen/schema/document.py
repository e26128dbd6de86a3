"""A YAML file that remembers the line of each of its values."""

import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import pydantic
import yaml
from pydantic_core import ErrorDetails

from opgen.base.errors import FileError, unknown
from opgen.schema.yaml_reader import read_yaml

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
        root, data = read_yaml(path)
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


def describe_error(model: type[Model], error: ErrorDetails) -> str:
    keys = [step for step in error["loc"] if isinstance(step, str)]
    key = keys[-1] if keys else "the file"
    if error["type"] == "extra_forbidden":
        return unknown("key", key, _model_at(model, keys[:-1]).model_fields)
    if error["type"] == "missing":
        return f"missing key '{key}'"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    if error["input"] is None and error["type"] != "invalid_key":
        return f"{key} has no value"
    if error["type"] == "too_short" and not error["input"]:
        return f"{key}: the list is empty"
    if error["type"] == "invalid_key":
        return f"a key must be text, not {reprlib.repr(error['input'])}"
    if error["type"] == "string_type" and isinstance(error["input"], bool):
        return f"{key}: YAML reads this word as {str(error['input']).lower()}; put it in quotes"
    expected = {
        "model_type": "expected 'key: value' lines",
        "tuple_type": "expected a list, in [ ] or with a - before each item",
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
