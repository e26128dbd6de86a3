"""Ways to build and run each vector target's programs, with warnings as errors."""

import sys
from dataclasses import replace
from pathlib import Path

from opgen.harness.emulator import Emulation, emulated_runner, find_emulation
from opgen.runtime.compiler import STRICT_FLAGS, Compiler, find_program
from opgen.schema.catalog import builtin_catalog

_BOCHS = (sys.executable, str(Path(__file__).parent / "bochs"))
# Bochs answers only when it has finished.
_PATIENCE_SECONDS = 300


def strict_emulation(name, compiler, vlen=128):
    """AVX-512 runs on Bochs whatever this CPU has, so that every machine tests the same."""
    target = builtin_catalog().target(name)
    if target.emulator:
        found = find_emulation(target, compiler)
        build = found.compiler.command
        run = tuple(word.replace("vlen=128", f"vlen={vlen}") for word in found.command)
    else:
        program = {"gcc": "gcc", "clang": "clang-19"}[compiler]
        build = (find_program(program, program), "-static")
        run = () if name == "x86-avx2" else _BOCHS
    return Emulation(Compiler((*build, *STRICT_FLAGS)), run)


def strict_runner(library, compiler, vlen=128):
    emulation = strict_emulation(library.project.target.name, compiler, vlen)
    return replace(emulated_runner(library, emulation), timeout_seconds=_PATIENCE_SECONDS)
