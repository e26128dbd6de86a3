"""The rules of docs/operators.md, on small literal values, in the reference and in C."""

import numpy as np
import pytest

import opgen

from support.calls import assert_same_bits

NO_WINDOW = {"kernel_size": 2, "stride": 1, "padding": 1, "dilation": 2}


@pytest.fixture(scope="module", params=["reference", "portable"])
def ops(request):
    return opgen.reference if request.param == "reference" else opgen.load(target=request.param)


def floats(values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("size", "window", "expected"),
    [
        (5, {"kernel_size": 2, "padding": "valid"}, [1, 3]),
        (5, {"kernel_size": 2, "padding": "same"}, [1, 3, 4]),
        (6, {"kernel_size": 3, "stride": 2, "padding": "same"}, [2, 4, 5]),
        (5, {"kernel_size": 3, "stride": 2, "padding": "SAME"}, [1, 3, 4]),
        (4, {"kernel_size": 4, "stride": 1, "padding": "same"}, [2, 3, 3, 3]),
        (5, {"kernel_size": 2, "stride": 1, "dilation": 3, "padding": "same"}, [2, 3, 4, 2, 3]),
        (7, {"kernel_size": 1, "stride": 4, "padding": "same"}, [0, 4]),
        (4, {"kernel_size": 3, "stride": 1, "padding": [[2, 0]]}, [0, 1, 2, 3]),
        (4, {"kernel_size": 3, "stride": 1, "padding": [[0, 2]]}, [2, 3, 3, 3]),
        (4, {"kernel_size": 3, "stride": 2, "padding": [[0, 2]], "ceil_mode": True}, [2, 3]),
    ],
)
def test_padding_as_tensorflow_and_onnx_mean_it(ops, size, window, expected):
    values, indices = ops.max_pool1d_with_indices(floats([range(-size, 0)]), **window)
    assert indices.tolist() == [expected]
    assert (values + size).tolist() == [expected]


def test_a_flat_padding_list_is_per_axis_and_a_nested_one_has_pairs(ops):
    x = floats(np.zeros((1, 4, 4)))
    assert ops.max_pool2d_with_indices(x, 3, 1, [0, 1])[0].shape == (1, 2, 4)
    assert ops.max_pool2d_with_indices(x, 3, 1, [[0, 1]])[0].shape == (1, 3, 3)
    assert ops.max_pool2d_with_indices(x, 3, 1, [[2, 1], 0])[0].shape == (1, 5, 2)


def test_offset8_numbers_the_taps_of_the_whole_window(ops):
    x = floats([[[5, 1, 2], [0, 3, 9], [7, 4, 8]]])
    _, offsets = ops.max_pool2d_with_indices(x, (2, 3), (2, 2), 1, index="offset8")
    assert_same_bits(offsets, np.array([[[4, 4], [4, 1]]], np.uint8))


@pytest.mark.parametrize(
    ("index", "dtype", "empty"),
    [("int64", "int64", -1), ("int32", "int32", -1), ("offset8", "uint8", 255)],
)
class TestIndexFormats:
    def test_forward_backward_and_unpooling_agree(self, ops, index, dtype, empty):
        rng = np.random.default_rng(0)
        x = floats(rng.integers(0, 9, (2, 3, 9, 11)))
        window = {"kernel_size": (3, 2), "stride": (2, 1), "padding": 1, "dilation": (1, 2)}
        y, wide = opgen.reference.max_pool2d_with_indices(x, **window)
        gradient = floats(rng.standard_normal(y.shape))
        _, indices = ops.max_pool2d_with_indices(x, **window, index=index)
        assert indices.dtype == dtype
        assert_same_bits(
            ops.max_pool2d_with_indices_backward(
                gradient, x, **window, ceil_mode=False, indices=indices
            ),
            ops.max_pool2d_backward(gradient, x, **window),
        )
        unpooled = np.zeros((2, 3, 99), np.float32)
        np.put_along_axis(unpooled, wide.reshape(2, 3, -1), y.reshape(2, 3, -1), axis=-1)
        assert_same_bits(ops.max_unpool2d(y, indices, (9, 11), **window), unpooled.reshape(x.shape))

    def test_an_empty_window_is_marked_and_then_skipped(self, ops, index, dtype, empty):
        x = floats([[[4]]])
        y, indices = ops.max_pool2d_with_indices(x, **NO_WINDOW, index=index)
        assert (y.item(), indices.item()) == (-np.inf, empty)
        gradient = ops.max_pool2d_with_indices_backward(x, x, 2, 1, 1, 2, False, indices)
        assert gradient.item() == 0
        assert ops.max_unpool2d(x, indices, 1, **NO_WINDOW).item() == 0

    def test_an_index_outside_the_plane_is_refused(self, ops, index, dtype, empty):
        x, gradient = floats(np.zeros((1, 2, 2))), floats([[[1]]])
        for bad in (4, empty - 1):
            indices = np.array([[[bad]]], dtype)
            with pytest.raises(ValueError, match="outside its plane"):
                ops.max_pool2d_with_indices_backward(gradient, x, 2, 2, 0, 1, False, indices)
            with pytest.raises(ValueError, match="outside its plane"):
                ops.max_unpool2d(gradient, indices, 2, kernel_size=2)


def test_offset8_holds_a_window_of_255_and_no_more(ops):
    x = floats(np.arange(256).reshape(1, 16, 16))
    _, offsets = ops.max_pool2d_with_indices(x.reshape(1, 1, 256), (1, 255), 1, index="offset8")
    assert offsets.tolist() == [[[254, 254]]]
    with pytest.raises(ValueError, match="too large for offset8"):
        ops.max_pool2d_with_indices(x, 16, index="offset8")


def test_int32_refuses_a_plane_that_it_cannot_number():
    huge = np.broadcast_to(np.float32(0), (1, 2**16, 2**15 + 1))
    with pytest.raises(ValueError, match="too large for int32"):
        opgen.load().max_pool2d_with_indices(huge, 2, index="int32")


def test_the_backward_rounds_after_each_addition(ops):
    x = np.array([[0, 0, 1, 0, 0]], np.float16)
    gradient = np.array([[2048, 1, 1]], np.float16)
    assert ops.max_pool1d_backward(gradient, x, 3, 1).tolist() == [[0, 0, 2048, 0, 0]]
    assert ops.max_pool1d_backward(gradient[:, ::-1], x, 3, 1).tolist() == [[0, 0, 2050, 0, 0]]


def test_a_gradient_of_minus_zero_gives_plus_zero(ops):
    gradient = ops.max_pool2d_backward(floats([[[-0.0]]]), floats([[[1]]]), 1)
    assert_same_bits(gradient, floats([[[0.0]]]))


def test_adaptive_windows_overlap_where_sizes_do_not_divide(ops):
    x = floats([[1, 5, 2, 4, 3]])
    for size, expected in [
        (1, [1]),
        (3, [1, 1, 3]),
        ([None], [0, 1, 2, 3, 4]),
        (7, [0, 1, 1, 2, 3, 3, 4]),
    ]:
        values, indices = ops.adaptive_max_pool1d(x, size)
        assert indices.tolist() == [expected]
        assert_same_bits(values, x[:, expected])
    gradient = ops.adaptive_max_pool1d_backward(floats([[1, 2, 4]]), x, np.array([[1, 1, 3]]))
    assert gradient.tolist() == [[0, 3, 0, 4, 0]]


def test_unpooling_keeps_the_last_of_a_repeated_index(ops):
    unpooled = ops.max_unpool2d(floats([[[1, 2]]]), np.array([[[2, 2]]]), (1, 3))
    assert unpooled.tolist() == [[[0, 0, 2]]]


def test_the_clamp_follows_pooling_and_each_bound_is_optional(ops):
    x = np.array([[-128, -9, 0, 127]], np.int8)
    assert ops.quantized_max_pool1d(x, 2).tolist() == [[-9, 127]]
    assert ops.quantized_max_pool1d(x, 2, activation_min=-3).tolist() == [[-3, 127]]
    assert ops.quantized_max_pool1d(x, 2, activation_max=6).tolist() == [[-9, 6]]
    assert ops.quantized_max_pool1d(x[:, 3:], **NO_WINDOW, activation_min=5).item() == 5
    for low, high in [(1, 0), (-129, 0), (0, 128)]:
        with pytest.raises(ValueError, match="activation"):
            ops.quantized_max_pool1d(x, 2, activation_min=low, activation_max=high)
