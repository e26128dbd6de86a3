"""The `opgen` command."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import click

from opgen import __version__
from opgen.cli.process import as_process, reporting_errors, showing_notes

# Each command's module in this package, and its line in --help, which loads none of them.
COMMANDS = {
    "adapter": ("conformance", "Write an adapter, for `opgen test` to call your kernels."),
    "bench": ("bench", "Check each layer's result, then measure it beside its peers."),
    "explain": ("explain", "Say which schedule a function got, and what would speed it up."),
    "export-cases": ("conformance", "Write the test cases as C, with the code that runs them."),
    "generate": ("generate", "Write a project's C library."),
    "import": ("importing", "Write a project file for a .pte, .tflite or .onnx model."),
    "init": ("init", "Write a commented project file to start from."),
    "list": ("listing", "Show operators, types, layouts and targets."),
    "schema": ("schema", "Print the JSON Schema of project files, for an editor."),
    "test": ("test", "Compare a project's compiled C with the reference."),
}


class _LoadedOnUse(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        module = import_module(f"{__name__}.{COMMANDS[name][0]}")
        command: click.Command = getattr(module, f"{name.replace('-', '_')}_command")
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with as_process():
            # On Windows, click would turn the pattern of --only into the names of files.
            return super().__call__(*args, **{"windows_expand_args": False, **kwargs})

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with reporting_errors():  # --help and --version print from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_errors(), showing_notes():
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(
    cls=_Commands,
    commands=_LoadedOnUse(),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="opgen")
def main() -> None:
    """Generate exact, fast, small C for neural networks: kernels, layers and whole models.

    \b
    To compile a model to one C function:
      opgen generate model.tflite --target cortex-m4

    \b
    To speed up a model in TFLite Micro:
      opgen generate model.tflite --target cortex-m4 --runtime tflite_micro

    Exit status: 0 success, 1 a check failed, 2 the command could not do its work.
    """
