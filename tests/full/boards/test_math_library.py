"""A pack's C may call <math.h>: `sqrtf` here, in a reduction's finish and in an expression."""

import json

import pytest

from support.projects import PACKS, run_cli, write_project


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "rv32imc"])
def test_results_are_exact_with_and_without_an_fpu(tmp_path, target):
    layers = [
        {"name": "norm", "op": "lp_pool2d", "shape": [1, 2, 5, 5], "kernel_size": 3, "stride": 2},
        {
            "name": "roots",
            "op": "root",
            "dtype": "int8",
            "shape": [9],
            "arguments": {"zero_point": -7},
        },
        {"name": "ramp", "op": "hard_swish", "shape": [40]},
    ]
    packs = [str(PACKS[name]) for name in ("lp_pool", "elementwise", "hard_swish")]
    project = write_project(tmp_path, target=target, packs=packs, layers=layers)
    result = run_cli("test", project, "--cases", 10, "--json", "--failures", tmp_path / "found")
    assert result.exit_code == 0, result.output
    assert len(json.loads(result.stdout)["functions"]) == len(layers)
