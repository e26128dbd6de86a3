"""`opgen import`."""

import os
from pathlib import Path
from typing import get_args

import click

from opgen.base.errors import FileError, InputError, unknown
from opgen.base.files import is_stream, refuse_input, write_together, write_whole, writing
from opgen.cli.common import PATH, RuntimeChoice, refuse_existing
from opgen.models.importer import Imported, import_model
from opgen.models.kinds import CHOICES, Kind
from opgen.models.matching import earlier_batch, earlier_kinds
from opgen.models.merging import Merge
from opgen.models.runtimes import where_no_gain
from opgen.models.settings import read_settings
from opgen.schema.project_file import Optimize
from opgen.schema.project_path import DEFAULT_PROJECT, default_project
from opgen.schema.runtimes import RUNTIMES


@click.command("import")
@click.argument("model", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    metavar="PROJECT",
    default=default_project,
    show_default=str(DEFAULT_PROJECT),
    type=PATH,
    help="The project file to write. Layers' constants go beside it.",
)
@click.option(
    "--target", metavar="TARGET", help="The project's target: the one that it has, or portable."
)
@click.option("--prefix", metavar="PREFIX", help="The project's prefix for C symbols and files.")
@click.option(
    "--optimize",
    type=click.Choice(get_args(Optimize), case_sensitive=False),
    help="What the project optimizes for.",
)
@click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    type=RuntimeChoice((*RUNTIMES, "executorch"), case_sensitive=False),
    help="Add the glue that puts the layers to work in that runtime, or in CMSIS-NN's place.",
)
@click.option(
    "--only",
    metavar="KINDS",
    multiple=True,
    help=f"Import only these, with commas between them: {', '.join(CHOICES)}.",
)
@click.option(
    "--batch",
    metavar="N",
    type=click.IntRange(min=1),
    help="The batch of the model's inputs, where that is dynamic.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="Write nothing if a node is or may be left out, or does not match its tensors.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Update an existing project file: change only what came from the model.",
)
def import_command(
    model: Path,
    output: Path,
    target: str | None,
    prefix: str | None,
    optimize: str | None,
    runtimes: tuple[str, ...],
    only: tuple[str, ...],
    batch: int | None,
    strict: bool,
    force: bool,
) -> None:
    """Write a project file for a .pte, .tflite or .onnx model.

    Each pool, mean, int8 convolution and int8 linear layer becomes a layer in the model's type and
    layout, or a kernel if its shape is dynamic. Whatever is left out gets a warning.
    """
    if os.path.realpath(output) == os.path.realpath(model):
        raise FileError(output, None, "is the model itself; choose another name for the project")
    only = tuple(word.strip().lower() for words in only for word in words.split(","))
    refuse_existing(output, force)
    given = {"prefix": prefix, "optimize": optimize, **dict.fromkeys(runtimes, True)}
    settings = read_settings(output, target, {k: v for k, v in given.items() if v is not None})
    to_stream = is_stream(output)
    if record := settings.record:
        only, batch = only or record.only, batch or record.batch

    def read() -> Imported:
        return import_model(model, settings, batch, _kinds(only), can_store_constants=not to_stream)

    imported = read()
    if settings.document and not record:
        if not batch and (batch := earlier_batch(imported)):
            imported = read()
        if not only and (only := tuple(earlier_kinds(imported))):
            imported = read()
    _report(imported)
    if not imported.nodes:
        raise FileError(model, None, f"has {_nothing(imported, only)}; nothing was written")
    if imported.idle_runtimes:
        cause = f"has no node that {imported.idle_runtimes[0]} can hand to opgen"
        raise FileError(model, None, f"{cause}; nothing was written")
    if strict:
        _refuse_flaws(imported, kinds_were_named=bool(only))
    merge = Merge(imported, output, Path() if to_stream else output.parent, only, batch)
    for warning in merge.warnings:
        click.echo(f"warning: {warning}", err=True)
    text, constants = merge.content, merge.constants
    if to_stream:
        write_whole(output, text)
    else:
        changed = {p: c for p, c in constants.items() if _needs_writing(p, c, model, force)}
        write_together(changed | {output: text})
    click.echo(_summary(imported, output, len(constants)), err=to_stream)


def _kinds(only: tuple[str, ...]) -> set[Kind]:
    kinds: set[Kind] = set()
    for word in only:
        if word not in CHOICES:
            raise InputError(f"--only: {unknown('kind', word, CHOICES)}")
        kinds |= CHOICES[word]
    return kinds or set(Kind)


def _report(imported: Imported) -> None:
    for warning in imported.warnings:
        click.echo(f"warning: {warning}", err=True)
    notes = {"opgen has no operator for": imported.others, "--only leaves out": imported.unwanted}
    for note, counts in notes.items():
        if counts:
            click.echo(f"note: {note}: {_listed(counts)}", err=True)
    for caveat in where_no_gain(imported.settings.project):
        click.echo(f"note: {caveat}", err=True)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def _nothing(imported: Imported, only: tuple[str, ...]) -> str:
    nodes = (
        "nodes of the kinds in --only" if only else "pools, means, convolutions or linear layers"
    )
    rest = f" (it has {_listed(imported.rest)})" if imported.rest else ""
    return f"no {nodes}{' that opgen can import' if imported.gaps else ''}{rest}"


def _refuse_flaws(imported: Imported, kinds_were_named: bool) -> None:
    """A float convolution does not make the import of a float model's pools incomplete."""
    if any(kinds_were_named or not gap.lacks_operator for gap in imported.gaps):
        flaw = "a node is or may be left out"
    elif any(node.conflicts for node in imported.nodes):
        flaw = "a layer does not match the model's tensors"
    else:
        return
    raise FileError(imported.model, None, f"{flaw}; nothing was written (--strict)")


def _needs_writing(path: Path, content: bytes, model: Path, force: bool) -> bool:
    refuse_input(path, [model])
    if is_stream(path):
        raise FileError(path, None, "is a device or a pipe; a layer's constants need a file")
    with writing(path):
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            return False
    refuse_existing(path, force)
    return True


def _summary(imported: Imported, output: Path, files: int) -> str:
    parts = {"layer": len(imported.layers), "run-time kernel": len(imported.kernels)}
    summary = " and ".join(f"{n} {noun}{'s' * (n > 1)}" for noun, n in parts.items() if n)
    beside = f", and {files} file{'s' * (files > 1)} of constants beside it" if files else ""
    kernels = [node for nodes in imported.kernels.values() for node in nodes]
    has_batch_alone = any(node.shape[0] is None and None not in node.shape[1:] for node in kernels)
    hint = " The batch is dynamic: `--batch 1` gives faster layers." if has_batch_alone else ""
    rest = f"These nodes get no layer: {_listed(imported.rest)}.\n" if imported.rest else ""
    return f"{rest}Wrote {output} with {summary}{beside}.{hint} Next, run `opgen generate` on it."
