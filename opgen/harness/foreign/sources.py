"""Compiles someone else's C, for this machine or for another."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from opgen.base import host
from opgen.base.errors import BuildError, FileError, ToolError
from opgen.emit.render import Files, render, render_declarations, render_library
from opgen.harness.foreign.adapter import adapter_headers
from opgen.harness.foreign.implementation import ForeignLibrary
from opgen.native.cache import cached_build, scratch_folder
from opgen.native.compiler import Compiler, Progress, find_compiler
from opgen.native.shared_library import SharedLibrary, open_shared
from opgen.plan.library import Library

_SHARED_LIBRARY = re.compile(r".*\.(so(\.\d+)*|dylib|dll)")
_BUILT = (".o", ".a", ".obj", ".lib")
_CXX = (".cc", ".cpp", ".cxx", ".c++", ".C")
_C_STANDARD = re.compile(r"-std=(c|gnu)\d")
# A board has no C++ runtime library.
_BARE_CXX_FLAGS = ("-fno-exceptions", "-fno-rtti")
# As the loader, lld, GNU ld, Microsoft's linker and Apple's put it.
_UNDEFINED = re.compile(
    r"(?:undefined symbol: |undefined reference to `|unresolved external symbol |^ +\"_)"
    r"(operator \w+|[\w:]+)",
    re.MULTILINE,
)
_NAME = "implementation.so"
_SCRATCH_DECLARATIONS = """
void lend_scratch_of_{0}(void *room, size_t size, int where);
int32_t checked_scratch_of_{0}(int32_t status);
int scratches_of_{0}(void);
"""


def library_code(
    library: Library, compiler: Compiler, flags: Sequence[str], progress: Progress | None = None
) -> tuple[Files, list[str]]:
    """The files to compile, and what to link after them, to have the library's functions."""
    if not isinstance(library, ForeignLibrary):
        return render_library(library), []
    implementation, headers = library.implementation, adapter_headers(library.whole)
    all_flags = [*compile_flags(library), *flags]
    cxx_flags = _BARE_CXX_FLAGS if library.project.target.board else ()
    for_cxx = replace(compiler, last=tuple(f for f in compiler.last if not _C_STANDARD.match(f)))
    linked: list[str] = []
    with scratch_folder() as name:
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
                arguments = [f"-I{name}/include", *(cxx_flags if source.suffix in _CXX else ())]
                arguments += [*all_flags, "-c", str(source), "-o", str(built)]
                chosen = for_cxx if source.suffix in _CXX else compiler
                chosen.run([f"-ffile-prefix-map={name}=.", *arguments], implementation.folder)
                linked.append(_by_content(built))
            if progress:
                progress(done, len(implementation.sources))
    return headers, [*linked, *link_flags(library)]


def compile_flags(library: ForeignLibrary) -> list[str]:
    implementation = library.implementation
    folders = [f"-I{folder}" for folder in implementation.include]
    return ["-O2", *library.project.target.flags, *folders, *implementation.flags]


def link_flags(library: ForeignLibrary) -> list[str]:
    # Windows has mathematics in its C library, and Microsoft's linker knows no other.
    native_windows = host.WINDOWS and not library.project.target.board
    return [*library.implementation.link_flags, *([] if native_windows else ["-lm"])]


def link_arguments(source: Path) -> list[str]:
    if _SHARED_LIBRARY.fullmatch(source.name) and not host.WINDOWS:
        return [str(source), "-Xlinker", "-rpath", "-Xlinker", str(source.parent)]
    return [str(source)]


def load_foreign(library: ForeignLibrary, progress: Progress | None = None) -> SharedLibrary:
    compiler = find_compiler()
    files, linked = library_code(library, compiler, ["-fPIC"], progress)
    files["needed.c"] = render(library.project, "conformance/needed.c.j2", library=library)
    arguments = ["-shared", "-fPIC", "-Iinclude", "needed.c", *linked, "-o", _NAME]
    recipe = [compiler.identity, arguments]
    path = cached_build(_NAME, files, recipe, lambda folder: compiler.run(arguments, folder))
    with naming_missing_functions(library):
        scratch = _SCRATCH_DECLARATIONS.format(library.project.prefix)
        return open_shared(path, render_declarations(library) + scratch)


@contextmanager
def naming_missing_functions(library: Library) -> Iterator[None]:
    try:
        yield
    except (BuildError, ToolError) as error:
        missing = _UNDEFINED.search(str(error))
        if not missing or not isinstance(library, ForeignLibrary):
            raise
        cause = f"the implementation does not define {missing[1]}"
        if missing[1].startswith(f"{library.project.prefix}_"):
            cause += "; `opgen adapter` writes the functions that a project needs"
        elif isinstance(error, BuildError):
            cause += f"\n{error}"
        raise BuildError(cause) from None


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
