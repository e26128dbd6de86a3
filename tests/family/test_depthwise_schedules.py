"""Which schedule a depthwise layer gets, which layers share code, and the shortcuts' limits."""

import json

import pytest

from opgen.base.errors import InputError
from opgen.emit.render import render_library
from opgen.harness.runners.choose import choose_runner

from support.depthwise_layers import KERNELS, depthwise_layers, stream_layer
from support.projects import assert_matches_reference, library_of, run_cli, write_project

SHAPE, WINDOW = [1, 8, 5, 6], [3, 3]


def code_of(tmp_path, target, change=None, **keys):
    layer = stream_layer("dw", SHAPE, WINDOW, change=change, **keys)
    (function,) = library_of(tmp_path, target=target, layers=[layer]).functions
    (schedule,) = function.schedules
    return schedule.code


def test_two_products_are_added_in_16_bits_only_if_they_fit(tmp_path):
    for weight, fit in [(-127, True), (-128, False)]:
        code = code_of(tmp_path, "cortex-m55", {"weight": weight, "bias": 2**17})
        assert code.tiling.style.arithmetic.adds_two == fit


def test_negative_halves_are_left_unrounded_only_after_a_relu(tmp_path):
    for low, matters in [(3, False), (2, True)]:
        code = code_of(tmp_path, "cortex-m4", output_zero_point=3, activation=[low, 127])
        assert code.epilogue.rounds_away == matters


def test_only_a_live_channel_with_no_room_costs_a_layer_its_tiles(tmp_path):
    bias = 2**31 - 2**19
    dead = code_of(tmp_path, "cortex-m4", {"bias": bias, "shift": -7})
    live = code_of(tmp_path, "cortex-m4", {"multiplier": 8, "shift": 20})
    assert (dead.nest, live.nest) == ("weighted_tiles", "weighted_windows")


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_layers_of_one_geometry_share_code_that_serves_each(tmp_path, optimize):
    layers = [
        stream_layer("relu", SHAPE, WINDOW),
        stream_layer("other", [1, 8, 5, 2], WINDOW),
        stream_layer("signed", SHAPE, WINDOW, output_zero_point=9, activation=[-20, 90]),
        stream_layer("up", SHAPE, WINDOW, change={"weight": 1, "shift": 0}, input_zero_point=7),
    ]
    library = library_of(tmp_path, target="rv32imc", optimize=optimize, layers=layers)
    files = render_library(library)
    assert [name for name in files if "shared" in name] == [
        "src/opgen_relu_shared.c",
        "src/opgen_relu_shared.h",
    ]
    has_code = {
        layer["name"]: "word_add" in files[f"src/opgen_{layer['name']}.c"] for layer in layers
    }
    assert has_code == {"relu": False, "other": True, "signed": False, "up": False}
    assert_matches_reference(library, cases=2, runner=choose_runner(library, sanitize=True))


def test_a_layer_cannot_take_the_name_of_shared_code(tmp_path):
    layers = [stream_layer(name, SHAPE, WINDOW) for name in ("dw", "dw_shared")]
    with pytest.raises(InputError, match="collides with layer 'dw'"):
        library_of(tmp_path, layers=layers)


def test_heliums_schedules_stay_inside_their_arrays(tmp_path):
    keys = {"kernels": KERNELS[:1], "layers": depthwise_layers("sanitized", 3, 600)}
    library = library_of(tmp_path, target="cortex-m55", **keys)
    assert_matches_reference(library, cases=2, runner=choose_runner(library, sanitize=True))


def test_explain_says_what_a_layer_lacks(tmp_path):
    layers = [stream_layer("dw", SHAPE, WINDOW)]
    project = write_project(tmp_path, target="cortex-m4", optimize="size", layers=layers)
    (function,) = json.loads(run_cli("explain", project, "--json").stdout)["functions"]
    assert [(each["schedule"], each["lanes"]) for each in function["chosen"]] == [
        ("weighted_windows_4_of_many_inputs", 4)
    ]
    assert function["advice"] == ["set `optimize: speed`"]
