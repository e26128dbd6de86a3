"""Keeps built files under a key of all that went into them."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import platformdirs

from opgen import host
from opgen.errors import FileError


def cache_folder() -> Path:
    return Path(
        os.environ.get("OPGEN_CACHE_DIR") or platformdirs.user_cache_dir("opgen")
    ).absolute()


def cached_build(
    name: str, files: Mapping[str, str], recipe: object, build: Callable[[Path], None]
) -> Path:
    """The file `name` that `build` makes in a folder of `files`. `recipe` is all else it uses.

    Only a finished file gets its final name, so a killed build or a second process does no harm.
    """
    inputs = [dict(files), recipe, host.architecture(), sorted(host.cpu_features())]
    key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]
    product = cache_folder() / f"{key}-{name}"
    if product.is_file():
        return product
    try:
        product.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="building-", dir=product.parent) as temporary:
            folder = Path(temporary)
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(text.encode())
            build(folder)
            with (folder / name).open("rb") as built:
                os.fsync(built.fileno())
            (folder / name).replace(product)
    except OSError as error:
        cause = f"cannot build here: {error.strerror}; set OPGEN_CACHE_DIR to another folder"
        raise FileError(product.parent, None, cause) from None
    return product
