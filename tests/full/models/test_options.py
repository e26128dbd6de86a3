"""The files that an import writes, and the options that choose what goes into them."""

from pathlib import Path

import numpy as np
import pytest

from opgen.schema.project import read_project

from support.depthwise_models import add_convolution
from support.projects import run_cli
from support.tflite_models import Builder


def write_model(weight=1):
    builder, encoding = Builder(), (0.5, 0)
    builder.pool(name="largest").pool(name="average", kind="AVERAGE_POOL_2D")
    builder.reduce_max([1, 4, 4, 2], [1, 2], kind="MEAN")
    window = {"stride": [1, 1], "dilation": [1, 1], "padding": "same", "fused": "NONE"}
    constants = np.full([3, 3, 2], weight, np.int8), None, np.array([0.25])
    for _ in range(2):
        add_convolution(builder, *[[1, 4, 4, 2]] * 2, *constants, encoding, encoding, **window)
    Path("net.tflite").write_bytes(builder.content())


@pytest.fixture(autouse=True)
def _model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model()


def imported(*options):
    return run_cli("import", "net.tflite", *options)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_constants_lie_beside_the_project_with_the_same_bytes_each_time():
    assert "2 files of constants" in imported().stdout
    first = files()
    assert set(first) == {"net.tflite", "opgen.yaml", "opgen-output.npz", "opgen-output_2.npz"}
    assert imported("-o", "deep/er/opgen.yaml").exit_code == 0
    for path in Path("deep/er").iterdir():
        assert path.read_bytes().replace(b"../../", b"") == first[path.name]
    constants = read_project(Path("deep/er/opgen.yaml")).layers[-1].constants
    assert (constants["multiplier"].tolist(), constants["shift"].tolist()) == (
        [2**30] * 2,
        [-1] * 2,
    )


def test_other_constants_are_overwritten_only_when_told():
    Path("opgen-output_2.npz").write_text("mine")
    before, result = files(), imported()
    assert (result.exit_code, files()) == (2, before)
    assert "opgen-output_2.npz" in result.stderr and "--force" in result.stderr
    assert imported("--force").exit_code == 0
    assert len(read_project(Path("opgen.yaml")).layers) == 5


def test_a_failure_between_two_files_leaves_all_as_they_were(monkeypatch):
    imported()
    write_model(weight=2)
    before, replace = files(), Path.replace

    def replace_all_but_the_project(source, destination):
        if destination.name == "opgen.yaml":
            raise PermissionError(13, "Permission denied")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_all_but_the_project)
    result = imported("--force")
    assert (result.exit_code, files()) == (2, before)
    assert "opgen.yaml: cannot be written" in result.stderr


def test_a_report_is_not_written_over_constants():
    imported()
    before, result = files(), run_cli("test", "--junit", "opgen-output.npz")
    assert (result.exit_code, files()) == (2, before)
    assert "is an input of this command" in result.stderr


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        (["--only", "pools"], [0, 1, 2]),
        (["--only", "max_pool"], [0]),
        (["--only", "Mean, depthwise", "--only", "avg_pool"], [1, 2, 3, 4]),
    ],
)
def test_only_picks_kinds(options, nodes):
    assert "note: --only leaves out: " in imported(*options, "--strict").stderr
    assert [layer.node for layer in read_project(Path("opgen.yaml")).layers] == nodes
    assert len(list(Path().glob("*.npz"))) == sum(node > 2 for node in nodes)


def test_the_nodes_that_get_no_layer_are_counted():
    builder = Builder().pool()
    for _ in range(2):
        builder.operator("SOFTMAX", [0], builder.tensor("scores", [1, 6, 8, 3], "float32"))
    Path("net.tflite").write_bytes(builder.content())
    assert "These nodes get no layer: 2 SOFTMAX." in imported().stdout


def test_a_dynamic_batch_gives_a_kernel_and_says_how_to_get_a_layer():
    Path("net.tflite").write_bytes(Builder().pool((-1, 4, 4, 2)).content())
    assert "1 run-time kernel. The batch is dynamic: `--batch 1`" in imported().stdout
    assert "1 layer. Next" in imported("--force", "--batch", 1).stdout


def test_prefix_and_optimize_are_written_and_win_over_the_files():
    Path("opgen.yaml").write_text("prefix: old\noptimize: speed\nself_test: true\n")
    assert imported("--force", "--prefix", "net", "--optimize", "size").exit_code == 0
    project = read_project(Path("opgen.yaml"))
    assert (project.prefix, project.optimize, project.self_test) == ("net", "size", True)


@pytest.mark.parametrize(
    ("option", "value"), [("--only", "conv"), ("--prefix", "9 lives"), ("--optimize", "fast")]
)
def test_a_bad_option_is_named_and_nothing_is_written(option, value):
    result = imported(option, value)
    assert (result.exit_code, list(files())) == (2, ["net.tflite"])
    assert option in result.stderr
