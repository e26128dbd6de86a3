"""Averages, means and depthwise convolutions in ExecuTorch programs."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary

import opgen

from support.constants import drawn_constants
from support.models import Import, assert_equal, assert_survives_mutations
from support.pte_models import exported, program, tensor

aten = torch.ops.aten


def imported(folder, cases):
    """Each case is a function and its inputs. Gives the import, and PyTorch's results."""

    def every_case(*flat):
        given = iter(flat)
        return [function(*(next(given) for _ in inputs)) for function, inputs in cases]

    flat = [item.clone() for _, inputs in cases for item in inputs]
    return Import(folder, ".pte", program(exported(every_case, *flat))), every_case(*flat)


def test_averages_match_pytorch_and_are_served(tmp_path):
    x, pooled = tensor([2, 3, 7, 8]), tensor([2, 3, 3, 4])
    cases = [
        (lambda x: F.avg_pool2d(x, [3, 2], [2, 1], [1, 0], True, False), [x]),
        (lambda x: F.max_pool2d(x, 2), [x]),
        (lambda x: F.avg_pool2d(x, 3, padding=1, divisor_override=5), [x]),
        (lambda x: F.avg_pool3d(x, [2, 1, 2]), [tensor([1, 2, 4, 3, 4])]),
        (lambda x: F.adaptive_avg_pool2d(x, [3, 2]), [x]),
        (lambda y: aten.avg_pool2d_backward(y, x, [2], [], [0], False, True, None), [pooled]),
        (lambda y: aten._adaptive_avg_pool2d_backward(y, x), [pooled]),
    ]
    done, expected = imported(tmp_path, cases)
    assert done.messages == ""
    assert [layer["name"] for layer in done.layers[:3]] == ["average1", "pool1", "average2"]
    results = done.run(*(x.numpy() for _, (x,) in cases))
    results[1] = results[1][0]
    for result, wanted in zip(results, expected, strict=True):
        assert_equal(result, wanted.numpy())


def test_means_work_on_the_programs_own_buffers(tmp_path):
    x = tensor([2, 3, 4, 5])
    cases = [
        (lambda x: F.adaptive_avg_pool2d(x, 1), [x]),
        (lambda x: x.mean((-1, -2)), [x]),
        (lambda x: x.mean(-1), [tensor([2, 3, 9])]),
        (lambda x: x.mean((1, 2)), [x]),
        (lambda x: x.mean(1, keepdim=True), [x]),
        (lambda x: x.mean(0), [x]),
        (lambda x: x.mean(), [x]),
    ]
    done, expected = imported(tmp_path, cases)
    served = [layer["op"].startswith("adaptive") for layer in done.layers]
    assert served == [True] * 3 + [False] * 4
    assert len(done.messages.splitlines()) == done.messages.count("will not serve") == 4
    buffers = [x.numpy() for _, (x,) in cases]
    for result, wanted in zip(done.run_in_memory(*buffers), expected, strict=True):
        np.testing.assert_allclose(result, wanted.numpy().ravel(), 1e-5, 1e-6)


def test_means_of_a_channels_last_tensor(tmp_path):
    """Export would copy the tensor to channels-first, so the program is edited."""
    x = tensor([2, 3, 4, 5])
    means = exported(lambda x: (x.mean((2, 3)), x.mean(1, keepdim=True), x.mean(2)), x)
    file = deserialize_pte_binary(program(means))
    (plan,) = file.program.execution_plan
    plan.values[plan.inputs[0]].val.dim_order = [0, 2, 3, 1]
    done = Import(tmp_path, ".pte", bytes(serialize_pte_binary(file)))
    assert "is left out: its output has dim order [0, 1, 2]" in done.messages
    assert done.layers[0]["op"] == "adaptive_avg_pool2d"
    results = done.run_in_memory(*[x.permute(0, 2, 3, 1).numpy()] * 2)
    for result, wanted in zip(results, (x.mean((2, 3)), x.mean(1)), strict=True):
        np.testing.assert_allclose(result, wanted.numpy().ravel(), 1e-5, 1e-6)


def test_a_float_depthwise_convolution_is_noted(tmp_path):
    inputs = [tensor([1, 2, 4, 4]), tensor([2, 1, 3, 3])]
    done, _ = imported(tmp_path, [(lambda x, w: F.conv2d(x, w, groups=2), inputs)])
    assert "note: opgen has no operator for: 1 grouped aten::convolution" in done.messages


CONSTANTS = drawn_constants(1, 8, [3, 2])
X = tensor([1, 4, 7, 6], "int8")


@pytest.fixture(scope="module")
def carrier():
    """A program that holds the tensors of a call. The backend needs Arm's tools to export."""
    arrays = [CONSTANTS["weight"][None], *(CONSTANTS[k] for k in ("bias", "multiplier", "shift"))]
    constants = [torch.tensor(array.ravel()).view(array.shape) for array in arrays]
    return program(exported(lambda x: [x + x, *(each + each for each in constants)], X))


def cortex_m_call(carrier, name, output_shape, arguments, has_scratch=True):
    """`arguments` takes the slots of the input, weight, bias, multiplier and shift."""
    file = deserialize_pte_binary(carrier)
    (plan,) = file.program.execution_plan
    calls = [step.instr_args for step in plan.chains[0].instructions]

    def add(value):
        if isinstance(value, list):
            value = schema.IntList([add(item) for item in value])
        kinds = {int: schema.Int, bool: schema.Bool, type(None): lambda _: schema.Null()}
        plan.values.append(schema.EValue(kinds.get(type(value), lambda same: same)(value)))
        return len(plan.values) - 1

    tensors = [plan.values[call.args[0]].val for call in (calls[0], *calls[-4:])]
    output = plan.values[calls[0].args[-1]].val
    output.sizes = output_shape
    for each in (tensors[0], output):
        if name.endswith("nhwc"):
            each.sizes = [each.sizes[axis] for axis in (0, 2, 3, 1)]
        else:
            each.dim_order = [0, 2, 3, 1]
    # The input also stands for the scratch tensor.
    values = *arguments(*tensors), *tensors[:has_scratch], output, output
    calls[0].args = [add(value) for value in values]
    operator = plan.operators[calls[0].op_index]
    operator.name, operator.overload = f"cortex_m::{name}", "out"
    del plan.chains[0].instructions[1:]
    return bytes(serialize_pte_binary(file))


def convolution(carrier, suffix="", has_bias=True, is_constant=True):
    def arguments(x, weight, bias, *scaling):
        weight, bias = weight if is_constant else x, bias if has_bias else None
        return x, weight, bias, [2, 1], [1, 0], [1, 2], 2, 27, -9, *scaling, -100, 120

    return cortex_m_call(carrier, f"quantized_depthwise_conv2d{suffix}", [1, 8, 4, 4], arguments)


@pytest.mark.parametrize(("suffix", "has_bias"), [("", True), ("_nhwc", False)])
def test_the_cortex_m_backends_convolution(tmp_path, carrier, suffix, has_bias):
    done = Import(tmp_path, ".pte", convolution(carrier, suffix, has_bias))
    assert (done.messages, done.layers[0]["name"], done.layers[0]["node"]) == ("", "conv1", 0)
    expected = opgen.reference.quantized_depthwise_conv2d(
        X.numpy(),
        **CONSTANTS | ({} if has_bias else {"bias": None}),
        stride=[2, 1],
        padding=[1, 0],
        dilation=[1, 2],
        input_zero_point=-27,
        output_zero_point=-9,
        activation_min=-100,
        activation_max=120,
    )
    assert_equal(done.run(X.numpy())[0], expected)


def test_that_convolution_in_cmsis_nns_place(tmp_path, carrier):
    options = "--runtime", "cmsis_nn", "--target", "cortex-m4"
    done = Import(tmp_path, ".pte", convolution(carrier), *options)
    assert done.messages == ""
    opgen.generate(done.project, tmp_path / "generated")
    assert "--wrap=arm_depthwise_conv_wrapper_s8" in (tmp_path / "generated/opgen.mk").read_text()


def test_computed_weights_are_left_out(tmp_path, carrier):
    done = Import(tmp_path, ".pte", convolution(carrier, is_constant=False))
    assert "is left out: its weight must be constant" in done.messages


@pytest.mark.parametrize("suffix", ["", "_nhwc"])
def test_the_cortex_m_backends_average(tmp_path, carrier, suffix):
    window = [3, 2], [2, 2], [1, 0], False
    name, unused = f"quantized_avg_pool2d{suffix}", (5, 2**30, 3)
    content = cortex_m_call(carrier, name, [1, 4, 4, 3], lambda x, *_: (x, *window, *unused))
    done = Import(tmp_path, ".pte", content)
    assert (done.messages, done.layers[0]["layout"]) == ("", "channels_last")
    assert_equal(done.run(X.numpy())[0], opgen.reference.quantized_avg_pool2d(X.numpy(), *window))


@pytest.mark.parametrize("has_scratch", [False, True], ids=["1.1 to 1.3", "1.4"])
@pytest.mark.parametrize("zero_point", [1, -128])
def test_that_average_before_it_had_a_ceil_mode(tmp_path, carrier, has_scratch, zero_point):
    window = [2, 2], [2, 2], [0, 0]

    def arguments(x, *_):
        return x, *window, zero_point, 2**30, 3

    content = cortex_m_call(carrier, "quantized_avg_pool2d", [1, 4, 3, 3], arguments, has_scratch)
    done = Import(tmp_path, ".pte", content, "--strict")
    assert_equal(done.run(X.numpy())[0], opgen.reference.quantized_avg_pool2d(X.numpy(), *window))


def test_fuzzing(tmp_path, carrier):
    assert_survives_mutations(tmp_path, ".pte", convolution(carrier), 100, "--force")
    mean = program(exported(lambda x: x.mean(1), tensor([2, 3, 4])))
    assert_survives_mutations(tmp_path, ".pte", mean, 100)
