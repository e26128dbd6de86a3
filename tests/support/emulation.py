"""Builds and runs each vector target's programs, with warnings as errors and the stack checked."""

import itertools
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from opgen.harness.cases.suite import Suite
from opgen.harness.check import check
from opgen.harness.runners.emulator import Emulation, emulated_runner, find_emulation
from opgen.native.compiler import Compiler, find_program
from opgen.schema.catalog import builtin_catalog

from support.processes import STRICT_FLAGS

MOST_STACK_BYTES = 32 * 1024

_BOCHS = (sys.executable, str(Path(__file__).parent / "bochs"))
# Bochs answers only when it has finished.
_PATIENCE_SECONDS = 300


def bochs_misrounds(layer):
    """Its conversion to float16 takes ties away from zero, and a real CPU's to even."""
    return layer["dtype"] == "float16" and any(w in layer["op"] for w in ("avg_pool", "backward"))


class StackCheckingCompiler(Compiler):
    def compile_each(self, sources, flags, folder, progress=None):
        objects = super().compile_each(sources, [*flags, "-fstack-usage"], folder, progress)
        reports = list(folder.rglob("*.su"))
        assert len(reports) == len(sources)
        for report in reports:
            assert deepest_stack(report) < MOST_STACK_BYTES, report.read_text()
        return objects


def deepest_stack(report):
    """A bound: a call has at most one schedule's frame, and at worst every other frame."""
    frames = defaultdict(int)
    for line in report.read_text().splitlines():
        place, size, _ = line.split("\t")
        name = place.rpartition(":")[2]
        # An entry point's frame is large only if it has inlined its _part twin.
        key = "schedule" if name.startswith(("across_", "sliding_")) else name.removesuffix("_part")
        frames[key] = max(frames[key], int(size))
    return sum(frames.values())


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
    return Emulation(StackCheckingCompiler((*build, *STRICT_FLAGS)), run)


def assert_exact_when_emulated(library, compiler, cases=0, vlen=128):
    """Runs the cases of `opgen test`, all functions together, as Bochs is slow to start."""
    emulation = strict_emulation(library.project.target.name, compiler, vlen)
    runner = replace(emulated_runner(library, emulation), timeout_seconds=_PATIENCE_SECONDS)
    suites = [Suite(function, 0, cases) for function in library.functions]
    result = check(library.functions[0], itertools.chain(*suites), runner)
    problems = [
        f"{each.case.function.symbol}, case {each.case.number}, {each.case.params}: {each.problem}"
        for each in result.failures
    ]
    assert not problems, "\n".join(problems[:5])
    assert result.passed == sum(map(len, suites))
