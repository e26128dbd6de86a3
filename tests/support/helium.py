"""Finds the misaligned Helium accesses that fault on a chip, and that QEMU 7.2 and 10.0 allow."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from opgen.bench.cycles import logs
from opgen.bench.cycles.thumb import read_program
from opgen.boards.toolchain import emulator_version
from opgen.harness.runners.board import BoardRunner
from opgen.native.cache import scratch_folder

# A constant offset is a multiple of the element's size, so the base register decides.
_WIDE_ACCESS = re.compile(r"v(?:ldr|str)([hwd])[te]?")
_BASE = re.compile(r"\[r(\d+)")
_ALIGNMENTS = {"h": 2, "w": 4, "d": 4}


@dataclass(frozen=True)
class AlignmentChecker:
    """Has QEMU log the registers before each such access. A gather's offsets are not checked."""

    runner: BoardRunner

    def disassembly(self):
        return self.runner.firmware.disassembly("-m", "armv8.1-m.main", "-M", "reg-names-raw")

    def run(self, trials, past_faults=True):
        program = read_program(self.disassembly())
        accesses = {
            address: (int(base[1]), _ALIGNMENTS[wide[1]])
            for address, each in program.instructions.items()
            if (wide := _WIDE_ACCESS.fullmatch(each.name)) and (base := _BASE.search(each.operands))
        }
        assert accesses, "objdump has decoded no Helium"
        version = emulator_version(self.runner.firmware.toolchain.emulator)
        options = logs.register_options(accesses, version)
        with scratch_folder() as folder:
            log = f"{folder}/qemu.log"
            outcomes = replace(self.runner, options=[*options, "-D", log]).run(trials, past_faults)
            states = logs.read_registers(Path(log).read_bytes())
        misaligned = {
            values[-1]
            for values in states
            for base, alignment in [accesses[values[-1]]]
            if values[base] % alignment
        }
        assert not misaligned, [
            f"misaligned {program.instructions[address]} in {name}"
            for name in program.functions
            for address in misaligned.intersection(program.extent(name))
        ]
        return outcomes
