"""Measures whole compiled models, into docs/results/compiled.csv.

Usage: python tools/compiled_results.py MODEL.tflite... A model's row keeps its stock figures, and
is found by the file's stem. Then run tools/results_page.py.
"""

import sys
from dataclasses import replace
from pathlib import Path

from tables import read_rows, write_rows

from opgen.bench.board import Cost
from opgen.bench.model import measure_model
from opgen.boards.firmware import build_firmware
from opgen.boards.toolchain import Toolchain, find_toolchain
from opgen.models.compiling import load_project
from opgen.plan.library import plan_library
from opgen.schema.project import Project

# Those that the stock runtime was built with.
COMPILERS = {"cortex-m4": "gcc", "cortex-m55": "clang"}
PRINTING = '#include <stdio.h>\nint main(int count, char **_) { return printf("%d", count); }\n'


def printf_bytes(project: Project, toolchain: Toolchain) -> int:
    """The stock images have printf. Ours are charged for newlib's whole one, with floats."""
    firmware = build_firmware(project, toolchain, {"main.c": PRINTING})
    linked = ["--specs=nosys.specs", "-Wl,--defsym=end=fw_free_ram"]
    return replace(firmware, linked=linked).flash_bytes("main")


def measure(path: Path, target: str) -> dict[str, str]:
    (plan,) = plan_library(load_project(path, target)).models
    toolchain = find_toolchain(plan.project.target, COMPILERS[target])
    *_, whole = measure_model(plan, toolchain, timings=None)
    if not isinstance(whole, Cost):
        sys.exit(f"{path} is wrong on {target}: {whole}")
    figures = {"instructions": whole.instructions, "flash": whole.flash, "stack": whole.stack}
    figures |= {"printf": printf_bytes(plan.project, toolchain), "arena": plan.arena.bytes}
    return {key: str(value) for key, value in figures.items()}


if __name__ == "__main__":
    rows = {(row["target"], row["model"]): row for row in read_rows("compiled")}
    for path in map(Path, sys.argv[1:]):
        for target in COMPILERS:
            row = rows.setdefault((target, path.stem), {"target": target, "model": path.stem})
            row |= measure(path, target)
            print(*row.values(), flush=True)
            write_rows("compiled", list(rows.values()))
