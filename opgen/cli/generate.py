"""`opgen generate`."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path

import click

from opgen.api import write_library
from opgen.cli.common import (
    PATH,
    json_option,
    print_json,
    project_argument,
    replace_option,
    runtime_option,
    target_option,
)
from opgen.cli.process import CHECK_FAILED
from opgen.cli.served_tables import layers_summary, served_summary, served_table
from opgen.emit.output import Changes
from opgen.models.compiling import load_project
from opgen.models.runtimes import where_no_gain
from opgen.plan.library import plan_library
from opgen.schema.imported import ModelChangedError
from opgen.schema.runtimes import Route


@click.command("generate")
@project_argument
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    default="generated",
    show_default=True,
    type=PATH,
    help="The folder of the library.",
)
@target_option
@runtime_option
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if DIR is stale.")
@replace_option
@json_option
def generate_command(
    project: Path | None,
    output: Path,
    target: str | None,
    runtime: Route | None,
    check: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write a project's C library.

    PROJECT is ./opgen.yaml or ./opgen.yml by default, or else the built-in project. It may also be
    a .tflite or .pte. Files that opgen did not write are never overwritten or removed, and edited
    ones only with --force.
    """
    try:
        library = plan_library(load_project(project, target, runtime=runtime))
        changes = write_library(library, output, check, force)
    except ModelChangedError as error:
        if not check:
            raise
        click.echo(f"stale: {error}", err=True)
        if as_json:
            print_json({"stale": True, **asdict(Changes((), (), (), ()))})
        raise SystemExit(CHECK_FAILED) from None
    served = library.project.served
    if as_json:
        tables = [served_table(library.project, model) for model in served]
        print_json(
            {"stale": changes.stale, **asdict(changes)} | ({"served": tables} if served else {})
        )
    elif check:
        for name in changes.written + changes.removed:
            click.echo(f"stale: {output / name}")
        click.echo(
            f"{output} is {'stale; run `opgen generate`' if changes.stale else 'up to date'}"
        )
    else:
        for name in changes.kept:
            click.echo(
                f"kept {output / name}: it is no longer wanted, but is not opgen's", err=True
            )
        click.echo(
            f"{output}: {len(changes.written)} written, {len(changes.unchanged)} unchanged, "
            f"{len(changes.removed)} removed"
        )
        for model in library.models:
            click.echo(f"{model.symbol}: {model.summary}")
        for line in chain(*map(served_summary, served), layers_summary(library.project)):
            click.echo(line)
        for caveat in where_no_gain(library.project) if served else ():
            click.echo(f"note: {caveat}", err=True)
    if check and changes.stale:
        raise SystemExit(CHECK_FAILED)
