"""The tuned loops of quantized averages and means, on this machine."""

import pytest

from opgen.harness.runners.choose import choose_runner
from opgen.plan.explanation import explain

from support.projects import library_of
from support.strict import strict_compiler
from support.sum_layers import assert_exact_sums, sum_kernels, sum_layers

GLOBAL = {"name": "head", "op": "quantized_avg_pool2d", "dtype": "int8", "layout": "nhwc"}


def test_this_cpus_vectors_are_exact(tmp_path):
    keys = {"kernels": sum_kernels(["int8", "uint8"]), "layers": sum_layers("native", 12)}
    library = library_of(tmp_path, target="native", **keys)
    with strict_compiler():
        runner = choose_runner(library)
    assert_exact_sums(library, runner)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m55"])
def test_no_access_strays_and_no_sum_overflows(tmp_path, target):
    layers = sum_layers(f"{target} sanitized", 4)
    library = library_of(tmp_path, target=target, layers=layers, rounding="single")
    assert_exact_sums(library, choose_runner(library, sanitize=True))


@pytest.mark.parametrize(
    ("target", "layout", "size", "chosen"),
    [
        ("cortex-m4", "nhwc", 7, ["long_sums_short"]),
        ("cortex-m4", "nhwc", 12, ["long_sums_long"]),
        ("cortex-m4", "nchw", 7, ["long_windows"]),
        ("x86-avx2", "nhwc", 7, ["long_sums_short"]),
        # The second serves an input that is not aligned.
        ("rv32imc", "nhwc", 7, ["long_sums_short", "planned_runs"]),
    ],
)
def test_a_global_average_is_packed(tmp_path, target, layout, size, chosen):
    layer = GLOBAL | {"layout": layout, "shape": [1, 32, size, size], "kernel_size": size}
    (function,) = library_of(tmp_path, target=target, layers=[layer]).functions
    assert [schedule.name for schedule in function.schedules] == chosen
    assert function.schedules[0].lanes.is_vector


def test_explain_names_the_layout_that_would_fill_the_lanes(tmp_path):
    layer = GLOBAL | {"layout": "nchw", "shape": [1, 32, 9, 9], "kernel_size": 3}
    (function,) = library_of(tmp_path, target="cortex-m4", layers=[layer]).functions
    assert explain(function).advice == ["use `layout: channels_last`"]
