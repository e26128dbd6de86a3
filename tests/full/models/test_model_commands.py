"""A whole model in each command: its project, its refusals, and faults that must be found."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

from opgen.base.errors import FileError
from opgen.cli import main
from opgen.models.compiling import load_project
from opgen.schema.limits import MOST_MODEL_BYTES, MOST_NODES

from support.networks import Network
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
    assert "add `--runtime`" in said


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
    command("generate", "net.tflite", "--runtime", "tflite-micro")
    header = (folder / "generated/include/opgen.h").read_text()
    assert "opgen_net_node" in header
    assert "_run(" not in header
    assert (folder / "generated/include/opgen_tflite_micro.h").is_file()
