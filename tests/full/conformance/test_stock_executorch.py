"""The stock runtime's faults are found unaided, and are gone once opgen's kernels are registered.

Registering lasts as long as the process, so both runs share a process of their own.
"""

import json
import subprocess
import sys

import pytest

SCRIPT = """
import json
import opgen.executorch
from opgen.testing import check

stock = check(executorch=True, cases=20)
opgen.executorch.register(target="portable")
print(json.dumps([stock.json(), check(executorch=True, cases=20).json()]))
"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("executorch")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(
    ("function", "rule", "words"),
    [
        ("f32_nchw", "NaN", "not nan"),
        ("f32_nchw", "a bad parameter", "crashed with SIGFPE"),
        ("f32_nhwc", "ordinary values", "0x12 (dim order 0,2,1,3)"),
        ("backward_f32_nchw", "an uncleared output", "grad_input[0, 0, 0, 0]"),
        ("backward_f32_nchw", "an index outside the plane", "crashed with SIGSEGV"),
        ("backward_f32_nhwc", "several channels", "grad_input["),
    ],
)
def test_a_fault_of_the_stock_kernels(reports, function, rule, words):
    functions = {entry["name"]: entry for entry in reports[0]["functions"]}
    findings = functions[f"opgen_max_pool2d_with_indices_{function}"]["failures"]
    assert any(f["rule"] == rule and words in f["problem"] for f in findings), findings


def test_the_same_run_is_clean_after_register(reports):
    stock, registered = reports
    assert registered["ok"]
    assert registered["passed"] == stock["passed"] + stock["failed"]
