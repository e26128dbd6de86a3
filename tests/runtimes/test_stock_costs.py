"""The estimates of stock kernels, against counts that they were not fitted to."""

from dataclasses import replace

import pytest

from opgen.bench.baseline import find_baseline
from opgen.bench.workloads import Work, Workload, layer_tables, workload_layer
from opgen.plan.stock import stock_instructions
from opgen.schema.costs import known_costs
from opgen.schema.project import read_project
from opgen.schema.stock_costs import known_formulas

from support.projects import write_project

AROUND_A_KERNEL = 300


def project_for(folder, target):
    return read_project(write_project(folder, target=target), may_be_empty=True)


def layer_of(project, op, shape, **keys):
    work = Work(op=op, dtype="int8", layout="channels_last")
    return workload_layer(project, "node", Workload(shape=shape, **keys), work)


@pytest.mark.parametrize(
    ("target", "works"),
    [
        # On these two the baseline's other work is clang's, which takes less than gcc's.
        ("cortex-m0", ["convolution-arrays", "average"]),
        ("rv32imc", ["convolution-arrays"]),
        ("cortex-m4", ["convolution-arrays", "depthwise", "int8", "average"]),
        ("cortex-m55", ["convolution-arrays", "depthwise", "int8", "average", "int16"]),
    ],
)
def test_the_standard_layers_are_near_the_baseline(tmp_path, target, works):
    project = project_for(tmp_path, target)
    tables = layer_tables(project)
    for work in works:
        found = {name: stock_instructions(v, project.target) for name, v in tables[work][1].items()}
        tolerance = 0.06 if work == "convolution-arrays" else 0.16
        assert found == pytest.approx(find_baseline(project, work).instructions, rel=tolerance)


@pytest.mark.parametrize(
    ("op", "shape", "keys", "counts"),
    [
        (
            "quantized_conv2d",
            (1, 16, 32, 32),
            {"kernel_size": 1, "stride": 2, "out_channels": 32},
            (563884, 128314),
        ),
        (
            "quantized_depthwise_conv2d",
            (1, 1, 96, 96),
            {"kernel_size": 3, "stride": 2, "padding": "same", "depth_multiplier": 8},
            (1870388, 855851),
        ),
        ("quantized_conv2d", (1, 256, 1, 1), {"kernel_size": 1, "out_channels": 2}, (3053, 697)),
        (
            "quantized_depthwise_conv2d",
            (1, 48, 26, 26),
            {"kernel_size": 7, "stride": 2},
            (2123009, 388339),
        ),
    ],
)
def test_nodes_of_public_models_are_near_their_counts(tmp_path, op, shape, keys, counts):
    for target, count in zip(("cortex-m4", "cortex-m55"), counts, strict=True):
        project = project_for(tmp_path, target)
        estimate = stock_instructions(layer_of(project, op, shape, **keys), project.target)
        assert estimate + AROUND_A_KERNEL == pytest.approx(count, rel=0.12)


def test_a_depthwise_layer_may_stand_for_a_convolution(tmp_path):
    project = project_for(tmp_path, "cortex-m4")
    window = {"kernel_size": (10, 4), "stride": 2, "padding": "same", "depth_multiplier": 64}
    layer = layer_of(project, "quantized_depthwise_conv2d", (1, 1, 49, 10), **window)
    as_convolution = replace(layer, node_op="CONV_2D")
    assert stock_instructions(layer, project.target) == pytest.approx(1711185, rel=0.05)
    assert stock_instructions(as_convolution, project.target) == pytest.approx(1118439, rel=0.05)


def test_there_is_no_estimate_without_a_formula(tmp_path):
    board, host = (project_for(tmp_path, target) for target in ("cortex-m4", "portable"))
    known = layer_of(board, "max_pool2d", (1, 4, 4, 4), kernel_size=2)
    other = replace(known, variant=replace(known.variant, dtype=board.catalog.dtypes["uint8"]))
    assert stock_instructions(known, host.target) is None
    assert stock_instructions(other, board.target) is None


def test_a_kernel_has_a_formula_for_each_core_that_has_it():
    lacking = {name: set(known_costs()) - set(rows) for name, rows in known_formulas().items()}
    assert {name: cores for name, cores in lacking.items() if cores} == {
        "depthwise_3x3": {"helium"},
        "depthwise_buffered": {"thumb1", "thumb2", "rv32"},
        "depthwise_as_convolution": {"dsp", "thumb1", "thumb2", "rv32"},
        "quantize_per_tensor": {"helium", "thumb1", "thumb2", "rv32"},
    }


def test_a_mean_is_one_call_for_all_its_rows(tmp_path):
    project = project_for(tmp_path, "cortex-m4")
    scale = {"multiplier": 2**30, "shift": 1, "input_zero_point": 0, "output_zero_point": 0}
    work = Work(op="quantized_mean1d", dtype="int8", layout="channels_last", arguments=scale)
    layer = workload_layer(project, "node", Workload(shape=(480, 1, 3)), work)
    assert stock_instructions(layer, project.target) == pytest.approx(203474, rel=0.15)
