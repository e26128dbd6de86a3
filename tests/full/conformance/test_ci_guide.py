"""The guide's examples, and then the example workflow on the kernel that they mended."""

import shlex
import shutil
from xml.etree import ElementTree

import yaml

from opgen.schema.implementation import Supports

from support.docs import run_page
from support.projects import ROOT, run_cli


def test_the_guide_and_its_workflow(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/model/make_model.py", tmp_path)
    run_page("docs/conformance.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    workflow = yaml.safe_load((ROOT / "examples/conformance/github-workflow.yml").read_text())
    for step in workflow["jobs"]["conformance"]["steps"]:
        if step.get("run", "").startswith("exec opgen "):
            assert run_cli(*shlex.split(step["run"])[2:], "--cases", 100).exit_code == 0
    reports = [ElementTree.parse(path).getroot() for path in tmp_path.glob("reports/*.xml")]
    assert [report.get("failures") for report in reports] == ["0", "0"]


def test_the_manual_explains_every_feature():
    text = (ROOT / "docs/adapters.md").read_text()
    assert [name for name in Supports.model_fields if f"`{name}`" not in text] == []
