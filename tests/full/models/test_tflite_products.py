"""Importing a LiteRT model's convolutions across channels, and its linear layers."""

from support.models import Import, assert_equal, random_tensor
from support.networks import Network, micro_outputs


def network():
    net = Network()
    features = net.convolution(net.input((1, 5, 4, 3)), 4, stride=2)
    return net.finish(features, net.linear(net.pooling(features), 3))


def test_the_layers_give_tflite_micros_bits(tmp_path):
    done = Import(tmp_path, ".tflite", content := network(), "--only", "convolution,linear")
    x = random_tensor([1, 5, 4, 3], "int8")
    ((features, scores),) = micro_outputs(content, [[x]])
    pooled = features[:, [0, 1, 2, 2]].reshape(1, 2, 4, 4).max(2).reshape(1, 8)
    found = done.run_in_memory(x, pooled)
    assert_equal(found[0], features.ravel())
    assert_equal(found[1], scores.ravel())


def test_for_a_runtime_they_have_no_constants(tmp_path):
    keys = "--runtime", "tflite_micro", "--target", "cortex-m0", "--strict"
    convolution = Import(tmp_path, ".tflite", network(), *keys).layers[0]
    assert (convolution["op"], convolution["out_channels"]) == ("quantized_conv2d", 4)
    assert not list(tmp_path.rglob("*.npz"))
