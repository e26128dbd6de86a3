"""Builds for the emulated boards, with the warnings that generated C promises to be free of."""

from dataclasses import replace

from opgen.boards.firmware import build_firmware
from opgen.boards.toolchain import find_toolchain
from opgen.emit.render import render_library
from opgen.harness.runners.board import board_runner
from opgen.native.compiler import Compiler
from opgen.schema.catalog import builtin_catalog
from opgen.schema.project import read_project

from support.firmware import SELF_TEST_MAIN, read_files, run
from support.processes import STRICT_FLAGS

MAIN_TARGETS = ["cortex-m0", "cortex-m4", "cortex-m55", "rv32imc"]
RELATIVES = [
    name
    for name, target in builtin_catalog().targets.items()
    if target.board and name not in MAIN_TARGETS
]


def strict_toolchain(target, compiler=None):
    toolchain = find_toolchain(target, compiler)
    return replace(toolchain, compiler=Compiler((*toolchain.compiler.command, *STRICT_FLAGS)))


def with_flags(library, *flags):
    """They follow opgen's own, and so win."""
    usual = library.project.target
    target = usual.model_copy(update={"flags": (*usual.flags, *flags)})
    return replace(library, project=replace(library.project, target=target))


def runner_with(library, replacements):
    """`replacements` map a function's symbol to the text of its file."""
    files = render_library(library) | {f"src/{name}.c": t for name, t in replacements.items()}
    return board_runner(library, find_toolchain(library.project.target), files)


def boot_command(project, files, compiler=None):
    """Runs the `main` among `files` on the project's board."""
    return build_firmware(project, strict_toolchain(project.target, compiler), files).command()


def boot_with_flags(folder, flags=None, more="", compiler=None, main=SELF_TEST_MAIN):
    """Runs `main` on the library that is generated in `folder`. `flags` replace the target's."""
    project = read_project(folder / "opgen.yaml")
    words = (*(flags.split() if flags else project.target.flags), *more.split())
    project = replace(project, target=project.target.model_copy(update={"flags": words}))
    run(*boot_command(project, read_files(folder / "generated") | {"main.c": main}, compiler))
