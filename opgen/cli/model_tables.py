"""A model's nodes in `opgen explain` and `opgen bench`."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import asdict
from functools import reduce
from typing import Any

import click

from opgen.bench.cycles.timings import find_timings
from opgen.bench.model import measure_model, time_model
from opgen.bench.workloads import matching
from opgen.boards.toolchain import find_toolchain
from opgen.cli.common import print_json, print_table, progress
from opgen.plan.library import plan_library
from opgen.plan.model import ModelPlan
from opgen.schema.project import Project

Table = dict[str, Any]

_NOTES = (
    "Instructions are counted under QEMU, and cycles estimated at zero wait states. Flash and "
    "stack are in bytes. A node's flash includes the code that it shares with others."
)
_SUMMED = ("calls", "estimated_instructions", "us", "instructions", "total", "unaligned")
_HEADINGS = {
    "node": "node",
    "kind": "kind",
    "output": "output",
    "calls": ">calls",
    "function": "function",
    "schedule": "schedule",
    "form": "form",
    "offset": ">offset",
    "scratch": ">scratch",
    "live": ">live bytes",
    "estimated_instructions": ">estimated instructions",
    "estimated_flash": ">estimated flash",
    "us": ">microseconds",
    "instructions": ">instructions",
    "estimated_cycles": ">estimated cycles",
    "flash": ">flash",
    "stack": ">stack",
    "wrong": "what is wrong",
}


def explain_model(plan: ModelPlan) -> Table:
    rows = _rows(plan)
    for row, step in zip(rows, plan.steps, strict=True):
        function, node = step.function, step.node
        row["function"] = function.symbol if function else "memcpy"
        row["schedule"] = ", ".join(s.name for s in function.schedules) if function else ""
        row["form"] = function.form if function and (function.forms or node.maxima) else None
        row["offset"] = plan.arena.tensors[node.output]
        row["scratch"] = (function and function.scratch_bytes) or 0
        row["live"] = plan.arena.live[node]
    for row, estimate in zip(rows, plan.estimates, strict=False):
        row |= {"estimated_instructions": estimate.instructions, "estimated_flash": estimate.flash}
    totals = {f"estimated_{key}": value for key, value in plan.totals.items()}
    passes = [
        {"pass": c.name, "node": c.origin.index, "kind": c.origin.kind, "change": c.text}
        for c in plan.graph.changes
    ]
    rows = _folded(plan, rows)
    table = {"name": plan.symbol, "arena": plan.arena.bytes, "nodes": rows, "passes": passes}
    return table | ({"whole": totals} if totals else {})


def bench_models(
    project: Project,
    only: str | None,
    compiler: str | None,
    as_json: bool,
    cycles: bool,
    rounds: int,
) -> bool:
    """Returns whether all results were right."""
    models = {plan.model.file.name: plan for plan in plan_library(project).models}
    chosen = matching("model", only, models).values()
    tables = [_bench_model(plan, compiler, cycles, rounds) for plan in chosen]
    ok = all(table["ok"] for table in tables)
    settings = {"target": project.target.name, "optimize": project.optimize}
    if as_json:
        print_json({"ok": ok, **settings, "models": tables})
        return ok
    click.echo(", ".join(f"{key}: {value}" for key, value in settings.items()))
    for table in tables:
        print_model(table)
    if project.target.board:
        click.echo(_NOTES)
    return ok


def _bench_model(plan: ModelPlan, compiler: str | None, cycles: bool, rounds: int) -> Table:
    target = plan.project.target
    figures: list[dict[str, Any]]
    if target.board:
        toolchain = find_toolchain(target, compiler)
        with progress(plan.symbol) as advance:
            costs = measure_model(
                plan, toolchain, find_timings(target) if cycles else None, advance
            )
        figures = [{"wrong": cost} if isinstance(cost, str) else asdict(cost) for cost in costs]
    else:
        figures = [{"wrong" if isinstance(t, str) else "us": t} for t in time_model(plan, rounds)]
    rows = [row | each for row, each in zip(_rows(plan), figures[:-1], strict=True)]
    rows = _folded(plan, rows)
    ok = not any("wrong" in each for each in figures)
    whole = figures[-1]
    return {"name": plan.symbol, "ok": ok, "arena": plan.arena.bytes, "nodes": rows, "whole": whole}


def print_model(table: Table) -> None:
    rows = table["nodes"] + (
        [{"kind": "the whole run"} | table["whole"]] if "whole" in table else []
    )
    keys = [key for key in _HEADINGS if any(row.get(key) is not None for row in rows)]
    cells = [[_cell(row.get(key)) for key in keys] for row in rows]
    print_table(table["name"], [_HEADINGS[key] for key in keys], cells)
    if changes := table.get("passes"):
        print_table("passes", [*changes[0]], [[*map(_cell, c.values())] for c in changes])
    click.echo(f"The arena takes {table['arena']:,} bytes of RAM.")


def _rows(plan: ModelPlan) -> list[Table]:
    nodes = (step.node for step in plan.steps)
    return [{"node": n.origin.index, "kind": n.origin.kind, "output": str(n.output)} for n in nodes]


def _folded(plan: ModelPlan, rows: list[Table]) -> list[Table]:
    """A node that runs row by row has one line for its calls, and one for its copies."""
    alike = defaultdict[Hashable, list[Table]](list)
    for row, step in zip(rows, plan.steps, strict=True):
        origin = step.node.origin
        alike[step.node if origin.index is None else (origin, step.function)].append(row)
    return [
        reduce(_merged, (row | {"calls": 1} for row in each)) if each[1:] else each[0]
        for each in alike.values()
    ]


def _merged(first: Table, second: Table) -> Table:
    """Costs add up. Of other figures it keeps the greater, and of texts the first."""
    both = second | first
    for key in first.keys() & second.keys():
        if isinstance(first[key], dict):
            both[key] = _merged(first[key], second[key])
        elif isinstance(first[key], int | float):
            both[key] = (sum if key in _SUMMED else max)((first[key], second[key]))
    return both


def _cell(value: Any) -> str:
    value = value["total"] if isinstance(value, dict) else value
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"
    return value or ""
