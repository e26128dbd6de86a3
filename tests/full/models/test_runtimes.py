"""`opgen import --runtime`, and its guide."""

import re
from pathlib import Path

import numpy as np
import pytest

from opgen.schema.project import read_project

from support.depthwise_models import add_convolution
from support.docs import run_page
from support.networks import Network
from support.projects import run_cli
from support.tflite_models import Builder

ENCODING = (0.5, 0)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_one_channel(builder, depthwise):
    window = {"stride": [1, 1], "dilation": [1, 1], "padding": "same", "fused": "NONE"}
    constants = np.ones([3, 3, 2], np.int8), None, np.array([0.25])
    tensors = [1, 4, 4, 1], [1, 4, 4, 2], *constants, ENCODING, ENCODING
    return add_convolution(builder, *tensors, **window, depthwise=depthwise)


def imported(builder, *options):
    Path("model.tflite").write_bytes(builder.content())
    return run_cli("import", "model.tflite", *options)


def added_ops(*options):
    assert run_cli("generate", *options).exit_code == 0
    header = Path("generated/include/opgen_tflite_micro.h").read_text()
    return sorted(set(re.findall(r"tflite::BuiltinOperator_(\w+)", header)))


def test_the_guide_runs(tmp_path):
    Path("model.tflite").write_bytes(Network().classifier())
    run_page("docs/tflite-micro.md", tmp_path)
    assert {"CONV_2D", "DEPTHWISE_CONV_2D"} <= {*added_ops("--force")}


@pytest.mark.parametrize(
    ("kind", "build"),
    [
        ("CONV_2D", lambda b: with_one_channel(b, False)),
        ("DEPTHWISE_CONV_2D", lambda b: with_one_channel(b, True)),
        ("MAX_POOL_2D", lambda b: b.pool((1, 2, 2, 3))),
        ("REDUCE_MAX", lambda b: b.reduce_max([1, 2, 2, 3], [1, 2])),
        ("REDUCE_MAX", lambda b: b.reduce_max([1, 2, 2, 3], [2, 3])),
        ("REDUCE_MAX", lambda b: b.reduce_max([1, 2, 2, 3], [3])),
        ("AVERAGE_POOL_2D", lambda b: b.pool((1, 2, 2, 3), kind="AVERAGE_POOL_2D")),
        ("MEAN", lambda b: b.reduce_max([1, 2, 2, 3], [1, 2], kind="MEAN")),
        ("MEAN", lambda b: b.reduce_max([2, 5, 3], [1], "int8", ENCODING, "MEAN")),
    ],
)
def test_only_the_models_own_operator_is_added_to_a_resolver(kind, build):
    assert imported(build(Builder()), "--runtime", "tflite_micro").exit_code == 0
    assert added_ops() == [kind]


def test_a_runtime_means_the_stored_sizes_and_outlives_the_next_import():
    builder = Builder().pool((-1, 6, 8, 3), "int8", quantization=ENCODING)
    assert imported(builder, "--runtime", "CMSIS-NN", "--runtime", "tflite-micro").exit_code == 0
    assert imported(builder, "--force").exit_code == 0
    project = read_project("opgen.yaml")
    assert project.runtimes == ["tflite_micro", "cmsis_nn"]
    assert [layer.geometry.shape("full") for layer in project.layers] == [(1, 3, 6, 8)]


def test_no_layer_is_named_as_a_convolutions_shared_code():
    builder = with_one_channel(Builder(), True).pool(name="output_shared")
    assert imported(builder, "--runtime", "tflite_micro").exit_code == 0
    assert added_ops() == ["DEPTHWISE_CONV_2D", "MAX_POOL_2D"]


def test_a_node_that_cmsis_nn_never_sees():
    builder = Builder().reduce_max([1, 2, 2, 3], [1, 2], "int8", ENCODING, "MEAN")
    result = imported(builder, "--runtime", "cmsis_nn")
    assert result.exit_code == 2
    assert "has no node that cmsis_nn can hand to opgen" in result.stderr
    assert not Path("opgen.yaml").exists()
    result = imported(builder.pool(dtype="int8", quantization=ENCODING), "--runtime", "cmsis_nn")
    assert result.exit_code == 0
    assert result.stderr.count("keeps its stock kernel") == 1


@pytest.mark.parametrize("target", ["rv32imc", "cortex-m4", "portable"])
def test_the_import_says_where_a_vendors_kernels_are_better(target):
    result = imported(Builder().pool(), "--runtime", "tflite_micro", "--target", target)
    assert ("no gain on an ESP32-S3 or P4" in result.stderr) == (target != "cortex-m4")
    assert ("make its core the target" in result.stderr) == (target == "portable")
