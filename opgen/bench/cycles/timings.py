"""What an instruction costs on a core, from yaml/timings.yaml, which explains each rule."""

from functools import cache

from pydantic import Field

from opgen.base.resources import YAML_DIR
from opgen.bench.cycles.thumb import PROGRAM_COUNTER, Instruction
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.targets import Target


class Timings(Model):
    refill: int
    slow: dict[str, int]
    overlaps_accesses: bool = False
    address_stall: int = 0
    folds_it: bool = False
    unaligned: dict[int, tuple[int, ...]] = Field({})
    late_results: tuple[str, ...] = ()

    def cycles(self, before: Instruction | None, instruction: Instruction) -> int:
        """With what it adds to the one `before` it: a refill, if that has branched here."""
        alone = self._alone(instruction)
        if before is None or before.end != instruction.address or before.always_branches:
            return self.refill + alone
        if instruction.is_it and self.folds_it and before.bytes == 2:
            return 0
        if before.name in self.late_results and before.results[0] in instruction.sources:
            return alone + 1
        if set(before.results) & set(instruction.address_registers):
            return alone + self.address_stall
        return 1 if self._overlap(before, instruction) else alone

    def may_be_unaligned(self, instruction: Instruction) -> bool:
        is_literal = instruction.address_registers == [PROGRAM_COUNTER]
        return instruction.single_access_bytes in self.unaligned and not is_literal

    def unaligned_cycles(self, instruction: Instruction, address: int) -> int:
        size = instruction.single_access_bytes
        return self.unaligned[size][address % size]

    def _alone(self, instruction: Instruction) -> int:
        name = instruction.name
        if name == "vmov" and any(each.startswith("r") for each in instruction.registers):
            name = "vmov to or from the core"
        is_single_store = instruction.single_access_bytes and not instruction.is_single_load
        if self.overlaps_accesses and is_single_store and len(instruction.address_registers) == 1:
            return 1
        return self.slow.get(name, 1 + instruction.words_moved)

    def _overlap(self, before: Instruction, instruction: Instruction) -> bool:
        return (
            self.overlaps_accesses
            and before.is_single_load
            and instruction.single_access_bytes > 0
            and before.registers[0] not in instruction.address_registers
        )


class _TimingsFile(FileModel):
    targets: dict[str, Timings]


def find_timings(target: Target) -> Timings | None:
    return _read().targets.get(target.name)


@cache
def _read() -> _TimingsFile:
    return Document.read(YAML_DIR / "timings.yaml").parse(_TimingsFile)
