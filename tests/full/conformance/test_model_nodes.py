"""Someone else's kernels, tested on the nodes of a model."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from opgen import reference, testing
from opgen.harness.foreign.implementation import Choice, library_under_test
from opgen.harness.run import suites
from opgen.models.compiling import load_project
from opgen.oracle.models import model_runs
from opgen.reference.elementwise import quantized_add
from opgen.schema.project import read_project

from support.foreign import findings_of, report_of, run_saved_program
from support.networks import Network, options
from support.projects import run_cli, write_project

RIGHT = vars(reference) | {"quantized_add": quantized_add}
LINEAR = "opgen_quantized_linear_i8"
RETURN = "    return OPGEN_UNSUPPORTED;"
# It is wrong only for the FAULT, which no designed case has.
LINEAR_C = """
    for (int at = 0; at < params->batch * params->out_channels; ++at) {
        const int o = at % params->out_channels, n = params->channels;
        const int right = shift[o] < 0 ? -shift[o] : 0;
        const int8_t *row = input + at / params->out_channels * n;
        int64_t sum = bias ? bias[o] : 0, half = ((int64_t)1 << right) / 2;
        for (int c = 0; c < n; ++c) sum += (row[c] - input_zero_point) * weight[o * n + c];
        sum = (sum * (1 << (shift[o] + right)) * multiplier[o] + (1 << 30)) >> 31;
        sum = output_zero_point + (sum < 0 ? -((half - sum) >> right) : (sum + half) >> right);
        sum = sum < activation_min ? activation_min : sum > activation_max ? activation_max : sum;
        output[at] = (int8_t)(sum ^ (FAULT));
    }
    return OPGEN_OK;"""


def network():
    """opgen cannot compile it. Its first convolution has one input channel, and SAME padding."""
    net = Network(2)
    x = net.pooling(net.convolution(net.input((1, 8, 6, 1)), 3, stride=2))
    x = net.node("CUMSUM", [x], [net.like(x)])
    x = net.fresh("ADD", [x, net.constant([-7, 0, 99], net.encoding(), "int8")])
    return net.finish(net.linear(net.reshape(x, (1, 12)), 5))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.tflite").write_bytes(network())
    return tmp_path


def node_cases(path="net.tflite"):
    library = library_under_test(read_project(path), Choice(python=RIGHT))
    return [case for suite in suites(library, 0, 0, True).values() for case in suite]


def project_with(folder, fault, **keys):
    """The stubs of `opgen adapter`, with only the linear layer filled in."""
    models, sources = (
        [{"file": "net.tflite"}],
        {"sources": "adapter.c", "flags": f"-DFAULT={fault}"},
    )
    project = write_project(folder, models=models, implementation=sources, **keys)
    assert run_cli("adapter").exit_code == 0
    before, _, after = Path("adapter.c").read_text().rpartition(RETURN)
    Path("adapter.c").write_text(before + LINEAR_C + after)
    return project


def statuses(report):
    return {node["node"]: node["status"] for node in report["nodes"]}


def test_right_kernels_pass_and_other_nodes_are_listed():
    report = testing.assert_conforms("net.tflite", python=RIGHT, nodes_only=True)
    assert [result.function.operator.name for result in report.results] == [
        "quantized_conv2d",
        "quantized_max_pool2d",
        "quantized_add",
        "quantized_linear",
    ]
    assert statuses(report.json()) == dict.fromkeys((0, 1, 3, 5), "passed") | {2: "not tested"}
    assert "not tested: node 2 (CUMSUM): opgen has no such operator" in report.text()
    suite = ElementTree.fromstring(report.junit()).find("testsuite[@name='net']")
    assert (suite.get("tests"), suite.get("skipped")) == ("5", "1")


def test_a_node_has_the_activations_of_one_run(folder):
    net = Network(1)
    x = net.depthwise(net.convolution(net.input((1, 5, 4, 2)), 3))
    (folder / "whole.tflite").write_bytes(net.finish(net.linear(x, 4)))
    first, *_, last = (case for case in node_cases("whole.tflite") if case.number == 0)
    model = load_project("whole.tflite").models[0].stored
    (values,) = model_runs(model, [[first.inputs["self"].transpose(0, 2, 3, 1)]], "double")
    node = model.graph.nodes[-1]
    assert np.array_equal(last.inputs["self"].ravel(), values[node.inputs[0]].ravel())
    assert np.array_equal(last.inputs["weight"], node.constants["weight"])
    assert bool(last.null) == ("bias" not in node.constants)


def test_a_dead_channel_does_not_rule_its_node_out(folder):
    net = Network()
    x = net.input((1, 2), (0.5, 0))
    weight = net.per_channel([[1, 2], [3, 4]], [0.01, 1e-20], 0)
    bias = net.per_channel([5, -(2**30)], [0.005, 5e-21], 0, "int32")
    y = net.node("FULLY_CONNECTED", [x, weight, bias], [net.like(x)], options("FullyConnected"))
    (folder / "dead.tflite").write_bytes(net.finish(y))
    report = testing.check("dead.tflite", python=RIGHT, nodes_only=True)
    assert statuses(report.json()) == {0: "passed"}


def test_a_constant_operand_is_the_files():
    cases = [c for c in node_cases() if "other" in c.inputs and not c.source.is_neighbour]
    assert {tuple(case.inputs["other"].ravel().tolist()) for case in cases} == {(-7, 0, 99)}


@pytest.mark.parametrize("runtime", [{}, {"runtime": "tflite_micro"}])
def test_a_fault_that_needs_the_models_own_scale(folder, runtime):
    multiplier = node_cases()[-1].inputs["multiplier"][0]
    project = project_with(folder, f"multiplier[o]=={multiplier}", **runtime)
    report = report_of(project, "--nodes-only")
    (finding,) = findings_of(report)
    assert {"model": "net", "node": 5, "op": "FULLY_CONNECTED", "neighbour": False} in finding[
        "nodes"
    ]
    assert finding["parameters"]["channels"] == finding["parameters"]["out_channels"] == 1
    assert statuses(report) == dict.fromkeys(range(4), "not tested") | {5: "failed"}
    assert report["nodes"][0]["cause"] == "the implementation declines it"

    (folder / "net.tflite").unlink()
    saved = Path(finding["saved"])
    assert "net node 5" in json.loads((saved / "case.json").read_text())["problem"]
    assert report_of(project, "--replay", saved)["failed"] == 1
    assert run_saved_program(finding).returncode == 1
    assert run_saved_program(finding, "-UFAULT", "-DFAULT=0").returncode == 0


def test_a_neighbours_failure_is_none_of_the_nodes(folder):
    project = project_with(folder, "n==13")
    report = report_of(project, "--nodes-only", "--jobs", 2)
    (finding,) = findings_of(report)
    assert [node["neighbour"] for node in finding["nodes"]] == [True]
    assert statuses(report)[5] == "passed" and not report["ok"]
    assert report_of(project, "--only", LINEAR, "--case", finding["case"])["failed"] == 1


def test_a_known_fault_is_new_when_it_reaches_the_model():
    def wrong(*arguments):
        return reference.quantized_linear(*arguments) ^ 1

    known = Path("known.txt")
    known.write_text(f"host {LINEAR} ordinary values\n")
    options = {"python": wrong, "only": LINEAR, "nodes_only": True, "known": known}
    report = testing.check("net.tflite", **options)
    assert report.new == [(LINEAR, "a model's node")]
    assert "not known that it fails in net node 5 (FULLY_CONNECTED)" in report.text()
    assert ElementTree.fromstring(report.junit()).get("failures") == "1"
    known.write_text(f"{known.read_text()}host {LINEAR} a model's node\n")
    assert testing.check("net.tflite", **options).ok


def test_the_other_cases_follow_unchanged(folder):
    kernels = [{"op": "quantized_linear", "dtype": "int8"}]

    def suite(**keys):
        project = read_project(write_project(folder, kernels=kernels, **keys))
        return suites(library_under_test(project, Choice(python=RIGHT)), 0, 5).popitem()[1]

    plain, whole = suite(), suite(models=[{"file": "net.tflite"}])
    assert [number for run in whole.slices() for number in run] == list(range(len(whole)))
    assert whole.case(0).source and len(whole) > len(plain)
    last = whole.case(len(whole) - 1)
    assert np.array_equal(last.inputs["weight"], plain.case(len(plain) - 1).inputs["weight"])


def test_listed_kernels_are_the_only_ones(folder):
    project = project_with(folder, 0, kernels=[{"op": "quantized_linear", "dtype": "int8"}])
    assert testing.function_names(project) == [LINEAR]
    report = report_of(project, "--nodes-only")
    assert report["ok"]
    assert report["nodes"][0]["cause"] == "the run has no opgen_quantized_conv2d_i8_nhwc"


def test_an_adapter_outlives_its_model_and_a_rig_gets_the_nodes(folder):
    project = project_with(folder, 0)
    net = Network(2)
    (folder / "net.tflite").write_bytes(net.finish(net.linear(net.input((1, 300)), 20)))
    assert statuses(report_of(project, "--nodes-only")) == {0: "passed"}
    assert "left out: node 0" in run_cli("export-cases", "--cases", 0).stdout
    assert "1 exported" in run_cli("export-cases", "--nodes-only", "--max-bytes", 9000).stdout
    sources = ["cases/main.c", *Path("cases/src").glob("*.c"), "adapter.c"]
    subprocess.run(["cc", "-DFAULT=0", "-Icases/include", *sources, "-o", "rig"], check=True)
    assert ", 0 failed, 0 unsupported" in subprocess.check_output(["./rig"], text=True)


def test_an_adapter_takes_a_models_path():
    assert (
        "`opgen test net.tflite --source a.c`"
        in run_cli("adapter", "net.tflite", "-o", "a.c").stdout
    )
    model = Path("elsewhere/net.tflite")
    model.parent.mkdir()
    Path("net.tflite").rename(model)
    assert run_cli("adapter", "--for", "esp-nn", model).exit_code == 0
    project = yaml.safe_load(Path("esp-nn.yaml").read_text())
    assert project["models"] == [{"file": "elsewhere/net.tflite"}] and "kernels" not in project
    assert "esp_nn_conv_s8" in Path("adapter.c").read_text()


def test_what_cannot_be_tested_is_refused(folder):
    net = Network()
    (folder / "float.tflite").write_bytes(
        net.finish(net.pooling(net.input((1, 4, 4, 2), dtype="float32")))
    )
    assert "float node 0 (MAX_POOL_2D): it is float32" in run_cli("adapter", "float.tflite").stderr
    write_project(folder, kernels=[{"op": "max_pool2d"}])
    assert "in a project with models" in run_cli("test", "--nodes-only").stderr
