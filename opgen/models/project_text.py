"""An imported model as the text of a project file, written as a person would."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import yaml

from opgen.models.importer import Imported
from opgen.models.survey import Pool, quote
from opgen.schema.document import FORMAT_VERSION

_DEFAULTS = {"padding": 0, "dilation": 1, "ceil_mode": False}
_WIDTH = 100


def project_text(imported: Imported) -> str:
    lines = [
        *_comment([f"The max pools of {quote(imported.model.name)}, from `opgen import`."]),
        *_comment(f"Warning: {gap}." for gap in imported.gaps),
        f"version: {FORMAT_VERSION}",
        f"target: {imported.target}",
    ]
    if imported.kernels:
        lines += ["", "# These pools have dynamic shapes, so each call gives its shape and window."]
        lines.append("kernels:")
    for (op, dtype, layout), pools in imported.kernels.items():
        notes = [note for pool in pools for note in (_describe_call(pool), *_notes(pool))]
        lines += _entry(notes, {"op": op, "dtype": dtype, "layout": layout})
    if imported.layers:
        lines += ["", "# A shape is in N, C, spatial order, whatever the layout in memory."]
        lines.append("layers:")
    for name, pool in imported.layers.items():
        kind = {"op": pool.op, "dtype": pool.dtype, "layout": pool.layout.value}
        keys = {"name": name, **kind, "shape": list(pool.shape), **_window(pool)}
        lines += _entry([pool.origin, *_notes(pool)], keys)
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n"


def _notes(pool: Pool) -> list[str]:
    return [*(f"Warning: {warning}" for warning in pool.warnings), *pool.remarks]


def _describe_call(pool: Pool) -> str:
    return f"{pool.origin}: {replace(pool, keys=_window(pool)).describe()}"


def _window(pool: Pool) -> dict[str, Any]:
    keys = {key: _shortest(key, value) for key, value in pool.keys.items()}
    return {key: value for key, value in keys.items() if _DEFAULTS.get(key, ...) != value}


def _shortest(key: str, value: Any) -> Any:
    """One number where all axes agree, and one for an axis whose two paddings do."""
    if key == "activation" or not isinstance(value, list):
        return value
    if all(isinstance(item, list) and item[0] == item[1] for item in value):
        value = [item[0] for item in value]
    return value[0] if isinstance(value[0], int) and len(set(value)) == 1 else value


def _entry(notes: list[str], keys: dict[str, Any]) -> Iterator[str]:
    yield from _comment(notes, "  ")
    for number, (key, value) in enumerate(keys.items()):
        yield f"  {' ' if number else '-'} {key}: {_flow(value)}"
    yield ""


def _flow(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=float("inf")).strip()[1:-1]


def _comment(notes: Iterable[str], indent: str = "") -> Iterator[str]:
    for note in notes:
        yield from textwrap.wrap(
            note, _WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}#   "
        )
