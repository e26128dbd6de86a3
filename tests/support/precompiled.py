"""Parses a header of intrinsics once for each compiler, as it takes longer than a layer does."""

import os
import re
from contextlib import suppress
from functools import cache

from opgen.errors import BuildError
from opgen.runtime.cache import cached_build
from opgen.runtime.compiler import Compiler

_INTRINSICS = re.compile(rb"<(immintrin\.h|arm_neon\.h)>")
_run = Compiler.run


def share_parsed_intrinsics():
    """From now on, `Compiler.compile_each` uses precompiled headers. The objects are the same."""
    Compiler.run = _run_with_precompiled_header


def _run_with_precompiled_header(compiler, arguments, folder):
    match arguments:
        case [*flags, "-c", source, "-o", _] if header := _intrinsics_of(folder / source):
            arguments = [*_precompiled(header, compiler, *flags), *arguments]
    _run(compiler, arguments, folder)


def _intrinsics_of(source):
    for name in re.findall(r'^#include "(.+)"', source.read_text(errors="replace"), re.MULTILINE):
        path = source.parent / name
        if path.is_file() and (found := _INTRINSICS.search(path.read_bytes())):
            return found[1].decode()
    return None


@cache
def _precompiled(header, compiler, *flags):
    """gcc and clang both look for the included name with .gch added."""
    arguments = [*flags, "-w", "-include", header, "-xc-header", os.devnull, "-o", "header.gch"]
    recipe = [compiler.identity, arguments]
    with suppress(BuildError):
        path = cached_build("header.gch", {}, recipe, lambda at: _run(compiler, arguments, at))
        return ["-include", str(path.with_suffix(""))]
    return []  # The compiler is for another CPU.
