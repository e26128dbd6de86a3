"""Parses <immintrin.h> once for each compiler, as that takes five times as long as a layer does."""

import os
import re
from contextlib import suppress
from functools import cache

from opgen.errors import BuildError
from opgen.runtime.cache import cached_build
from opgen.runtime.compiler import Compiler

_HEADER = "immintrin.h"
_run = Compiler.run


def share_parsed_intrinsics():
    """From now on, `Compiler.compile_each` uses a precompiled header. The objects are the same."""
    Compiler.run = _run_with_precompiled_header


def _run_with_precompiled_header(compiler, arguments, folder):
    match arguments:
        case [*flags, "-c", source, "-o", _] if _has_intrinsics(folder / source):
            arguments = [*_precompiled(compiler, *flags), *arguments]
    _run(compiler, arguments, folder)


def _has_intrinsics(source):
    names = re.findall(r'^#include "(.+)"', source.read_text(errors="replace"), re.MULTILINE)
    headers = (source.parent / name for name in names)
    return any(path.is_file() and f"<{_HEADER}>".encode() in path.read_bytes() for path in headers)


@cache
def _precompiled(compiler, *flags):
    """gcc and clang both look for the included name with .gch added."""
    arguments = [*flags, "-w", "-include", _HEADER, "-xc-header", os.devnull, "-o", "header.gch"]
    recipe = [compiler.identity, arguments]
    with suppress(BuildError):
        path = cached_build("header.gch", {}, recipe, lambda at: _run(compiler, arguments, at))
        return ["-include", str(path.with_suffix(""))]
    return []  # The compiler is for another CPU.
