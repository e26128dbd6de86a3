"""The matrix product on the boards: exact, and within its limits."""

import numpy as np
import pytest

from opgen.bench.board import measure_calls
from opgen.bench.problem import layer_case
from opgen.boards.toolchain import find_toolchain
from opgen.harness.cases.buffers import make_buffers
from opgen.harness.cases.verdict import judge
from opgen.harness.runners.board import board_runner
from opgen.harness.runners.runner import Trial

from support.boards import MAIN_TARGETS, strict_toolchain, with_flags
from support.product_layers import awkward_layers, product_layer, product_layers
from support.projects import assert_matches_reference, library_of


def assert_exact(library, compiler):
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=2, runner=runner)


@pytest.mark.parametrize(
    ("target", "compiler", "keys", "count"),
    [
        ("cortex-m4", "gcc", {}, 10),
        ("cortex-m4", "gcc", {"optimize": "size"}, 6),
        ("cortex-m7", "clang", {"rounding": "single"}, 6),
        ("cortex-m33", "clang", {"optimize": "size", "rounding": "single"}, 4),
        ("cortex-m55", "gcc", {}, 10),
        ("cortex-m85", "clang", {"optimize": "size", "rounding": "single"}, 5),
        ("cortex-m0", "gcc", {}, 8),
        ("cortex-m23", "clang", {"optimize": "size", "rounding": "single"}, 4),
        ("cortex-m3", "clang", {}, 4),
        ("rv32imc", "gcc", {"rounding": "single"}, 8),
    ],
)
def test_any_geometry(tmp_path, target, compiler, keys, count):
    layers = product_layers(f"{target} {compiler} {count}", count, open_layers=1)
    assert_exact(library_of(tmp_path, target=target, layers=layers, **keys), compiler)


@pytest.mark.parametrize(
    ("target", "compiler", "optimize", "flags"),
    [
        ("cortex-m4", "gcc", "speed", "-O2"),
        ("cortex-m4", "clang", "speed", "-ffixed-r9"),
        ("cortex-m4", "clang", "size", "-O2"),
        ("cortex-m55", "clang", "speed", "-O2"),
        ("cortex-m0", "gcc", "speed", "-O2"),
        ("rv32imc", "clang", "speed", "-O2"),
    ],
)
def test_awkward_constants(tmp_path, target, compiler, optimize, flags):
    library = library_of(tmp_path, target=target, optimize=optimize, layers=awkward_layers())
    assert_exact(with_flags(library, flags), compiler)


@pytest.mark.parametrize(
    ("compiler", "optimize", "flags"),
    [
        ("gcc", "speed", "-O0 -ffixed-r9"),
        ("gcc", "size", "-O0"),
        ("gcc", "speed", "-Os -mno-unaligned-access"),
        ("gcc", "speed", "-O3 -fno-omit-frame-pointer -ffixed-r9"),
        ("gcc", "speed", "-O1 -DOPGEN_PLAIN_VECTORS"),
        ("clang", "speed", "-O0 -ffixed-r9"),
        ("clang", "speed", "-O1 -fno-omit-frame-pointer"),
        ("clang", "size", "-O3 -fno-omit-frame-pointer -ffixed-r9"),
    ],
)
def test_a_firmwares_own_flags(tmp_path, compiler, optimize, flags):
    layers = [
        product_layer("window", [1, 3, 4, 8], 3, [3, 3], padding="same"),
        product_layer("linear", [1, 24], 6, output_zero_point=3, alike=True),
        product_layer("shallow", [33, 8], 2),
    ]
    library = library_of(tmp_path, target="cortex-m4", optimize=optimize, layers=layers)
    assert_exact(with_flags(library, *flags.split()), compiler)


@pytest.mark.parametrize("target", ["cortex-m0", "rv32imc"])
def test_sums_that_fill_their_24_bits(tmp_path, target):
    layers = [
        product_layer(
            f"deep{depth}_{weight + 128}",
            [1, depth],
            4,
            weights=(weight, weight),
            output_zero_point=0,
        )
        for depth, weight in [(511, -128), (512, -128), (512, 127), (516, 127)]
    ]
    library = library_of(tmp_path, target=target, layers=layers)
    cases = [
        layer_case(function, lambda _, shape, value=value: np.full(shape, value, np.int8))
        for function in library.functions
        for value in (-128, 127)
    ]
    trials = [Trial(case, make_buffers(case)) for case in cases]
    outcomes = board_runner(library, find_toolchain(library.project.target)).run(trials)
    for trial, outcome in zip(trials, outcomes, strict=True):
        assert not judge(*trial, outcome), trial.case.function.symbol


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m55"])
@pytest.mark.parametrize(
    ("compiler", "optimize", "flags"),
    [
        ("gcc", "size", "-O0 -ffixed-r9"),
        ("gcc", "speed", "-O1 -DOPGEN_PLAIN_VECTORS"),
        ("clang", "speed", "-O3 -fno-omit-frame-pointer -ffixed-r9"),
        ("clang", "size", "-O1 -DOPGEN_PLAIN_VECTORS"),
    ],
)
def test_other_assembly_and_its_twin(tmp_path, target, compiler, optimize, flags):
    layers = [
        product_layer("window", [1, 4, 3, 5], 13, [3, 3], padding="same"),
        product_layer("linear", [1, 24], 10, output_zero_point=3),
    ]
    library = library_of(tmp_path, target=target, optimize=optimize, layers=layers)
    assert_exact(with_flags(library, *flags.split()), compiler)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_r9_is_taken_unless_it_is_reserved(tmp_path, compiler):
    library = library_of(tmp_path, target="cortex-m4", layers=[product_layer("a", [3, 64], 4)])

    def uses_r9(flags):
        built = with_flags(library, *flags.split())
        firmware = board_runner(built, find_toolchain(built.project.target, compiler)).firmware
        return "r9" in firmware.disassembly("-M", "reg-names-raw", "--disassemble=multiply3_of_a")

    assert uses_r9("-O2") and not uses_r9("-O2 -ffixed-r9")


@pytest.mark.parametrize(
    ("target", "optimize", "most_code"),
    [*((target, "speed", 4096) for target in MAIN_TARGETS), ("cortex-m4", "size", 1700)],
)
def test_code_constants_and_stack_have_limits(tmp_path, target, optimize, most_code):
    layers = [
        product_layer("odd", [1, 19, 4, 8], 7, [3, 3], padding="same", output_zero_point=3),
        product_layer("colour", [1, 3, 7, 8], 9, [5, 5], padding="same"),
        product_layer("linear", [1, 700], 13),
    ]
    library = library_of(tmp_path, target=target, optimize=optimize, layers=layers)
    calls = [(function, function) for function in library.functions]
    costs = measure_calls(library, find_toolchain(library.project.target), calls)
    for function, cost in zip(library.functions, costs, strict=True):
        weight = function.layer.constants["weight"]
        code = library.shared_code[0].code if library.shared_code else function.code
        constants = sum(array.nbytes for array in function.arrays(code).values())
        assert constants <= weight.size + 17 * len(weight)
        assert cost.flash - constants <= most_code
        assert cost.stack <= 256
