"""A model's nodes as a project file's entries and comments, written as a person would."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from opgen.models.importer import Imported
from opgen.models.kinds import Kind
from opgen.models.survey import Candidate
from opgen.schema.constants import encode_constants
from opgen.schema.imported import digest
from opgen.schema.operators import Operator

_WIDTH = 100
# No model has a say in these keys of a layer.
USERS_KEYS = ("name", "in_place", "index", "constants")

Keys = Mapping[str, Any]


@dataclass(frozen=True)
class Entry:
    """`constants` is the content of a layer's .npz file."""

    keys: dict[str, Any]
    notes: list[str]
    kind: Kind | None
    constants: bytes = b""

    @property
    def digests(self) -> str:
        return (
            f"{keys_digest(self.keys)} {digest(self.constants) if self.constants else ''}".strip()
        )


def layer_entries(imported: Imported) -> dict[str, Entry]:
    operators, entries = imported.settings.project.catalog.operators, {}
    for name, node in imported.layers.items():
        keys = {"op": node.op, "dtype": node.dtype, "layout": node.layout.value}
        rest = {"shape": list(node.shape), **_needed_keys(node, operators[node.op])}
        if node.place.index is not None:
            rest["node"] = node.place.index
        constants = encode_constants(node.constants) if node.constants else b""
        notes = [node.place.origin, *_notes(node)]
        entries[name] = Entry(keys | rest, notes, node.place.kind, constants)
    return entries


def kernel_entries(imported: Imported) -> dict[str, Entry]:
    operators, entries = imported.settings.project.catalog.operators, {}
    for (op, dtype, layout), nodes in imported.kernels.items():
        notes = []
        for node in nodes:
            call = replace(node, keys=_needed_keys(node, operators[op])).describe()
            notes += [f"{node.place.origin}: {call}", *_notes(node)]
        keys = {"op": op, "dtype": dtype, "layout": layout}
        entries[kernel_name(keys)] = Entry(keys, notes, nodes[0].place.kind)
    return entries


def kernel_name(keys: Keys) -> str:
    return " ".join(str(keys.get(key)) for key in ("op", "dtype", "layout"))


def models_keys(layer: Keys) -> dict[str, Any]:
    return {str(key): value for key, value in layer.items() if key not in USERS_KEYS}


def keys_digest(layer: Keys) -> str:
    return digest(json.dumps(sorted(models_keys(layer).items()), default=str).encode())


def comment(notes: Iterable[str], start: str) -> Iterator[str]:
    for note in notes:
        yield from textwrap.wrap(
            note, _WIDTH, initial_indent=f"{start} ", subsequent_indent=f"{start}   "
        )


def _notes(node: Candidate) -> list[str]:
    return [*(f"Warning: {text}" for text in node.conflicts + node.warnings), *node.remarks]


def _needed_keys(node: Candidate, operator: Operator) -> dict[str, Any]:
    """Without those that have the default of the operator's signature."""
    defaults = {argument.name: argument.default for argument in operator.signature.arguments}
    keys = {key: _shortest(key, value) for key, value in node.keys.items()}
    return {key: value for key, value in keys.items() if defaults.get(key, ...) != value}


def _shortest(key: str, value: Any) -> Any:
    """One number where all axes agree, and one for an axis whose two paddings do."""
    if key == "activation" or not isinstance(value, list):
        return value
    if all(isinstance(item, list) and item[0] == item[1] for item in value):
        value = [item[0] for item in value]
    return value[0] if isinstance(value[0], int) and len(set(value)) == 1 else value
