"""Brings a folder up to date, and touches only files that opgen wrote there."""

import hashlib
import json
import os
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter, ValidationError

from opgen.emit.environment import BANNER
from opgen.emit.render import Files
from opgen.errors import FileError

MANIFEST = ".opgen-files.json"

_MARK = BANNER.partition(".")[0].encode()


@dataclass(frozen=True)
class Changes:
    """`kept` files are no longer wanted, but were edited since opgen wrote them."""

    written: tuple[str, ...]
    removed: tuple[str, ...]
    unchanged: tuple[str, ...]
    kept: tuple[str, ...]

    @property
    def stale(self) -> bool:
        return bool(self.written or self.removed)


def compare(files: Files, folder: Path) -> Changes:
    """What `write` would do. Writes nothing."""
    written: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    kept: list[str] = []
    for name, text in files.items():
        (unchanged if _content(folder / name) == text.encode() else written).append(name)
    for name, digest in _read_manifest(folder).items():
        if name not in files and (content := _content(folder / name)) is not None:
            (removed if _digest(content) == digest else kept).append(name)
    return Changes(tuple(written), tuple(removed), tuple(unchanged), tuple(kept))


def write(files: Files, folder: Path) -> Changes:
    if folder.is_file():
        raise FileError(folder, None, "is a file; the output must be a folder")
    changes = compare(files, folder)
    earlier = _read_manifest(folder)
    for name in changes.written:
        _check_replaceable(folder / name, earlier.get(name))
    wanted = {name: _digest(text.encode()) for name, text in files.items()}
    staged: dict[Path, Path] = {}
    try:
        # All is staged before any is replaced, so a full disk leaves the old library whole.
        for name in changes.written:
            _stage(folder / name, files[name].encode(), staged)
        # Listing both generations first lets the next run finish an interrupted one.
        _write_manifest(folder, wanted | earlier)
        for name in changes.removed:
            (folder / name).unlink()
            _remove_empty_parents(folder, name)
        for path, temporary in staged.items():
            temporary.replace(path)
        _write_manifest(folder, wanted)
    except OSError as error:
        raise FileError(folder, None, f"cannot be written: {error.strerror}") from None
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
    return changes


def write_whole(path: Path, content: bytes) -> None:
    """Replaces one file in a single step."""
    staged: dict[Path, Path] = {}
    try:
        _stage(path, content, staged)
        staged[path].replace(path)
    except OSError as error:
        raise FileError(path, None, f"cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError, KeyError):
            staged[path].unlink()


def _stage(path: Path, content: bytes, staged: dict[Path, Path]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged[path] = path.with_name(f".{uuid.uuid4().hex}.tmp")
    staged[path].write_bytes(content)


def _check_replaceable(path: Path, digest: str | None) -> None:
    if not os.path.lexists(path):
        return
    content = None if path.is_symlink() else _content(path)
    if content is not None and digest and (_MARK in content or _digest(content) == digest):
        return
    raise FileError(
        path,
        None,
        "opgen did not write this file, and will not overwrite it; "
        "move it away, or choose another folder",
    )


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _read_manifest(folder: Path) -> dict[str, str]:
    content = _content(folder / MANIFEST)
    if content is None:
        return {}
    try:
        entries = TypeAdapter(dict[str, str]).validate_json(content)
    except ValidationError:
        cause = "this list of generated files is damaged; delete it and the files that opgen wrote"
        raise FileError(folder / MANIFEST, None, cause) from None
    root = folder.resolve()
    return {n: d for n, d in entries.items() if (root / n).parent.resolve().is_relative_to(root)}


def _write_manifest(folder: Path, entries: dict[str, str]) -> None:
    content = (json.dumps(entries, indent=1, sort_keys=True) + "\n").encode()
    if _content(folder / MANIFEST) != content:
        write_whole(folder / MANIFEST, content)


def _remove_empty_parents(folder: Path, name: str) -> None:
    with suppress(OSError):
        for parent in PurePosixPath(name).parents[:-1]:
            (folder / parent).rmdir()
