"""Runs `opgen bench` on the four main boards, and writes docs/results/boards.csv.

Usage: python tools/board_results.py [WORK...], and then tools/results_page.py. A WORK is a row of
`mcu_work` in yaml/workloads.yaml, or the name of a project file in this folder, such as
other-layers. Other rows of the file stay. By default it measures all that the file has.
"""

import json
import math
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from tables import ALL, BOARDS, read_rows, write_rows

from opgen.base.resources import BUILTIN_PROJECT
from opgen.bench.baseline import find_baseline
from opgen.bench.workloads import layer_tables
from opgen.schema.layer import Layer
from opgen.schema.project import read_project

KINDS = ("layer", "kernel")
# The board that is also measured with `optimize: size`.
SIZED = "cortex-m4"
# Work with no peer, and the work whose instructions it is set against.
TWINS = {"mean": "average"}
# Work that is also given for each element, beside the layers of this folder.
PER_ELEMENT = ("int8", "average")
# Its layers come in pairs, and the first of each is set against the second.
PAIRED = "narrow-layers"

Table = dict[str, Any]


class Key(NamedTuple):
    """With `work` before them and the boards after them, these are the file's columns."""

    layer: str
    function: str
    figure: str
    peer: str = ""
    optimize: str = "speed"


Figures = Iterator[tuple[Key, float]]


@cache
def bench(target: str, work: str, optimize: str, project: Path = BUILTIN_PROJECT) -> Table:
    print(f"{target}: {work}, for {optimize}", file=sys.stderr)
    options = ["--target", target, "--work", work, "--optimize", optimize, "--json"]
    baseline = find_baseline(read_project(BUILTIN_PROJECT, target), work)
    if optimize != "speed" or not (baseline and baseline.cycles):
        options.append("--no-cycles")
    command = [sys.executable, "-m", "opgen", "bench", str(project), *options]
    table: Table = json.loads(subprocess.check_output(command))["tables"][0]
    return table


def against_peers(table: Table) -> Figures:
    rows, peer = table["layers"], table["peer"]["name"]
    for kind, mean in table["speedup"].items():
        yield Key(ALL, kind, "speedup", peer), mean
        for figure in ("flash", "stack"):
            yield Key(ALL, kind, figure), max(row[kind][figure] for row in rows)
        for row in rows:
            yield Key(row["name"], kind, "speedup", peer), row[kind]["speedup"]
            for figure in ("instructions", "flash", "stack"):
                yield Key(row["name"], kind, figure), row[kind][figure]
    for rival in table["rivals"]:
        yield Key(ALL, "layer", "speedup", rival["name"]), rival["speedup"]
        for row in rows:
            ratio = rival["instructions"][row["name"]] / row["layer"]["instructions"]
            yield Key(row["name"], "layer", "speedup", rival["name"]), ratio
    for each in table["cycle_peers"]:
        for kind, mean in each["speedup"].items():
            yield Key(ALL, kind, "cycle_speedup", each["name"]), mean
        for row in rows:
            ours = row["layer"]["estimated_cycles"]["total"]
            ratio = each["estimated_cycles"][row["name"]] / ours
            yield Key(row["name"], "layer", "cycle_speedup", each["name"]), ratio


def reads(layer: Layer) -> int:
    """The elements of all the layer's windows."""
    geometry = layer.geometry
    taps = (
        sum(len(geometry.taps(number, output)) for output in range(axis.pooled))
        for number, axis in enumerate(geometry.axes)
    )
    return geometry.batch * geometry.channels * math.prod(taps)


def per_element(table: Table, layers: Sequence[Layer]) -> Figures:
    costs = {
        row["name"]: row["layer"]["instructions"] / reads(layer)
        for row, layer in zip(table["layers"], layers, strict=True)
    }
    for name, cost in ({ALL: geometric_mean(costs.values())} | costs).items():
        yield Key(name, "layer", "instructions_per_element"), cost


def over_twin(row: Table, twin: Table, name: str) -> Figures:
    for kind in (kind for kind in KINDS if kind in row):
        ratio = row[kind]["instructions"] / twin[kind]["instructions"]
        yield Key(row["name"], kind, "instructions_over_peer", name), ratio


def measure(target: str, work: str) -> Figures:
    path, project = Path(__file__).with_name(f"{work}.yaml"), read_project(BUILTIN_PROJECT, target)
    if work == PAIRED:
        rows = bench(target, "project", "speed", path)["layers"]
        for row, twin in zip(rows[::2], rows[1::2], strict=True):
            yield from over_twin(row, twin, twin["name"])
    elif path.exists():
        yield from per_element(bench(target, "project", "speed", path), read_project(path).layers)
    elif work in TWINS:
        twins = {row["name"]: row for row in bench(target, TWINS[work], "speed")["layers"]}
        for row in bench(target, work, "speed")["layers"]:
            yield from over_twin(row, twins[row["name"]], TWINS[work])
    elif find_baseline(project, work):
        for optimize in ("speed", "size") if target == SIZED else ("speed",):
            for key, value in against_peers(bench(target, work, optimize)):
                yield key._replace(optimize=optimize), value
        if work in PER_ELEMENT:
            layers = list(layer_tables(project)[work][1].values())
            yield from per_element(bench(target, work, "speed"), layers)


def main(works: list[str]) -> None:
    by_work: dict[str, list[dict[str, str]]] = {}
    for row in read_rows("boards"):
        by_work.setdefault(row["work"], []).append(row)
    for work in works or list(by_work):
        cells: dict[Key, dict[str, str]] = {}
        for target in BOARDS:
            for key, value in measure(target, work):
                text = str(value) if isinstance(value, int) else f"{value:.3f}"
                cells.setdefault(key, {})[target] = text
        if not cells:
            sys.exit(f"{work} has no peer in yaml/baseline.yaml")
        by_work[work] = [{"work": work} | key._asdict() | each for key, each in cells.items()]
    write_rows("boards", [row for rows in by_work.values() for row in rows])


if __name__ == "__main__":
    main(sys.argv[1:])
