"""A whole model in each command: its project, its refusals, and faults that must be found."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import opgen
from opgen.base.errors import ArgumentError, FileError
from opgen.cli import main
from opgen.emit import render
from opgen.models.compiling import load_project
from opgen.schema.limits import MOST_MODEL_BYTES, MOST_NODES

from support.networks import Network
from support.processes import STRICT_FLAGS, run
from support.projects import write_project


def small():
    net = Network(3)
    x = net.input((1, 4, 4, 2))
    net.initialize(old=(x, range(32)))
    old = net.read("old", x)
    net.assign("old", x)
    return net.finish(net.linear(net.pooling(net.depthwise(old, 2)), 3))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.tflite").write_bytes(small())
    return tmp_path


def command(*words, status=0):
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def refusal(folder, content):
    (folder / "bad.tflite").write_bytes(content)
    said = command("generate", "bad.tflite", status=2)
    assert not (folder / "generated").exists()
    return said


def test_a_refusal_names_every_node_and_the_other_route(folder):
    net = Network()
    x = net.input((1, 4, 4, 2))
    y = net.node(
        "CUSTOM", [net.pooling(net.node("CUMSUM", [x], [net.like(x)]))], [net.like(x)], custom="*/"
    )
    said = refusal(folder, net.finish(y))
    assert re.findall(r"node \d.*", said) == [
        "node 0 (CUMSUM): opgen has no such operator",
        "node 2 (CUSTOM '*/'): opgen has no such operator",
    ]
    assert "opgen import --runtime" in said


def test_a_float_model_is_refused(folder):
    net = Network()
    content = net.finish(net.pooling(net.input((1, 4, 4, 2), dtype="float32")))
    assert "node 0 (MAX_POOL_2D): it is float32; quantize" in refusal(folder, content)


def test_a_node_must_fit_its_tensors(folder):
    net = Network()
    y = net.pooling(net.input((1, 4, 4, 2)))
    net.graph.tensors[y.number].shape = [1, 2, 1, 2]
    assert "its output is int8 [1, 2, 1, 2], where 8 of int8" in refusal(folder, net.finish(y))


def test_a_tensor_must_be_written_before_it_is_read(folder):
    net = Network()
    content = net.finish(net.pooling(net.like(net.input((1, 4, 4, 2)))))
    assert "nothing writes tensor 1 before it is read" in refusal(folder, content)
    net = Network()
    x = net.input((1, 4))
    net.node("RELU", [x], [net.like(x), second := net.like(x)])
    assert "no node gives a tensor of int8 [1, 4]" in refusal(folder, net.finish(second))


def test_the_limits(folder):
    assert "larger than the limit" in refusal(folder, small().ljust(MOST_MODEL_BYTES + 1))
    net = Network()
    y = net.pooling(net.input((1, 2**14, 2**14, 1)))
    assert "may have 1 to 67,108,864 elements" in refusal(folder, net.finish(y))
    net.graph.operators *= MOST_NODES + 1
    assert "has 2,001 nodes, and the limit is 2,000" in refusal(folder, net.content())


def test_damage_is_refused_or_leaves_a_model(folder):
    rng, content, refused = np.random.default_rng(0), small(), 0
    assert "truncated or damaged" in refusal(folder, content[:-40])
    for _ in range(60):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(8, len(content), 2)] = rng.integers(256, size=2)
        (folder / "bad.tflite").write_bytes(damaged.tobytes())
        try:
            load_project("bad.tflite")
        except FileError:
            refused += 1
    assert 0 < refused < 60


def test_a_name_is_the_stem_and_must_be_free(folder):
    (folder / "2 é-wake.v1.tflite").write_bytes(small())
    command("generate", "2 é-wake.v1.tflite")
    assert "opgen_2_e_wake_v1_run(" in (folder / "generated/include/opgen.h").read_text()
    write_project(folder, models=[{"file": "net.tflite"}] * 2)
    assert "model 'net' is a repeated name" in command("generate", "-o", "other", status=2)
    (folder / "shape.tflite").write_bytes(small())
    assert "or rename its file" in command("generate", "shape.tflite", status=2)


def test_in_a_runtime_a_model_gives_layers_and_glue(folder):
    write_project(folder, runtime="tflite_micro", models=[{"file": "net.tflite"}])
    command("generate")
    header = (folder / "generated/include/opgen.h").read_text()
    assert "opgen_net_pool(" in header
    assert "_run(" not in header
    assert (folder / "generated/include/opgen_tflite_micro.h").is_file()
    write_project(folder, runtime="tflite_micro", flash_budget=9, models=[{"file": "net.tflite"}])
    assert "takes no flash_budget in a runtime" in command("generate", status=2)


MAIN = """
#include <stdio.h>
#include "opgen.h"
static __attribute__((aligned(16))) char room[OPGEN_SELF_TEST_BYTES];
static uint32_t ticks(void) { static uint32_t count; return ++count; }
int main(void) {
    opgen_layer_time times[OPGEN_TIMED_LAYERS];
    const char *fault = opgen_self_test(room, sizeof room);
    opgen_time_layers(room, sizeof room, ticks, times);
    printf("%s, %s, %d %d", fault ? fault : "passed", times[OPGEN_TIMED_LAYERS - 1].name,
           (int)opgen_a_run(NULL), (int)opgen_b_run(&room[8]));
    return 0;
}
"""


def test_two_models_link_and_pass_the_self_test(folder):
    models = [{"name": name, "file": "net.tflite"} for name in "ab"]
    opgen.generate(write_project(folder, self_test=True, models=models), "out")
    (folder / "main.c").write_text(MAIN)

    def printed():
        run("cc", *STRICT_FLAGS, "-Iout/include", "main.c", *folder.glob("out/src/*.c"), cwd=folder)
        return run("./a.out", cwd=folder)

    assert printed() == "passed, opgen_b_run, 1 13"
    source = folder / "out/src/opgen_b.c"
    source.write_text(re.sub(r".*opgen_b_node6\(.*", "", source.read_text()))
    assert printed().startswith("opgen_b_run is wrong")


def plant(monkeypatch, pattern, replacement):
    lay_out = render.lay_out
    monkeypatch.setattr(render, "lay_out", lambda c: re.sub(pattern, replacement, lay_out(c)))


@pytest.mark.parametrize(
    ("pattern", "replacement", "said"),
    [
        (r"\(void\)opgen_net_node6\(.*", "", "node 6 (MAX_POOL_2D): output[0, 0, 0, 0] is 91"),
        (
            r"(\(void\)opgen_net_node7\(.*)",
            r"\1 bytes[31] = 0;",
            "node 7 (FULLY_CONNECTED): it wrote byte 31",
        ),
        (r"\(void\)memcpy\(.*initial.*", "", "opgen_net_reset: state 0[0, 0, 0, 0] is 91, not 0"),
    ],
)
def test_the_first_node_that_differs_is_named(folder, monkeypatch, pattern, replacement, said):
    plant(monkeypatch, pattern, replacement)
    assert f"the first to differ is {said}" in command(
        "test", "net.tflite", "--junit", "report.xml", status=1
    )
    assert said in (folder / "report.xml").read_text()


def test_a_board_checks_and_measures_each_node():
    assert "0 failed" in command("test", "net.tflite", "--target", "cortex-m4", "--cases", "0")
    (model,) = json.loads(command("bench", "net.tflite", "--target=cortex-m4", "--json"))["models"]
    (plan,) = json.loads(command("explain", "net.tflite", "--target=cortex-m4", "--json"))["models"]
    assert [node["node"] for node in model["nodes"]] == [5, None, 6, 7]
    assert model["arena"] == plan["arena"] == max(node["live"] for node in plan["nodes"])
    steps = sum(node["instructions"] for node in model["nodes"])
    assert abs(model["whole"]["instructions"] - steps) < 30
    assert steps < model["whole"]["estimated_cycles"]["total"] < 3 * steps


@pytest.mark.parametrize("name", ["adapter", "export-cases"])
def test_conformance_needs_kernels_or_layers(name):
    assert "has only models" in command(name, "net.tflite", status=2)


def test_a_model_named_like_an_operator_keeps_its_name(folder):
    (folder / "quantize.tflite").write_bytes(small())
    kernels = opgen.load("quantize.tflite")
    assert kernels.quantize is kernels.models["quantize"]


def test_python_refuses_another_shape_or_type():
    model = opgen.load("net.tflite").net
    with pytest.raises(ArgumentError, match=r"input 0 must be int8 \[1, 4, 4, 2\], not float64"):
        model(np.zeros((1, 4, 4, 2)))
    with pytest.raises(ArgumentError, match="not 0 arguments"):
        model()
