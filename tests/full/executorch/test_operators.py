"""Unmodified programs in the real runtime, against eager PyTorch on contiguous tensors."""

import pytest
import torch
from executorch.extension.pybindings import portable_lib
from torch.export import Dim
from torch.nn import functional as F

from opgen.schema.catalog import builtin_catalog

from support.programs import Loaded, assert_same, aten, channels_last, export, operators_of, tied

LAYOUTS = {"nchw": lambda x: x, "nhwc": channels_last}


def pool(x):
    return F.max_pool2d_with_indices(x, (3, 2), (2, 1), (1, 0), (1, 2), ceil_mode=True)


def check(function, *inputs, on, layout="nchw", **options):
    placed = passed = [channels_last(x) if layout.endswith("c") else x for x in inputs]
    if layout == "ndhwc":
        # The Python binding refuses these strides, so the same bytes go as a contiguous tensor.
        passed = [x.movedim(1, -1).view(x.shape) for x in placed]
    outputs = Loaded(export(function, *placed, **options)).run(*passed, on=on)
    assert_same(outputs, function(*inputs))


def backward(rank, *window):
    operator = getattr(aten, f"max_pool{rank}d_with_indices_backward").default
    return lambda grad, x, indices: operator(grad, x, *window, indices)


def test_nan_wins():
    x = torch.tensor([1, torch.nan, 3, 2]).view(1, 1, 2, 2)
    program = Loaded(export(torch.nn.MaxPool2d(2, return_indices=True), x))
    value, index = program.run(x, on=["max_pool2d_with_indices_f32_nchw"])
    assert value.isnan().item()
    assert index.item() == 1


@pytest.mark.parametrize(("layout", "first"), [("nchw", 0), ("nhwc", 1)])
def test_every_type(layout, first):
    dtypes = list(builtin_catalog().dtypes.values())[first::2]
    inputs = [tied(2, 5, 13, 12, dtype=getattr(torch, dtype.name)) for dtype in dtypes]
    names = [f"max_pool2d_with_indices_{dtype.suffix}_{layout}" for dtype in dtypes]

    def pools(*tensors):
        return [result for x in tensors for result in pool(x)]

    check(pools, *inputs, layout=layout, on=names)


def test_unbatched():
    check(pool, tied(3, 9, 8), on=["max_pool2d_with_indices_f32_nchw"])


def test_an_empty_batch():
    check(pool, tied(0, 3, 9, 8), on=["max_pool2d_with_indices_f32_nchw"])


def test_channels_last_with_one_channel():
    check(pool, tied(2, 1, 9, 8), layout="nhwc", on=["max_pool2d_with_indices_f32_nchw"])


@pytest.mark.parametrize("shape", [(2, 3, 17), (3, 17)])
def test_1d(shape):
    function = torch.nn.MaxPool1d(3, 2, 1, return_indices=True)
    check(function, tied(*shape), on=["max_pool2d_with_indices_f32_nchw"])


@pytest.mark.parametrize(
    ("shape", "layout"),
    [((2, 3, 6, 7, 8), "ncdhw"), ((3, 6, 7, 8), "ncdhw"), ((2, 3, 6, 7, 8), "ndhwc")],
)
def test_3d(shape, layout):
    function = torch.nn.MaxPool3d((2, 3, 3), 2, (0, 1, 1), return_indices=True)
    names = [f"max_pool3d_with_indices_f32_{layout}"]
    check(function, tied(*shape), layout=layout, on=names)


def test_an_empty_stride_and_lists_of_one():
    def function(x):
        return aten.max_pool2d_with_indices.default(x, [3], [], [1], [1])

    check(function, tied(1, 2, 9, 8), on=["max_pool2d_with_indices_f32_nchw"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_dynamic_shapes(layout):
    def function(x):
        return F.max_pool2d_with_indices(x, 3, 2, 1)

    axes = {0: Dim("n", max=4), 2: Dim("h", min=4, max=20), 3: Dim("w", min=4, max=20)}
    place = LAYOUTS[layout]
    program = Loaded(export(function, place(tied(2, 3, 9, 10)), dynamic=(axes,)))
    for shape in [(4, 3, 20, 20), (1, 3, 4, 7), (3, 3, 15, 6)]:
        x = tied(*shape)
        outputs = program.run(place(x), on=[f"max_pool2d_with_indices_f32_{layout}"])
        assert_same(outputs, function(x))


@pytest.mark.parametrize(
    ("dtype", "suffix", "layout"),
    [(torch.float32, "f32", "nchw"), (torch.float16, "f16", "nhwc")],
)
def test_backward_gives_the_same_each_time(dtype, suffix, layout):
    x = tied(2, 5, 9, 8, dtype=dtype)
    window = [3, 3], [2, 1], [1, 1], [1, 1], False
    pooled, indices = aten.max_pool2d_with_indices(x, *window)
    grad = torch.randn(pooled.shape, generator=torch.Generator().manual_seed(0)).to(dtype)
    function = backward(2, *window)
    placed = [LAYOUTS[layout](tensor) for tensor in (grad, x, indices)]
    program = Loaded(export(function, *placed))
    for _ in range(3):
        outputs = program.run(*placed, on=[f"max_pool2d_with_indices_backward_{suffix}_{layout}"])
        assert_same(outputs, function(grad, x, indices))


def test_backward_takes_tensors_in_different_layouts():
    x = tied(2, 5, 9, 8)
    window = [2, 2], [1, 1], [0, 0], [1, 1], False
    pooled, indices = aten.max_pool2d_with_indices(x, *window)
    grad = torch.arange(pooled.numel(), dtype=torch.float32).view(pooled.shape)
    function = backward(2, *window)
    for placed, layout in [
        ((grad, channels_last(x), channels_last(indices)), "nhwc"),  # An input is copied.
        ((grad, channels_last(x), indices), "nchw"),  # The output is.
    ]:
        names = [f"max_pool2d_with_indices_backward_f32_{layout}"]
        outputs = Loaded(export(function, *placed)).run(*placed, on=names)
        assert_same(outputs, function(grad, x, indices))


@pytest.mark.parametrize("layout", ["ncdhw", "ndhwc"])
def test_3d_backward(layout):
    x = tied(2, 3, 5, 6, 7)
    window = [2, 3, 3], [1, 2, 2], [0, 1, 1], [1, 1, 1], False
    pooled, indices = aten.max_pool3d_with_indices(x, *window)
    names = [f"max_pool3d_with_indices_backward_f32_{layout}"]
    grad = tied(*pooled.shape, seed=1)
    check(backward(3, *window), grad, x, indices, layout=layout, on=names)


@pytest.mark.parametrize(
    ("shape", "size", "layout"),
    [
        ((2, 3, 11, 9), [4, 5], "nchw"),
        ((2, 3, 11, 9), [4, 5], "nhwc"),
        ((1, 2, 5, 7, 6), [2, 3, 4], "ncdhw"),
    ],
)
def test_adaptive_and_its_backward(shape, size, layout):
    name = f"adaptive_max_pool{len(size)}d"
    forward, reverse = getattr(aten, name).default, getattr(aten, f"{name}_backward").default

    def function(x):
        values, indices = forward(x, size)
        return values, indices, reverse(values, x, indices)

    names = [f"{name}_f32_{layout}", f"{name}_backward_f32_{layout}"]
    check(function, tied(*shape), layout=layout, on=names)


@pytest.mark.parametrize(
    ("shape", "layout"),
    [((2, 3, 8, 6), "nchw"), ((2, 3, 8, 6), "nhwc"), ((1, 2, 4, 6, 4), "ncdhw")],
)
def test_unpooling(shape, layout):
    rank = len(shape) - 2
    values, indices = getattr(F, f"max_pool{rank}d_with_indices")(tied(*shape), 2)
    check(
        getattr(torch.nn, f"MaxUnpool{rank}d")(2),
        values,
        indices,
        layout=layout,
        preserve=[getattr(aten, f"max_unpool{rank}d").default],
        # Export plans a contiguous output, whatever the inputs' layout.
        on=[f"max_unpool{rank}d_f32_{'nchw' if rank == 2 else 'ncdhw'}"],
    )


def test_opgens_own_operators():
    import opgen.torch  # noqa: F401

    def function(x):
        values = torch.ops.opgen.max_pool1d(x, [3], [2])
        return values, torch.ops.opgen.max_pool1d_backward(values, x, [3], [2])

    x = tied(2, 3, 11)
    pte = export(function, x)
    assert operators_of(pte) == ["opgen::max_pool1d.out", "opgen::max_pool1d_backward.out"]
    outputs = Loaded(pte).run(x, on=["max_pool1d_f32_ncw", "max_pool1d_backward_f32_ncw"])
    values, indices = F.max_pool1d_with_indices(x, 3, 2)
    assert_same(outputs, [values, torch.zeros_like(x).scatter_add(2, indices, values)])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_do_not_depend_on_the_threads(layout):
    window = [3, 3], [2, 2], [1, 1], [1, 1], False

    def function(x):
        values, indices = aten.max_pool2d_with_indices.default(x, *window)
        return values, indices, backward(2, *window)(values, x, indices)

    x = tied(1, 35, 131, 127)
    placed = LAYOUTS[layout](x)
    program = Loaded(export(function, placed))
    names = [f"max_pool2d_with_indices{end}_f32_{layout}" for end in ("", "_backward")]
    for threads in (5, 2, 1):
        portable_lib._unsafe_reset_threadpool(threads)
        assert_same(program.run(placed, on=names), function(x))
