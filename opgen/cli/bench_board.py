"""`opgen bench` on an emulated board."""

from dataclasses import asdict, replace
from statistics import geometric_mean
from typing import Any

import click

from opgen.bench.baseline import Baseline, find_baseline
from opgen.bench.board import Cost, Measurement, measure_calls
from opgen.bench.cycles.timings import Timings, find_timings
from opgen.bench.workloads import layer_tables, matching
from opgen.boards.toolchain import Toolchain, find_toolchain
from opgen.cli.bench_cycles import ESTIMATES, cycle_peers, print_cycles
from opgen.cli.common import print_json, print_table, progress
from opgen.plan.library import plan_library
from opgen.schema.layer import Layer
from opgen.schema.project import Project

_CAVEAT = (
    "Instructions are counted under QEMU, and are not cycles: they leave out wait states, branch "
    "penalties, multi-register loads and Helium beats. Flash and stack are in bytes."
)
_BASELINE = (
    "The peers' figures are a stated baseline: counted once by this method, not in this run."
)

Table = dict[str, Any]


def bench_board(
    project: Project,
    work: str | None,
    only: str | None,
    compiler: str | None,
    as_json: bool,
    cycles: bool,
) -> bool:
    """Returns whether all of our results were right."""
    toolchain = find_toolchain(project.target, compiler)
    setting = f"{project.target.name}, {compiler or 'gcc'}, optimize: {project.optimize}"
    tables, timings = [], find_timings(project.target) if cycles else None
    for name, (title, layers) in matching("work", work, layer_tables(project)).items():
        baseline = find_baseline(project, name)
        results = _measure(project, toolchain, name, matching("layer", only, layers), timings)
        tables.append({"work": name, "title": title, **_table(results, baseline)})
        rows = tables[-1]["layers"]
        tables[-1]["cycle_peers"] = cycle_peers(rows, baseline if timings else None)
        if not as_json:
            _print(tables[-1], setting)
            if timings:
                print_cycles(rows, tables[-1]["cycle_peers"])
    ok = all(row["ok"] for table in tables for row in table["layers"])
    notes = [_CAVEAT, *([_BASELINE] if any(table["peer"] for table in tables) else [])]
    if cycles:
        unknown = f"opgen has no timings for {project.target.name}, so it estimates no cycles."
        notes.append(ESTIMATES if timings else unknown)
    if as_json:
        facts = {"target": project.target.name, "board": project.target.board}
        facts |= {"compiler": compiler or "gcc", "optimize": project.optimize}
        print_json({"ok": ok, **facts, "unit": "instructions", "notes": notes, "tables": tables})
    else:
        click.echo("\n".join(notes))
    return ok


def _measure(
    project: Project,
    toolchain: Toolchain,
    work: str,
    layers: dict[str, Layer],
    timings: Timings | None,
) -> dict[str, dict[str, Measurement]]:
    """Each layer, and beside a standard one the run-time kernel on its shape."""
    served = {each.variant: 0 for each in layers.values() if each.variant.operator.has_kernel}
    variants = () if project.layers else tuple(served)
    library = plan_library(
        replace(project, kernels=variants, layers=tuple(layers.values()), parts=False)
    )
    kernels = {f.variant: f for f in library.functions if not f.layer}
    calls = {}
    for name, function in zip(layers, (f for f in library.functions if f.layer), strict=True):
        calls[name, "layer"] = function, function
        if kernels:
            calls[name, "kernel"] = kernels[function.variant], function
    with progress(work) as advance:
        measurements = measure_calls(
            library, toolchain, list(calls.values()), advance, timings=timings
        )
    results: dict[str, dict[str, Measurement]] = {name: {} for name in layers}
    for (name, kind), measurement in zip(calls, measurements, strict=True):
        results[name][kind] = measurement
    return results


def _table(results: dict[str, dict[str, Measurement]], baseline: Baseline | None) -> Table:
    """A `speedup` is the peer's instructions over ours; a table's are geometric means."""
    rows: list[dict[str, Any]] = []
    for name, kinds in results.items():
        peer = baseline.instructions[name] if baseline else None
        wrong = {kind: each for kind, each in kinds.items() if not isinstance(each, Cost)}
        costs = {
            kind: asdict(each) | {"speedup": peer / each.instructions if peer else None}
            for kind, each in kinds.items()
            if isinstance(each, Cost)
        }
        rows.append({"name": name, "ok": not wrong, **costs, "peer": peer, "wrong": wrong})
    means = {
        kind: geometric_mean(row[kind]["speedup"] for row in rows)
        for kind in ("layer", "kernel")
        if baseline and all(kind in row for row in rows)
    }
    peer_facts = baseline and {"name": baseline.peer, "flash": baseline.flash}
    rivals = _rivals(rows, baseline) if baseline and "layer" in means else []
    return {"peer": peer_facts, "layers": rows, "speedup": means, "rivals": rivals}


def _rivals(rows: list[dict[str, Any]], baseline: Baseline) -> list[dict[str, Any]]:
    """They have the shape fixed, so they stand against our layers."""
    ours = {row["name"]: row["layer"]["instructions"] for row in rows}
    return [
        {
            "name": name,
            "instructions": {layer: counts[layer] for layer in ours},
            "speedup": geometric_mean(counts[layer] / ours[layer] for layer in ours),
        }
        for name, counts in baseline.rivals.items()
    ]


def _print(table: Table, setting: str) -> None:
    layers, peer = table["layers"], table["peer"]
    kinds = ["layer"] if table["work"] == "project" else ["layer", "kernel"]
    headings = ["", *([f">{peer['name']}"] if peer else [])]
    rows = [[row["name"], *([_number(row["peer"])] if peer else [])] for row in layers]
    means = ["geometric mean", ""]
    for kind in kinds:
        columns = {"instructions": f"{kind} instr." if len(kinds) > 1 else "instructions"}
        columns |= {"speedup": "ratio"} if peer else {}
        for key, heading in (columns | {"flash": "flash", "stack": "stack"}).items():
            headings.append(f">{heading}")
            means.append(_number(table["speedup"].get(kind)) if key == "speedup" else "")
            for cells, row in zip(rows, layers, strict=True):
                cells.append(_number(row.get(kind, {}).get(key)))
    title = f"{table['title']}\n{setting}"
    print_table(title, headings, [*rows, means] if peer else rows)
    if table["rivals"]:
        ratios = (f"{each['name']} {_number(each['speedup'])}" for each in table["rivals"])
        click.echo(f"Others that fix the shape, over our layers: {', '.join(ratios)}.")
    if peer and peer["flash"]:
        click.echo(f"{peer['name']}'s function takes {peer['flash']:,} bytes of flash.\n")
    for row in layers:
        for kind, problem in row["wrong"].items():
            click.echo(f"{row['name']}: the {kind} is not measured: {problem}")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
