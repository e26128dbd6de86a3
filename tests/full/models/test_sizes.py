"""A layer has the sizes that the runtime gives its node, whatever else the file records."""

import numpy as np
import pytest
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

from support.depthwise_models import add_convolution
from support.models import Import, assert_equal, random_tensor
from support.onnx_models import graph, model, node, pool, run, value, with_records
from support.tflite_models import Builder, interpret

X = [value("x", [1, 3, 8, 6])]


@pytest.mark.parametrize("signature", [[-1, 12, 8, 3], [1, 12, 8, 3], [-1, 144]])
@pytest.mark.parametrize("kind", ["pool", "reduce_max"])
def test_a_stale_signature_does_not_count(tmp_path, kind, signature):
    builder = Builder().pool() if kind == "pool" else Builder().reduce_max([1, 6, 8, 3], [1, 2])
    builder.graph.tensors[0].shapeSignature = signature
    done = Import(tmp_path, ".tflite", builder.content(), "--batch", 1, "--strict")
    assert (done.messages, done.layers[0]["shape"]) == ("", [1, 3, 6, 8])


def test_a_signature_does_not_excuse_a_small_output(tmp_path):
    builder = Builder().pool(output_shape=[1, -1, -1, 3])
    done = Import(tmp_path, ".tflite", builder.content())
    assert "the shape [1, 3, 1, 1], but the window gives [1, 3, 3, 4]" in done.messages
    assert done.status == 2


def test_a_reduction_is_compared_with_its_output_too(tmp_path):
    builder = Builder().reduce_max([1, 6, 8, 3], [1, 2])
    builder.graph.tensors[-1].shape = [1, 2]
    done = Import(tmp_path, ".tflite", builder.content())
    assert "REDUCE_MAX 'global' (operator 0) is left out: the model gives the" in done.messages
    assert done.status == 2


def test_a_depth_multiplier_is_compared_with_the_weights(tmp_path):
    window = {"stride": [1, 1], "dilation": [1, 1], "padding": "same", "fused": "NONE"}
    constants = np.ones([3, 3, 2], np.int8), None, np.array([0.25])
    builder = add_convolution(Builder(), *[[1, 4, 4, 2]] * 2, *constants, (1, 0), (1, 0), **window)
    builder.graph.operators[0].builtinOptions.depthMultiplier = 2
    done = Import(tmp_path, ".tflite", builder.content())
    assert (done.status, "left out: its depth_multiplier of 2" in done.messages) == (2, True)


def test_frames_that_litert_folds_into_the_batch_are_kept(tmp_path):
    builder = Builder()
    video = builder.tensor("video", [-1, 5, 6, 8, 3], "float32")
    sizes = builder.tensor("sizes", [4], "int32", data=[-1, 6, 8, 3])
    builder.pool((-1, 6, 8, 3))
    frames, pooled = builder.graph.operators[0].inputs[0], builder.graph.outputs[0]
    builder.operator("RESHAPE", [video, sizes], frames)
    builder.graph.operators.reverse()
    builder.graph.inputs, builder.graph.outputs = [video], [pooled]
    builder.graph.tensors[frames].shape[0] = builder.graph.tensors[pooled].shape[0] = 5
    x = random_tensor([1, 5, 6, 8, 3], "float32")
    done = Import(tmp_path, ".tflite", builder.content(), "--batch", 1)
    assert done.messages == ""
    (result,) = done.run(np.moveaxis(x[0], -1, 1))
    assert_equal(np.moveaxis(result, 1, -1), interpret(builder.content(), [x])[0])
    done = Import(tmp_path, ".tflite", builder.content(), "--batch", 2, "--strict")
    assert "a batch of 10, but the model is stored with 5" in done.messages


def test_frames_that_onnx_folds_into_the_batch_are_kept(tmp_path):
    nodes = [node("Reshape", ["x", "sizes"], ["t"]), pool("t")]
    content = model(nodes, [value("x", ["n", 5, 3, 8, 6])], constants={"sizes": [-1, 3, 8, 6]})
    done = Import(tmp_path, ".onnx", content, "--batch", 2)
    assert (done.messages, done.layers[0]["shape"]) == ("", [10, 3, 8, 6])


@pytest.mark.parametrize(("stale", "name"), [("t", "input"), ("y", "output")])
def test_stale_records_in_onnx_do_not_count(tmp_path, stale, name):
    nodes = [node("Relu", ["x"], ["t"]), pool("t", name="p")]
    content = with_records(model(nodes, X), value(stale, [1, 3, 16, 12]))
    done = Import(tmp_path, ".onnx", content)
    assert done.layers[0]["shape"] == [1, 3, 8, 6]
    assert f"MaxPool 'p': The model gives the {name} the shape [1, 3, 16, 12]" in done.messages
    assert done.strictly() == 2


def test_a_stale_record_in_a_subgraph_does_not_count(tmp_path):
    branches = {}
    for side in ("then", "else"):
        body = graph([node("Relu", ["x"], ["t"]), pool("t", side)], outputs=[side], name=side)
        body.value_info.append(value("t", [1, 3, 16, 12]))
        branches[f"{side}_branch"] = body
    nodes = [node("If", ["flag"], ["z"], **branches), pool("z")]
    done = Import(tmp_path, ".onnx", model(nodes, [*X, value("flag", [], "bool")]))
    assert [layer["shape"][2:] for layer in done.layers] == [[8, 6], [8, 6], [7, 5]]


def test_a_record_does_not_fix_a_size_that_varies(tmp_path):
    nodes = [pool(result="t"), pool("t")]
    content = with_records(model(nodes, [value("x", [1, 3, "h", 6])]), value("t", [1, 3, 7, 5]))
    done = Import(tmp_path, ".onnx", content)
    assert (done.layers, len(done.kernels)) == ([], 1)


def test_records_fill_in_what_inference_cannot_know(tmp_path):
    nodes = [
        node("Mystery", ["x"], ["a"], domain="vendor"),
        node("Relu", ["a"], ["b"]),
        pool("b", "c"),
        node("Reshape", ["c", "sizes"], ["d"]),
        node("Relu", ["d"], ["e"]),
        pool("e"),
    ]
    content = model(nodes, [value("x", ["n", 9]), value("sizes", [4], "int64")])
    shapes = {"a": ["n", 2, 5, 5], "b": ["n", 2, 9, 9], "d": [1, 4, 4, 4], "e": [1, 4, 9, 9]}
    content = with_records(content, *(value(*item) for item in shapes.items()))
    done = Import(tmp_path, ".onnx", content, "--batch", 2)
    assert [layer["shape"] for layer in done.layers] == [[2, 2, 5, 5], [1, 4, 4, 4]]


def test_sizes_that_are_lost_get_a_warning(tmp_path):
    nodes = [node("Reshape", ["x", "sizes"], ["t"]), pool("t")]
    done = Import(tmp_path, ".onnx", model(nodes, [*X, value("sizes", [4], "int64")]))
    assert (done.layers, len(done.kernels)) == ([], 1)
    assert "ONNX cannot work out this node's" in done.messages


def test_sizes_pass_through_onnx_runtimes_quantized_operators(tmp_path):
    window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}
    nodes = [
        node("Conv", ["x", "w"], ["a"]),
        node("GlobalAveragePool", ["a"], ["b"]),
        node("Flatten", ["b"], ["c"]),
        node("Gemm", ["c", "m", "bias"], ["d"], transB=1),
        node("Softmax", ["d"], ["e"]),
        node("Reshape", ["e", "sizes"], ["f"]),
        node("Sigmoid", ["f"], ["g"]),
        node("Mul", ["g", "a"], ["h"]),
        node("Add", ["h", "a"], ["i"]),
        node("LeakyRelu", ["i"], ["j"], alpha=0.1),
        node("Concat", ["j", "a"], ["k"], axis=1),
        node("AveragePool", ["k"], ["t"], **window),
        pool("t"),
    ]
    weights = {"w": [4, 3, 2, 1], "m": [4, 4], "bias": [4]}
    constants = {name: random_tensor(shape, "float32") for name, shape in weights.items()}
    content = model(nodes, X, constants=constants | {"sizes": [0, -1, 1, 1]})
    source, quantized = tmp_path / "float.onnx", tmp_path / "quantized.onnx"
    source.write_bytes(with_records(content, value("y")))
    x = random_tensor([1, 3, 8, 6], "float32")
    examples = iter([{"x": x}, None])
    reader = type("Reader", (), {"get_next": lambda _: next(examples)})()
    quantize_static(
        source, quantized, reader, QuantFormat.QOperator, activation_type=QuantType.QUInt8
    )
    content = quantized.read_bytes()
    for kind in (b"QGemm", b"QLinearAdd", b"QLinearConcat", b"QLinearAveragePool"):
        assert kind in content
    (layer,) = Import(tmp_path, ".onnx", content, "--strict").layers
    assert (layer["dtype"], layer["shape"]) == ("uint8", [1, 8, 4, 4])
    assert run(content, x=x)[0].shape == (1, 8, 3, 3)


def test_sizes_pass_through_onnx_runtimes_channels_last_pool(tmp_path):
    window = {"domain": "com.microsoft", "kernel_shape": [3, 2]}
    nodes = [node("NhwcMaxPool", [a], [b], **window) for a, b in ("xt", "ty")]
    content = model(nodes, [value("x", [1, 8, 6, 3], "uint8")])
    done = Import(tmp_path, ".onnx", content, "--strict")
    assert [layer["shape"] for layer in done.layers] == [[1, 3, 8, 6], [1, 3, 6, 5]]
