"""The assembly of the DSP tile. No compiler keeps its thirteen values in registers.

It saves the frame pointer itself, and takes r9 only if the compiler offers it. So it builds under
any flags.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from opgen.schedules.product.dsp.arithmetic import SAFE_STEPS, PairedTile
from opgen.schedules.product.problem import known
from opgen.schedules.product.tile import turns
from opgen.symbolic.terms import Term

Text = Iterator[str]

# The compiler saves r8, r12 and lr.
SAVED = "{r0-r7, r10, r11}"
_INPUTS, _TABLE = "r0", "r1"
_FREE = ("r2", "r3", "r4", "r5", "r6", "r7", "r8", "r10", "r11", "r12", "lr")


class Slot(IntEnum):
    """What C gives in r0 to r6. Saving those leaves them on the stack, in this order."""

    INPUTS = 0
    OUTPUT = 1
    # Of the channels that come in whole tiles.
    OUTPUT_END = 2
    INPUTS_END = 3
    TABLE = 4
    # Of the last tile's inputs.
    BLOCK_END = 5
    # Where sizes are known only at run time there is one tile, and this slot ends its channels.
    CHANNELS_END = 5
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

    tile: PairedTile
    pixels: int
    has_block: bool
    is_main: bool
    # The bytes of steps that the tile which does most of the work may write out, and any other.
    main_room: int
    other_room: int

    @property
    def lines(self) -> list[str]:
        channels = list(self._all_channels())
        frame = [f"sp, #{self._frame}"] if self._frame else []
        return [
            line(f"push {SAVED}", *(f"sub {each}" for each in frame), f"mov {_TABLE}, r4"),
            *["1:"] * self.has_block,
            *channels,
            *(self._next_tile(channels) if self.has_block else ()),
            line(*(f"add {each}" for each in frame), f"pop {SAVED}"),
        ]

    @property
    def asks_for_r9(self) -> bool:
        return self.is_main and self.tile.problem.is_fixed

    @property
    def _frame(self) -> int:
        """The bytes below the slots, for the totals of long sums."""
        return 4 * self.pixels * self.tile.channels * self.tile.is_long

    def _slot(self, slot: Slot) -> str:
        return f"[sp, #{self._frame + 4 * slot}]"

    def _move_slots(self, verb: str, registers: Sequence[str]) -> str:
        """Loads or stores the first few."""
        if len(registers) > 2 and not self._frame:
            return f"{verb}m sp, {_list(registers)}"
        rest = (f"{verb}r {each}, {self._slot(Slot(n))}" for n, each in enumerate(registers[2:], 2))
        return line(f"{verb}rd {registers[0]}, {registers[1]}, {self._slot(Slot.INPUTS)}", *rest)

    def _all_channels(self) -> Text:
        done = moved = 0
        for number, (channels, count) in enumerate(self.tile.widths):
            own = Registers(self.pixels, channels)
            room = self.main_room if self.is_main and not number else self.other_room
            budget = room // own.step_bytes
            output, end = own.spare[:2]
            if not isinstance(count, int):
                limit = self._slot(Slot.CHANNELS_END if number else Slot.OUTPUT_END)
                yield line(f"ldr {output}, {self._slot(Slot.OUTPUT)}", "b 6f")
                yield from self._turn_of_channels(own, budget)
                yield line(f"6: ldr {end}, {limit}", f"cmp {output}, {end}", "bne 2b")
            elif count > 1 and count * (known(self.tile.steps) + self.finish_steps) > budget:
                yield from self._turn_of_channels(own, budget)
                yield line(f"cmp {output}, {end}", "bne 2b")
                done = moved = count * channels
            else:
                offsets = range(done - moved, done - moved + count * channels, channels)
                yield f".irp channel, {', '.join(map(str, offsets))}"
                yield from self._outputs(own, budget)
                yield from self._residuals(own, "\\\\channel + ")
                yield self._move_slots("ld", [_INPUTS, output])
                yield from self._stores(own, moves=False)
                yield ".endr"
                done += count * channels

    @property
    def finish_steps(self) -> float:
        """About how many steps are as long as all else that a tile does."""
        tile = self.tile
        extras = tile.epilogue.rounds_away + tile.mends + tile.is_long + 2 * tile.adds_residual
        return 1.2 + 0.5 * (not tile.shift) + extras

    def _turn_of_channels(self, own: Registers, budget: int) -> Text:
        output, end = own.spare[:2]
        yield "2:"
        yield from self._outputs(own, budget)
        yield from self._residuals(own, "")
        yield self._move_slots("ld", [_INPUTS, output, end])
        yield from self._stores(own, moves=True)
        yield f"str {output}, {self._slot(Slot.OUTPUT)}"

    def _next_tile(self, channels: list[str]) -> Text:
        """Such tiles are small, so every number fits its instruction."""
        size, pitch = 8 * self.pixels * known(self.tile.steps), self.tile.problem.output_pixel
        (width, count), last = self.tile.widths[0], self.tile.widths[-1][0]
        output = Registers(self.pixels, last).spare[0]
        moved = width * count if "2:" in channels else 0
        yield line(f"add {_INPUTS}, #{size}", f"add r2, {output}, #{self.pixels * pitch - moved}")
        slots = [_INPUTS, "r2"]
        if "2:" in channels or "3:" in channels:
            yield line(f"add r3, r2, #{moved}", f"add r4, {_INPUTS}, #{size}")
            slots += ["r3", "r4"]
        yield self._move_slots("st", slots)
        yield line(f"ldrd {_TABLE}, r2, {self._slot(Slot.TABLE)}", f"cmp {_INPUTS}, r2", "bne 1b")

    def _outputs(self, own: Registers, budget: int) -> Text:
        """Leaves an output in each register of a sum. It writes out up to `budget` steps."""
        is_long = self.tile.is_long
        if is_long:
            yield from self._starts(own)
            totals = _in_order(own)
            # An STM of one register is undefined, and clang's assembler does not mend it.
            yield f"stm sp, {_list(totals)}" if totals[1:] else f"str {totals[0]}, [sp]"
            yield line(*(f"mov {each}, #0" for each in totals))
        budget = min(budget, SAFE_STEPS) if is_long else budget
        sums, faster = (list(self._sums(each, budget)) for each in (own, replace(own, has_r9=True)))
        if self.asks_for_r9 and own.channels == self.tile.widths[0][0] and faster != sums:
            sums = [".ifc %[spare],r9", *faster, ".else", *sums, ".endif"]
        yield from sums
        if self.tile.mends:
            yield from self._mends(own)
        if is_long:
            yield from self._carry(own, is_last=True)
        if self.tile.has_plain_lines:
            yield from self._requantize_plainly(own)
        else:
            yield from self._requantize(own)

    def _sums(self, own: Registers, budget: int) -> Text:
        steps, is_long = self.tile.steps, self.tile.is_long
        # A small tile has a register to keep the end of its inputs in.
        keeps_end = len(own.spare) - own.channels > 4
        end = own.spare[4 if keeps_end else 0]
        get_end = f"ldr {end}, {self._slot(Slot.INPUTS_END)}"
        head = [get_end, "3:"] if keeps_end else ["3:"]
        foot = line(*[get_end] * (not keeps_end), f"cmp {_INPUTS}, {end}", "bne 3b")
        if not isinstance(steps, int):
            yield from () if is_long else self._starts(own)
            yield from head
            yield from self._steps(own, 1)
            if is_long:
                # These bits of the pointer come round every SAFE_STEPS steps.
                yield line(f"tst {_INPUTS}, #{8 * (SAFE_STEPS - 1)}", "bne 4f")
                yield from [*self._carry(own), "4:"]
            yield foot
            return
        first = (steps - 1) % own.period + 1
        yield from self._steps(own, first, starts=not is_long)
        before, turn, _ = turns(
            (steps - first) // own.period, max((budget - first) // own.period, 1)
        )
        yield from self._repeated(own, before)
        if turn:
            yield from [
                *head,
                *self._repeated(own, turn),
                *(self._carry(own) if is_long else ()),
                foot,
            ]

    def _starts(self, own: Registers) -> Text:
        yield load(_TABLE, own.sums[-1])
        for row in own.sums[:-1]:
            yield line(*(f"mov {to}, {start}" for to, start in zip(row, own.sums[-1], strict=True)))

    def _repeated(self, own: Registers, periods: int) -> Text:
        steps = list(self._steps(own, own.period)) if periods else []
        yield from [f".rept {periods}", *steps, ".endr"] if periods > 1 else steps

    def _steps(self, own: Registers, count: int, starts: bool = False) -> Text:
        """With `starts`, the first loads those, and adds to them."""
        unloaded, loaded = 2 * own.pixels * count, list[str]()
        for half in range(2 * count):
            first = own.sums[-1] if starts and not half else ()
            unpack = (f"sxtb16 {each}, {each}" for each in own.weights)
            yield line(*unpack) if half % 2 else load(_TABLE, [*first, *own.weights])
            for row in own.sums:
                if not loaded:
                    loaded = list(own.inputs[:unloaded])
                    unloaded -= len(loaded)
                    yield load(_INPUTS, loaded)
                yield _products(row, loaded.pop(0), own.weights, first or row)

    def _mends(self, own: Registers) -> Text:
        at, inputs = own.spare[0], own.inputs[: own.pixels]
        yield line(f"4: {load(_TABLE, [at])}", f"cbz {at}, 5f")
        if own.pixels == 3:
            yield f"add {at}, {at}, {at}, lsl #1"
        yield line(
            f"sub {at}, {_INPUTS}, {at}, lsl #{3 + (own.pixels == 2)}", load(_TABLE, own.weights)
        )
        yield f"ldm {at}, {_list(inputs)}" if own.pixels > 1 else f"ldr {at}, [{at}]"
        for row, pair in zip(own.sums, inputs, strict=True):
            yield _products(row, pair, own.weights, row)
        yield from ["b 4b", "5:"]

    def _carry(self, own: Registers, is_last: bool = False) -> Text:
        """Moves all but the low bits of each sum to its total. The last leaves the totals."""
        sums = _in_order(own)
        for at in range(0, len(sums), len(own.spare)):
            some = list(zip(range(4 * at, 64, 4), sums[at:], own.spare, strict=False))
            yield line(*(f"ldr {total}, [sp, #{place}]" for place, _, total in some))
            for place, part, total in some:
                add = f"add {part if is_last else total}, {total}, {part}, asr #6"
                yield (
                    add
                    if is_last
                    else line(add, f"and {part}, #63", f"str {total}, [sp, #{place}]")
                )

    def _requantize(self, own: Registers) -> Text:
        tile, spare, halfword = self.tile, own.spare, own.spare[4]
        if tile.has_one_line:
            three = _list([*spare[:2], halfword])
            yield line(f"ldr r0, {self._slot(Slot.TABLE)}", f"ldmdb r0, {three}")
        if tile.offset is not None:
            yield f"mov r0, #{tile.offset}"
        words = 1 + tile.has_offsets
        for number, sums in enumerate(zip(*own.sums, strict=True)):
            multiplier, offset = spare[0 if tile.has_one_line else words * (number % 2) :][:2]
            offset = offset if tile.has_offsets else "r0"
            is_alone = number % 2 == 0 and number == own.channels - 1
            if number % 2 == 0 and not tile.has_one_line:
                yield load(_TABLE, spare[: words if is_alone else 2 * words])
            if tile.has_halfwords and not tile.has_one_line:
                yield f"ldrh {halfword}, [{_TABLE}], #{4 if is_alone else 2}"
            if tile.epilogue.rounds_away:
                for n in sums:
                    kink = f"and r0, {halfword}, {n}, asr #31", f"sub r0, {offset}, r0, lsr #8"
                    yield line(*kink, f"smmla {n}, {n}, {multiplier}, r0")
            else:
                yield line(*(f"smmla {n}, {n}, {multiplier}, {offset}" for n in sums))
            if not tile.shift:
                # A shift by a register takes only its low byte.
                yield line(*(f"asr {n}, {halfword}" for n in sums))
            shift = f", asr #{tile.shift}" if tile.shift else ""
            yield line(*(f"ssat {n}, #8, {n}{shift}" for n in sums))

    def _requantize_plainly(self, own: Registers) -> Text:
        """The high word has 7 bits below the first of two roundings."""
        multipliers, (shift, half, zero) = own.spare[: own.channels], own.spare[2:5]
        epilogue = self.tile.epilogue
        yield line(f"ldr r0, {self._slot(Slot.TABLE)}", f"ldr {zero}, [r0, #-4]")
        yield line(
            load(_TABLE, multipliers), f"mov {half}, #{64 * (epilogue.rounding == 'double')}"
        )
        for multiplier, sums in zip(multipliers, zip(*own.sums, strict=True), strict=True):
            yield f"and {shift}, {sums[0]}, #63"
            for n in sums:
                kink = [f"asr r0, {n}, #31", f"eor r0, {half}, r0, lsl #7"] * epilogue.rounds_away
                high = f"smmla {n}, {n}, {multiplier}, {'r0' if kink else half}"
                yield line(f"bic {n}, #63", *kink, high)
                yield line(f"asr {n}, {shift}", f"add {n}, {zero}", f"ssat {n}, #8, {n}, asr #1")

    def _residuals(self, own: Registers, channel: str) -> Text:
        """Takes each output and what lies in its place through the line before the table."""
        problem = self.tile.problem
        if problem.residual_shift is None:
            return
        mine, theirs, offset, output = own.spare[:4]
        head = [f"sub r0, #{4 * self.tile.head_words}"] * bool(self.tile.head_words)
        yield line(f"ldr r0, {self._slot(Slot.TABLE)}", *head, f"ldmdb r0, {_list(own.spare[:3])}")
        yield f"ldr {output}, {self._slot(Slot.OUTPUT)}"
        for pixel, sums in enumerate(own.sums):
            for at, n in enumerate(sums, pixel * known(problem.output_pixel)):
                yield line(
                    f"ldrsb r0, [{output}, #{channel}{at}]", f"mla {n}, {n}, {mine}, {offset}"
                )
                yield line(
                    f"mla {n}, r0, {theirs}, {n}",
                    f"ssat {n}, #8, {n}, asr #{problem.residual_shift}",
                )

    def _stores(self, own: Registers, moves: bool) -> Text:
        """Unless it `moves` the pointer, the assembler's `channel` adds to each offset."""
        output, _, row, pitch = own.spare[:4]
        is_far, channel = self.tile.is_far, "" if moves else "\\\\channel + "
        if is_far and own.pixels > 1:
            yield f"ldr {pitch}, {self._slot(Slot.OUTPUT_PITCH)}"
        for pixel, sums in reversed(list(enumerate(own.sums))):
            base = row if is_far and pixel else output
            offset: Term = 0 if is_far else pixel * self.tile.problem.output_pixel
            stores = [f"strb {n}, [{base}, #{channel}{offset + at}]" for at, n in enumerate(sums)]
            if is_far and pixel:
                stores.insert(0, f"add {row}, {output}, {pitch}, lsl #{pixel - 1}")
            if moves and not pixel:
                stores = [*stores[1:], f"strb {sums[0]}, [{output}], #{own.channels}"]
            yield line(*stores)


def line(*instructions: str) -> str:
    return "; ".join(instructions)


def load(pointer: str, registers: Sequence[str]) -> str:
    if len(registers) > 1:
        return f"ldm {pointer}!, {_list(registers)}"
    return f"ldr {registers[0]}, [{pointer}], #4"


def _list(registers: Sequence[str]) -> str:
    return f"{{{', '.join(registers)}}}"


def _in_order(own: Registers) -> list[str]:
    return sorted((each for row in own.sums for each in row), key=_FREE.index)


def _products(
    sums: Sequence[str], pair: str, weights: Sequence[str], addends: Sequence[str]
) -> str:
    operands = zip(sums, weights, addends, strict=True)
    return line(
        *(f"smlad {total}, {pair}, {weight}, {addend}" for total, weight, addend in operands)
    )
