"""`opgen bench` on this machine's own CPU."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

import click

from opgen.bench.host import FLOOR, KERNEL, LAYER, Timing, time_layers
from opgen.bench.peers import installed_peers
from opgen.bench.workloads import layer_tables, matching
from opgen.cli.common import print_json, print_table, progress
from opgen.native.shared_library import require_runnable
from opgen.schema.project import Project


def bench_host(
    project: Project, work: str | None, only: str | None, rounds: int, as_json: bool
) -> bool:
    """Returns whether all of our results were right."""
    require_runnable(project.target)
    tables = []
    for name, (title, layers) in matching("work", work, layer_tables(project)).items():
        chosen = matching("layer", only, layers)
        with progress(name) as advance:
            timings = list(time_layers(project, list(chosen.values()), rounds, advance))
        tables.append(_table(name, title, dict(zip(chosen, timings, strict=True))))
        if not as_json:
            _print(tables[-1], project.target.name)
    ok = all(row["ok"] for table in tables for row in table["layers"])
    if as_json:
        print_json({"ok": ok, "target": project.target.name, "unit": "us", "tables": tables})
    elif "pytorch" not in installed_peers():
        click.echo("Install torch to see PyTorch's times beside these.")
    return ok


def _table(name: str, title: str, timings: dict[str, Timing]) -> dict[str, Any]:
    speedups = [timing.speedup for timing in timings.values() if timing.speedup]
    return {
        "work": name,
        "title": title,
        "layers": [
            {
                "name": layer,
                "ok": timing.ok,
                **timing.ours,
                "peers": timing.peers,
                "speedup": timing.speedup,
                "wrong": timing.wrong,
            }
            for layer, timing in timings.items()
        ],
        "speedup": geometric_mean(speedups) if speedups else None,
    }


def _print(table: dict[str, Any], target: str) -> None:
    layers = table["layers"]
    ours = (LAYER, KERNEL, FLOOR)
    peers = list(dict.fromkeys(peer for layer in layers for peer in layer["peers"]))
    rows: list[Sequence[str]] = [
        [
            layer["name"],
            *(figure(layer.get(name)) for name in ours),
            *(figure(layer["peers"].get(name)) for name in peers),
            *([figure(layer["speedup"])] if peers else []),
        ]
        for layer in layers
    ]
    headings = ["", *(f">{name}" for name in (*ours, *peers))]
    if peers:
        rows.append(["geometric mean", *[""] * (len(headings) - 1), figure(table["speedup"])])
        headings.append(">best peer / layer")
    print_table(f"{table['title']}: microseconds on {target}, one thread", headings, rows)
    for layer in layers:
        for contender, problem in layer["wrong"].items():
            click.echo(f"{layer['name']}: {contender} is not timed: {problem}")


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
