"""Seeded layers of the elementwise operators, softmax and the copies."""

import numpy as np

from opgen.reference.requantize import quantize_scale

BROADCASTS = [
    ([3, 37], [3, 37]),
    ([2, 5, 7], [7]),
    ([1, 6], [5, 1]),
    ([], [21]),
    ([2, 3, 9], [2, 1, 1]),
]


def scale(real, stem=""):
    multiplier, shift = quantize_scale(real)
    return {f"{stem}multiplier": multiplier, f"{stem}shift": shift}


def layer(op, shape, dtype="int8", others=(), **arguments):
    shapes = {f"other{n if n > 1 else ''}": other for n, other in enumerate(others, start=1)}
    keys = {"op": op, "dtype": dtype, "shape": shape, "arguments": arguments}
    return keys | ({"shapes": shapes} if shapes else {})


def sum_arguments(first, second, output, left=20):
    """From three scales."""
    common = 2 * max(first, second)
    inputs = scale(first / common, "input_") | scale(second / common, "other_")
    return inputs | scale(common / output / 2**left)


def zero_points(rng, *names):
    return {f"{name}_zero_point": int(rng.integers(-128, 128)) for name in names}


def pair_layers(seed, count):
    rng = np.random.default_rng(seed)
    for number in range(count):
        op = ["quantized_add", "quantized_mul", "quantized_sub"][number % 3]
        shape, other = BROADCASTS[number % len(BROADCASTS)]
        first, second, output = rng.uniform(0.02, 0.1, 3).tolist()
        arguments = sum_arguments(first, second, output)
        if op == "quantized_mul":
            arguments = scale(first * second / output / 4)
        arguments |= zero_points(rng, "input", "other", "output")
        if number % 4 == 3:
            arguments |= {"activation_min": -90, "activation_max": 101}
        yield layer(op, shape, others=[other], **arguments)


def other_layers(seed):
    rng = np.random.default_rng(seed)

    def ends():
        return zero_points(rng, "input", "output")

    yield layer("quantize", [5, 41], "float32", scale=rng.uniform(0.01, 0.03), zero_point=-9)
    yield layer("quantize", [67], "float32", scale=1 / 64, zero_point=99, output_dtype="uint8")
    yield layer("quantize", [67], "float32", scale=1e-4, output_dtype="int16")
    yield layer("quantize", [67], "float32", scale=1e-42)
    yield layer("dequantize", [300], scale=0.031, zero_point=-7)
    yield layer("dequantize", [9], "int16", scale=3e-5, zero_point=5)
    yield layer("requantize", [259], **scale(1), input_zero_point=-128, output_dtype="uint8")
    yield layer("requantize", [99], "uint8", **scale(0.11), input_zero_point=131)
    yield layer("requantize", [259], **scale(rng.uniform(0.5, 3)), **ends()) | {"in_place": True}
    yield layer("requantize", [99], **scale(300.7), **ends(), output_dtype="int16")
    yield layer("requantize", [99], "int32", **scale(3e-8), input_zero_point=-(2**31))
    yield layer("requantize", [99], "int16", **scale(9e4), output_dtype="int32")
    yield layer("quantized_relu", [300], **scale(1.7), **scale(0.2, "negative_"), **ends())
    leak = {"negative_multiplier": -(2**30), "negative_shift": -1}
    yield layer("quantized_relu", [99], "int16", **scale(0.7), **leak, activation_max=9000)
    yield layer("quantized_sigmoid", [1], input_scale=0.08, input_zero_point=20)
    yield layer("quantized_tanh", [299], input_scale=0.02)
    yield layer("quantized_hardswish", [37], input_scale=0.05, output_scale=0.03, **ends())
    slopes = scale(1.2) | scale(0.004, "negative_") | zero_points(rng, "other")
    yield layer("quantized_prelu", [9, 5], others=[[5]], **slopes, **ends())
    yield layer("quantized_add", [99], "int16", **sum_arguments(0.3, 0.2, 0.4, left=15))
    yield layer("quantized_sub", [99], **sum_arguments(0.5, 0.25, 1))
    yield layer("quantized_sub", [99], **sum_arguments(0.5, 0.21, 1e-9))
    yield layer("quantized_mul", [99], "int16", **scale(4e-5))
    yield layer("quantized_mul", [99], **scale(1.3))
    yield layer("maximum", [4, 9], others=[[9]])
    yield layer("minimum", [4, 1], "int32", others=[[9]])
    yield layer("quantized_softmax", [7, 12], **scale(0.14 * 2**26)) | {"in_place": True}
    yield layer("quantized_softmax", [30, 2], **scale(0.01 * 2**26), output_dtype="int16")
    yield layer("quantized_softmax", [4100], **scale(2**31 - 1))
    yield layer("pad", [1, 3, 4, 5], before=[0, 1, 2, 0], after=[0, 2, 0, 0], value=-5)
    yield layer("pad", [2, 3, 9, 16], before=[0, 0, 0, 0], after=[0, 1, 1, 0], value=7)
    yield layer("pad", [3, 1], "int16", before=[1, 1], after=[0, 2], value=300)
    yield layer("pad", [0, 2], "float32", before=[1, 0], after=[0, 0], value=0.1)
    yield layer("concatenate", [2, 3, 4], others=[[2, 1, 4], [2, 0, 4], [2, 9, 4]], dim=-2)
    yield layer("concatenate", [5, 1], "int32", others=[[5, 3]], dim=1)
    yield layer("strided_slice", [4, 7, 3], start=[3, 1, 0], size=[2, 3, 3], step=[-2, 2, 1])
    yield layer("transpose", [2, 3, 4, 5], "uint8", dims=[0, 3, 1, 2])
    yield layer("resize_nearest", [2, 3, 4, 5], size=[6, 12])
    yield layer("resize_nearest", [1, 5, 4, 2], "int16", size=[3, 7], align_corners=True)
    # What ExecuTorch's Cortex-M backend needs.
    yield layer("quantize_per_tensor", [5, 41], "float32", scale=0.0173, zero_point=-9)
    yield layer("quantize_per_tensor", [67], "float32", scale=1e-4, output_dtype="int16")
    yield layer("look_up", [37], table=rng.integers(-128, 128, 256).tolist())
    yield layer("quantized_div", [999], scale=12.5, **ends(), other_zero_point=3)
    yield layer("quantized_mul", [99], **scale(0.002), other_zero_point=-900)
    # The first has a straight line, and the second none.
    for scales in (0.5, 0.25, 1), (0.031, 0.093, 0.062):
        difference = sum_arguments(*scales)
        difference["other_multiplier"] *= -1
        yield layer("quantized_add", [999], **difference)


def named(layers):
    return [keys | {"name": f"layer{number}"} for number, keys in enumerate(layers)]


def small_layers(seed):
    return named([*pair_layers(seed, 15), *other_layers(seed)])


def around_halves(step):
    """The five floats nearest to each of 520 halves of a step."""
    halves = (np.arange(-260, 260, dtype=np.float32) + 0.5) * np.float32(step)
    bits = halves.view(np.int32)[:, None] + np.arange(-2, 3, dtype=np.int32)
    return bits.view(np.float32).ravel()
