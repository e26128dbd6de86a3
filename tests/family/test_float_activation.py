"""`activation` on a float32 layer."""

from math import inf, nan

import numpy as np
import pytest

import opgen
from opgen.base.errors import FileError

from support.projects import library_of, write_project
from support.strict import assert_strict_and_exact

LAYER = {"name": "pool", "op": "max_pool1d", "shape": [1, 1, 6], "kernel_size": 1}


def test_it_clamps_and_keeps_nan(tmp_path):
    project = write_project(tmp_path, layers=[LAYER | {"activation": [-1, 0.1]}])
    x = np.array([[[-inf, -2, -0.5, 3, inf, nan]]], np.float32)
    expected = np.array([[[-1, -1, -0.5, 0.1, 0.1, nan]]], np.float32)
    np.testing.assert_array_equal(opgen.load(project).pool(x), expected, strict=True)


def test_vectors_match_the_reference(tmp_path):
    window = {"op": "max_pool2d", "shape": [1, 19, 7, 21], "kernel_size": 3, "padding": "same"}
    layers = [
        window | {"name": "relu6", "layout": "nchw", "activation": [0, 6]},
        window | {"name": "below", "layout": "nhwc", "activation": [-inf, 0]},
    ]
    assert_strict_and_exact(library_of(tmp_path, target="native", layers=layers), cases=6)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"activation": [0, nan]}, "two float32 numbers"),
        ({"activation": [0, 1e39]}, "two float32 numbers"),
        ({"activation": [0, "six"]}, "must be a number"),
        ({"activation": [1, 0]}, "is above"),
        ({"activation": [0, 6], "dtype": "float16"}, "on float16 takes no activation"),
        ({"activation": [0, 6], "op": "max_pool1d_with_indices"}, "takes no activation"),
        ({"activation": [0, 0.5], "op": "quantized_max_pool1d", "dtype": "int8"}, "integer"),
    ],
)
def test_a_bad_one_is_refused(tmp_path, keys, cause):
    with pytest.raises(FileError, match=cause):
        library_of(tmp_path, layers=[LAYER | keys])
