"""An elementwise operator is a YAML file and a reference."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import opgen
from opgen.plan.library import plan_library
from opgen.schema.operators import Operator
from opgen.schema.project import read_project

from support.projects import PACKS, run_cli, write_project
from support.strict import assert_strict_and_exact

PACK = PACKS["elementwise"]


@pytest.fixture(scope="module")
def kernels():
    return opgen.load(PACK / "opgen.yaml")


def edited_pack(folder, name, old, new):
    shutil.copytree(PACK, folder, dirs_exist_ok=True)
    path = folder / "operators" / f"{name}.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return folder / "opgen.yaml"


@pytest.mark.parametrize("parts", [False, True])
def test_kernels_and_layers_are_exact(parts):
    project = replace(read_project(PACK / "opgen.yaml"), parts=parts)
    assert_strict_and_exact(plan_library(project), cases=20)


def test_the_example_takes_any_shape():
    library = opgen.load(PACKS["hard_swish"] / "opgen.yaml")
    x = np.linspace(-4, 4, 40, dtype=np.float32).reshape(4, 10)
    expected = x * np.clip(x + 3, 0, 6) / 6
    assert np.array_equal(library.activate(x), expected)
    assert np.array_equal(library.hard_swish(x.T), expected.T)
    assert library.hard_swish(np.array(3, np.float32)).shape == ()


def test_the_example_would_have_math_h_as_a_built_in_operator(monkeypatch):
    project = read_project(PACKS["hard_swish"] / "opgen.yaml")
    monkeypatch.setattr(Operator, "is_built_in", True)
    assert_strict_and_exact(plan_library(replace(project, kernels=())), cases=2)


def test_tensors_broadcast_from_python(kernels):
    start, end = np.zeros((2, 1, 1, 1, 1, 1, 1, 1), np.float32), np.float32([2, 4, 6])
    assert kernels.lerp(start, end).reshape(2, 3).tolist() == [[1, 2, 3]] * 2
    with pytest.raises(ValueError, match=r"self \[3\] and end \[2\] do not broadcast"):
        kernels.lerp(end, end[:2])
    with pytest.raises(ValueError, match=r"weight must be from 0\.0 to 1\.0"):
        kernels.lerp(end, end, 2)


def test_an_expression_tells_the_family(tmp_path):
    project = edited_pack(tmp_path, "lerp", "family: elementwise", "")
    assert read_project(project).catalog.operators["lerp"].family == "elementwise"


def test_an_operator_with_no_expression_is_a_table(kernels):
    assert kernels.reversed_bits(np.uint8([1, 6])).tolist() == [128, 96]


def test_a_long_layer_of_bytes_looks_its_results_up():
    library = plan_library(read_project(PACK / "opgen.yaml"))
    chosen = {f.layer.name: f.schedules[0].name for f in library.functions if f.layer}
    assert (chosen["roots"], chosen["few_roots"]) == ("look_up", "each_element")


def test_a_wrong_expression_is_shrunk_and_replays(tmp_path):
    project = edited_pack(tmp_path, "select", "mask ?", "mask > 1 ?")
    only = ("--only", "select_i16")
    result = run_cli("test", project, *only, "--failures", tmp_path / "found")
    assert result.exit_code == 1
    assert "shape=[1" in result.stdout or "shape=[]" in result.stdout
    folder = next((tmp_path / "found").iterdir())
    assert run_cli("test", project, "--replay", folder, "--failures", tmp_path).exit_code == 1


def test_arguments_may_have_the_names_of_the_generated_cs_variables(tmp_path):
    tensors, scalars = ["input", "round", "call"], ["i0", "part", "params", "index", "error"]
    names = tensors + scalars
    declared = [f"Tensor {name}" for name in tensors] + [f"int {name}" for name in scalars]
    operator = {
        "signature": f"total(Tensor self, {', '.join(declared)}) -> (Tensor result)",
        "summary": "A sum.",
        "family": "elementwise",
        "dtypes": ["int32"],
        "scalars": {name: {"range": [1, 9]} for name in scalars},
        "expression": f"self // The first.\n^ {' ^ '.join(names)} // The rest.\n",
        "reference": "total.py:total",
    }
    (tmp_path / "operators").mkdir()
    (tmp_path / "operators/total.yaml").write_text(json.dumps(operator))
    (tmp_path / "total.py").write_text(
        f"def total(self, {', '.join(names)}): return self ^ {' ^ '.join(names)}"
    )
    layer = {"name": "fixed", "op": "total", "dtype": "int32", "shape": [5]}
    project = write_project(
        tmp_path,
        packs=".",
        parts=True,
        self_test=True,
        kernels=[{"op": "total", "dtype": "int32"}],
        layers=[layer | {"arguments": dict.fromkeys(scalars, 3)}],
    )
    assert_strict_and_exact(plan_library(read_project(project)), cases=3)
    zeros = np.zeros(2, np.int32)
    assert opgen.load(project).total(*[zeros] * 4, 1, 2, 4, index=8, error=1).tolist() == [14, 14]


@pytest.mark.parametrize("wrong", ["sqrtf(no_such_name + ", "sqrtf((", "sqrtf(1) + "])
def test_a_fault_in_the_c_names_its_line(tmp_path, wrong):
    project = edited_pack(tmp_path, "root", "sqrtf(", wrong)
    result = run_cli("test", project, "--only", "root_i8")
    assert result.exit_code == 2
    assert "root.yaml:8" in result.stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("lerp", "expression:", "# ", "expression: it is missing"),
        ("lerp", "expression:", "expression: end ? 0 :", "needs quotes"),
        ("lerp", "elementwise", "elementwize", "did you mean 'elementwise'"),
        ("lerp", "elementwise", "convolution", "unknown family 'convolution'"),
        ("lerp", "[0.0, 1.0]", "[1.0, 0.0]", "its range is empty"),
        ("lerp", "Tensor output", "Tensor a, Tensor b", "has one result"),
        ("root", "output: {", "self: {", "its types are the operator's dtypes"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, old, new, cause):
    result = run_cli("list", edited_pack(tmp_path, name, old, new))
    assert result.exit_code == 2
    assert f"{name}.yaml:" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"shapes": {"end": [2]}}, "do not broadcast"),
        ({"shapes": {"and": [3]}}, "did you mean 'end'"),
        ({"shapes": {"end": [2, 3]}, "in_place": True}, "it broadcasts self"),
        ({"kernel_size": 2}, "lerp takes no kernel_size"),
        ({"shape": [-1]}, "must be at least 0"),
    ],
)
def test_a_bad_layer_is_refused(tmp_path, keys, cause):
    layer = {"name": "a", "op": "lerp", "shape": [3], **keys}
    result = run_cli("explain", write_project(tmp_path, packs=str(PACK), layers=[layer]))
    assert result.exit_code == 2
    assert cause in result.stderr
