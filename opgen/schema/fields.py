"""Types of values that people may write in more than one way."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema


def lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def one_or_list(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item}]}


_TEXTS_SCHEMA = WithJsonSchema(one_or_list({"type": "string"}))

Texts = Annotated[tuple[str, ...], BeforeValidator(listed), _TEXTS_SCHEMA]
Word = Annotated[str, BeforeValidator(lower)]
Words = Annotated[tuple[Word, ...], Field(min_length=1), BeforeValidator(listed), _TEXTS_SCHEMA]
