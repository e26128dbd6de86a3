"""The assembly of the DSP tile for one step or two, where a finish costs as much as the sums."""

from dataclasses import dataclass

from opgen.schedules.product.dsp.arithmetic import PairedTile
from opgen.schedules.product.dsp.assembly import SAVED, Slot, line, load
from opgen.schedules.product.problem import known


@dataclass(frozen=True)
class ShallowAssembly:
    """For each channel in turn, all the tiles of `pixels`. r1 is the output."""

    tile: PairedTile
    pixels: int
    asks_for_r9 = False

    @property
    def lines(self) -> list[str]:
        steps = known(self.tile.steps)
        inputs = ["r2", "r3", "r4", "r5"][: 2 * steps]
        words, unpacked = ["r7", "r8"][:steps], ["r12", "lr"][:steps]
        weights = [each for pair in zip(words, unpacked, strict=True) for each in pair]
        addends = ["r6", *["r2"] * (len(inputs) - 1)]
        products = zip(inputs, weights, addends, strict=True)
        output, table = (f"[sp, #{4 * slot}]" for slot in (Slot.OUTPUT, Slot.TABLE))
        return [
            f"push {SAVED}",
            "1:",
            line(load("r4", ["r6", *words, "r10", "r11"]), f"str r4, {table}"),
            line(*(f"sxtb16 {to}, {word}" for to, word in zip(unpacked, words, strict=True))),
            "2:",
            f".rept {self.pixels}",
            load("r0", inputs),
            line(*(f"smlad r2, {pair}, {weight}, {addend}" for pair, weight, addend in products)),
            line("smmla r2, r2, r10, r11", f"ssat r2, #8, r2, asr #{self.tile.shift}"),
            f"strb r2, [r1], #{self.tile.problem.output_pixel}",
            ".endr",
            line(f"ldr r2, [sp, #{4 * Slot.BLOCK_END}]", "cmp r0, r2", "bne 2b"),
            line("ldm sp, {r0-r4}", "adds r1, #1", f"str r1, {output}", "cmp r1, r2", "bne 1b"),
            f"pop {SAVED}",
        ]
