"""The tiles in Arm's assembly. They leave r9 alone, and save any frame pointer themselves."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opgen.schedules.product.arrays.code import ArrayCode
from opgen.schedules.work import Work, straight
from opgen.schema.costs import Costs

# All but sp, pc and r9, less three pointers and a word of weights in two halves.
_DSP_REGISTERS = ("r3", "r4", "r5", "r6", "r7", "r8", "r10", "r11")


def added(pointer: str, step: int, spare: str) -> str:
    if step < 4096:
        return f"addw {pointer}, {pointer}, #{step}"
    return f"movw {spare}, #{step & 0xFFFF}; movt {spare}, #{step >> 16}; add {pointer}, {spare}"


def loaded_into(pointer: str, registers: Sequence[str], moves: bool = False) -> str:
    """clang assembles a list of one register, which is no instruction."""
    if len(registers) == 1:
        return f"ldr {registers[0]}, [{pointer}]{', #4' * moves}"
    return f"ldm {pointer}{'!' * moves}, {{{', '.join(registers)}}}"


def _thumb1_number(register: str, value: int) -> str:
    parts = map(str, value.to_bytes(4, "big").lstrip(b"\0"))
    return f"movs {register}, #" + f"; lsls {register}, #8; adds {register}, #".join(parts)


@dataclass(frozen=True)
class DspArrayCode(ArrayCode):
    """Four inputs are two words, of the even and the odd ones, as `sxtb16` gives the weights."""

    template = "primitives/dsp/array_tile.j2"
    most_bytes = 816, 768
    size = 3.6, 720

    @property
    def _lends_r2(self) -> bool:
        """Whether the pointer to the sums waits on the stack, for one more register of inputs."""
        return self.piece >= 24 and self.tile.channels == 1

    @property
    def _registers(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """For the sums, and for inputs. Several channels need all those of a step at once."""
        pixels, channels = self.tile.pixels, self.tile.channels
        sums, free = _DSP_REGISTERS[: pixels * channels], _DSP_REGISTERS[pixels * channels :]
        free = ("r2",) * self._lends_r2 + free
        return sums, free[: len(free) - (len(free) % (2 * pixels) if channels > 1 else 0)]

    @property
    def fits(self) -> bool:
        step = (3 + 2 * self.tile.pixels) * self.tile.channels + 1
        is_short = step * self.piece <= 4 * self.most_written
        return bool(self._registers[1]) and self._is_in_reach and is_short

    def weights_at(self, length: int) -> list[int]:
        """Each step's. The last ends with the piece, so that no load passes the tensor's end."""
        return [min(at, length - 4) for at in range(0, length, 4)]

    def assembly(self, length: int) -> Iterator[str]:
        """r0 is the inputs, r1 the weights, and r2 the sums, which end where the inputs begin."""
        pixels, channels, (sums, free) = self.tile.pixels, self.tile.channels, self._registers
        steps, loaded = self.weights_at(length), 0
        words, pitch = 2 * pixels * len(steps), channels * self.depth
        # A tile's first load can move on to its weights, if they are near and it starts there.
        moves = pitch < 256 and length >= 4
        yield "push {r7, r8, r10, r11}" + f"; sub r1, #{pitch}" * moves
        yield f"1: {loaded_into('r2', sums)}" if self.is_deep else "1:"
        yield "push {r2}" * self._lends_r2
        for (step, at), channel in itertools.product(enumerate(steps), range(channels)):
            offset = channel * self.depth + at
            place = f"{pitch}]!" if moves and not (step or channel) else f"{offset}]"
            line = [f"ldr lr, [r1, #{place}; sxtb16 r12, lr; sxtb16 lr, lr, ror #8"]
            for pixel, half in itertools.product(range(pixels), range(2)):
                word, total = 2 * (step * pixels + pixel) + half, sums[channel * pixels + pixel]
                if word == loaded:
                    line.append(loaded_into("r0", free[: words - word], moves=True))
                    loaded += len(free)
                factors = f"{total}, {free[word % len(free)]}, {('r12', 'lr')[half]}"
                adds = self.is_deep or step or half
                line.append(f"smlad {factors}, {total}" if adds else f"smuad {factors}")
            yield "; ".join(line)
        yield "pop {r2}" * self._lends_r2
        yield f"stm r2!, {{{', '.join(sums)}}}" + f"; {added('r1', pitch, 'lr')}" * (not moves)
        yield f"subw r0, r0, #{4 * words}; cmp r2, r0; bne 1b; pop {{r7, r8, r10, r11}}"

    def _pack(self, length: int, costs: Costs) -> Work:
        return straight(4 * len(self.weights_at(length)))

    def _multiply(self, length: int, costs: Costs) -> Work:
        pixels, channels = self.tile.pixels, self.tile.channels
        step = (3 + 2 * pixels) * channels + 2 * pixels / len(self._registers[1])
        return straight(step * len(self.weights_at(length)) + 5 + self.is_deep + 2 * self._lends_r2)


@dataclass(frozen=True)
class Thumb1ArrayCode(ArrayCode):
    """One channel. Only the high registers are free for the sums, and r1 counts up to 0."""

    size = 2.0, 560

    @property
    def fits(self) -> bool:
        return self.tile.pixels <= 4 and self.tile.channels == 1

    @property
    def written_steps(self) -> int:
        """A conditional branch reaches no further."""
        return 4 if self.problem.is_compact else (16 if self.tile.pixels < 3 else 8)

    def assembly(self, length: int) -> Iterator[str]:
        """r0 is the weights' end, r2 the inputs, and r3 the sums, which end where those begin."""
        pixels, low = self.tile.pixels, ("r4", "r5", "r6", "r7")
        sums = list(zip(("r8", "r10", "r11", "r12")[:pixels], low, strict=False))
        listed = f"{{{', '.join(low[:pixels])}}}"
        yield ".syntax unified; push {r7}; mov r7, r11; push {r7}"
        yield "1: mov lr, r3; " + (f"ldm r3!, {listed}" if self.is_deep else "movs r4, #0")
        yield "; ".join(f"mov {total}, {each if self.is_deep else 'r4'}" for total, each in sums)
        yield f"movs r1, #{length}; negs r1, r1"
        for steps, count in self.runs(length, self.written_steps):
            for step in range(steps):
                line = [("2: " if count > 1 and not step else "") + "ldrsb r3, [r0, r1]"]
                for word, (total, _) in enumerate(sums, step * pixels):
                    if word % 4 == 0:
                        line.append(f"ldm r2!, {{{', '.join(low[: steps * pixels - word])}}}")
                    line.append(f"muls {low[word % 4]}, r3; add {total}, {low[word % 4]}")
                yield "; ".join([*line, "adds r1, #1"])
            yield "bne 2b" * (count > 1)
        yield "; ".join(f"mov {each}, {total}" for total, each in sums)
        yield f"mov r3, lr; stm r3!, {listed}; {_thumb1_number('r4', self.depth)}; adds r0, r4"
        yield f"{_thumb1_number('r4', 4 * pixels * length)}; subs r2, r4"
        yield "cmp r3, r2; beq 3f; b 1b; 3: pop {r7}; mov r11, r7; pop {r7}"

    def _multiply(self, length: int, costs: Costs) -> Work:
        pixels = self.tile.pixels
        steps = straight(2 + 2.25 * pixels).times(length) + straight(15 + 2 * pixels)
        return Work(steps.run, steps.written + (2 + 2.25 * pixels) * self.written_steps)
