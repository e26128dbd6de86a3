"""Keeps built files under a key of all that went into them."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from opgen.base import host
from opgen.base.errors import FileError
from opgen.base.resources import cache_folder


def scratch_folder(
    prefix: str = "opgen-", parent: Path | None = None
) -> tempfile.TemporaryDirectory[str]:
    """On Windows a virus scanner may still hold a file, which must not cost the result."""
    return tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)


def cached_build(
    name: str, files: Mapping[str, str], recipe: object, build: Callable[[Path], None]
) -> Path:
    """The file `name` that `build` makes in a folder of `files`. `recipe` is all else it uses.

    Only a finished file gets its final name, so a killed build or a second process does no harm.
    The name holds a digest of the file, as loading a damaged one could crash the process.
    """
    inputs = [dict(files), recipe, host.architecture(), sorted(host.cpu_features())]
    entry = cache_folder() / _digest(json.dumps(inputs, sort_keys=True).encode())
    try:
        for product in entry.glob(f"*-{name}"):
            if product.name.startswith(_digest(product.read_bytes())):
                return product
        entry.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder("building-", entry.parent) as temporary:
            folder = Path(temporary)
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(text.encode())
            build(folder)
            entry.mkdir(exist_ok=True)
            digest = _digest((folder / name).read_bytes())
            product = entry / f"{digest}-{name}"
            try:
                (folder / name).replace(product)
            except PermissionError:
                # Another process built the same file, and Windows cannot replace one in use.
                if _digest(product.read_bytes()) != digest:
                    raise
            return product
    except OSError as error:
        cause = f"cannot build here: {error.strerror}; set OPGEN_CACHE_DIR to another folder"
        raise FileError(entry.parent, None, cause) from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
