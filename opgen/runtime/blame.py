"""Traces a compiler's error back to the line of the pack's template that wrote the C."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opgen.emit.render import Files
from opgen.errors import BuildError
from opgen.plan.library import Library

_ERROR = re.compile(r"^(src/[^:\n]+):(\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_JINJA_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}")
_STATEMENT_END = re.compile(r"[;{}/]$|^#|^$")


@contextmanager
def blaming_packs(library: Library, files: Files) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        found = _ERROR.search(str(error))
        template = found and _pack_template(library, found[1])
        if not found or not template:
            raise
        path, line = _origin(_statement(files[found[1]], int(found[2])), *template)
        cause = f"the C from this template does not compile: {found[3]}"
        raise BuildError(f"{path}:{line}: {cause}\n{error}") from None


def _pack_template(library: Library, source: str) -> tuple[Path, str] | None:
    """The folder and name of the operator's template, or else the target's, if a pack has it."""
    project = library.project
    names = [f.operator.template for f in library.functions if source == f"src/{f.symbol}.c"]
    if project.target.vectors and (names or f"{project.prefix}_vec_" in source):
        names.append(project.target.vectors.template)
    packs = project.catalog.template_dirs[1:]
    return next(((p, name) for name in names for p in packs if (p / name).is_file()), None)


def _statement(text: str, number: int) -> str:
    """The statement on this line, which may be wrapped over several, without its spaces."""
    statement = ""
    for at, line in enumerate(text.splitlines(), start=1):
        statement += "".join(line.split())
        if _STATEMENT_END.search(line):
            if at >= number:
                break
            statement = ""
    return statement


def _origin(statement: str, folder: Path, name: str) -> tuple[Path, int]:
    """The line that spells out the most of the statement, or else the template's first."""
    best, origin = 2, (folder / name, 1)
    for path in (folder / name, *sorted(folder.rglob("*.j2"))):
        for number, line in enumerate(path.read_bytes().splitlines(), start=1):
            pieces = _JINJA_TAG.split("".join(line.decode(errors="replace").split()))
            length = sum(map(len, pieces))
            if length > best and re.search(
                ".*".join(map(re.escape, filter(None, pieces))), statement
            ):
                best, origin = length, (path, number)
    return origin
