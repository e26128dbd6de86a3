"""Finds and runs a C compiler."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from opgen.errors import BuildError, ToolError
from opgen.schema.project import Project

# Told how many files are compiled, and how many there are.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]

    @property
    def identity(self) -> list[object]:
        """Changes when the compiler does, and takes no process to learn."""
        programs = [Path(found).resolve() for word in self.command if (found := shutil.which(word))]
        return [self.command, *((str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in programs)]

    def run(self, arguments: Sequence[str], folder: Path) -> None:
        command = [*self.command, *arguments]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
            )
        except OSError as error:
            raise ToolError(f"cannot run the compiler {command[0]}: {error.strerror}") from None
        if done.returncode:
            raise BuildError(f"the compiler failed: {shlex.join(command)}\n{done.stderr[:6000]}")

    def compile_each(
        self,
        sources: Sequence[str],
        flags: Sequence[str],
        folder: Path,
        progress: Progress | None = None,
    ) -> list[str]:
        """Compiles the sources side by side, and returns their objects."""

        def compile_one(source: str) -> str:
            self.run([*flags, "-c", source, "-o", f"{source}.o"], folder)
            return f"{source}.o"

        objects: list[str] = []
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for done in pool.map(compile_one, sources):
                objects.append(done)
                if progress:
                    progress(len(objects), len(sources))
        finally:
            pool.shutdown(cancel_futures=True)
        return objects


def find_compiler(variable: str = "CC", names: Sequence[str] = ("cc", "gcc", "clang")) -> Compiler:
    """The command in the environment variable, or else the first of `names` on the PATH."""
    try:
        chosen = shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise ToolError(f"cannot read the command in {variable}: {error}") from None
    for command in [chosen] if chosen else [[name] for name in names]:
        if program := shutil.which(command[0]):
            return Compiler((str(Path(program).absolute()), *command[1:]))
    missing = f"{variable} is {chosen[0]!r}, which is not" if chosen else f"no {names[0]} is"
    raise ToolError(
        f"a compiler is needed, but {missing} on the PATH. Install gcc or clang (Debian: "
        f"`apt install build-essential`; macOS: `xcode-select --install`), or set {variable}."
    )


def find_program(package: str, *names: str) -> str:
    """The first of `names` on the PATH. `package` is what Debian needs for it."""
    for name in names:
        if program := shutil.which(name):
            return str(Path(program).absolute())
    raise ToolError(f"{names[0]} is not on the PATH (Debian: `apt install {package}`)")


def library_flags(project: Project) -> list[str]:
    """How opgen itself compiles a generated library, from its folder."""
    # Older compilers would leave a pack's missing primitive for the loader to find.
    undeclared = "-Werror=implicit-function-declaration"
    return ["-std=c99", project.level_flag, undeclared, *project.target.flags, "-Iinclude"]
