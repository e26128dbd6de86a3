"""`opgen bench`."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import get_args

import click

from opgen.boards.toolchain import refuse_compiler
from opgen.cli.bench_board import bench_board
from opgen.cli.bench_host import bench_host
from opgen.cli.case_options import compiler_option
from opgen.cli.common import json_option, project_argument, target_option
from opgen.cli.model_tables import bench_models
from opgen.cli.process import CHECK_FAILED
from opgen.models.compiling import load_project
from opgen.schema.limits import require_checkable
from opgen.schema.project_file import Optimize


@click.command("bench")
@project_argument
@target_option
@click.option("--work", metavar="NAME", help="Only these tables; * matches any text.")
@click.option("--only", metavar="NAME", help="Only these layers; * matches any text.")
@click.option(
    "--rounds",
    metavar="N",
    default=15,
    show_default=True,
    type=click.IntRange(1),
    help="Turns that each contender gets on a host. The least time counts.",
)
@click.option(
    "--optimize", type=click.Choice(get_args(Optimize)), help="Use this, not the project's."
)
@click.option(
    "--cycles/--no-cycles",
    default=True,
    help="Whether to estimate cycles on Cortex-M0, M0+, M3 and M4. That takes longer.",
)
@compiler_option
@json_option
def bench_command(
    project: Path | None,
    target: str | None,
    work: str | None,
    only: str | None,
    rounds: int,
    optimize: Optimize | None,
    cycles: bool,
    compiler: str | None,
    as_json: bool,
) -> None:
    """Check each layer's result, then measure it beside its peers.

    A host gives times. A microcontroller's emulated board gives instructions, flash and stack, and
    for some cores estimated cycles. PROJECT is ./opgen.yaml by default. If it has no layers, its
    models are measured, or else the standard layers. `--work models` asks for its models.
    """
    loaded = load_project(project, target, optimize=optimize)
    for layer in loaded.layers:
        if fnmatchcase(layer.name, only or "*"):
            require_checkable(loaded, layer, "to check and measure")
    if not loaded.target.board:
        refuse_compiler(loaded.target, compiler)
    if loaded.models and (work == "models" or not (work or loaded.layers)):
        ok = bench_models(loaded, only, compiler, as_json, cycles, rounds)
    elif loaded.target.board:
        ok = bench_board(replace(loaded, models=()), work, only, compiler, as_json, cycles)
    else:
        ok = bench_host(replace(loaded, models=()), work, only, rounds, as_json)
    if not ok:
        raise SystemExit(CHECK_FAILED)
