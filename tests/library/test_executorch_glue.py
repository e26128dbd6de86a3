"""What can be said of the ExecuTorch glue without ExecuTorch."""

import re
import sys

import numpy as np
import pytest

import opgen

from support.constants import constants_file
from support.projects import write_project

DENSE = {"weight": np.ones((2, 4), np.int8)}
DENSE |= {"multiplier": np.full(2, 2**30, np.int32), "shift": np.zeros(2, np.int32)}


def test_the_glue_has_only_the_projects_operators_and_types(tmp_path):
    kernels = [{"op": "max_pool2d_with_indices", "dtype": "int8"}]
    project = write_project(tmp_path, prefix="net", executorch=True, kernels=kernels)
    opgen.generate(project, tmp_path / "out")
    glue = "".join(path.read_text() for path in (tmp_path / "out/executorch").glob("*.cpp"))
    assert set(re.findall(r'{"(.+?)", boxed_', glue)) == {
        "aten::max_pool2d_with_indices.out",
        "opgen::max_pool2d_with_indices.out",
    }
    assert re.findall(r" ::(net_\w+)\(", glue) == ["net_max_pool2d_with_indices_i8_nchw"]


def test_the_glue_goes_when_it_is_no_longer_asked_for(tmp_path):
    for wanted in (True, False):
        project = write_project(tmp_path, executorch=wanted, kernels=[{"op": "max_pool2d"}])
        opgen.generate(project, tmp_path / "out")
        assert (tmp_path / "out/executorch/functions.yaml").exists() == wanted
        assert ("executorch" in (tmp_path / "out/CMakeLists.txt").read_text()) == wanted


@pytest.mark.parametrize(
    "call", [opgen.executorch.register, lambda: opgen.executorch.retarget_pools(None)]
)
def test_a_missing_package_gets_its_install_command(monkeypatch, call):
    monkeypatch.setattr("opgen.executorch.plugin._plugins", {})
    for module in ("executorch", "executorch.exir", "executorch.runtime"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(opgen.ToolError, match=re.escape("pip install executorch torch")):
        call()


def test_layers_with_no_glue_are_named(tmp_path, caplog):
    dense = {"name": "dense", "op": "quantized_linear", "dtype": "int8", "shape": [1, 4]}
    layers = [dense | {"constants": constants_file(DENSE)}]
    said = "no glue for quantized_linear, so ExecuTorch will not call dense"
    with pytest.raises(opgen.InputError, match=said):
        opgen.generate(write_project(tmp_path, executorch=True, layers=layers), tmp_path / "out")
    assert not (tmp_path / "out").exists()
    project = write_project(
        tmp_path, executorch=True, layers=layers, kernels=[{"op": "max_pool2d"}]
    )
    opgen.generate(project, tmp_path / "out")
    assert said in caplog.text
