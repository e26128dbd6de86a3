"""The harness finds, shrinks and saves the faults that depthwise kernels have."""

from functools import partial

import numpy as np
import pytest

from opgen.harness.cases.case import GENERATED, Wishes
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.filling import Filler
from opgen.harness.cases.suite import Suite
from opgen.harness.cases.traits import traits
from opgen.harness.failures import suspects
from opgen.harness.families.weights import random_constants
from opgen.harness.reports.case_file import encode_case, read_case
from opgen.quantization.weighted_sums import sum_bounds
from opgen.reference import quantized_depthwise_conv1d as convolve
from opgen.shapes.geometry import depthwise_geometry
from opgen.testing import check

from support.constants import constants_file, drawn_constants
from support.foreign import findings_of, run_saved_program
from support.projects import library_of, run_cli, write_project

KERNEL = {"op": "quantized_depthwise_conv1d", "dtype": "int8"}


def layer_with(constants, **keys):
    return (
        KERNEL | {"name": "dw", "shape": [1, 4, 27], "constants": constants_file(constants)} | keys
    )


def cases_of(tmp_path, constants, rule):
    (function,) = library_of(tmp_path, layers=[layer_with(constants)]).functions
    return [case for case in Suite(function, 0, 40) if case.rule == rule]


def sums_of(case):
    windows = np.lib.stride_tricks.sliding_window_view(case.inputs["self"][0], 9, axis=-1)
    given = case.operands
    return np.einsum("cwt,tc->wc", windows.astype(int), given["weight"]) + given["bias"]


CONSTANTS = {
    "weight": np.random.default_rng(0).integers(-128, 128, (9, 4), np.int8),
    "bias": np.array([0, 999, -5000, 70], np.int32),
    "multiplier": np.array([2**30, 1234567890, 2**31 - 1, 1500000000], np.int32),
    "shift": np.full(4, -11, np.int32),
}


def test_a_layers_sums_reach_their_extremes(tmp_path):
    sums = np.concatenate(
        list(map(sums_of, cases_of(tmp_path, CONSTANTS, "sums at their extremes")))
    )
    least, greatest = sum_bounds(0, CONSTANTS["weight"], CONSTANTS["bias"])
    assert (sums.min(axis=0).tolist(), sums.max(axis=0).tolist()) == (
        least.tolist(),
        greatest.tolist(),
    )


@pytest.mark.parametrize("error", [-1, 1])
def test_a_layers_sums_land_where_an_error_of_one_shows(tmp_path, error):
    """By chance, one sum in 2,000 or more would."""
    cases = cases_of(tmp_path, CONSTANTS, "sums on rounding ties")
    wrong = {"bias": CONSTANTS["bias"] + error}
    shown = sum(
        (expected_outputs(c)["output"] != expected_outputs(c, wrong)["output"]).sum() for c in cases
    )
    assert shown >= 2 * len(cases)


def test_a_kernels_cases_cover_its_arguments_and_survive_their_files(tmp_path):
    library, path = library_of(tmp_path, kernels=[KERNEL]), tmp_path / "case.json"
    cases = list(Suite(library.functions[0], 0, 10))
    valid = [case for case in cases if not case.status]
    wanted = {"no_bias", "depth_multiplier", "dilation", "empty_windows", "huge_sums"}
    assert wanted <= frozenset.union(*map(traits, valid))
    assert any((case.inputs["weight"] == -128).any() for case in valid)
    assert {-31, 1, 30} <= {shift for case in valid for shift in case.inputs["shift"].tolist()}
    for case in (case for case in cases if case.reads < 300):
        path.write_text(text := encode_case(case, ""))
        assert encode_case(read_case(path, library), "") == text


@pytest.mark.parametrize("seed", range(8))
def test_the_constants_of_a_huge_window_keep_its_sum_in_32_bits(seed):
    geometry = depthwise_geometry((1, 1, 257, 257), 2, 257)
    constants = random_constants(
        np.random.default_rng(seed), geometry.shape("window"), -128, extreme=False
    )
    assert np.abs(sum_bounds(-128, constants["weight"], constants["bias"])).max() < 2**30


def needs_bias(x, weight, bias, *rest):
    return convolve(x, weight, bias + 0, *rest)


def pads_with_zero(x, weight, bias, multiplier, shift, stride, padding, *rest):
    padded = np.pad(x, [(0, 0), (0, 0), (padding[0], padding[0])])
    return convolve(padded, weight, bias, multiplier, shift, stride, 0, *rest)


def repeats_channels_wrongly(x, weight, *rest):
    return convolve(np.tile(x, (1, weight.shape[-1] // x.shape[1], 1)), weight, *rest)


@pytest.mark.parametrize(
    ("kernel", "rule"),
    [
        (needs_bias, "no bias"),
        (pads_with_zero, "padding"),
        (repeats_channels_wrongly, "a depth multiplier"),
    ],
)
def test_a_kernels_fault_is_named_and_shrunk(tmp_path, kernel, rule):
    project = write_project(tmp_path, kernels=[KERNEL])
    finding, *_ = findings_of(check(project, python=kernel, cases=0).json())
    assert rule in finding["rule"]
    assert finding["parameters"]["input_size"] == [1] and finding["parameters"]["channels"] <= 2


def test_a_layers_fault_is_saved_with_the_layers_own_arguments(tmp_path):
    """Shrinking once widened a layer's activation range, which its C has compiled in."""
    constants = drawn_constants(0, 8, [3])
    project = write_project(tmp_path, layers=[layer_with(constants, activation=[-99, 99])])
    report = check(project, python=partial(convolve, rounding="single"), cases=0, failures=tmp_path)
    finding, *_ = findings_of(report.json())
    assert any(line.startswith("weight[:, ") for line in finding["grid"])
    assert run_cli("test", project, "--replay", finding["saved"]).exit_code == 0
    assert run_saved_program(finding).returncode == 0


def takes_any_multiplier(x, weight, bias, multiplier, *rest):
    return convolve(x, weight, bias, abs(multiplier), *rest)


def takes_any_range(*arguments):
    return convolve(*arguments[:-2], *sorted(arguments[-2:]))


@pytest.mark.parametrize("kernel", [takes_any_multiplier, takes_any_range])
def test_a_call_that_must_be_refused_is_still_bad_once_shrunk(tmp_path, kernel):
    project, supports = write_project(tmp_path, kernels=[KERNEL]), {"bad_parameters": True}
    report = check(project, python=kernel, cases=0, supports=supports, failures=tmp_path)
    (finding,) = findings_of(report.json())
    assert run_cli("test", project, "--replay", finding["saved"]).exit_code == 0


def test_a_c_adapter_compiles_and_knows_the_outputs_size(tmp_path):
    """This one fills the output with one value. With a wrong size it would write outside."""
    project = write_project(tmp_path, kernels=[KERNEL], layers=[layer_with(CONSTANTS)])
    adapter = tmp_path / "adapter.c"
    assert run_cli("adapter", project, "-o", adapter).exit_code == 0
    fill = "for (int i = 0; i < params->batch * params->channels * params->depth_multiplier"
    fill += " * opgen_depthwise1d_output_extent(params, 0); ++i) output[i] = activation_min;"
    adapter.write_text(
        adapter.read_text().replace("return OPGEN_UNSUPPORTED;", fill + "return OPGEN_OK;", 1)
    )
    report = check(project, sources=adapter, cases=0, supports={"empty_windows": True})
    assert {finding["kind"] for finding in findings_of(report.json())} == {"value"}


def test_no_search_for_a_cause_outgrows_a_board(tmp_path):
    (function,) = library_of(tmp_path, kernels=[KERNEL]).functions
    filler = Filler(function, GENERATED, np.random.default_rng(0))
    case = filler.as_wished(depthwise_geometry((1, 1, 2**16), 1, 2**16), "", Wishes())
    assert [bool(other) for other in suspects._whole_blocks(case)] == [True, False]
