"""The rules of averages and means, on cases that can be worked out by hand."""

import tracemalloc

import numpy as np
import pytest

import opgen
from opgen import reference
from opgen.base.status import Status

from support.calls import assert_same_bits, channels_last
from support.projects import library_of, run_cli, write_project
from support.strict import assert_strict_and_exact

HALF = {"multiplier": 2**30, "shift": 0}
ONE = {"input_zero_point": 0, "output_zero_point": 0, "multiplier": 2**30, "shift": 1}
ROW = np.float32([[3, 6, 9, 12]])
CEILED = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
TINY = np.float32([[-(2.0**-149), 0, 0]])

# The operator, its input and arguments, and the right result.
CASES = {
    "halves round away from zero": (
        "quantized_avg_pool1d",
        np.int8([[0, 1, 2, 3, 0, -1, -2, -3]]),
        {"kernel_size": 2},
        [[1, 3, -1, -3]],
    ),
    "an integer average counts no padding": (
        "quantized_avg_pool1d",
        np.int8([[-128, -128, 127]]),
        {"kernel_size": 2, "padding": 1, "activation_min": -100},
        [[-100, -1]],
    ),
    "four channels": (
        "quantized_avg_pool2d",
        np.arange(16, dtype=np.int8).reshape(2, 2, 4).transpose(2, 0, 1),
        {"kernel_size": 2},
        [[[6]], [[7]], [[8]], [[9]]],
    ),
    "padding counts, and the overhang does not": ("avg_pool1d", ROW, CEILED, [[3, 9, 6]]),
    "padding left out": ("avg_pool1d", ROW, CEILED | {"count_include_pad": False}, [[4.5, 9, 12]]),
    "uneven padding": ("avg_pool1d", ROW, {"kernel_size": 3, "padding": [[0, 2]]}, [[6, 4]]),
    "divisor_override wins": (
        "avg_pool2d",
        np.full((1, 2, 2), 3, np.float32),
        {"kernel_size": 2, "padding": 1, "count_include_pad": False, "divisor_override": 6},
        np.full((1, 2, 2), 0.5),
    ),
    "a divisor past 32 bits": (
        "avg_pool2d",
        np.float32([[[2**60]]]),
        {"kernel_size": 2**30, "padding": 2**29},
        [[[1]]],
    ),
    "sums go in order": (
        "avg_pool1d",
        np.float32([[1, 2**25, -(2**25)]]),
        {"kernel_size": 3},
        [[0]],
    ),
    "a sliding window never gives -0": ("avg_pool1d", TINY, {"kernel_size": 3}, [[0.0]]),
    "an adaptive one may": ("adaptive_avg_pool1d", TINY, {"output_size": 1}, [[-0.0]]),
    "16 bits sum in 32": (
        "adaptive_avg_pool1d",
        np.float16([[60000, 60000, 60000, 2048, 1, 1]]),
        {"output_size": 2},
        [[60000, 683.5]],
    ),
    "a mean": (
        "quantized_mean1d",
        np.int8(np.array([[1, 2, 3, 6], [10, 20, 30, 40]]) - 128),
        {"input_zero_point": -128, "output_zero_point": -128, "multiplier": 2**30, "shift": 2},
        [[-122], [-78]],
    ),
    "a mean saturates": (
        "quantized_mean1d",
        np.int8([[127], [-128], [0]]),
        ONE | {"multiplier": 2**31 - 1, "shift": 30, "output_zero_point": 5},
        [[127], [-128], [5]],
    ),
    "the largest sums of int16": (
        "quantized_mean1d",
        np.int16([[-32768], [32767]]).repeat(2**16, axis=1),
        HALF | {"input_zero_point": 32767, "output_zero_point": 1000},
        [[-31768], [1000]],
    ),
    "the largest sums of int8": (
        "quantized_avg_pool1d",
        np.int8([[-128]]).repeat(2**23, axis=1),
        {"kernel_size": 2**23},
        [[-128]],
    ),
}

BYTES = np.zeros((1, 4), np.int8)
LONG = np.zeros((1, 2**16 + 1), np.int16)
# The same, with the status and the words of a refusal.
REFUSALS = [
    ("avg_pool1d", ROW, CEILED | {"divisor_override": 0}, "BAD_DIVISOR", "must not be 0"),
    ("avg_pool1d", ROW, CEILED | {"divisor_override": 2**31}, "BAD_DIVISOR", "not 2147483648"),
    ("avg_pool1d", ROW, CEILED | {"divisor_override": 1.5}, "BAD_ARGUMENT", "takes integers"),
    ("avg_pool1d", ROW, CEILED | {"count_include_pad": "no"}, "BAD_ARGUMENT", "true or false"),
    ("quantized_mean1d", BYTES, ONE | {"multiplier": -1}, "BAD_MULTIPLIER", "from 0 to 2147483647"),
    ("quantized_mean1d", BYTES, ONE | {"shift": 31}, "BAD_SHIFT", "from -31 to 30, not 31"),
    ("quantized_mean1d", BYTES, ONE | {"shift": -32}, "BAD_SHIFT", "from -31 to 30, not -32"),
    ("quantized_mean1d", BYTES, ONE | {"input_zero_point": 128}, "BAD_ZERO_POINT", "-128 to 127"),
    ("quantized_mean1d", LONG, ONE, "TOO_LARGE", "65,537 elements .* the limit is 65,536"),
    ("quantized_avg_pool1d", LONG, {"kernel_size": 2**16 + 1}, "TOO_LARGE", "limit is 65,536"),
]


@pytest.fixture(scope="module", params=["reference", "portable"])
def functions(request):
    return reference if request.param == "reference" else opgen.load(target=request.param)


def layer_of(op, x, arguments):
    keys = {key: value for key, value in arguments.items() if key != "activation_min"}
    keys |= {"activation": [arguments["activation_min"], 127]} if keys != arguments else {}
    return {"name": "layer", "op": op, "dtype": x.dtype.name, "shape": list(x.shape), **keys}


@pytest.mark.parametrize("name", CASES)
def test_a_kernel(functions, name):
    op, x, arguments, expected = CASES[name]
    assert_same_bits(getattr(functions, op)(x, **arguments), np.array(expected, x.dtype))


def test_layers_take_the_same_arguments_as_keys(tmp_path):
    layers = [
        layer_of(op, x, arguments) | {"name": f"layer{number}", "layout": "channels_last"}
        for number, (op, x, arguments, _) in enumerate(CASES.values())
    ]
    net = opgen.load(write_project(tmp_path, layers=layers))
    for layer, (name, (op, x, _, expected)) in zip(net.layers.values(), CASES.items(), strict=True):
        assert_same_bits(layer(channels_last(x, int(op[-2]))), np.array(expected, x.dtype), name)


@pytest.mark.parametrize(("op", "x", "arguments", "status", "words"), REFUSALS)
class TestRefusals:
    def test_in_python(self, functions, op, x, arguments, status, words):
        with pytest.raises(opgen.ArgumentError, match=words) as caught:
            getattr(functions, op)(x, **arguments)
        assert caught.value.status == Status[status]

    def test_in_a_project_file(self, tmp_path, op, x, arguments, status, words):
        with pytest.raises(opgen.InputError, match=rf"opgen.yaml:\d+: .*{words}"):
            library_of(tmp_path, layers=[layer_of(op, x, arguments)])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"dilation": 2}, "avg_pool1d takes no dilation"),
        ({"shift": 1}, "avg_pool1d takes no shift"),
        ({"divisor_override": 2, "arguments": {"divisor_override": 2}}, "given twice"),
        ({"dtype": "float16", "activation": [0, 6]}, "on float16 takes no activation"),
        ({"op": "avg_pool1d_backward", "in_place": True}, "cannot run in place"),
    ],
)
def test_a_key_that_does_not_fit_the_layer(tmp_path, keys, words):
    project = write_project(tmp_path, layers=[layer_of("avg_pool1d", ROW, CEILED) | keys])
    result = run_cli("generate", project, "-o", tmp_path / "out")
    assert result.exit_code == 2 and words in " ".join(result.output.split())
    assert not (tmp_path / "out").exists()


def test_a_backward_layer_has_the_forwards_defaults_and_arguments_still_work(tmp_path):
    backward = layer_of("avg_pool1d_backward", ROW, CEILED)
    given = backward | {"name": "given", "arguments": {"count_include_pad": False}}
    net = opgen.load(write_project(tmp_path, layers=[backward, given]))
    gradient = np.float32([[6, 3, 2]])
    assert net.layer(gradient).tolist() == [[2, 3, 1, 2]]
    assert net.given(gradient).tolist() == [[3, 4, 1, 3]]


@pytest.mark.parametrize(("rounding", "expected"), [("double", [1, -1]), ("single", [0, 0])])
def test_the_project_chooses_the_rounding(tmp_path, rounding, expected):
    x, arguments = np.int8([[1], [-2]]), ONE | {"shift": -1}
    project = write_project(
        tmp_path, rounding=rounding, layers=[layer_of("quantized_mean1d", x, arguments)]
    )
    net = opgen.load(project)
    assert net.layer(x).ravel().tolist() == expected
    assert net.quantized_mean1d(x, **arguments).ravel().tolist() == expected
    assert (
        reference.quantized_mean1d(x, **arguments, rounding=rounding).ravel().tolist() == expected
    )


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_activations_in_place_and_parts(tmp_path, optimize):
    window = {"shape": [2, 5, 9, 8], "kernel_size": 3, "stride": 2, "padding": "same"}
    adaptive = {"op": "adaptive_avg_pool2d", "shape": [2, 5, 9, 8], "output_size": [4, 3]}
    forms = [
        {"op": "avg_pool2d", "activation": [-0.0, 0.25], **window},
        {"op": "quantized_avg_pool2d", "dtype": "uint8", **window},
        adaptive | {"activation": [0, float("inf")]},
        {"op": "quantized_mean2d", "dtype": "int8", "shape": [2, 5, 3, 4], **ONE, "shift": 0},
    ]
    layers = [
        form
        | {"name": f"layer{n}", "in_place": n < 4}
        | {"layout": "nhwc" if (n + n // 4 + (optimize == "size")) % 2 else "nchw"}
        for n, form in enumerate(forms * 2)
    ]
    keys = {"optimize": optimize, "parts": True, "rounding": "single"}
    assert_strict_and_exact(library_of(tmp_path, layers=layers, **keys))


def test_a_layer_may_have_the_name_of_the_means_struct_unless_that_is_used(tmp_path):
    layers = [{"name": "global_pool1d", "op": "max_pool1d", "shape": [1, 4], "kernel_size": 4}]
    assert library_of(tmp_path, layers=layers).functions[0].symbol == "opgen_global_pool1d"
    with pytest.raises(opgen.InputError, match="collides"):
        library_of(tmp_path, layers=layers, kernels=[{"op": "quantized_mean1d", "dtype": "int8"}])


def test_the_references_memory_does_not_grow_with_the_overlap_of_windows():
    x = np.ones((1, 3000), np.float32)
    tracemalloc.start()
    y = reference.avg_pool1d(x, 1500, 1)
    gradient = reference.avg_pool1d_backward(y, x, 1500, 1, 0, False, True, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (y == 1).all() and gradient.max() == 1500
    assert peak < y.size * 1500 * x.itemsize
