"""A project knows when its model has changed, and `import --force` changes only its part."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from opgen.schema.project import read_project

from support.depthwise_models import add_convolution
from support.processes import files_in
from support.projects import run_cli
from support.tflite_models import Builder

PROJECT = Path("opgen.yaml")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(version, pools=("pool",), batch=1):
    """The convolution's weights and its input's zero point are both `version`."""
    builder = Builder()
    for name in pools:
        builder.pool((batch, 6, 8, 3), name=name)
    window = {"stride": [1, 1], "dilation": [1, 1], "padding": "same", "fused": "NONE"}
    constants = np.full([3, 3, 2], version, np.int8), None, np.array([0.25])
    add_convolution(builder, *[[batch, 4, 4, 2]] * 2, *constants, (1, version), (1, 0), **window)
    Path("net.tflite").write_bytes(builder.content())


def imported(version, *options, status=0, **model):
    train(version, **model)
    result = run_cli("import", "net.tflite", "--force", *options)
    assert result.exit_code == status, result.stderr
    return result.stderr


def edit(old, new):
    assert old in PROJECT.read_text()
    PROJECT.write_text(PROJECT.read_text().replace(old, new, 1))


def layers():
    return {layer.name: layer for layer in read_project(PROJECT).layers}


def version_of(name):
    layer = layers()[name]
    assert (layer.constants["weight"] == layer.scalars["input_zero_point"]).all()
    return layer.scalars["input_zero_point"]


def without_record(text):
    return re.sub(r"\n(#> What.*\n)?imported:\n(  .*\n)*", "", text)


def test_a_changed_model_fails_every_command_until_it_is_imported():
    imported(1)
    assert run_cli("generate").exit_code == 0
    train(2)
    before = files_in(Path())
    for command in ("generate --check", "generate", "test", "bench", "explain", "export-cases"):
        result = run_cli(*command.split())
        assert result.exit_code == (1 if "--check" in command else 2)
        assert "run `opgen import net.tflite -o opgen.yaml --force`" in result.stderr
    assert json.loads(run_cli("generate", "--check", "--json").stdout)["stale"]
    assert files_in(Path()) == before
    imported(2)
    assert (version_of("output"), run_cli("generate").exit_code) == (2, 0)
    Path("net.tflite").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert run_cli("generate", "--check").exit_code == 0
    Path("net.tflite").unlink()
    assert run_cli("generate", "--check").exit_code == 0


def test_the_model_is_found_from_the_projects_folder_and_is_an_input():
    imported(1, "-o", "deep/opgen.yaml")
    assert "an input" in run_cli("test", "deep/opgen.yaml", "--junit", "net.tflite").stderr
    train(2)
    assert "../net.tflite has changed" in run_cli("generate", "deep/opgen.yaml").stderr


MINE = """\
# Tuned for the board.
self_test:   True   # keep
kernels:
  - { op: max_pool1d, dtype: [int8,
      float32] }

layers:
  # Mine comes first.
  - &mine {name: "first", op: max_pool1d, shape: [1, 1, 4], kernel_size: 2, stride: null}
  - <<: *mine
    name: second
"""


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")],
)
def test_all_that_the_user_wrote_stays_as_it_was(encoding, line_end):
    PROJECT.write_text(MINE)
    imported(1)
    lines = without_record(PROJECT.read_text()).splitlines(True)
    own_lines = [line for line in lines if line[:2] != "#>"]
    assert "".join(own_lines).startswith(MINE)
    edit("name: pool\n", "name: pool\n    in_place: true  # saves RAM\n")
    edit("name: output", "name: renamed")
    edit("    input_zero_point: 1", "    # Größe?\n    input_zero_point: 1  # seen")
    expected = PROJECT.read_text().replace("input_zero_point: 1", "input_zero_point: 2")
    PROJECT.write_bytes(PROJECT.read_text().replace("\n", line_end).encode(encoding))
    assert imported(2) == ""
    written = PROJECT.read_bytes().decode(encoding)
    assert PROJECT.read_bytes() == written.encode(encoding)
    assert written.count(line_end) == written.count("\n")
    assert without_record(written.replace(line_end, "\n")) == without_record(expected)
    assert (version_of("renamed"), list(layers())) == (2, ["first", "second", "pool", "renamed"])


def test_a_layer_can_be_appended():
    imported(1)
    with PROJECT.open("a") as file:
        file.write("  - {name: mine, op: max_pool1d, shape: [1, 2, 4], kernel_size: 2}\n")
    imported(2)
    assert list(layers()) == ["pool", "output", "mine"]


def test_an_entry_of_one_key_keeps_its_braces():
    PROJECT.write_text("kernels: [{op: max_pool1d}]\n")
    imported(1)
    assert "kernels: [{op: max_pool1d}]\n" in PROJECT.read_text()


@pytest.mark.parametrize("style", [{"default_flow_style": True}, {"indent": 4}, {}, None])
def test_a_file_that_a_program_rewrote(style):
    imported(1)
    data = yaml.safe_load(PROJECT.read_text())
    PROJECT.write_text(json.dumps(data, indent=2) if style is None else yaml.dump(data, **style))
    imported(2, pools=["pool", "more"])
    assert (version_of("output"), list(layers())) == (2, ["pool", "more", "output"])


def test_an_untouched_file_becomes_that_of_a_first_import():
    imported(1, pools=["a", "b", "c"])
    for version, pools in enumerate([["a", "c"], ["new", "a", "c"], ["other"]]):
        imported(version, pools=pools)
        again = PROJECT.read_text()
        PROJECT.unlink()
        imported(version, pools=pools)
        assert again == PROJECT.read_text()


def test_comments_outlive_their_key_and_their_layer():
    imported(1, pools=["pool", "gone"])
    edit("  - name: gone", "  # above\n  - name: gone  # beside")
    edit("input_zero_point: 1", "input_zero_point: 1  # now the default")
    assert "layer gone is no longer a node" in imported(0)
    assert (version_of("output"), list(layers())) == (0, ["pool", "output"])
    assert all(f"# {text}" in PROJECT.read_text() for text in ("above", "beside", "now the"))


def test_options_are_remembered_until_others_are_given():
    imported(1, "--only", "max_pool", "--batch", 2, batch=-1)
    imported(2, batch=-1)
    assert [layer.geometry.shape("full") for layer in layers().values()] == [(2, 3, 6, 8)]
    imported(2, "--only", "all", batch=-1)
    assert list(layers()) == ["pool", "output"]


def test_the_models_kernels_give_way_to_layers_and_the_users_stay():
    imported(1, batch=-1)
    edit("kernels:\n", "kernels:\n  - op: max_pool1d\n")
    imported(1, "--batch", 1, batch=-1)
    assert yaml.safe_load(PROJECT.read_text())["kernels"] == [{"op": "max_pool1d"}]
    assert list(layers()) == ["pool", "output"]


def test_a_deleted_layer_stays_out_and_a_taken_name_is_avoided():
    imported(1)
    data = yaml.safe_load(PROJECT.read_text())
    data["layers"][0] = {"name": "more", "op": "max_pool1d", "shape": [1, 1, 4], "kernel_size": 2}
    PROJECT.write_text(yaml.dump(data))
    for version in (2, 3):
        assert "layer pool was deleted" in imported(version, pools=["pool", "more"])
        assert list(layers()) == ["more", "more_2", "output"]


def test_an_edit_stays_unless_the_model_changes_that_layer_too():
    imported(1)
    edit("name: pool\n", "name: pool\n    activation: [0, 6]\n")
    imported(2)
    assert "activation: [0, 6]" in PROJECT.read_text()
    edit("input_zero_point: 2", "input_zero_point: 9")
    text, constants = PROJECT.read_bytes(), Path("opgen-output.npz").read_bytes()
    assert "layer output was edited, and the model has changed it too" in imported(3, status=2)
    assert (PROJECT.read_bytes(), Path("opgen-output.npz").read_bytes()) == (text, constants)
    edit("\n    output: ", "\n    # output: ")
    imported(3)
    assert (version_of("output_2"), Path("opgen-output.npz").read_bytes()) == (3, constants)


def test_edited_constants_are_not_overwritten_and_lost_ones_come_back():
    imported(1)
    Path("opgen-output.npz").write_text("mine")
    imported(2, status=2)
    assert Path("opgen-output.npz").read_text() == "mine"
    Path("opgen-output.npz").unlink()
    imported(2)
    assert version_of("output") == 2


def test_a_copy_keeps_its_constants_and_an_heir_follows_the_model():
    imported(1)
    copy = yaml.safe_load(PROJECT.read_text())["layers"][1] | {"name": "copy"}
    edit("  - name: output", "  - &conv\n    name: output")
    edit("node: 1\n", f"node: 1\n  - {json.dumps(copy)}\n  - {{<<: *conv, name: heir}}\n")
    for version in (2, 3):
        imported(version)
        assert [version_of(name) for name in ("output", "copy", "heir")] == [version, 1, version]


FIRST_RELEASE = """\
# The max pools of 'net.tflite', from `opgen import`.
version: 1
target: portable

# A shape is in N, C, spatial order, whatever the layout in memory.
layers:
  # MAX_POOL_2D 'pool' (operator 0)
  - name: pool
    op: max_pool2d
    dtype: float32
    layout: channels_last
    shape: [2, 3, 6, 8]
    kernel_size: 2
    stride: 2
    padding: valid
"""
SECOND_RELEASE = FIRST_RELEASE.replace("max pools", "layers") + "    node: 0\n"
ADDED = """\
    activation: [0, 6]

  # Mine.
  - {name: mine, op: avg_pool1d, shape: [1, 1, 4], kernel_size: 2}
"""
CONVOLUTION = """\
  - name: renamed
    op: quantized_depthwise_conv2d
    dtype: int8
    layout: channels_last
    shape: [2, 2, 4, 4]
    padding: same
    input_zero_point: 1
    constants: opgen-output.npz
    node: 1
"""


@pytest.mark.parametrize("text", [FIRST_RELEASE, SECOND_RELEASE], ids=["first", "second"])
def test_a_released_import_shows_its_options_by_what_it_holds(text):
    PROJECT.write_text(text + ADDED)
    for _ in range(2):
        assert "--only leaves out: 1 depthwise" in imported(2, batch=-1)
        assert all(part in PROJECT.read_text() for part in ADDED.split("\n\n"))
        assert (list(layers()), PROJECT.read_text().count("MAX_POOL_2D")) == (["pool", "mine"], 1)


def test_a_released_import_gets_the_new_weights():
    PROJECT.write_text(SECOND_RELEASE + ADDED + CONVOLUTION.replace("same", "valid"))
    assert "layer renamed no longer has padding: valid" in imported(2, batch=-1)
    assert (version_of("renamed"), list(layers())) == (2, ["pool", "mine", "renamed"])
