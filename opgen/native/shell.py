"""Commands as text, in the syntax of this machine's shell."""

import re
import shlex
import subprocess
from collections.abc import Sequence

from opgen.base import host


def split_command(text: str) -> list[str]:
    """On Windows a backslash is part of a path, and only double quotes group words."""
    if not host.WINDOWS:
        return shlex.split(text)
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.escape, lexer.commenters = True, '"', "", ""
    return list(lexer)


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if host.WINDOWS else shlex.join(words)


def batch_arguments(words: Sequence[str]) -> str:
    """For a line of a .bat file, with nothing left for cmd.exe to interpret."""
    return re.sub(r'[&|<>^()"]', r"^\g<0>", subprocess.list2cmdline(words)).replace("%", "%%")
