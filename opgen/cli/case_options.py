"""The options of the commands that make or run test cases."""

import click

from opgen.boards.toolchain import COMPILERS
from opgen.harness.cases.suite import DEFAULT_CASES

compiler_option = click.option(
    "--compiler",
    type=click.Choice(COMPILERS),
    help="The compiler for an emulated target: gcc, where that serves. For this machine, set CC.",
)
cases_option = click.option(
    "--cases",
    metavar="N",
    default=DEFAULT_CASES,
    show_default=True,
    type=click.IntRange(0, 10**9),
    help="Random cases for each function, beside the edges. Fewer than the default make a quick "
    "run, without the designed cases.",
)
seed_option = click.option(
    "--seed", metavar="S", default=0, show_default=True, type=click.IntRange(0), help="Their seed."
)
nodes_option = click.option(
    "--nodes-only", is_flag=True, help="Take only the models' nodes and their neighbours."
)
only_option = click.option(
    "--only", metavar="NAME", help="Take only these functions; * matches any text."
)
