"""`opgen bench`."""

from pathlib import Path

import click

from opgen.cli.bench_host import bench_host
from opgen.cli.common import json_option, project_argument, target_option
from opgen.schema.project import read_project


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
@json_option
def bench_command(
    project: Path | None,
    target: str | None,
    work: str | None,
    only: str | None,
    rounds: int,
    as_json: bool,
) -> None:
    """Check each layer's result, then measure it beside its peers.

    PROJECT is ./opgen.yaml by default. If it has no layers, the standard ones are measured.
    """
    loaded = read_project(project, target)
    if not bench_host(loaded, work, only, rounds, as_json):
        raise SystemExit(1)
