"""Models whose layers take the forms that save flash."""

import numpy as np

from support.networks import Network, options


class ReluNetwork(Network):
    def encoding(self):
        return self.rng.uniform(0.02, 0.08), -128


def narrow_linear(net, x, spreads, per_channel=False):
    """Each channel has its own spread of weights, and a few that lie far outside it."""
    shape = len(spreads), x.shape[1]
    weight = net.rng.laplace(0, np.array(spreads)[:, None], shape).round().clip(-128, 127)
    weight[net.rng.random(shape) < 0.002] = net.pick(-128, 127)
    scales = net.rng.uniform(0.01, 0.02, len(spreads) if per_channel else 1) / shape[1] ** 0.5
    inputs = [x, net.per_channel(weight, scales, 0)]
    output = net.value((x.shape[0], len(spreads)), net.encoding())
    return net.node("FULLY_CONNECTED", inputs, [output], options("FullyConnected"))


def every_lean_form(optimize):
    """It gets compact tiles and a residual, or for size a loop of rows and packed weights."""
    net = ReluNetwork(int(optimize == "size"))
    x = net.convolution(net.input((1, 24, 24, 2)), 24, 1)
    x = net.convolution(net.depthwise(x, 3, 2), 32, 1)
    x = net.fresh("ADD", [net.convolution(net.depthwise(x), 32, 1), x], options("Add"))
    x = net.reshape(net.pooling(x, kernel=4, stride=4), (1, 288))
    return net.finish(narrow_linear(net, x, [1, 2, 8] * 12))
