"""Models of one small operator: what their readers and references give is TFLite Micro's."""

import numpy as np
import pytest

from opgen.base.errors import InputError
from opgen.models.compiling import load_project
from opgen.oracle.models import model_runs

from support.networks import Network, micro_outputs, options, random_calls
from support.small_operators import BROADCASTS

LONG = (4, 1024)


def encoding(net, dtype="int8", scale=None):
    low = {"int8": -128, "uint8": 0}.get(dtype)
    zero_point = 0 if low is None else int(net.rng.integers(low, low + 256))
    return scale or float(np.exp(net.rng.uniform(-5, -1))), zero_point


def one(net, kind, source="int8", result=None, fixed=None, settings=None, shape=LONG):
    result = result or source
    x = net.input(shape, None if source == "float32" else encoding(net, source), source)
    quantized = None if result == "float32" else fixed or encoding(net, result)
    return [net.node(kind, [x], [net.value(shape, quantized, result)], settings)]


def two(net, kind, dtype="int8"):
    shapes = net.pick((LONG, LONG), (LONG, LONG), *BROADCASTS)
    if kind == "PRELU":
        shapes = net.pick((LONG, LONG), ((1, 9, 9, 8), (1, 1, 8)))
    a, b = (net.input(shape or [1], encoding(net, dtype), dtype) for shape in shapes)
    scale = max(a.encoding[0], b.encoding[0]) * net.rng.uniform(0.5, 3)
    if kind in ("MUL", "PRELU"):
        scale = a.encoding[0] * b.encoding[0] * np.iinfo(dtype).max * net.rng.uniform(0.3, 2)
    output = net.value(np.broadcast_shapes(a.shape, b.shape), encoding(net, dtype, scale), dtype)
    fused = {"fusedActivationFunction": net.pick(0, 0, 1, 2, 3)}
    settings = options(kind.title(), **fused) if kind in ("ADD", "SUB", "MUL") else None
    return [net.node(kind, [a, b], [output], settings)]


def softmax(net, result):
    count = 2 ** np.iinfo(result).bits
    settings = options("Softmax", beta=net.pick(1.0, 0.3, 7.0, 900.0))
    shape = (60, net.pick(1, 2, 10, 300))
    return one(net, "SOFTMAX", "int8", result, (1 / count, -count // 2), settings, shape)


def hard_swish(net):
    """With the last pair, a division in float32 would move a result."""
    first, second = encoding(net), encoding(net)
    second = first[0] * net.rng.uniform(0.2, 2), second[1]
    first, second = net.pick((first, second), ((0.0478986986, 0), (0.0181454439, -100)))
    return [net.node("HARD_SWISH", [net.input(LONG, first)], [net.value(LONG, second)])]


def image(net):
    return net.input(net.rng.integers(1, 6, 4))


def pad(net, kind):
    x, widths = image(net), net.rng.integers(0, 3, (4, 2))
    value = [net.constant([77], x.encoding, "int8")] * (kind == "PADV2")
    output = net.like(x, np.add(x.shape, widths.sum(1)))
    return [net.node(kind, [x, net.constant(widths), *value], [output])]


def join(net, kind):
    x, axis, count = image(net), int(net.rng.integers(-4, 4)), net.pick(1, 2, 4)
    parts = [x, *(net.input(x.shape, x.encoding) for _ in range(count - 1))]
    joined = (np.stack if kind == "PACK" else np.concatenate)([np.zeros(x.shape)] * count, axis)
    settings = options(kind.title(), axis=axis, valuesCount=count)
    return [net.node(kind, parts, [net.like(x, joined.shape)], settings)]


def split(net, kind):
    x, axis = net.input([2, 4, 2, 6]), int(net.rng.integers(-4, 4))
    whole, number = np.zeros(x.shape), net.constant(axis)
    parts, inputs = np.split(whole, 2, axis), [number, x]
    if kind == "SPLIT_V":
        parts, inputs = np.split(whole, [1], axis), [x, net.constant([1, -1]), number]
    if kind == "UNPACK":
        parts, inputs = list(np.moveaxis(whole, axis, 0)), [x]
    outputs, name = [net.like(x, part.shape) for part in parts], kind.title().replace("_", "")
    net.node(kind, inputs, outputs, options(name, numSplits=2, num=len(parts), axis=axis))
    return outputs


def plain_slice(net):
    x = image(net)
    start = net.rng.integers(x.shape) * net.rng.integers(2, size=4)
    size = [net.pick(-1, 1) for _ in start]
    output = net.like(x, np.where(np.less(size, 0), x.shape - start, size))
    return [net.node("SLICE", [x, net.constant(start), net.constant(size)], [output])]


def strided_slice(net):
    x = net.input([5, 6, 7])
    while True:
        starts, ends = net.rng.integers(-9, 9, (2, 3))
        steps, masks = net.rng.choice([1, 1, 2, -1, -3], 3), net.rng.integers(8, size=2)
        begun, ended = ([mask >> axis & 1 for axis in range(3)] for mask in masks)
        cuts = map(slice, np.where(begun, None, starts), np.where(ended, None, ends), steps)
        if all(shape := np.zeros(x.shape)[tuple(cuts)].shape):
            break
    shrinks = int(steps[0] == 1 and net.pick(0, 1))
    masks = {"beginMask": masks[0], "endMask": masks[1], "shrinkAxisMask": shrinks}
    inputs = [x, *map(net.constant, (starts, ends, steps))]
    output = net.like(x, shape[shrinks:])
    return [net.node("STRIDED_SLICE", inputs, [output], options("StridedSlice", **masks))]


def transpose(net):
    x, dims = image(net), net.rng.permutation(4)
    return [net.node("TRANSPOSE", [x, net.constant(dims)], [net.like(x, np.take(x.shape, dims))])]


def resize(net):
    x, size = image(net), net.rng.integers(1, 13, 2)
    flags = {net.pick("alignCorners", "halfPixelCenters"): net.pick(True, True, False)}
    output = net.like(x, (x.shape[0], *size, x.shape[3]))
    settings = options("ResizeNearestNeighbor", **flags)
    return [net.node("RESIZE_NEAREST_NEIGHBOR", [x, net.constant(size)], [output], settings)]


def leaky_relu(net, dtype):
    settings = options("LeakyRelu", alpha=net.rng.uniform(-1, 1))
    return one(net, "LEAKY_RELU", dtype, settings=settings)


CONVERSIONS = "float32 int8, float32 int16, int8 int8, int8 uint8, uint8 int8, int8 int16, "
CONVERSIONS += "int16 int8, int8 int32, int16 int32, int16 int16"
WIDTHS = ("int8", "int16")
# Each is a function of a network, and its further arguments.
MODELS = [
    *((one, "QUANTIZE", *pair.split()) for pair in CONVERSIONS.split(", ")),
    *((one, "DEQUANTIZE", dtype, "float32") for dtype in (*WIDTHS, "uint8")),
    *((one, kind, dtype) for kind in ("RELU", "RELU6") for dtype in WIDTHS),
    (one, "LOGISTIC", "int8", "int8", (1 / 256, -128)),
    (one, "TANH", "int8", "int8", (1 / 128, 0)),
    *((two, kind, d) for kind in ("ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM") for d in WIDTHS),
    (two, "PRELU"),
    *((build, dtype) for build in (softmax, leaky_relu) for dtype in WIDTHS),
    *((pad, kind) for kind in ("PAD", "PADV2")),
    *((join, kind) for kind in ("CONCATENATION", "PACK")),
    *((split, kind) for kind in ("SPLIT", "SPLIT_V", "UNPACK")),
    *((build,) for build in (hard_swish, plain_slice, strided_slice, transpose, resize)),
]


def compiled(folder, content):
    (folder / "model.tflite").write_bytes(content)
    return load_project(folder / "model.tflite").models[0]


@pytest.mark.parametrize("row", MODELS, ids=lambda row: "-".join([row[0].__name__, *row[1:4]]))
def test_the_reference_is_tflite_micros(tmp_path, request, row):
    build, *arguments = row
    for seed in range(200 if request.config.getoption("--exhaustive") else 12):
        net = Network(seed)
        content = net.finish(*build(net, *arguments))
        model = compiled(tmp_path, content)
        calls = random_calls(model.graph, 1, seed)
        (values,), (expected,) = model_runs(model, calls, "double"), micro_outputs(content, calls)
        for tensor, array in zip(model.graph.outputs, expected, strict=True):
            np.testing.assert_array_equal(values[tensor], array, f"seed {seed}", strict=True)


def test_a_product_of_sizes_is_worked_out(tmp_path):
    net = Network()
    x = net.input([2, 2])
    sizes = net.node("SHAPE", [x], [net.value([2], None, "int32")])
    twice = net.node("MUL", [net.constant([[1], [2]]), sizes], [net.value([2, 2], None, "int32")])
    model = compiled(tmp_path, net.finish(net.node("PAD", [x, twice], [net.like(x, [6, 10])])))
    assert [node.keys["arguments"]["before"] for node in model.graph.nodes] == [[2, 4]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("RELU", "float32"), "quantize the model"),
        (("TANH", "int16"), "does not take int16"),
        (("LOGISTIC", "int8", "int8", (1 / 256, 0)), "zero point of -128"),
        (("SOFTMAX", "int8", "int8", (0.1, -128)), "the scale 1/256"),
        (("QUANTIZE", "int8", "int8", (1e-30, 0)), "must be below 2"),
        (("ADD",), "has 1 inputs, and takes 2"),
        (("PAD",), "has no padding"),
    ],
)
def test_a_node_is_refused(tmp_path, arguments, cause):
    net = Network()
    with pytest.raises(InputError, match=cause):
        compiled(tmp_path, net.finish(*one(net, *arguments)))
