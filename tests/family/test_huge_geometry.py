"""Cost follows the elements that are read, and never the arguments or the tensor's size."""

import re

import numpy as np
import pytest

from opgen.emit.render import render_library
from opgen.harness.cases.case import Case
from opgen.harness.runners.choose import choose_runner
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators

from support.calls import run_cases
from support.projects import library_of

HUGE = 2**30
# A window for both axes of a 3x3 plane of rising values, and the indices that it gives.
WINDOWS = [
    ({"kernel_size": HUGE, "padding": HUGE // 2}, [8]),
    ({"kernel_size": HUGE, "stride": 1, "padding": [[HUGE - 1, 0]]}, list(range(9))),
    ({"kernel_size": HUGE, "stride": 1, "padding": [[0, HUGE - 1]]}, [8] * 9),
    ({"kernel_size": HUGE // 2, "dilation": 2, "padding": [[HUGE - 3, 0]]}, [4]),
    ({"kernel_size": 2, "stride": 2**31 - 1, "ceil_mode": True}, [4]),
]


@pytest.mark.parametrize("target", ["portable", "native"])
def test_a_huge_window_over_a_small_input_returns(tmp_path, target):
    """A loop over the 2^60 taps would never end, and the runner reports it as hung."""
    op = {"op": "max_pool2d_with_indices"}
    layouts = ["channels_first", "channels_last"]
    layers = [
        op | {"name": f"pool{n}", "layout": layouts[n % 2], "shape": [1, 9, 3, 3]} | window
        for n, (window, _) in enumerate(WINDOWS)
    ]
    library = library_of(tmp_path, target=target, kernels=[op | {"layout": layouts}], layers=layers)
    runner = choose_runner(library)
    inputs = {"self": np.arange(81, dtype=np.float32).reshape(1, 9, 3, 3)}
    for layer, (_, expected) in zip(library.project.layers, WINDOWS, strict=True):
        functions = [f for f in library.functions if f.layer in (None, layer)]
        cases = [Case(f, "huge", layer.geometry, {}, inputs) for f in functions]
        for status, (_, indices) in run_cases(runner, cases):
            assert (status, indices.reshape(9, -1).tolist()) == (0, [expected] * 9)


def _layers(scale):
    """A layer of each 2-d operator in each layout, with every extent multiplied by `scale`."""
    for operator in window_operators(builtin_catalog().operators):
        for layout in ("nchw", "nhwc") if operator.rank == 2 and not operator.constants else ():
            geometry = {"kernel_size": 3, "stride": 2}
            if operator.geometry == "adaptive":
                geometry = {"output_size": 48 * scale + 1}
            if operator.geometry == "global":
                continue
            yield geometry | {
                "name": f"{operator.name}_{layout}",
                "op": operator.name,
                "dtype": "int8" if operator.ranges else "float32",
                "layout": layout,
                "shape": [2 * scale, 256 * scale, 1024 * scale + 1, 1024 * scale + 1],
            }


@pytest.mark.parametrize("target", ["portable", "x86-avx2"])
def test_code_does_not_grow_with_the_tensor(tmp_path, target):
    small, large = (
        render_library(library_of(tmp_path, target=target, layers=list(_layers(scale))))
        for scale in (1, 32)
    )
    for name in small.keys() & large.keys():
        assert large[name].count(";") <= small[name].count(";") * 1.5, name


@pytest.mark.parametrize("target", ["portable", "x86-avx2", "cortex-m4", "cortex-m55"])
def test_the_longest_axis_and_the_widest_window_give_short_code(tmp_path, target):
    """A generator that visited each output or tap would not finish."""
    entry = {"op": "max_pool1d", "dtype": "int8", "shape": [1, 1, HUGE], "stride": 1}
    layers = [
        entry | {"name": "long_axis", "kernel_size": 3, "padding": 1},
        entry | {"name": "wide_window", "kernel_size": HUGE // 2, "padding": HUGE // 4},
        entry | {"name": "deep", "kernel_size": 2, "shape": [1, HUGE // 4, 3], "layout": "nwc"},
        {"name": "adapt", "op": "adaptive_max_pool1d", "shape": [1, 2**28], "output_size": 10**8},
    ]
    files = render_library(library_of(tmp_path, target=target, layers=layers))
    for layer in layers:
        code = re.sub(r"(?s)/\*.*?\*/", "", files[f"src/opgen_{layer['name']}.c"])
        assert code.count(";") < 400, layer["name"]
