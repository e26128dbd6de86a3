"""The _part entry points: any split gives the whole call's bits, and parts write apart."""

import numpy as np
import pytest

from opgen.bench.problem import empty_outputs, layer_case
from opgen.emit.render import render_library
from opgen.harness.cases.expected import expected_outputs
from opgen.native.shared_library import load_shared

from support.calls import assert_same_bits
from support.projects import library_of

WINDOW = {"kernel_size": 3, "stride": 2, "padding": 1}
LAYERS = [
    {"op": "max_pool2d_with_indices", "shape": [1, 3, 13, 37]} | WINDOW,
    {"op": "max_pool2d", "layout": "nhwc", "shape": [2, 11, 9, 9]} | WINDOW,
    {"op": "max_pool1d_backward", "layout": "nwc", "shape": [3, 5, 21]} | WINDOW,
    {"op": "max_pool3d_with_indices_backward", "layout": "nhwc", "shape": [2, 5, 5, 4, 6]} | WINDOW,
    {"op": "adaptive_max_pool1d", "shape": [1, 1, 50], "output_size": 23},
]


@pytest.fixture(scope="module", params=["portable", "native"])
def built(request, tmp_path_factory):
    layers = [{"name": f"pool{number}"} | layer for number, layer in enumerate(LAYERS)]
    folder = tmp_path_factory.mktemp("parts")
    library = library_of(folder, target=request.param, parts=True, layers=layers)
    return library, load_shared(library)


@pytest.mark.parametrize("number", range(len(LAYERS)))
@pytest.mark.parametrize("parts", [1, 2, 3, 7, 100])
def test_each_element_is_written_by_one_part_alone(built, number, parts):
    """Each part gets fresh outputs, so it cannot lean on another, or be mended by one."""
    library, shared = built
    function = library.functions[number]
    case = layer_case(function)
    merged = empty_outputs(case)
    writes = [np.zeros(output.shape, int) for output in merged]
    for part in range(parts):
        outputs = empty_outputs(case)
        for output in outputs:
            output.fill(-77)
        tensors = [*case.inputs.values(), *outputs]
        pointers = [shared.ffi.cast("void *", tensor.ctypes.data) for tensor in tensors]
        assert shared.function(function.part_symbol)(*pointers, part, parts) == 0
        for output, whole, count in zip(outputs, merged, writes, strict=True):
            np.copyto(whole, output, where=output != -77)
            count += output != -77
    assert all((count == 1).all() for count in writes)
    assert_same_bits(merged, list(expected_outputs(case).values()))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"target": "portable"}, False),
        ({"target": "portable", "parts": True}, True),
        ({"target": "x86-avx2"}, True),
        ({"target": "x86-avx2", "parts": False}, False),
    ],
)
def test_the_target_decides_unless_the_project_does(tmp_path, keys, expected):
    files = render_library(library_of(tmp_path, kernels=[{"op": "max_pool1d"}], **keys))
    assert ("opgen_max_pool1d_f32_ncw_part(" in files["include/opgen.h"]) == expected
