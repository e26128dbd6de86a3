"""The mask shifts of the emulator itself, which the loader has to mend."""

import subprocess

from support.emulation import strict_emulation

SHIFTS = [
    (side, width, count)
    for side in "lr"
    for width in (8, 16, 32, 64)
    for count in (1, width - 2, width - 1, width)
]


def test_masks_shift_as_the_manual_says(tmp_path):
    lines = ["#include <stdio.h>", "int main(void) {", "unsigned long mask;"]
    for side, width, count in SHIFTS:
        size = {8: "b", 16: "w", 32: "d", 64: "q"}[width]
        code = f"kmovq %1, %%k1; kshift{side}{size} ${count}, %%k1, %%k2; kmovq %%k2, %0"
        lines += [f'__asm__("{code}" : "=r"(mask) : "r"(-1L));', 'printf("%lu ", mask);']
    (tmp_path / "shifts.c").write_text("\n".join([*lines, "}\n"]))
    emulation = strict_emulation("x86-avx512", "gcc")
    emulation.compiler.run(["shifts.c", "-o", "shifts"], tmp_path)
    printed = subprocess.check_output([*emulation.command, "shifts"], cwd=tmp_path, text=True)
    for (side, width, count), mask in zip(SHIFTS, printed.split(), strict=True):
        ones = (1 << width) - 1
        expected = (ones << count) & ones if side == "l" else ones >> count
        assert int(mask) == expected, (side, width, count)
