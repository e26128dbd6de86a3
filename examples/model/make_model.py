"""Writes stripes.tflite, which tells horizontal stripes from vertical ones in a 16x16 image.

It stands in for a model that you train and convert. Its weights are chosen, not learnt: edge
filters, their mean over the image, and a score for each direction.
"""

from pathlib import Path

import flatbuffers
import numpy as np
import tflite

builder = flatbuffers.Builder()


def table(kind, **fields):
    getattr(tflite, f"{kind}Start")(builder)
    for name, value in fields.items():
        getattr(tflite, f"{kind}Add{name}")(builder, value)
    return builder.EndObject()


def numbers(values, dtype="int32"):
    return builder.CreateNumpyVector(np.array(values, dtype))


def tables(offsets):
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


buffers, tensors, codes, operators = [table("Buffer")], [], [], []


def tensor(shape, scale, zero_point=0, buffer=0, dtype="int8"):
    encoding = {"Scale": numbers([scale], "float32"), "ZeroPoint": numbers([zero_point], "int64")}
    fields = {"Quantization": table("QuantizationParameters", **encoding), "Buffer": buffer}
    kind = getattr(tflite.TensorType, dtype.upper())
    tensors.append(table("Tensor", Shape=numbers(shape), Type=kind, **fields))
    return len(tensors) - 1


def constant(values, scale=1.0, dtype="int8"):
    array = np.array(values, dtype)
    buffers.append(table("Buffer", Data=builder.CreateByteVector(array.tobytes())))
    return tensor(array.shape, scale, 0, len(buffers) - 1, dtype)


def node(kind, inputs, output, options, **fields):
    code = getattr(tflite.BuiltinOperator, kind)
    codes.append(table("OperatorCode", BuiltinCode=code, DeprecatedBuiltinCode=code))
    ends = {"Inputs": numbers(inputs), "Outputs": numbers([output])}
    settings = {"BuiltinOptionsType": getattr(tflite.BuiltinOptions, options)}
    settings["BuiltinOptions"] = table(options, **fields)
    operators.append(table("Operator", OpcodeIndex=len(codes) - 1, **ends, **settings))
    return output


edge = np.array([[64, 127, 64], [0, 0, 0], [-64, -127, -64]])
filters = constant(np.stack([edge, -edge, edge.T, -edge.T])[..., None], 1 / 255)
bias = constant([0] * 4, 1 / 255 / 255, "int32")
image = tensor([1, 16, 16, 1], 1 / 255, -128)
edges, means = (tensor(shape, 1 / 255, -128) for shape in ([1, 14, 14, 4], [1, 4]))
scores, chances = tensor([1, 2], 1 / 32), tensor([1, 2], 1 / 256, -128)

window = {"StrideH": 1, "StrideW": 1, "Padding": tflite.Padding.VALID}
node("CONV_2D", [image, filters, bias], edges, "Conv2DOptions", **window)
node("MEAN", [edges, constant([1, 2], dtype="int32")], means, "ReducerOptions")
votes = constant([[127, 127, 0, 0], [0, 0, 127, 127]], 3 / 127)
node("FULLY_CONNECTED", [means, votes], scores, "FullyConnectedOptions")
node("SOFTMAX", [scores], chances, "SoftmaxOptions", Beta=1.0)

parts = {"Tensors": tables(tensors), "Operators": tables(operators)}
graph = table("SubGraph", Inputs=numbers([image]), Outputs=numbers([chances]), **parts)
parts = {"OperatorCodes": tables(codes), "Subgraphs": tables([graph]), "Buffers": tables(buffers)}
builder.Finish(table("Model", Version=3, **parts), b"TFL3")
Path("stripes.tflite").write_bytes(builder.Output())
