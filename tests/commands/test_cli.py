"""The commands, as a user or a script meets them."""

import json
import re

import pytest
import yaml

import opgen
from opgen.cli import main
from opgen.schema.catalog import builtin_catalog

from support.processes import OPGEN, files_in, run
from support.projects import run_cli, write_project

LAYER = {"name": "pool", "op": "max_pool2d", "shape": [1, 2, 6, 6], "kernel_size": 2}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_sums_up_every_command_in_a_whole_sentence():
    text = run_cli("--help").stdout.partition("Commands:")[2]
    summaries = dict(re.findall(r"^  (\w+) +(.*)", text, re.MULTILINE))
    assert summaries.keys() >= {"init", "list", "generate", "test", "bench"}
    assert [name for name, summary in summaries.items() if summary.endswith("...")] == []


@pytest.mark.parametrize("name", main.commands)
def test_help_explains_every_option(name):
    result = run_cli(name, "--help")
    assert result.exit_code == 0
    for option in main.commands[name].params:
        if option.param_type_name == "option":
            assert option.help
            assert option.opts[-1] in result.stdout


def test_the_module_runs_and_tells_its_version():
    assert run(*OPGEN, "--version") == f"opgen, version {opgen.__version__}\n"


def test_init_writes_a_project_that_generates(tmp_path):
    assert run_cli("init").exit_code == 0
    assert "#" in (tmp_path / "opgen.yaml").read_text()
    assert run_cli("generate").exit_code == 0
    assert (tmp_path / "generated/src/opgen_pool1.c").is_file()


def test_init_overwrites_only_when_forced(tmp_path):
    (tmp_path / "opgen.yaml").write_text("mine")
    result = run_cli("init")
    assert (result.exit_code, (tmp_path / "opgen.yaml").read_text()) == (2, "mine")
    assert "--force" in result.stderr
    assert run_cli("init", "--force").exit_code == 0
    assert yaml.safe_load((tmp_path / "opgen.yaml").read_text())["version"] == 1


def test_list_names_everything_as_text_and_as_json():
    facts, text = json.loads(run_cli("list", "--json").stdout), run_cli("list").stdout
    operators = {each["name"]: each for each in facts["operators"]}
    targets = {each["name"]: each for each in facts["targets"]}
    assert operators.keys() == builtin_catalog().operators.keys()
    assert len(operators["max_pool2d_with_indices"]["dtypes"]) == 9
    assert operators["quantized_max_pool3d"]["dtypes"] == ["int8", "uint8", "int16"]
    assert all(targets[name]["runnable"] for name in ("portable", "native", facts["native"]))
    assert {*operators, *targets, *facts["dtypes"], *facts["layouts"]} <= set(text.split())


def test_a_target_that_this_cpu_lacks_is_listed_so_and_does_not_run(monkeypatch):
    monkeypatch.setattr("opgen.base.host.architecture", lambda: "x86_64")
    monkeypatch.setattr("opgen.base.host.cpu_features", frozenset)
    facts = json.loads(run_cli("list", "--json").stdout)
    assert facts["native"] == "portable"
    assert {each["name"]: each["runnable"] for each in facts["targets"]}["x86-avx2"] is False
    with pytest.raises(opgen.ToolError, match="lacks AVX2"):
        opgen.load(target="x86-avx2")
    assert run_cli("generate", "--target", "x86-avx2").exit_code == 0


def test_without_a_file_the_project_is_the_built_in_one():
    written = json.loads(run_cli("generate", "--json").stdout)["written"]
    assert [name for name in written if "max_pool" in name] == [
        f"src/opgen_max_pool2d_with_indices{part}_f32_{layout}.c"
        for part in ("_backward", "")
        for layout in ("nchw", "nhwc")
    ]


def test_test_reports_as_text_and_as_json(tmp_path):
    write_project(tmp_path, layers=[LAYER])
    result = run_cli("test", "--cases", 12, "--seed", 5, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], report["seed"], report["failed"]) == (0, True, 5, 0)
    assert report["passed"] >= 12
    text = run_cli("test", "--cases", 0).stdout
    assert "opgen_pool" in text and "unsupported" not in text
    assert list(files_in(tmp_path)) == ["opgen.yaml"]


def test_bench_reports_as_text_and_as_json(tmp_path, monkeypatch):
    monkeypatch.setattr("opgen.bench.peers.installed_peers", list)
    write_project(tmp_path, layers=[LAYER])
    result = run_cli("bench", "--rounds", 1, "--json")
    (row,) = json.loads(result.stdout)["tables"][0]["layers"]
    assert (result.exit_code, row["name"], row["ok"]) == (0, "pool", True)
    assert re.search(r"pool +\d", run_cli("bench", "--rounds", 1).stdout)


def test_a_long_run_logs_its_progress_apart_from_the_json(tmp_path, monkeypatch):
    monkeypatch.setattr("opgen.cli.common._LOG_EVERY_SECONDS", 0)
    write_project(tmp_path, layers=[LAYER])
    result = run_cli("test", "--cases", 0, "--json")
    assert "checking: " in result.stderr
    assert json.loads(result.stdout)["ok"]


@pytest.mark.parametrize("command", ["generate", "test", "bench", "list"])
def test_a_bad_project_exits_2_with_file_line_and_cause(tmp_path, command):
    (tmp_path / "opgen.yaml").write_text("kernels:\n  - op: max_pool2d\n    dtype: flaot32\n")
    result = run_cli(command)
    assert result.exit_code == 2
    assert result.stderr.startswith("error: opgen.yaml:3: unknown dtype 'flaot32'; did you mean")
    assert list(files_in(tmp_path)) == ["opgen.yaml"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["generate", "absent.yaml"], "absent.yaml"),
        (["generate", "."], "Is a directory"),
        (["generate", "--target", "avx2"], "did you mean 'x86-avx2'"),
        (["test", "--cases", "-1"], "--cases"),
        (["test", "--only", "absent"], "unknown function"),
        (["bench", "--work", "absent"], "unknown work"),
    ],
)
def test_a_bad_argument_exits_2_with_its_cause(arguments, words):
    result = run_cli(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.parametrize("command", ["test", "bench"])
def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch, command):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    result = run_cli(command)
    assert result.exit_code == 2
    assert "apt install" in result.stderr


def test_generate_and_list_need_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run_cli("generate").exit_code == run_cli("list").exit_code == 0
