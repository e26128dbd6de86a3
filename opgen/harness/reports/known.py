"""The file of known findings. A line has a target, a function and a rule, and may end in # text."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from opgen.base.errors import FileError, unknown
from opgen.base.files import write_whole
from opgen.harness.failures.findings import Finding

# A function's name and a rule.
Entry = tuple[str, str]

_HEADING = "# Findings that `opgen test --known` accepts: target, function, rule.\n"
_MOST_BYTES = 2 * 2**20
# An accepted wrong value must not hide one of these, which may come to have the same rule.
_GRAVE_KINDS = {"fault": " (a crash)", "hang": " (a hang)", "write": " (a stray write)"}


def entry_of(finding: Finding) -> Entry:
    failure = finding.smallest
    return failure.case.function.symbol, finding.rule + _GRAVE_KINDS.get(failure.kind, "")


@dataclass(frozen=True)
class KnownFile:
    """`lines` has each line, with its entry if that is for `target`."""

    path: Path
    target: str
    lines: list[tuple[str, Entry | None]]
    encoding: str

    @classmethod
    def read(
        cls, path: Path, target: str, targets: Collection[str], may_be_missing: bool = False
    ) -> "KnownFile":
        try:
            with path.open("rb") as file:
                content = file.read(_MOST_BYTES + 1)
        except OSError as error:
            is_missing = isinstance(error, FileNotFoundError)
            if not (is_missing and may_be_missing):
                hint = "; --update-known writes it" * is_missing
                raise FileError(path, None, f"cannot be read: {error.strerror}{hint}") from None
            content = _HEADING.encode()
        if len(content) > _MOST_BYTES:
            raise FileError(path, None, f"is larger than the limit of {_MOST_BYTES} bytes")
        try:
            text = content.decode(encoding := json.detect_encoding(content), "surrogateescape")
        except UnicodeError:
            raise FileError(path, None, "is not UTF-8 or UTF-16 text") from None
        lines: list[tuple[str, Entry | None]] = []
        for number, line in enumerate(text.splitlines(keepends=True), start=1):
            words = line.partition("#")[0].split()
            if len(words) in (1, 2):
                raise FileError(path, number, "expected a target, a function and a rule")
            if words and words[0] not in targets:
                raise FileError(path, number, unknown("target", words[0], targets))
            lines.append((line, (words[1], " ".join(words[2:])) if target in words[:1] else None))
        return cls(path, target, lines, encoding)

    @property
    def entries(self) -> frozenset[Entry]:
        return frozenset(entry for _, entry in self.lines if entry)

    def update(self, new: Collection[Entry], gone: Collection[Entry]) -> None:
        """Every other line stays as it is."""
        end = "\r\n" if any(line.endswith("\r\n") for line, _ in self.lines) else "\n"
        lines = [line.rstrip("\r\n") for line, entry in self.lines if entry not in gone]
        lines += (f"{self.target}  {function}  {rule}" for function, rule in sorted(new))
        if new or gone or not self.path.exists():
            text = "".join(line + end for line in lines)
            write_whole(self.path, text.encode(self.encoding, "surrogateescape"))
