"""Finds and runs a C compiler."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from opgen.base import host
from opgen.base.errors import BuildError, ToolError
from opgen.native.cache import cached_build
from opgen.native.shell import join_command, split_command
from opgen.schema.project import Project

# Told how many files are compiled, and how many there are.
Progress = Callable[[int, int], None]

# Debian's clang-19 package has no plain `clang`.
CLANG_NAMES = ("clang", *(f"clang-{version}" for version in range(30, 13, -1)))

# Windows aligns the stack to 16 bytes, yet gcc spills AVX registers as if to 32 (its bug 54412).
_UNALIGNED_SPILLS = "-Wa,-muse-unaligned-vector-move"

_at_once = ContextVar[int | None]("compilers at once", default=None)


@dataclass(frozen=True)
class Compiler:
    """The `last` flags follow all others, and so win. `forced_headers` sums up what they add."""

    command: tuple[str, ...]
    last: tuple[str, ...] = ()
    forced_headers: str = ""

    @property
    def identity(self) -> list[object]:
        """Changes when the compiler does, and takes no process to learn."""
        programs = [Path(found).resolve() for word in self.command if (found := shutil.which(word))]
        stamps = ((str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in programs)
        return [self.command, *self.last, *filter(None, [self.forced_headers]), *stamps]

    def run(self, arguments: Sequence[str], folder: Path) -> None:
        # Given two values of such an option, gcc would link the library for neither.
        given = set(map(_machine_option, self.last)) - {None}
        kept = (word for word in arguments if _machine_option(word) not in given)
        command = [*self.command, *kept, *self.last]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
            )
        except OSError as error:
            raise ToolError(f"cannot run the compiler {command[0]}: {error.strerror}") from None
        if done.returncode:
            output = done.stdout + done.stderr  # Microsoft's linker reports on the first.
            raise BuildError(f"the compiler failed: {join_command(command)}\n{output[:6000]}")

    def compile_each(
        self,
        sources: Sequence[str],
        flags: Sequence[str],
        folder: Path,
        progress: Progress | None = None,
    ) -> list[str]:
        """Compiles the sources side by side, and returns the arguments that name their objects."""

        def compile_one(source: str) -> str:
            self.run([*flags, "-c", source, "-o", f"{source}.o"], folder)
            return f"{source}.o"

        objects: list[str] = []
        pool = ThreadPoolExecutor(_at_once.get() or host.usable_cores())
        try:
            for done in pool.map(compile_one, sources):
                objects.append(done)
                if progress:
                    progress(len(objects), len(sources))
        finally:
            pool.shutdown(cancel_futures=True)
        # Windows limits the length of a command.
        (folder / "objects.txt").write_bytes("\n".join(objects).encode())
        return ["@objects.txt"]


def _machine_option(word: str) -> str | None:
    name, equals, _ = word.partition("=")
    return name.replace("-march", "-mcpu") if equals and name.startswith("-m") else None


@contextmanager
def compiling_at_once(count: int | None) -> Iterator[None]:
    """None stands for the usable cores."""
    token = _at_once.set(count)
    try:
        yield
    finally:
        _at_once.reset(token)


def find_compiler(
    variable: str = "CC",
    names: Sequence[str] = ("cc", "gcc", "clang"),
    text: str | None = None,
    is_native: bool = True,
) -> Compiler:
    """The command in `text` or the environment variable, or else the first of `names` found."""
    text = os.environ.get(variable, "") if text is None else text
    try:
        chosen = [text] if _which(text) else split_command(text)
    except ValueError as error:
        raise ToolError(f"cannot read the command in {variable}: {error}") from None
    for command in [chosen] if chosen else [[name] for name in names]:
        if program := _which(command[0]):
            compiler = Compiler((program, *command[1:]))
            is_for_windows = host.WINDOWS and is_native
            return _with_flag_if_known(compiler, _UNALIGNED_SPILLS) if is_for_windows else compiler
    missing = f"{variable} is '{chosen[0]}', which is not" if chosen else f"no {names[0]} is"
    raise ToolError(
        f"a compiler is needed, but {missing} on the PATH. Install gcc or clang (Debian: "
        "`apt install build-essential`; macOS: `xcode-select --install`; Windows: MinGW-w64 or "
        f"LLVM), or set {variable}."
    )


def find_program(package: str, *names: str) -> str:
    """The first of `names` on the PATH. `package` is what Debian needs for it."""
    for name in names:
        if program := _which(name):
            return program
    raise ToolError(f"{names[0]} is not on the PATH (Debian: `apt install {package}`)")


def _which(name: str) -> str | None:
    # Before Python 3.12, `which` adds no .exe to a name that has a folder.
    found = shutil.which(name) or (host.WINDOWS and shutil.which(f"{name}.exe"))
    return str(Path(found).absolute()) if found else None


def _with_flag_if_known(compiler: Compiler, flag: str) -> Compiler:
    def probe(folder: Path) -> None:
        (folder / "known").touch()
        with suppress(BuildError):
            compiler.run([flag, "-c", "probe.c"], folder)
            (folder / "known").write_bytes(b"yes")

    source = {"probe.c": "typedef int anything;\n"}
    known = cached_build("known", source, [compiler.identity, flag], probe).read_bytes()
    return Compiler((*compiler.command, flag)) if known else compiler


def library_flags(project: Project) -> list[str]:
    """How opgen itself compiles a generated library, from its folder."""
    # Older compilers would leave a pack's missing primitive for the loader to find.
    undeclared = "-Werror=implicit-function-declaration"
    return ["-std=c99", project.level_flag, undeclared, *project.target.flags, "-Iinclude"]
