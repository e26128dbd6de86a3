"""Names that belong to one C file, so that a library also compiles as one translation unit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from opgen.symbolic.terms import Call, spell

# Jinja gives an imported macro no variables, so the file that is being written is kept here.
_FILE = ContextVar[tuple[str, str]]("the library's prefix, and the file's owner")


@contextmanager
def owned_by(prefix: str, owner: str) -> Iterator[None]:
    token = _FILE.set((prefix, owner))
    try:
        yield
    finally:
        _FILE.reset(token)


def own(name: str) -> str:
    """In the file of the layer `pool`, `fold` is `fold_of_pool` and `row_t` is `row_of_pool_t`."""
    prefix, owner = _FILE.get()
    stem = name.removesuffix("_t")
    private = f"{stem}_of_{owner}{name[len(stem) :]}"
    # Only public names start with the prefix.
    return f"the_{private}" if private.startswith(f"{prefix}_") else private


@dataclass(frozen=True)
class OwnCall(Call):
    """A call of one of the file's own functions."""

    def __str__(self) -> str:
        return f"{own(self.function)}({', '.join(map(spell, self.arguments))})"
