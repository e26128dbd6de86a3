"""The C that describes TFLite's nodes, on its own, and the projects that are refused."""

import ctypes
import itertools
import math

import pytest

from opgen.shapes.geometry import window_geometry

from support.nodes import DEPTHWISE, MAX_POOL, generate_for
from support.processes import run
from support.projects import run_cli, write_project

PAIRS = ("input_size", "output_size", "kernel_size", "stride", "padding", "dilation")


class CNode(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint8) for name in ("op", "type", "output_type", "per_tensor")),
        ("quantization", ctypes.c_int32 * 6),
        *((f"{kind}channels", ctypes.c_int32) for kind in ("", "output_", "filter_")),
        ("batch", ctypes.c_int32),
        *((name, ctypes.c_int32 * 2) for name in PAIRS),
    )


class Axes(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int), ("sizes", ctypes.POINTER(ctypes.c_int)))


def axes(*sizes):
    return Axes(len(sizes), (ctypes.c_int * len(sizes))(*sizes))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = generate_for(tmp_path_factory.mktemp("matching"), [DEPTHWISE], tflite_micro=True)
    flags = ["-shared", "-fPIC", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    run("cc", *flags, "-Iinclude", *folder.glob("src/*.c"), "-o", "library.so", cwd=folder)
    loaded = ctypes.CDLL(str(folder / "library.so"))
    loaded.opgen_node_set_window.restype = loaded.opgen_node_set_reduction.restype = ctypes.c_bool
    loaded.opgen_node_find_layer.restype = ctypes.c_void_p
    return loaded


def test_every_byte_of_a_node_counts_and_none_is_a_gap(library):
    assert ctypes.sizeof(CNode) == sum(ctypes.sizeof(kind) for _, kind in CNode._fields_)
    row = CNode.in_dll(library, "opgen_node_layers")
    assert library.opgen_node_find_layer(bytes(row), None) == ctypes.addressof(row)
    for number in range(ctypes.sizeof(CNode)):
        other = bytearray(row)
        other[number] ^= 1
        assert library.opgen_node_find_layer(bytes(other), None) is None


def test_same_padding_is_that_of_a_project_file(library):
    for size, kernel, stride, dilation in itertools.product(range(1, 9), *[range(1, 5)] * 3):
        window = {"kernel_size": kernel, "stride": stride, "dilation": dilation}
        (axis,) = window_geometry([1, size], 1, padding="same", **window).axes
        node = CNode(output_channels=3, **{name: (value, 1) for name, value in window.items()})
        shapes = axes(2, size, 1, 3), axes(2, axis.pooled, 1, 3)
        assert library.opgen_node_set_window(ctypes.byref(node), *shapes, True)
        assert list(node.padding) == [axis.before, 0]


@pytest.mark.parametrize("window", [(0, 1, 1), (1, 0, 1), (1, 1, -1), (2**31 - 1, 1, 2**31 - 1)])
def test_a_window_that_makes_no_sense(library, window):
    kernel, stride, dilation = ((value, value) for value in window)
    node = CNode(kernel_size=kernel, stride=stride, dilation=dilation)
    shape = axes(1, 4, 4, 1)
    assert not library.opgen_node_set_window(ctypes.byref(node), shape, shape, True)


def test_a_reduction_is_one_row_where_its_axes_are_adjacent(library):
    for shape in itertools.product([1, 2, 3], repeat=4):
        for reduced in (c for n in range(1, 5) for c in itertools.combinations(range(4), n)):
            wide = [axis for axis in reduced if shape[axis] > 1] or [3]
            kept = [1 if axis in reduced else size for axis, size in enumerate(shape)]
            # From the end, and one of them twice.
            listed = (ctypes.c_int32 * (len(reduced) + 1))(*(a - 4 for a in reduced), reduced[0])
            node = CNode()
            arguments = ctypes.byref(node), axes(*shape), axes(*kept), listed, len(listed)
            is_row = library.opgen_node_set_reduction(*arguments)
            assert is_row == all(size == 1 for size in kept[wide[0] : wide[-1]])
            if is_row:
                assert node.channels == math.prod(shape[wide[-1] + 1 :])
                assert node.batch * node.channels == math.prod(kept)
                assert node.input_size[1] == math.prod(shape) // math.prod(kept)


POOL = MAX_POOL.layer("pool")
AVERAGE = {
    "name": "a",
    "op": "avg_pool2d",
    "layout": "nhwc",
    "shape": [1, 2, 4, 4],
    "kernel_size": 3,
}
MICRO = {"tflite_micro": True}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"strict": True}, "opgen.yaml:1: strict needs tflite_micro, cmsis_nn or executorch"),
        ({"cmsis_nn": True, "build_systems": "arduino"}, "an Arduino library cannot give"),
        ({"cmsis_nn": True, "layers": [AVERAGE]}, "opgen.yaml:1: cmsis_nn can call no layer"),
        (MICRO | {"layers": [POOL | {"layout": "nchw"}]}, "tflite_micro can call no layer"),
        (MICRO | {"layers": [POOL | {"dilation": 2}]}, "tflite_micro can call no layer"),
        (MICRO | {"layers": [AVERAGE | {"padding": 1}]}, "tflite_micro can call no layer"),
        (MICRO | {"layers": [AVERAGE | {"divisor_override": 2}]}, "tflite_micro can call no layer"),
        (
            MICRO | {"layers": [AVERAGE | {"activation": [0.5, 6]}]},
            "tflite_micro can call no layer",
        ),
        ({"layers": [POOL | {"node_op": "MEAN"}]}, "node_op MEAN, but it computes MAX_POOL_2D"),
        (MICRO | {"layers": [POOL | {"name": "add_ops"}]}, "collides with a generated name"),
        (MICRO | {"layers": [POOL | {"name": "nodes"}]}, "collides with a generated name"),
    ],
)
def test_a_project_that_is_refused(tmp_path, keys, cause):
    project = write_project(tmp_path, **keys | {"layers": keys.get("layers", [POOL])})
    result = run_cli("generate", project, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert cause in result.output
    assert not (tmp_path / "out").exists()


def test_without_a_runtime_its_names_are_free(tmp_path):
    project = write_project(tmp_path, layers=[POOL | {"name": "node"}])
    assert run_cli("generate", project, "-o", tmp_path / "out").exit_code == 0
