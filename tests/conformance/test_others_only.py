"""Kernels that only others have: convolutions, linear layers, sums, products and softmax."""

import numpy as np
import pytest

from opgen import reference
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.suite import Suite
from opgen.harness.cases.traits import lacking, traits
from opgen.harness.families.weights import random_constants
from opgen.harness.foreign.implementation import Choice, library_under_test
from opgen.harness.reports.case_file import encode_case, read_case
from opgen.reference.elementwise import quantized_add, quantized_softmax
from opgen.schema.project import read_project
from opgen.testing import check

from support.constants import constants_file
from support.foreign import findings_of
from support.projects import run_cli, write_project

OPS = ["conv1d", "conv2d", "linear", "add", "sub", "mul", "softmax"]


def project_of(folder, op, **keys):
    return write_project(folder, kernels=[{"op": f"quantized_{op}", "dtype": "int8"}], **keys)


def cases_of(folder, op, count, **supports):
    choice = Choice(python=print, supports=supports)
    library = library_under_test(read_project(project_of(folder, op)), choice)
    return library, list(Suite(library.functions[0], 0, count, library.implementation.supports))


@pytest.mark.parametrize("command", ["generate", "explain", "test"])
def test_opgen_says_that_it_has_no_such_kernel(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = run_cli(command, project_of(tmp_path, "conv2d"))
    assert result.exit_code == 2 and "opgen.yaml:1: opgen has no quantized_conv2d" in result.stderr


@pytest.mark.parametrize("op", OPS)
def test_the_cases_survive_their_files(tmp_path, op):
    (library, cases), path = cases_of(tmp_path, op, 0, bad_parameters=True), tmp_path / "case.json"
    small = [case for case in cases if case.reads < 400][::3]
    assert len(small) > 5
    for case in small:
        path.write_text(text := encode_case(case, ""))
        assert encode_case(read_case(path, library), "") == text


@pytest.mark.parametrize(
    ("op", "key"),
    [
        ("conv1d", "groups"),
        ("conv1d", "per_channel_scales"),
        ("linear", "per_channel_linear"),
        ("linear", "lowest_weights"),
        ("mul", "broadcasting"),
    ],
)
def test_random_cases_keep_to_what_is_supported(tmp_path, op, key):
    assert any(key in traits(case) for case in cases_of(tmp_path, op, 20)[1][-20:])
    assert not any(map(lacking, cases_of(tmp_path, op, 20, **{key: False})[1][-20:]))


def test_a_bias_puts_nearly_every_sum_where_an_error_of_one_shows(tmp_path):
    cases = cases_of(tmp_path, "linear", 60)[1]
    cases = [case for case in cases if case.rule == "biases on rounding ties" and not case.absent]

    def outputs(case, error):
        return expected_outputs(case, {"bias": case.inputs["bias"] + error})["output"]

    assert np.median([(outputs(case, 1) != outputs(case, -1)).mean() for case in cases]) > 0.9


def ignores_groups(x, weight, *rest):
    first = np.tile(x[:, : weight.shape[-1]], (1, x.shape[1] // weight.shape[-1], 1))
    return reference.quantized_conv1d(first, weight, *rest)


def takes_one_scale(x, weight, bias, multiplier, shift, *rest):
    return reference.quantized_linear(x, weight, bias, multiplier, shift * 0 + shift[0], *rest)


def repeats_other(x, other, *rest):
    return quantized_add(x, np.resize(other, np.broadcast_shapes(x.shape, other.shape)), *rest)


def shares_rows(x, *rest):
    return quantized_softmax(x.reshape(-1)[: x.shape[-1]], *rest) + np.zeros_like(x)


@pytest.mark.parametrize(
    ("op", "kernel", "key", "most_elements"),
    [
        ("conv1d", ignores_groups, "groups", 2),
        ("linear", takes_one_scale, "per_channel_linear", 1),
        ("add", repeats_other, "broadcasting", 4),
        ("softmax", shares_rows, None, 4),
    ],
)
def test_a_fault_is_shrunk_and_named(tmp_path, op, kernel, key, most_elements):
    report = check(project_of(tmp_path, op), python=kernel, cases=0, failures=tmp_path / "saved")
    finding = findings_of(report.json())[0]
    assert report.findings[0][0].smallest.case.inputs["self"].size <= most_elements
    assert key is None or finding["supports"][key] is False


@pytest.mark.parametrize(
    ("op", "layer"),
    [
        ("conv1d", {"shape": [1, 43, 9], "out_channels": 6, "kernel_size": 3}),
        ("linear", {"shape": [1, 43], "constants": None}),
        ("add", {"shape": [2, 43], "shapes": {"other": [43]}}),
        ("softmax", {"shape": [1, 2, 43], "multiplier": 2**30, "shift": 22}),
    ],
)
def test_a_kernel_meets_a_layers_neighbours(tmp_path, op, layer):
    layer = {"name": "a", "op": f"quantized_{op}", "dtype": "int8", **layer}
    if "constants" in layer:
        constants = random_constants(np.random.default_rng(0), (43, 5), 0, extreme=False)
        layer["constants"] = constants_file(constants | {"weight": constants["weight"].T})
    if op == "add":
        scales = {f"{side}multiplier": 2**30 for side in ("input_", "other_", "")}
        layer["arguments"] = scales | {"input_shift": 0, "other_shift": 0, "shift": -19}
    project = read_project(project_of(tmp_path, op, layers=[layer]))
    library = library_under_test(project, Choice(python=print))
    cases = Suite(library.functions[0], 0, 0, library.implementation.supports)
    tail = map(cases.case, range(len(cases) - 25, len(cases)))
    sizes = {size for case in tail if "layer" in case.rule for size in case.inputs["self"].shape}
    assert sizes >= {42, 43, 44}
