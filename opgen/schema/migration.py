"""Rewrites what stored packs spell in an earlier way. No other code knows those spellings."""

from dataclasses import replace
from typing import Any

from opgen.schema.document import Document

_MICROCONTROLLER = ["small_stack", "register_scalars", "costly_loops", "costly_loads", "no_cache"]
# A target's `products` need Arm's templates, which it names where they once lay.
_MOVED_TEMPLATES = {
    f"{kind}/{old}{ending}": f"primitives/{new}/{kind}{ending}"
    for old, new in (("arm_dsp", "dsp"), ("helium", "helium"))
    for kind, ending in (("vectors", ".h.j2"), ("neighbours", ".j2"), ("sums", ".h.j2"))
} | {
    "vectors/helium_gathers.h.j2": "primitives/helium/gathers.h.j2",
    "sums/words.h.j2": "primitives/scalar/sums.h.j2",
}


def migrate_operator(document: Document) -> Document:
    data = {"family": "elementwise" if "expression" in document.data else "window", **document.data}
    if isinstance(tensors := data.get("tensors"), dict):
        data["tensors"] = {name: _renamed(each, "holds", "role") for name, each in tensors.items()}
    return replace(document, data=data)


def migrate_target(document: Document) -> Document:
    data = dict(document.data)
    if "capabilities" not in data and data.get("scratch_bytes"):
        data["capabilities"] = ["scratch_rows"]
    capabilities = data.get("capabilities", [])
    if isinstance(data.get("in_order"), bool) and isinstance(capabilities, list):
        data["capabilities"] = capabilities + _MICROCONTROLLER * data.pop("in_order")
    for key in (key for key in ("vectors", "sums") if isinstance(data.get(key), dict)):
        keys = _renamed(data[key], "load_reach", "largest_offset")
        data[key] = {name: _MOVED_TEMPLATES.get(str(value), value) for name, value in keys.items()}
    return replace(document, data=data)


def _renamed(keys: Any, old: str, new: str) -> Any:
    """What is not valid in either spelling is left, for its model to refuse."""
    if not isinstance(keys, dict) or new in keys:
        return keys
    return {new if name == old else name: value for name, value in keys.items()}
