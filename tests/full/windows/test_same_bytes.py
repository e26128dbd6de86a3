"""The commands that need no compiler give on Windows what they give on Linux."""

import json
import shutil

import pytest

from support import onnx_models, tflite_models
from support.depthwise_layers import stream_layer
from support.depthwise_models import add_random_convolution
from support.firmware import AVERAGES
from support.networks import Network
from support.processes import OPGEN, files_in, run
from support.projects import ROOT, write_project

# Windows's default code page has no such letters.
FOLDER = "模型 ł"
LAYER = {"name": "pool", "op": "max_pool2d", "shape": [1, 4, 6, 6], "kernel_size": 2}


@pytest.fixture
def compare(wine, tmp_path):
    """Runs the commands on both systems, each in its own copy of FOLDER."""
    (tmp_path / "linux" / FOLDER).mkdir(parents=True)

    def compare(*commands):
        linux = tmp_path / "linux"
        windows = shutil.copytree(linux, tmp_path / "windows")
        before = files_in(linux)
        for command in commands:
            run(*OPGEN, *command, cwd=linux)
            done = wine.opgen(*(word.replace("/", "\\") for word in command), cwd=windows)
            assert done.returncode == 0, done.stderr
        assert files_in(windows) == files_in(linux) != before

    return compare


@pytest.fixture
def inputs(compare, tmp_path):
    return tmp_path / "linux" / FOLDER


def write_summing_project(folder):
    convolution = stream_layer("depthwise", [1, 9, 2, 5], [3, 3])
    shutil.copy(convolution["constants"], folder / "constants.npz")
    layers = [*AVERAGES, convolution | {"constants": "constants.npz"}]
    write_project(folder, target="cortex-m55", self_test=True, layers=layers)


def test_a_new_project(compare):
    compare(
        ["init"],
        ["adapter"],
    )


def test_every_kind_of_generated_file(compare, inputs):
    shutil.copytree(ROOT / "examples/vector_target", inputs / "pack")
    write_project(
        inputs,
        target="cortex-m4",
        executorch=True,
        self_test=True,
        build_systems=["arduino", "esp-idf", "platformio", "zephyr"],
        packs="pack",
        kernels=[{"op": "max_pool1d_with_indices_backward"}],
        layers=[LAYER],
    )
    compare(
        ["generate", f"{FOLDER}/opgen.yaml", "-o", "firmware/kernels"],
        ["export-cases", f"{FOLDER}/opgen.yaml", "--cases", "20"],
    )


def test_import(compare, inputs):
    graph = onnx_models.model([onnx_models.pool()], [onnx_models.value("x", [1, 2, 6, 6])])
    (inputs / "é.onnx").write_bytes(graph)
    builder = add_random_convolution(tflite_models.Builder().pool(name="池"), 1)
    (inputs / "é.tflite").write_bytes(builder.content())
    compare(
        *(["import", f"{FOLDER}/é.{kind}", "-o", f"{kind}.yaml"] for kind in ("onnx", "tflite"))
    )


def test_a_model_in_its_runtimes(compare, inputs):
    builder = add_random_convolution(tflite_models.Builder().pool(), 1)
    (inputs / "model.tflite").write_bytes(builder.content())
    project, runtimes = f"{FOLDER}/opgen.yaml", ["--runtime=tflite_micro", "--runtime=cmsis_nn"]
    compare(
        ["import", f"{FOLDER}/model.tflite", "-o", project, "--target=cortex-m4", *runtimes],
        ["generate", project],
        ["adapter", project, "--for=cmsis-nn", "--root", "vendor/CMSIS-NN"],
    )


def test_a_compiled_model(compare, inputs):
    (inputs / "é.tflite").write_bytes(Network(0).at_random(10))
    systems = ["arduino", "esp-idf", "platformio", "zephyr"]
    keys = {"target": "cortex-m4", "self_test": True, "build_systems": systems}
    write_project(inputs, models=[{"file": "é.tflite"}], **keys)
    compare(["generate", f"{FOLDER}/opgen.yaml"])


def test_averages_and_depthwise_convolution(compare, inputs):
    write_summing_project(inputs)
    compare(
        ["generate", f"{FOLDER}/opgen.yaml"],
        ["export-cases", f"{FOLDER}/opgen.yaml", "--cases", "2"],
    )


def test_explain(wine, tmp_path):
    write_summing_project(tmp_path)
    assert (
        wine.opgen("explain", cwd=tmp_path).stdout == run(*OPGEN, "explain", cwd=tmp_path).encode()
    )


def test_schema(wine, tmp_path):
    assert wine.opgen("schema", cwd=tmp_path).stdout == run(*OPGEN, "schema").encode()


def test_list(wine, tmp_path):
    def facts(text):
        """Without what runs on the machine."""
        listed = json.loads(text)
        return listed | {"targets": [t | {"runnable": 0, "how": 0} for t in listed["targets"]]}

    windows = wine.opgen("list", "--json", cwd=tmp_path).stdout
    assert facts(windows) == facts(run(*OPGEN, "list", "--json", cwd=tmp_path))
    assert b"\r" not in windows
    assert b"needs a Linux host" in windows
