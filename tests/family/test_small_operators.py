"""The elementwise operators, softmax and the copies."""

import numpy as np
import pytest

import opgen
from opgen.plan.explanation import explain
from opgen.plan.shortcuts import every_result
from opgen.reference import elementwise
from opgen.schedules.quantized import split_reciprocal

from support.projects import library_of, run_cli, write_project
from support.small_operators import (
    around_halves,
    layer,
    named,
    pair_layers,
    scale,
    small_layers,
    sum_arguments,
)
from support.strict import assert_strict_and_exact


def loaded(folder, *layers, **keys):
    return opgen.load(write_project(folder, layers=named(layers), **keys))


def test_each_layer_is_exact(tmp_path):
    assert_strict_and_exact(library_of(tmp_path, layers=small_layers(0), parts=True))


def test_single_rounding(tmp_path):
    layers = [each for each in small_layers(1) if "multiplier" in each["arguments"]][::3]
    assert_strict_and_exact(library_of(tmp_path, layers=layers, rounding="single"))


@pytest.mark.parametrize("rounding", ["double", "single"])
def test_shortcuts_hold_for_every_pair_of_bytes(tmp_path, rounding):
    whole = {"shape": [2**16], "shapes": {}}
    kernels = loaded(tmp_path, *(each | whole for each in pair_layers(2, 4)), rounding=rounding)
    for each in kernels.project.layers:
        (function,) = kernels.compiled(each)[1:]
        inputs, expected = every_result(function)
        assert np.array_equal(kernels.layers[each.name](*inputs), expected)


def test_a_float_rounds_as_its_quotient_does_round_every_half(tmp_path):
    x = around_halves(0.0173)
    kernels = loaded(tmp_path, layer("quantize", [x.size], "float32", scale=0.0173, zero_point=3))
    assert np.array_equal(kernels.layer0(x), elementwise.quantize(x, 0.0173, 3))
    odd = np.float32([-2.5, -0.5, 0.49999997, 0.5, 1e30, -np.inf, np.nan])
    assert kernels.quantize(odd, 1, 3).tolist() == [0, 2, 3, 4, 127, -128, 3]


def test_usual_scales_need_no_division():
    scales = np.random.default_rng(0).uniform(0.001, 0.1, 50).astype(np.float32).tolist()
    assert all(split_reciprocal(each, 255) for each in [*scales, 1.0, 1 / 128])
    assert split_reciprocal(1e-30, 255) is None


def test_cases_that_others_got_wrong(tmp_path):
    points = {"input_zero_point": 1, "other_zero_point": -2, "output_zero_point": 3}
    add = layer("quantized_add", [1, 2, 1, 2], others=[[2]], **sum_arguments(1, 0.5, 1), **points)
    kernels = loaded(tmp_path, add)
    sums = kernels.layer0(np.int8([2, 3, 4, 5]).reshape(1, 2, 1, 2), np.int8([18, -42]))
    assert sums.ravel().tolist() == [14, -15, 16, -13]
    assert kernels.pad(np.int8([7]), [1], [1], -5).tolist() == [-5, 7, -5]


def test_explain_counts_heliums_lanes(tmp_path):
    library = library_of(tmp_path, target="cortex-m55", layers=named(pair_layers(0, 1)))
    (function,) = library.functions
    assert explain(function).chosen[0].lanes == 4


def test_a_layer_may_have_an_operators_name(tmp_path):
    pool = {"name": "maximum", "op": "max_pool1d", "shape": [1, 1, 2], "kernel_size": 2}
    kernels = opgen.load(write_project(tmp_path, layers=[pool]))
    assert kernels.maximum(np.float32([[[1, 2]]])).tolist() == [[[2]]]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (layer("quantize", [2], "float32", scale=0), "scale must be from"),
        (layer("quantize", [2], "float32", scale=1, output_dtype="int4"), "does not give 'int4'"),
        (layer("quantized_softmax", [8192], **scale(9)), "1 to 8191 elements"),
        (
            layer("quantized_softmax", [8], **scale(9), output_dtype="int16") | {"in_place": True},
            "cannot run in place",
        ),
        (layer("pad", [2], before=[-1], after=[0]), "must not be negative"),
        (layer("pad", [2], before=1, after=[0]), "before must be a list"),
        (layer("concatenate", [2, 3], others=[[3, 2]], dim=0), "may differ only along axis 0"),
        (layer("concatenate", [2], others=[[2]] * 126, dim=0), "the limit is 126"),
        (layer("strided_slice", [4], start=[1], size=[2], step=[3]), "leaves axis 0"),
        (layer("transpose", [2, 3], dims=[0, 0]), "each axis once"),
        (layer("resize_nearest", [2, 3], size=[1, 1]), "[N, H, W, C]"),
    ],
)
def test_a_bad_layer_is_refused(tmp_path, keys, cause):
    result = run_cli("explain", write_project(tmp_path, layers=[keys | {"name": "a"}]))
    assert result.exit_code == 2
    assert cause in result.stderr
