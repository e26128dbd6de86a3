"""Which of a project file's layers came from the model, and which node each now stands for."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from opgen.models.entries import Entry, Keys, kernel_entries, keys_digest, layer_entries
from opgen.models.importer import Imported
from opgen.models.kinds import Kind
from opgen.models.settings import Settings

# How opgen 0.1.0, which kept no record, began a file.
OLD_HEADING = re.compile(r"# The (layers|max pools) of .*, from `opgen import`\.")

Test = Callable[[str, Keys], bool]


class Match(NamedTuple):
    """A layer's place in the file, its name in the record, and its name in today's model."""

    position: int
    recorded: str | None
    current: str | None


def match_layers(settings: Settings, entries: Mapping[str, Entry]) -> list[Match]:
    """The user may have renamed or edited a layer, and the model's nodes may have new names."""
    layers = dict(enumerate(settings.items("layers")))

    def has_name(name: str, layer: Keys) -> bool:
        return layer.get("name") == name

    def has_node(name: str, layer: Keys) -> bool:
        keys = entries[name].keys if name in entries else {}
        return "node" in keys and _agree(layer, keys, "node", "op")

    if not (record := settings.record):

        def was_imported(name: str, layer: Keys) -> bool:
            keys, has_heading = entries[name].keys, OLD_HEADING.search(settings.editor.text)
            return has_name(name, layer) and (
                "node" in layer or _agree(layer, keys, *(["op", "shape"] if has_heading else keys))
            )

        found = _pair(entries, layers, was_imported, has_node)
        return [Match(position, None, name) for position, name in found.items()]

    digests = {id(layer): keys_digest(layer) for layer in layers.values()}

    def is_unedited(name: str, layer: Keys) -> bool:
        return record.digests[name].startswith(digests[id(layer)])

    def is_untouched(name: str, layer: Keys) -> bool:
        return has_name(name, layer) and is_unedited(name, layer)

    recorded = _pair(record.digests, layers, is_untouched, is_unedited, has_name, has_node)
    orphans = {at: layers[at] for at, name in recorded.items() if name not in entries}
    renamed = _pair((name for name in entries if name not in record.digests), orphans, has_node)
    return [
        Match(at, name, name if name in entries else renamed.get(at))
        for at, name in recorded.items()
    ]


def earlier_batch(imported: Imported) -> int | None:
    """The --batch of a file with no record: it has layers where the model gives kernels."""
    settings, ops = imported.settings, {op for op, _, _ in imported.kernels}
    if ops & {kernel.get("op") for kernel in settings.items("kernels")}:
        return None
    layers = [layer for layer in _old_layers(settings) if layer.get("op") in ops]
    batches = (layer["shape"][0] for layer in layers if isinstance(layer.get("shape"), list))
    return min((size for size in batches if isinstance(size, int) and size > 0), default=None)


def earlier_kinds(imported: Imported) -> list[str]:
    """The --only of a file with no record, if it lacks a kind that the model has."""
    settings, layers = imported.settings, layer_entries(imported)
    entries = [*layers.values(), *kernel_entries(imported).values()]
    matched = {match.position: str(match.current) for match in match_layers(settings, layers)}
    kinds = {layers[name].kind for name in matched.values()}
    rest = [x for at, x in enumerate(settings.items("layers")) if "node" in x and at not in matched]
    if OLD_HEADING.search(settings.editor.text):
        rest += settings.items("kernels")
    kinds |= {e.kind for e in entries if any(_agree(item, e.keys, "op") for item in rest)}
    lacking = {entry.kind for entry in entries} - kinds
    return [kind.value for kind in Kind if kind not in lacking] if kinds and lacking else []


def _old_layers(settings: Settings) -> Sequence[Keys]:
    has_heading = OLD_HEADING.search(settings.editor.text)
    return [layer for layer in settings.items("layers") if has_heading or "node" in layer]


def _agree(one: Keys, other: Keys, *keys: str) -> bool:
    return all(one.get(key) == other.get(key) for key in keys)


def _pair(names: Iterable[str], layers: Mapping[int, Keys], *tests: Test) -> dict[int, str]:
    """Gives each name at most one layer, by the first test that finds one."""
    pairs: dict[int, str] = {}
    waiting = list(names)
    for test in tests:
        for name in list(waiting):
            free = (at for at, layer in layers.items() if at not in pairs and test(name, layer))
            if (at := next(free, None)) is not None:
                pairs[at] = name
                waiting.remove(name)
    return pairs
