"""What `opgen.load` accepts, and what it refuses before a pointer reaches C."""

import inspect
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opgen
from opgen import reference
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators

from support.calls import assert_same_bits, channels_last
from support.processes import run
from support.projects import write_project

X = np.random.default_rng(0).standard_normal((2, 3, 8, 10)).astype(np.float32)
X.flags.writeable = False
Y, INDICES = reference.max_pool2d_with_indices(X, 3, 2, 1)
WINDOW = (3, 2, 1, 1, False)


@pytest.fixture(scope="module")
def kernels():
    return opgen.load(target="portable")


def misaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


# Each holds the same values in other memory.
MEMORIES = {
    "channels-last": lambda a: channels_last(a, 2),
    "fortran": np.asfortranarray,
    "every other": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "sliced channels-last": lambda a: channels_last(np.concatenate([a, a], 1), 2)[:, :3],
    "misaligned": misaligned,
    "other byte order": lambda a: a.astype(a.dtype.newbyteorder()),
}


@pytest.mark.parametrize("memory", MEMORIES.values(), ids=MEMORIES)
def test_any_memory_gives_the_same_result(kernels, memory):
    assert_same_bits(kernels.max_pool2d_with_indices(memory(X), *WINDOW), (Y, INDICES))
    expected = reference.max_pool2d_with_indices_backward(Y, X, *WINDOW, memory(INDICES))
    for y, x, indices in [
        (memory(Y), X, INDICES),
        (Y, memory(X), INDICES),
        (Y, X, memory(INDICES)),
    ]:
        assert_same_bits(kernels.max_pool2d_with_indices_backward(y, x, *WINDOW, indices), expected)


def test_a_broadcast_array_is_read_as_its_values(kernels):
    x = np.broadcast_to(X[:1, :1], X.shape)
    assert_same_bits(
        kernels.max_pool2d_with_indices(x, 2), reference.max_pool2d_with_indices(x.copy(), 2)
    )


def test_channels_last_goes_in_with_no_copy_and_comes_out(kernels):
    x = channels_last(np.zeros((1, 16, 128, 128), np.float32), 2)
    kernels.max_pool2d_with_indices(x, 8)
    tracemalloc.start()
    results = kernels.max_pool2d_with_indices(x, 8)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    assert all(each.transpose(0, 2, 3, 1).flags.c_contiguous for each in results)


@pytest.mark.parametrize("leading", [(), (0,), (2, 1), (2, 3, 2), (3, 0)])
@pytest.mark.parametrize("memory", [np.copy, MEMORIES["channels-last"]], ids=["first", "last"])
def test_any_number_of_batch_axes(kernels, leading, memory):
    picks = np.arange(np.prod(leading, dtype=int)).reshape(leading) % 2
    x = memory(X[picks])
    y, indices = kernels.max_pool2d_with_indices(x, *WINDOW)
    assert_same_bits((y, indices), (Y[picks], INDICES[picks]))
    gradient = reference.max_pool2d_backward(Y, X, *WINDOW)[picks]
    assert_same_bits(kernels.max_pool2d_with_indices_backward(y, x, *WINDOW, indices), gradient)


@pytest.mark.parametrize("size", [2, [2], (2, 2), np.int64(2), np.array([2, 2])], ids=repr)
@pytest.mark.parametrize("stride", [None, [], ()], ids=repr)
def test_spellings_of_one_window(kernels, size, stride):
    results = kernels.max_pool2d_with_indices(self=X, stride=stride, kernel_size=size)
    assert_same_bits(results, reference.max_pool2d_with_indices(X, [2, 2], [2, 2]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"self": X.tolist()}, "NumPy array"),
        ({"self": X.astype(np.int32)}, "int32"),
        ({"self": X.astype(object)}, "object"),
        ({"self": X[0, 0]}, "channels"),
        ({"self": X[:, :0]}, "at least 1"),
        ({"self": X[:1]}, "grad_output must have shape"),
        ({"grad_output": Y.astype(np.float64)}, "grad_output must be float32"),
        ({"grad_output": Y.swapaxes(2, 3)}, "grad_output must have shape"),
        ({"indices": INDICES[..., :-1]}, "indices must have shape"),
        ({"indices": INDICES.astype(np.int16)}, "indices must be int64"),
        ({"indices": None}, "NumPy array"),
        ({"indices": INDICES + 2**32}, "outside its plane"),
        ({"kernel_size": 0}, "kernel_size must be at least 1"),
        ({"kernel_size": 3.0}, "integers"),
        ({"kernel_size": [3, 3, 3]}, "1 or 2 items"),
        ({"kernel_size": 2**32 + 3}, r"below 2\^31"),
        ({"kernel_size": 11}, "output is empty"),
        ({"stride": -2}, "stride must be at least 1"),
        ({"padding": True}, "integers"),
        ({"padding": -1}, "padding must be at least 0"),
        ({"padding": 3}, "span of 3"),
        ({"padding": "full"}, "'same' or 'valid'"),
        ({"padding": [[1, 1, 1]]}, "pair"),
        ({"dilation": 0}, "dilation must be at least 1"),
        ({"dilation": 2**30}, r"below 2\^31"),
        ({"ceil_mode": "no"}, "true or false"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_raises_even_after_a_good_call(kernels, change, words):
    good = {"grad_output": Y, "self": X, "indices": INDICES}
    good |= {"kernel_size": 3, "stride": 2, "padding": 1, "dilation": 1, "ceil_mode": False}
    for functions in (kernels, reference):
        functions.max_pool2d_with_indices_backward(**good)
        with pytest.raises(ValueError, match=words) as caught:
            functions.max_pool2d_with_indices_backward(**good | change)
        assert isinstance(caught.value, opgen.ArgumentError)


def test_a_list_that_changes_between_calls_is_read_again(kernels):
    size = [2, 2]
    kernels.max_pool2d_with_indices(X, size)
    size[1] = 5
    assert kernels.max_pool2d_with_indices(X, size)[0].shape == (2, 3, 4, 2)


def test_threads_share_one_object():
    pool = opgen.load(target="portable").max_pool2d_with_indices
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda n: pool(X + n, *WINDOW)[0], range(16)))
    assert_same_bits(results, [Y + n for n in range(16)])


@pytest.mark.parametrize("name", [op.name for op in window_operators(builtin_catalog().operators)])
def test_binding_and_reference_have_one_signature(kernels, name):
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return function.__name__, [
            (each.name, each.kind, each.default) for each in parameters if each.name != "rounding"
        ]

    assert described(getattr(kernels, name)) == described(getattr(reference, name))
    assert name in dir(kernels)


def test_a_misspelt_operator_gets_a_suggestion(kernels):
    with pytest.raises(AttributeError, match="did you mean 'max_pool2d'"):
        kernels.maxpool2d  # noqa: B018


def test_a_layer_takes_only_its_tensors_and_checks_them(tmp_path):
    layer = {"name": "layers", "op": "max_pool2d_with_indices", "shape": list(X.shape)}
    layer |= {"layout": "nhwc", "kernel_size": 3, "stride": 2, "padding": 1}
    pool = opgen.load(write_project(tmp_path, layers=[layer])).layers["layers"]
    for memory in MEMORIES.values():
        assert_same_bits(pool(memory(X)), (Y, INDICES))
    for arguments in [(X[:1],), (X.astype(np.float64),), (X.tolist(),), (X, X), ()]:
        with pytest.raises(opgen.ArgumentError):
            pool(*arguments)


def test_importing_opgen_and_its_commands_loads_no_optional_package():
    loaded = run(sys.executable, "-c", "import sys, opgen.cli; print(*sys.modules)").split()
    assert not {"torch", "executorch", "onnx", "onnxruntime", "tflite", "matplotlib"} & set(loaded)
