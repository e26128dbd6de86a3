"""A program with each call of ExecuTorch's Cortex-M backend that is a node, and its results."""

import numpy as np

from opgen import reference
from opgen.reference import elementwise

from support.constants import drawn_constants
from support.models import random_tensor
from support.pte_models import CHANNELS_LAST, Program

SHAPE = 1, 8, 10, 6
NODES = "quantize", "conv", "depthwise", "max", "average", "add", "broadcast", "linear", "tiny"


class Net:
    """Each node reads the inputs and is an output. The seed changes all that retraining does.

    `changes` has other arguments, by the node's name and their position. `dropped` are absent.
    """

    def __init__(
        self,
        seed=0,
        twin=False,
        order=CHANNELS_LAST,
        sums=False,
        changes=(),
        dropped=(),
        only=NODES,
    ):
        self._net, self._twin, self._changes = Program(), twin, dict(changes)
        self._only, self._outputs, self.expected = only, [], {}
        self._dropped = dropped
        floats = random_tensor(SHAPE, "float32") * 40
        floats.flat[:8] = [0.125, 0.375, -0.125, -0.625, 1e30, -np.inf, np.inf, np.nan]
        a, b = np.random.default_rng(0).integers(-128, 128, (2, *SHAPE), np.int8)
        rows = np.ascontiguousarray(a.reshape(3, 160))
        self.inputs = [*(x.transpose(CHANNELS_LAST) for x in (floats, a, b)), rows]
        x, first, second = (self._image(SHAPE, t, order) for t in ("float32", "int8", "int8"))
        self._net.inputs += [x, first, second]
        zero, out, limits = 5 - 9 * seed, 20 * seed - 3, (-100 - seed, 120)

        scale = 0.25 / (1 + 2 * seed)
        result = elementwise.quantize_per_tensor(floats, scale, zero)
        self._add("quantize", "quantize_per_tensor", result, x, scale, zero, -128, 127, 1)

        scratch, window = self._net.tensor([4], "uint8"), ([2, 1], [1, 0], [1, 2])
        weight, *others = _constants(seed, 12, [3, 2, 8])
        result = reference.quantized_conv2d(a, weight, *others, *window, zero, out, *limits)
        rest = -zero, out, *others[1:], *limits, scratch
        self._add("conv", "quantized_conv2d", result, first, weight, others[0], *window, *rest)

        weight, *others = _constants(seed, 16, [3, 2])
        weight = np.ascontiguousarray(np.moveaxis(weight, 0, -1))
        arguments = *others, *window, zero, out, *limits
        result = reference.quantized_depthwise_conv2d(a, weight, *arguments)
        arguments = weight[None], others[0], *window, 2, -zero, out, *others[1:], *limits, scratch
        self._add("depthwise", "quantized_depthwise_conv2d", result, first, *arguments)

        window = [3, 2], [2, 1], [1, 0]
        result = reference.max_pool2d(a, *window).clip(-9, 99)
        arguments = *window, [1, 1], False, zero, zero, -9, 99
        self._add("max", "quantized_max_pool2d", result, first, *arguments)
        result = reference.quantized_avg_pool2d(a, *window, True)
        arguments = *window, True, zero, 2**30, 1, scratch
        self._add("average", "quantized_avg_pool2d", result, first, *arguments)

        pixel = np.ascontiguousarray(b[:, :, :1, :1])
        scales = 2**30, 0, 2**30 + 2**28 * (1 + seed), -1, 2**30 + 77, -19
        for name, other, given in [("add", b, second), ("broadcast", pixel, pixel)]:
            result = elementwise.quantized_add(a, other, *scales, zero, 7, out, *limits)
            arguments = zero, *scales[:2], given, 7, *scales[2:4], out, *scales[4:], *limits
            self._add(name, "quantized_add", result, first, *arguments)

        weight, bias, multiplier, shift = _constants(seed, 24, [160])
        scales = np.full(24, multiplier[0]), np.full(24, shift[0])
        result = reference.quantized_linear(rows, weight, bias, *scales, zero, out, *limits)
        total = (bias - zero * weight.sum(1)).astype(np.int32)
        arguments = *([None, total] if sums else [bias, None]), -zero, 0, out
        arguments += [int(multiplier[0])], [int(shift[0])], *limits[::-1]
        self._add(
            "linear", "quantized_linear", result, self._net.input([3, 160]), weight, *arguments
        )

        # No layer is quicker than the backend's kernel.
        weight, *others = _constants(seed, 1, [1, 1, 8])
        arguments = weight, others[0], [10, 6], [0, 0], [1, 1], 0, 0, *others[1:], *limits, scratch
        result = reference.quantized_conv2d(a, weight, *others, [10, 6], 0, 1, 0, 0, *limits)
        self._add("tiny", "quantized_conv2d", result, first, *arguments)
        self.content = self._net.finish(*self._outputs)

    def _image(self, sizes, dtype="int8", order=CHANNELS_LAST):
        if self._twin:
            return self._net.tensor([sizes[axis] for axis in CHANNELS_LAST], dtype)
        return self._net.tensor(sizes, dtype, order)

    def _add(self, node, name, result, *arguments):
        if node not in self._only or (self._twin and node == "broadcast"):
            return
        arguments = [self._changes.get((node, at), each) for at, each in enumerate(arguments)]
        arguments = [each for at, each in enumerate(arguments) if (node, at) not in self._dropped]
        is_image = result.ndim == 4
        output = self._image(result.shape) if is_image else self._net.tensor(result.shape)
        name += "_nhwc" * (self._twin and name.endswith("2d"))
        self._outputs.append(self._net.call(name, *arguments, output))
        self.expected[node] = (result.transpose(CHANNELS_LAST) if is_image else result).ravel()


def _constants(seed, channels, sizes):
    drawn = drawn_constants(seed, channels, sizes)
    weight = np.ascontiguousarray(np.moveaxis(drawn["weight"], -1, 0))
    return weight, drawn["bias"], drawn["multiplier"], drawn["shift"]
