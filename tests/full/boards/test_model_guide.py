import shutil

import opgen

from support.docs import run_page
from support.projects import ROOT


def test_the_examples_run(tmp_path):
    leftovers = shutil.ignore_patterns("build", "generated")
    for name in ("model", "firmware"):
        shutil.copytree(ROOT / "examples" / name, tmp_path / name, ignore=leftovers)
    run_page("docs/models.md", tmp_path / "model")
    assert (
        "src/opgen_self_test.c"
        in opgen.generate(tmp_path / "model/opgen.yaml", tmp_path / "out").written
    )
