"""A model's estimates against its counts on a board."""

import pytest

from opgen.bench.model import measure_model
from opgen.boards.toolchain import find_toolchain
from opgen.models.compiling import load_project
from opgen.plan.library import plan_library

from support.networks import Network
from support.projects import write_project


@pytest.mark.parametrize(
    ("seed", "target", "optimize"),
    [
        (0, "cortex-m4", "speed"),
        (1, "cortex-m4", "size"),
        (2, "cortex-m55", "speed"),
        (3, "cortex-m0", "speed"),
        (4, "rv32imc", "speed"),
    ],
)
def test_the_totals_are_within_a_tenth(tmp_path, seed, target, optimize):
    (tmp_path / "net.tflite").write_bytes(Network(seed).classifier())
    # A model that runs row by row has hundreds of steps to measure, so only the first may.
    models = [{"file": "net.tflite", "passes": seed == 0}]
    project = load_project(write_project(tmp_path, target=target, optimize=optimize, models=models))
    (plan,) = plan_library(project).models
    *_, whole = measure_model(plan, find_toolchain(project.target), timings=None)
    counted = {"instructions": whole.instructions, "flash": whole.flash}
    assert plan.totals == pytest.approx(counted, rel=0.1)
