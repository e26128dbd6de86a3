"""Types of values that people may write in more than one way."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema


def lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def one_or_list(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def any_case(words: Iterable[str]) -> dict[str, Any]:
    """The schema of one of `words`. Editors offer the enum; patterns have no flag for case."""
    names = list(words)
    either = (re.sub("[a-z]", lambda m: f"[{m[0]}{m[0].upper()}]", name) for name in names)
    return {"anyOf": [{"enum": names}, {"type": "string", "pattern": f"^({'|'.join(either)})$"}]}


_TEXTS_SCHEMA = WithJsonSchema(one_or_list({"type": "string"}))

Texts = Annotated[tuple[str, ...], BeforeValidator(listed), _TEXTS_SCHEMA]
Word = Annotated[str, BeforeValidator(lower)]
Words = Annotated[tuple[Word, ...], Field(min_length=1), BeforeValidator(listed), _TEXTS_SCHEMA]
