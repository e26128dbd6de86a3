"""A bad parameter or index is an error of the runtime, with its cause in the log."""

import pytest
import torch
from executorch.exir import schema
from torch.nn import functional as F

from support.programs import Loaded, assert_same, aten, export, tied, with_argument

INVALID_ARGUMENT, INVALID_PROGRAM = "0x12", "0x23"
KERNEL_SIZE, STRIDE, PADDING, DILATION, CEIL_MODE = range(1, 6)
X = tied(1, 2, 8, 8)


@pytest.fixture(scope="module")
def forward():
    return export(torch.nn.MaxPool2d(3, 2, 1, return_indices=True), X)


@pytest.fixture
def refused(capfd):
    def check(program, inputs, cause, code=INVALID_ARGUMENT):
        with pytest.raises(RuntimeError, match=code):
            program.run(*inputs, on=[])
        assert cause in capfd.readouterr().err

    return check


@pytest.mark.parametrize(
    ("position", "value", "cause"),
    [
        (STRIDE, [0, 0], "stride is below 1"),
        (STRIDE, [2, -1], "stride is below 1"),
        (STRIDE, [2, 2, 2], "stride must have one item, or one for each"),
        (STRIDE, [2**32 + 2, 2], "stride does not fit 32 bits"),
        (STRIDE, [1, 1], "output does not have the shape"),
        (KERNEL_SIZE, [], "kernel_size must have one item"),
        (KERNEL_SIZE, [0, 3], "kernel_size is below 1"),
        (KERNEL_SIZE, [11, 3], "the window is larger than the padded input"),
        (KERNEL_SIZE, [-(2**63), 3], "kernel_size does not fit 32 bits"),
        (PADDING, [-1, 1], "padding is negative"),
        (PADDING, [2**31 - 1, 1], "padding is negative, or not below"),
        (DILATION, [0, 1], "dilation is below 1"),
        (DILATION, [2**31 - 1, 1], "too large"),
    ],
)
def test_a_bad_window(forward, refused, position, value, cause):
    refused(Loaded(with_argument(forward, position, value)), [X], cause)


@pytest.mark.parametrize(
    ("position", "value"),
    [(0, schema.Int(1)), (STRIDE, schema.Double(2.0)), (CEIL_MODE, schema.Null()), (7, [1])],
)
def test_an_argument_of_the_wrong_type(forward, refused, position, value):
    program = Loaded(with_argument(forward, position, value))
    refused(program, [X], f"argument {position} is missing, or has the wrong", INVALID_PROGRAM)


def test_an_index_outside_the_plane(refused):
    window = [2, 2], [2, 2], [0, 0], [1, 1], False

    def backward(values, indices, x):
        return aten.max_pool2d_with_indices_backward.default(values, x, *window, indices)

    def unpool(values, indices, x):
        return F.max_unpool2d(values, indices, 2)

    values, indices = aten.max_pool2d_with_indices(X, *window)
    spoiled = indices.clone()
    for function, name in [
        (backward, "max_pool2d_with_indices_backward"),
        (unpool, "max_unpool2d"),
    ]:
        program = Loaded(export(function, values, indices, X, preserve=[aten.max_unpool2d.default]))
        for index in (64, -2, 2**40, -(2**63)):
            spoiled[0, 1, 3, 2] = index
            refused(program, [values, spoiled, X], "an index lies outside its plane")
        outputs = program.run(values, indices, X, on=[f"{name}_f32_nchw"])
        assert_same(outputs, function(values, indices, X))


def test_a_gradient_of_the_wrong_shape(refused):
    def backward(grad, x, indices):
        window = [2, 2], [2, 2], [0, 0], [1, 1], False
        return aten.max_pool2d_with_indices_backward.default(grad, x, *window, indices)

    values, indices = aten.max_pool2d_with_indices(X, [2, 2])
    pte = with_argument(export(backward, values, X, indices), 3, [1, 1])
    refused(Loaded(pte), [values, X, indices], "grad_output does not have the shape")


@pytest.mark.parametrize(
    ("size", "cause"),
    [([0, 3], "size below 1"), ([2**31 - 1] * 2, "too large"), ([4, 4], "does not have the shape")],
)
def test_a_bad_output_size(refused, size, cause):
    pte = export(torch.nn.AdaptiveMaxPool2d(3, return_indices=True), X)
    refused(Loaded(with_argument(pte, 1, size)), [X], cause)
