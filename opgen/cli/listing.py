"""`opgen list`."""

from pathlib import Path
from typing import Any

import click

from opgen.base import host
from opgen.boards.toolchain import board_obstacle
from opgen.cli.common import json_option, print_json, print_table, project_argument
from opgen.harness.runners.emulator import emulation_obstacle
from opgen.schema.catalog import NATIVE, Catalog, builtin_catalog
from opgen.schema.project import read_project
from opgen.schema.project_path import local_projects
from opgen.schema.targets import Target
from opgen.schema.types import Layout


@click.command("list")
@project_argument
@json_option
def list_command(project: Path | None, as_json: bool) -> None:
    """Show operators, types, layouts and targets.

    Each target says whether it runs on this machine. PROJECT, by default ./opgen.yaml, adds what
    its packs define.
    """
    if project or local_projects():
        facts = _facts(read_project(project, may_be_empty=True).catalog)
    else:
        facts = _facts(builtin_catalog())
    if as_json:
        print_json(facts)
        return
    operators = [
        [item["name"], " ".join(item["dtypes"]), " ".join(item["index_formats"])]
        for item in facts["operators"]
    ]
    print_table("Operators", ["name", "types", "index formats"], operators)
    layouts = [[name, " ".join(spellings)] for name, spellings in facts["layouts"].items()]
    print_table("Layouts", ["name", "also spelled"], layouts)
    targets = [
        [item["name"], item["summary"], " ".join(item["flags"]), item["how"]]
        for item in facts["targets"]
    ]
    print_table("Targets", ["name", "summary", "flags", "runs here"], targets)


def _where_it_runs(target: Target) -> tuple[str | None, str]:
    """What prevents it, if anything, and the end of the answer if nothing does."""
    if target.board:
        return board_obstacle(target), f", on the emulated board {target.board}"
    if target.emulator and not host.runs(target):
        return emulation_obstacle(target), f", under {target.emulator.command[0]} (test only)"
    return host.obstacle(target), ""


def _facts(catalog: Catalog) -> dict[str, Any]:
    native = catalog.target(NATIVE)
    best = native.model_copy(
        update={"name": NATIVE, "summary": f"The best for this machine: {native.name}."}
    )
    targets = []
    for target in (best, *catalog.targets.values()):
        obstacle, where = _where_it_runs(target)
        targets.append(
            {
                "name": target.name,
                "summary": target.summary,
                "flags": target.flags,
                "board": target.board,
                "runnable": obstacle is None,
                "how": f"no: {obstacle}" if obstacle else f"yes{where}",
            }
        )
    return {
        "operators": [
            {
                "name": operator.name,
                "signature": operator.signature.text,
                "summary": operator.summary,
                "dtypes": [dtype.name for dtype in operator.dtypes],
                "layouts": [layout.value for layout in operator.layouts],
                "index_formats": [index.name for index in operator.index_formats],
            }
            for operator in catalog.operators.values()
        ],
        "dtypes": {dtype.name: dtype.suffix for dtype in catalog.dtypes.values()},
        "layouts": {each.value: [each.suffix(rank) for rank in (1, 2, 3)] for each in Layout},
        "targets": targets,
        "native": native.name,
    }
