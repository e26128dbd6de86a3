"""Winograd's form of a 3x3 layer: exact, under any flags, and only where it applies."""

import json

import pytest

from opgen.bench.board import measure_calls
from opgen.boards.toolchain import find_toolchain
from opgen.harness.runners.board import board_runner

from support.boards import strict_toolchain, with_flags
from support.networks import Network
from support.product_layers import product_layer, winograd_layers
from support.projects import assert_matches_reference, library_of, run_cli, write_project


def fast_library(folder, layers, target="cortex-m4", **keys):
    library = library_of(folder, target=target, layers=layers, **{"form": "winograd"} | keys)
    assert {f.schedules[0].nest for f in library.functions} == {"winograd_tiles"}
    return library


def assert_exact(library, compiler):
    runner = board_runner(library, strict_toolchain(library.project.target, compiler))
    assert_matches_reference(library, cases=2, runner=runner)


@pytest.mark.parametrize(
    ("target", "compiler", "rounding", "flags", "count"),
    [
        ("cortex-m4", "gcc", "double", "-O2", 6),
        ("cortex-m4", "gcc", "single", "-O0 -ffixed-r9", 1),
        ("cortex-m4", "gcc", "double", "-Os -mno-unaligned-access", 1),
        ("cortex-m7", "gcc", "double", "-O3 -fno-omit-frame-pointer -ffixed-r9", 1),
        ("cortex-m33", "clang", "single", "-O2", 3),
        ("cortex-m4", "clang", "double", "-O0 -ffixed-r9", 1),
        ("cortex-m4", "clang", "double", "-O3 -fno-omit-frame-pointer -ffixed-r9", 1),
    ],
)
def test_any_geometry_and_flags(tmp_path, target, compiler, rounding, flags, count):
    library = fast_library(tmp_path, winograd_layers(flags, count), target, rounding=rounding)
    assert_exact(with_flags(library, *flags.split()), compiler)


@pytest.mark.parametrize(
    ("compiler", "flags", "shape", "outputs", "padding"),
    [
        ("gcc", "-O2", [2, 16, 15, 18], 4, "same"),
        ("gcc", "-O0 -ffixed-r9", [1, 32, 6, 6], 2, "valid"),
        ("gcc", "-DOPGEN_PLAIN_VECTORS", [1, 20, 6, 12], 2, "same"),
        ("clang", "-O2", [1, 16, 4, 8], 4, "same"),
    ],
)
def test_a_plain_layer_spreads_weights_of_a_byte(
    tmp_path, compiler, flags, shape, outputs, padding
):
    keys = {"padding": padding, "change": {"weight": -128}, "output_zero_point": 3}
    layer = product_layer("bytes", shape, outputs, [3, 3], **keys)
    library = fast_library(tmp_path, [layer], form="speed")
    assert library.functions[0].code.tile.has_bytes
    assert_exact(with_flags(library, *flags.split()), compiler)


def awkward_layers():
    def layer(name, inputs=4, **keys):
        return product_layer(name, [1, inputs, 3, 4], 3, [3, 3], padding="same", **keys)

    return [
        layer("greatest_sums", 64, change={"weight": -128, "shift": -17}, output_zero_point=127),
        layer("dead", change={"bias": 1 - 2**31, "shift": -26}, output_zero_point=5),
        layer("large_bias", change={"bias": 2**26 + 99, "shift": -19}),
        layer("scaled_up", 5, change={"weight": 1, "bias": -5000, "shift": 0}, output_zero_point=5),
    ]


def test_awkward_constants(tmp_path):
    library = fast_library(tmp_path, awkward_layers())
    assert library.shared_code
    assert {f.code.tile.shift is None for f in library.functions} == {True, False}
    assert_exact(library, "gcc")


def test_the_twin_in_plain_c(tmp_path):
    library = fast_library(tmp_path, [*awkward_layers(), *winograd_layers("twin", 3)])
    assert_exact(with_flags(library, "-DOPGEN_PLAIN_VECTORS"), "gcc")


@pytest.mark.parametrize(
    ("shape", "outputs", "window", "keys"),
    [
        ([1, 8, 6, 6], 4, [3, 3], {"stride": [1, 2]}),
        ([1, 8, 7, 7], 4, [3, 3], {"dilation": [2, 1]}),
        ([1, 8, 6, 6], 4, [3, 3], {"groups": 2}),
        ([1, 8, 6, 6], 4, [3, 2], {}),
        ([1, 8, 3, 6], 4, [3, 3], {}),
        ([1, 8, 6, 3], 4, [3, 3], {}),
        ([1, 3, 6, 6], 4, [3, 3], {}),
        ([1, 65, 4, 4], 2, [3, 3], {}),
        ([1, 8, 6, 6], 1, [3, 3], {}),
        ([1, 4, 4, 4], 2, [3, 3], {"change": {"weight": 1, "bias": -500, "shift": 8}}),
    ],
)
def test_any_other_layer_keeps_its_usual_tiles(tmp_path, shape, outputs, window, keys):
    layers = [product_layer("other", shape, outputs, window, **keys)]
    (function,) = library_of(tmp_path, target="cortex-m4", form="winograd", layers=layers).functions
    assert function.schedules[0].nest == "product_tiles"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("form", "per_product", "per_weight", "scratch"),
    [("winograd", 0.51, 32 / 9, 1536), ("speed", 0.64, 1, 6144)],
)
def test_its_costs_have_limits(tmp_path, compiler, form, per_product, per_weight, scratch):
    layer = product_layer("usual", [1, 16, 8, 8], 16, [3, 3], padding="same")
    library = fast_library(tmp_path, [layer], form=form)
    (function,) = library.functions
    toolchain = find_toolchain(library.project.target, compiler)
    (cost,) = measure_calls(library, toolchain, [(function, function)])
    assert cost.instructions <= per_product * 8 * 8 * 16 * 9 * 16
    assert function.estimate().instructions == pytest.approx(cost.instructions, rel=0.1)
    assert function.arrays(function.code)["table"].nbytes <= 16 * (9 * 16 * per_weight + 16)
    assert cost.stack <= 256
    assert function.scratch_bytes <= scratch


def test_a_model_takes_it_where_the_budget_allows(tmp_path):
    net = Network()
    layer = net.convolution(net.input((1, 8, 8, 16)), 16)
    (tmp_path / "net.tflite").write_bytes(net.finish(layer))

    def forms(budget):
        keys = {"target": "cortex-m4", "models": [{"file": "net.tflite"}], "flash_budget": budget}
        said = run_cli("explain", write_project(tmp_path, **keys), "--json").output
        return [node["form"] for node in json.loads(said)["models"][0]["nodes"]]

    assert forms(20000) == ["winograd"] != forms(4000)
