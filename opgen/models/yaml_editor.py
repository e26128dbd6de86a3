"""Changes values in a YAML file, and leaves the rest of its text as its author had it."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from opgen.base.errors import FileError

_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BOM = "\ufeff"
_LINE_END = re.compile("\r\n|\r|\n")
_COMMENT = re.compile(r"(?<=\s)#.*")
# What ruamel.yaml spells in its own way.
_SPELLING = re.compile(r"\s*([\[\]{},:#])\s*|\s*(?:\bnull\b|~)|\b(True|TRUE|False|FALSE)\b")


class YamlEditor:
    """Change `root`, and then ask for `lines`.

    ruamel.yaml hangs a comment on the value before it, and drops it with that value. People write
    one above what it is about, so whole lines of comment are held here, by the line below them.
    """

    def __init__(self, content: bytes, path: Path) -> None:
        self._encoding = _UTF_16.get(content[:2], "utf-8")
        text = content.decode(self._encoding)
        self._start = _BOM if text.startswith(_BOM) else ""
        self._line_end = next(iter(_LINE_END.findall(text)), "\n")
        self.text = _LINE_END.sub("\n", text.removeprefix(_BOM))
        self._lines: list[str] = []
        self._above: list[list[str]] = [[]]
        for line in self.text.removesuffix("\n").split("\n") if self.text else ():
            if line.strip()[:1] in ("", "#"):
                self._above[-1].append(line)
            else:
                self._lines.append(line)
                self._above.append([])
        self._yaml = _round_trip("\n".join(self._lines))
        try:
            self.root: Any = self._yaml.load("\n".join([*self._lines, ""])) or CommentedMap()
        except YAMLError as error:
            cause = f"cannot be changed without loss: {getattr(error, 'problem', error)}"
            raise FileError(path, None, cause) from None

    def comments_above(self, node: Any) -> str:
        return "\n".join(self._above[node.lc.line])

    def dump(self) -> str:
        """Without the lines of comment."""
        self._yaml.dump(self.root, stream := io.StringIO())
        return stream.getvalue()

    def lines(self, is_dropped: Callable[[str], bool]) -> list[str]:
        return [line for line in self._merged(self.dump().split("\n")[:-1]) if not is_dropped(line)]

    def encode(self, lines: list[str]) -> bytes:
        text = self._start + "".join(line + self._line_end for line in lines)
        return text.encode(self._encoding)

    def _merged(self, new: list[str]) -> Iterator[str]:
        old = self._lines
        matcher = SequenceMatcher(None, [*map(_essence, old)], [*map(_essence, new)])
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            before, after = old[start:end], new[new_start:new_end]
            if _essence(" ".join(before)) == _essence(" ".join(after)):
                for number in range(start, end):
                    yield from (*self._above[number], old[number])
                continue
            pending = list(after)
            for number, line in enumerate(before, start):
                # A changed line's comments stay with the line that has its key.
                keys = [_key(each) for each in pending]
                survives = _key(line) in keys
                count = keys.index(_key(line)) if survives else 0
                yield from pending[:count]
                yield from (each for each in self._above[number] if survives or each.strip())
                if (comment := _COMMENT.search(line)) and not any(comment[0] in a for a in after):
                    yield f"{_indent(line)}{comment[0]}"
                yield from pending[count : count + survives]
                del pending[: count + survives]
            yield from pending
        yield from self._above[-1]


def block(values: Mapping[str, Any]) -> CommentedMap:
    """A line for each key."""
    return CommentedMap({flow(key): flow(value) for key, value in values.items()})


def flow(value: Any) -> Any:
    """All on one line."""
    if isinstance(value, str):  # PyYAML reads the file, and takes more words for booleans.
        return SingleQuotedScalarString(value) if yaml.safe_dump(value)[0] == "'" else str(value)
    if not isinstance(value, dict | list | tuple):
        return value
    node = block(value) if isinstance(value, dict) else CommentedSeq(map(flow, value))
    node.fa.set_flow_style()
    return node


def _round_trip(text: str) -> YAML:
    library = YAML()
    library.preserve_quotes, library.width = True, 2**30
    library.brace_single_entry_mapping_in_flow_sequence = True
    library.explicit_start = bool(re.search("^---", text, re.MULTILINE))
    item = re.search("^(?:layers|kernels):.*\n( *)(- +)", text, re.MULTILINE)
    offset, dash = (len(item[1]), len(item[2])) if item else (2, 2)
    library.indent(mapping=2, sequence=offset + dash, offset=offset)
    return library


def _essence(line: str) -> str:
    return _indent(line) + _SPELLING.sub(lambda m: m[1] or (m[2] or "").lower(), line.strip())


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _key(line: str) -> str:
    return line.partition(":")[0].strip()
