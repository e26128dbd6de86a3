"""Brings a project file up to date with its model, and changes only what came from the model."""

import itertools
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from opgen.base.errors import FileError
from opgen.base.files import real_path
from opgen.models.entries import (
    Entry,
    Keys,
    comment,
    kernel_entries,
    kernel_name,
    keys_digest,
    layer_entries,
    models_keys,
)
from opgen.models.importer import Imported
from opgen.models.matching import OLD_HEADING, Match, match_layers
from opgen.models.survey import quote
from opgen.models.yaml_editor import block, flow
from opgen.schema.imported import ImportRecord, digest, file_digest

_MARK = "#>"
_TRAINED = ("input_zero_point", "output_zero_point", "multiplier", "shift", "activation")
# The layers come last, so that a user can append more.
_SECTIONS = {
    "imported": "What came from the model, so that `opgen import --force` changes nothing else.",
    "kernels": "These nodes have dynamic shapes, so each call gives its shape and window.",
    "layers": "A shape is in N, C, spatial order, whatever the layout in memory.",
}


class Merge:
    """`content` is the new project file at `path`, and `constants` are its layers' files."""

    def __init__(
        self, imported: Imported, path: Path, folder: Path, only: Sequence[str], batch: int | None
    ) -> None:
        self.constants: dict[Path, bytes] = {}
        self.warnings: list[str] = []
        self._imported, self._path, self._settings = imported, path, imported.settings
        self._record = self._settings.record or ImportRecord(model="")
        self._root = self._settings.editor.root
        # The model's entries in the file. By id: the keys that a layer must get, and what is new.
        self._placed: list[tuple[str, Any, Entry]] = []
        self._wanted: dict[int, Keys] = {}
        self._added: set[int] = set()
        for key, value in self._settings.keys.items():
            self._set(key, flow(value))
        files = {_relative(file, folder): file_digest(file) for file in imported.files}
        record = {"model": flow(next(iter(files))), "only": flow(only), "batch": batch}
        record["files"] = block({name: found for name, found in files.items() if found})
        record["added"] = CommentedSeq(self._merge_kernels(kernel_entries(imported)))
        record["digests"] = block(self._merge_layers(layer_entries(imported)))
        for key in ("kernels", "layers"):
            if key in self._root and not self._root[key]:
                del self._root[key]
        self._set("imported", CommentedMap({key: item for key, item in record.items() if item}))
        if self._settings.project.self_test and "layers" not in self._root:
            self.warnings.append("self_test is kept, but `opgen generate` needs a layer for it")
        self.content = self._settings.editor.encode(self._lines())

    def _set(self, key: str, value: Any) -> None:
        """A new setting goes before the functions, but never above the file's opening comment."""
        later = list(_SECTIONS)[list(_SECTIONS).index(key) :] if key in _SECTIONS else _SECTIONS
        places = (max(at, 1) for at, each in enumerate(self._root) if each in later)
        if key in self._root:
            self._root[key] = value
        else:
            self._root.insert(next(places, len(self._root)), key, value)

    def _section(self, key: str) -> Any:
        if not self._root.get(key):
            self._set(key, CommentedSeq())
        return self._root[key]

    def _merge_kernels(self, entries: dict[str, Entry]) -> list[str]:
        items, recorded = self._section("kernels"), self._record.added
        for at, item in reversed(list(enumerate(items))):
            name = kernel_name(item)
            if name in recorded and name not in entries and len(item) == 3:
                del items[at]
        present, added = {kernel_name(item): item for item in items}, []
        is_empty = not self._settings.items("kernels")
        for name, entry in entries.items():
            if name in recorded or name not in present:
                added.append(name)
            if name not in present and (name not in recorded or is_empty):
                items.append(present.setdefault(name, block(entry.keys)))
                self._added.add(id(present[name]))
            if name in present:
                self._placed.append(("kernels", present[name], entry))
        return added

    def _merge_layers(self, entries: dict[str, Entry]) -> dict[str, str]:
        items, old = self._section("layers"), self._settings.items("layers")
        nodes, matches = list(items), match_layers(self._settings, entries)
        for match in matches:
            if match.current is None:
                self._remove(items, nodes[match.position], old[match.position], match)
        if not self._settings.record:
            theirs = {match.position for match in matches}
            self.warnings += [
                f"layer {layer.get('name')} is no node of this import; it is kept as your own"
                for at, layer in enumerate(old)
                if "node" in layer and at not in theirs
            ]
        by_name = {match.current: match for match in matches if match.current}
        first = min((match.position for match in by_name.values()), default=None)
        at = len(items) if first is None else _position(items, nodes[first])
        for name, entry in entries.items():
            if name in by_name:
                match = by_name[name]
                node = nodes[match.position]
                self._update(node, old[match.position], match, entry)
            elif name in self._record.digests and old:
                self.warnings.append(
                    f"layer {name} was deleted, and stays out while imported.digests names it"
                )
                continue
            else:
                node = block({"name": self._free_name(name), **entry.keys})
                items.insert(at, node)
                self._added.add(id(node))
                self._store_constants(node, name, entry, None)
            at = _position(items, node) + 1
            self._placed.append(("layers", node, entry))
        return {name: entry.digests for name, entry in entries.items()}

    def _remove(self, items: Any, node: Any, layer: Keys, match: Match) -> None:
        gone = f"layer {layer.get('name')} is no longer a node of the import"
        if any(self._edits(layer, self._record.digests[str(match.recorded)])):
            self.warnings.append(f"{gone}; as it was edited, it is kept as your own")
        else:
            self.warnings.append(f"{gone}, and is removed")
            del items[_position(items, node)]

    def _edits(self, layer: Keys, *versions: str) -> tuple[bool, bool]:
        """Whether its keys, and its constants, are those of none of the `versions`."""
        known = {None, *" ".join(versions).split()}
        file = self._constants_file(layer)
        return keys_digest(layer) not in known, (file and file_digest(file)) not in known

    def _update(self, node: Any, layer: Keys, match: Match, entry: Entry) -> None:
        keys, file, name = entry.keys, self._constants_file(layer), str(match.current)
        own_keys = own_constants = False
        if match.recorded:
            recorded = self._record.digests[match.recorded]
            own_keys, own_constants = self._edits(layer, recorded, entry.digests)
            if (own_keys or own_constants) and recorded != entry.digests:
                cause = (
                    f"layer {layer.get('name')} was edited, and the model has changed it too. Undo "
                    f"the edit, or keep the layer as your own: delete {match.recorded} from "
                    "imported.digests. Nothing was written"
                )
                raise FileError(self._path, self._settings.line("layers", match.position), cause)
            if layer.get("name") == match.recorded != name:
                node["name"] = flow(self._free_name(name))
        else:
            # With no record, only its comment tells an activation of the model's from the user's.
            if "activation" in layer and "fused" not in self._settings.editor.comments_above(node):
                keys = {"activation": layer["activation"], **keys}
            old = models_keys(layer).items()
            if lost := [f"{k}: {v}" for k, v in old if keys.get(k) != v and k not in _TRAINED]:
                self.warnings.append(f"layer {layer.get('name')} no longer has {', '.join(lost)}")
            if file and not file.name.startswith(f"{self._path.stem}-"):
                file = None
        if own_keys or own_constants:
            self.warnings.append(f"layer {layer.get('name')} keeps your edit of the model's values")
        if not own_keys:
            self._wanted[id(node)] = keys
            _assign(node, layer, keys)
        if not own_constants:
            self._store_constants(node, name, entry, file)

    def _constants_file(self, layer: Keys) -> Path | None:
        name = layer.get("constants")
        return self._path.parent / name if isinstance(name, str) else None

    def _store_constants(self, node: Any, name: str, entry: Entry, file: Path | None) -> None:
        """Never over the file of another layer."""
        if not entry.constants:
            node.pop("constants", None)
            return
        others = (
            dict(item.non_merged_items()) for item in self._root["layers"] if item is not node
        )
        taken = {os.path.normpath(f).lower() for f in map(self._constants_file, others) if f}
        is_shared = file and os.path.normpath(file).lower() in taken
        if not file or (is_shared and file_digest(file) != digest(entry.constants)):
            # With the project's name, as two projects in a folder may have layers of one name.
            files = (self._path.with_name(f"{self._path.stem}-{n}.npz") for n in _numbered(name))
            file = next(each for each in files if os.path.normpath(each).lower() not in taken)
            _put(node, "constants", file.name)
        self.constants[file] = entry.constants

    def _free_name(self, name: str) -> str:
        taken = {str(item.get("name")).lower() for item in self._root["layers"]}
        return next(each for each in _numbered(name) if each not in taken)

    def _lines(self) -> list[str]:
        editor = self._settings.editor
        if "<<" in editor.text:  # A layer may have inherited another's new values.
            layers = _read(editor.dump()).get("layers", ())
            for node, layer in zip(self._root.get("layers", ()), layers, strict=True):
                _assign(node, layer, self._wanted.get(id(node), models_keys(layer)))
        heading = [
            f"The layers of {quote(self._imported.model.name)}, from `opgen import`.",
            f"It rewrites the comments that start with {_MARK}, and keeps yours.",
            *dict.fromkeys(f"Warning: {gap.text}." for gap in self._imported.gaps),
        ]
        old_lines = set(comment([*heading, *_SECTIONS.values()], "#"))
        old_lines |= {line for _, _, e in self._placed for line in comment(e.notes, "  #")}

        def is_ours(line: str) -> bool:
            was_ours = line in old_lines or bool(OLD_HEADING.fullmatch(line))
            return line.lstrip().startswith(_MARK) or (was_ours and not self._settings.record)

        lines = self._with_notes(editor.lines(is_ours), heading)
        data = _read("\n".join(lines))
        layers = zip(self._root.get("layers", ()), data.get("layers", ()), strict=True)
        if data != _read(editor.dump()) or any(
            models_keys(layer) != self._wanted[id(node)]
            for node, layer in layers
            if id(node) in self._wanted
        ):
            cause = (
                "its aliases or its layout do not allow the model's changes; nothing was written"
            )
            raise FileError(self._path, None, cause)
        return lines

    def _with_notes(self, lines: list[str], heading: list[str]) -> list[str]:
        """Each note goes above its subject, and a blank line above what is new."""
        root: Any = yaml.compose("\n".join(lines), yaml.CSafeLoader)
        tops = {key.value: (key, value) for key, value in root.value}
        old_keys = self._settings.document.data if self._settings.document else {}
        notes = [(root.value[0][0], heading, False)]
        for key in {*(section for section, _, _ in self._placed), "imported"}:
            notes.append((tops[key][0], [_SECTIONS[key]], key not in old_keys))
        for section, node, entry in self._placed:
            at = _position(self._root[section], node)
            pair = {id(node), id(self._root[section][at - 1])}
            notes.append((tops[section][1].value[at], entry.notes, bool(at and pair & self._added)))
        for node, texts, is_new in sorted(notes, key=lambda note: note[0].start_mark.line)[::-1]:
            at = node.start_mark.line
            indent = " " * (len(lines[at]) - len(lines[at].lstrip()))
            lines[at:at] = [""] * (is_new and bool(lines[at - 1].strip())) + list(
                comment(texts, indent + _MARK)
            )
        return lines


def _read(text: str) -> Any:
    return yaml.load(text + "\n", yaml.CSafeLoader)


def _assign(node: Any, layer: Keys, keys: Keys) -> None:
    """Touches only the keys that differ, so that the others keep their spelling."""
    for key in models_keys(layer).keys() - keys.keys():
        node.pop(key, None)
    for key, value in keys.items():
        if key not in layer or layer[key] != value:
            _put(node, key, value)


def _put(node: Any, key: str, value: Any) -> None:
    if key in node:
        node[key] = flow(value)
    else:
        last = (at for at, each in enumerate(node) if at and each in ("constants", "node"))
        node.insert(next(last, len(node)), key, flow(value))


def _position(items: Collection[Any], node: Any) -> int:
    return next(at for at, item in enumerate(items) if item is node)


def _numbered(name: str) -> Iterable[str]:
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))


def _relative(file: Path, folder: Path) -> str:
    """A link, such as one to the latest model, is recorded as the link."""
    file, folder = real_path(file.parent) / file.name, real_path(folder)
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
