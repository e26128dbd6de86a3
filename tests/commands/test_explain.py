"""`opgen explain` names the schedule that the C has, and its advice leads to a better one."""

import json

import pytest

from opgen.emit.render import render_library

from support.layers import random_layers
from support.projects import library_of, run_cli, write_project

POOL = {"name": "pool", "op": "max_pool2d", "dtype": "int8", "shape": [1, 16, 9, 9]}
POOL |= {"kernel_size": 3, "stride": 2, "layout": "channels_last"}


def explained(folder, *arguments, **keys):
    result = run_cli("explain", write_project(folder, **keys), *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["functions"]


@pytest.mark.parametrize("target", ["portable", "cortex-m4", "x86-avx2"])
def test_it_names_the_functions_in_the_c(tmp_path, target):
    keys = {"target": target, "layers": random_layers(target, 40)}
    library = library_of(tmp_path, **keys)
    files = render_library(library)
    for function, told in zip(library.functions, explained(tmp_path, **keys), strict=True):
        if function.layer.geometry.batch and not function.operator.constants:
            source = files[f"src/{told['name']}.c"]
            assert [each["schedule"] for each in told["chosen"]] == [
                schedule.name for schedule in function.schedules
            ]
            assert all(f"{schedule.entry}_of_" in source for schedule in function.schedules)
    assert run_cli("explain", tmp_path / "opgen.yaml").exit_code == 0


def test_following_its_advice_leaves_none(tmp_path):
    keys = {"target": "cortex-m4", "layers": [POOL]}
    (small,) = explained(tmp_path, optimize="size", **keys)
    assert small["chosen"][0]["schedule"] == "each_window"
    assert small["advice"] == ["set `optimize: speed`"]
    assert "flash to spend" in small["passed_over"][0]["lacks"]
    (fast,) = explained(tmp_path, **keys)
    assert (fast["chosen"][0]["schedule"], fast["chosen"][0]["lanes"]) == ("shared_columns", 4)
    assert fast["advice"] == []


def test_a_kernel_is_told_to_become_a_layer(tmp_path):
    (kernel,) = explained(tmp_path, kernels=[{"op": "max_pool2d"}])
    assert "describe the shape as a layer" in kernel["advice"]


@pytest.mark.parametrize("name", ["pool", "opgen_pool", "p*l", "max_pool2d"])
def test_a_name_needs_no_project_before_it(tmp_path, monkeypatch, name):
    write_project(tmp_path, layers=[POOL], kernels=[{"op": "max_pool1d"}])
    monkeypatch.chdir(tmp_path)
    output = run_cli("explain", name).stdout
    assert "opgen_pool: max_pool2d, int8, channels_last" in output
    assert "max_pool1d" not in output


def test_an_unknown_name_is_an_error(tmp_path):
    result = run_cli("explain", write_project(tmp_path, layers=[POOL]), "poll")
    assert result.exit_code == 2
    assert "unknown function 'poll'" in result.stderr
