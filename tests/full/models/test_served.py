"""`models` in a runtime: each node in a stand-in must give the real interpreter's output."""

import ctypes
import json
import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from tflite_micro.python.tflite_micro import runtime

import opgen
from opgen.models.compiling import load_project

from support import micro, replaced
from support.networks import Network, options
from support.projects import run_cli, write_project
from support.replaced import STOCK_STATUS, words

TARGET, PLAIN = "cortex-m4", "-DOPGEN_PLAIN_VECTORS"
NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items()}


class Retrained(Network):
    """Only the weights, scales and zero points depend on the seed."""

    def weighted(self, *arguments, **fields):
        self.turn = iter([self.has_one_scale, True, self.has_relu])
        return super().weighted(*arguments, **fields)

    def encoding(self):
        return self.rng.uniform(0.02, 0.08), int(self.rng.integers(-128, 100))

    def pick(self, *choices):
        answer = next(self.turn)
        return choices[0 if answer else 1] if len(choices) < 4 else int(answer)


@cache
def content(seed):
    net = Retrained(seed)
    net.has_one_scale, net.has_relu = False, True
    x = net.fresh("QUANTIZE", [net.input((1, 12, 10, 1), dtype="float32")])
    x = net.convolution(x, 8)
    y = net.convolution(net.depthwise(x), 8, 1)
    y = net.fresh("ADD", [x, y], options("Add", fusedActivationFunction=1))
    constant = net.constant(net.rng.integers(-128, 128, 8), net.encoding(), "int8")
    y = net.pooling(net.fresh("ADD", [y, constant], options("Add")))
    net.has_relu = False
    y = net.linear(net.convolution(y, 8, 3, 2), 48)
    net.has_one_scale = True
    y = net.linear(y, 64)
    unsigned = net.node("QUANTIZE", [y], [net.value(y.shape, (0.05, 120), "uint8")])
    floats = net.node("DEQUANTIZE", [y], [net.value(y.shape, None, "float32")])
    chances = net.fresh("SOFTMAX", [y], options("Softmax", beta=1.0), (1 / 256, -128))
    return net.finish(unsigned, floats, chances)


class Node(NamedTuple):
    kind: str
    options: object
    inputs: list
    output: micro.Tensor


@cache
def nodes(seed):
    kept = runtime.InterpreterConfig.kPreserveAllTensors
    interpreter = runtime.Interpreter.from_bytes(
        content(seed), arena_size=2**20, intrepreter_config=kept
    )
    source = np.random.default_rng(0).uniform(-2, 5, (1, 12, 10, 1)).astype(np.float32)
    interpreter.set_input(source, 0)
    interpreter.invoke()
    model = schema.ModelT.InitFromPackedBuf(content(seed))
    (graph,) = model.subgraphs

    def tensor(number):
        stored = graph.tensors[number]
        array = interpreter.GetTensor(number, 0)["tensor_data"].copy()
        is_constant = model.buffers[stored.buffer].data is not None
        if (encoding := stored.quantization) is None or encoding.scale is None:
            return micro.Tensor(array, is_constant=is_constant)
        return micro.Tensor(array, encoding.scale, int(encoding.zeroPoint[0]), is_constant)

    return [
        Node(
            NAMES[model.operatorCodes[operator.opcodeIndex].builtinCode],
            operator.builtinOptions,
            [*map(tensor, operator.inputs)],
            tensor(operator.outputs[0]),
        )
        for operator in graph.operators
    ]


def project(folder, seed=0, **keys):
    (folder / "net.tflite").write_bytes(content(seed))
    keys = {"target": TARGET, "runtime": "tflite_micro", "flash_budget": 10**6} | keys
    keys = {key: value for key, value in keys.items() if value is not None}
    return write_project(folder, models=[{"file": "net.tflite"}], **keys)


def in_micro(library, node):
    def option(name, default=1):
        return getattr(node.options, name, default)

    window = map(option, ("filterHeight", "filterWidth", "strideH", "strideW"))
    settings = option("padding") == 0, option("fusedActivationFunction", 0), *window, 1, 1, 1
    output = node.output._replace(array=np.zeros_like(node.output.array))
    return micro.serve(library, node.kind, settings, [output, *node.inputs], node.output.array)


def test_tflite_micro_keeps_the_layers_for_a_retrained_model(tmp_path):
    opgen.generate(project(tmp_path), tmp_path / "generated")
    library = micro.build(tmp_path, PLAIN)
    assert not list(tmp_path.glob("*.npz"))
    for seed, add, converts in (
        (0, "layer", "layer"),
        (1, "kernel", "stock"),
        (2, "kernel", "stock"),
    ):
        servers = [in_micro(library, node) for node in nodes(seed)[:-1]]
        assert servers == [
            converts,
            *["open layer"] * 3,
            *[add] * 2,
            "layer",
            *["open layer"] * 3,
            *[converts] * 2,
        ]


def test_with_helium_a_linear_node_keeps_sums_where_the_stock_kernel_does(tmp_path):
    opgen.generate(project(tmp_path, target="cortex-m55", strict=True), tmp_path / "generated")
    macros = "-DCMSIS_NN", "-DKERNELS_OPTIMIZED_FOR_SPEED", "-DARM_MATH_MVEI"
    replaced.write_headers(tmp_path)
    library = micro.build(tmp_path, PLAIN, *macros, beside=replaced.PROBED)
    assert {in_micro(library, node) for seed in (0, 1) for node in nodes(seed)[8:10]} == {
        "open layer"
    }
    # With this bias the sum would wrap, and the output is at its least.
    source, weight, bias = (node := nodes(0)[9]).inputs
    sign = np.sign(source.zero_point * weight.array.sum(1))
    lowest = np.where(sign > 0, -(2**31), bias.array).astype(np.int32)
    expected = np.where(sign > 0, -128, node.output.array).astype(np.int8)
    node = node._replace(inputs=[source, weight, bias._replace(array=lowest)])
    assert (
        in_micro(library, node._replace(output=node.output._replace(array=expected)))
        == "open layer"
    )


@pytest.mark.parametrize(("goal", "server"), [("SIZE", "open layer"), ("UNKNOWN", "stock")])
def test_with_helium_a_linear_node_is_left_to_a_kernel_that_may_keep_sums(tmp_path, goal, server):
    outputs, inputs = nodes(0)[8].inputs[1].array.shape
    layer = {"name": "dense", "op": "quantized_linear", "dtype": "int8", "shape": [1, inputs]}
    layers = [layer | {"out_channels": outputs}]
    opgen.generate(project(tmp_path, target="cortex-m55", layers=layers), tmp_path / "generated")
    macros = "-DCMSIS_NN", f"-DKERNELS_OPTIMIZED_FOR_{goal}", "-DARM_MATH_MVEI"
    replaced.write_headers(tmp_path)
    library = micro.build(tmp_path, PLAIN, *macros, beside=replaced.PROBED)
    assert in_micro(library, nodes(0)[8]) == server


def test_a_sum_that_opgen_has_no_layer_for_is_not_counted(tmp_path):
    opgen.generate(project(tmp_path, strict=True), tmp_path / "generated")
    library, (add, _) = micro.build(tmp_path, PLAIN), (n for n in nodes(0) if n.kind == "ADD")
    first, second = add.inputs
    for other, server in [
        (second, "layer"),
        (second._replace(array=second.array[:, :, :1].copy()), "stock, uncounted"),
        (second._replace(zero_point=second.zero_point + 1), "not prepared"),
    ]:
        assert in_micro(library, add._replace(inputs=[first, other])) == server


def test_a_linear_node_whose_weights_have_a_zero_point_keeps_the_stock_kernel(tmp_path):
    opgen.generate(project(tmp_path), tmp_path / "generated")
    node = nodes(0)[9]
    source, weight, bias = node.inputs
    node = node._replace(inputs=[source, weight._replace(zero_point=3), bias])
    assert in_micro(micro.build(tmp_path, PLAIN), node) == "stock"


@pytest.fixture(scope="module")
def in_cmsis_nn(tmp_path_factory):
    """Calls the replacement as TFLite Micro would, with the numbers that a compiled model has."""
    folder = tmp_path_factory.mktemp("cmsis_nn")
    opgen.generate(project(folder, runtime="cmsis_nn"), folder / "generated")
    library = replaced.build(folder, PLAIN)

    @cache
    def layers(seed):
        (model,) = load_project(project(folder, seed, runtime=None)).models
        return {node.origin.index: layer for node, layer in model.stored.layers.items()}

    def call(seed, index, name, sums=None, bias=True):
        node, layer = nodes(seed)[index], layers(seed)[index]
        (source, *others), scalars = (tensor.array for tensor in node.inputs), layer.scalars
        output = np.zeros_like(node.output.array)
        offsets = -scalars["input_zero_point"], scalars["output_zero_point"]
        bounds = scalars["activation_min"], scalars["activation_max"]
        if node.kind == "ADD":
            arguments = [source.ctypes, others[0].ctypes]
            for term in "input", "other":
                arguments += [-scalars[f"{term}_zero_point"], scalars[f"{term}_multiplier"]]
                arguments.append(scalars[f"{term}_shift"])
            arguments += [20, output.ctypes, offsets[1], scalars["multiplier"], scalars["shift"]]
            arguments += [*bounds, output.size]
        else:
            arrays = [
                np.ascontiguousarray(layer.constants[n], np.int32) for n in ("multiplier", "shift")
            ]
            scales = (ctypes.c_void_p * 2)(*(array.ctypes.data for array in arrays))
            weight, geometry = others[0], layer.geometry
            window = [a.stride for a in geometry.axes[::-1]] + [
                a.before for a in geometry.axes[::-1]
            ]
            settings = *offsets, *(window or [1, 1, 0, 0]), 1, 1, *bounds
            dims = source.shape, weight.shape, output.shape
            if node.kind == "FULLY_CONNECTED":
                dims = (
                    (1, 1, 1, source.size),
                    (source.size, 1, 1, output.size),
                    (1, 1, 1, output.size),
                )
            if "fully_connected" in name:
                settings = offsets[0], 0, offsets[1], *bounds
            if name == "fully_connected_s8":
                scales = words(*(array[0] for array in arrays))
            context = (ctypes.c_void_p * 1)(None if sums is None else sums.ctypes.data)
            arguments = [context, words(*settings), scales, words(*dims[0]), source.ctypes]
            arguments += [words(*dims[1]), weight.ctypes, None, others[1].ctypes if bias else None]
            arguments += [words(*dims[2]), output.ctypes]
        counts = (ctypes.c_uint32 * 3).in_dll(library, "opgen_served_calls")
        counts[:] = 0, 0, 0
        if library[f"__wrap_arm_{name}"](*arguments) != STOCK_STATUS:
            np.testing.assert_array_equal(output, node.output.array)
        return {(1, 0, 0): "layer", (0, 1, 0): "kernel", (0, 0, 1): "stock"}[tuple(counts)]

    ctypes.c_int.in_dll(library, "takes_sums").value = 1
    return call


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_cmsis_nn_keeps_the_layers_for_a_retrained_model(in_cmsis_nn, seed):
    calls = [(index, "convolve_wrapper_s8") for index in (1, 3, 7)]
    calls += [(8, "fully_connected_per_channel_s8"), (9, "fully_connected_s8")]
    calls += [(index, "convolve_1x1_s8_fast") for index in (8, 9)]
    assert {in_cmsis_nn(seed, *call) for call in calls} == {"layer"}
    assert in_cmsis_nn(seed, 4, "elementwise_add_s8") == ("kernel" if seed else "layer")


def test_sums_in_the_context_stand_for_the_bias_unless_they_may_have_wrapped(in_cmsis_nn):
    source, weight, bias = nodes(0)[9].inputs
    sums = (bias.array - source.zero_point * weight.array.sum(1)).astype(np.int32)
    assert in_cmsis_nn(0, 9, "fully_connected_s8", sums, bias=False) == "layer"
    sums[5] = -(2**31) + 9
    assert in_cmsis_nn(0, 9, "fully_connected_s8", sums, bias=False) == "stock"
    assert in_cmsis_nn(0, 9, "fully_connected_s8", sums) == "layer"


def generated(folder, **keys):
    result = run_cli("generate", project(folder, **keys), "-o", folder / "generated", "--json")
    (model,) = json.loads(result.stdout)["served"]
    return model


@pytest.mark.parametrize("target", ["cortex-m4", "portable"])
def test_more_flash_buys_more_speed_and_no_budget_is_passed(tmp_path, target):
    budgets = [14_000, 18_000, None, 10**6]
    models = [generated(tmp_path, flash_budget=budget, target=target) for budget in budgets]
    assert models[2]["flash_budget"] == 20_000 + len(content(0)) // 4
    assert all(model["flash"] <= model["flash_budget"] for model in models)
    totals = [sum(node["instructions"] or 0 for node in model["nodes"]) for model in models]
    assert totals == sorted(totals, reverse=True)
    assert totals[0] > totals[-1]
    served = [node for model in models for node in model["nodes"] if node["function"]]
    assert all(node["instructions"] < node["stock_instructions"] for node in served)


def test_generate_and_explain_say_what_is_served_and_left(tmp_path):
    path = project(tmp_path, runtime="cmsis_nn", flash_budget=12_000)
    for command in ["generate", path, "-o", tmp_path / "generated"], ["explain", path]:
        printed = run_cli(*command).stdout
        assert re.search(r"net: serves \d of 13 nodes \[\d CONV_2D", printed)
        assert "[2 QUANTIZE, 1 ADD, 1 DEQUANTIZE, 1 SOFTMAX]: opgen does not serve such" in printed
        assert "not worth their flash within the budget" in printed
        sizes = re.search(r"(\S+) more bytes of flash \(up to (\S+) with clang\)", printed).groups()
        with_gcc, with_clang = (int(size.replace(",", "")) for size in sizes)
        assert with_gcc < with_clang <= 12_000
        assert "of a budget of 12,000" in printed
        assert "times fewer" in printed


def generate_net(folder, net, *outputs, **keys):
    path = project(folder, **keys)
    (folder / "net.tflite").write_bytes(net.finish(*outputs))
    result = run_cli("generate", path, "-o", folder / "generated")
    assert result.exit_code == 0, result.stderr
    return result


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
def test_a_quantize_that_only_flips_the_sign_is_left(tmp_path, target):
    net = Network()
    x = net.input((1, 400), (0.1, 131), "uint8")
    same, other = (net.fresh("QUANTIZE", [x], encoding=(0.1, zero)) for zero in (3, 4))
    back = net.node("QUANTIZE", [same], [net.like(x)])
    printed = generate_net(tmp_path, net, back, other, target=target).stdout
    assert "serves 1 of 3 nodes" in printed
    assert "(numbers 0, 2): no gain" in printed


def test_a_variable_as_an_output_and_a_second_subgraph_are_no_obstacle(tmp_path):
    net = Network()
    y = net.pooling(net.input((1, 8, 8, 8)))
    state = net.like(y)
    net.graph.tensors[state.number].isVariable = True
    net.subgraph()
    net.pooling(net.input((1, 6, 6, 8)))
    assert "serves 2 of 2 nodes [2 MAX_POOL_2D]" in generate_net(tmp_path, net, y, state).stdout


@pytest.mark.parametrize("strict", [False, True])
def test_strict_tells_of_a_node_that_the_firmware_will_refuse(tmp_path, strict):
    net = Network()
    y = net.convolution(net.convolution(net.input((1, 8, 8, 8)), 8), 8)
    net.graph.operators[1].builtinOptions.fusedActivationFunction = 4  # TANH
    said = generate_net(tmp_path, net, net.fresh("RELU", [y]), strict=strict).stderr
    assert ("which have no layer: node 1 (CONV_2D)\n" in said) == strict


def test_an_operator_has_its_registration_whatever_the_budget_leaves(tmp_path):
    net = Network()
    generate_net(tmp_path, net, net.pooling(net.input((1, 8, 8, 8))))
    names = "fully_connected", "add", "quantize", "dequantize"
    are_stock = " && ".join(f"opgen_register_{n}().invoke == tflite::stock().invoke" for n in names)
    adder = f"-DADD_OPS(r)=({are_stock} ? opgen_add_ops(r) : kTfLiteError)"
    assert in_micro(micro.build(tmp_path, PLAIN, adder), nodes(0)[6]) == "stock"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"flash_budget": 0}, "has no node that a flash_budget of 0 bytes pays for"),
        ({"flash_budget": 9000, "strict": True}, "as strict leaves no node"),
        ({"runtime": "executorch"}, "is a .tflite model, which executorch does not run"),
    ],
)
def test_a_model_that_cannot_be_served(tmp_path, keys, cause):
    result = run_cli("generate", project(tmp_path, **keys), "-o", tmp_path / "generated")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not (tmp_path / "generated").exists()


def test_an_import_for_a_runtime_copies_no_weights_of_a_product(tmp_path):
    (tmp_path / "net.tflite").write_bytes(content(0))
    path = tmp_path / "opgen.yaml"
    settings = "--runtime", "tflite_micro", "--target", TARGET, "-o", path
    assert run_cli("import", tmp_path / "net.tflite", *settings).exit_code == 0
    printed = run_cli("generate", path, "-o", tmp_path / "generated").stdout
    assert "The layers that the runtime calls add an estimated" in printed
    library = micro.build(tmp_path, PLAIN)
    for seed, depthwise in (0, "layer"), (1, "kernel"):
        servers = [in_micro(library, nodes(seed)[index]) for index in (2, 3, 7, 8, 9)]
        assert servers == [depthwise, *["open layer"] * 4]
