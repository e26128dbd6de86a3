"""A pack's operators and targets get all that the built-in ones do."""

import json

import numpy as np
import pytest

import opgen
from opgen.plan.library import plan_library
from opgen.schema.project import read_project

from support.layers import random_layers
from support.projects import PACKS, library_of, run_cli
from support.strict import assert_strict_and_exact, strict_compiler

AVG_POOL = PACKS["avg_pool"] / "opgen.yaml"
MIN_POOL = PACKS["min_pool"] / "opgen.yaml"
VECTOR_TARGET = PACKS["vector_target"] / "opgen.yaml"
LP_POOL = PACKS["lp_pool"] / "opgen.yaml"


def test_generate_declares_a_packs_operators(tmp_path):
    assert run_cli("generate", AVG_POOL, "-o", tmp_path).exit_code == 0
    header = " ".join((tmp_path / "include" / "opgen.h").read_text().split())
    assert (
        "opgen_status opgen_avg_pool2d_f32_nchw(const opgen_pool2d_params *params, const float "
        "*input, bool count_include_pad_arg, int32_t divisor_override_arg, float *output);"
        in header
    )
    assert "opgen_status opgen_smooth(const float *input, float *output);" in header


def test_generate_uses_a_packs_primitives(tmp_path):
    assert run_cli("generate", VECTOR_TARGET, "-o", tmp_path).exit_code == 0
    assert "vector_size(16)" in (tmp_path / "src" / "opgen_vec_i8.h").read_text()
    assert "vec_load" in (tmp_path / "src" / "opgen_pool1.c").read_text()


def test_list_shows_what_packs_add():
    operators = json.loads(run_cli("list", AVG_POOL, "--json").stdout)["operators"]
    assert {"avg_pool2d", "avg_pool2d_backward"} <= {each["name"] for each in operators}
    targets = json.loads(run_cli("list", VECTOR_TARGET, "--json").stdout)["targets"]
    assert {each["name"]: each["runnable"] for each in targets}["gnu-vector"]


@pytest.mark.parametrize(
    "project", [AVG_POOL, LP_POOL, MIN_POOL, VECTOR_TARGET], ids=lambda path: path.parent.name
)
class TestCommands:
    def test_test(self, project):
        with strict_compiler():
            result = run_cli("test", project, "--cases", 10, "--json")
        assert result.exit_code == 0, result.output
        tested = {function["name"] for function in json.loads(result.stdout)["functions"]}
        assert tested == {f.symbol for f in plan_library(read_project(project)).functions}

    def test_bench(self, project, monkeypatch):
        monkeypatch.setattr("opgen.bench.peers.installed_peers", list)
        result = run_cli("bench", project, "--rounds", 1, "--json")
        assert result.exit_code == 0, result.output
        rows = json.loads(result.stdout)["tables"][0]["layers"]
        assert [row["name"] for row in rows] == [each.name for each in read_project(project).layers]
        assert all(row["ok"] and row["layer"] > 0 for row in rows)


def test_load_binds_a_packs_operators():
    kernels = opgen.load(AVG_POOL)
    x = np.array([[[1, 2], [3, 6]]], np.float32)
    assert kernels.avg_pool2d(x, 2).tolist() == [[[3]]]
    assert kernels.avg_pool2d(x, 2, divisor_override=-2).tolist() == [[[-6]]]
    assert kernels.avg_pool2d(x, 2, padding=1).tolist() == (x / 4).tolist()
    assert kernels.avg_pool2d(x, 2, padding=1, count_include_pad=False).tolist() == x.tolist()
    gradient = kernels.avg_pool2d_backward(x[:, 1:, 1:], x, 2, 2, 0, False, True, None)
    assert gradient.tolist() == [[[1.5, 1.5], [1.5, 1.5]]]
    assert (kernels.smooth(np.ones((1, 8, 16, 16), np.float32)) == np.ones((1, 8, 8, 8))).all()
    with pytest.raises(ValueError, match="count_include_pad"):
        kernels.avg_pool2d(x, 2, count_include_pad="no")


def test_load_runs_on_a_packs_target():
    x = np.random.default_rng(0).integers(-128, 128, (1, 32, 32, 32), np.int8)
    expected = opgen.reference.quantized_max_pool2d(x, 3, 2, 0, 1, True, 0, 100)
    np.testing.assert_array_equal(opgen.load(VECTOR_TARGET).pool1(x), expected)


@pytest.mark.parametrize("parts", [False, True])
def test_random_layers_of_a_packs_operators(tmp_path, parts):
    catalog = read_project(AVG_POOL).catalog
    layers = random_layers(parts, 12, ["avg_pool2d", "avg_pool2d_backward"], catalog=catalog)
    assert_strict_and_exact(
        library_of(tmp_path, packs=str(AVG_POOL.parent), parts=parts, layers=layers)
    )


def test_random_layers_on_a_packs_target(tmp_path):
    layers = random_layers(0, 48, dtypes=["float32", "int8", "uint8", "int16", "int32"])
    keys = {"packs": str(VECTOR_TARGET.parent), "target": "gnu-vector", "layers": layers}
    assert_strict_and_exact(library_of(tmp_path, **keys))
