"""Options and output that several commands share."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from opgen.base.errors import FileError
from opgen.base.files import check_writable, is_stream

_LOG_EVERY_SECONDS = 10
# In ASCII, a table has the same bytes in every encoding.
_RULE_UNDER_HEADINGS = "    \n    \n -- \n    \n    \n    \n    \n    \n"


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # An unset variable in a script must not stand for the current folder.
            self.fail("the path is empty", param, ctx)
        return super().convert(value, param, ctx)


class RuntimeChoice(click.Choice[object]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """The runtimes' own names have hyphens, and the project file's keys do not."""
        return super().normalize_choice(choice, ctx).replace("-", "_")


PATH = _Path(path_type=Path, readable=False)

project_argument = click.argument("project", required=False, type=PATH)
target_option = click.option(
    "--target", metavar="TARGET", help="Use this target, not the project's; see `opgen list`."
)
runtime_option = click.option(
    "--runtime",
    type=RuntimeChoice(("tflite_micro", "cmsis_nn", "executorch"), case_sensitive=False),
    help="Add that runtime's glue. A model then gives layers for it, and no function of its own.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
force_option = click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
replace_option = click.option(
    "--force",
    is_flag=True,
    help="Replace opgen's files in DIR, even if edited or another project's.",
)


def refuse_existing(path: Path, force: bool) -> None:
    check_writable(path)
    if os.path.lexists(path) and not (force or is_stream(path)):
        raise FileError(path, None, "already exists; add --force to overwrite it")


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A heading that starts with > has its column aligned right."""
    from rich.box import Box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    box = Box(_RULE_UNDER_HEADINGS, ascii=True)
    table = Table(title=Text(title), title_justify="left", box=box, pad_edge=False)
    for heading in headings:
        side = "right" if heading.startswith(">") else "left"
        table.add_column(Text(heading.lstrip(">")), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; elsewhere a line now and then. Both go to standard error."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bars

        with Bars(console=Console(stderr=True), transient=True) as bars:
            task = bars.add_task(activity, total=None)
            yield lambda done, total: bars.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_EVERY_SECONDS:
            last = time.monotonic()
            click.echo(f"{activity}: {done}/{total}", err=True)

    yield log
