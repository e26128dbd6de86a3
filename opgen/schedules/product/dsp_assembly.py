"""The assembly of a DSP tile. No compiler keeps its thirteen values in registers.

It saves the frame pointer itself, and takes r9 only if the compiler offers it. So it builds under
any flags.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING

from opgen.schedules.product.problem import known
from opgen.symbolic.terms import Term

if TYPE_CHECKING:
    from opgen.schedules.product.dsp import DspTile

Lines = Iterator[str]

_INPUTS, _TABLE = "r0", "r1"
_FREE = ("r2", "r3", "r4", "r5", "r6", "r7", "r8", "r10", "r11", "r12", "lr")
_SAVED = "{r0-r7, r10, r11}"
# The bytes of steps that any tile may write out.
_LEAST_ROOM = 270


class Slot(IntEnum):
    """What C gives in r0 to r6. Saving those leaves them on the stack, in this order."""

    INPUTS = 0
    OUTPUT = 1
    # Of the channels that come in whole tiles.
    OUTPUT_END = 2
    INPUTS_END = 3
    TABLE = 4
    # Of the last tile's inputs, or where there is only one, of its first pixel's outputs.
    LAST_END = 5
    OUTPUT_PITCH = 6


@dataclass(frozen=True)
class Registers:
    """For a tile of this shape. Each LDM needs its own in rising order."""

    pixels: int
    channels: int
    has_r9: bool = False

    @property
    def sums(self) -> list[Sequence[str]]:
        """By pixel. The last pixel's are the first registers, and get the channels' starts."""
        count = self.channels
        ends = range(len(_FREE), len(_FREE) - (self.pixels - 1) * count, -count)
        return [*(_FREE[end - count : end] for end in reversed(ends)), _FREE[:count]]

    @property
    def spare(self) -> Sequence[str]:
        return _FREE[self.channels : len(_FREE) - (self.pixels - 1) * self.channels]

    @property
    def inputs(self) -> Sequence[str]:
        usual = self.spare[: -self.channels][:4]
        if not self.has_r9 or len(usual) == 4:
            return usual
        return sorted([*usual, "r9"], key=lambda name: int(name[1:]))

    @property
    def weights(self) -> Sequence[str]:
        return self.spare[-self.channels :]

    @property
    def step_bytes(self) -> int:
        return 4 * (2 * self.pixels + 1) * self.channels + 9

    @property
    def period(self) -> int:
        """After so many steps, no loaded input is left over."""
        return len(self.inputs) // math.gcd(len(self.inputs), 2 * self.pixels)


@dataclass(frozen=True)
class Assembly:
    """All channels of one tile of `pixels`, or with `has_block` of several in turn."""

    tile: "DspTile"
    pixels: int
    has_block: bool
    # The bytes of steps that its widest tile may write out.
    room: int

    @property
    def lines(self) -> list[str]:
        lines = [f"push {_SAVED}"]
        if self._frame:
            lines.append(f"sub sp, #{self._frame}")
        lines += [f"mov {_TABLE}, r4", *["1:"] * self.has_block]
        lines += self._all_channels()
        if self._frame:
            lines.append(f"add sp, #{self._frame}")
        return [*lines, f"pop {_SAVED}"]

    @property
    def asks_for_r9(self) -> bool:
        return self.room > 0 and self.tile.problem.is_fixed

    @property
    def _frame(self) -> int:
        """The bytes below the slots, for the totals of a split loop."""
        return 4 * self.pixels * self.tile.channels if self.tile.form == "split" else 0

    def _slot(self, slot: Slot) -> str:
        return f"[sp, #{self._frame + 4 * slot}]"

    def _reload(self, registers: Sequence[str]) -> str:
        """The first slots."""
        if len(registers) == 3 and not self._frame:
            return f"ldm sp, {_list(registers)}"
        rest = [f"ldr {each}, {self._slot(Slot.OUTPUT_END)}" for each in registers[2:]]
        return _line(f"ldrd {registers[0]}, {registers[1]}, {self._slot(Slot.INPUTS)}", *rest)

    def _all_channels(self) -> Lines:
        tile, done, moved = self.tile, 0, 0
        for number, (channels, count) in enumerate(tile.widths):
            own = Registers(self.pixels, channels)
            budget = max(0 if number else self.room, _LEAST_ROOM) // own.step_bytes
            output, end = own.spare[:2]
            if not isinstance(count, int):
                yield from self._channels_at_run_time(own, is_rest=bool(number))
            elif count == 1 or self._may_write_out(own, count, budget):
                offsets = range(done - moved, done - moved + count * channels, channels)
                yield from [f".irp channel, {', '.join(map(str, offsets))}"] * (count > 1)
                yield from self._outputs(own, budget)
                yield self._reload([_INPUTS, output])
                yield from self._stores(own, "\\\\channel + " if count > 1 else "", offsets[0])
                yield from [".endr"] * (count > 1)
                done += count * channels
            else:
                yield "2:"
                yield from self._turn_of_channels(own, budget)
                yield _line(f"cmp {output}, {end}", "bne 2b")
                done = moved = count * channels
        if self.has_block:
            yield from self._next_tile(output, moved)

    def _may_write_out(self, own: Registers, count: int, budget: int) -> bool:
        """A tile's finish is about as long as one more step."""
        steps = known(self.tile.steps)
        return count * (steps + 1.2) <= budget

    def _turn_of_channels(self, own: Registers, budget: int) -> Lines:
        output, end = own.spare[:2]
        yield from self._outputs(own, budget)
        yield self._reload([_INPUTS, output, end])
        yield from self._stores(own, "", 0, moves=True)
        yield f"str {output}, {self._slot(Slot.OUTPUT)}"

    def _channels_at_run_time(self, own: Registers, is_rest: bool) -> Lines:
        output, end = own.spare[:2]
        limit = self._slot(Slot.LAST_END if is_rest else Slot.OUTPUT_END)
        yield _line(f"ldr {output}, {self._slot(Slot.OUTPUT)}", f"ldr {end}, {limit}", "b 5f")
        yield "2:"
        yield from self._turn_of_channels(own, 0)
        yield from [f"ldr {end}, {limit}"] * is_rest
        yield "5:"
        yield _line(f"cmp {output}, {end}", "bne 2b")

    def _next_tile(self, output: str, moved: int) -> Lines:
        """Such tiles are small, so every number fits its instruction."""
        size, pitch = 8 * self.pixels * self.tile.steps, self.tile.problem.output_pixel
        yield _line(f"add {_INPUTS}, #{size}", f"add r2, {output}, #{self.pixels * pitch - moved}")
        if moved or self._loops:
            yield _line(f"add r3, r2, #{moved}", f"add r4, {_INPUTS}, #{size}")
            yield f"stm sp, {{{_INPUTS}, r2, r3, r4}}"
        else:
            yield f"strd {_INPUTS}, r2, [sp]"
        yield f"ldrd {_TABLE}, r2, {self._slot(Slot.TABLE)}"
        yield _line(f"cmp {_INPUTS}, r2", "bne 1b")

    @property
    def _loops(self) -> bool:
        """Whether any of its tiles may loop over its steps."""
        steps = self.tile.steps
        return not isinstance(steps, int) or steps > 2

    def _outputs(self, own: Registers, budget: int) -> Lines:
        """Leaves an output in each register of a sum. It writes out up to `budget` steps."""
        add_up = self._split_sums if self.tile.form == "split" else self._sums
        usual = list(add_up(own, budget))
        faster = list(add_up(replace(own, has_r9=True), budget))
        if self.asks_for_r9 and own.channels == self.tile.widths[0][0] and faster != usual:
            usual = [".ifc %[spare],r9", *faster, ".else", *usual, ".endif"]
        yield from usual
        yield from self._requantize(own)

    def _sums(self, own: Registers, budget: int) -> Lines:
        steps = self.tile.steps
        if not isinstance(steps, int):
            yield from self._starts(own)
            yield "3:"
            yield from self._steps(own, 1)
            yield self._until_inputs_end(own)
            return
        first = (steps - 1) % own.period + 1
        yield from self._steps(own, first, begin="starts")
        periods = (steps - first) // own.period
        most = max((budget - first) // own.period, 1)
        turn = max(n for n in range(1, most + 1) if n + periods % n <= most)
        loops = periods > most
        yield from self._repeated(own, periods % turn if loops else periods)
        if loops:
            yield "3:"
            yield from self._repeated(own, turn)
            yield self._until_inputs_end(own)

    def _split_sums(self, own: Registers, budget: int) -> Lines:
        steps, turn = known(self.tile.steps), self.tile.turn
        yield from self._starts(own)
        sums = sorted((each for row in own.sums for each in row), key=_FREE.index)
        for label, count in (("", steps % turn), ("3:", turn)):
            if not count:
                continue
            yield from filter(None, [label, f"stm sp, {_list(sums)}"])
            first = (count - 1) % own.period + 1
            yield from self._steps(own, first, begin="zero")
            yield from self._repeated(own, (count - first) // own.period)
            for at in range(0, len(sums), 2):
                pairs = list(zip(sums[at : at + 2], own.spare, strict=False))
                loads = (f"ldr {total}, [sp, #{4 * sums.index(part)}]" for part, total in pairs)
                yield _line(
                    *loads, *(f"add {part}, {total}, {part}, asr #6" for part, total in pairs)
                )
        yield self._until_inputs_end(own)

    def _starts(self, own: Registers) -> Lines:
        yield f"ldm {_TABLE}!, {_list(own.sums[-1])}"
        for row in own.sums[:-1]:
            yield _line(*(f"mov {a}, {b}" for a, b in zip(row, own.sums[-1], strict=True)))

    def _until_inputs_end(self, own: Registers) -> str:
        end = own.spare[0]
        return _line(f"ldr {end}, {self._slot(Slot.INPUTS_END)}", f"cmp {_INPUTS}, {end}", "bne 3b")

    def _repeated(self, own: Registers, periods: int) -> Lines:
        if periods:
            steps = list(self._steps(own, own.period))
            yield from [f".rept {periods}", *steps, ".endr"] if periods > 1 else steps

    def _steps(self, own: Registers, count: int, begin: str = "") -> Lines:
        """Each takes four inputs of each pixel. The first may `begin` from the starts, or zero."""
        unloaded, loaded = 2 * own.pixels * count, list[str]()
        for step in range(count):
            for half in range(2):
                is_first = step == half == 0
                yield from self._weights(own, half, with_starts=is_first and begin == "starts")
                for row in own.sums:
                    if not loaded:
                        loaded = list(own.inputs[:unloaded])
                        unloaded -= len(loaded)
                        yield _load(_INPUTS, loaded)
                    pair = loaded.pop(0)
                    addends = own.sums[-1] if is_first and begin else row
                    yield _line(
                        *(
                            f"smuad {total}, {pair}, {weight}"
                            if is_first and begin == "zero"
                            else f"smlad {total}, {pair}, {weight}, {addend}"
                            for total, weight, addend in zip(row, own.weights, addends, strict=True)
                        )
                    )

    def _weights(self, own: Registers, half: int, with_starts: bool) -> Lines:
        """Leaves in each register of weights what this half of a step multiplies by."""
        unpack = [f"sxtb16 {each}, {each}" for each in own.weights]
        starts = own.sums[-1] if with_starts else ()
        if self.tile.form != "apart":
            yield _line(*unpack) if half else _load(_TABLE, [*starts, *own.weights])
        elif half:
            yield _line(_load(_TABLE, own.weights), *(f"{each}, ror #8" for each in unpack))
        else:
            # No register is free to keep the word, so the second half loads it again.
            if with_starts:
                yield _load(_TABLE, starts)
            yield _line(_load(_TABLE, own.weights, moves=False), *unpack)

    def _requantize(self, own: Registers) -> Lines:
        tile, spare = self.tile, own.spare
        by_channel = list(zip(*own.sums, strict=True))
        together = len(spare) // 2
        for at in range(0, own.channels, together):
            some = by_channel[at : at + together]
            yield _load(_TABLE, spare[: 2 * len(some)])
            for sums, multiplier, offset in zip(some, spare[0::2], spare[1::2], strict=False):
                if not tile.epilogue.rounds_away:
                    yield _line(*(f"smmla {n}, {n}, {multiplier}, {offset}" for n in sums))
                    continue
                kink = f"add {_INPUTS}, {offset}, {_INPUTS}, lsl #{tile.scale.bit_length() - 2}"
                for n in sums:
                    high = f"smmla {n}, {n}, {multiplier}, {_INPUTS}"
                    yield _line(f"asr {_INPUTS}, {n}, #31", kink, high)
        for number, sums in enumerate(by_channel):
            if not tile.shift:
                # A shift by a register takes only its low byte.
                shifts = f"lsr {spare[0]}, #8" if number % 4 else _load(_TABLE, spare[:1])
                yield _line(shifts, *(f"asr {n}, {spare[0]}" for n in sums))
            shift = f", asr #{tile.shift}" if tile.shift else ""
            yield _line(*(f"ssat {n}, #8, {n}{shift}" for n in sums))

    def _stores(self, own: Registers, named: str, first: int, moves: bool = False) -> Lines:
        """`named` is a variable offset of the assembler's, in place of `first`."""
        output, _, row, pitch = own.spare[:4]
        is_far = self.tile.is_far and own.pixels > 1
        if is_far:
            yield f"ldr {pitch}, {self._slot(Slot.OUTPUT_PITCH)}"
        for pixel, sums in reversed(list(enumerate(own.sums))):
            base = row if is_far and pixel else output
            offset: Term = 0 if named else first
            if not is_far:
                offset += pixel * self.tile.problem.output_pixel
            stores = [f"strb {n}, [{base}, #{named}{offset + at}]" for at, n in enumerate(sums)]
            if is_far and pixel:
                stores.insert(0, f"add {row}, {output}, {pitch}, lsl #{pixel - 1}")
            if moves and not pixel:
                stores = [*stores[1:], f"strb {sums[0]}, [{output}], #{own.channels}"]
            yield _line(*stores)


def _list(registers: Sequence[str]) -> str:
    return f"{{{', '.join(registers)}}}"


def _load(pointer: str, registers: Sequence[str], moves: bool = True) -> str:
    if len(registers) > 1:
        return f"ldm {pointer}{'!' * moves}, {_list(registers)}"
    return f"ldr {registers[0]}, [{pointer}]{', #4' * moves}"


def _line(*instructions: str) -> str:
    return "; ".join(instructions)
