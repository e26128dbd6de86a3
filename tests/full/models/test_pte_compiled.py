"""Whole programs of ExecuTorch's Cortex-M backend."""

import numpy as np
import pytest
import torch
from executorch.exir import ExecutorchBackendConfig, schema, to_edge
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

import opgen
from opgen import reference
from opgen.base.errors import FileError
from opgen.models.compiling import load_project

from support.models import assert_equal, random_tensor
from support.projects import run_cli
from support.pte_models import CHANNELS_LAST, Program, exported, program, tensor
from support.strict import strict_compiler

INT8 = -128, 127, 1


def saved(tmp_path, content):
    (tmp_path / "net.pte").write_bytes(content)
    return tmp_path / "net.pte"


def outputs(tmp_path, content, *inputs):
    with strict_compiler():
        return opgen.load(saved(tmp_path, content)).net(*inputs)


def steps(tmp_path):
    (model,) = load_project(tmp_path / "net.pte").models
    return [node.op for node in model.graph.nodes if not node.is_view]


def test_a_network_takes_its_own_shapes_and_dim_order(tmp_path):
    net, x = Program(), random_tensor([2, 3, 4, 5], "float32")
    filters, weight = random_tensor([3, 3, 3, 1], "int8"), random_tensor([4, 3], "int8")
    scales = np.full(3, 2**30, np.int32), np.full(3, -7, np.int32)

    def image(*sizes):
        return net.tensor(sizes, order=CHANNELS_LAST)

    source, scratch = net.input(x.shape, "float32", CHANNELS_LAST), net.tensor([8], "uint8")
    y = net.call("quantize_per_tensor", source, 1 / 32, 5, *INT8, image(*x.shape))
    y = net.call("pad", y, [0, 1, 0, 0], [0, 0, 2, 0], 5, image(2, 3, 5, 7))
    window = [1, 1], [0, 0], [1, 1]
    arguments = filters, None, *window, -5, 2, *scales, -128, 127, scratch
    y = net.call("quantized_conv2d", y, *arguments, image(2, 3, 3, 5))
    arguments = [3, 5], [1, 1], [0, 0], False, 2, 0, 0, scratch
    y = net.call("quantized_avg_pool2d", y, *arguments, image(2, 3, 1, 1))
    arguments = weight, None, None, -2, 0, 1, [2**30], [-4], 127, -128
    y = net.call("quantized_linear", net.tensor([2, 3], over=y), *arguments, net.tensor([2, 4]))
    content = net.finish(y, output0_scale=0.25, output0_zp=1)

    q = np.pad(
        (np.rint(x * 32) + 5).astype(np.int8), [[0, 0], [0, 0], [1, 0], [0, 2]], constant_values=5
    )
    q = reference.quantized_conv2d(q, filters, None, *scales, *window, 5, 2)
    q = reference.quantized_avg_pool2d(q, [3, 5]).reshape(2, 3)
    scales = np.full(4, 2**30, np.int32), np.full(4, -4, np.int32)
    expected = reference.quantized_linear(q, weight, None, *scales, 2, 1)
    assert_equal(outputs(tmp_path, content, x), expected)
    assert "quantized_depthwise_conv2d" in steps(tmp_path)
    assert run_cli("generate", tmp_path / "net.pte", "-o", tmp_path / "c").exit_code == 0
    header = (tmp_path / "c/include/opgen.h").read_text()
    assert "OPGEN_NET_INPUT0_SHAPE {2, 3, 4, 5}" in header
    assert "OPGEN_NET_INPUT0_DIM_ORDER {0, 2, 3, 1} /* in memory it is [2][4][5][3] */" in header
    assert "OPGEN_NET_OUTPUT0_SCALE 2.50000000e-01f" in header


def test_the_backends_own_arithmetic(tmp_path):
    net = Program()
    x, a, b = net.input([8], "float32"), net.input([8]), net.input([8])

    def call(name, *arguments, dtype="int8"):
        return net.call(name, *arguments, net.tensor([8], dtype))

    floats = call("dequantize_per_tensor", a, 0.5, 0, *INT8, dtype="float32")
    floats = call("aten::hardtanh", floats, 0, 6, dtype="float32")
    results = {
        # A half goes to the even side.
        call("quantize_per_tensor", x, 0.5, 3, -127, 127, 1): [3, 5, 5, 1, 127, -127, -127, 3],
        call("quantized_activation", a, np.arange(127, -129, -1, np.int8)): [
            *(127, 3, -1, -2, -4, -6, -14, -128)
        ],
        call("quantized_div", a, 0, b, 0, 1, 1.0): [-63, -1, 1, 1, 3, -2, 14, 2],
        # A difference, and the product of a hard swish.
        call("quantized_add", a, 0, 2**30, 0, b, 0, -(2**30), 0, 0, 2**30, -18, -128, 127): [
            *(-128, -6, -9, 1, 1, 7, 12, 0)
        ],
        call("quantized_mul", a, 0, b, -256, 0, 2**30, -7): [-128, -4, 0, 1, 3, 5, 13, 127],
        call("maximum", a, np.array(2, np.int8)): [2, 2, 2, 2, 3, 5, 13, 127],
        call("aten::clamp", a, None, 4): [-128, -4, 0, 1, 3, 4, 4, 4],
        call("softmax", b, -1, 0, -128, 2**30, 26, -31): [*[-128] * 7, 127],
        call("quantize_per_tensor", floats, 1.0, 0, *INT8): [0, 0, 0, 0, 2, 2, 6, 6],
    }
    inputs = (
        np.float32([0.25, 0.75, 1.25, -0.75, 1e30, -64.9, -np.inf, np.nan]),
        np.int8([-128, -4, 0, 1, 3, 5, 13, 127]),
        np.int8([2, 2, 9, 0, 2, -2, 1, 127]),
    )
    found = outputs(tmp_path, net.finish(*results), *inputs)
    assert [each.tolist() for each in found] == [*results.values()]
    assert "dequantize" not in steps(tmp_path)


def test_a_tensor_of_channels_repeats_over_the_pixels(tmp_path, caplog):
    net, x, gains = Program(), random_tensor([1, 3, 2, 2], "int8") // 4, np.int8([1, -2, 3])
    source, y = net.input(x.shape, order=CHANNELS_LAST), net.tensor(x.shape, order=CHANNELS_LAST)
    gains = gains.reshape(1, 3, 1, 1)
    net.call("quantized_mul", gains, 0, source, 0, 0, 2**30, 1, y)
    assert_equal(outputs(tmp_path, net.finish(y), x), x * gains)
    assert "dim order" not in caplog.text


def test_where_the_backend_ignores_a_dim_order_so_does_the_c(tmp_path, caplog):
    net, x = Program(), random_tensor([1, 3, 2, 4], "int8")
    source = net.input(x.shape, order=CHANNELS_LAST)
    y = net.call("transpose", source, [0, 1, 3, 2], net.tensor([1, 3, 4, 2]))
    in_memory = x.transpose(CHANNELS_LAST).reshape(x.shape)
    assert_equal(outputs(tmp_path, net.finish(y), x), in_memory.swapaxes(2, 3))
    assert "node 0 (cortex_m::transpose): ExecuTorch ignores a dim order" in caplog.text


def test_the_copies_of_an_export_give_pytorchs_results(tmp_path, caplog):
    def copies(x):
        first, rest = x.split([1, 3], 1)
        flat = x.contiguous().view(2, -1)
        pooled = torch.max_pool2d(x, 2, ceil_mode=True)
        moved = x.permute(0, 3, 1, 2), x[:, 1:, ::2], x[:, -1], flat[1].unsqueeze(0)
        return torch.cat([rest, x, first], 1), pooled, *moved

    x = tensor([2, 4, 3, 5], "int8", torch.channels_last)
    found = outputs(tmp_path, program(exported(copies, x)), x.numpy())
    for ours, theirs in zip(found, copies(x), strict=True):
        assert_equal(ours, theirs.numpy())
    assert "dim order" not in caplog.text


def test_a_buffer_is_a_state(tmp_path):
    class Window(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("past", torch.tensor([7, 8], dtype=torch.int8))

        def forward(self, x):
            window = torch.cat([self.past, x])
            self.past.copy_(window[1:])
            return window

    edge = to_edge(torch.export.export(Window(), (tensor([1], "int8"),)))
    keeping = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(["past"])])
    net = opgen.load(saved(tmp_path, edge.to_executorch(keeping).buffer)).net
    assert [net(np.int8([n])).tolist() for n in (1, 2)] == [[7, 8, 1], [8, 1, 2]]
    net.reset()
    assert net(np.int8([3])).tolist() == [7, 8, 3]


def test_a_refusal_names_every_node(tmp_path):
    net = Program()
    x = net.call("aten::sin", net.input([4], "float32"), net.tensor([4], "float32"))
    x = net.call("quantize_per_tensor", x, 0.5, 0, *INT8, net.tensor([4]))
    x = net.call("quantized_batch_matmul", x, net.tensor([4]))
    x = net.call("maximum", x, net.tensor([4]), net.tensor([4]))
    x = net.call("softmax", x, 0, 0, -128, 2**30, 26, -5, net.tensor([4]))
    x = net.call("aten::relu", x, net.tensor([4]))
    net[x].shape_dynamism = schema.TensorShapeDynamism.DYNAMIC_BOUND
    result = run_cli("generate", saved(tmp_path, net.finish(x)), "-o", tmp_path / "c")
    assert (result.exit_code, (tmp_path / "c").exists()) == (2, False)
    for cause in (
        "node 0 (aten::sin): it is not quantized",
        "node 2 (cortex_m::quantized_batch_matmul): opgen has no such operator",
        "node 3 (cortex_m::maximum): nothing writes value",
        "node 4 (cortex_m::softmax): its diff_min",
        "node 5 (aten::relu): its sizes vary",
    ):
        assert cause in result.stderr


def test_a_damaged_program_gives_a_message(tmp_path):
    net, rng, refused = Program(), np.random.default_rng(0), 0
    x = net.call(
        "quantize_per_tensor", net.input([2, 3], "float32"), 0.5, 0, *INT8, net.tensor([2, 3])
    )
    x = net.call("pad", net.tensor([3, 2], over=x), [0] * 4, [0, 0, 1, 0], 5, net.tensor([4, 2]))
    x = net.call("aten::slice_copy", x, 1, 0, 2, 2, net.tensor([4, 1]))
    content = net.finish(net.call("quantized_mul", x, 0, x, 0, 0, 2**30, 1, net.tensor([4, 1])))
    for _ in range(60):
        damaged = bytearray(content)
        damaged[rng.choice(np.flatnonzero(damaged))] = rng.choice([0, 1, 2, 0x80, 0xFF])
        try:
            load_project(saved(tmp_path, damaged))
        except FileError:
            refused += 1
    assert 0 < refused < 60
    with pytest.raises(FileError, match="truncated"):
        load_project(saved(tmp_path, content[:-40]))
