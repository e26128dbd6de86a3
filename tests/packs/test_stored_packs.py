"""Projects and packs written for an earlier release keep working."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen.plan.library import plan_library
from opgen.schema.project import read_project

from support.processes import STRICT_C99, run
from support.projects import run_cli, write_project
from support.strict import assert_strict_and_exact

VERSION_1 = Path(__file__).with_name("version_1")
RELEASES = Path(__file__).with_name("releases")


@pytest.mark.parametrize(
    "folder", sorted(RELEASES.glob("*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_released_project_generates_builds_and_matches_its_reference(tmp_path, folder):
    project = folder / "opgen.yaml"
    assert run_cli("generate", project, "-o", tmp_path).exit_code == 0
    assert_strict_and_exact(plan_library(read_project(project)))
    if (folder / "main.c").is_file():
        sources = [folder / "main.c", *tmp_path.glob("src/*.c")]
        run("cc", *STRICT_C99, "-O0", "-Iinclude", *sources, "-o", "main", cwd=tmp_path)
        run(tmp_path / "main")


def test_a_packs_own_names_let_its_layers_share_a_translation_unit(tmp_path):
    pack = shutil.copytree(RELEASES / "first" / "scale", tmp_path / "pack")
    template = pack / "templates" / "doubled_max.c.j2"
    text = template.read_text().replace("settings_t", '{{ own("settings_t") }}')
    template.write_text(text.replace(" scale(", ' {{ own("scale") }}('))
    opgen.generate(pack / "opgen.yaml", tmp_path / "out")
    includes = [f"-include{path}" for path in tmp_path.glob("out/src/*.c")]
    (tmp_path / "all.c").touch()
    run("cc", *STRICT_C99, "-Iout/include", *includes, "-fsyntax-only", "all.c", cwd=tmp_path)


def test_laying_out_keeps_the_meaning_of_a_packs_c(tmp_path):
    pack = shutil.copytree(RELEASES / "first" / "scale", tmp_path / "pack")
    template = pack / "templates" / "doubled_max.c.j2"
    spread = "(x // the element\n* (s->scale + '(' - 40\n#if 0\n+ 1\n#endif\n))"
    template.write_text(template.read_text().replace("x * s->scale", spread))
    assert opgen.load(pack / "opgen.yaml").a(np.arange(8, dtype=np.int8)[None, None]).tolist() == [
        [[2, 6, 10, 14]]
    ]


def test_a_version_1_pack_still_builds_and_matches_its_reference():
    assert_strict_and_exact(plan_library(read_project(VERSION_1 / "opgen.yaml")))


def test_a_project_of_only_packs_lists_and_loads(tmp_path):
    project = write_project(tmp_path, packs=str(VERSION_1))
    assert "adaptive_argmin1d" in run_cli("list", project).stdout
    x = np.array([[3, 1, 1, 7]], np.int16)
    assert opgen.load(project).adaptive_argmin1d(x, 2).tolist() == [[1, 2]]


@pytest.mark.parametrize("name", ["argmin.c.j2", "pack/window.j2"])
def test_a_template_that_another_would_hide_is_refused(tmp_path, name):
    hidden = tmp_path / "second" / "templates" / name
    hidden.parent.mkdir(parents=True)
    (tmp_path / "second" / "operators").mkdir()
    shutil.copy(VERSION_1 / "templates" / "argmin.c.j2", hidden)
    result = run_cli("list", write_project(tmp_path, packs=[str(VERSION_1), "second"]))
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {hidden}:1: ")


def test_a_target_may_name_arms_templates_where_they_once_lay(tmp_path):
    (tmp_path / "mine" / "targets").mkdir(parents=True)
    (tmp_path / "mine" / "targets" / "my-m4.yaml").write_text(
        "name: my-m4\nsummary: Mine.\n"
        "products: {instructions: dsp, registers: 14, byte_reach: 4095}\n"
        "vectors: {template: vectors/arm_dsp.h.j2, neighbours: neighbours/arm_dsp.j2,"
        " bytes: 4, dtypes: [int8]}\n"
    )
    kernels = [{"op": "quantized_depthwise_conv1d", "dtype": "int8"}]
    project = write_project(tmp_path, packs="mine", target="my-m4", kernels=kernels)
    assert run_cli("generate", project, "-o", tmp_path / "out").exit_code == 0
