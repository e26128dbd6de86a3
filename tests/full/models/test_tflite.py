import itertools
import random
import re

import numpy as np
import pytest

from opgen.schema.project import read_project

from support.models import (
    Import,
    assert_equal,
    assert_survives_mutations,
    assert_truncation_is_noticed,
    random_tensor,
)
from support.tflite_models import Builder, interpret


def assert_matches_the_interpreter(folder, builder, inputs):
    done = Import(folder, ".tflite", builder.content())
    assert done.messages == ""
    assert {layer["layout"] for layer in done.layers} == {"channels_last"}
    results = done.run(*(np.moveaxis(x, -1, 1) for x in inputs))
    for result, expected in zip(results, interpret(builder.content(), inputs), strict=True):
        assert_equal(np.moveaxis(result, 1, -1).ravel(), expected.ravel())


def test_layers_match_the_interpreter(tmp_path):
    rng, builder, inputs = random.Random(0), Builder(), []
    activations = ["NONE", "RELU", "RELU6", "RELU_N1_TO_1"]
    kinds = itertools.product(["float32", "int8", "uint8", "int16"], activations)
    for (dtype, fused), padding in itertools.product(kinds, ["SAME", "VALID"]):
        shape = (rng.randint(1, 2), rng.randint(5, 12), rng.randint(5, 12), rng.randint(1, 9))
        kernel, stride = ([rng.randint(1, 4) for _ in "hw"] for _ in "ks")
        quantization = {
            "int8": (rng.uniform(0.01, 0.1), rng.randint(-20, 60)),
            "uint8": (rng.uniform(0.01, 0.1), rng.randint(100, 190)),
            "int16": (rng.uniform(0.0001, 0.001), 0),
        }.get(dtype)
        builder.pool(shape, dtype, kernel, stride, padding, fused, quantization)
        x = random_tensor(shape, dtype, len(inputs))
        inputs.append(x * 6 - 3 if dtype == "float32" else x)
    assert_matches_the_interpreter(tmp_path, builder, inputs)


def test_activation_bounds_round_as_the_interpreter_does(tmp_path):
    """1 / 0.4 is a half in float32 alone, and Python would round a half to even."""
    builder = Builder()
    cases = [(0.4, "RELU_N1_TO_1"), (2.0, "RELU_N1_TO_1"), (2.4, "RELU6"), (0.001, "RELU6")]
    for scale, fused in cases:
        builder.pool((1, 1, 1, 256), "int8", (1, 1), (1, 1), "VALID", fused, (scale, 5))
    every_value = np.arange(-128, 128, dtype=np.int8).reshape(1, 1, 1, 256)
    assert_matches_the_interpreter(tmp_path, builder, [every_value] * len(cases))


def test_a_maximum_over_the_spatial_axes_is_a_global_pool(tmp_path):
    builder = Builder().reduce_max([2, 5, 7, 3], [1, 2]).reduce_max([1, 9, 4], [-2], "int8", (1, 3))
    inputs = [random_tensor([2, 5, 7, 3], "float32"), random_tensor([1, 9, 4], "int8")]
    assert_matches_the_interpreter(tmp_path, builder, inputs)


def test_a_maximum_over_adjacent_axes_is_a_pool_of_one_axis(tmp_path):
    builder = Builder().reduce_max([2, 5, 7, 3], [-1]).reduce_max([2, 4, 3, 5], [1], "int8", (1, 3))
    inputs = [random_tensor([2, 5, 7, 3], "float32"), random_tensor([2, 4, 3, 5], "int8")]
    done = Import(tmp_path, ".tflite", builder.content())
    assert done.messages == ""
    folded = inputs[0].reshape(70, 3, 1), inputs[1].reshape(2, 4, 15)
    results = done.run(*(np.moveaxis(x, -1, 1) for x in folded))
    for result, expected in zip(results, interpret(builder.content(), inputs), strict=True):
        assert_equal(result.ravel(), expected.ravel())


def test_the_project_file_reads_as_a_person_would_write_it(tmp_path):
    name = "model/max_pooling2d/MaxPool;model/re_lu/Relu6"
    builder = Builder().pool(
        (1, 9, 8, 3), "int8", (3, 2), (2, 2), "SAME", "RELU6", (0.5, -3), name=name
    )
    text = Import(tmp_path, ".tflite", builder.content(), "--target", "cortex-m4").text
    assert re.sub(r"\n#> What came from the model.*\n(.+\n)+", "", text) == (
        "#> The layers of 'model.tflite', from `opgen import`.\n"
        "#> It rewrites the comments that start with #>, and keeps yours.\n"
        "version: 1\n"
        "target: cortex-m4\n"
        "\n"
        "#> A shape is in N, C, spatial order, whatever the layout in memory.\n"
        "layers:\n"
        "  #> MAX_POOL_2D 'model/max_pooling2d/MaxPool' (operator 0)\n"
        "  #> activation is the fused RELU6, in quantized units.\n"
        "  - name: model_max_pooling2d_maxpool\n"
        "    op: quantized_max_pool2d\n"
        "    dtype: int8\n"
        "    layout: channels_last\n"
        "    shape: [1, 3, 9, 8]\n"
        "    kernel_size: [3, 2]\n"
        "    stride: 2\n"
        "    padding: same\n"
        "    activation: [-3, 9]\n"
        "    node: 0\n"
    )


def test_a_dynamic_shape_gives_a_kernel_unless_the_batch_is_fixed(tmp_path):
    content = Builder().pool((-1, 6, 8, 3)).pool((1, -1, -1, 3), padding="SAME").content()
    kernel = {"op": "max_pool2d", "dtype": "float32", "layout": "channels_last"}
    done = Import(tmp_path, ".tflite", content)
    assert (done.layers, done.kernels) == ([], [kernel])
    assert "shape [1, 3, ?, ?], kernel_size 2, stride 2, padding same" in done.comments
    assert "--batch" in done.comments
    done = Import(tmp_path, ".tflite", content, "--batch", 4)
    assert ([layer["shape"] for layer in done.layers], done.kernels) == ([[4, 3, 6, 8]], [kernel])


def test_a_float_kernel_says_that_it_lacks_the_fused_activation(tmp_path):
    content = Builder().pool((-1, 6, 8, 3), fused="RELU").content()
    assert "clamp the kernel's output to [0, inf]" in Import(tmp_path, ".tflite", content).messages
    done = Import(tmp_path, ".tflite", content, "--batch", 1)
    assert (done.messages, done.layers[0]["activation"]) == ("", [0, np.inf])


def test_a_node_that_would_overrun_its_output_gets_no_layer(tmp_path):
    content = Builder().pool(output_shape=[1, 1, 1, 3]).pool(name="sound").content()
    done = Import(tmp_path, ".tflite", content)
    assert "0) is left out: the model gives the output the shape [1, 3, 1, 1]" in done.messages
    assert "but the window gives [1, 3, 3, 4]" in done.messages
    assert ([layer["name"] for layer in done.layers], done.strictly()) == (["sound"], 2)


@pytest.mark.parametrize("unset", ["builtinCode", "deprecatedBuiltinCode"])
def test_either_field_may_hold_the_operators_code(tmp_path, unset):
    builder = Builder().pool()
    setattr(builder.model.operatorCodes[0], unset, 0)
    assert_matches_the_interpreter(tmp_path, builder, [random_tensor([1, 6, 8, 3], "float32")])


def test_every_subgraph_is_read(tmp_path):
    done = Import(tmp_path, ".tflite", Builder().pool().subgraph().pool().content())
    assert [layer["name"] for layer in done.layers] == ["pool", "pool_2"]
    assert "subgraph 1" in done.comments


def test_a_layer_records_its_index_in_the_main_graph(tmp_path):
    builder = Builder().opaque("ABS").pool().opaque("ABS").pool().subgraph().pool()
    done = Import(tmp_path, ".tflite", builder.content())
    assert [layer.node for layer in read_project(done.project).layers] == [1, 3, None]


GAPS = {
    "layer with shape [1, 3, 6, 8], kernel_size [2, 2]": lambda b: b.pool(fused="TANH"),
    "fused TANH on int8": lambda b: b.pool(dtype="int8", fused="TANH", quantization=(1, 0)),
    "needs one positive scale": lambda b: b.pool(dtype="int8", fused="RELU"),
    "requantize": lambda b: b.pool(dtype="int8", quantization=(1, 0), output_quantization=(2, 0)),
    "no kernels for uint16": lambda b: b.pool(dtype="uint16"),
    "kernel_size must be at least 1": lambda b: b.pool((1, -1, 4, 1), kernel=(0, 2)),
    "'FlexMaxPool3D'": lambda b: b.opaque("CUSTOM", "FlexMaxPool3D"),
    "delegate 'ethos-u'": lambda b: b.opaque("CUSTOM", "ethos-u"),
    "delegate 'vendor'": lambda b: b.opaque("CUSTOM", "vendor", option_bytes=2000),
    "delegate 'DELEGATE'": lambda b: b.opaque("DELEGATE"),
    "STABLEHLO_REDUCE_WINDOW": lambda b: b.opaque("STABLEHLO_REDUCE_WINDOW"),
}


@pytest.mark.parametrize("cause", GAPS)
def test_nothing_is_dropped_silently(tmp_path, cause):
    alone = Import(tmp_path, ".tflite", GAPS[cause](Builder()).content())
    assert alone.status == 2
    assert cause in alone.messages
    content = GAPS[cause](Builder().pool()).content()
    beside = Import(tmp_path, ".tflite", content)
    assert (len(beside.layers), beside.kernels) == (1, [])
    assert cause in beside.messages
    assert cause in beside.comments
    assert Import(tmp_path, ".tflite", content, "--strict").status == 2


def test_a_model_without_max_pools_says_what_it_has(tmp_path):
    builder = Builder().pool(kind="L2_POOL_2D").reduce_max([1, 4, 4, 3], [1, 3])
    done = Import(tmp_path, ".tflite", builder.content())
    assert "has no pools, means, convolutions or linear layers" in done.messages
    assert "1 L2_POOL_2D, 1 REDUCE_MAX over other axes" in done.messages


def test_means_and_other_reductions_are_noted(tmp_path):
    builder = Builder().pool().reduce_max([3, 4, 2], [0, 2], kind="MEAN")
    done = Import(tmp_path, ".tflite", builder.reduce_max([1, 4, 2], [1], kind="SUM").content())
    assert done.messages == "note: opgen has no operator for: 1 MEAN over other axes, 1 SUM\n"


def test_a_custom_operator_that_cannot_hide_a_pool_is_no_gap(tmp_path):
    builder = Builder().opaque("CUSTOM", "TFLite_Detection_PostProcess", option_bytes=300).pool()
    builder.opaque("CUSTOM", "FlexErf", 300).opaque("CUSTOM", "CIRCULAR_BUFFER")
    done = Import(tmp_path, ".tflite", builder.opaque("CUSTOM", "Atan", 20).content(), "--strict")
    assert (done.status, done.messages) == (0, "")


def test_constants_after_the_flatbuffer_are_read(tmp_path):
    content = Builder().reduce_max([1, 8, 6, 4], [1, 2]).content_with_trailing_constants()
    done, x = Import(tmp_path, ".tflite", content), random_tensor([1, 8, 6, 4], "float32")
    assert (done.messages, done.layers[0]["kernel_size"]) == ("", [8, 6])
    assert_equal(done.run(np.moveaxis(x, -1, 1))[0].ravel(), x.max((1, 2)).ravel())


def varied_model():
    builder = Builder().pool(dtype="int8", fused="RELU6", quantization=(0.1, 3))
    return builder.pool((-1, 4, 4, 2), padding="SAME").reduce_max([1, 4, 4, 3], [1, 2]).content()


def test_a_truncated_file_is_refused(tmp_path):
    assert_truncation_is_noticed(tmp_path, ".tflite", varied_model(), step=3)


def test_weights_that_follow_the_flatbuffer_must_be_there(tmp_path):
    builder = Builder().pool()
    builder.model.buffers[0].offset, builder.model.buffers[0].size = 1000, 24
    assert Import(tmp_path, ".tflite", builder.content().ljust(1024)).status == 0
    assert "truncated" in Import(tmp_path, ".tflite", builder.content().ljust(1023)).messages


def test_fuzzing(tmp_path):
    assert_survives_mutations(tmp_path, ".tflite", varied_model(), 200)
