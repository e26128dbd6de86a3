"""Notices a FlatBuffer that is cut short. The format's Python library has no verifier."""

import struct
from functools import cache
from typing import Any

# What the library and its generated classes raise on offsets that lead nowhere.
DAMAGE = (struct.error, LookupError, ValueError, TypeError, AttributeError, AssertionError)


class StrictBytes(bytes):
    """Refuses a slice past its end, which would give a shortened string without complaint.

    One with no start only asks for at most so many bytes.
    """

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return super().__getitem__(key)
        if key.start is not None and max(key.start, key.stop or 0) > len(self):
            raise IndexError("it refers to bytes past its end")
        return StrictBytes(super().__getitem__(key))


def visit_all(root: Any) -> None:
    """Reads every field of every table, so that a missing part raises an exception."""
    pending, seen = [root], set()
    while pending:
        table = pending.pop()
        if not hasattr(table, "_tab") or (type(table), table._tab.Pos) in seen:
            continue
        seen.add((type(table), table._tab.Pos))
        scalars, vectors = _fields(table.__class__)
        pending += [getattr(table, name)() for name in scalars]
        for name in vectors:
            item, length = getattr(table, name), getattr(table, f"{name}Length")()
            if length and hasattr(item(length - 1), "_tab"):
                pending += map(item, range(length))


@cache
def _fields(table_type: Any) -> tuple[list[str], list[str]]:
    """The accessors of single values, and those of vectors."""
    names = [name for name in vars(table_type) if name[0].isupper()]
    vectors = [name for name in names if f"{name}Length" in names]
    helpers = tuple(name + end for name in vectors for end in ("Length", "IsNone", "AsNumpy"))
    scalars = [
        name
        for name in names
        if name not in helpers and getattr(table_type, name).__code__.co_argcount == 1
    ]
    return scalars, vectors
