"""`opgen init`."""

from pathlib import Path

import click

from opgen.base.files import write_whole
from opgen.base.resources import STARTER_PROJECT
from opgen.cli.common import PATH, force_option, refuse_existing
from opgen.schema.project_path import default_project


@click.command("init")
@click.argument("project", default=default_project, type=PATH)
@force_option
def init_command(project: Path, force: bool) -> None:
    """Write a commented project file to start from.

    PROJECT is ./opgen.yaml by default.
    """
    refuse_existing(project, force)
    write_whole(project, STARTER_PROJECT.read_text("utf-8").encode())
    click.echo(f"Wrote {project}. Edit it, then run `opgen generate`.")
