"""Whole LiteRT models, built node by node or at random, and TFLite Micro's results for them."""

import math
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_micro.python.tflite_micro import runtime

from opgen.oracle.models import random_values

from support.tflite_models import Builder


class Value(NamedTuple):
    number: int
    shape: tuple
    dtype: str
    encoding: tuple | None


def options(name, **fields):
    made = getattr(schema, f"{name}OptionsT")()
    vars(made).update(fields)
    return made


class Network(Builder):
    """Each method adds a node and returns its result. What is not given is random."""

    def __init__(self, seed=0):
        super().__init__()
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def encoding(self):
        return self.rng.uniform(0.02, 0.08), self.pick(-128, -27, 0, 83)

    def value(self, shape, encoding, dtype="int8", data=None):
        shape = tuple(map(int, shape))
        return Value(self.tensor("", shape, dtype, encoding, data), shape, dtype, encoding)

    def input(self, shape, encoding=None, dtype="int8"):
        value = self.value(shape, encoding or (self.encoding() if dtype == "int8" else None), dtype)
        self.graph.inputs.append(value.number)
        return value

    def constant(self, data, encoding=None, dtype="int32"):
        return self.value(np.shape(data), encoding, dtype, np.ravel(data))

    def per_channel(self, data, scales, axis, dtype="int8"):
        value = self.constant(data, (1, 0), dtype)
        table = self.graph.tensors[value.number].quantization
        table.scale, table.zeroPoint = list(map(float, scales)), [0] * len(scales)
        table.quantizedDimension = axis
        return value

    def node(self, kind, inputs, outputs, settings=None, custom=None):
        ends = list(self.graph.inputs), list(self.graph.outputs)
        self.operator(kind, [0], 0, settings, custom)
        self.graph.inputs, self.graph.outputs = ends
        operator = self.graph.operators[-1]
        operator.inputs = [value.number if value else -1 for value in inputs]
        operator.outputs = [value.number for value in outputs]
        return outputs[0] if outputs else None

    def like(self, x, shape=None):
        return self.value(x.shape if shape is None else shape, x.encoding, x.dtype)

    def finish(self, *outputs):
        self.model.subgraphs[0].outputs = [value.number for value in outputs]
        return self.content()

    def reshape(self, x, shape):
        return self.node("RESHAPE", [x, self.constant(shape)], [self.like(x, shape)])

    def window(self, x, kernel, stride, same):
        """The options' fields, and the output's first three sizes."""
        sizes = [(n - (1 if same else kernel)) // stride + 1 for n in x.shape[1:3]]
        padding = schema.Padding.SAME if same else schema.Padding.VALID
        return {"strideH": stride, "strideW": stride, "padding": padding}, (x.shape[0], *sizes)

    def pooling(self, x, kind="MAX_POOL_2D", kernel=2, stride=2, same=True):
        fields, shape = self.window(x, kernel, stride, same)
        settings = options("Pool2D", filterHeight=kernel, filterWidth=kernel, **fields)
        return self.node(kind, [x], [self.like(x, (*shape, x.shape[3]))], settings)

    def mean(self, x):
        output = self.value((x.shape[0], 1, 1, x.shape[3]), self.encoding())
        axes = self.constant([1, 2])
        return self.node("MEAN", [x, axes], [output], options("Reducer", keepDims=True))

    def weighted(self, kind, x, weight_shape, axis, shape, name, **fields):
        """The scales keep the outputs spread over their range."""
        channels, encoding = weight_shape[axis], self.encoding()
        taps = math.prod(weight_shape) // channels
        scale = encoding[0] / x.encoding[0] / 100 / math.sqrt(taps)
        scales = (scale * self.rng.uniform(0.5, 2, self.pick(1, channels))).astype(np.float32)
        inputs = [x, self.per_channel(self.rng.integers(-127, 128, weight_shape), scales, axis)]
        if self.pick(True, True, False):
            bias = self.rng.integers(-3000, 3000, channels)
            inputs.append(self.per_channel(bias, scales * np.float32(x.encoding[0]), 0, "int32"))
        fields["fusedActivationFunction"] = self.pick(0, 0, 1, 3)
        output = self.value((*shape, channels), encoding)
        return self.node(kind, inputs, [output], options(name, **fields))

    def convolution(self, x, channels, kernel=3, stride=1, same=True):
        fields, shape = self.window(x, kernel, stride, same)
        weight = channels, kernel, kernel, x.shape[3]
        return self.weighted("CONV_2D", x, weight, 0, shape, "Conv2D", **fields)

    def depthwise(self, x, kernel=3, stride=1, same=True, multiplier=1):
        fields, shape = self.window(x, kernel, stride, same)
        weight, fields["depthMultiplier"] = (1, kernel, kernel, x.shape[3] * multiplier), multiplier
        return self.weighted("DEPTHWISE_CONV_2D", x, weight, 3, shape, "DepthwiseConv2D", **fields)

    def linear(self, x, channels):
        weight = channels, math.prod(x.shape[1:])
        return self.weighted("FULLY_CONNECTED", x, weight, 0, x.shape[:1], "FullyConnected")

    def variable(self, name):
        handle = self.value((), None, "resource")
        return self.node("VAR_HANDLE", [], [handle], options("VarHandle", sharedName=name))

    def read(self, name, like):
        return self.node("READ_VARIABLE", [self.variable(name)], [self.like(like)])

    def assign(self, name, value):
        self.node("ASSIGN_VARIABLE", [self.variable(name), value], [])

    def initialize(self, **variables):
        """Each is given as the value that it is like, and its first elements."""
        self.node("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
        self.subgraph()
        for name, (like, data) in variables.items():
            self.assign(
                name, self.constant(np.reshape(data, like.shape), like.encoding, like.dtype)
            )
        self.graph = self.model.subgraphs[0]

    def fresh(self, kind, inputs, settings=None, encoding=None):
        """Of the first input's shape."""
        output = self.value(inputs[0].shape, encoding or self.encoding())
        return self.node(kind, inputs, [output], settings)

    def pair(self, x, others):
        """With a tensor of the same shape, or with a constant for each channel."""
        constant = self.constant(self.rng.integers(-128, 128, x.shape[3:]), self.encoding(), "int8")
        other = self.pick(constant, *[each for each in others if each.shape == x.shape] * 2)
        kind = self.pick("Add", "Add", "Sub", "Mul")
        encoding = (0.2, 5) if kind == "Mul" else None
        return self.fresh(kind.upper(), [x, other], options(kind), encoding)

    def joined(self, x, other, axis):
        shape = np.array(x.shape)
        shape[axis] += other.shape[axis]
        settings = options("Concatenation", axis=axis)
        return self.node("CONCATENATION", [x, other], [self.like(x, shape)], settings)

    def tail(self, x, axis, count):
        begin = np.zeros(4, int)
        begin[axis] = x.shape[axis] - count
        inputs = [x, *map(self.constant, (begin, x.shape, [1] * 4))]
        output = self.like(x, x.shape - begin)
        return self.node("STRIDED_SLICE", inputs, [output], options("StridedSlice"))

    def padded(self, x):
        pads = np.array([[0, 0], [1, 0], [1, 2], [0, 0]])
        return self.node("PAD", [x, self.constant(pads)], [self.like(x, x.shape + pads.sum(1))])

    def streamed(self, x):
        """Two earlier rows, and then `x`."""
        name = f"rows{len(self.graph.tensors)}"
        rows = self.joined(self.read(name, x._replace(shape=(1, 2, *x.shape[2:]))), x, 1)
        self.assign(name, self.tail(rows, 1, 2))
        return rows

    def classifier(self):
        """A small one of the usual kind, with random sizes."""
        x = self.input((1, self.pick(20, 25, 32), self.pick(16, 21), self.pick(1, 3)))
        x = self.convolution(x, self.pick(8, 12, 16), 3, self.pick(1, 2))
        x = self.convolution(self.depthwise(x, 3, self.pick(1, 2)), self.pick(16, 24, 30), 1)
        x = self.convolution(self.pooling(x), self.pick(24, 32), 3, same=self.pick(True, False))
        return self.finish(self.linear(self.linear(self.mean(x), self.pick(40, 64)), 10))

    def at_random(self, steps):
        """What nothing reads is an output. The model's ends are int8, uint8 or float32."""
        sizes = (1, *self.rng.integers(3, 9, 2), self.pick(1, 3, 8))
        values, read = [], set()
        for _ in range(self.pick(1, 1, 2)):
            dtype = self.pick("int8", "float32", "uint8")
            x = self.input(sizes, (0.03, 100) if dtype == "uint8" else None, dtype)
            values.append(x if dtype == "int8" else self.fresh("QUANTIZE", [x]))
        for _ in range(steps):
            read.add(x := self.pick(*values[-2:]))
            values.append(self.pick(*self.kinds(x, values))())
        first, *others = (value for value in values if value not in read)
        floats = self.node("DEQUANTIZE", [first], [self.value(first.shape, None, "float32")])
        return self.finish(floats, *others)

    def kinds(self, x, others):
        """The ways to go on from `x`, all to four axes of int8."""
        window, axis = (self.pick(1, 2, 3), self.pick(1, 1, 2)), self.pick(1, 2, 3)
        return [
            lambda: self.convolution(x, self.pick(2, 5, 8), *window),
            lambda: self.depthwise(x, *window, multiplier=self.pick(1, 1, 2)),
            lambda: self.pooling(x, self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), *window),
            lambda: self.mean(x),
            lambda: self.reshape(self.linear(x, 12), (1, 2, 3, 2)),
            lambda: self.reshape(x, (1, x.shape[2], x.shape[1], x.shape[3])),
            *[lambda: self.pair(x, others)] * 2,
            lambda: self.fresh(self.pick("RELU", "QUANTIZE"), [x]),
            lambda: self.fresh("LOGISTIC", [x], encoding=(1 / 256, -128)),
            lambda: self.fresh("SOFTMAX", [x], options("Softmax", beta=1.0), (1 / 256, -128)),
            lambda: self.joined(x, self.fresh("RELU", [x], encoding=x.encoding), axis),
            lambda: self.tail(x, axis, max(x.shape[axis] - 1, 1)),
            lambda: self.padded(x),
            lambda: self.streamed(x),
        ]


def random_calls(graph, count, seed=0):
    rng = np.random.default_rng(seed)
    return [[random_values(tensor, rng) for tensor in graph.inputs] for _ in range(count)]


def micro_outputs(content, calls):
    """The list of outputs of each call, from one interpreter."""
    interpreter = runtime.Interpreter.from_bytes(content, arena_size=2**21)
    count = schema.Model.GetRootAs(content).Subgraphs(0).OutputsLength()
    for inputs in calls:
        for number, array in enumerate(inputs):
            interpreter.set_input(array, number)
        interpreter.invoke()
        yield [interpreter.get_output(number).copy() for number in range(count)]
