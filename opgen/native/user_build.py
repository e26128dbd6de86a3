"""`--compiler` and `--cflags`: how someone's own build compiles C."""

import hashlib
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opgen.base.errors import FileError, InputError
from opgen.native.cache import scratch_folder
from opgen.native.compiler import CLANG_NAMES, Compiler, find_compiler
from opgen.native.shell import split_command

_PATH_OPTION = re.compile(
    r"(-I|-L|-B|-iquote|-isystem|-idirafter|-include|-imacros|--sysroot=?|--?specs=)(.*)"
)
_OTHER_OUTPUTS = ("-c", "-S", "-E", "-o", "-M", "-MM", "-fsyntax-only")


@dataclass(frozen=True)
class UserBuild:
    """`compiler` is gcc or clang, which stand for the target's, or a command."""

    compiler: str | None = None
    flags: tuple[str, ...] = ()

    @classmethod
    def parse(cls, compiler: str | None, cflags: Sequence[str]) -> "UserBuild":
        """Each of `cflags` is split as a shell would. @FILE stands for that file's flags."""
        if compiler is not None and not compiler.strip():
            raise InputError("--compiler is empty")
        words = [word for text in cflags for word in _split(text)]
        words = [w for word in words for w in (_read(word[1:]) if word[:1] == "@" else [word])]
        for word in (word for word in words if word in _OTHER_OUTPUTS):
            raise InputError(f"--cflags: leave out {word}; opgen says what is built")
        return cls(compiler, tuple(_with_absolute_paths(words)))

    def __bool__(self) -> bool:
        return bool(self.compiler or self.flags)

    def host_compiler(self) -> Compiler:
        if self.compiler == "clang":
            return find_compiler("--compiler", CLANG_NAMES, "")
        return find_compiler("--compiler", text=self.compiler) if self.compiler else find_compiler()

    def family(self) -> str | None:
        """gcc or clang."""
        if self.compiler in (None, "gcc", "clang"):
            return self.compiler
        command = [*self.command(), "--version"]
        banner = subprocess.run(command, capture_output=True, check=False).stdout
        return "clang" if b"clang" in banner else "gcc"

    def command(self) -> tuple[str, ...]:
        """Empty where the target's own compiler is meant."""
        if self.compiler in (None, "gcc", "clang"):
            return ()
        return find_compiler("--compiler", text=self.compiler, is_native=False).command

    def applied(self, compiler: Compiler, target_flags: Sequence[str]) -> Compiler:
        """Warnings are off: the firmware's build shows those, and has no test driver."""
        if not self.flags:
            return compiler
        compiler = replace(compiler, last=(*self.flags, "-w"))
        with scratch_folder() as name:
            (Path(name) / "empty.c").touch()
            compiler.run([*target_flags, "-E", "-dD", "-P", "empty.c", "-o", "empty.i"], Path(name))
            forced = hashlib.sha256((Path(name) / "empty.i").read_bytes()).hexdigest()
        return replace(compiler, forced_headers=forced)


def _split(text: str) -> list[str]:
    try:
        return split_command(text)
    except ValueError as error:
        raise InputError(f"cannot read --cflags: {error}") from None


def _read(name: str) -> list[str]:
    try:
        return _split(Path(name).read_text("utf-8-sig", "surrogateescape"))
    except OSError as error:
        raise FileError(name, None, f"cannot be read: {error.strerror}") from None


def _with_absolute_paths(words: Sequence[str]) -> Iterator[str]:
    """The compiler runs in another folder. A name that is no file here is left to its search."""

    def absolute(name: str) -> str:
        return str(Path(name).absolute()) if name and Path(name).exists() else name

    is_path = False
    for word in words:
        match = None if is_path else _PATH_OPTION.fullmatch(word)
        yield match[1] + absolute(match[2]) if match else absolute(word) if is_path else word
        is_path = bool(match and not match[2])
