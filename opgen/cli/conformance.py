"""`opgen adapter` and `opgen export-cases`, which serve someone else's kernels."""

from dataclasses import replace
from pathlib import Path

import click

from opgen.base.errors import InputError
from opgen.base.files import refuse_input, write_whole
from opgen.cli.case_options import cases_option, nodes_option, only_option, seed_option
from opgen.cli.common import (
    PATH,
    force_option,
    project_argument,
    refuse_existing,
    replace_option,
)
from opgen.cli.inputs import project_inputs
from opgen.cli.ready_adapter import write_ready_adapter
from opgen.emit import output
from opgen.harness.cases.case import GENERATED
from opgen.harness.foreign.adapter import render_adapter
from opgen.harness.foreign.implementation import declared_supports
from opgen.harness.foreign.ready import READY
from opgen.harness.reports.c_cases import export_cases
from opgen.harness.reports.nodes import describe_export
from opgen.harness.run import select
from opgen.models.listing import with_nodes
from opgen.native.shell import join_command
from opgen.plan.library import plan_interface
from opgen.schema.project import read_project


@click.command("adapter")
@project_argument
@click.option(
    "-o",
    "--output",
    "path",
    metavar="FILE",
    type=PATH,
    help="The file to write: Python if it ends in .py, and else C.  [default: adapter.c]",
)
@click.option(
    "--for",
    "name",
    type=click.Choice(list(READY)),
    help="Write a complete adapter for this library, and a project file that tests it.",
)
@click.option(
    "--root",
    metavar="DIR",
    type=PATH,
    help="That library's source folder.  [default: ./CMSIS-NN or ./esp-nn]",
)
@force_option
def adapter_command(
    project: Path | None, path: Path | None, name: str | None, root: Path | None, force: bool
) -> None:
    """Write an adapter, for `opgen test` to call your kernels."""
    if root and not (name and READY[name].root):
        raise InputError("--root goes with --for cmsis-nn or --for esp-nn")
    if name:
        write_ready_adapter(READY[name], project, path, root, force)
        return
    path = path or Path("adapter.c")
    loaded = with_nodes(read_project(project))
    parts = loaded.implementation is not None and loaded.implementation.supports.parts
    library = plan_interface(replace(loaded, parts=parts))
    refuse_input(path, project_inputs(loaded))
    refuse_existing(path, force)
    in_python = path.suffix == ".py"
    write_whole(path, render_adapter(library, in_python).encode())
    option = "--python" if in_python else "--source"
    command = ["opgen", "test", *([str(project)] if project else []), option, str(path)]
    click.echo(f"Wrote {path}. Call your kernels from it, then run `{join_command(command)}`.")


@click.command("export-cases")
@project_argument
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    default="cases",
    show_default=True,
    type=PATH,
    help="The folder of the C.",
)
@cases_option
@seed_option
@only_option
@nodes_option
@click.option(
    "--max-bytes",
    metavar="N",
    default=4096,
    show_default=True,
    type=click.IntRange(1, 2**30),
    help="Leave out the cases whose tensors need more RAM.",
)
@replace_option
def export_cases_command(
    project: Path | None,
    folder: Path,
    cases: int,
    seed: int,
    only: str | None,
    nodes_only: bool,
    max_bytes: int,
    force: bool,
) -> None:
    """Write the test cases as C, with the code that runs them."""
    loaded = read_project(project)
    supports = GENERATED
    are_ours = all(kernel.operator.has_kernel for kernel in loaded.kernels)
    if loaded.implementation or not (are_ours and (loaded.kernels or loaded.layers)):
        supports = declared_supports(loaded, {}, {})
        loaded = with_nodes(replace(loaded, parts=supports.parts))
    library = select(plan_interface(loaded), only)
    files, kept = export_cases(library, supports, seed, cases, max_bytes, nodes_only)
    output.write(files, folder, loaded.path, force)
    click.echo(f"{folder}: {len(kept)} cases")
    for line in describe_export(library, kept):
        click.echo(line)
