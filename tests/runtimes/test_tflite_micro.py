"""The registrations, in a stand-in for TFLite Micro."""

import ctypes
import re
from dataclasses import replace

import numpy as np
import pytest

from support import micro
from support.micro import Tensor
from support.nodes import (
    CONV,
    DEPTHWISE,
    MAX_POOL,
    WINDOW_KERNELS,
    WINDOW_NODES,
    Node,
    generate_for,
    kernels,
    variations,
)
from support.processes import run
from support.replaced import PROBED, write_headers

MEAN = Node("MEAN", (2, 3, 4, 5), axes=(2, 1), scales=(0.5, 0.375), zero_points=(-7, 12))
FLOAT_POOL = Node("AVERAGE_POOL_2D", (1, 5, 4, 2), "float32", (3, 3), padding="same")
OTHER_NODES = [
    MEAN,
    Node("MEAN", (3, 7), "int16", axes=(-1,), scales=(0.5, 0.75)),
    Node("MEAN", (2, 1, 3), axes=(1,), scales=(0.25, 0.75)),
    Node("MEAN", (1, 4, 1, 3), "float32", axes=(1, 2)),
    Node("REDUCE_MAX", (2, 3, 4, 5), axes=(1, 2)),
    FLOAT_POOL,
    Node("MAX_POOL_2D", (1, 4, 4, 3), "float32", (2, 2), (2, 2), relu=True),
]


def build(folder, nodes, *flags, beside="", **keys):
    generate_for(folder, nodes, tflite_micro=True, **keys)
    return micro.build(folder, *flags, beside=beside)


def tensors_of(node):
    """The output, then the inputs."""
    tensors = [
        Tensor(array, node.scales[side : side + 1], node.zero_points[side], is_constant=False)
        for side, array in ((1, np.zeros_like(node.output)), (0, node.input))
    ]
    if node.axes:
        tensors.append(Tensor(np.array(node.axes, np.int32)))
    if node.arrays:
        tensors.append(Tensor(node.stored_weight, node.arrays["weight_scales"]))
    return tensors + ([Tensor(node.arrays["bias"])] if "bias" in node.arrays else [])


def serve(library, node, held="nothing", copies=None, **changes):
    """What served the node, or why nothing did. `changes` are for its output, input, and so on."""
    tensors = tensors_of(node)
    for number, name in enumerate(["output", "input", "second", "bias"][: len(tensors)]):
        tensors[number] = tensors[number]._replace(**changes.get(name, {}))
    copies = copies or node.output.shape[-1] // node.shape[-1]
    window = (*node.kernel, *node.stride, *node.dilation)
    options = node.padding == "same", node.relu, *window, copies
    return micro.serve(library, node.op, options, tensors, node.output, held)


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    return build(tmp_path_factory.mktemp("layers"), WINDOW_NODES + OTHER_NODES)


@pytest.fixture(scope="module")
def with_kernels(tmp_path_factory):
    listed = WINDOW_KERNELS + kernels("quantized_mean1d")
    listed += kernels("max_pool2d", "avg_pool2d", dtype=["float32"])
    nodes = [CONV, Node("REDUCE_MAX", (1, 2, 2), axes=(1,))]
    return build(tmp_path_factory.mktemp("kernels"), nodes, kernels=listed)


def name_of(node):
    return f"{node.op}-{node.dtype}"


@pytest.mark.parametrize("node", WINDOW_NODES + OTHER_NODES, ids=name_of)
def test_a_layer_gets_its_node(layers, node):
    assert serve(layers, node) == "layer"


@pytest.mark.parametrize("node", WINDOW_NODES, ids=name_of)
def test_a_layer_gets_no_other_node(layers, node):
    fallback = "kernel" if node is DEPTHWISE else "stock"
    assert {serve(layers, other) for other in variations(node)} == {fallback}


@pytest.mark.parametrize(
    "change",
    [{"axes": (1,)}, {"axes": (2, 3)}, {"scales": (0.5, 0.5)}, {"zero_points": (-7, 11)}],
    ids=str,
)
def test_a_mean_gets_no_other_node(layers, change):
    assert serve(layers, replace(MEAN, **change)) == "stock"


@pytest.mark.parametrize("node", WINDOW_NODES + OTHER_NODES, ids=name_of)
def test_kernels_get_the_other_nodes(with_kernels, node):
    is_clamped_float = node.dtype == "float32" and node.relu
    server = "layer" if node is CONV else "stock" if is_clamped_float else "kernel"
    assert serve(with_kernels, node) == server


def test_no_kernel_reads_the_weights_of_a_general_convolution(with_kernels):
    assert serve(with_kernels, CONV.changed("weight", 0, 1)) == "stock"


@pytest.mark.parametrize(
    ("node", "changes"),
    [
        (MAX_POOL, {"output": {"zero_point": -8}}),
        (MAX_POOL, {"output": {"scales": [0.6]}}),
        (MAX_POOL, {"input": {"array": MAX_POOL.input.view(np.uint8)}}),
        (MAX_POOL, {"output": {"array": np.zeros((2, 3, 5, 4), np.int8)}}),
        (MEAN, {"second": {"is_constant": False}}),
        (MEAN, {"second": {"array": np.array([1, 4], np.int32)}}),
        (DEPTHWISE, {"second": {"is_constant": False}}),
        (DEPTHWISE, {"second": {"scales": [0.1, 0.2]}}),
        (DEPTHWISE, {"bias": {"is_constant": False}}),
        (DEPTHWISE, {"bias": {"array": DEPTHWISE.arrays["bias"][:5]}}),
        (DEPTHWISE, {"copies": 1}),
    ],
)
def test_an_odd_node_is_left_to_the_stock_kernel(layers, with_kernels, node, changes):
    assert serve(layers, node, **changes) == serve(with_kernels, node, **changes) == "stock"


def test_a_resolver_may_have_the_stock_kernel(layers):
    assert serve(layers, MAX_POOL, held="stock") == "layer"


@pytest.mark.parametrize("call", ["add_ops", "take_over_ops"])
def test_a_resolvers_own_kernel_gets_the_other_nodes(tmp_path, call):
    library = build(tmp_path, [MAX_POOL], f"-DADD_OPS=opgen_{call}")
    assert serve(library, MAX_POOL, held="other") == "layer"
    assert serve(library, replace(MAX_POOL, relu=not MAX_POOL.relu), held="other") == "other"
    # A second resolver would change the first one's fallback.
    assert serve(library, MAX_POOL, held="stock") == "not added"
    links_stock = "tflite::Register_" in run("nm", "--demangle", tmp_path / "library.so")
    assert links_stock == (call == "add_ops")


def test_strict_fails_as_it_prepares(tmp_path):
    library = build(tmp_path, [MAX_POOL, CONV], strict=True, kernels=WINDOW_KERNELS[:1])
    for node in (MAX_POOL, CONV):
        assert serve(library, node) == "layer"
        assert serve(library, replace(node, relu=not node.relu)) == "not prepared"
    deep = {"array": np.zeros((5, 3, 2, 2), np.int8)}
    assert serve(library, CONV, second=deep) == "stock, uncounted"
    assert serve(library, MEAN) == "absent"
    symbols = run("nm", "--demangle", tmp_path / "library.so")
    assert set(re.findall(r"tflite::Register_(\w+)\(\)", symbols)) == {"CONV_2D"}


def test_kernels_need_no_layer(tmp_path):
    library = build(tmp_path, [], kernels=kernels("quantized_mean3d", dtype=["int8"]))
    assert serve(library, MEAN) == "kernel"


@pytest.mark.parametrize("rounding", ["double", "single"])
def test_each_rounding_of_the_firmware_gives_its_outputs_or_fails(tmp_path, capfd, rounding):
    """No macro says how the two libraries were compiled."""
    write_headers(tmp_path)
    library = build(tmp_path, [CONV, MEAN], beside=PROBED, rounding=rounding)
    nodes = [replace(node, rounding=rounding) for node in (CONV, MEAN)]
    right = {
        (True, True): ["layer", "layer"],
        (True, False): ["layer", "stock"],
        (False, True): ["not prepared", "layer"],
        (False, False): ["not prepared", "not prepared"],
    }
    for agree, servers in right.items():
        for name, agrees in zip(("rounds_once", "micro_rounds_once"), agree, strict=True):
            ctypes.c_int.in_dll(library, name).value = agrees == (rounding == "single")
        assert [serve(library, node) for node in nodes] == servers
        advice = f"put `rounding: {'single' if rounding == 'double' else 'double'}`"
        assert (advice in capfd.readouterr().err) == ("not prepared" in servers)


def test_cmsis_nn_without_its_header_cannot_be_asked(tmp_path, capfd):
    library = build(tmp_path, [CONV], beside="void arm_convolve_wrapper_s8_get_buffer_size() {}")
    assert serve(library, CONV) == "not prepared"
    assert "compile with -DCMSIS_NN and its Include folder" in capfd.readouterr().err


def test_before_august_2025_the_resolver_takes_no_registration(tmp_path):
    assert serve(build(tmp_path, [MEAN], "-DBEFORE_AUGUST_2025", strict=True), MEAN) == "layer"


def test_before_may_2023_a_mean_keeps_its_other_arithmetic(tmp_path):
    library = build(tmp_path, [MEAN, MAX_POOL], "-DBEFORE_AUGUST_2025", "-DBEFORE_MAY_2023")
    assert [serve(library, node) for node in (MEAN, MAX_POOL)] == ["stock", "layer"]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_tflite_micro_does_a_float_pool_again_if_it_is_not_finite(layers, with_kernels, value):
    source, output = FLOAT_POOL.input, np.zeros_like(FLOAT_POOL.output)
    source.flat[-1], top = value, np.finfo(np.float32).max
    for library in (layers, with_kernels):
        with pytest.raises(AssertionError, match="Arrays are not equal"):
            serve(library, FLOAT_POOL, input={"array": source}, output={"array": output})
        assert output.ravel()[:12].tolist() == [3, 3, 1, 1, 1, 1, 5, 4, 5, 4, -top, top]
        output[:] = 0
