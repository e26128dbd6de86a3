"""Traces a compiler's error back to the line of the pack that wrote the C."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from opgen.base.errors import BuildError, FileError
from opgen.emit.marks import origin
from opgen.emit.render import library_sources
from opgen.plan.library import Library

# The first error, with its notes: one inside a macro has the macro's use in a note.
_ERROR = re.compile(r"error: (.*)(?:\n(?!.*(?:error|warning): ).*)*")
_PLACE = re.compile(r"^(?:\./)?(src/[^:\n]+):(\d+):(\d+): ", re.MULTILINE)


@contextmanager
def blaming_packs(library: Library) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        said = str(error)
        found = _ERROR.search(said)
        start = said.rfind("\n", 0, found.start()) + 1 if found else 0
        if not found or not (place := _place(library, said[start : found.end()], found[1])):
            raise
        raise BuildError(f"{place}: its C does not compile: {found[1]}\n{error}") from None


def _place(library: Library, diagnostic: str, cause: str) -> str | None:
    sources = library_sources(library)
    for path, line, column in _PLACE.findall(diagnostic):
        with suppress(KeyError, FileError):
            source = sources[path]
            if place := origin(source.fill(marked=True), source.render(), int(line), int(column)):
                return place
    # No line of a target's template is at fault where it lacks a primitive.
    vectors, packs = library.project.target.vectors, library.project.catalog.template_dirs[1:]
    paths = [pack / vectors.template for pack in packs if vectors]
    lacking = re.search(r"\b(vec|pos)_\w", cause)
    return next((str(path) for path in paths if lacking and path.is_file()), None)
