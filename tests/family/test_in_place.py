"""Layers that write over their input. The harness passes them one pointer for both tensors."""

import itertools
import random

import numpy as np
import pytest

from opgen.base.errors import ArgumentError
from opgen.native.shared_library import load_shared

from support.model_layers import model_layers, random_pool, resolve
from support.projects import library_of, run_cli, write_project
from support.strict import assert_strict_and_exact

STEM = {"name": "stem", "op": "max_pool2d", "shape": [1, 3, 8, 8], "kernel_size": 3, "padding": 1}


def overwrites_a_later_read(geometry):
    full = geometry.sizes("full")
    outputs = itertools.product(*map(range, geometry.sizes("pooled")))
    for written, output in enumerate(outputs):
        first = [geometry.taps(number, at)[0] for number, at in enumerate(output)]
        if np.ravel_multi_index(first, full) < written:
            return True
    return False


def test_refuses_exactly_the_windows_that_would_read_an_output():
    rng = random.Random(0)
    verdicts = []
    while len(verdicts) < 400:
        entry = {"name": "pool", **random_pool(rng, "int8")}
        try:
            unsafe = overwrites_a_later_read(resolve(entry).geometry)
        except ArgumentError:
            continue
        verdicts.append(unsafe)
        if unsafe:
            with pytest.raises(ArgumentError, match="cannot run in place"):
                resolve(entry | {"in_place": True})
        else:
            assert resolve(entry | {"in_place": True}).in_place
    assert 50 < sum(verdicts) < 350


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"stride": 1}, "the window of output [1, 1] begins where earlier outputs"),
        ({"stride": 1, "padding": 2}, "its output, of size [10, 10], is larger than its input"),
        ({"op": "max_pool2d_backward"}, "only the forward pools and means can"),
    ],
)
def test_generation_says_why_not(tmp_path, keys, reason):
    project = write_project(tmp_path, layers=[STEM | keys | {"in_place": True}])
    result = run_cli("generate", project, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert reason in " ".join(result.output.split())
    assert not (tmp_path / "out").exists()


def test_adaptive_layers_may_not_enlarge_an_axis():
    entry = {"name": "pool", "op": "adaptive_max_pool2d", "shape": [1, 2, 9, 3], "in_place": True}
    with pytest.raises(ArgumentError, match="enlarges an axis"):
        resolve(entry | {"output_size": [2, 4]})


@pytest.mark.parametrize(("target", "optimize"), [("native", "speed"), ("portable", "size")])
def test_exact_in_place(tmp_path, target, optimize):
    layers = model_layers(target, 16, ["int8", "float32", "float16"], in_place=True)
    adaptive = {"op": "adaptive_max_pool2d", "shape": [2, 5, 7, 9], "output_size": [5, 8]}
    layers.append({"name": "adaptive", "layout": "channels_last", "in_place": True} | adaptive)
    assert_strict_and_exact(library_of(tmp_path, target=target, optimize=optimize, layers=layers))


def test_one_buffer_holds_the_output_and_the_rest_of_the_input(tmp_path):
    layer = {"name": "halve", "op": "max_pool1d", "dtype": "int8", "shape": [1, 6]}
    layer |= {"kernel_size": 2, "in_place": True}
    shared = load_shared(library_of(tmp_path, target="native", layers=[layer]))
    tensor = shared.ffi.new("int8_t[]", [1, 2, 4, 3, -5, -6])
    assert shared.function("opgen_halve")(tensor, tensor) == 0
    assert list(tensor) == [2, 4, -5, 3, -5, -6]
