"""The `opgen` command. Exit status: 0 success, 1 a check failed, 2 bad input or a missing tool."""

from typing import Any

import click

from opgen import __version__
from opgen.cli.bench import bench_command
from opgen.cli.conformance import adapter_command, export_cases_command
from opgen.cli.generate import generate_command, init_command
from opgen.cli.importing import import_command
from opgen.cli.listing import list_command, schema_command
from opgen.cli.test import test_command
from opgen.errors import OpgenError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OpgenError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="opgen")
def main() -> None:
    """Generate exact, fast, small C kernels for max pooling, and check and measure them.

    Exit status: 0 success, 1 a check failed, 2 bad input or a missing tool.
    """


main.add_command(init_command)
main.add_command(import_command)
main.add_command(list_command)
main.add_command(schema_command)
main.add_command(generate_command)
main.add_command(test_command)
main.add_command(adapter_command)
main.add_command(export_cases_command)
main.add_command(bench_command)
