"""Runs `opgen bench` on the four main boards, and writes their page of results and its chart.

Usage: python tools/board_results.py DOCS_FOLDER. It needs matplotlib, and a few minutes.
"""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from charts import draw_ratios

from opgen.bench.baseline import find_baseline
from opgen.resources import BUILTIN_PROJECT
from opgen.schema.project import read_project

TARGETS = ("cortex-m0", "cortex-m4", "cortex-m55", "rv32imc")
WORK = {
    "int8": "int8",
    "int16": "int16",
    "float16": "float16",
    "float32": "float32",
    "indices-int8": "int8 with indices",
    "indices": "float32 with indices",
    "backward": "float32 backward",
}
KINDS = {"layer": "layers", "kernel": "run-time kernels"}

PAGE = """\
# Results on microcontrollers

**These are instructions under QEMU, not cycles.** Wait states, branch penalties, multi-register
loads and Helium beats are not modelled, and nothing was timed on a chip.

The figures are from `opgen bench --target T`, with {compiler}, on the ten `mcu` layers of
[`yaml/workloads.yaml`](../yaml/workloads.yaml). Pools of values are channels-last, and the rest
channels-first. `python tools/board_results.py docs` rewrites this page.

The peers' figures are a stated baseline: [`yaml/baseline.yaml`](../yaml/baseline.yaml) has them,
with versions and flags. The peers take their shape at run time, as our run-time kernels do; our
layers have it fixed. ExecuTorch's backward neither clears its output nor checks its indices.

## The peer's instructions over ours

The geometric mean over the ten layers, with `optimize: speed` and `-O2`: layers / run-time kernels.

![The table below, as bars](microcontroller-performance.svg)

{ratios}

## Each int8 layer

Instructions: our layer / CMSIS-NN.

{layers}

## Flash and stack on cortex-m4

In bytes, and the largest among the ten layers. `speed` is at `-O2`, and `size` at `-Os`.

{sizes}
"""

Table = dict[str, Any]
Results = dict[tuple[str, str], Table]


def bench(target: str, work: str, optimize: str = "speed") -> Table:
    print(f"{target}: {work}, for {optimize}", file=sys.stderr)
    options = ["--target", target, "--work", work, "--optimize", optimize, "--json"]
    command = [sys.executable, "-m", "opgen", "bench", str(BUILTIN_PROJECT), *options]
    table: Table = json.loads(subprocess.check_output(command))["tables"][0]
    return table


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> str:
    """The first `texts` columns are aligned left."""
    rule = ["---"] * texts + ["--:"] * (len(headings) - texts)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))


def ratio_table(results: Results) -> str:
    rows = []
    for work, label in WORK.items():
        tables = [results.get((target, work)) for target in TARGETS]
        peer = next(table["peer"]["name"] for table in tables if table)
        cells = (" / ".join(f"{t['speedup'][k]:.1f}" for k in KINDS) if t else "" for t in tables)
        rows.append([label, peer, *cells])
    return markdown(["Work", "Peer", *TARGETS], rows, texts=2)


def layer_table(results: Results) -> str:
    by_layer = zip(*(results[target, "int8"]["layers"] for target in TARGETS), strict=True)
    rows = (
        [each[0]["name"], *(f"{row['layer']['instructions']:,} / {row['peer']:,}" for row in each)]
        for each in by_layer
    )
    return markdown(["Layer", *TARGETS], rows)


def size_table(results: Results) -> str:
    rows = []
    for work in ("int8", "indices"):
        tables = {"speed": results["cortex-m4", work], "size": bench("cortex-m4", work, "size")}
        for optimize, table in tables.items():
            ours = [
                max(row[kind][measure] for row in table["layers"])
                for kind in KINDS
                for measure in ("flash", "stack")
            ]
            peer = table["peer"]
            theirs = f"{peer['flash']:,} ({peer['name']})" if peer["flash"] else ""
            rows.append([WORK[work], f"`{optimize}`", *(f"{n:,}" for n in ours), theirs])
    headings = ["Layer's flash", "stack", "Run-time kernel's flash", "stack", "Peer's flash"]
    return markdown(["Work", "`optimize`", *headings], rows, texts=2)


def draw_chart(results: Results, path: Path) -> None:
    rows = {work: f"{WORK[work]}, against {t['peer']['name']}" for (_, work), t in results.items()}
    panels: dict[str, dict[str, dict[str, float]]] = {target: {} for target in TARGETS}
    for (target, work), table in results.items():
        panels[target][rows[work]] = {name: table["speedup"][kind] for kind, name in KINDS.items()}
    label = "The peer's instructions over ours (not cycles)"
    draw_ratios(path, panels, [rows[work] for work in WORK], label)


def main(folder: Path) -> None:
    results = {
        (target, work): bench(target, work)
        for target in TARGETS
        for work in WORK
        if find_baseline(read_project(BUILTIN_PROJECT, target), work)
    }
    version = subprocess.check_output(["arm-none-eabi-gcc", "-dumpversion"], text=True)
    page = PAGE.format(
        compiler=f"gcc {version.partition('.')[0]}",
        ratios=ratio_table(results),
        layers=layer_table(results),
        sizes=size_table(results),
    )
    draw_chart(results, folder / "microcontroller-performance.svg")
    (folder / "microcontroller-performance.md").write_text(page)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
