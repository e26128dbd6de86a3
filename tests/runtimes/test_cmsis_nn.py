"""The replacements, called as a runtime calls CMSIS-NN. The stock functions are stand-ins."""

import ctypes
import re
from dataclasses import replace

import numpy as np
import pytest

import opgen
from opgen.reference.elementwise import quantized_add
from opgen.schema.runtimes import NODE_OPS

from support import replaced
from support.nodes import (
    CONV,
    DEPTHWISE,
    MAX_POOL,
    WINDOW_KERNELS,
    WINDOW_NODES,
    generate_for,
    variations,
)
from support.processes import run
from support.projects import write_project
from support.replaced import STOCK_STATUS, words, write_headers

SYMBOLS = {
    (op.name, dtype): name
    for op in NODE_OPS
    for each in op.cmsis_nn[:1]
    for dtype, name in each.functions.items()
}


def build(folder, nodes, *flags, **keys):
    generate_for(folder, nodes, cmsis_nn=True, **keys)
    return replaced.build(folder, *flags, nests=CONV in nodes)


def call(library, node, output_shape=None, **fields):
    """What served the call, or its status if nothing did. `fields` overrule the node's."""
    expected, source = node.output, node.input
    output = np.zeros(output_shape or expected.shape, node.dtype)
    known = {
        "activation": node.activation,
        "depth": 1,
        "copies": expected.shape[3] // node.shape[3],
    }
    fields = known | fields
    window = [*node.stride[::-1], *(before for before, _ in node.pads[::-1])]
    tensors = [words(*node.shape), source.ctypes, words(1, *node.kernel, fields["depth"])]
    if node.arrays:
        constants, weight = node.constants, node.stored_weight
        offsets = [
            -node.zero_points[0],
            node.zero_points[1],
            *[fields["copies"]] * (node.op != "CONV_2D"),
        ]
        options = words(*offsets, *window, *node.dilation[::-1], *fields["activation"])
        scales = (ctypes.c_void_p * 2)(*(constants[n].ctypes.data for n in ("multiplier", "shift")))
        bias = constants["bias"].ctypes if "bias" in constants else None
        arguments = [options, scales, *tensors, weight.ctypes, None, bias]
    else:
        arguments = [words(*window, *fields["activation"]), *tensors]
    counts = (ctypes.c_uint32 * 3).in_dll(library, "opgen_served_calls")
    counts[:] = 0, 0, 0
    function = library[f"__wrap_{SYMBOLS[node.op, node.dtype]}"]
    status = function(None, *arguments, words(*output.shape), output.ctypes)
    servers = [name for name, n in zip(("layer", "kernel", "stock"), counts, strict=True) if n]
    assert sum(counts) == len(servers) <= 1
    if status == 0:
        np.testing.assert_array_equal(output, expected)
    else:
        assert not output.any()
    assert not servers or (status == STOCK_STATUS) == (servers == ["stock"])
    return servers[0] if servers else status


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    return build(tmp_path_factory.mktemp("layers"), WINDOW_NODES)


@pytest.fixture(scope="module")
def with_kernels(tmp_path_factory):
    return build(tmp_path_factory.mktemp("kernels"), [DEPTHWISE], kernels=WINDOW_KERNELS)


@pytest.mark.parametrize("node", WINDOW_NODES, ids=lambda node: f"{node.op}-{node.dtype}")
def test_a_layer_gets_its_own_node_and_no_other(layers, node):
    assert call(layers, node) == "layer"
    fallback = "kernel" if node is DEPTHWISE else "stock"
    assert {call(layers, other) for other in variations(node)} == {fallback}


def test_weights_that_change_in_their_place_are_noticed(layers):
    node = DEPTHWISE.changed("weight", 0, 0)
    assert call(layers, node) == "layer"
    assert np.shares_memory(node.stored_weight, node.arrays["weight"])
    node.arrays["weight"][1, 1, 1] += 1
    assert call(layers, node) == "kernel"


def test_deep_filters_go_to_the_stock_function_uncounted(layers):
    assert call(layers, CONV, depth=3) == STOCK_STATUS


@pytest.mark.parametrize("node", WINDOW_NODES[:-1], ids=lambda node: f"{node.op}-{node.dtype}")
def test_kernels_get_the_other_nodes(with_kernels, node):
    assert call(with_kernels, node) == ("layer" if node is DEPTHWISE else "kernel")
    assert {call(with_kernels, other) for other in variations(node)} == {"kernel"}


@pytest.mark.parametrize(
    ("node", "oddity"),
    [
        (MAX_POOL, {"activation": [-200, 127]}),
        (MAX_POOL, {"activation": [200, 127]}),
        (MAX_POOL, {"output_shape": (2, 1, 5, 3)}),
        (MAX_POOL, {"output_shape": (2, 9, 5, 3)}),
        (replace(MAX_POOL, padding="valid"), {"output_shape": (2, 2, 3, 3)}),
        (DEPTHWISE, {"copies": 1}),
    ],
)
def test_a_call_that_no_kernel_computes_is_not_refused(with_kernels, node, oddity):
    assert call(with_kernels, node, **oddity) == "stock"


def test_strict_stops_at_any_other_node(tmp_path):
    stop = "-DOPGEN_ON_UNSERVED_CALL()=opgen_served_calls.by_kernel = 0"
    library = build(
        tmp_path, [MAX_POOL, DEPTHWISE, CONV], stop, strict=True, kernels=WINDOW_KERNELS[:1]
    )
    for node in (MAX_POOL, DEPTHWISE, CONV):
        assert call(library, node) == "layer"
        assert call(library, replace(node, relu=not node.relu)) == -1
    assert call(library, CONV, depth=3) == STOCK_STATUS


@pytest.mark.parametrize(("rounding", "strict"), [("double", False), ("single", True)])
def test_no_layer_runs_where_cmsis_nn_alone_knows_that_it_rounds_otherwise(
    tmp_path, rounding, strict
):
    stop = "-DOPGEN_ON_UNSERVED_CALL()=opgen_served_calls.by_kernel = 0"
    library = build(tmp_path, [MAX_POOL, DEPTHWISE], stop, rounding=rounding, strict=strict)
    rounds_once = ctypes.c_int.in_dll(library, "rounds_once")
    rounds_once.value = rounding == "double"
    assert call(library, DEPTHWISE) == (-1 if strict else "stock")
    assert call(library, MAX_POOL) == "layer"
    assert (ctypes.c_uint32 * 4).in_dll(library, "opgen_served_calls")[3] == 1
    rounds_once.value = rounding == "single"
    assert call(library, replace(DEPTHWISE, rounding=rounding)) == "layer"


@pytest.mark.parametrize(
    ("macro", "gone", "cause"),
    [
        ("CMSIS_NN_USE_SINGLE_ROUNDING", "", "put `rounding: single` in the project file"),
        ("FORKED", "", "arm_convolve_wrapper_s8 is unlike the one in ARM-software/CMSIS-NN"),
        ("OLD", "arm_nn_types.h", "it must be of CMSIS 5.8 or later"),
    ],
)
def test_another_cmsis_nn_gives_one_plain_error(tmp_path, macro, gone, cause):
    library = generate_for(tmp_path, [CONV], cmsis_nn=True)
    write_headers(library)
    (library / (gone or "nothing")).unlink(missing_ok=True)
    command = ["cc", "-fsyntax-only", "-I.", "-Iinclude", f"-D{macro}", "src/opgen_cmsis_nn.c"]
    with pytest.raises(AssertionError) as failure:
        run(*command, cwd=library)
    (error,) = re.findall("error: .*", str(failure.value))
    assert cause in error


@pytest.mark.parametrize(
    ("target", "rounding"),
    [("cortex-m4", "single"), ("cortex-m0", "double"), ("rv32imc", "single")],
)
def test_a_sum_with_other_scales_goes_to_the_kernel(tmp_path, target, rounding):
    names = "input_multiplier", "input_shift", "other_multiplier", "other_shift"
    scales = dict(
        zip((*names, "multiplier", "shift"), (2**30, 0, 2**30, -1, 2**30, -18), strict=True)
    )
    layer = {
        "name": "sum",
        "op": "quantized_add",
        "dtype": "int8",
        "shape": [9],
        "arguments": scales,
    }
    project = write_project(
        tmp_path, layers=[layer], cmsis_nn=True, target=target, rounding=rounding
    )
    opgen.generate(project, tmp_path / "generated")
    library = replaced.build(tmp_path, "-DOPGEN_PLAIN_VECTORS")
    ctypes.c_int.in_dll(library, "rounds_once").value = rounding == "single"
    x, y = np.indices((256, 256), np.uint8).reshape(2, -1).view(np.int8)
    rng, output = np.random.default_rng(0), np.zeros_like(x)

    def add(first, second, scale, zero_points=(0, 0, 0), bounds=(-128, 127)):
        arguments = [x.ctypes, y.ctypes, -zero_points[0], *first, -zero_points[1], *second, 20]
        arguments += [output.ctypes, zero_points[2], *scale, *bounds, x.size]
        return library["__wrap_arm_elementwise_add_s8"](*arguments)

    half = 2**30, 0
    for shift in 0, -1, -1, -2, -3, -7, -20, -29, -31:
        multipliers = rng.choice([2**30, *rng.integers(2**30, 2**31, 3), 2**31 - 1], 2).tolist()
        terms = [half, (multipliers[0], shift) if shift else half][:: rng.choice([1, -1])]
        scale, zero_points = (
            (multipliers[1], int(rng.integers(-22, -16))),
            rng.integers(-128, 128, 3),
        )
        bounds = sorted(rng.choice([-128, 127, -30, 90], 2, replace=False).tolist())
        assert add(*terms, scale, zero_points.tolist(), bounds) == 0
        numbers = *terms[0], *terms[1], *scale, *zero_points.tolist(), *bounds
        np.testing.assert_array_equal(output, quantized_add(x, y, *numbers, rounding=rounding))
    for first, second, scale in [
        ((2**30 + 1, 0), (2**30, -1), (2**30, -18)),
        (half, (-(2**30), -1), (2**30, -18)),
        (half, half, half),
    ]:
        assert add(first, second, scale) == STOCK_STATUS
