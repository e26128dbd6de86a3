"""Brings a folder up to date, and touches only files that opgen wrote there."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock

from opgen.base.errors import FileError
from opgen.base.files import real_path, remove_temporaries, staged, uninterrupted, writing
from opgen.emit.environment import BANNER
from opgen.emit.manifest import Manifest, read_content
from opgen.emit.ownership import other_owner, owner_name
from opgen.emit.render import Files

_LOCK = ".opgen-lock"
_MARK = BANNER.partition(".")[0].encode()


@dataclass(frozen=True)
class Changes:
    """`kept` files are no longer wanted, but someone has put their own in opgen's place."""

    written: tuple[str, ...]
    removed: tuple[str, ...]
    unchanged: tuple[str, ...]
    kept: tuple[str, ...]

    @property
    def stale(self) -> bool:
        return bool(self.written or self.removed)


def compare(files: Files, folder: Path) -> Changes:
    """What `write` would do. Writes nothing."""
    _check_folder(folder)
    written: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    kept: list[str] = []
    for name, text in files.items():
        (unchanged if read_content(folder / name) == text.encode() else written).append(name)
    manifest = Manifest.read(folder)
    for name in manifest.digests:
        if name not in files and (content := read_content(folder / name)) is not None:
            # Through a link, a wrong list could name anyone's file, so the banner must agree.
            inside = real_path((folder / name).parent).is_relative_to(real_path(folder))
            is_ours = _MARK in content or (inside and manifest.lists(name, content))
            (removed if is_ours else kept).append(name)
    return Changes(tuple(written), tuple(removed), tuple(unchanged), tuple(kept))


def write(files: Files, folder: Path, project: Path, force: bool = False) -> Changes:
    """`files` come from the file `project`. Only `force` replaces edits, or another's files."""
    _check_folder(folder)
    if not os.access(folder, os.W_OK) and not (changes := compare(files, folder)).stale:
        return changes
    with writing(folder), _locked(folder):
        changes, earlier = compare(files, folder), Manifest.read(folder)
        present = [name for name in earlier.digests if (folder / name).exists()]
        other = not force and other_owner(project, folder, earlier.owner, present, files)
        if other and not changes.stale:
            return changes
        if other:
            cause = f"holds {other}; choose another folder, or add --force to replace it"
            raise FileError(folder, None, cause)
        for name in changes.written:
            _check_replaceable(folder, name, files[name], earlier)
        if not force:
            _refuse_edits(folder, changes, earlier)
        _tidy(folder, [*files, *earlier.digests])
        contents = {name: text.encode() for name, text in files.items()}
        wanted = Manifest.of(owner_name(project, folder), contents)
        with ExitStack() as stack:
            # All is staged before any is replaced, so a full disk leaves the old library whole.
            moves = [stack.enter_context(staged(folder / n, contents[n])) for n in changes.written]
            # Listing both generations first lets the next run finish an interrupted one.
            wanted.including(earlier).write(folder)
            for name in changes.removed:
                _remove(folder, name)
            for temporary, destination in moves:
                temporary.replace(destination)
        wanted.write(folder)
    return changes


def _check_folder(folder: Path) -> None:
    with writing(folder):
        if folder.exists() and not folder.is_dir():
            raise FileError(folder, None, "is a file; the output must be a folder")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Makes runs on one folder take turns. The system frees the lock of a killed one."""
    real_path(folder).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK), uninterrupted():
        try:
            yield
        finally:
            # A waiting run notices, and locks a new file. On Windows filelock removes it itself.
            with suppress(OSError):
                (folder / _LOCK).unlink()


def _check_replaceable(folder: Path, name: str, text: str, manifest: Manifest) -> None:
    path = folder / name
    if not path.exists():
        return
    if name in manifest.digests and (content := read_content(path)) is not None:
        has_no_banner = _MARK not in text.encode()  # As JSON has no comments.
        if _MARK in content or has_no_banner or manifest.lists(name, content):
            return
    raise FileError(
        path,
        None,
        "opgen did not write this file, and will not overwrite it; "
        "move it away, or choose another folder",
    )


def _refuse_edits(folder: Path, changes: Changes, manifest: Manifest) -> None:
    edited = [
        name
        for name in changes.written + changes.removed
        if (content := read_content(folder / name)) is not None
        and not manifest.lists(name, content)
    ]
    if edited:
        cause = f"edited since opgen wrote it: {', '.join(edited)}"
        raise FileError(folder, None, f"{cause}; move your edits away, or add --force to lose them")


def _tidy(folder: Path, names: list[str]) -> None:
    """A killed run may have wanted other files than this one, so all subfolders are looked at."""
    subfolders = [path for path in folder.iterdir() if os.path.isdir(path)]  # noqa: PTH112
    for each in {folder, *subfolders, *(real_path(folder / name).parent for name in names)}:
        with suppress(OSError):
            remove_temporaries(each)


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink()
    with suppress(OSError):
        for parent in PurePosixPath(name).parents[:-1]:
            # On Windows, rmdir would remove a link to a folder that is not empty.
            if real_path(folder / parent) == real_path(folder) / parent:
                (folder / parent).rmdir()
