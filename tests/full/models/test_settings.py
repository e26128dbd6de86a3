"""Importing into a project file with settings of its own."""

import pytest
import yaml

from opgen.schema.project import read_project

from support.projects import PACKS, run_cli
from support.tflite_models import Builder


@pytest.fixture
def again(tmp_path):
    """Imports a model over a project file with the given text."""
    model, project = tmp_path / "modèle.tflite", tmp_path / "opgen.yaml"
    model.write_bytes(Builder().pool().content())

    def run(text, *options):
        project.write_text(text, encoding="utf-8")
        return run_cli("import", model, "-o", project, "--force", *options), project

    return run


def test_top_level_settings_are_kept(again):
    settings = {
        "version": 1,
        "target": "cortex-m4",
        "prefix": "on",
        "optimize": "size",
        "parts": False,
        "self_test": True,
        "build_systems": ["zephyr", "arduino"],
        "packs": str(PACKS["avg_pool"]),
    }
    result, project = again(yaml.safe_dump(settings))
    assert (result.exit_code, result.stderr) == (0, "")
    content = project.read_bytes()
    written = yaml.safe_load(content)
    assert [layer["name"] for layer in written.pop("layers")] == ["pool"]
    del written["imported"]
    assert written == settings
    assert read_project(project).optimize == "size"
    assert "'modèle.tflite'".encode() in content
    assert b"\r" not in content
    assert again(content.decode())[1].read_bytes() == content


def test_a_packs_operator_does_not_stand_for_a_models_node(again, tmp_path):
    builder = Builder().pool().pool(kind="AVERAGE_POOL_2D")
    (tmp_path / "modèle.tflite").write_bytes(builder.content())
    result, project = again(yaml.safe_dump({"packs": str(PACKS["avg_pool"])}))
    assert "(operator 1) is left out: a pack has its own avg_pool2d" in result.stderr
    assert len(read_project(project).layers) == 1


def test_the_target_option_wins(again):
    _, project = again("target: gone\noptimize: size\n", "--target", "rv32imc")
    assert (read_project(project).target.name, read_project(project).optimize) == (
        "rv32imc",
        "size",
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("prefix: mine\noptimize: small\n", "opgen.yaml:2: optimize"),
        ("cmsis_nn: true\nprefix: a\nprefix: b\n", "opgen.yaml:3: repeated key 'prefix'"),
        ("roundign: single\n", "did you mean 'rounding'"),
        ("layers: [pool]\n", "expected 'key: value' lines"),
        ("[", "opgen.yaml:"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_lost(again, text, cause):
    result, project = again(text)
    assert (result.exit_code, project.read_text()) == (2, text)
    assert cause in result.stderr
