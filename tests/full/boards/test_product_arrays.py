"""The matrix product and depthwise layers on the caller's arrays, on the boards."""

from dataclasses import replace

import numpy as np
import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.harness.runners.board import board_runner
from opgen.plan.library import plan_library

from support.boards import MAIN_TARGETS, strict_toolchain, with_flags
from support.product_layers import array_layers, open_depthwise_layers, product_layers
from support.projects import assert_matches_reference, library_of


@pytest.mark.parametrize(
    ("target", "compiler", "flags", "keys"),
    [
        *((target, "gcc", "-O2", {}) for target in MAIN_TARGETS),
        ("cortex-m7", "clang", "-O3 -fno-omit-frame-pointer -ffixed-r9", {"rounding": "single"}),
        ("cortex-m33", "gcc", "-O0 -ffixed-r9", {"optimize": "size"}),
        ("cortex-m4", "gcc", "-Os -mno-unaligned-access", {}),
        ("cortex-m85", "clang", "-O0 -ffixed-r9", {"rounding": "single"}),
        ("cortex-m55", "gcc", "-O1 -DOPGEN_PLAIN_VECTORS", {"optimize": "size"}),
        ("cortex-m23", "clang", "-O1 -fno-omit-frame-pointer", {"rounding": "single"}),
    ],
)
def test_awkward_shapes(tmp_path, target, compiler, flags, keys):
    layers, depthwise = array_layers(), open_depthwise_layers()
    if flags != "-O2":
        layers = layers[:3] + product_layers(target, 2, open_layers=2)
        depthwise = depthwise[:3]
    layers += depthwise
    library = with_flags(library_of(tmp_path, target=target, layers=layers, **keys), *flags.split())
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=4, runner=runner)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_dead_channels_are_exact_within_1_kb_of_stack(tmp_path, target, compiler):
    layers = array_layers()[:2] + open_depthwise_layers()[:2]
    project = library_of(tmp_path, target=target, layers=layers).project
    samples = {
        "bias": np.array([7, 1 - 2**31, 2**27, -99, 2**31 - 1, 2**27 - 1, 0], np.int32),
        "shift": np.array([-9, -26, -20, -10, -27, -20, 0, -21], np.int32),
    }

    def with_samples(layer):
        own = {k: np.resize(v, layer.geometry.output_channels) for k, v in samples.items()}
        if not layer.variant.operator.adds_bias_last:
            own["bias"] = own["bias"].clip(2**21 - 2**31, 2**31 - 2**21)
        return replace(layer, samples=own)

    library = plan_library(replace(project, layers=tuple(map(with_samples, project.layers))))
    calls = [(function, function) for function in library.functions]
    for cost in measure_calls(library, find_toolchain(project.target, compiler), calls):
        assert not isinstance(cost, str), cost
        assert cost.stack <= 1024
        assert cost.flash <= (4352 if compiler == "gcc" else 6144)
