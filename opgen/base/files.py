"""Writes files whole, and through links and devices."""

import os
import re
import shutil
import signal
import stat
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from opgen.base.errors import FileError

_TEMPORARY = re.compile(r"\.(opgen-)?[0-9a-f]{32}\.tmp")
_ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_STANDARD_OUTPUTS = (1, 2)
_UNWRITABLE = {stat.S_IFDIR: "a folder", stat.S_IFBLK: "a disk", stat.S_IFSOCK: "a socket"}


def write_whole(path: Path, content: bytes) -> None:
    """Replaces a file in a single step. A device or a pipe just gets the bytes."""
    check_writable(path)
    with writing(path):
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
        else:
            with uninterrupted(), staged(path, content) as (temporary, destination):
                temporary.replace(destination)


def write_together(files: Mapping[Path, bytes]) -> None:
    """Writes all of `files`, in order, or leaves each as it was. A stream could not be undone."""
    with uninterrupted(), ExitStack() as temporaries, ExitStack() as undo:
        moves = {}
        for path, content in files.items():
            check_writable(path)
            if is_stream(path):
                raise FileError(path, None, "is a device or a pipe; this output must be a file")
            with writing(path):
                moves[path] = temporaries.enter_context(staged(path, content))
        for path, (temporary, destination) in moves.items():
            with writing(path):
                if destination.exists():
                    copy, _ = temporaries.enter_context(staged(path, destination.read_bytes()))
                    temporary.replace(destination)
                    undo.callback(copy.replace, destination)
                else:
                    temporary.replace(destination)
                    undo.callback(destination.unlink)
        undo.pop_all()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C or a request to end takes effect once the block is over."""
    received: list[int] = []
    # Python runs handlers in its main thread alone, and no other may set them.
    numbers = _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in numbers
        if signal.getsignal(number) is not None  # One that C code set could not be put back.
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for each in received:
            signal.raise_signal(each)


@contextmanager
def staged(path: Path, content: bytes) -> Iterator[tuple[Path, Path]]:
    """A temporary file with `content`, and the file to replace with it: where `path` leads."""
    destination = real_path(path)
    destination.parent.mkdir(parents=True, exist_ok=True)
    temporary = destination.with_name(f".opgen-{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(content)
        with suppress(OSError):
            shutil.copymode(destination, temporary)
        yield temporary, destination
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_temporaries(folder: Path) -> None:
    """Removes the temporary files that a killed run left."""
    for path in folder.glob(".*.tmp"):
        if name := _TEMPORARY.fullmatch(path.name):
            with suppress(OSError):
                # The first release's have no mark in their name.
                if name[1] or not path.stat().st_size or b"opgen" in path.read_bytes():
                    path.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(path, None, f"cannot be written: {error.strerror}") from None


def check_writable(path: Path) -> None:
    """Refuses what is sure to fail, before the work that would fill the file."""
    with writing(path), suppress(FileNotFoundError):
        kind = _UNWRITABLE.get(stat.S_IFMT(path.stat().st_mode))
        if kind and not is_stream(path):
            raise FileError(path, None, f"is {kind}; the output must be a file")


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuses an output that is one of `inputs`, under any name."""
    for each in inputs:
        if is_same_file(path, each):
            raise FileError(path, None, "is an input of this command; choose another output")


def is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def is_stream(path: Path) -> bool:
    """A device, a pipe, or whatever this process's own output goes to."""
    with suppress(OSError):
        status = path.stat()
        if stat.S_ISCHR(status.st_mode) or stat.S_ISFIFO(status.st_mode):
            return True
        # /dev/stdout is a link to a plain file when the output is redirected.
        return path.is_symlink() and any(
            os.path.samestat(status, os.fstat(number)) for number in _STANDARD_OUTPUTS
        )
    return False


def real_path(path: Path) -> Path:
    """Unlike Path.resolve, it raises nothing for a loop of links."""
    return Path(os.path.realpath(path))
