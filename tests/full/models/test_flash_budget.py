"""A model keeps its budget of flash, and the commands show where that went."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from opgen.cli import main
from opgen.plan.budget import Option, choose
from opgen.plan.function import Estimate

from support.networks import Network


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.tflite").write_bytes(Network(1).classifier())
    return tmp_path


def command(*words, status=0):
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def totals(folder, setting="", of_model=""):
    project = f"target: cortex-m4\n{setting}\nmodels: [{{file: net.tflite, {of_model}}}]"
    (folder / "opgen.yaml").write_text(project)
    whole = json.loads(command("explain", "--json"))["models"][0]["whole"]
    return whole["estimated_flash"], whole["estimated_instructions"]


def test_a_larger_budget_is_kept_and_buys_speed(folder):
    smallest, slowest = totals(folder, "optimize: size")
    assert totals(folder, "flash_budget: 9000", "flash_budget: 0") == (smallest, slowest)
    for budget in (1500, 4000, 10**6):
        flash, instructions = totals(folder, f"flash_budget: {budget}")
        assert smallest < flash <= smallest + budget
        assert instructions < slowest
        slowest = instructions


def test_layers_share_the_price_of_their_code():
    def layer(gain, code):
        stock = Option(None, Estimate(1000, 0, 0), "stock")
        return [stock, Option(None, Estimate(1000 - gain, 500, 10), code)]

    layers = [layer(300, "alone"), layer(200, "shared"), layer(200, "shared"), layer(-1, "shared")]
    for budget, codes in {
        509: ["stock", "stock", "stock", "stock"],
        520: ["stock", "shared", "shared", "stock"],
        9999: ["alone", "shared", "shared", "stock"],
    }.items():
        assert [option.code for option in choose(layers, budget)] == codes


def test_generate_ends_with_the_totals(folder):
    flash, instructions = totals(folder)
    last = command("generate").splitlines()[-1]
    assert last.startswith("opgen_net: an arena of ")
    assert last.endswith(f"{flash:,} bytes of flash and {instructions:,} instructions")


@pytest.mark.parametrize("target", ["cortex-m4", "portable"])
def test_the_chart_has_every_node(target):
    said = command("explain", "net.tflite", "--target", target, "--svg", "net.svg", "--json")
    texts = {each.text for each in ElementTree.parse("net.svg").iter()}
    assert f"opgen_net on {target}" in texts
    for node in json.loads(said)["models"][0]["nodes"]:
        assert f"node {node['node']} ({node['kind']})" in texts
    last = json.loads(said)["models"][0]["nodes"][-1]
    assert target == "portable" or f"{last['estimated_flash']:,}" in texts


def test_the_chart_never_replaces_the_model():
    assert "is an input" in command("explain", "net.tflite", "--svg", "net.tflite", status=2)


def test_the_passes_see_the_optimize_that_bench_is_given(folder):
    net = Network()
    content = net.finish(net.pooling(net.depthwise(net.input((1, 8, 8, 4)))))
    (folder / "net.tflite").write_bytes(content)
    for optimize, is_pooled in ("speed", True), ("size", False):
        said = command(
            "bench", "net.tflite", "--target=cortex-m4", "--optimize", optimize, "--json"
        )
        first = json.loads(said)["models"][0]["nodes"][0]
        assert (first["output"] != "int8 [1, 8, 8, 4]") == is_pooled
