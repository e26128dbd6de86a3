"""The stock runtime's faults are found unaided, and are gone once opgen's kernels are registered.

Registering lasts as long as the process, so both runs share a process of their own.
"""

import json
import subprocess
import sys

import pytest

from opgen.harness.cases.design import _covering
from opgen.harness.foreign.implementation import Choice, library_under_test
from opgen.harness.run import suites
from opgen.harness.runners.pte import PteCall, PteTensor, PteWriter, Slot
from opgen.schema.project import read_project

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
        ("f32_nhwc", "one channel", "0x12 (dim order 0,2,1,3)"),
        ("backward_f32_nhwc", "one channel", "0x12 (dim order 0,2,1,3)"),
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


def test_a_program_from_a_form_is_the_one_that_the_serializer_writes():
    import torch

    writer = PteWriter()
    for n in (2, 2**31 - 1):
        tensors = (PteTensor(torch.float32, (1, n, 3), (0, 2, 1)),) * 2
        call = PteCall("a.out", tensors, (Slot(0), (-n, 7), None, True, n / 3), (Slot(1),))
        assert writer.program(call) == writer.serialized(call)


def test_the_shortened_designs_keep_every_pair():
    library = library_under_test(read_project(None), Choice(executorch=True))
    suite = next(iter(suites(library, 0, 200).values()))
    for plan in (plan for plan in suite.plans if len(plan.rows) > suite.most_rows):
        covering = _covering(plan._columns, 2, plan.design.limit)
        kept = plan.first_rows(suite.most_rows)
        assert len(kept) < suite.most_rows + 50
        assert covering.count(plan.rows[kept]) == covering.count(plan.rows)
