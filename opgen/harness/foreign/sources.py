"""Compiles someone else's C, for this machine or for another."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from opgen.emit.render import Files, render, render_declarations, render_library
from opgen.errors import BuildError, FileError, ToolError
from opgen.harness.foreign.adapter import adapter_headers
from opgen.harness.foreign.implementation import ForeignLibrary, Implementation
from opgen.plan.library import Library
from opgen.runtime.cache import cached_build
from opgen.runtime.compiler import Compiler, Progress, find_compiler
from opgen.runtime.shared_library import SharedLibrary, open_shared

_SHARED_LIBRARY = re.compile(r".*\.(so(\.\d+)*|dylib)")
_BUILT = (".o", ".a")
_NAME = "implementation.so"


def library_code(
    library: Library, compiler: Compiler, flags: Sequence[str], progress: Progress | None = None
) -> tuple[Files, list[str]]:
    """The files to compile, and what to link after them, to have the library's functions."""
    if not isinstance(library, ForeignLibrary):
        return render_library(library), []
    implementation, headers = library.implementation, adapter_headers(library.whole)
    all_flags = [*compile_flags(library), *flags]
    linked: list[str] = []
    with tempfile.TemporaryDirectory(prefix="opgen-") as name:
        for path, text in headers.items():
            (Path(name) / path).parent.mkdir(exist_ok=True)
            (Path(name) / path).write_text(text, "utf-8")
        # Only the compiler knows which headers a source reads, so nothing here is cached.
        for done, source in enumerate(implementation.sources, start=1):
            if _SHARED_LIBRARY.fullmatch(source.name):
                linked += link_arguments(source)
            elif source.suffix in _BUILT:
                linked.append(_by_content(source))
            else:
                built = Path(name) / "source.o"
                arguments = [f"-I{name}/include", *all_flags, "-c", str(source), "-o", str(built)]
                compiler.run([f"-ffile-prefix-map={name}=.", *arguments], implementation.folder)
                linked.append(_by_content(built))
            if progress:
                progress(done, len(implementation.sources))
    return headers, [*linked, *link_flags(implementation)]


def compile_flags(library: ForeignLibrary) -> list[str]:
    implementation = library.implementation
    folders = [f"-I{folder}" for folder in implementation.include]
    return ["-O2", *library.project.target.flags, *folders, *implementation.flags]


def link_flags(implementation: Implementation) -> list[str]:
    return [*implementation.link_flags, "-lm"]


def link_arguments(source: Path) -> list[str]:
    if _SHARED_LIBRARY.fullmatch(source.name):
        return [str(source), "-Xlinker", "-rpath", "-Xlinker", str(source.parent)]
    return [str(source)]


def load_foreign(library: ForeignLibrary, progress: Progress | None = None) -> SharedLibrary:
    compiler = find_compiler()
    files, linked = library_code(library, compiler, ["-fPIC"], progress)
    files["needed.c"] = render(library.project, "conformance/needed.c.j2", library=library)
    arguments = ["-shared", "-fPIC", "-Iinclude", "needed.c", *linked, "-o", _NAME]
    recipe = [compiler.identity, arguments]
    path = cached_build(_NAME, files, recipe, lambda folder: compiler.run(arguments, folder))
    try:
        return open_shared(path, render_declarations(library))
    except ToolError as error:
        if missing := re.search(r"undefined symbol: (\w+)", str(error)):
            cause = f"the implementation does not define {missing[1]}"
            if missing[1].startswith(f"{library.project.prefix}_"):
                cause += "; `opgen adapter` writes the functions that a project needs"
            raise BuildError(cause) from None
        raise


def _by_content(path: Path) -> str:
    """A copy whose name changes with its content, as the keys of later builds need."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}") from None
    name = f"linked{path.suffix}"

    def copy(folder: Path) -> None:
        (folder / name).write_bytes(content)

    return str(cached_build(name, {}, hashlib.sha256(content).hexdigest(), copy))
