"""Measures whole compiled models, into docs/results/compiled.csv.

Usage: python tools/compiled_results.py MODEL.tflite... A model's row keeps its stock figures, and
is found by the file's stem. Then run tools/results_page.py.
"""

import sys
from dataclasses import replace
from pathlib import Path

from tables import BOARDS, read_rows, write_rows

from opgen.bench.board import Cost
from opgen.bench.model import measure_model
from opgen.boards.firmware import build_firmware
from opgen.boards.toolchain import Toolchain, find_toolchain
from opgen.models.compiling import load_project
from opgen.plan.library import plan_library
from opgen.schema.project import Project
from opgen.schema.project_file import Optimize

BUILDS = (*((board, "speed") for board in BOARDS), ("cortex-m4", "size"))
# As the stock runtime was built.
COMPILERS = {"cortex-m55": "clang"}
PRINTING = '#include <stdio.h>\nint main(int count, char **_) { return printf("%d", count); }\n'


def printf_bytes(project: Project, toolchain: Toolchain) -> int:
    """The stock images have printf. Ours are charged for newlib's whole one, with floats."""
    firmware = build_firmware(project, toolchain, {"main.c": PRINTING})
    linked = ["--specs=nosys.specs", "-Wl,--defsym=end=fw_free_ram"]
    return replace(firmware, linked=linked).flash_bytes("main")


def measure(path: Path, target: str, optimize: Optimize) -> dict[str, str]:
    (plan,) = plan_library(load_project(path, target, optimize=optimize)).models
    toolchain = find_toolchain(plan.project.target, COMPILERS.get(target))
    *_, whole = measure_model(plan, toolchain, timings=None)
    if not isinstance(whole, Cost):
        sys.exit(f"{path} is wrong on {target}: {whole}")
    figures = {"instructions": whole.instructions, "flash": whole.flash, "stack": whole.stack}
    figures["arena"] = plan.arena.bytes
    if target.startswith("cortex"):
        figures["printf"] = printf_bytes(plan.project, toolchain)
    return {key: str(value) for key, value in figures.items()}


if __name__ == "__main__":
    rows = {(row["target"], row["optimize"], row["model"]): row for row in read_rows("compiled")}
    for path in map(Path, sys.argv[1:]):
        for target, optimize in BUILDS:
            known = rows.get((target, "speed", path.stem), {"target": target, "model": path.stem})
            row = known | {"optimize": optimize} | measure(path, target, optimize)
            rows[target, optimize, path.stem] = row
            print(*row.values(), flush=True)
            write_rows("compiled", list(rows.values()))
