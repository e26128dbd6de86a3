"""Two ways to spend less of the tests' time in the compiler."""

import os
import re
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

from opgen.base.errors import BuildError
from opgen.native.cache import cached_build
from opgen.native.compiler import Compiler

_INTRINSICS = re.compile(rb"<(immintrin\.h|arm_neon\.h)>")
_run = Compiler.run


@contextmanager
def little_optimisation():
    """Inside, this process builds kernels at -Og, in a third of the time, unless CC is set."""
    compile_each, identity = Compiler.compile_each, Compiler.identity.fget

    def level(compiler):
        is_default = "CC" not in os.environ and Path(compiler.command[0]).name == "cc"
        return ["-Og"] if is_default else []

    def compile_quickly(compiler, sources, flags, *rest):
        return compile_each(compiler, sources, [*flags, *level(compiler)], *rest)

    apart_in_the_cache = property(lambda compiler: identity(compiler) + level(compiler))
    with patch.multiple(Compiler, compile_each=compile_quickly, identity=apart_in_the_cache):
        yield


def share_parsed_intrinsics():
    """Parsing their header takes longer than compiling a layer. The objects stay the same."""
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
