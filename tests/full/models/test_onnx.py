import random
import subprocess

import numpy as np
import onnx
import pytest

from support.models import (
    Import,
    assert_equal,
    assert_survives_mutations,
    assert_truncation_is_noticed,
    random_tensor,
)
from support.onnx_models import graph, model, node, pool, run, value, with_data_file
from support.projects import run_cli

X = [value("x", [1, 3, 8, 6])]


def test_layers_match_onnx_runtime(tmp_path):
    rng, nodes, inputs = random.Random(0), [], {}
    for number in range(20):
        rank = rng.randint(1, 3)
        kernel = [rng.randint(2, 3) for _ in range(rank)]
        window = {"strides": [rng.randint(1, k) for k in kernel], "ceil_mode": rng.randint(0, 1)}
        window["auto_pad"] = ["NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"][number % 5]
        if window["auto_pad"] == "NOTSET":
            window["pads"] = [rng.randrange(k) for k in kernel * 2]
            window["dilations"] = [rng.randint(1, 2) for _ in kernel]
        shape = [rng.randint(1, 2), rng.randint(1, 3), *(rng.randint(5, 9) for _ in kernel)]
        dtype = rng.choice(["float32", "float64", "int8", "uint8"])
        inputs[f"x{number}"] = random_tensor(shape, dtype, number)
        nodes.append(pool(f"x{number}", f"y{number}", kernel_shape=kernel, **window))
    infos = [value(name, x.shape, x.dtype) for name, x in inputs.items()]
    content = model(nodes, infos, [item.output[0] for item in nodes])
    done = Import(tmp_path, ".onnx", content)
    assert done.messages == ""
    for result, expected in zip(done.run(*inputs.values()), run(content, **inputs), strict=True):
        assert_equal(result, expected)


@pytest.mark.parametrize("kind", ["MaxPool", "AveragePool"])
def test_an_old_operator_set_gets_the_shapes_that_a_runtime_gives(tmp_path, kind):
    window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}
    nodes = [node(kind, ["x"], ["t"], **window), pool("t")]
    content = model(nodes, [value("x", [1, 1, 5, 6])], ["t", "y"], opset=17)
    done = Import(tmp_path, ".onnx", content, "--strict")
    between, _ = run(content, x=np.zeros([1, 1, 5, 6], np.float32))
    assert done.layers[-1]["shape"] == list(between.shape) == [1, 1, 3, 4]


def test_indices_and_unpooling_differ_only_as_the_warning_says(tmp_path):
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    nodes = [
        node("MaxPool", ["x"], ["t", "i"], **window),
        node("MaxUnpool", ["t", "i"], ["y"], **window),
    ]
    x = random_tensor([2, 3, 4, 6], "float32")
    content = model(nodes, [value("x", x.shape)], ["t", "i", "y"])
    t, i, y = run(content, x=x)
    done = Import(tmp_path, ".onnx", content)
    assert done.messages.count("opgen's plus (n * C + c) times the plane's size") == 2
    (_, indices), unpooled = done.run(x, (t, i % 24))
    assert_equal(indices + np.arange(6).reshape(2, 3, 1, 1) * 24, i)
    assert_equal(unpooled, y)


def test_global_pools(tmp_path):
    nodes = [
        node("GlobalMaxPool", ["x"], ["a"]),
        node("ReduceMax", ["x", "last_two"], ["b"], keepdims=0),
        node("Constant", [], ["middle"], value_ints=[1, 2]),
        node("ReduceMax", ["x", "middle"], ["c"]),
        node("ReduceMax", ["x"], ["d"]),
    ]
    x = random_tensor([1, 3, 8, 6], "float32")
    content = model(nodes, X, "abcd", {"last_two": [-1, -2]})
    done = Import(tmp_path, ".onnx", content)
    assert "1 ReduceMax over other axes" in done.messages
    results = done.run(x, x, np.moveaxis(x, -1, 1))
    for result, expected in zip(results, run(content, x=x)[:3], strict=True):
        assert_equal(result.ravel(), expected.ravel())


def quantized_model(output_scale=0.5, outputs=("y",)):
    nodes = [
        node("DequantizeLinear", ["x", "scale", "zero"], ["real"]),
        pool("real", "pooled"),
        node("QuantizeLinear", ["pooled", "output_scale", "zero"], ["y"]),
    ]
    scales = {"scale": np.float32(0.5), "output_scale": np.float32(output_scale)}
    return model(nodes, [value("x", [1, 3, 8, 6], "int8")], outputs, scales | {"zero": np.int8(-7)})


def test_a_pool_between_dequantize_and_quantize_works_on_the_integers(tmp_path):
    x = random_tensor([1, 3, 8, 6], "int8")
    done = Import(tmp_path, ".onnx", quantized_model())
    assert_equal(done.run(x)[0], run(quantized_model(), x=x)[0])
    shared = Import(tmp_path, ".onnx", quantized_model(outputs=["y", "pooled"]))
    assert (shared.messages, shared.layers[0]["dtype"]) == ("", "float32")


def test_scales_that_differ_get_a_warning(tmp_path):
    done = Import(tmp_path, ".onnx", quantized_model(0.25))
    assert "MaxPool 'pooled': Its input and output differ in scale or zero point" in done.messages
    assert (done.layers[0]["dtype"], done.strictly()) == ("float32", 2)


def test_scales_in_another_file_are_read_or_missed(tmp_path):
    content = with_data_file(quantized_model(), tmp_path)
    done = Import(tmp_path, ".onnx", content)
    assert (done.messages, done.layers[0]["dtype"]) == ("", "int8")
    for damage in (lambda path: path.write_bytes(b"\0"), lambda path: path.unlink()):
        damage(tmp_path / "weights")
        done = Import(tmp_path, ".onnx", content)
        assert done.status == 2
        assert "its constant 'scale' cannot be read from 'weights'" in done.messages


def test_axes_and_sizes_in_another_file_are_read(tmp_path):
    nodes = [
        node("Constant", [], ["axes"], value=onnx.numpy_helper.from_array(np.array([2, 3]))),
        node("Identity", ["axes"], ["shared"]),
        node("Reshape", ["x", "sizes"], ["t"]),
        node("ReduceMax", ["t", "shared"], ["y"]),
    ]
    content = with_data_file(model(nodes, X, constants={"sizes": [1, 6, 4, 6]}), tmp_path)
    (layer,) = Import(tmp_path, ".onnx", content, "--strict").layers
    assert (layer["shape"], layer["kernel_size"], layer["node"]) == ([1, 6, 4, 6], [4, 6], 3)


def test_relatives_of_the_operators_are_noted(tmp_path):
    nodes = [pool(), node("Conv", ["x", "w"], ["a"], group=3), node("ReduceSum", ["x"], ["b"])]
    nodes.append(node("Mean", ["x", "x"], ["c"]))
    done = Import(tmp_path, ".onnx", model(nodes, X, "yabc", {"w": np.ones([3, 1, 1, 1], "f")}))
    assert done.messages == "note: opgen has no operator for: 1 grouped Conv, 1 ReduceSum\n"


def test_onnx_runtimes_channels_last_pool(tmp_path):
    x = random_tensor([1, 8, 6, 3], "uint8")
    nodes = [node("NhwcMaxPool", ["x"], ["y"], domain="com.microsoft", kernel_shape=[3, 2])]
    content = model(nodes, [value("x", x.shape, "uint8")])
    done = Import(tmp_path, ".onnx", content)
    assert done.layers[0]["layout"] == "channels_last"
    assert_equal(np.moveaxis(done.run(np.moveaxis(x, -1, 1))[0], 1, -1), run(content, x=x)[0])


@pytest.mark.parametrize("shape", [["n", 3, 8, 8], [1, 3, "h", None], [-1, 3, 8, 8], None])
def test_a_dynamic_shape_gives_a_kernel(tmp_path, shape):
    nodes = [pool(result="t", auto_pad="SAME_LOWER"), pool("t")]
    done = Import(tmp_path, ".onnx", model(nodes, [value("x", shape, "float16")]))
    kernel = {"op": "max_pool2d", "dtype": "float16", "layout": "channels_first"}
    assert (done.layers, done.kernels) == ([], [kernel])
    done.generate()


def nested_model():
    body = [pool("a", "b", name="inner")]
    function = onnx.helper.make_function(
        "local", "Block", ["a"], ["b"], body, [onnx.helper.make_opsetid("", 22)]
    )
    branches = {
        f"{side}_branch": graph([pool("t", side, strides=[2, 2])], outputs=[side], name=side)
        for side in ("then", "else")
    }
    nodes = [node("Block", ["x"], ["t"], domain="local"), node("If", ["flag"], ["y"], **branches)]
    return model(nodes, [*X, value("flag", [], "bool")], functions=[function])


def test_functions_and_subgraphs_are_read(tmp_path):
    done = Import(tmp_path, ".onnx", nested_model())
    assert [layer["shape"] for layer in done.layers] == [[1, 3, 8, 6], [1, 3, 7, 5], [1, 3, 7, 5]]
    assert "in subgraph 'else'" in done.comments
    assert not any("node" in layer for layer in done.layers)


def test_any_node_name_becomes_a_safe_and_unique_one(tmp_path):
    names = [
        *["/features/features.2/MaxPool", "a.b", "a/b", "A_B", "a_b_2", "a_b_part", "3x3", "池化"],
        *["é", "null", "on", "status", "pool2d", "max_pool2d", "max_pool2d_f32_nchw", "size_t"],
        *["p", "p_input_count", "x" * 500, "x" * 501, "f32", "*/\n#error\n  - name: \x1b[2J\u2028"],
    ]
    nodes = [pool(result=f"y{number}", name=name) for number, name in enumerate(names)]
    inputs = [value("x", [1, 1, 2, 2]), value("dynamic")]
    done = Import(tmp_path, ".onnx", model([*nodes, pool("dynamic")], inputs))
    given = [layer["name"] for layer in done.layers]
    assert given[:4] == ["features_features_2_maxpool", "a_b", "a_b_2", "a_b_3"]
    assert len(set(given)) == len(names)
    assert all(line.isprintable() for line in done.text.split("\n"))
    done.generate()
    library = tmp_path / "generated"
    subprocess.run(
        ["cc", "-fsyntax-only", "-Werror", "-xc", library / "include/opgen.h"], check=True
    )
    assert run_cli("generate", done.project, "--target", "x86-avx2", "-o", library).exit_code == 0


def test_a_name_that_is_not_utf_8(tmp_path):
    content = model([pool(name="caf?")], X).replace(b"caf?", b"caf\xe9")
    assert Import(tmp_path, ".onnx", content).layers[0]["name"] == "caf"


GAPS = {
    "below the window's span": (pool(pads=[2, 0, 0, 0]), X),
    "stride must be at least 1": (pool(strides=[0, 1]), X),
    "pads must have 4 items": (pool(pads=[1, 1]), X),
    "auto_pad is": (pool(auto_pad="SAME"), X),
    "no kernel_shape": (node("MaxPool", ["x"], ["y"]), X),
    "1 to 3 axes": (pool(kernel_shape=[1] * 4), [value("x", [1] * 6)]),
    "type is not in the model": (pool("unknown"), X),
    "no kernels for uint16": (pool(), [value("x", [1, 1, 4, 4], "uint16")]),
    "MaxRoiPool 'y' is left out": (node("MaxRoiPool", ["x", "x"], ["y"], pooled_shape=[1, 1]), X),
    "hidden in the delegate": (node("EPContext", ["x"], ["y"], domain="com.microsoft"), X),
    "as if there were no dilation": (pool(dilations=[1, 2], auto_pad="SAME_LOWER"), X),
    "negative padding": (pool(strides=[4, 4], auto_pad="SAME_UPPER"), X),
}


@pytest.mark.parametrize("cause", GAPS)
def test_nothing_is_dropped_or_changed_silently(tmp_path, cause):
    odd, inputs = GAPS[cause]
    content = model([odd, pool("good", "z")], [*inputs, value("good", [1, 1, 4, 4])], "yz")
    done = Import(tmp_path, ".onnx", content)
    assert done.layers[-1]["name"] == "z"
    assert cause in done.messages
    assert cause in done.comments


def test_weights_in_another_file_are_not_needed(tmp_path):
    nodes = [node("Conv", ["x", "w"], ["t"]), pool("t")]
    content = with_data_file(model(nodes, X, constants={"w": np.ones([5, 3, 3, 3], "f")}), tmp_path)
    (tmp_path / "weights").unlink()
    assert Import(tmp_path, ".onnx", content).layers[0]["shape"] == [1, 5, 6, 4]


def test_a_project_file_is_overwritten_only_when_told(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, project = tmp_path / "net.onnx", tmp_path / "opgen.yaml"
    source.write_bytes(model([node("Relu", ["x"], ["y"])], X))
    project.write_text("prefix: mine")
    assert "has no pools" in run_cli("import", source, "--force").stderr
    source.write_bytes(model([pool()], X))
    assert "--force" in run_cli("import", source).stderr
    assert "the model itself" in run_cli("import", source, "-o", "net.onnx", "--force").stderr
    assert project.read_text() == "prefix: mine"
    assert run_cli("import", source, "--force").exit_code == 0
    assert "max_pool2d" in project.read_text()


def test_a_truncated_file_is_refused(tmp_path):
    assert_truncation_is_noticed(tmp_path, ".onnx", quantized_model())


@pytest.mark.parametrize("build", [quantized_model, nested_model])
def test_fuzzing(tmp_path, build):
    assert_survives_mutations(tmp_path, ".onnx", build(), 300)
