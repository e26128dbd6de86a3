"""Marks the C that a pack wrote with its file and line, to say where a compiler's error lies."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream

from opgen.base.resources import TEMPLATE_DIR
from opgen.schema.document import Document

_OPEN, _MIDDLE, _CLOSE = "\ue000", "\ue001", "\ue002"
_MARK = re.compile(f"({_OPEN}.*?{_MIDDLE}|{_CLOSE})", re.DOTALL)
# Laying out changes only spaces, and the stars of comments.
_LAYOUT = re.compile(r"[\s*]")


class PackMarks(Extension):
    """Encloses each line and each `{{ }}` of a pack's template in marks."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        path = stream.filename
        if path is None or Path(path).is_relative_to(TEMPLATE_DIR):
            yield from stream
            return
        for token in stream:
            line = token.lineno
            if token.type == "data":
                lines = enumerate(token.value.split("\n"), line)
                yield Token(line, "data", "\n".join(_marked(text, path, n) for n, text in lines))
            elif token.type == "variable_begin":
                yield from (Token(line, "data", _opening(path, line)), token)
            elif token.type == "variable_end":
                yield from (token, Token(line, "data", _CLOSE))
            else:
                yield token


def closed(expression: str) -> str:
    """A comment on its last line must not swallow the C that follows."""
    return expression + "\n" * ("//" in expression.rpartition("\n")[2])


def written_in(text: str, document: Document, key: str) -> str:
    """Marks the C that a YAML file gives under `key`."""
    return _marked(closed(text), str(document.path), document.line((key,)))


def origin(marked: str, text: str, line: int, column: int) -> str | None:
    """The `file:line` in a pack that wrote this place of `text`, which is `marked` laid out."""
    *above, last = text.split("\n")[:line]
    left = len(_LAYOUT.sub("", "".join(above) + last.encode()[:column].decode(errors="ignore")))
    if _LAYOUT.sub("", _MARK.sub("", marked)) != _LAYOUT.sub("", text):
        return None  # The template took its own output apart, marks and all.
    places: list[str] = []
    ended: list[str] = []
    for piece in _MARK.split(marked):
        if piece.startswith(_OPEN):
            places.append(piece[1:-1])
        elif piece == _CLOSE:
            places, ended = places[:-1], places[-1:]
        elif left <= len(letters := _LAYOUT.sub("", piece)):
            # A bracket too many or too few shows only where the pack's expression is closed.
            places = places or ([] if letters[:left].strip(");") else ended)
            break
        else:
            left -= len(letters)
    return places[-1] if places else None


def _marked(text: str, path: str, line: int) -> str:
    return f"{_opening(path, line)}{text}{_CLOSE}" if text.strip() else text


def _opening(path: str, line: int) -> str:
    return f"{_OPEN}{path}:{line}{_MIDDLE}"
