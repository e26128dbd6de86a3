"""A folder's list of the files that opgen wrote there."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from pydantic import TypeAdapter, ValidationError

from opgen.base.errors import FileError
from opgen.base.files import write_whole

MANIFEST = ".opgen-files.json"

# No file has this name, so the first release reads past it.
_OWNER = "<project>"
_DAMAGED = "this list of generated files is damaged; delete it and the files that opgen wrote"


@dataclass(frozen=True)
class Manifest:
    """A file has a digest for each content that it may have: two, while it is being replaced."""

    owner: str | None = None
    digests: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, owner: str | None, contents: dict[str, bytes]) -> "Manifest":
        return cls(owner, {name: [_digest(content)] for name, content in contents.items()})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        content = read_content(folder / MANIFEST)
        if content is None:
            return cls()
        try:
            entries = TypeAdapter(dict[str, str]).validate_json(content)
        except ValidationError:
            raise FileError(folder / MANIFEST, None, _DAMAGED) from None
        owner = entries.pop(_OWNER, None)
        return cls(owner, {n: digests.split() for n, digests in entries.items() if _is_inside(n)})

    def write(self, folder: Path) -> None:
        entries = {name: " ".join(digests) for name, digests in self.digests.items()}
        entries |= {_OWNER: self.owner} if self.owner else {}
        content = (json.dumps(entries, indent=1, sort_keys=True) + "\n").encode()
        if read_content(folder / MANIFEST) != content:
            write_whole(folder / MANIFEST, content)

    def lists(self, name: str, content: bytes) -> bool:
        return _digest(content) in self.digests.get(name, ())

    def including(self, earlier: "Manifest") -> "Manifest":
        both = {
            name: sorted({*self.digests.get(name, ()), *earlier.digests.get(name, ())})
            for name in self.digests | earlier.digests
        }
        return Manifest(self.owner, both)


def read_content(path: Path) -> bytes | None:
    """A plain file's bytes, without the CRs that git may add on Windows."""
    try:
        return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _is_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # It splits at both kinds of slash.
    return not path.anchor and ".." not in path.parts
