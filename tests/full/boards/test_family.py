"""Every operator on every board: warning-free, exact, and on misaligned tensors."""

import itertools
import json
import random

import pytest

from opgen.harness.runners.board import board_runner
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators

from support.boards import MAIN_TARGETS, RELATIVES, strict_toolchain
from support.layers import random_layers
from support.projects import assert_matches_reference, library_of, run_cli

# Each is a target, a compiler, `optimize`, and how many random kernels and layers it gets.
BUILDS = [
    *((target, "gcc", "speed", 8, 36) for target in MAIN_TARGETS),
    *((target, "gcc", "size", 1, 8) for target in MAIN_TARGETS),
    *((target, "clang", "speed", 1, 8) for target in MAIN_TARGETS),
    *((target, compiler, "speed", 0, 2) for target in RELATIVES for compiler in ("gcc", "clang")),
]
PACKED = {"op": "max_pool2d", "dtype": "int8", "layout": "channels_last"}


def kernels_in_turn():
    """Any eight in a row are one of each family, and any 24 are all the operators."""
    rng = random.Random("boards")
    operators = window_operators(builtin_catalog().operators)
    for operator in itertools.cycle(sorted(operators, key=lambda each: each.rank)):
        index = {"index": rng.choice(operator.index_formats).name} if operator.index_formats else {}
        layout = rng.choice(operator.layouts).value
        yield {
            "op": operator.name,
            "dtype": rng.choice(operator.dtypes).name,
            "layout": layout,
        } | index


def builds():
    kernels = kernels_in_turn()
    for *setting, kernel_count, layer_count in BUILDS:
        chosen = list(itertools.islice(kernels, kernel_count))
        yield pytest.param(*setting, chosen, layer_count, id="-".join(setting))


@pytest.mark.parametrize(("target", "compiler", "optimize", "kernels", "count"), list(builds()))
def test_strict_and_exact(tmp_path, target, compiler, optimize, kernels, count):
    layers = random_layers(f"{target} {compiler} {optimize}", count, max_elements=2000)
    layers.append(
        PACKED | {"name": "packed", "shape": [1, 19, 7, 8], "kernel_size": 3, "stride": 2}
    )
    kernels = [*kernels, PACKED] if target in MAIN_TARGETS else kernels
    library = library_of(tmp_path, target=target, optimize=optimize, kernels=kernels, layers=layers)
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=8, runner=runner)


def test_list_says_that_every_board_runs():
    targets = json.loads(run_cli("list", "--json").stdout)["targets"]
    running = {each["name"] for each in targets if each["board"] and each["runnable"]}
    assert running == {*MAIN_TARGETS, *RELATIVES}
