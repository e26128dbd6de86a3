"""What PyTorch's CPU kernels give for a harness case, on contiguous tensors."""

import ml_dtypes  # noqa: F401  It teaches NumPy the name bfloat16.
import numpy as np
import torch

from opgen.bench.peers import stem
from opgen.harness.cases.verdict import wrong_elements
from opgen.reference.indices import decode, encode

from support.calls import assert_same_bits
from support.pytorch_averages import average

aten = torch.ops.aten


def to_torch(array):
    """Through a flat copy, as one channel could otherwise keep channels-last strides."""
    bits = torch.tensor(array.ravel().view(f"i{array.itemsize}"))
    return bits.view(getattr(torch, array.dtype.name)).view(array.shape)


def to_numpy(tensor):
    bits = tensor.detach().contiguous().view(getattr(torch, f"int{tensor.itemsize * 8}"))
    return bits.numpy().view(str(tensor.dtype).removeprefix("torch."))


def pytorch_takes(geometry, op=""):
    """Its padding is symmetric and at most half the kernel, and huge windows take it for ever."""
    if op.startswith("avg_pool3d") and any(axis.kernel > axis.size for axis in geometry.axes):
        return False
    return len(geometry.leading) == 1 and all(
        axis.before == axis.after <= axis.kernel // 2 and max(axis.span, axis.stride) < 1000
        for axis in geometry.axes
    )


def assert_matches_pytorch(case, outputs, expected):
    note = f"{case.function.symbol} {case.function.operator.name} {case.params}"
    if case.function.operator.either_zero_ties:
        assert not wrong_elements(case, "output", outputs[0], expected[0]).any(), note
    else:
        assert_same_bits(outputs, expected, note)


def pytorch_outputs(case):
    torch.set_num_threads(1)
    geometry, inputs = case.geometry, dict(case.inputs)
    if "avg" in case.function.operator.name:
        return [to_numpy(average(case, {name: to_torch(x) for name, x in inputs.items()}))]
    if "indices" in inputs:
        inputs["indices"] = decode(inputs["indices"], geometry)
    if geometry.kind == "unpool":
        return [_unpool(geometry, inputs["self"], inputs["indices"])]
    if "self" in inputs:
        pool = _adaptive if geometry.kind == "adaptive" else _pool
        values, inputs["indices"] = pool(geometry, inputs["self"])
    if stem(case).endswith("backward"):
        return [_backward(geometry, inputs["grad_output"], inputs["indices"])]
    if case.scalars:
        return [to_numpy(to_torch(values).clamp(*case.scalars.values()))]
    index = case.function.index
    return [values, encode(inputs["indices"], geometry, index.name)] if index else [values]


def _window(geometry):
    window = geometry.arguments() | {"padding": [axis.before for axis in geometry.axes]}
    return [window[key] for key in ("kernel_size", "stride", "padding", "dilation", "ceil_mode")]


def _pool(geometry, x):
    pool = getattr(aten, f"max_pool{geometry.rank}d_with_indices")
    values, indices = pool(to_torch(x), *_window(geometry))
    # The one difference: where a window has no element, PyTorch's index lies outside it.
    empty = pool(torch.zeros(x.shape), *_window(geometry))[0].isinf()
    return to_numpy(values), indices.masked_fill(empty, -1).numpy()


def _adaptive(geometry, x):
    pool = getattr(aten, f"adaptive_max_pool{geometry.rank}d")
    if to_torch(x).is_floating_point():
        return tuple(map(to_numpy, pool(to_torch(x), geometry.sizes("pooled"))))
    # PyTorch has this only for floats, so it pools each integer's place in their order.
    distinct, places = np.unique(x, return_inverse=True)
    best, indices = pool(to_torch(places.astype(np.float64)), geometry.sizes("pooled"))
    return distinct[best.long().numpy()], indices.numpy()


def _backward(geometry, gradient, indices):
    # Adding +0 changes no sum that started at +0, so it stands for skipping index -1.
    gradient = to_torch(gradient).masked_fill(to_torch(indices) == -1, 0)
    source = torch.zeros(geometry.shape("full"), dtype=gradient.dtype)
    tensors, window = [gradient, source, to_torch(indices).clamp(min=0)], _window(geometry)
    if geometry.rank == 1:
        tensors = [tensor.unsqueeze(2) for tensor in tensors]
        window[:4] = [[one, *axis] for one, axis in zip((1, 1, 0, 1), window, strict=False)]
    rank = max(geometry.rank, 2)
    if geometry.kind == "adaptive":
        result = getattr(aten, f"adaptive_max_pool{rank}d_backward")(*tensors)
    else:
        backward = getattr(aten, f"max_pool{rank}d_with_indices_backward")
        result = backward(*tensors[:2], *window, tensors[2])
    return to_numpy(result.view(source.shape))


def _unpool(geometry, x, indices):
    """PyTorch unpools only floats and refuses -1: it moves element numbers, with a spare slot."""
    planes, size = geometry.batch * geometry.channels, int(np.prod(geometry.sizes("full")))
    shape = (planes, 1, 1, int(np.prod(geometry.sizes("pooled"))))
    numbers = torch.arange(1, x.size + 1, dtype=torch.float64).view(shape)
    slots = to_torch(np.where(indices == -1, size, indices)).view(shape)
    moved = aten.max_unpool2d(numbers, slots, [1, size + 1])[..., :size].long().numpy()
    return np.concatenate([np.zeros(1, x.dtype), x.ravel()])[moved].reshape(geometry.shape("full"))
